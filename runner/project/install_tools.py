"""Runs in a VM: installs packages from conda-forge, through the client that toolchain.c fetched.

Usage: install_tools.py PREFIX REQUEST, where the request is JSON with these keys:
  attempts     lists of package specs; the first list that can be solved is installed
  constraints  lists of specs that hold for a package only if it comes along as a dependency;
               each attempt is tried with each list in turn
Writes PREFIX/versions.json, which maps each installed package to its version.
"""

# The client is installed only in the VM.
# mypy: disable-error-code="import-not-found"

import asyncio
import itertools
import json
import os
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from rattler import Channel, ChannelConfig, Gateway, RepoDataRecord, VirtualPackage, install, solve
from rattler.exceptions import SolverError

# Go and Ruby remember the names of the compilers that built them, and use those for C code.
COMPILER_PREFIX = f"{platform.machine()}-conda-linux-gnu-"
# These names end with the architecture: 64 or aarch64.
CONDA_COMPILER = ("gcc_impl_linux-", "sysroot_linux-")
COMPILERS = ("cc", "gcc", "c++", "g++", "cpp", "ar", "as", "ld", "nm", "ranlib", "strip", "objcopy")


async def choose(request: dict[str, Any], cache: Path) -> list[RepoDataRecord]:
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    channel = Channel("conda-forge", ChannelConfig(alias) if alias else ChannelConfig())
    # It reads the index package by package where the channel is sharded, and else all of it.
    gateway = Gateway(cache_dir=cache)
    failures = []
    for specs, constraints in itertools.product(request["attempts"], request["constraints"]):
        try:
            records: list[RepoDataRecord] = await solve(
                [channel],
                specs,
                gateway=gateway,
                constraints=constraints,
                virtual_packages=VirtualPackage.detect(),
            )
            return records
        except SolverError as failure:
            failures.append(failure)
    raise failures[0]


def package_of(spec: str) -> str:
    return re.split(r"[^\w.-]", spec)[0].lower()


def without_compiler(records: list[RepoDataRecord], specs: list[str]) -> list[RepoDataRecord]:
    """Rust needs a C compiler only to link. The image's is there, and finds its libraries."""
    if not shutil.which("cc"):
        return records
    by_name = {record.name.normalized: record for record in records}
    needed: dict[str, RepoDataRecord] = {}
    pending = list(map(package_of, specs))
    while pending:
        name = pending.pop()
        if name in by_name and name not in needed:
            needed[name] = by_name[name]
            wants = map(package_of, needed[name].depends)
            pending += [
                want for want in wants if name != "rust" or not want.startswith(CONDA_COMPILER)
            ]
    return list(needed.values())


def link_compilers(programs: Path) -> None:
    for name in COMPILERS:
        link, target = programs / (COMPILER_PREFIX + name), shutil.which(name)
        if target and not link.exists():
            link.symlink_to(target)


def enable_cgo(settings: Path) -> None:
    """The Go package that brings no C compiler of its own is set never to use one."""
    if settings.exists() and shutil.which("cc"):
        with settings.open("a") as file:
            file.write("\nCGO_ENABLED=1\nCC=cc\nCXX=c++\n")


async def main(prefix: Path, request: dict[str, Any]) -> None:
    # On the prefix's file system, so that files are linked from it and not copied.
    with tempfile.TemporaryDirectory(dir=prefix.parent) as cache:
        records = await choose(request, Path(cache, "index"))
        # A Python that comes along with another tool hides the image's, so it needs a pip too.
        names = {record.name.normalized for record in records}
        if "python" in names and "pip" not in names:
            request["attempts"] = [[*specs, "pip"] for specs in request["attempts"]]
            records = await choose(request, Path(cache, "index"))
        records = without_compiler(records, request["attempts"][0])
        await install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=False)
    link_compilers(prefix / "bin")
    # conda-forge's .NET counts on an activation script to put it on PATH.
    if (prefix / "lib/dotnet/dotnet").exists() and not (prefix / "bin/dotnet").exists():
        (prefix / "bin/dotnet").symlink_to("../lib/dotnet/dotnet")
    enable_cgo(prefix / "go/go.env")
    versions = {record.name.normalized: str(record.version) for record in records}
    (prefix / "versions.json").write_text(json.dumps(versions))


try:
    asyncio.run(main(Path(sys.argv[1]), json.loads(sys.argv[2])))
except Exception as failure:  # A traceback would push the cause out of the report.
    sys.exit(f"{type(failure).__name__}: {failure}")
