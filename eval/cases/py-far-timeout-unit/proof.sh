python3 -B - <<'END'
from jobs import locks, settings
table = locks.Locks(settings.load())
assert table.acquire("a", 1000) and table.acquire("a", 1031)
END
