"""What sysfs says of a PMU and its events, applied to real counts."""
import os

import pytest
from mock_machine import Machine
from stat_support import stat, value, values

SOFTWARE_FORMATS = {"event": "config:0-63"}


@pytest.fixture
def machine():
    """Its PMUs have the software type, so they really count. It has CPUs 0 and 1, as threads of one core."""
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    machine = Machine()
    machine.write("sys/devices/system/cpu/online", "0-1")
    for cpu in 0, 1:
        for name, number in {"physical_package_id": 3, "die_id": 1, "core_id": 7}.items():
            machine.write(f"sys/devices/system/cpu/cpu{cpu}/topology/{name}", number)
    return machine


def test_scale_and_unit_apply(perch, machine):
    machine.pmu("box", 1, SOFTWARE_FORMATS, {"halves": "event=2", "halves.scale": "0.5", "halves.unit": "Joules"})
    half, whole = perch("stat", "-x,", "-e", "{box/halves/,page-faults}", "true", env=machine.env).stderr.splitlines()
    assert half.split(",")[:2] == [f"{int(whole.split(',')[0]) / 2:.2f}", "Joules"]


def test_a_package_counts_once(perch, privileged, machine):
    machine.pmu("box", 1, SOFTWARE_FORMATS, {"once": "event=0", "once.per-pkg": "1", "twice": "event=0"})
    rows = stat(perch, "-a", "--per-socket", "-e", "box/once/,box/twice/", "true", env=machine.env)
    assert [(row["socket"], row["counters"]) for row in rows] == [("S3", 1), ("S3", 2)]


def test_a_snapshot_has_no_deltas(perch, machine):
    machine.pmu("box", 1, SOFTWARE_FORMATS, {"level": "event=2", "level.snapshot": "1", "flow": "event=2"})
    rows = stat(perch, "-I", 20, "-e", "{box/level/,box/flow/}", "sh", "-c", "sleep .1; sleep .1", env=machine.env)
    total = 0
    for level, flow in zip(values(rows)[::2], values(rows)[1::2]):
        total += 0 if flow == "<not counted>" else flow
        assert level in (total, "<not counted>")
    assert len(rows) > 2 and total in values(rows)[::2]


def test_pmus_of_one_name_merge_unless_told_not_to(perch, privileged, machine):
    for cpu in 0, 1:
        machine.pmu(f"uncore_box_{cpu}", 1, SOFTWARE_FORMATS, {"ticks": "event=0"}, cpumask=cpu)
    merged, = stat(perch, "--per-die", "-e", "box/ticks/", "true", env=machine.env)
    assert (merged["die"], merged["counters"], merged["event"]) == ("S3-D1", 2, "box/ticks/")
    rows = stat(perch, "--no-merge", "-e", "box/ticks/", "true", env=machine.env)
    assert [(row["cpu"], row["event"]) for row in rows] == [("0", "uncore_box_0/ticks/"), ("1", "uncore_box_1/ticks/")]
    row, = stat(perch, "-A", "--pmu-filter", "uncore_box_1", "-e", "box/ticks/", "true", env=machine.env)
    assert row["cpu"] == "1"


def test_kinds_of_core_stay_apart_unless_merged(perch, privileged, machine):
    for cpu, kind in enumerate(["cpu_core", "cpu_atom"]):
        machine.pmu(kind, 1, SOFTWARE_FORMATS, {"ticks": "event=0"}, cpus=cpu)

    def names(*flags):
        return [row["event"] for row in stat(perch, "-a", *flags, "-e", "ticks", "true", env=machine.env)]

    assert sorted(names()) == ["cpu_atom/ticks/", "cpu_core/ticks/"]
    assert (names("--hybrid-merge"), names("--cputype", "atom")) == (["ticks"], ["cpu_atom/ticks/"])


def test_a_percore_event_is_summed_by_core(perch, privileged, machine):
    events = ["-a", "-A", "-e", "{software/config=2,percore/,page-faults}", "true"]
    core, first, second = stat(perch, *events, env=machine.env)
    assert (core["core"], first["cpu"], second["cpu"]) == ("S3-D1-C7", "0", "1")
    rows = stat(perch, "--percore-show-thread", *events, env=machine.env)
    assert [row["cpu"] for row in rows] == ["0", "1"] * 2 and value(rows[0]) == value(rows[1]) >= value(rows[2])


def test_an_unknown_topology_is_an_error(perch, privileged, machine):
    assert "cluster of CPU 0" in perch("stat", "-a", "--per-cluster", "true", env=machine.env, status=1).stderr


def test_a_metric_takes_every_instance_even_if_they_are_shown_apart(perch, privileged, machine):
    for number, cpu in enumerate([0, 1, 0, 1, 1]):
        machine.pmu(f"uncore_box_{number}", 1, SOFTWARE_FORMATS, {"ticks": "event=0"}, cpumask=cpu)
    rows = stat(perch, "-a", "-A", "-M", "all=ticks", "true", env=machine.env)
    for cpu in "01":
        own = [row for row in rows if row["cpu"] == cpu]
        assert [float(row["metric-value"]) for row in own if "metric-value" in row] == [sum(values(own))]
    table = stat(perch, "-a", "-A", "--metric-only", "-M", "twos=2 * ticks / ticks", "true", env=machine.env)
    assert table == [{"cpu": cpu, "twos": "2.000000"} for cpu in "01"]


def test_the_instances_of_a_pmu_are_refused_in_one_warning(perch, privileged, machine):
    for number in range(3):
        machine.pmu(f"uncore_box_{number}", 1, SOFTWARE_FORMATS, {"ticks": "event=0"}, cpumask=0)
    assert perch("stat", "-C", 1, "-e", "ticks,cs", "true", env=machine.env).stderr.count("cannot open ticks") == 1


def test_a_cpu_term_is_obeyed_or_refused(perch, privileged, machine):
    assert [row["cpu"] for row in stat(perch, "-a", "-A", "-e", "cs/cpu=1/", "true", env=machine.env)] == ["1"]
    assert "add -a or -C" in perch("stat", "-e", "cs/cpu=1/", "true", status=1).stderr


def test_a_report_keeps_packages_and_snapshots(perch, privileged, machine):
    machine.pmu("box", 1, SOFTWARE_FORMATS,
                {"once": "event=0", "once.per-pkg": "0", "level": "event=0", "level.snapshot": "1"})
    live = stat(perch, "record", "-o", "perf.data", "-a", "--per-socket", "-I", 10, "--interval-count", 3,
                "-e", "once,level", env=machine.env)
    assert [row["counters"] for row in live] == [1, 2] * 3 and values(live)[5] > values(live)[3] > values(live)[1]
    assert values(stat(perch, "report")) == values(live)
