def first(items, default=None):
    return next(iter(items), default)
