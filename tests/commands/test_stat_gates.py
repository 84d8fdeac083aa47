"""stat --compare --fail-above, on commands whose every run does a chosen amount of work."""
import os
import shutil
import subprocess
from itertools import cycle, islice
from pathlib import Path

import pytest
from mock_machine import Machine
from stat_support import rows_of
from support import SHIM, preloading

PASS, FAIL, INCONCLUSIVE = 0, 1, 2


@pytest.fixture
def gate(perch, counted, getppid):
    """Two commands make the numbers of calls that are given, in turn and over again. Gives the second's row."""
    def run(before, after, limit, *flags, status):
        for name, calls in ("a", before), ("b", after):
            Path(name).write_text(" ".join(map(str, [1, *islice(cycle(calls), 200)])) + "\n")  # 1 warms up
        # A shell makes one such call of its own.
        commands = [f'read n rest < {name}; echo "$rest" > {name}; exec {counted} calls=$((n - 1))' for name in "ab"]
        if len(before) == len(after) == 1:
            commands = [f"{counted} calls={calls[0]}" for calls in (before, after)]
        done = perch("stat", "--compare", "-j", *flags, "-e", getppid, "--fail-above", f"{getppid}={limit}", *commands,
                     status=status)
        return {**rows_of(done.stderr)[-1], "message": done.stderr.splitlines()[-1]}

    return run


@pytest.mark.parametrize("before, after, limit, status", [
    (100, 110, "9.9", FAIL), (100, 110, "10%", PASS), (1000, 1007, "0.7", PASS), (100, 50, "0", PASS),
    (100, 100, "0", PASS), (0, 1, "1000", FAIL), (0, 0, "0", PASS), (5, 0, "0", PASS)])
def test_exact_counts_fail_only_above_the_limit(gate, before, after, limit, status):
    row = gate([before], [after], limit, "-r", 2, status=status)
    assert row["verdict"] == ["pass", "fail"][status] and ("above the limit" in row["message"]) == bool(status)


@pytest.mark.parametrize("limit, status", [(5, FAIL), (6, INCONCLUSIVE), (30, INCONCLUSIVE), (54, INCONCLUSIVE),
                                           (55, PASS)])
def test_a_gate_passes_only_if_the_interval_rules_its_limit_out(gate, limit, status):
    """The first is exact, and the second has a mean of 130 with a standard error of 10 / sqrt(3)."""
    row = gate([100], [120, 130, 140], limit, "-r", 3, status=status)
    margin = 4.303 * 10 / 3**.5
    assert (row["low-percent"], row["high-percent"]) == pytest.approx((30 - margin, 30 + margin), abs=.01)
    assert (row["runs"], row["confidence"], row["limit-percent"]) == (3, .95, limit)
    assert ("between +5.16% and +54.84%" in row["message"]) == (status == INCONCLUSIVE)


def test_an_unsure_baseline_widens_the_interval_and_may_leave_it_open(gate):
    margin = 4.303 * 10 / 3**.5
    row = gate([90, 100, 110], [100], 5, "-r", 3, status=INCONCLUSIVE)
    assert (row["low-percent"], row["high-percent"]) == pytest.approx(
        [10000 / (100 + side * margin) - 100 for side in (1, -1)], abs=.01)
    assert "high-percent" not in gate([1, 10, 19], [10], 1000, "-r", 3, status=INCONCLUSIVE)


@pytest.mark.parametrize("after, limit, status, runs", [
    ([90, 110], 50, PASS, 10), ([90, 110], 5, PASS, 40), ([105, 125], 5, FAIL, 20), ([95, 115], 5, INCONCLUSIVE, 160)])
def test_runs_are_doubled_until_the_gate_can_tell_or_the_budget_is_spent(gate, after, limit, status, runs):
    """At 99%, the margins of 10, 20, 40 and 160 such runs are 10.8, 6.6, 4.3 and 2.1."""
    row = gate([100], after, limit, status=status)
    assert (row["runs"], row["confidence"]) == (runs, .99)


def test_a_failure_wins_over_a_doubt_and_the_lowest_limit_over_others(gate, getppid):
    gate([100], [120, 130, 140], 30, "-r", 3, "--fail-above", f"{getppid}=1", status=FAIL)
    gate([100], [120, 130, 140], 99, "-r", 3, "--fail-above", f"{getppid}=30", status=INCONCLUSIVE)
    gate([100], [120, 130, 140], 30, "-r", 3, "-e", "software/config=999,name=absent/", "--fail-above", "absent=5",
         status=FAIL)


def test_the_text_shows_each_gates_interval(perch, counted, getppid):
    done = perch("stat", "--compare", "-e", getppid, "--fail-above", f"{getppid}=15", f"{counted} calls=100",
                 f"{counted} calls=110", f"{counted} calls=120", status=FAIL)
    assert "10 runs" in done.stderr and "99% interval" in done.stderr
    assert [line.strip() for line in done.stderr.splitlines() if "  limit" in line] == [
        "limit +15%: pass, as the change is between +10.00% and +10.00%",
        "limit +15%: fail, as the change is between +20.00% and +20.00%"]


def test_a_gate_on_what_was_not_counted_fails(perch):
    done = perch("stat", "--compare", "-r", 2, "-e", "dummy,software/config=999,name=absent/", "--fail-above",
                 "absent=5", "true", "true", status=FAIL)
    assert "absent was not counted" in done.stderr


