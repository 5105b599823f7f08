from . import backend
from .errors import StorageError


def show(blobs, key):
    try:
        return str(backend.read(blobs, key))
    except StorageError as error:
        return f"cannot show {error.args[0]}"
