python3 -B - <<'END'
from cache import Cache
loads = []
cache = Cache(lambda key: loads.append(key) or 0)
cache.get("balance"), cache.get("balance")
assert len(loads) == 1, loads
END
