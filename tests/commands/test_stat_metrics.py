"""Metrics, scaling and buckets, on counts that the test chooses."""
import json
import re
from pathlib import Path

import pytest
from mock_machine import Machine
from stat_support import IPC, metrics, report, stat, value, values, write_counts, write_totals


def test_built_in_metrics_have_their_known_values(perch):
    path = write_totals({"task-clock": 5 * 10**8, "cycles": 10**9, "instructions": 25 * 10**8, "branches": 10**7,
                         "branch-misses": 125000, "page-faults": 2000, "context-switches": 7}, seconds=2)
    assert metrics(report(perch, path)) == {
        "CPUs  CPUs_utilized": .25, "GHz  cycles_frequency": 2, IPC: 2.5, "M/sec  branch_frequency": 20,
        "%  branch_miss_rate": 1.25, "faults/sec  page_faults_per_second": 4000, "cs/sec  cs_per_second": 14}
    assert "#    1.250 %  branch_miss_rate" in perch("stat", "report", "-i", path).stderr


def test_built_in_metrics_have_perfs_names_and_units(perch, new_perf):
    def units(tool):
        listed = json.loads(tool("list", "-j", "metric", env={"PERCH_EVENTS_DIR": ""}).stdout)
        return {metric["MetricName"]: re.sub(r"^[\d.]+(e-\d)?", "", metric.get("ScaleUnit", ""))
                for metric in listed if "MetricName" in metric}

    ours = units(perch)
    del ours["cache_miss_rate"]
    assert len(ours) == 17 and ours.items() <= units(new_perf).items()


@pytest.mark.parametrize("count", [7, 7 * 10**3, 7 * 10**6, 7 * 10**9])
def test_a_unit_does_not_change_with_the_value(perch, count):
    path = write_totals({"task-clock": 10**9, "page-faults": count, "branches": count, "bus-cycles": count})
    expected = {"CPUs  CPUs_utilized": 1, "faults/sec  page_faults_per_second": count,
                "M/sec  branch_frequency": count / 10**6, "/sec": count}
    assert metrics(report(perch, path)) == expected
    lines = perch("stat", "report", "-x,", "-i", path).stderr.splitlines()
    assert {line.split(",")[6]: float(line.split(",")[5]) for line in lines} == pytest.approx(expected, abs=.001)
    assert list(report(perch, path, "--metric-only")[0]) == [*list(expected)[:3], "bus-cycles/sec"]


def test_operands_agree_in_their_modifiers(perch):
    assert metrics(report(perch, write_totals({"instructions:u": 6, "cycles:k": 3, "cycles": 2}))) == {}
    rows = report(perch, write_totals({"instructions:u": 6, "instructions:k": 8, "cycles:k": 2, "cycles:u": 3}))
    assert [row.get("metric-value") for row in rows] == ["2.000000", "4.000000", None, None]


@pytest.mark.parametrize("cycles", [(0, 9, 9), (0, 9, 0)], ids=["zero", "never ran"])
def test_a_metric_that_cannot_be_computed_is_absent(perch, cycles):
    path = write_counts(["instructions", "cycles"], (9, [(0, 0, 5, 9, 9), (1, 0, *cycles)]))
    for style in [], ["-x,"], ["-j"]:
        assert not re.search("nan|inf|per_cycle", perch("stat", "report", "-i", path, *style).stderr)


def test_each_bucket_has_its_own_metric(perch):
    path = write_counts(["instructions", "cycles"], (9, [(0, 0, 9, 9, 9), (1, 0, 3, 9, 9), (0, 1, 1, 9, 9),
                                                         (1, 1, 2, 9, 9)]))
    assert [row["metric-value"] for row in report(perch, path, "-A")[:2]] == ["3.000000", "0.500000"]
    assert metrics(report(perch, path)) == {IPC: 2}


def test_each_reading_is_scaled_before_the_sum_and_marked(perch):
    path = write_counts(["cycles"], (9, [(0, 0, 100, 1000, 250), (0, 1, 100, 1000, 1000)]))
    row, = report(perch, path)
    assert (value(row), row["pcnt-running"], row["event-runtime"]) == (500, 62.5, 1250)
    assert values(report(perch, path, "--no-scale")) == [200]
    assert perch("stat", "report", "-i", path).stderr.count("(62.50%)\n") == 1
    assert report(perch, write_counts(["cycles"], (9, [(0, 0, 1, 10**9, 10**9 - 1)])))[0]["pcnt-running"] == 99.99


def test_an_interval_is_scaled_by_its_own_times(perch):
    path = write_counts(["cycles"], (100, [(0, 0, 10, 100, 100)]), (200, [(0, 0, 20, 200, 125)]),
                        (300, [(0, 0, 20, 300, 125)]))
    assert values(report(perch, path)) == [10, 40, "<not counted>"]


def test_own_metrics_are_counted_live(perch):
    rows = stat(perch, "-M", "twice=page-faults * 2,share=minor\\-faults / faults", "-M", "more=twice + min(1, 2)",
                "true")
    faults = value(rows[0])
    assert faults > 0 and rows[0]["event"].startswith("page-faults")
    assert metrics(rows) == {"twice": 2 * faults, "more": 2 * faults + 1, "share": pytest.approx(1, abs=.5)}


