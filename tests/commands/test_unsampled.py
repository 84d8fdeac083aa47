"""CPU time that samples do not cover: tasks that are shorter than a period, and what the kernel lets go of.

The truth is the scheduler's clock. A sampling clock runs on while a hypervisor has the CPU, so samples may
come to more than that, and only what the recorder guarantees is asserted: they never come to much less.
"""
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from recorded import PIPES, Control, reported_samples, sample_count, script_lines, wait_for_recording

RECORD = ("record", "-o", "r.data", "-e", "task-clock")
SLOWLY = ("-F", 100)  # no task of 100 us is sampled, unless it takes over another's period
UNSAMPLED = "[unsampled]"


@pytest.fixture
def tasks(build, privileged):
    return build("short_tasks.c", "-O1", "-g", "-fno-omit-frame-pointer", "-pthread")


def periods(tool, field="comm"):
    totals = Counter()
    for line in script_lines(tool, f"period,{field}", "-G"):
        totals[line[0]] += int(line[-1])
    return totals


def assert_covers(tool, done, totals=None):
    """Up to a tenth may go unremarked, as may 20 ms or four periods. Lost samples are told of as such."""
    used = int(done.stdout.split()[1])
    lost = re.search(r"lost \d+ samples \(([\d.]+)%", done.stderr)
    assert sum((totals or periods(tool)).values()) > 0.9 * used * (1 - (float(lost[1]) / 100 if lost else 0)) - 50e6


@pytest.mark.parametrize("kind, how", [("threads", "-F 100"), ("threads", "-c 10000000 -g"), ("processes", "-F 100"),
                                       ("threads", "-F 100 --call-graph dwarf --sample-cpu -R")])
def test_what_short_tasks_leave_unsampled_is_a_row_of_its_own(perch, each_perf, tasks, kind, how):
    done = perch(*RECORD, *how.split(), tasks, kind, 1500 if kind == "threads" else 700, 100, 30)
    assert "many threads or processes ended" in done.stderr and "setuid" not in done.stderr
    totals = periods(perch)
    assert_covers(perch, done, totals)
    assert totals[UNSAMPLED] and periods(each_perf) == totals
    assert sample_count(each_perf) >= reported_samples(done.stderr)
    each_perf("report", "-i", "r.data", "--stdio")


def test_every_view_has_the_row(perch, tasks):
    perch("record", "-o", "whole.data", "-e", "task-clock", "-g", tasks, "threads", 0, 0, 50)
    perch(*RECORD, *SLOWLY, "-g", tasks, "threads", 2000, 100, 30)
    totals = periods(perch)
    share = 100 * totals[UNSAMPLED] / sum(totals.values())
    for key in "sym", "dso", "comm":
        shown = perch("report", "-i", "r.data", "--stdio", "--no-children", "-g", "none", "-s", key)
        assert float(re.search(r"([\d.]+)% .*\[unsampled\]", shown.stdout)[1]) == pytest.approx(share, abs=0.01)
        assert "many threads or processes ended" in shown.stderr
    folded = perch("export", "-i", "r.data", "--format", "folded", "-o", "-").stdout
    assert f"{UNSAMPLED} {totals[UNSAMPLED]}\n" in folded
    assert UNSAMPLED in perch("flame", "-i", "r.data", "--format", "svg", "-o", "-").stdout
    assert UNSAMPLED in perch("diff", "whole.data", "r.data").stdout
    assert UNSAMPLED not in perch("annotate", "-i", "r.data", "--stdio").stdout
    assert json.loads(perch("report", "-i", "r.data", "--health", "-j").stdout)["unsampled"]["count"] > 0


@pytest.mark.parametrize("how", ["", "--call-graph dwarf"])
def test_at_the_default_rate_short_threads_are_sampled_faster(perch, tasks, how):
    """The faster period is under 100 us, so each thread that has it is sampled; a loss ends it."""
    done = perch(*RECORD, "-v", *how.split(), tasks, "threads", 4000, 110, 30)
    assert_covers(perch, done)
    most_rate = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    if int(done.stdout.split()[1]) / 4000 > 400e3 or most_rate < 40000 or re.search("lost|throttl", done.stderr):
        pytest.skip("threads take too long to start here, or the kernel allows or keeps up with no faster rate")
    assert "sampling faster" in done.stderr
    faster = {line[0] for line in script_lines(perch, "tid,period,ip,sym", "-G")
              if line[-1] == "brief" and int(line[1]) < 100000}
    assert faster


def test_a_rate_that_was_asked_for_is_kept(perch, tasks):
    perch(*RECORD, "-F", 4000, tasks, "threads", 2000, 100, 0)
    assert {line[0] for line in script_lines(perch, "period")} == {"250000"}


def test_a_long_task_needs_no_such_row(perch, tasks):
    perch(*RECORD, tasks, "threads", 3, 100, 100)
    assert UNSAMPLED not in periods(perch)


def test_time_while_sampling_is_off_is_not_missed(perch, tasks):
    control = Control()
    script = f"{tasks} threads 2000 100 100; echo ran; read line"
    with perch.start(*RECORD, "-D", -1, control.option, "sh", "-c", script, **PIPES) as recorder:
        while recorder.stdout.readline() != "ran\n":
            pass
        for command in "enable", "disable", "enable":
            control.send(command)
        recorder.stdin.close()
    assert UNSAMPLED not in periods(perch)


def test_a_process_that_is_attached_to_has_the_row(perch, tasks):
    with subprocess.Popen(["sh", "-c", f"read line; {tasks} threads 2500 100 0"], **PIPES) as target:
        with perch.start(*RECORD, *SLOWLY, "-p", target.pid):
            wait_for_recording()
            target.stdin.close()
    assert sum(periods(perch).values()) > 0.9 * 2500 * 100e3 - 50e6


