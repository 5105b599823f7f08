"""Real npm packages for tests, fetched once, so that a test can also run with no network."""

import os
import subprocess
import tempfile
from pathlib import Path

FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "glovebox-tests"
MS_VERSIONS = ("2.0.0", "2.1.1", "2.1.3")


def npm_archive(name, version):
    path = FOLDER / f"{name}-{version}.tgz"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as draft:
            subprocess.run(["npm", "pack", "--silent", f"{name}@{version}"], cwd=draft, check=True)
            (Path(draft) / path.name).rename(path)
    return path
