"""Git repositories for tests, made with the git program, which the product never uses."""

import os
import subprocess
from pathlib import Path

GIT_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


class Repo:
    """A new repository on the branch `main`."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, stdin=None):
        done = subprocess.run(
            ["git", "-C", self.path, *arguments],
            env=GIT_ENVIRONMENT,
            input=stdin,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def commit(self, files, message="Change"):
        """Writes `files` (text, bytes, or None to delete), and returns the new commit's id.

        A file that starts with #! is executable.
        """
        for name, content in files.items():
            target = self.path / name
            if content is None:
                target.unlink()
                continue
            data = content.encode() if isinstance(content, str) else content
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
            target.chmod(0o755 if data.startswith(b"#!") else 0o644)
        self.git("add", "-A", "-f")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def change(self, base, head, message="Change"):
        """Commits `base` on main and `head` on the branch `change`."""
        self.commit(base, "Start")
        self.git("checkout", "-q", "-b", "change")
        self.commit(head, message)
        return self
