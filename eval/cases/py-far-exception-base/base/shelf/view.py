from collections.abc import Mapping

from . import backend


class View(Mapping):
    def __init__(self, blobs):
        self.blobs = blobs

    def __getitem__(self, key):
        return backend.read(self.blobs, key)

    def __iter__(self):
        return iter(self.blobs)

    def __len__(self):
        return len(self.blobs)
