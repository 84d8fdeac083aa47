"""What -p makes of the processes that its target has started already."""
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from recorded import PIPES, Control, script_lines, signalled_at, wait_for_recording, wait_until


class Family:
    """tests/programs/family.c. Each of its processes makes one getppid call, at the end."""

    def __init__(self, *command):
        self.process = subprocess.Popen(command, **PIPES)
        self.pid = self.process.pid

    def __call__(self, order):
        print(order, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def end(self):
        self.process.stdin.close()
        self.process.wait()


@pytest.fixture
def program(build):
    return build("family.c", "-O1")


@pytest.fixture
def family(program):
    """A process with two children and two grandchildren."""
    started = Family(program)
    started.children = [started("child"), started("child")]
    yield started
    started.end()


def record_to_the_end(perch, family, *arguments, meanwhile=lambda: None):
    with perch.start("record", "-o", "r.data", *arguments) as recorder:
        wait_for_recording()
        meanwhile()
        family.end()
        said = recorder.stderr.read()
    assert recorder.returncode == 0
    return said


def assert_each_once(tool, processes):
    lines = script_lines(tool, "comm,pid")
    assert len({pid for comm, pid in lines if comm == "family"}) == len(lines) == processes


@pytest.mark.parametrize("how, processes, said", [
    ("", 7, "attached to 4 descendants"), ("--no-descendants", 3, None), ("-i", 1, "leaving out 4 descendants"),
    ("--per-thread", 1, "leaving out 4 descendants"), ("--per-thread --descendants", 5, "attached to 4 descendants")])
def test_record_takes_in_those_that_exist_as_it_does_later_ones(perch, old_perf, getppid, family, how, processes, said):
    stderr = record_to_the_end(perch, family, "-e", getppid, *how.split(), "-p", family.pid,
                               meanwhile=lambda: family("child"))
    assert said in stderr if said else "descendant" not in stderr
    assert_each_once(perch, processes)
    assert_each_once(old_perf, processes)


def test_a_child_that_is_named_too_is_sampled_once(perch, getppid, family):
    stderr = record_to_the_end(perch, family, "-e", getppid, "-p", f"{family.children[0]},{family.pid}",
                               "-t", family.children[1])
    assert "attached to 2 descendants" in stderr
    assert_each_once(perch, 5)


def test_parents_and_siblings_stay_out(perch, getppid, family):
    assert "attached to 1 descendant;" in record_to_the_end(perch, family, "-e", getppid, "-p", family.children[0])
    assert_each_once(perch, 2)


@pytest.mark.parametrize("nth", [1, 2, 3, 6, 10])
def test_a_child_that_starts_during_the_attach_is_sampled_once(perch, getppid, family, nth):
    stopping = signalled_at(perch, "perf_event_open", nth, "STOP")
    with stopping.start("record", "-o", "r.data", "-e", getppid, "-p", family.pid) as recorder:
        wait_until(lambda: Path("trace").exists() and "stopped by SIGSTOP" in Path("trace").read_text())
        family("child")
        recorder.send_signal(signal.SIGCONT)
        wait_for_recording()
        family.end()
        assert "attached to 6 descendants" in recorder.stderr.read()
    assert_each_once(perch, 7)


def test_children_that_come_and_go_hide_none_that_stay(perch, getppid, family):
    family("storm")
    record_to_the_end(perch, family, "-e", getppid, "-p", family.pid)
    assert_each_once(perch, 5)


@pytest.mark.parametrize("command", ["record -o r.data", "flame", "stat --descendants"])
def test_perch_and_its_timing_command_are_no_descendants(perch, family, command):
    words = shlex.join(perch.command(*command.split(), "-p", family.pid, "true"))
    family(f"run exec {words} >said 2>&1 </dev/null")
    assert "attached to 4 descendants" in Path("said").read_text()


def test_top_takes_them_in(perch, getppid, family):
    with perch.start("top", "-e", getppid, "-zs", "pid", "-d", 0.1, "-p", family.pid, stdout=subprocess.PIPE) as top:
        top.stdout.readline()
        family.end()
        tables, stderr = top.stdout.read(), top.stderr.read()
    assert "attached to 4 descendants" in stderr and len(re.findall(r"\d+:family", tables)) == 5


def test_one_that_may_not_be_traced_is_named_and_the_rest_are_sampled(unprivileged_perch, program):
    family = Family(*unprivileged_perch.prefix, program)
    secret = family("secret")
    stderr = record_to_the_end(unprivileged_perch, family, "-e", "page-faults:u", "-c", 1, "-p", family.pid)
    assert f"1 descendant is not measured, as it is not ours to trace (process {secret})" in stderr
    assert "attached to 1 descendant;" in stderr
    assert [str(secret)] not in script_lines(unprivileged_perch, "pid")


@pytest.mark.parametrize("how, count, said", [("", 1, "leaving out 4 descendants"), ("--no-descendants", 1, None),
                                              ("--descendants", 5, "attached to 4 descendants")])
def test_stat_counts_them_only_when_asked(perch, getppid, family, how, count, said):
    control = Control()
    with perch.start("stat", "-x,", "-e", getppid, control.option, *how.split(), "-p", family.pid) as counter:
        control.send("ping")
        family.end()
        stderr = counter.stderr.read()
    assert said in stderr if said else "descendant" not in stderr
    assert re.search(rf"^{count},,{getppid}", stderr, re.M)


@pytest.mark.parametrize("command", ["record", "stat", "flame"])
def test_the_flag_needs_processes(perch, command):
    assert "add -p" in perch(command, "--descendants", "true", status=129).stderr
