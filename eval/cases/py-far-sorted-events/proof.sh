python3 -B - <<'END'
from meter import billing, store
events = store.Store()
for time in (10, 110, 120, 20):
    events.record(time, 1)
assert billing.usage(events, 0, 100) == 2
END
