"""A message of record, top or doctor gives the cause and the remedy that apply, and no other."""
import os
import re
import subprocess

import pytest
from recorded import GETPPID, KNOWN_CALLS, PIPES, TWO_CALLERS, attrs_in, script_lines, under

RECORD = ("record", "-o", "r.data")


@pytest.fixture
def cramped(unprivileged_perch):
    """With only the kernel's allowance for each CPU, as on a machine whose many CPUs share `ulimit -l`."""
    with open("/proc/sys/kernel/perf_event_mlock_kb") as allowance:
        if int(allowance.read()) != 516 or os.sysconf("SC_PAGESIZE") != 4096:
            pytest.skip("needs kernel.perf_event_mlock_kb = 516")
    return under(unprivileged_perch, "prlimit", f"--memlock={os.cpu_count() * 140 << 10}")


def ring_and_attr(done):
    """Other recordings of this user draw on the same allowance, so the rings' size is read back."""
    attr = [fields for name, fields in attrs_in(done.stderr) if "dummy" not in name][-1]
    return int(re.search(r"each buffer has (\d+) KiB", done.stderr)[1]) << 10, attr


@pytest.mark.parametrize("how, kept", [("dwarf", {"sample_stack_user": "32768"}), ("dwarf -F 1000", {"rate": "1000"}),
                                       ("dwarf,16384", {"sample_stack_user": "16384"})])
def test_small_rings_get_a_rate_or_copies_that_they_can_hold(cramped, build, how, kept):
    done = cramped(*RECORD, "-vv", "--call-graph", *how.split(), build(*TWO_CALLERS), 100)
    ring, attr = ring_and_attr(done)
    copy, wakeup = int(attr["sample_stack_user"]), int(next(attr[key] for key in attr if "wakeup" in key))
    assert kept.items() <= attr.items()
    assert ring // copy / int(attr["rate"]) >= 0.02 or copy == 8192
    assert wakeup <= max(ring // copy // 8, 1)
    assert re.search(rf"sampling at {attr['rate']} Hz with stack copies of {copy} bytes.*ulimit -l", done.stderr)
    assert ["main"] in [line[1:] for line in script_lines(cramped, "ip,sym", "--no-inline")]


def test_full_rings_that_cannot_grow_are_not_blamed_on_m(perch, cramped, build, getppid):
    calls = build(*KNOWN_CALLS)
    assert "as the buffers were full; raise -m" in perch(*RECORD, "-m", 1, "-e", GETPPID, calls, "flood", 500).stderr
    flood = "kill -STOP $PPID; for i in $(seq 100); do /bin/true; done; kill -CONT $PPID"
    said = cramped(*RECORD, "-e", "page-faults:u", "-c", 1, "--call-graph", "dwarf", "sh", "-c", flood).stderr
    assert "as the buffers were full; raise 'ulimit -l'" in said and "raise -m" not in said


def test_root_without_a_capability_is_told_which(privileged, unprivileged_perch):
    assert "--cap-add PERFMON" in unprivileged_perch(*RECORD, "-e", "cpu-clock:k", "true", status=1).stderr
    assert re.search(r"whole-cpus +no.*\n.*--cap-add PERFMON", unprivileged_perch("doctor").stdout)


def test_root_of_a_user_namespace_is_told_to_leave_it(unprivileged_perch, perch):
    if subprocess.run(["unshare", "-Ur", "true"]).returncode:
        pytest.skip("cannot make a user namespace")
    said = under(perch, "unshare", "-Ur")(*RECORD, "-e", "cpu-clock:k", "true", status=1).stderr
    assert "outside this user namespace" in said


def test_a_user_is_not_told_to_become_themselves(privileged, unprivileged_perch):
    for prefix, is_another in ([], False), (["setpriv", "--reuid=65534"], True):
        with subprocess.Popen([*prefix, "sh", "-c", "echo; cat"], **PIPES) as target:
            target.stdout.readline()
            said = unprivileged_perch(*RECORD, "-p", target.pid, "true", status=1).stderr
        assert "not ours to trace" in said and ("as its user" in said) == is_another


def test_a_priority_is_refused_for_one_reason(perch):
    said = perch(*RECORD, "-r", 100, "true", status=1).stderr
    assert "1 to 99" in said and "root" not in said


def test_a_cgroup_with_processes_is_not_told_to_add_a(perch):
    assert "leave out -p" in perch(*RECORD, "-e", "cs", "-G", "x", "-p", os.getpid(), "true", status=1).stderr