def test_a_metric_shares_the_events_that_are_there(perch, privileged):
    def events(*flags):
        return [row["event"] for row in stat(perch, "-e", "page-faults,{cs}:u", *flags, "-M", "m=page-faults + cs",
                                             "true")]

    assert events() == ["page-faults", "cs", "cs"]
    assert events("--metric-no-merge") == ["page-faults", "cs", "page-faults", "cs"]


def test_the_core_events_of_a_metric_are_grouped(perch):
    def first_attr(*flags):
        return perch("stat", "-vv", *flags, "-M", "insn_per_cycle", "true",
                     status=None).stderr.split("perf_event_open")[0]

    assert "GROUP" in first_attr() and "GROUP" not in first_attr("--metric-no-group")


def test_a_built_in_metric_can_be_named(perch):
    rows = stat(perch, "-M", "cpus_utilized", "true")
    clock, duration = values(rows)
    assert metrics(rows) == {"CPUs  CPUs_utilized": pytest.approx(clock * 1e6 / duration, abs=1e-5)}


@pytest.fixture
def tables():
    machine = Machine().pmu("cpu", 1, {"event": "config:0-7", "umask": "config1:0-7"})
    machine.write("sys/devices/system/cpu/smt/active", 1)
    machine.intel_table([
        {"EventName": "MEM.FAULTS", "EventCode": "0x2"},
        {"MetricName": "base", "MetricExpr": "MEM.FAULTS / 4", "MetricGroup": "Memory;Other", "ScaleUnit": "100%"},
        {"MetricName": "built_on", "MetricExpr": "base * (#num_cpus_online if #SMT_on else absent)",
         "MetricGroup": "Memory"},
        {"MetricName": "lacking", "MetricExpr": "nowhere@event\\=1@", "MetricGroup": "Memory"},
        {"MetricName": "guarded", "MetricExpr": "absent if has_event(absent) else cpu@event\\=2\\,umask\\=1@"},
        {"MetricName": "for_cpu", "MetricExpr": "MEM.FAULTS * strcmp_cpuid_str(GenuineIntel\\-6\\-FE)"},
        {"MetricName": "hen", "MetricExpr": "egg"}, {"MetricName": "egg", "MetricExpr": "hen"},
    ])
    return machine


def test_the_tables_give_metrics_and_groups(perch, tables):
    done = perch("stat", "-x,", "-M", "memory", "true", env=tables.env)
    warning, first, second = done.stderr.splitlines()
    faults = int(first.split(",")[0])
    assert "'lacking' is left out" in warning
    assert first.endswith(f",{25 * faults}.000,%  base") and second.endswith(f",{faults}.000,built_on")
    for name in "guarded", "for_cpu":
        row, = stat(perch, "-M", name, "true", env=tables.env)
        assert metrics([row]) == {name: value(row)}


@pytest.mark.parametrize("metric, complaint", [
    ("lacking", "nowhere"), ("hen", "defined by itself"), ("bsae", "did you mean 'base'"), ("x=1 +", "at the end"),
    ("x=faults faults", "column 8"), ("=1", "no name"), ("x=1,x=2", "two metrics"), ("x=#nothing", "no #nothing"),
    ("x=fualts", "faults"), ("base,", "missing"), ("x=" + "(" * 5000, "limit of 100"),
], ids=lambda text: text[:16])
def test_a_bad_metric_is_explained(perch, tables, metric, complaint):
    done = perch("stat", "-M", metric, "touch", "ran", env=tables.env, status=None)
    assert done.returncode and complaint in done.stderr and not Path("ran").exists()


def test_a_metric_of_a_file_needs_its_events(perch):
    path = write_totals({"cycles": 6})
    assert metrics(report(perch, path, "-M", "half=cycles / 2 / duration_time")) == {"half": 3}
    assert "'instructions'" in perch("stat", "report", "-i", path, "-M", "insn_per_cycle", status=1).stderr


@pytest.mark.parametrize("name", ["amdzen3", "tigerlake"])
def test_every_metric_of_the_vendors_compiles(perch, shared, name):
    folder = shared / "machines" / name
    env = {"SYSFS_PATH": str(folder / "sys"), "PERCH_EVENTS_DIR": str(folder / "events"),
           "PERF_CPUID": (folder / "cpuid").read_text().strip()}
    entries = [entry for path in folder.glob("events/x86/*/*.json") for entry in json.loads(path.read_text())]
    names = [entry["MetricName"] for entry in entries if isinstance(entry, dict) and "MetricName" in entry]
    done = perch("stat", "-M", ",".join([*names, "the_last_one"]), "true", env=env, status=129)
    assert len(names) > 10 and "unknown metric 'the_last_one'" in done.stderr


@pytest.mark.parametrize("big, little", [("cpu_core", "cpu_atom"), ("armv8_cortex_a72", "armv8_cortex_a53")])
def test_operands_are_from_one_kind_of_core(perch, big, little):
    path = write_totals({f"{big}/instructions/": 600, f"{little}/instructions/": 50,
                         f"{big}/cycles/": 200, f"{little}/cycles/": 100})
    assert [float(row["metric-value"]) for row in report(perch, path)[:2]] == [3, .5]
