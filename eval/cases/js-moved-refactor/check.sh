node - <<'END'
const { serve } = require("./serve");
for (const [range, body] of [["0-0", "a"], ["1-", "bc"], ["-2", "bc"], ["2-1", ""], ["3-", ""]])
  require("assert").equal(serve("abc", `bytes=${range}`).body, body);
END
