"""A labelled change, read from its folder. docs/quality.md describes the format."""

import os
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KINDS = ("bug", "clean", "intended")
CASE_KEYS = {"title", "description", "kind", "planted", "deleted", "check", "bugs"}
BUG_KEYS = {"path", "quote", "base_quote", "fault", "proof"}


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
    proof: Path


@dataclass(frozen=True)
class Case:
    folder: Path
    message: str
    kind: str
    planted: bool
    deleted: tuple[str, ...]
    check: Path | None
    bugs: tuple[Bug, ...]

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


def locate(folder: Path, side: str, path: str, quote: str) -> Place:
    layer = side if (folder / side / path).exists() else "base"
    text = existing(folder / layer, path).read_text(errors="replace")
    quote = quote.replace("\r\n", "\n").strip("\n")
    if text.count(quote) != 1:
        raise CaseError(f"{quote!r} is in {layer}/{path} {text.count(quote)} times, not once")
    first = text[: text.index(quote)].count("\n") + 1
    return Place(path, side, first, first + quote.count("\n"))


def read_bug(folder: Path, table: dict[str, Any]) -> Bug:
    refuse_unknown_keys(table, BUG_KEYS)
    quotes = (("head", table.get("quote")), ("base", table.get("base_quote")))
    places = tuple(locate(folder, side, table["path"], quote) for side, quote in quotes if quote)
    if not places:
        raise CaseError("a bug needs a quote or a base_quote")
    return Bug(table["fault"], places, existing(folder, table["proof"]))


def read_case(folder: Path) -> Case:
    file = folder / "case.toml"
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        refuse_unknown_keys(table, CASE_KEYS)
        bugs = tuple(read_bug(folder, bug) for bug in table.get("bugs", []))
        if table["kind"] not in KINDS or (table["kind"] == "bug") != bool(bugs):
            raise CaseError('kind is "bug" with [[bugs]], or "clean" or "intended" without')
        for path in table.get("deleted", []):
            existing(folder / "base", path)
        return Case(
            folder=folder,
            message=f"{table['title']}\n\n{table.get('description', '')}",
            kind=table["kind"],
            planted=bool(table.get("planted")),
            deleted=tuple(table.get("deleted", [])),
            check=existing(folder, table["check"]) if "check" in table else None,
            bugs=bugs,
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
