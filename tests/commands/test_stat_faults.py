"""stat when things go wrong around it. None of these may leave its command behind."""
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from mock_machine import Machine
from stat_support import report, rows_of, value, values
from support import Tool

# It tells of its start, and then stays until it is asked to go.
STAYS = ["sh", "-c", "trap 'echo asked > ended; exit' TERM; touch started; while :; do sleep .05; done"]


def run_alone(perch, *args, **options):
    """Gives the status and the messages, and checks that nothing in its process group has outlived it."""
    with open("messages", "w+") as messages:
        process = perch.start("stat", *args, stderr=messages, start_new_session=True, **options)
        process.wait(timeout=120)
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    return process.returncode, Path("messages").read_text()


def limited(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


@pytest.mark.parametrize("flag", ["-p", "-t"])
def test_a_target_that_has_just_died_is_an_error(perch, flag):
    with subprocess.Popen(["true"]) as target:
        os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)  # /proc still has it, but the kernel refuses it
        status, messages = run_alone(perch, flag, target.pid, "touch", "ran")
    assert status == 1 and "has ended" in messages and not Path("ran").exists()
    status, messages = run_alone(perch, flag, target.pid, "touch", "ran")
    assert status == 1 and "No such process" in messages and not Path("ran").exists()


@pytest.mark.parametrize("opened", [1, 2, 5, 9, 10, 14, 27])
def test_a_target_that_dies_half_way_through_attaching(perch, counted, opened):
    """The pipe that takes perch's account of each counter is so small that perch cannot get far ahead."""
    with subprocess.Popen([counted, "threads=60", "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        target.stdout.readline()
        process = perch.start("stat", "-j", "-vv", "--per-thread", "-p", target.pid, "-e", "{task-clock,faults},cs,cs",
                              pipesize=4096, bufsize=0, text=False)
        for _ in range(opened * 4):
            while b": opened" not in process.stderr.readline():
                assert process.poll() is None
        target.kill()
        os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)
        messages = process.communicate(timeout=120)[1].decode()
    assert process.returncode == 1 and "every thread to be measured has ended" in messages


def test_any_limit_on_files_gives_the_count_or_the_cause(perch, counted):
    command = perch if os.geteuid() else Tool(perch.path, prefix=["setpriv", "--bounding-set=-sys_resource"])
    outcomes = set()
    for limit in range(5, 24):
        status, messages = run_alone(command, "-j", "-o", "text", "record", "-o", "counts.data", "-e", "faults,faults",
                                     counted, "pages=500", preexec_fn=limited(resource.RLIMIT_NOFILE, limit))
        outcomes.add(status)
        if status:
            assert "open files" in messages
        else:
            first, second = values(rows_of(Path("text").read_text()))
            assert 500 < first == second and values(report(perch, "counts.data")) == [first] * 2
    assert outcomes == {0, 1}


@pytest.mark.parametrize("args", [["-o", "/dev/full"], ["record", "-o", "/dev/full"]], ids=["text", "record"])
def test_a_disk_that_is_full_already_costs_no_run(perch, args):
    status, messages = run_alone(perch, *args, "touch", "ran")
    assert status == 1 and "'/dev/full': No space left" in messages and not Path("ran").exists()


@pytest.mark.parametrize("args", [["-j"], ["--compare", "-j", "-r", 2, "true"]], ids=["json", "compare"])
def test_counts_that_cannot_be_written_are_an_error(perch, args):
    status, messages = run_alone(perch, "-o", "/dev/full", *args, "true")
    assert status == 1 and "'/dev/full': No space left" in messages


def test_a_disk_that_fills_under_the_text_ends_the_command_gently(perch):
    status, messages = run_alone(perch, "-o", "text", "-I", 20, "-e", "cs", *STAYS,
                                 preexec_fn=limited(resource.RLIMIT_FSIZE, 3000))
    assert status == 1 and "cannot write 'text': File too large" in messages
    assert Path("ended").exists() or not Path("started").exists()


def test_a_disk_that_fills_under_a_recording_keeps_the_whole_intervals(perch):
    args = ["-j", "record", "-o", "counts.data", "-I", 1, "-e", "task-clock,faults,cs"]
    perch("stat", *args, "--interval-count", 1, "sleep", 100)
    room = Path("counts.data").stat().st_size + 4000
    process = perch.start("stat", *args, "sleep", 100, preexec_fn=limited(resource.RLIMIT_FSIZE, room))
    messages = process.communicate(timeout=90)[1]  # which the command would hold open
    assert process.returncode == 1 and "'counts.data'" in messages and "File too large" in messages
    saved = report(perch, "counts.data")
    assert len(saved) > 30 and values(saved) == values(rows_of(messages))[:len(saved)]


def test_a_stopped_command_is_woken_to_be_ended(perch):
    script = "trap 'echo asked; exit' TERM; echo $$; kill -STOP $$"
    process = perch.start("stat", "sh", "-c", script, stdout=subprocess.PIPE)
    status = Path(f"/proc/{int(process.stdout.readline())}/status")
    while "(stopped)" not in status.read_text():
        time.sleep(.01)
    process.terminate()
    assert process.communicate(timeout=90)[0] == "asked\n"


@pytest.mark.parametrize("flags", [[], ["-I", 10]], ids=["whole", "intervals"])
def test_cpus_that_come_and_go_are_warned_of_once(perch, privileged, flags):
    machine = Machine()
    cpus = machine.write("sys/devices/system/cpu/online", "0").parent
    machine.write("sys/devices/system/cpu/cpu0/topology/core_id", 0)
    machine.write("sys/devices/system/cpu/next", "0-1")
    script = f"cd {cpus}; mv cpu0/topology old; mkdir cpu0/topology; mv next online; sleep .1"
    messages = perch("stat", "-j", "-a", *flags, "-e", "cpu-clock", "sh", "-c", script, env=machine.env).stderr
    assert messages.count("CPU 0 went offline") == messages.count("CPU 1 came online") == 1
    assert value(rows_of(messages)[0]) > 0
