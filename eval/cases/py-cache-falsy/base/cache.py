class Cache:
    """Calls `load` once for each key. Loading is a paid API request."""

    def __init__(self, load):
        self._load = load
        self._values = {}

    def get(self, key):
        if key not in self._values:
            self._values[key] = self._load(key)
        return self._values[key]

    def forget(self, key):
        if key in self._values:
            del self._values[key]
