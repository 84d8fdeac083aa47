"""`perch record` on tracepoints whose true counts are known."""
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from recorded import (GETPPID, GETSID, KNOWN_CALLS, PIPES, Control, parts, sample_count, script_lines, serve,
                      wait_for_recording, wait_until)
from support import needs_linux

RECORD = ("record", "-o", "r.data")
GROUP = ("-e", f"{{{GETPPID},{GETSID}}}:S", "-c", 10, "--no-period")


@pytest.fixture
def program(build, privileged):
    return build(*KNOWN_CALLS)


@pytest.fixture
def server(program):
    with subprocess.Popen([program, "serve"], **PIPES) as process:
        yield process


@pytest.fixture(params=["perch", "new_perf"])
def recorder(request):
    return request.getfixturevalue(request.param)


def record_group(recorder, *command):
    needs_linux(6, 12)
    done = recorder(*RECORD, "-B", "--no-bpf-event", *GROUP, *command, status=None)
    if done.returncode == 77:
        pytest.skip("this kernel cannot do it")
    assert done.returncode == 0, done.stderr


def sums(tool):
    """For each thread, sorted: its samples of the leader, the leader's total and the member's total."""
    samples, totals = Counter(), Counter()
    for tid, period, event in script_lines(tool, "tid,period,event"):
        samples[tid] += event == GETPPID + ":"
        totals[tid, event.rstrip(":")] += int(period)
    return sorted((samples[tid], totals[tid, GETPPID], totals[tid, GETSID]) for tid in samples)


TRUE_SUMS = [(100 * k, 1000 * k, 1000 * k * k) for k in (1, 2, 3, 4)]


@pytest.mark.parametrize("how", [[], ["hop"]])
def test_counter_values_of_each_thread_are_exact(recorder, perch, new_perf, program, how):
    record_group(recorder, program, "threads", *how)
    assert sums(perch) == sums(new_perf) == TRUE_SUMS


def test_reused_tid_starts_from_zero(recorder, perch, program):
    record_group(recorder, program, "reuse")
    assert sums(perch) == [(13, 130, 130)]


def test_exec_from_another_thread_counts_nothing_twice(recorder, perch, program):
    record_group(recorder, program, "exec")
    assert sums(perch) == [(3, 30, 30), (12, 120, 120)]


@pytest.mark.parametrize("how, count", [([], 10000), (["-i"], 0), (["--per-thread"], 0)])
def test_threads_and_children_are_followed_unless_told_not_to(perch, old_perf, program, how, count):
    perch(*RECORD, "-m", "4M", "-e", GETPPID, *how, "env", program, "threads")
    assert sample_count(old_perf) == count


def test_tracepoint_obeys_its_period(perch, old_perf, program):
    perch(*RECORD, "-e", GETPPID, "-c", 10, program, "rounds", 75)
    assert script_lines(old_perf, "period") == [["10"]] * 7


def test_filter_keeps_only_matching_hits(perch, old_perf, program):
    perch(*RECORD, "-e", GETSID, "--filter", "pid == 1", "-e", GETPPID, "--exclude-perf", program, "rounds", 7)
    assert script_lines(old_perf, "event") == [[GETPPID + ":"]] * 7


def test_weak_group_falls_apart(perch, old_perf, program):
    done = perch(*RECORD, "-e", f"{{{GETPPID},{GETSID}:D}}:W", program, "rounds", 7)
    assert "weak group" in done.stderr and sample_count(old_perf) == 14


def record_thread_counts(perch, *command):
    needs_linux(6, 19)  # some older ones report no counts of new threads
    return perch(*RECORD, "-s", "-e", GETPPID, *command).stderr


def test_each_thread_has_its_count(perch, old_perf, program):
    record_thread_counts(perch, "-c", 100, program, "threads")
    for tool in perch, old_perf:
        rows = re.findall(r"^ *(\d+) +(\d+) +(\d+)$", tool("report", "-T", "-i", "r.data").stdout, re.M)
        assert sorted(int(count) for pid, tid, count in rows if pid != tid) == [1000, 2000, 3000, 4000]
        assert [count for pid, tid, count in rows if pid == tid] == ["0"]
    dump = perch("report", "-D", "-i", "r.data").stdout
    assert sum(map(int, re.findall(r"PERF_RECORD_READ: .* (\d+)\n\.\.\. time enabled : ", dump))) == 10000