def test_top_has_the_row(perch, tasks):
    with subprocess.Popen(["sh", "-c", f"read line; {tasks} threads 2500 100 0"], **PIPES) as target:
        with perch.start("top", "-etask-clock", *SLOWLY, "-d", 0.1, "-p", target.pid, stdout=subprocess.PIPE) as top:
            top.stdout.readline()
            target.stdin.close()
            assert f"[.] {UNSAMPLED}" in top.stdout.read()


def test_without_the_kernel_the_row_is_of_user_time(unprivileged_perch, tasks):
    """The scheduler's ticks, 40 or more, split the time. Under a third go to user space less than once in 10^6."""
    unprivileged_perch(*RECORD, *SLOWLY, "sh", "-c", f"{tasks} threads 1000 500 0; true")
    assert sum(periods(unprivileged_perch).values()) > 1000 * 500e3 / 3 - 50e6


def test_the_kernel_time_of_short_processes_is_not_taken_for_user_time(unprivileged_perch, tasks):
    """Each runs for far less than a tick, and the scheduler books most of that as user time."""
    done = unprivileged_perch(*RECORD, "sh", "-c", f"{tasks} readers 600 100 0; true")
    assert UNSAMPLED not in periods(unprivileged_perch)
    for said in done, unprivileged_perch("report", "-i", "r.data"):
        assert "cannot be told from their time in the kernel" in said.stderr


@pytest.mark.parametrize("how", ["", "-F 999 -e page-faults -e cpu-clock", "--off-cpu -g"])
def test_the_warning_has_the_share_of_the_row(perch, tasks, how):
    done = perch("record", "-o", "perf.data", *how.split(), tasks, "threads", 2000, 40, 30)
    shown = perch("report", "--stdio", "--no-children", "-g", "none", "-s", "comm")
    share = max(map(float, re.findall(r"([\d.]+)% +\[unsampled\]", shown.stdout)), default=0)
    health = json.loads(perch("report", "--health", "-j").stdout)
    assert health["unsampled"]["percent"] == pytest.approx(share, abs=0.01)
    for said in done, shown:  # a cause under 1% is not told
        told = sum(map(float, re.findall(r"went unsampled \(([\d.]+)%", said.stderr)))
        assert share - 1.2 < told < share + 0.2


def test_placeholders_stand_where_tasks_ended(perch, each_perf, tasks):
    perch(*RECORD, *SLOWLY, tasks, "threads", 3000, 100, 0)
    lines = perch("script", "-i", "r.data", "--ns", "--show-task-events", "-F", "pid,time").stdout.splitlines()
    times = Counter(line.split()[1] for line in lines if line.split()[0] == "-2" and "PERF_RECORD" not in line)
    exits = {line.split()[1] for line in lines if "PERF_RECORD_EXIT" in line}
    assert len(times.keys() & exits) > times.total() / 2
    assert "order" not in each_perf("report", "-i", "r.data", "--stdio").stderr


def test_a_cut_by_task_keeps_the_placeholders_of_its_tasks(perch, tasks):
    Path("other").symlink_to(tasks)
    perch(*RECORD, *SLOWLY, tasks, "threads", 1500, 100, 0)
    perch("inject", "-i", "r.data", "-o", "cut.data", "--comms", tasks.name[:15])
    whole = perch("report", "-i", "r.data", "--health", "-j").stdout
    assert json.loads(perch("report", "-i", "cut.data", "--health", "-j").stdout)["unsampled"]["count"] == \
        json.loads(whole)["unsampled"]["count"] > 0

    perch(*RECORD, *SLOWLY, "sh", "-c", f"./other threads 1500 100 0; exec {tasks} threads 0 0 50")
    perch("inject", "-i", "r.data", "-o", "cut.data", "--comms", tasks.name[:15])
    assert "cut by task" in perch("report", "-i", "cut.data").stderr


def test_a_program_that_the_kernel_lets_go_of_has_the_row_and_its_own_cause(unprivileged_perch, tasks):
    Path("unreadable").write_bytes(tasks.read_bytes())
    Path("unreadable").chmod(0o111)
    done = unprivileged_perch(*RECORD, "sh", "-c", "./unreadable threads 0 0 400; times")
    assert "stopped sampling 1 process that" in done.stderr and "lets go" in done.stderr
    # Only user time counts here. The recorder takes up to 65 ms off the scheduler's figure, as its margin of error.
    user_ns = float(re.findall(r"0m([\d.]+)s", done.stdout)[2]) * 1e9
    assert "many threads" not in done.stderr
    assert user_ns - 90e6 < periods(unprivileged_perch)[UNSAMPLED] < user_ns + 20e6
    faults = unprivileged_perch("record", "-o", "perf.data", "-e", "page-faults",
                                "sh", "-c", "./unreadable; ./unreadable; /bin/true")
    assert "stopped sampling 2 processes" in faults.stderr
    unprivileged_perch("inject", "-i", "perf.data", "-o", "cut.data", "--comms", "sh")
    for path in "perf.data", "cut.data":
        omission, = json.loads(unprivileged_perch("report", "-i", path, "--health", "-j").stdout)["omissions"]
        assert omission["count"] == 2 and "setuid" in omission["cause"]
        assert "setuid" in unprivileged_perch("report", "-i", path).stderr


def test_stat_does_not_blame_setuid_for_short_processes(perch, tasks):
    assert "setuid" not in perch("stat", tasks, "processes", 700, 0, 0).stderr
