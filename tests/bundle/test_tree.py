"""The bundle's files, before they are packed. See `make test-bundle-quick`."""

import json
import subprocess

from support.boxes import QEMU_PACKAGE, write_settings
from support.program import glovebox
from support.roots import HOME, TREE, enter, linked_copy

SMALL = {"vmm": "qemu", "accel": "tcg", "memory_mib": 256, "disk_mib": 512}
PLACE = "/any where: $ORIGIN/bundle"


def test_check_passes_for_an_ordinary_user_in_a_root_that_holds_nothing_else(tmp_path):
    prefix = enter(tmp_path, mounts={TREE: PLACE})
    write_settings(tmp_path, SMALL)

    def run(*arguments):
        return glovebox(*arguments, prefix=prefix, program=f"{PLACE}/bin/glovebox")

    result = run("check", "--config", f"{HOME}/settings.yml")
    assert result.code == 0 and "probes passed" in result.stdout, result
    assert "warning" not in result.stderr
    assert run("image", "build").code == 0
    assert "is part of the bundle" in run("image", "build", "--force").stderr
    assert run("image", "list").stdout.count("(in the bundle)") == 2
    # The list of public suffixes must be inside libpsl, as there is no file of it.
    write_settings(tmp_path, network={"allow": ["*.co.uk"]})
    assert run("validate", f"{HOME}/settings.yml").code != 0


def test_a_stale_or_damaged_bundle_says_so(tmp_path):
    images = linked_copy(tmp_path / "bundle") / "share/glovebox/images"

    def refusal(name, **changes):
        record = json.loads((images / name).read_text())
        (images / name).unlink()
        (images / name).write_text(json.dumps(record | changes))
        # Firecracker with emulation is refused after the images are opened, so no VM has to start.
        settings = write_settings(tmp_path, {"vmm": "firecracker", "accel": "tcg"})
        (tmp_path / "firecracker").touch(0o755)
        env = {"GLOVEBOX_CACHE": tmp_path / "cache", "PATH": tmp_path}
        program = tmp_path / "bundle/bin/glovebox"
        return glovebox("check", "--config", settings, program=program, env=env).stderr

    assert "days old, so its QEMU" in refusal("_kernel.json", built=1)
    assert "the bundle is damaged" in refusal("default.json", bytes=1)
    assert "the bundle is damaged" in refusal("_kernel.json", bytes=1)


def test_the_manifest_accounts_for_every_borrowed_file():
    manifest = json.loads((TREE / "share/glovebox/manifest.json").read_text())
    listed = {name for package in manifest["host"] for name in package["files"]}
    borrowed = [*TREE.glob("lib/**/*.*"), *TREE.glob("libexec/dynamic/[!g]*")]
    assert {str(path.relative_to(TREE)) for path in borrowed} <= listed
    for part in "host", "kernel", "image":
        for package in manifest[part]:
            assert (TREE / package["copyright"]).stat().st_size and "=" in package["sources"][0]
    host, image = ({package["name"]: package for package in manifest[p]} for p in ("host", "image"))
    query = ["dpkg-query", "-Wf${source:Version}", QEMU_PACKAGE]
    version = subprocess.check_output(query, text=True)
    assert host[QEMU_PACKAGE]["sources"][0] == f"qemu={version}"
    assert any(name.startswith("GPL-2") for name in host[QEMU_PACKAGE]["licences"])
    assert image["libc6"]["sources"][0].startswith("glibc=") and manifest["archives"]
