"""record --off-cpu, on threads whose waits are known."""
import re
import subprocess
import time
from collections import namedtuple
from pathlib import Path

import pytest

pytestmark = pytest.mark.threaded

Sample = namedtuple("Sample", "tid period event stack")
MS = 1_000_000
TASKS = "script --show-task-events --ns -G -F time"


def parse(text):
    found = re.findall(r"^ *(\d+) +(\d+) +(\S+): *\n((?:\t.*\n)*)", text, re.M)
    return [Sample(int(tid), int(period), event, re.findall(r"^\t *\w+ (.+)", stack, re.M))
            for tid, period, event, stack in found]


def samples_of(tool):
    return parse(tool("script", "-F", "tid,period,event,ip,sym", "-i", "perf.data").stdout)


def waited(samples, function="", runnable=False):
    return sum(sample.period for sample in samples
               if sample.event == "offcpu-time" and (sample.stack[:1] == ["[runnable]"]) == runnable
               and function in " ".join(sample.stack))


def assert_lifetimes_add_up(samples, tasks):
    """A lifetime is that between the kernel's own records, as a thread cannot time its wait to start."""
    times = {(kind, int(tid)): int(time.replace(".", ""))
             for time, kind, tid in re.findall(r"([\d.]+): PERF_RECORD_(FORK|EXIT)\(\d+:(\d+)\)", tasks)}
    threads = {int(tid) for tid in re.findall(r"PERF_RECORD_COMM: (?:napper|spinner):\d+/(\d+)", tasks)}
    assert len(threads) == 3
    for tid in threads:
        total = sum(sample.period for sample in samples if sample.tid == tid)
        assert total == pytest.approx(times["EXIT", tid] - times["FORK", tid], rel=0.05, abs=25 * MS)


@pytest.mark.parametrize("flags", [[], ["-g"], ["-z"]])
def test_each_wait_goes_to_the_stack_that_blocked(perch, privileged, build, flags):
    done = perch("record", "--off-cpu", *flags, "-o", "perf.data", build("waits.c", "-O0", "-pthread"))
    samples = samples_of(perch)
    assert "approximate" not in done.stderr
    assert_lifetimes_add_up(samples, perch(*TASKS.split()).stdout)
    assert waited(samples, "spin", runnable=True) > 200 * MS and waited(samples, "spin") < 20 * MS
    if "-g" not in flags:  # the C library has no frame pointers
        assert 295 * MS < waited(samples, "long_nap") and 95 * MS < waited(samples, "short_naps")
        assert waited(samples, "main") > 380 * MS


def test_perf_reads_the_same_times(perch, each_perf, privileged):
    perch("record", "--off-cpu", "-o", "perf.data", "sleep", ".3")
    ours, theirs = (sum(sample.period for sample in samples_of(tool) if sample.event == "offcpu-time")
                    for tool in (perch, each_perf))
    assert ours == theirs and waited(samples_of(perch), "nanosleep") > 295 * MS


def test_without_privileges_stacks_are_approximate_and_times_are_not(perch, unprivileged_perch, build):
    done = unprivileged_perch("record", "--off-cpu", "-o", "perf.data", build("waits.c", "-O2", "-pthread"))
    samples = samples_of(perch)
    assert "approximate" in done.stderr
    assert_lifetimes_add_up(samples, perch(*TASKS.split()).stdout)
    assert waited(samples, "spin", runnable=True) > 200 * MS
    unprivileged_perch("record", "--off-cpu", "-o", "perf.data", "sleep", "1")
    assert waited(samples_of(perch), "nanosleep") > 995 * MS


@pytest.mark.parametrize("flags", ["", "-g -c 500000"])
def test_without_privileges_time_in_the_kernel_is_a_row_of_its_own(perch, unprivileged_perch, flags):
    """dd does next to nothing in user space, and 100 MB of random numbers take the kernel well over 20 ms."""
    done = unprivileged_perch("record", "--off-cpu", *flags.split(), "-o", "perf.data", "dd", "if=/dev/urandom",
                              "of=/dev/null", "bs=1M", "count=100")
    running = [sample for sample in samples_of(perch) if sample.event != "offcpu-time"]
    in_kernel = sum(sample.period for sample in running if sample.stack == ["[in kernel]"])
    assert in_kernel > max(20 * MS, sum(sample.period for sample in running) / 2)
    assert "kernel lists no symbol" not in done.stderr + perch("report", "-i", "perf.data").stderr


def test_without_privileges_a_sleep_never_gets_the_stack_of_an_unlike_one(perch, unprivileged_perch, build):
    unprivileged_perch("record", "--off-cpu", "-o", "perf.data", build("waits.c", "-O0", "-pthread"))
    naps = [sample.period for sample in samples_of(perch)
            if sample.event == "offcpu-time" and "long_nap" in sample.stack and "nanosleep" in "".join(sample.stack)
            and sample.stack[0] != "[runnable]"]
    # A sleep that is held up for over a second is stored in parts, of which the last may be short.
    assert sum(nap < 150 * MS for nap in naps) <= sum(nap >= 1000 * MS for nap in naps)


def test_a_thread_that_sleeps_throughout_is_counted(perch, privileged):
    with subprocess.Popen(["sleep", "60"]) as sleeper:
        while "nanosleep" not in Path(f"/proc/{sleeper.pid}/wchan").read_text():
            time.sleep(0.01)
        perch("record", "--off-cpu", "-o", "perf.data", "-p", sleeper.pid, "sleep", ".3")
        sleeper.kill()
    assert waited(samples_of(perch), "nanosleep") > 290 * MS


def test_switch_records_are_stored_only_when_asked_for(perch):
    for flags in ([], ["--switch-events"]):
        perch("record", "--off-cpu", *flags, "-o", "perf.data", "sleep", ".01")
        assert ("SWITCH" in perch("report", "--stats", "-i", "perf.data").stdout) == bool(flags)


@pytest.mark.parametrize("flags", ["-D 10", "--overwrite", "--raw-stacks"])
def test_what_would_give_wrong_times_is_refused(perch, flags):
    assert "--off-cpu" in perch("record", "--off-cpu", *flags.split(), "-o", "perf.data", "true", status=129).stderr


@pytest.mark.every_kernel
def test_system_wide_it_sees_every_wake_up(guest):
    guest.build("waits.c", "-O2", "-pthread")
    done = guest("perch record --off-cpu -a -F 1000 -o d.data ./waits\n"
                 f"perch script -F tid,period,event,ip,sym -i d.data; perch {TASKS} -i d.data >$OUT/tasks")
    samples = parse(done.stdout)
    assert_lifetimes_add_up(samples, (guest.out / "tasks").read_text())
    assert 299 * MS < waited(samples, "long_nap") < 302 * MS
    assert waited(samples, "long_nap", runnable=True) > 0
