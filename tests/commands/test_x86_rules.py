"""Events that the kernel's drivers take only in certain ways, on a mock of those drivers."""
import os
import re
from collections import Counter

import pytest
from mock_machine import Machine
from recorded import attrs_in, script_lines
from stat_support import IPC, stat, values
from support import SHIM, preloading

PAGES = 300
SAPPHIRE_RAPIDS = {"slots": "event=0,umask=4", "topdown-retiring": "event=0,umask=0x80",
                   "topdown-be-bound": "event=0,umask=0x83", "mem-loads": "event=0xcd,umask=1,ldlat=3",
                   "mem-loads-aux": "event=0x03,umask=0x82"}


@pytest.fixture
def cpu(build):
    """cpu("amd") gives the environment of that mock."""
    def environment(model, events=SAPPHIRE_RAPIDS):
        machine = Machine(f"{model}{len(events)}").pmu("cpu", 4, events=events)
        machine.write("sys/devices/system/cpu/online", ",".join(map(str, sorted(os.sched_getaffinity(0)))))
        return preloading(build("mock_x86.c", *SHIM), MOCK_CPU=model, **machine.env)

    return environment


def record(perch, env, *args):
    """The attrs that the kernel took, by name without the :u that an unprivileged user gets."""
    done = perch("record", "-vv", "-o", "r.data", "-c", 1, *args, env=env)
    assert "is left out" not in done.stderr
    return {plain(name): attr for name, attr in attrs_in(done.stderr) if name != "dummy:u"}


def plain(name):
    return re.sub(":?u$", "", name)


def totals(tool):
    sums = Counter()
    for period, event in script_lines(tool, "event,period"):
        sums[plain(event[:-1])] += int(period)
    return sums


@pytest.mark.parametrize("events, sampler, others", [
    ("{slots,cycles,topdown-retiring}:S", "cycles", ["slots", "topdown-retiring"]),
    ("{topdown-retiring,topdown-be-bound,cycles,instructions}:S", "cycles",
     ["slots", "topdown-retiring", "topdown-be-bound", "instructions"]),
    ("{cycles:S,topdown-retiring}", "cycles:S", ["slots", "topdown-retiring"]),
    ("{slots,cycles,topdown-retiring}:Spp", "cycles", ["slots", "topdown-retiring"]),
    ("{slots,cycles}:S", "slots", ["cycles"]),
    ("{cycles,instructions}:Spp", "cycles", ["instructions"])])
def test_the_first_event_that_can_takes_a_groups_samples(perch, counted, cpu, events, sampler, others):
    attrs = record(perch, cpu("intel"), "--per-thread", "-e", events, counted, f"pages={PAGES}")
    assert [name for name, attr in attrs.items() if "rate" in attr] == [sampler]
    sums = totals(perch)
    assert sorted(sums) == sorted([sampler, *others])
    # All count the same faults, but the last may come to a member after the sample was taken.
    assert PAGES < min(sums.values()) >= max(sums.values()) - 1


def test_perf_reads_a_group_whose_leader_takes_no_samples(perch, each_perf, counted, cpu):
    record(perch, cpu("intel"), "--per-thread", "-e", "{slots,cycles,topdown-retiring}:S", counted, f"pages={PAGES}")
    assert totals(each_perf) == totals(perch)


@pytest.mark.parametrize("events, remedy", [
    ("topdown-retiring", "another event"), ("{slots,topdown-retiring}:S", "another event"),
    ("{slots,cycles,topdown-retiring}", "add :S")])
def test_a_topdown_event_that_nothing_reads_is_refused(perch, cpu, events, remedy):
    message = perch("record", "-o", "r.data", "-e", events, "true", env=cpu("intel"), status=1).stderr
    assert "topdown-retiring cannot be sampled" in message and remedy in message


@pytest.mark.parametrize("event, precision", [
    ("instructions:P", None), ("branch-misses:P", None), ("L1-dcache-load-misses:P", None), ("r43:P", None),
    ("cycles:P", "2"), ("rc1:P", "2")])
