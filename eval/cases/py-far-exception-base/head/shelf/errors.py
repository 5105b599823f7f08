class StorageError(Exception):
    pass


class Missing(StorageError):
    pass


class Corrupt(StorageError):
    pass
