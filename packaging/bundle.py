"""usage: bundle.py TREE LAUNCHER PROGRAM...

Lays out the bundle (see base/bundle.h) in the folder TREE, from our programs, this machine's
packages and the cache's default image. Debian's files are copied unchanged.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import manifest

PROJECT = Path(__file__).resolve().parents[1]
MACHINE = os.uname().machine
TOOLS = (f"qemu-system-{MACHINE}", "ctags-universal", "mke2fs", "mksquashfs", "skopeo")
IMAGES = ("default", "_kernel", "_modules")
# The microvm board's firmware, and the emulator where it is a module. Arm's board needs neither.
QEMU_FILES = (
    f"/usr/lib/{MACHINE}-linux-gnu/qemu/accel-tcg-{MACHINE}.so",
    "/usr/share/seabios/bios-microvm.bin",
    "/usr/share/qemu/kvmvapic.bin",
    "/usr/share/qemu/linuxboot_dma.bin",
)
# Not /etc/ssl/certs, which may hold the private CAs of the machine that builds the bundle.
PUBLIC_CAS = Path("/usr/share/ca-certificates/mozilla")
COMPILED_IN = ("libc6-dev", "libtomlplusplus-dev")


def find_tool(name: str) -> Path:
    path = shutil.which(name, path="/usr/bin:/usr/sbin:/sbin")
    if not path:
        sys.exit(f"{name} is not installed; run `scripts/install-packages run`")
    return Path(path)


def libraries_of(program: Path) -> dict[str, Path]:
    """By their names in the bundle. A static program has none."""
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, env={}).stdout
    if "not found" in listing:
        sys.exit(f"{program} lacks a library:\n{listing}")
    found = re.findall(r"^\t(?:(\S+) => )?(/.+) \(0x", listing, re.MULTILINE)
    return {"glovebox-loader" if "/ld-linux" in path else name: Path(path) for name, path in found}


class Tree:
    def __init__(self, root: Path, launcher: Path) -> None:
        self.root = root
        self.borrowed: dict[str, Path] = {}  # each file that is Debian's, and where it came from
        self.launcher = self.copy(launcher, "bin/glovebox")

    def place(self, name: str) -> Path:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name

    def copy(self, source: Path, name: str, mode: int = 0o755) -> Path:
        shutil.copyfile(source, self.place(name))
        (self.root / name).chmod(mode)
        return self.root / name

    def borrow(self, source: Path, name: str, mode: int = 0o755) -> None:
        if name not in self.borrowed:
            self.copy(source, name, mode)
            self.borrowed[name] = source

    def add_libraries(self, program: Path) -> bool:
        libraries = libraries_of(program)
        for name, path in libraries.items():
            self.borrow(path, f"lib/{name}")
        return bool(libraries)

    def add_launcher(self, name: str) -> None:
        self.place(f"libexec/glovebox/{name}").hardlink_to(self.launcher)

    def add_ours(self, program: Path) -> None:
        is_dynamic = self.add_libraries(program)
        folder = "dynamic" if is_dynamic else "glovebox"
        copy = self.copy(program, f"libexec/{folder}/{program.name}")
        if is_dynamic:
            manifest.output("strip", "--strip-debug", copy)
        if is_dynamic and program.name != "glovebox":
            self.add_launcher(program.name)

    def add_tool(self, name: str) -> None:
        self.add_libraries(find_tool(name))
        self.borrow(find_tool(name), f"libexec/dynamic/{name}")
        self.add_launcher(name)

    def add_image(self, cache: Path, name: str) -> Path:
        record = json.loads((cache / f"{name}.json").read_text())
        kept = {key: value for key, value in record.items() if key not in ("stamp", "expired_in")}
        self.place(f"share/glovebox/images/{name}.json").write_text(json.dumps(kept, indent=2))
        content = f"{record['id']}.blob"
        return self.copy(cache / content, f"share/glovebox/images/{content}", 0o644)


def cached_images() -> Path:
    xdg = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("GLOVEBOX_CACHE") or xdg / "glovebox") / "images"


def main(root: Path, launcher: Path, *programs: Path) -> None:
    os.umask(0o022)
    shutil.rmtree(root, ignore_errors=True)
    tree = Tree(root, launcher)
    for program in programs:
        tree.add_ours(program)
    for tool in TOOLS:
        tree.add_tool(tool)
    for path in map(Path, QEMU_FILES):
        if path.exists() and MACHINE == "x86_64":
            tree.add_libraries(path)
            tree.borrow(path, f"lib/qemu/{path.name}", 0o644)
    image, kernel, _ = (tree.add_image(cached_images(), name) for name in IMAGES)

    certificates = sorted(PUBLIC_CAS.glob("*.crt"))
    cas = "share/glovebox/ca-certificates.crt"
    tree.place(cas).write_text("".join(path.read_text().strip() + "\n" for path in certificates))
    tree.borrowed[cas] = certificates[0]
    tree.copy(PROJECT / "LICENSE", "share/doc/glovebox/LICENSE", 0o644)
    tree.copy(PROJECT / "packaging/glovebox.1", "share/man/man1/glovebox.1", 0o644)
    source_id = manifest.output(PROJECT / "scripts/source-id")
    tree.place("share/glovebox/source-id").write_text(source_id)
    manifest.write(root, source_id.strip(), tree.borrowed, COMPILED_IN, image, kernel)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
