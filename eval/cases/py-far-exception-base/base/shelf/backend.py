import json

from .errors import Corrupt, Missing


def read(blobs, key):
    if key not in blobs:
        raise Missing(key)
    try:
        return json.loads(blobs[key])
    except ValueError as error:
        raise Corrupt(key) from error
