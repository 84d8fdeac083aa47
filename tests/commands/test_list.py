"""perch list."""
import json
from pathlib import Path

import pytest
from mock_machine import Machine, encode


@pytest.fixture
def env():
    machine = Machine().pmu("cpu", 4, events={"mem-loads": "event=0xcd"})
    for box in range(2):
        machine.pmu(f"uncore_cha_{box}", 20 + box, cpumask=0)
    machine.intel_table([
        {"EventName": "ZZ.NEW", "EventCode": "0x1", "BriefDescription": "Short.", "PublicDescription": "Long " * 40},
        {"EventName": "ZZ.OLD", "EventCode": "0x2", "Deprecated": "1"},
        {"EventName": "ZZ.BOX", "EventCode": "0x3", "Unit": "CHA", "BriefDescription": "\x1b[2J \"quoted\""},
        {"MetricName": "zz_ratio", "MetricExpr": "ZZ.NEW / ZZ.OLD", "MetricGroup": "One;Two", "ScaleUnit": "100%"}])
    machine.table("x86/madeup/metricgroups.json", {"One": "The first"})
    machine.write("tracing/events/net/rx/id", 1)
    return {**machine.env, "TRACEFS_PATH": str(machine.root / "tracing")}


@pytest.mark.parametrize("operands, shown, hidden", [
    ([], "cycles cs LLC-loads duration_time mem-loads zz.new net:rx", "zz.old"),
    (["hw"], "cycles cpu-cycles ref-cycles", "cs LLC-loads"), (["sw"], "cs task-clock user_time", "cycles"),
    (["cache"], "L1-dcache-load-misses branch-loads", "cycles iTLB-stores"), (["tracepoint"], "net:rx", "cs"),
    (["pmu"], "mem-loads zz.new zz.box", "cs net:rx"), (["metric"], "zz_ratio insn_per_cycle", "One cs"),
    (["metricgroup"], "One Two", "zz_ratio"), (["hw", "net:*"], "cycles net:rx", "cs"),
    (["ZZ.N"], "zz.new", "zz.box"), (["zz.*w"], "zz.new", "zz.box"), (["--deprecated", "zz"], "zz.old", "cs"),
    (["--unit", "cha"], "zz.box", "zz.new cs")])
def test_operands_choose_what_is_listed(perch, env, operands, shown, hidden):
    names = set(perch("list", "--raw-dump", *operands, env=env).stdout.split())
    assert set(shown.split()) <= names and not set(hidden.split()) & names


def test_every_listed_name_is_an_event(perch, env):
    events = [entry for entry in json.loads(perch("list", "--json", env=env).stdout) if "EventName" in entry]
    names = {entry["EventName"] for entry in events}
    assert {row[0] for row in encode(perch, *names, env=env)} == {entry["Unit"] for entry in events}


def test_software_events_are_perfs_and_are_described(perch, new_perf):
    def software(tool):
        return [entry for entry in json.loads(tool("list", "--json", "sw").stdout) if entry.get("Unit") == "software"]

    assert {entry["EventName"] for entry in software(perch)} == {entry["EventName"] for entry in software(new_perf)}
    assert all(entry["BriefDescription"] for entry in software(perch))


def test_descriptions_and_details(perch, env):
    def shown(*flags):
        return perch("list", *flags, "zz.new", env=env).stdout

    assert shown() == "\npipeline:\n  zz.new\n       [Short. Unit: cpu]\n"
    assert shown("--no-desc").split() == ["pipeline:", "zz.new", "[Kernel", "PMU", "event]"]
    assert shown("--details") == shown() + "        cpu/event=0x1/\n"
    assert shown("-v").count("Long") == 40 and max(map(len, shown("-v").splitlines())) <= 80


def test_instances_of_a_pmu_are_listed_once_without_v(perch, env):
    assert perch("list", "zz.box", env=env).stdout.count("zz.box") == 1
    assert perch("list", "-v", "zz.box", env=env).stdout.count("zz.box") == 2


def test_metrics_are_listed_under_their_groups(perch, env):
    assert perch("list", "--details", "one", "zz_ratio", env=env).stdout.count(
        "One: [The first]\n  zz_ratio\n       [ZZ.NEW / ZZ.OLD]\n") == 1
    assert json.loads(perch("list", "-j", "zz_ratio", env=env).stdout) == [
        {"MetricGroup": group, "MetricName": "zz_ratio", "MetricExpr": "ZZ.NEW / ZZ.OLD", "ScaleUnit": "100%"}
        for group in ("One", "Two")]


def test_a_tables_text_stays_text(perch, env):
    assert "\x1b" not in perch("list", "zz.box", env=env).stdout
    assert json.loads(perch("list", "-j", "zz.box", env=env).stdout)[0]["BriefDescription"] == "\x1b[2J \"quoted\""


def test_an_empty_list_says_why(perch, env):
    done = perch("list", "--json", "no-such-thing", env=env)
    assert json.loads(done.stdout) == [] and "no event or metric matches" in done.stderr
    done = perch("list", "hw", env=Machine("bare").env)
    assert done.stdout == "" and "no PMU" in done.stderr


def test_encode_prints_a_line_for_each_pmu(perch, env):
    perch("list", "-o", "out", "--encode", "ZZ.Box", "cs:u,mem:0x10/8", env=env)
    assert Path("out").read_text() == ("ZZ.Box\tuncore_cha_0\t20\t0x3\t0x0\t0x0\n"
                                       "ZZ.Box\tuncore_cha_1\t21\t0x3\t0x0\t0x0\n"
                                       "cs:u\tsoftware\t1\t0x3\t0x0\t0x0\n"
                                       "mem:0x10/8\tbreakpoint\t5\t0x0\t0x10\t0x8\n")


@pytest.mark.parametrize("args, status, cause", [
    (["--encode"], 129, "needs an event"), (["--encode", "-j", "cs"], 129, "does not go with"), (["sdt"], 129, "SDT"),
    (["--debug"], 129, "--debug"), (["-o", "no/folder", "sw"], 1, "no/folder"),
    (["-o", "/dev/full", "sw"], 1, "No space")])
def test_misuse_is_refused(perch, args, status, cause):
    assert cause in perch("list", *args, status=status).stderr
