python3 -B - <<'END'
from money import to_cents
assert [str(to_cents(text)) for text in ("0.125", "-0.125", "0.124")] == ["0.13", "-0.13", "0.12"]
END
