from . import backend
from .errors import Corrupt, Missing


def show(blobs, key):
    try:
        return str(backend.read(blobs, key))
    except (Missing, Corrupt) as error:
        return f"cannot show {error.args[0]}"
