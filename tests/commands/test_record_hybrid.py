"""Sampling some CPUs of a machine with two kinds of core. The mock's PMUs really sample page faults.

With -t, -C needs no privileges, as it does not sample whole CPUs.
"""
import os
import subprocess

import pytest
from mock_machine import Machine


@pytest.fixture
def hybrid():
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    machine = Machine()
    for state in "online", "possible", "present":
        machine.write(f"sys/devices/system/cpu/{state}", "0-1")
    for cpu, name in enumerate(["cpu_core", "cpu_atom"]):
        machine.pmu(name, 1, {"event": "config:0-7"}, {"touches": "event=2", "minor": "event=5"}, cpus=cpu)
    return machine.env


@pytest.mark.parametrize("cpu, kind", [(0, "cpu_core"), (1, "cpu_atom")])
@pytest.mark.parametrize("events", ["touches:u", "touches:u,minor:u"])
def test_the_pmu_that_has_none_of_the_cpus_is_left_out(perch, hybrid, events, cpu, kind):
    target = "-e", events, "-C", cpu, "-t", os.getpid(), "true"
    assert "warning" not in perch("record", "-o", "r.data", *target, env=hybrid).stderr
    names = perch("evlist", "-i", "r.data").stdout.split()
    assert len(names) == len(events.split(",")) and all(name.startswith(kind) for name in names)
    with perch.start("top", "-d", 0.1, *target[:-1], env=hybrid, stdout=subprocess.PIPE) as top:
        assert top.stdout.readline()
        top.terminate()
        assert "left out" not in top.communicate()[1]


def test_an_event_that_was_asked_of_the_other_kind_is_missed(perch, hybrid):
    target = "-C", 0, "-t", os.getpid(), "true"
    atoms = "{cpu_atom/touches/,cpu_atom/minor/}:u"
    done = perch("record", "-o", "r.data", "-e", f"{atoms},cpu_core/minor/u", *target, env=hybrid)
    assert done.stderr.count("warning: cpu_atom/") == done.stderr.count(" is left out") == 2
    assert "none of the chosen CPUs" in perch("record", "-e", atoms, *target, env=hybrid, status=1).stderr
