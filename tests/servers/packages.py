"""A site that serves one small package to git, npm, pip and conda, for servers.web.WebServer."""

import base64
import gzip
import hashlib
import io
import json
import subprocess
import tarfile
import zipfile

from support.program import ON_ARM
from support.repos import GIT_ENVIRONMENT

CONDA_PLATFORM = "linux-aarch64" if ON_ARM else "linux-64"


def tarball(files, compression="gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            entry.mode = 0o755 if text.startswith("#!") else 0o644
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def npm_files(origin, name="greeter", **fields):
    manifest = {"name": name, "version": "1.0.0", **fields}
    package = tarball(
        {
            "package/package.json": json.dumps(manifest),
            "package/index.js": "module.exports = 'from npm'",
        }
    )
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(package).digest()).decode()
    release = manifest | {"dist": {"tarball": f"{origin}/{name}.tgz", "integrity": integrity}}
    index = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
    return {f"/{name}": json.dumps(index).encode(), f"/{name}.tgz": package}


def pip_files(project="greeter", source="from pip"):
    name, info = f"{project}-1.0-py3-none-any.whl", f"{project}-1.0.dist-info"
    wheel = {
        f"{project}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {project}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    return {
        f"/simple/{project}/": f'<!DOCTYPE html><a href="/{name}">{name}</a>'.encode(),
        f"/{name}": zipped(wheel),
    }


def wheel_files(path):
    """An index with the real wheel at `path`."""
    project = path.name.split("-")[0].replace("_", "-")
    return {
        f"/simple/{project}/": f'<!DOCTYPE html><a href="/{path.name}">{path.name}</a>'.encode(),
        f"/{path.name}": path.read_bytes(),
    }


def conda_files(packages):
    """The channel /conda/conda-forge. Each package is a name, a version and its dependencies, and
    holds a program that prints the first two."""
    channel, files, records = "/conda/conda-forge", {}, {}
    for name, version, *depends in packages:
        record = {"name": name, "version": version, "build": "0", "build_number": 0}
        record |= {"subdir": CONDA_PLATFORM, "depends": depends}
        program = f"#!/bin/sh\necho {name} {version}\n"
        package = tarball(
            {
                "info/index.json": json.dumps(record),
                "info/files": f"bin/{name}\n",
                f"bin/{name}": program,
            },
            "bz2",
        )
        file = f"{name}-{version}-0.tar.bz2"
        files[f"{channel}/{CONDA_PLATFORM}/{file}"] = package
        records[file] = record | {
            "sha256": hashlib.sha256(package).hexdigest(),
            "size": len(package),
        }
    return files | {
        f"{channel}/{subdir}/repodata.json": json.dumps(
            {"info": {"subdir": subdir}, "packages": listed}
        ).encode()
        for subdir, listed in ((CONDA_PLATFORM, records), ("noarch", {}))
    }


def serve_git(handler, root):
    path, _, query = handler.path.partition("?")
    variables = {
        "GIT_PROJECT_ROOT": str(root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "REQUEST_METHOD": handler.command,
        "PATH_INFO": path.removeprefix("/git"),
        "QUERY_STRING": query,
        "CONTENT_TYPE": handler.headers.get("Content-Type", ""),
        "GIT_PROTOCOL": handler.headers.get("Git-Protocol", ""),
        "REMOTE_USER": "anyone",  # so that it would take a push
    }
    body = gzip.decompress(handler.body) if handler.headers["Content-Encoding"] else handler.body
    done = subprocess.run(
        ["git", "http-backend"], env=GIT_ENVIRONMENT | variables, input=body, capture_output=True
    )
    head, _, content = done.stdout.partition(b"\r\n\r\n")
    handler.reply(content, headers=dict(line.split(": ", 1) for line in head.decode().splitlines()))


def site(files, git_root=None):
    """`files` by path, and the repositories of `git_root` under /git. It accepts any upload."""

    def respond(handler):
        if handler.path.startswith("/git/"):
            return serve_git(handler, git_root)
        if handler.command in ("GET", "HEAD") and handler.path not in files:
            return handler.reply(status=404)
        kind = "text/html" if handler.path.endswith("/") else "application/octet-stream"
        handler.reply(files.get(handler.path, b"{}"), headers={"Content-Type": kind})

    return respond
