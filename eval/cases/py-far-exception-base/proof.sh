python3 -B - <<'END'
from shelf.view import View
try:
    got = View({}).get("colour", "blue")
except Exception as error:
    got = error
assert got == "blue", repr(got)
END
