"""A Debian release's kernel for the lab, with the modules that it needs to be a KVM host."""

import lzma
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

SUITES = {"12": "bookworm", "13": "trixie"}
# ext4 asks for its checksum by name and not as a dependency.
MODULES = ("virtio_pci", "virtio_blk", "crc32c_generic", "ext4", "9pnet_virtio", "9p", "kvm_amd")


def read_package(suite):
    """The kernel, and each module's file by its name."""
    command = ["mmdebstrap", "--quiet", "--variant=extract", "--include=linux-image-amd64"]
    kernel, modules = None, {}
    with subprocess.Popen([*command, "--format=tar", suite, "-"], stdout=subprocess.PIPE) as tool:
        with tarfile.open(fileobj=tool.stdout, mode="r|") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                if member.name.startswith("./boot/vmlinuz-"):
                    kernel = archive.extractfile(member).read()
                elif match := re.search(r"([^/]+)\.ko(\.xz)?$", member.name):
                    modules[match[1].replace("-", "_")] = archive.extractfile(member).read()
        tool.stdout.read()
    if tool.returncode or not kernel:
        raise SystemExit(f"mmdebstrap could not fetch the kernel of Debian {suite}")
    return kernel, modules


def add_with_dependencies(ordered, name, modules):
    """A name that the package lacks is built into its kernel."""
    if name in ordered or name not in modules:
        return
    content = modules[name]
    if not content.startswith(b"\x7fELF"):
        content = lzma.decompress(content)
    for needed in re.search(rb"\0depends=([^\0]*)", content)[1].decode().split(","):
        add_with_dependencies(ordered, needed.replace("-", "_"), modules)
    ordered[name] = content


def fetch(release: str, folder: Path):
    """Fills `folder`, once, with vmlinuz and with modules/, whose names sort in loading order."""
    if (folder / "vmlinuz").exists():
        return
    print(f"lab: fetching Debian {release}'s kernel", flush=True)
    kernel, modules = read_package(SUITES[release])
    ordered = {}
    for name in MODULES:
        add_with_dependencies(ordered, name, modules)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "modules").mkdir(parents=True)
    for number, (name, content) in enumerate(ordered.items()):
        (folder / "modules" / f"{number:02}-{name}.ko").write_bytes(content)
    (folder / "vmlinuz").write_bytes(kernel)
