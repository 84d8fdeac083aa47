"""However the browser, `top`, the pager or the progress bar ends, the terminal is left as it was."""
import ctypes
import os
import platform
import re
import resource
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from perf_file import FINISHED_ROUND, framed
from placed_samples import BASE, Placed
from report_support import EVERY_FAULT, FRAME_POINTERS
from support import SANITIZED
from terminal import PATIENCE, Subject, Terminal

TABLE = r"\? help  q quit"
FATAL = [signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGUSR1]
PAGER = "-u LESS PERF_PAGER='less -S'"


@pytest.fixture
def terminal():
    with Terminal() as opened:
        yield opened


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Its text is more than a pipe holds, and its frames have no name, which is worth a warning."""
    placed = Placed().map("/missing", BASE, 1 << 20).sample(*range(20000), base=BASE)
    return placed.write(tmp_path_factory.mktemp("faults") / "perf.data")


@pytest.fixture
def subject(build):
    running = Subject(build("faults_to_order.c", *FRAME_POINTERS))
    yield running
    running.process.kill()
    running.process.communicate()


@pytest.fixture(params=["report", "top"])
def browser(request, recording):
    """The arguments of a command that takes the screen."""
    if request.param == "report":
        return "report", "-i", recording
    return "top", "-p", request.getfixturevalue("subject").pid, *EVERY_FAULT, "-d", "0.1"


def ends(terminal, status):
    screen = terminal.wait(f"status {status}, tty")
    assert "tty restored" in screen and not terminal.is_taken()
    return screen


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def start_shell(terminal):
    terminal.start("PS1='ready ' sh -i")
    terminal.wait("^ready")


@pytest.mark.parametrize("key, status", [("q", 0), ("C-c", 0), ("C-\\", 131)])
def test_keys_that_end_it(terminal, perch, browser, key, status):
    terminal.run(perch, *browser)
    terminal.wait(TABLE)
    assert terminal.is_taken()
    terminal.keys(key)
    ends(terminal, status)


@pytest.mark.parametrize("number", FATAL, ids=lambda number: number.name)
def test_signals_that_end_it(terminal, perch, browser, number):
    terminal.run(perch, *browser)
    terminal.wait(TABLE)
    terminal.press("m", until="Menu")
    os.kill(terminal.pid(), number)
    ends(terminal, 128 + number)


def test_a_crash_on_another_thread(terminal, perch, subject):
    terminal.run(perch, "top", "-p", subject.pid, *EVERY_FAULT)
    terminal.wait(TABLE)
    pid = terminal.pid()
    tgkill = {"x86_64": 234, "aarch64": 131}.get(platform.machine()) or pytest.skip("tgkill's number is not known")
    for tid in set(map(int, os.listdir(f"/proc/{pid}/task"))) - {pid}:
        ctypes.CDLL(None).syscall(tgkill, pid, tid, signal.SIGSEGV)
    ends(terminal, 139)


def test_running_out_of_memory(terminal, perch):
    if SANITIZED:
        pytest.skip("a sanitizer cannot run within a limit on memory")
    placed = Placed().map("/missing", BASE, 1 << 20).stack(*range(BASE, BASE + 1000))
    terminal.run(perch, "report", "-i", placed.write())
    terminal.wait(TABLE)
    resource.prlimit(terminal.pid(), resource.RLIMIT_AS, (1, 1))
    terminal.keys("E")
    assert "perch: out of memory" in ends(terminal, 1)


def test_the_recording_may_be_cut_before_and_while_it_is_shown(terminal, perch, recording):
    os.truncate(shutil.copy(recording, "perf.data"), 5001)
    terminal.run(perch, "report")
    terminal.wait(r"warnings \(v\)")
    os.truncate("perf.data", 0)
    terminal.press("E", "i", until="captured on")
    terminal.keys("q", "q")
    assert "is cut short" in ends(terminal, 0)


def test_a_target_that_is_killed(terminal, perch, subject):
    terminal.run(perch, "top", "-p", subject.pid, *EVERY_FAULT, "-d", "0.1")
    terminal.wait(TABLE)
    subject.process.kill()
    terminal.wait(r"\[ended\]")
    terminal.keys("q")
    ends(terminal, 0)


def test_it_ends_when_its_terminal_is_gone_even_if_hang_ups_are_ignored(terminal, perch, browser):
    terminal.run(perch, *browser, env="--ignore-signal=HUP")
    terminal.wait(TABLE)
    status = f"/proc/{terminal.pid()}/status"
    terminal.tmux("kill-server")
    until(lambda: not re.search(r"State:\s[^Z]", subprocess.getoutput(f"cat {status}")))


def test_it_stops_and_comes_back(terminal, perch, browser):
    start_shell(terminal)
    terminal.press(shlex.join(perch.command(*browser)), "Enter", until=TABLE)
    terminal.press("C-z", until="Stopped")
    assert not terminal.is_taken()
    terminal.press("fg", "Enter", until=TABLE)
    assert terminal.is_taken()
    terminal.press("Down", "?", until="annotate this function")
    terminal.press("C-z", until="(?s)Stopped.*Stopped")
    terminal.press("kill %%; bg; while kill -0 %%; do sleep 0.1; jobs; done; echo gone", "Enter", until="^gone")
    assert not terminal.is_taken()


def test_after_sigstop_it_takes_the_keyboard_back(terminal, perch, recording):
    start_shell(terminal)
    terminal.press(f"sh -c 'echo $$ >pid; exec {perch.path} report -i {recording}'", "Enter", until=TABLE)
    os.kill(terminal.pid(), signal.SIGSTOP)
    terminal.wait("Stopped")
    terminal.press("stty sane; fg", "C-j", until=lambda screen: "Stopped" not in screen)
    terminal.press("?", until="annotate this function")


def test_in_the_background_it_leaves_the_terminal_alone_and_can_be_killed(terminal, perch, recording):
    start_shell(terminal)
    terminal.press(f"{perch.path} report -i {recording} &", "Enter", "until jobs >j; grep Stop j; do sleep 0.1; done",
                   "Enter", until="Stopped")
    assert not terminal.is_taken()
    terminal.press("kill %%; bg; while kill -0 %%; do sleep 0.1; jobs; done; echo gone", "Enter", until="^gone")


@pytest.fixture
def paged(terminal, perch, recording):
    if not shutil.which("less"):
        pytest.skip("less is not installed")

    def start(*command):
        terminal.run(perch, *command, "-i", recording, env=PAGER)
        terminal.wait("(?s)placed.*^:")

    return start


@pytest.mark.parametrize("command", [("report", "--stdio"), ("script",)])
def test_leaving_the_pager_early_still_gives_the_warnings(terminal, paged, command):
    paged(*command)
    terminal.keys("q")
    assert "have no name" in ends(terminal, 0)


@pytest.mark.parametrize("how", ["C-c", "C-\\", *FATAL], ids=lambda how: getattr(how, "name", how))
def test_perch_does_not_end_before_its_pager(terminal, paged, how):
    paged("script")
    number = {"C-c": signal.SIGINT, "C-\\": signal.SIGQUIT}.get(how, how)
    terminal.keys(how) if isinstance(how, str) else os.kill(terminal.pid(), how)
    until(lambda: not Path(f"/proc/{terminal.pid()}/fd/1").is_symlink())
    assert "status" not in terminal.press("G", until=r"\(END\)")
    terminal.keys("q")
    ends(terminal, 128 + number)


@pytest.mark.parametrize("pager, said", [("no-such-pager", "not found(?s:.*)placed"), ("true", "have no name"),
                                         ("false", "pager ended with status 1")])
def test_a_pager_that_is_missing_or_quits(terminal, perch, recording, pager, said):
    terminal.run(perch, "report", "--stdio", "-s", "comm", "-i", recording, env=f"PERF_PAGER={pager}", height=50)
    assert re.search(said, ends(terminal, 0))


@pytest.fixture
def reading(terminal, perch, tmp_path):
    """Starts a long `report`, and gives its pid once it has drawn its bar, stopped."""
    placed = Placed().map("/missing", BASE, 1 << 20).stack(*range(BASE, BASE + 8))
    placed.records += [placed.records[-1]] * 5000 + [framed(FINISHED_ROUND)]
    placed.records += placed.records[-5001:] * 200

    def start(**size):
        terminal.run(perch, "report", "--stdio", "-i", placed.write(), **size)
        pid = int(until(lambda: Path("pid").exists() and Path("pid").read_text()))
        # It runs for a moment at a time, so that any machine is slow enough.
        while os.kill(pid, signal.SIGSTOP) or "reading [" not in terminal.screen():
            time.sleep(0.05)
            os.kill(pid, signal.SIGCONT)
            time.sleep(0.001)
        return pid

    return start


@pytest.mark.parametrize("number, width", [(signal.SIGINT, 80), (signal.SIGTERM, 30)])
def test_the_progress_bar_keeps_to_one_line_and_is_wiped(terminal, reading, number, width):
    pid = reading(width=width)
    assert re.fullmatch(r"reading \[#* *\] +\d+%", terminal.screen().strip())
    os.kill(pid, number)
    os.kill(pid, signal.SIGCONT)
    assert "reading" not in ends(terminal, 128 + number)
