"""A VM's default size, on a host whose memory the test describes."""

from support.boxes import SAME_MACHINE, Sandbox


def test_a_vm_is_ended_before_it_exhausts_the_host(tmp_path):
    meminfo = tmp_path / "meminfo"
    meminfo.write_text(f"MemTotal: {8 << 20} kB\nMemAvailable: {100 << 10} kB\n")
    with Sandbox(tmp_path, prefix=(*SAME_MACHINE, "--bind", meminfo, "/proc/meminfo")) as sandbox:
        small, large = sandbox.start(), sandbox.start(light=False)
        total_kib = int(large.sh("grep MemTotal /proc/meminfo").split()[1])
        assert 2 << 20 < total_kib <= 3 << 20
        result = large.run(
            "dd if=/dev/zero of=/dev/null bs=2700M count=1 iflag=fullblock", timeout=600
        )
        assert result.ending == "lost" and "the runner's own memory ran out" in result.note, result
        assert small.sh("echo alive") == "alive\n"
