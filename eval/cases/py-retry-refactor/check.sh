python3 -B - <<'END'
from retry import retry
for attempts, expected in [(0, []), (1, []), (3, [1, 2])]:
    waits = []
    try:
        retry(lambda: open("/missing"), attempts, waits.append)
    except OSError:
        assert waits == expected
    else:
        raise SystemExit("no error")
END
