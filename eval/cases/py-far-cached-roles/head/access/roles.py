from functools import cache

TABLE = """
viewer: read
editor: read write
admin: read write delete
"""


@cache
def permissions_of(role):
    for line in TABLE.strip().splitlines():
        name, _, granted = line.partition(":")
        if name == role:
            return set(granted.split())
    return set()
