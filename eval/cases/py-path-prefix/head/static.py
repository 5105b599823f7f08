import mimetypes
import os


def resolve(root, requested):
    """The file to serve, which must lie below `root`."""
    root = os.path.realpath(root)
    path = os.path.realpath(os.path.join(root, requested.lstrip("/")))
    if not path.startswith(root):
        raise PermissionError(requested)
    return path


def content_type(path):
    return mimetypes.guess_type(os.path.basename(path))[0] or "application/octet-stream"
