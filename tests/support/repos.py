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

    def on_main(self, files):
        """Commits `files` on main, which stays checked out, and returns the commit's id."""
        self.git("checkout", "-q", "main")
        return self.commit(files)

    def add_commits(self, branch, count):
        """Each changes the file BRANCH.txt. The working tree is left as it is."""
        stream = f"reset refs/heads/{branch}\nfrom {self.git('rev-parse', branch)}\n"
        for number in range(count):
            stream += f"commit refs/heads/{branch}\n"
            stream += f"committer T <t@example.com> {2 * 10**9 + number} +0000\ndata 1\nx\n"
            stream += f"M 644 inline {branch}.txt\ndata {len(str(number))}\n{number}\n"
        self.git("fast-import", "--quiet", stdin=stream.encode())

    def blob(self, data):
        return self.git("hash-object", "-w", "--stdin", stdin=data)

    def raw_tree(self, entries):
        """A tree of (mode, name, id) exactly as given, which git might refuse."""
        data = b"".join(
            b"%s %s\0%s" % (m.encode(), n.encode(), bytes.fromhex(o)) for m, n, o in entries
        )
        return self.git("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=data)

    def expanding_tree(self, blob, names, levels):
        tree = self.raw_tree([("100644", "f", blob)])
        for _ in range(levels):
            tree = self.raw_tree([("40000", name, tree) for name in names])
        return tree

    def commit_tree(self, tree, branch="change"):
        """Points `branch` at a commit of `tree` on top of main."""
        commit = self.git("commit-tree", tree, "-p", "main", "-m", "x")
        self.git("update-ref", f"refs/heads/{branch}", commit)

    def fingerprint(self):
        """Differs once any file was written, in the working tree or in .git."""
        files = sorted(path for path in self.path.rglob("*") if path.is_file())
        return [(path, path.stat().st_mtime_ns, hash(path.read_bytes())) for path in files]
