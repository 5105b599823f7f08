"""`glovebox restore`, with archives that another machine, version or mishap left."""

import io
import os
import subprocess
import tarfile
import time

import pytest

from support.program import glovebox

TOP = os.uname().machine
KEY = "a" * 64
VALUE = f"baseline/{KEY}/value.json"
DISK = f"layers/{KEY}/disk"
DAY = 24 * 3600


class Cache:
    def __init__(self, folder):
        self.archive = folder / "baseline.tar"
        self.folder = folder / "cache"

    def pack(self, files, days_old=0, top=TOP):
        with tarfile.open(self.archive, "w") as tar:
            for name, content in files.items():
                member = tarfile.TarInfo(f"{top}/{name}")
                member.mtime = int(time.time()) - days_old * DAY
                if isinstance(content, str):
                    member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))

    def restore(self, *flags):
        return glovebox("restore", self.archive, *flags, env={"GLOVEBOX_CACHE": self.folder})

    @property
    def files(self):
        paths = (path for path in self.folder.rglob("*") if not path.is_dir())
        files = {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}
        return {name: data for name, data in files.items() if not name.startswith("locks/")}


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path)


def test_the_newer_entry_wins_and_keeps_its_age(cache):
    for content, days_old, expected in (b"1", 3, b"1"), (b"2", 4, b"1"), (b"3", 2, b"3"):
        cache.pack({VALUE: content, DISK: content}, days_old)
        assert cache.restore().code == 0
        assert cache.files == {VALUE: expected, DISK: expected}
    assert round((time.time() - (cache.folder / VALUE).stat().st_mtime) / DAY) == 2


def test_renewing_leaves_out_what_will_expire_but_not_the_recipe(cache):
    cache.pack({VALUE: b"{}", DISK: b"1", "images/default.json": b"{}"}, days_old=6)
    assert cache.restore("--renew").code == 0 and cache.files == {VALUE: b"{}"}


def test_only_a_baselines_own_files_are_taken(cache, tmp_path):
    others = ["../../outside", "images/../../../outside", f"checks/{KEY}", f"changes/{KEY}/x"]
    cache.pack({DISK: str(tmp_path), VALUE: b"{}"} | dict.fromkeys(others, b"1"))
    assert cache.restore().code == 0 and cache.files == {VALUE: b"{}"}
    assert not list(tmp_path.rglob("outside"))

    cache.pack({DISK: b"1"}, top="another-architecture")
    assert cache.restore().code == 0 and DISK not in cache.files


@pytest.mark.parametrize("damage", [lambda data: data[:5000], lambda data: b"no tar" * 200])
def test_a_damaged_archive_adds_nothing(cache, damage):
    cache.pack({VALUE: b"{}", DISK: b"1" * 10000})
    cache.archive.write_bytes(damage(cache.archive.read_bytes()))
    result = cache.restore()
    assert result.code == 3 and "prepare --save" in result.stderr and not cache.files


def test_a_disk_keeps_its_holes(cache, tmp_path):
    (tmp_path / TOP / DISK).parent.mkdir(parents=True)
    with open(tmp_path / TOP / DISK, "wb") as disk:
        disk.seek(1 << 30)
        disk.write(b"data")
        disk.truncate(8 << 30)
    subprocess.run(["tar", "--posix", "-Scf", cache.archive, TOP], cwd=tmp_path, check=True)
    assert cache.restore().code == 0
    with open(cache.folder / DISK, "rb") as disk:
        assert os.pread(disk.fileno(), 4, 1 << 30) == b"data"
        stat = os.stat(disk.fileno())
    assert stat.st_size == 8 << 30 and stat.st_blocks < 1000