def test_the_most_precision_is_none_for_what_ibs_lacks(perch, counted, cpu, event, precision):
    attr, = record(perch, cpu("amd"), "-e", event, counted, f"pages={PAGES}").values()
    assert attr.get("precise_ip") == precision and sum(totals(perch).values()) > PAGES


def test_stat_too_gives_up_precision(perch, counted, cpu):
    assert values(stat(perch, "-e", "instructions:P", counted, f"pages={PAGES}", env=cpu("amd")))[0] > PAGES


def test_a_precision_that_ibs_lacks_is_named_as_the_cause(perch, cpu):
    done = perch("record", "-o", "r.data", "-e", "instructions:pp", "true", env=cpu("amd"), status=1)
    assert "lacks that precision" in done.stderr


@pytest.mark.parametrize("flag, events, names", [
    ("-d", "mem-loads:P", ["cpu/mem-loads-aux/", "mem-loads:P"]),
    ("--sample-mem-info", "r1cd:ppD,{cs,faults}", ["cpu/mem-loads-aux/", "r1cd:ppD", "cs", "faults"]),
    ("-d", "{cycles,cpu/mem-loads,ldlat=30/pp}", ["cycles", "cpu/mem-loads-aux/", "cpu/mem-loads,ldlat=30/pp"]),
    ("-d", "{mem-loads-aux,mem-loads}:P", ["mem-loads-aux", "mem-loads"]),
    ("-W", "mem-loads:P", ["mem-loads:P"])])
def test_mem_loads_gets_the_companion_that_its_data_source_needs(perch, counted, cpu, flag, events, names):
    attrs = record(perch, cpu("intel"), flag, "-e", events, counted, f"pages={PAGES}")
    assert list(attrs) == names and "rate" not in attrs.get("cpu/mem-loads-aux/", {})
    loads, = (name for name in names if re.search("mem-loads(?!-aux)|r1cd", name))
    assert totals(perch)[loads] > PAGES


def test_views_open_on_mem_loads_and_not_on_its_companion(unprivileged_perch, counted, cpu):
    record(unprivileged_perch, cpu("intel"), "-d", "-e", "mem-loads:P", counted, f"pages={PAGES}")
    assert "aux" not in unprivileged_perch("report", "--stdio", "-i", "r.data").stdout
    folded = unprivileged_perch("export", "--format", "folded", "-i", "r.data", "-o", "-").stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) > PAGES


def test_other_cpus_get_no_companion(perch, cpu):
    done = perch("record", "-vv", "-o", "r.data", "-d", "-e", "mem-loads", "true",
                 env=cpu("amd", {"mem-loads": "event=0xcd,umask=1"}))
    assert "aux" not in done.stderr


def test_generic_events_work_on_each_kind_of_arm_core_with_an_old_kernel(perch, build, counted):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    both = {"cpu_cycles": "event=0x11", "inst_retired": "event=0x08"}
    machine = Machine().pmu("armv8_big", 4, events={**both, "br_retired": "event=0x21"}, cpus=0)
    machine.pmu("armv8_little", 10, events=both, cpus=1).write("sys/devices/system/cpu/online", "0-1")
    env = preloading(build("mock_x86.c", *SHIM), MOCK_CPU="old-hybrid", **machine.env)
    work = [counted, "cpu=0", f"pages={PAGES}", "cpu=1", f"pages={PAGES}"]
    rows = stat(perch, "--no-scale", "-e", "cycles,instructions,branches", *work, env=env)
    assert min(values(rows)[:5]) >= PAGES and values(rows)[5] == "<not supported>"
    assert [row.get("metric-unit") for row in rows[2:4]] == [IPC] * 2
    attrs = record(perch, env, *work)
    assert sorted((attr["type"].split()[0], attr["config"].split()[0]) for attr in attrs.values()) == [
        ("10", "0x11"), ("4", "0x11")]