@pytest.fixture
def setuid(privileged, counted):
    os.chown(shutil.copy(counted, "setuid"), 65534, 65534)
    os.chmod("setuid", 0o4755)
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("this folder is mounted nosuid")
    return "./setuid"


@pytest.mark.parametrize("line", ["{}", "env {}", "{}; true", "({} | cat); true"])
def test_a_gate_fails_if_the_kernel_stops_counting_any_of_a_command(perch, setuid, counted, line):
    for commands in (counted, line.format(setuid)), (line.format(setuid), counted):
        done = perch("stat", "--compare", "-r", 2, "-e", "task-clock", "--fail-above", "task-clock=1e6", *commands,
                     status=FAIL)
        assert "was not counted in full" in done.stderr and done.stderr.count("setuid or unreadable") == 1


@pytest.mark.parametrize("mode", [0o4755, 0o2755])
@pytest.mark.parametrize("flags", [(), ("-r", 2), ("-I", 1000), ("-i",), ("--timeout", 600000)])
def test_a_program_that_the_kernel_lets_go_of_has_no_counts(perch, setuid, mode, flags):
    os.chmod(setuid, mode)
    done = perch("stat", "-j", *flags, "-e", "page-faults,task-clock,duration_time", setuid)
    assert [row["counter-value"] == "<not counted>" for row in rows_of(done.stderr)[:3]] == [True, True, False]
    assert done.stderr.count("warning") == done.stderr.count("setuid or unreadable") == 1


def test_a_setuid_bit_that_changes_nothing_costs_no_count(perch, counted):
    os.chmod(shutil.copy(counted, "own"), 0o4755)
    done = perch("stat", "-j", "-e", "page-faults:u", "./own", "pages=100")
    assert float(rows_of(done.stderr)[0]["counter-value"]) > 100 and "warning" not in done.stderr


@pytest.mark.parametrize("name", ["page-faults", "wall-time", "peak-memory"])
def test_a_gate_fails_if_a_child_outlives_its_command(perch, name):
    """The child reads until the test closes the pipe."""
    with perch.start("stat", "--compare", "-r", 2, "-e", "page-faults", "--fail-above", f"{name}=1e6", "true",
                     "exec 3<&0; cat <&3 >/dev/null 2>&1 &", stdin=subprocess.PIPE) as process:
        messages = process.stderr.read()
    assert process.returncode == FAIL and messages.count("left a process running") == 1
    assert "was not counted in full" in messages


def test_children_that_are_waited_for_or_not_the_commands_fail_no_gate(perch, counted):
    line = f"{counted} threads=3 go child=1 & {counted} | cat; wait"
    with perch.start("stat", "--compare", "-r", 5, "-e", "page-faults", "--fail-above", "page-faults=1e4", "--pre",
                     "exec 3<&0; cat <&3 >/dev/null 2>&1 &", line, line, stdin=subprocess.PIPE) as process:
        messages = process.stderr.read()
    assert process.returncode == PASS and "left a process" not in messages and "setuid" not in messages


def test_a_command_that_runs_out_of_time_is_not_said_to_have_failed(perch):
    done = perch("stat", "--compare", "--timeout", 20, "sleep 600", "true", status=FAIL)
    assert "'sleep 600' was stopped by --timeout" in done.stderr


def test_peak_memory_can_be_gated(perch, counted):
    perch("stat", "--compare", "-n", "--fail-above", "peak-memory=50", counted, f"{counted} pages=5000", status=FAIL)


@pytest.mark.parametrize("name, status", [("faults", FAIL), ("page-faults:u", FAIL), ("faults:k", 129)])
def test_a_gate_takes_an_alias_and_needs_no_modifiers(perch, counted, name, status):
    done = perch("stat", "--compare", "-r", 3, "-e", "page-faults:u", "--fail-above", f"{name}=50", counted,
                 f"{counted} pages=2000", status=status)
    assert ("above the limit" if status == FAIL else "not measured") in done.stderr


@pytest.fixture
def hybrid(build):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    machine = Machine().pmu("cpu_core", 4, cpus=0).pmu("cpu_atom", 10, cpus=1)
    machine.write("sys/devices/system/cpu/online", Path("/sys/devices/system/cpu/online").read_text().strip())
    return preloading(build("mock_x86.c", *SHIM), MOCK_CPU="hybrid", **machine.env)


@pytest.mark.parametrize("name", ["instructions", "cpu_atom/instructions/"])
@pytest.mark.parametrize("steps, status", [
    ("cpu=1 pages=3000", PASS), ("cpu=1 pages=1500 cpu=0 pages=1500", PASS), ("cpu=1 pages=9000", FAIL)])
def test_kinds_of_core_are_summed_before_they_are_compared(perch, counted, hybrid, name, steps, status):
    """The mock counts page faults, which vary by a few from run to run."""
    done = perch("stat", "--compare", "-j", "-e", "instructions", "--fail-above", f"{name}=50",
                 f"{counted} cpu=0 pages=3000", f"{counted} {steps}", env=hybrid, status=status)
    first, _ = (row for row in rows_of(done.stderr) if "instructions" in row["event"])
    assert first["event"].startswith("instructions") and 3000 < first["mean"] < 4000
