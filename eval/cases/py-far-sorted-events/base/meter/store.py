import bisect


class Store:
    def __init__(self):
        self.events = []

    def record(self, time, amount):
        """Agents buffer while offline, so events may arrive late."""
        bisect.insort(self.events, (time, amount))
