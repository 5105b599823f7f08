class Missing(KeyError):
    pass


class Corrupt(Exception):
    pass
