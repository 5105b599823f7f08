"""Hosts on which something is amiss: KVM that does not work, a full disk, a missing part."""

import shutil

from support.boxes import (
    DUMMY_KVM,
    QEMU,
    QEMU_PACKAGE,
    SAME_MACHINE,
    Sandbox,
    private_cache,
    write_settings,
)
from support.program import BUILD, glovebox

SMALL = {"memory_mib": 256, "disk_mib": 512, "vmm": "qemu"}


def test_kvm_is_judged_by_a_boot_once(tmp_path):
    cache = private_cache(tmp_path)
    shutil.rmtree(cache / "kvm", ignore_errors=True)

    def run(accel, *arguments):
        settings = write_settings(tmp_path, SMALL | {"accel": accel})
        env = {"GLOVEBOX_CACHE": cache}
        return glovebox("exec", "--config", settings, *arguments, env=env, prefix=DUMMY_KVM)

    required = run("kvm", "true")
    assert required.code == 125
    assert "trying KVM" in required.stderr
    assert "qemu cannot use KVM (a guest did not boot on it" in required.stderr

    chosen = run("auto", "true")
    assert "trying KVM" not in chosen.stderr
    assert "using software emulation, as KVM is not usable: a guest did not" in chosen.stderr


def test_a_full_disk(tmp_path):
    cache = private_cache(tmp_path)
    env = {"GLOVEBOX_CACHE": cache}

    def with_room(size):
        return (*SAME_MACHINE, "--size", str(size), "--tmpfs", str(cache / "runs"))

    with Sandbox(tmp_path, SMALL, env=env, prefix=with_room(8 << 20)) as sandbox:
        box = sandbox.start()
        result = box.run("dd if=/dev/zero of=/big bs=1M count=16 conv=fsync")
        assert (result.ending, result.code) == ("lost", 0)
        assert f"the runner's disk that holds {cache / 'runs'} is full" in result.note
    assert "cannot keep the VM's snapshot" in sandbox.result.stderr
    assert not list((cache / "snapshots").iterdir())

    settings = write_settings(tmp_path, SMALL)
    result = glovebox("exec", "--config", settings, "true", env=env, prefix=with_room(4096))
    assert result.code == 125
    assert "start a VM" in result.stderr, result


def test_a_missing_part_is_named_with_its_remedy(tmp_path):
    def refusal(**options):
        result = glovebox("exec", *options.pop("arguments", ()), "true", **options)
        assert result.code == 125
        return result.stderr

    assert "run `glovebox image build`" in refusal(env={"GLOVEBOX_CACHE": tmp_path / "empty"})
    settings = write_settings(tmp_path, {"image": "never-built"})
    assert "run `glovebox image build never-built`" in refusal(arguments=("--config", settings))

    for program, remedy in {
        shutil.which(QEMU): f"apt-get install {QEMU_PACKAGE}",
        shutil.which("mksquashfs"): "apt-get install squashfs-tools",
        BUILD / "glovebox-guest": "install Glovebox again",
    }.items():
        assert remedy in refusal(prefix=(*SAME_MACHINE, "--dev-bind", "/dev/null", program))
