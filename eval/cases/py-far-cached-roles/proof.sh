python3 -B - <<'END'
from access.session import Session
Session("viewer", ["delete"])
assert not Session("viewer").may("delete")
END
