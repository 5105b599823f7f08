"""`glovebox shell` in a real terminal."""

import os
import signal
import subprocess

import pytest

from support.boxes import (
    SAME_MACHINE,
    VMM_PROGRAM,
    children_of,
    private_cache,
    wait_until,
    write_settings,
)
from support.program import glovebox
from support.tmux import Tmux

PROMPT = r"@glovebox:\S+[#$] *$"
MODES = "#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}#{keypad_flag}#{insert_flag}"
MODES += "#{wrap_flag}#{mouse_any_flag} #{scroll_region_upper} #{pane_title}"
UPSET_MODES = r"printf '\e[?1049h\e[?25l\e[?1h\e=\e[4h\e[?7l\e[3;9r\e[?1000h\e]2;x\a'"

# Sends each sequence, and says whether the terminal typed anything in return.
PROBE = r"""#!/bin/bash
stty -echo -icanon
for sequence in '\e]52;c;c3RvbGVu\a' '\e[6n' '\e[c' '\e[>c' '\e[5n' '\e[>q'; do
    printf "$sequence"
    if read -r -t 0.5 -N 1; then result+=" typed"; else result+=" silent"; fi
    while read -r -t 0.1 -N 1; do :; done
done
stty echo icanon
echo "result:$result."
"""


def terminal_state(tmux):
    line = subprocess.check_output(["stty", "-g", "-F", tmux.show("#{pane_tty}")])
    return line, tmux.show(MODES)


def glovebox_pid(tmux):
    return children_of(int(tmux.show("#{pane_pid}")))["glovebox"]


def test_a_session(repo, tmp_path):
    repo.commit({"probe": PROBE, "sub/a.txt": "committed\n"})
    (repo.path / "sub/a.txt").write_text("edited\n")
    settings = write_settings(tmp_path, user="runner", setup="echo ready >~/prepared; false")
    with Tmux() as tmux:
        before = terminal_state(tmux)
        tmux.type(f"cd {repo.path}/sub")
        tmux.glovebox("shell", "--dirty", "--prepare", "--config", settings)
        tmux.wait_for(PROMPT)
        assert "setup failed" in tmux.screen
        tmux.type("echo $USER $PWD $(cat sub/a.txt ~/prepared) é日本 $(stty size) >$(tty)")
        tmux.wait_for("^runner /work/repo edited ready é日本 30 100")

        tmux.type(
            "sh -c 'trap \"stty size; exit\" WINCH; echo wait$?; while sleep 0.1; do :; done'"
        )
        tmux.wait_for("^wait0")
        tmux("resize-window", "-x", 90, "-y", 25)
        tmux.wait_for("^25 90")

        tmux.type("yes")
        tmux.wait_for("^y\ny")
        tmux.press("C-c")
        tmux.wait_for(PROMPT)
        tmux.type("echo interrupted=$?; sh -c 'echo nap$?; exec sleep 99'")
        tmux.wait_for("interrupted=130\nnap0")
        tmux.press("C-z")
        tmux.wait_for("Stopped")

        tmux.type("clear; nano sub/a.txt; echo saved=$(cat sub/a.txt)")
        tmux.wait_for(r"\^X Exit")
        assert tmux.show("#{alternate_on}") == "1"
        tmux.press("End", "Left", "é")
        tmux.wait_for("^editeéd")
        tmux.press("C-s", "C-x")
        tmux.wait_for("^saved=editeéd")

        # A paste that is far larger than any buffer on its way, and is echoed while it is sent.
        (tmp_path / "paste").write_text(("x" * 99 + "\n") * 3000)
        tmux.type("kill -9 %1; echo paste$?; wc -c")
        tmux.wait_for("^paste0")
        tmux("load-buffer", tmp_path / "paste", ";", "paste-buffer", "-d")
        tmux.press("C-d")
        tmux.wait_for("300000$")

        tmux.type("clear; ./probe")
        assert tmux.wait_for(r"result:(.*)\.")[1].split() == ["silent"] * 6
        assert tmux.clipboard == []
        tmux.type(f"{UPSET_MODES}; exit 7")
        tmux.wait_for("code=7")
        assert terminal_state(tmux) == before

        # The control: with no Glovebox in between, the same script does both.
        tmux.type("clear; ../probe")
        tmux.wait_for("result: silent typed typed typed typed typed")
        assert tmux.clipboard == ["stolen"]


def test_exec_filters_what_goes_to_a_terminal(tmp_path):
    script = r"printf '\033]52;c;b3V0\a\033[?25lone'; printf '\033]52;c;ZXJy\atwo\n' >&2"
    with Tmux() as tmux:
        before = terminal_state(tmux)
        tmux.glovebox("exec", "--config", write_settings(tmp_path), "sh", "-c", script)
        tmux.wait_for("code=0")
        assert "one" in tmux.screen and "two" in tmux.screen
        assert tmux.clipboard == [] and terminal_state(tmux) == before


def test_a_shell_needs_a_terminal():
    result = glovebox("shell")
    assert result.code == 125 and "use `glovebox exec`" in result.stderr, result


def test_a_terminal_is_told_the_reason_for_emulation_once(tmp_path):
    command = ["exec", "true"]
    without_kvm = (*SAME_MACHINE, "--dev", "/dev")
    env = {"GLOVEBOX_CACHE": private_cache(tmp_path)}
    (env["GLOVEBOX_CACHE"] / "kvm/said").unlink(missing_ok=True)
    for times in (1, 0):
        with Tmux(env) as tmux:
            tmux.glovebox(*command, prefix=without_kvm)
            tmux.wait_for("code=0")
            assert tmux.screen.count("KVM is not usable") == times
    assert glovebox(*command, env=env, prefix=without_kvm).stderr.count("KVM is not usable") == 1


def give_up_on_a_hung_vm(tmux):
    os.kill(children_of(glovebox_pid(tmux))[VMM_PROGRAM], signal.SIGSTOP)
    tmux.type("echo meant for the guest")
    tmux.press("C-]", "C-]", "C-]")


ENDINGS = {
    "terminated": (lambda tmux: os.kill(glovebox_pid(tmux), signal.SIGTERM), 143),
    "fatal signal": (lambda tmux: os.kill(glovebox_pid(tmux), signal.SIGUSR1), 138),
    "lost VM": (lambda tmux: os.kill(children_of(glovebox_pid(tmux))[VMM_PROGRAM], 9), 125),
    "hung VM": (give_up_on_a_hung_vm, 125),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_terminal_is_restored(tmp_path, ending):
    end, code = ENDINGS[ending]
    with Tmux() as tmux:
        before = terminal_state(tmux)
        tmux.type(f"cd {tmp_path}")
        tmux.glovebox("shell", "--config", write_settings(tmp_path))
        tmux.wait_for(PROMPT)
        tmux.type(f"{UPSET_MODES}; sleep 99")
        wait_until(lambda: tmux.show("#{scroll_region_upper}") == "2")
        vmm = children_of(glovebox_pid(tmux))[VMM_PROGRAM]
        end(tmux)
        tmux.wait_for(f"code={code}")
        assert terminal_state(tmux) == before
        wait_until(lambda: not os.path.exists(f"/proc/{vmm}/exe"))
