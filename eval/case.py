"""A labelled change, read from its folder. README.md describes the format."""

import os
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KINDS = ("bug", "clean", "intended")
CASE_KEYS = {"title", "description", "kind", "planted", "deleted", "check", "bugs"}
COMMIT_CASE_KEYS = {"repository", "commit", "base", "kind", "planted", "check", "bugs"}
BUG_KEYS = {"path", "quote", "base_quote", "also", "fault", "proof"}


class CaseError(Exception):
    pass


@dataclass(frozen=True)
class Place:
    path: str
    side: str
    first: int
    last: int


@dataclass(frozen=True)
class Bug:
    fault: str
    places: tuple[Place, ...]
    proof: Path | None


@dataclass(frozen=True)
class Commits:
    """A change in a repository on this machine, which is only read."""

    repository: Path
    base: str
    head: str


def git_output(repository: Path, *arguments: str) -> str:
    done = subprocess.run(
        ["git", "-C", repository, *arguments], capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise CaseError(f"git {' '.join(arguments)} in {repository}: {done.stderr.strip()}")
    return done.stdout


@dataclass(frozen=True)
class Case:
    folder: Path
    message: str
    kind: str
    planted: bool
    deleted: tuple[str, ...]
    check: Path | None
    bugs: tuple[Bug, ...]
    commits: Commits | None

    @property
    def name(self) -> str:
        return self.folder.name

    def write_side(self, side: str, target: Path) -> None:
        """The head is the base with the files of head/ laid over it."""
        target.mkdir(parents=True, exist_ok=True)
        for layer in ("base", "head") if side == "head" else ("base",):
            if (self.folder / layer).is_dir():
                # Fresh times, because git takes a file of the same size and time as unchanged.
                shutil.copytree(
                    self.folder / layer, target, dirs_exist_ok=True, copy_function=shutil.copy
                )
        for path in self.deleted if side == "head" else ():
            (target / path).unlink()

    def make_repository(self, target: Path) -> None:
        """With the branches `base` and `head`. Nothing in it gives the label away."""
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        identity = ["-c", "user.name=Author", "-c", "user.email=author@example.com"]

        def git(*arguments: str) -> None:
            subprocess.run(["git", *identity, *arguments], cwd=target, env=environment, check=True)

        target.mkdir()
        git("init", "-q", "-b", "base")
        if self.commits:
            # Only these two and their ancestors, so the later fix is not there to be found.
            refs = [f"{self.commits.base}:refs/heads/base", f"{self.commits.head}:refs/heads/head"]
            source = str(self.commits.repository)
            git("fetch", "-q", "--no-tags", "--update-shallow", "--update-head-ok", source, *refs)
            git("checkout", "-q", "-f", "head")
            return
        for side, message in (("base", "Start"), ("head", self.message)):
            git("checkout", "-q", "-B", side)
            self.write_side(side, target)
            git("add", "-A", "-f")
            git("commit", "-q", "--allow-empty", "-m", message)


def refuse_unknown_keys(table: dict[str, Any], known: set[str]) -> None:
    for key in table.keys() - known:
        raise CaseError(f"unknown key {key}; the keys are {', '.join(sorted(known))}")


def existing(folder: Path, name: str) -> Path:
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()) or not path.is_file():
        raise CaseError(f"{name} is not a file in {folder}")
    return path


def read_commits(folder: Path, table: dict[str, Any]) -> Commits:
    repository = (folder / Path(table["repository"]).expanduser()).resolve()

    def resolve(revision: str) -> str:
        arguments = ["rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"]
        return git_output(repository, *arguments).strip()

    head = resolve(table["commit"])
    base = git_output(repository, "merge-base", resolve(table.get("base", f"{head}^")), head)
    return Commits(repository, base.strip(), head)


def locate(folder: Path, commits: Commits | None, side: str, path: str, quote: str) -> Place:
    if commits:
        layer = side
        commit = commits.head if side == "head" else commits.base
        text = git_output(commits.repository, "cat-file", "blob", f"{commit}:{path}")
    else:
        layer = side if (folder / side / path).exists() else "base"
        text = existing(folder / layer, path).read_text(errors="replace")
    quote = quote.replace("\r\n", "\n").strip("\n")
    if text.count(quote) != 1:
        raise CaseError(f"{quote!r} is in {layer}/{path} {text.count(quote)} times, not once")
    first = text[: text.index(quote)].count("\n") + 1
    return Place(path, side, first, first + quote.count("\n"))


def read_bug(folder: Path, commits: Commits | None, table: dict[str, Any]) -> Bug:
    refuse_unknown_keys(table, BUG_KEYS)
    sides = (("head", table.get("quote")), ("base", table.get("base_quote")))
    quotes = [(side, table["path"], quote) for side, quote in sides if quote]
    if not quotes:
        raise CaseError("a bug needs a quote or a base_quote")
    quotes += [("head", other["path"], other["quote"]) for other in table.get("also", [])]
    places = tuple(locate(folder, commits, *quote) for quote in quotes)
    # A real regression is known from its fix, so it may do without a script.
    proof = None if commits and "proof" not in table else existing(folder, table["proof"])
    return Bug(table["fault"], places, proof)


def read_case(folder: Path) -> Case:
    file = folder / "case.toml"
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        names_commit = "repository" in table or "commit" in table
        refuse_unknown_keys(table, COMMIT_CASE_KEYS if names_commit else CASE_KEYS)
        commits = read_commits(folder, table) if names_commit else None
        bugs = tuple(read_bug(folder, commits, bug) for bug in table.get("bugs", []))
        if table["kind"] not in KINDS or (table["kind"] == "bug") != bool(bugs):
            raise CaseError('kind is "bug" with [[bugs]], or "clean" or "intended" without')
        for path in table.get("deleted", []):
            existing(folder / "base", path)
        return Case(
            folder=folder,
            message="" if commits else f"{table['title']}\n\n{table.get('description', '')}",
            kind=table["kind"],
            planted=bool(table.get("planted")),
            deleted=tuple(table.get("deleted", [])),
            check=existing(folder, table["check"]) if "check" in table else None,
            bugs=bugs,
            commits=commits,
        )
    except KeyError as error:
        raise CaseError(f"{file}: the key {error} is missing") from error
    except (CaseError, OSError, ValueError, TypeError, AttributeError) as error:
        raise CaseError(f"{file}: {error}") from error


def find_cases(folders: list[Path]) -> list[Case]:
    """Each folder is a case, or holds cases."""
    cases = []
    for folder in folders:
        files = [*folder.glob("case.toml")] or sorted(folder.glob("*/case.toml"))
        if not files:
            raise CaseError(f"{folder}: no case.toml in it or in its folders")
        cases += [read_case(file.parent) for file in files]
    return cases
