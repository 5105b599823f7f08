python3 -B - <<'END'
from datetime import datetime
from session import Session
assert Session("a", datetime(2026, 1, 1, 9)).expired(datetime(2026, 1, 2, 9, 5))
END
