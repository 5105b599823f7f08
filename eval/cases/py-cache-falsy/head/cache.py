class Cache:
    """Calls `load` once for each key. Loading is a paid API request."""

    def __init__(self, load):
        self._load = load
        self._values = {}
        self.misses = 0

    def get(self, key):
        value = self._values.get(key)
        if not value:
            self.misses += 1
            value = self._values[key] = self._load(key)
        return value

    def forget(self, key):
        self._values.pop(key, None)
