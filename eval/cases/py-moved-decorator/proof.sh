python3 -B - <<'END'
from bank.actions import ACTIONS
try:
    ACTIONS["reverse"]({"name": "guest", "roles": []}, {"entries": [{"amount": 5}]}, 0)
except PermissionError:
    raise SystemExit(0)
raise AssertionError("a guest reversed an entry")
END
