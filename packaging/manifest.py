"""The bundle's manifest: each Debian package inside, its licences, and where its source is."""

import json
import logging
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from debian import deb822  # type: ignore[import-not-found]

Package = dict[str, Any]

LICENCES = "share/doc/glovebox/licences"
HOW_TO_GET_SOURCES = (
    "Nothing here was modified. Each entry of `sources` is NAME=VERSION, which `apt-get source` "
    "fetches once the release's archives are listed as deb-src. Debian's snapshot archive keeps "
    "the versions that have since been replaced."
)


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed_in(system: Path) -> dict[str, deb822.Packages]:
    with (system / "var/lib/dpkg/status").open(encoding="utf-8") as status:
        entries = deb822.Packages.iter_paragraphs(status, use_apt_pkg=False)
        return {entry["Package"]: entry for entry in entries if "ok installed" in entry["Status"]}


def owners_of(files: dict[str, Path]) -> dict[str, list[str]]:
    """Each package's files. dpkg may know a file by its path from before /lib became /usr/lib."""
    paths = {str(path.resolve()): name for name, path in files.items()}
    paths |= {path.removeprefix("/usr"): name for path, name in paths.items()}
    found = subprocess.run(["dpkg-query", "--search", *paths], capture_output=True, text=True)
    owners = defaultdict(list)
    for package, path in re.findall(r"^([^\s:]+)(?::\w+)?: (/.*)$", found.stdout, re.MULTILINE):
        owners[package].append(paths[path])
    if strays := files.keys() - {name for names in owners.values() for name in names}:
        sys.exit(f"{files[min(strays)]} is from no package, so its licence and source are unknown")
    return owners


def licence_names(copyright_file: Path) -> list[str]:
    """Of a file that is prose, only the standard licences that it refers to."""
    text = copyright_file.read_text(errors="replace")
    paragraphs = deb822.Deb822.iter_paragraphs(text.splitlines(), use_apt_pkg=False)
    names = (part.get("License", "").partition("\n")[0] for part in paragraphs if "Files" in part)
    return sorted(set(names) - {""} or set(re.findall(r"/common-licenses/([\w.-]*\w)", text)))


def describe(entry: deb822.Packages, system: Path, root: Path, part: str) -> Package:
    """Also copies the package's copyright file into the bundle."""
    name = entry["Package"]
    copy = f"{LICENCES}/{part}/{name}"
    (root / copy).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(system / "usr/share/doc" / name / "copyright", root / copy)
    # A Go program, for one, holds the code of other source packages too.
    linked = (
        deb822.PkgRelation.parse_relations(entry["Built-Using"]) if "Built-Using" in entry else []
    )
    return {
        "name": name,
        "version": entry["Version"],
        "licences": licence_names(root / copy),
        "copyright": copy,
        "sources": [
            f"{entry.source}={entry.source_version}",
            *(f"{other['name']}={other['version'][1]}" for (other,) in linked if other["version"]),
        ],
    }


def describe_kernel(kernel: Path, records: Path) -> Package:
    """Its package is not kept, but the kernel's banner has that package's version."""
    banner = re.search(rb"#\d+ SMP [A-Z_ ]*Debian (\S+) \(", kernel.read_bytes())
    if not banner:
        sys.exit("the guest's kernel does not say which Debian package it is from")
    release = json.loads((records / "_kernel.json").read_text())["source"].removeprefix("Linux ")
    return {
        "name": f"linux-image-{release}",
        "version": banner[1].decode(),
        "licences": ["GPL-2"],
        "copyright": f"{LICENCES}/common/GPL-2",
        "sources": [f"linux={banner[1].decode()}"],
    }


def write(
    root: Path,
    source_id: str,
    borrowed: dict[str, Path],
    compiled_in: Iterable[str],
    image: Path,
    kernel: Path,
) -> None:
    logging.disable(logging.WARNING)  # deb822 remarks on every irregular copyright file
    here = Path("/")
    installed = installed_in(here)
    files = {name: list[str]() for name in compiled_in} | owners_of(borrowed)
    host = [
        describe(installed[name], here, root, "host") | {"files": sorted(files[name])}
        for name in sorted(files)
    ]
    shutil.copytree("/usr/share/common-licenses", root / LICENCES / "common")
    with tempfile.TemporaryDirectory() as folder:
        system = Path(folder) / "image"
        wanted = ("var/lib/dpkg/status", "usr/share/doc", "etc/apt/sources.list")
        output("unsquashfs", "-quiet", "-no-progress", "-dest", system, image, *wanted)
        guest = [describe(entry, system, root, "image") for entry in installed_in(system).values()]
        archives = re.findall(r"\S+://\S+", (system / "etc/apt/sources.list").read_text())
    content = {
        "source_id": source_id,
        "built_on": platform.freedesktop_os_release()["PRETTY_NAME"],
        "archives": sorted(set(archives)),
        "about_licences": "`licences` is a summary; each package's `copyright` file has its terms.",
        "how_to_get_sources": HOW_TO_GET_SOURCES,
        "host": host,
        "kernel": [describe_kernel(kernel, kernel.parent)],
        "image": guest,
    }
    (root / "share/glovebox/manifest.json").write_text(json.dumps(content, indent=1) + "\n")