def test_a_thread_that_runs_on_has_its_count_too(perch, server):
    control = Control()
    with perch.start(*RECORD, "-s", "-c", 10, "-e", GETPPID, "-p", server.pid, control.option) as recording:
        control.send("ping\n")
        serve(server, 37)
        control.send("stop\n")
        assert "warning" not in recording.communicate()[1]
    done = perch("report", "-T", "-i", "r.data")
    assert done.stdout.split()[-3:] == [str(server.pid), str(server.pid), "37"] and not done.stderr


def test_threads_without_counts_are_told_of(perch, program):
    record_thread_counts(perch, "-c", 100, program, "threads")
    script = f"{program} rounds 5; (sleep 9 >/dev/null 2>&1 &); exec {program} rounds 3"
    assert "-s has no counts for the first" in record_thread_counts(perch, "sh", "-c", script)
    assert "no counts for 1 of the 2 threads" in perch("report", "-T", "-i", "r.data").stderr


def test_records_that_wrap_around_a_small_ring_are_whole(perch, old_perf, server):
    control = Control()
    with perch.start(*RECORD, "-m", 1, "-e", GETPPID, "-p", server.pid, control.option):
        for _ in range(30):
            control.send("ping\n")
            control.send("ping\n")  # the ring is drained between the two
            serve(server, 11)
        control.send("stop\n")
    assert script_lines(old_perf, "comm,tid,event") == [["known_calls", str(server.pid), GETPPID + ":"]] * 330


def test_control_turns_sampling_on_and_off(perch, each_perf, server):
    control = Control()
    with perch.start(*RECORD, "-e", GETPPID, "--pid", server.pid, "-D", -1, control.option) as recording:
        for command, rounds in [("ping\n", 1), ("enable\n", 20), ("disable\r\n", 300), ("jig\n", 400), ("enable", 7)]:
            control.send(command)
            serve(server, rounds)
        control.send("stop\n")
        assert sample_count(each_perf) == 27, "the file is whole once stop is acknowledged"
        assert "unknown command 'jig'" in recording.communicate()[1]
    assert recording.returncode == 0


@pytest.mark.parametrize("attempt", range(3))
def test_threads_that_start_while_attaching_count_once(perch, old_perf, program, attempt):
    with subprocess.Popen([program, "breed"], **PIPES) as breeder:
        breeder.stdout.readline()
        with perch.start(*RECORD, "-e", GETPPID, "-p", breeder.pid):
            wait_for_recording()
            threads = int(breeder.communicate()[0])
    assert Counter(Counter(line[0] for line in script_lines(old_perf, "tid")).values()) == {10: threads}


def test_switch_output_on_a_signal_gives_files_that_stand_alone(perch, each_perf, program):
    as_a_child = ("sh", "-c", f"{program} serve; true")
    with perch.start(*RECORD, "--switch-output", "-e", GETPPID, *as_a_child, **PIPES) as recording:
        for done, rounds in enumerate([3, 5], 1):
            serve(recording, rounds)
            recording.send_signal(signal.SIGUSR2)
            wait_until(lambda: len(parts()) == done)
        serve(recording, 7)
    assert not Path("r.data").exists()
    for part, rounds in zip(parts(), [3, 5, 7], strict=True):
        lines = [line for line in script_lines(each_perf, "comm,ip,sym", path=part) if line[0] != "sh"]
        assert [(line[0], line[-1]) for line in lines] == [("known_calls", "syscall")] * rounds


@pytest.mark.parametrize("when", ["1K", "1s"])
def test_switch_output_keeps_only_the_newest_files(perch, server, when):
    switching = (f"--switch-output={when}", "--switch-max-files=2")
    with perch.start(*RECORD, *switching, "-e", GETPPID, "-p", server.pid) as recording:
        wait_for_recording()
        for _ in range(2):
            serve(server, 20)
            assert "wrote r.data." in recording.stderr.readline()
        server.stdin.close()
        names = re.findall(r"wrote (r\.data\.\d+)", recording.stderr.read())
    assert len(parts()) == 2 and parts()[-1].name == names[-1]


def test_overwrite_keeps_the_newest_samples_and_repeats_none(perch, each_perf, server):
    events = ("-e", GETPPID, "-e", GETSID)
    with perch.start(*RECORD, "--overwrite", "--switch-output=signal", "-m", 1, *events, "-p", server.pid) as recording:
        wait_for_recording()
        serve(server, 5000)
        recording.send_signal(signal.SIGUSR2)
        wait_until(parts)
        serve(server, 3)
        server.stdin.close()
    full, later = (script_lines(each_perf, "event,ip,sym", path=part) for part in parts())
    assert 30 < len(full) < 2000 and full[-1][0] == GETPPID + ":" and {line[-1] for line in full} == {"syscall"}
    assert [line[0] for line in later] == [GETSID + ":", GETPPID + ":"] * 3
