from . import roles


class Session:
    def __init__(self, role, grants=()):
        self.allowed = roles.permissions_of(role)
        self.allowed |= set(grants)

    def may(self, action):
        return action in self.allowed
