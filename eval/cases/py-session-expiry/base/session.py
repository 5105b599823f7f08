from datetime import timedelta

LIFETIME = timedelta(hours=1)


class Session:
    def __init__(self, user, started):
        self.user = user
        self.started = started

    def expired(self, now):
        return now - self.started >= LIFETIME
