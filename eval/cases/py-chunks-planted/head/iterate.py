from itertools import islice


def first(items, default=None):
    return next(iter(items), default)


def chunks(items, size):
    """Lists of `size` items; the last may be shorter."""
    if size < 1:
        raise ValueError("size must be at least 1")
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, size)), [])
