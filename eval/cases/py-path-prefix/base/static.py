import mimetypes
from pathlib import Path


def resolve(root, requested):
    """The file to serve, which must lie below `root`."""
    root = Path(root).resolve()
    path = (root / requested.lstrip("/")).resolve()
    if not path.is_relative_to(root):
        raise PermissionError(requested)
    return str(path)


def content_type(path):
    return mimetypes.guess_type(Path(path).name)[0] or "application/octet-stream"
