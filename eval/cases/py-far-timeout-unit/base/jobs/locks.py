class Locks:
    """A lock whose holder dies is free again after the lease."""

    def __init__(self, settings):
        self.length = settings["lease"]
        self.ends = {}

    def acquire(self, name, now):
        """`now` is time.time()."""
        if self.ends.get(name, 0) > now:
            return False
        self.ends[name] = now + self.length
        return True
