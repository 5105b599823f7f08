node -e 'require("assert").equal(require("./serve").serve("abc", "bytes=0-0").body, "a")'
