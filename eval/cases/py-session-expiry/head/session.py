LIFETIME_SECONDS = 3600


class Session:
    def __init__(self, user, started):
        self.user = user
        self.started = started

    def age(self, now):
        return (now - self.started).seconds

    def expired(self, now):
        return self.age(now) >= LIFETIME_SECONDS

    def remaining(self, now):
        return max(0, LIFETIME_SECONDS - self.age(now))
