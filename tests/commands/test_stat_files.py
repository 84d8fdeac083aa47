"""stat record and stat report, with each other and with perf."""
import csv
import os
import random
import re
import resource
from pathlib import Path

import pytest
from mock_machine import Machine
from perf_file import (EVENT_UPDATE, NUMA_TOPOLOGY, PERCH_STAT, STAT_ROUND, THREAD_MAP, UPDATE_UNIT, PerfFile, framed,
                       padded)
from stat_support import counts_of, report, rows_of, stat, value, values, write_counts
from support import SANITIZED

EVENTS = ["-e", "task-clock,{page-faults,context-switches},software/config=999/"]
MODES = ["-A", "--per-core", "--per-die", "--per-socket", "--per-node"]


def counts(text):
    """CSV less the metrics and, as perfs differ there, the lines with no count."""
    return [line.strip().split(";")[:-2] for line in text.splitlines() if ";" in line and "<not" not in line]


@pytest.mark.parametrize("flags", ["", "-a", "-a -A", "-a --per-cache", "-a --per-cluster", "-I 10",
                                   "-a -I 10 --per-core",
                                   "--no-scale", "-a --for-each-cgroup /"])
def test_a_report_repeats_the_live_counts(perch, privileged, flags):
    done = perch("stat", "record", "-x;", "-o", "counts.data", *EVENTS, *flags.split(), "sleep", ".03", status=None)
    if done.returncode and ("topology" in done.stderr or "cgroup" in done.stderr):
        pytest.skip(done.stderr)
    again = perch("stat", "report", "-x;", "-i", "counts.data").stderr
    assert counts(again) == counts(done.stderr) and again.count("<not") == done.stderr.count("<not") > 0


@pytest.mark.parametrize("writer", ["perch", "old_perf"])
@pytest.mark.parametrize("flags", ["true", "-a true", "-a -I 10 --interval-count 3", "-a --per-core true"])
def test_perch_and_perf_report_each_others_files_alike(request, perch, old_perf, privileged, writer, flags):
    request.getfixturevalue(writer)("stat", "record", "-o", "counts.data", *EVENTS, *flags.split())
    for mode in [[], *([each] for each in MODES if "-a" in flags)]:
        line = ["stat", "-x;", "report", "-i", "counts.data", *mode]
        assert counts(perch(*line).stderr) == counts(old_perf(*line).stderr) != []


def test_a_new_perfs_file_keeps_its_counts_and_mode(perch, new_perf, privileged):
    live = new_perf("stat", "-x;", "record", "-a", "--per-core", "-o", "counts.data", *EVENTS, "true").stderr
    assert counts(perch("stat", "report", "-x;", "-i", "counts.data").stderr) == counts(live) != []


def test_a_stream_goes_through_a_pipe(perch, each_perf, privileged):
    for writer, reader in (perch, each_perf), (each_perf, perch), (perch, perch):
        stream = writer("stat", "record", "-e", "task-clock,page-faults", "true", binary=True).stdout
        lines = counts(reader("stat", "-x;", "report", input=stream, binary=True).stderr.decode())
        assert [line[1:3] for line in lines] == [["msec", "task-clock"], ["", "page-faults"]] and int(lines[1][0]) > 0


def test_a_commands_output_stays_out_of_the_stream(perch):
    done = perch("stat", "record", "-o", "-", "-e", "dummy", "echo", "hello", binary=True)
    assert done.stderr == b"hello\n" and done.stdout.startswith(b"PERFILE2")


def test_a_file_keeps_the_topology_and_counts_a_package_once(perch, old_perf, privileged):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    machine = Machine().pmu("box", 1, {"event": "config:0-63"}, {"once": "event=2", "once.per-pkg": "1"})
    machine.write("sys/devices/system/cpu/online", "0-1")
    for cpu in 0, 1:
        for name, number in {"physical_package_id": 5, "core_id": cpu, "cluster_id": 8 + cpu}.items():
            machine.write(f"sys/devices/system/cpu/cpu{cpu}/topology/{name}", number)
    once, _ = stat(perch, "record", "-a", "-o", "counts.data", "-e", "box/once/,cs", "true", env=machine.env)
    assert [row["cluster"] for row in report(perch, "counts.data",
                                             "--per-cluster")] == ["S5-D0-CLS8"] * 2 + ["S5-D0-CLS9"]
    assert int(counts(old_perf("stat", "-x;", "report", "-i", "counts.data").stderr)[0][0]) == value(once)


def test_a_mode_that_the_file_cannot_give_is_an_error(perch):
    perch("stat", "record", "-q", "-o", "task.data", "-e", "dummy", "true")
    assert "count with -a" in perch("stat", "report", "-i", "task.data", "--per-core", status=1).stderr
    assert report(perch, "task.data", "--per-thread")[0]["thread"].startswith("true-")
    path = write_counts(["cycles"], (1, [(0, 0, 1, 1, 1)]))
    assert "whole CPUs" in perch("stat", "report", "-i", path, "--per-thread", status=1).stderr
    assert "topology" in perch("stat", "report", "-i", path, "--per-socket", status=1).stderr


def test_a_file_of_samples_is_refused(perch):
    perch("record", "-e", "page-faults", "-c", 1, "-o", "samples.data", "true")
    assert "perch report" in perch("stat", "report", "-i", "samples.data", status=1).stderr


def test_a_cut_stream_gives_its_whole_intervals(perch):
    path = Path(write_counts(["cycles"], *((i, [(0, 0, i * i, i, i)]) for i in (1, 2, 3))))
    path.write_bytes(path.read_bytes()[:-30])
    done = perch("stat", "report", "-j", "-i", path)
    assert values(rows_of(done.stderr)) == [1, 3] and "warning" in done.stderr


def test_half_an_interval_is_in_no_total(perch):
    path = Path(write_counts(["cycles", "branches"], *((i, [(0, 0, i, i, i), (1, 0, i, i, i)]) for i in (1, 2, 3))))
    path.write_bytes(path.read_bytes()[:-24 - 48])  # the last round's end, and one count
    done = perch("stat", "report", "-j", "--summary", "-i", path)
    assert values(rows_of(done.stderr))[-2:] == [2, 2] and "ends within an interval" in done.stderr


def test_a_count_that_a_round_lacks_is_unknown(perch):
    path = write_counts(["cycles"], (1, [(0, 0, 5, 1, 1), (0, 1, 5, 1, 1)]), (2, [(0, 0, 9, 2, 2)]))
    done = perch("stat", "report", "-j", "--summary", "-i", path)
    assert values(rows_of(done.stderr)) == [10, "<not counted>", "<not counted>"] and "round 2" in done.stderr


@pytest.fixture
def in_2_gb():
    """As ulimit -v 2000000, which a sanitizer cannot run under."""
    return {} if SANITIZED else {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (2000000 << 10,) * 2)}


@pytest.mark.parametrize("kind, body, cause", [
    (73, b"\xff" * 8, "THREAD_MAP"), (75, b"\xff" * 8, "STAT_CONFIG"), (76, b"\1", "STAT"), (77, b"\1", "STAT_ROUND"),
    (76, b"\x09".ljust(40, b"\0"), "unknown event"), (76, b"\1".ljust(8, b"\0") + b"\x7f" * 32, "unknown event")],
    ids=["threads", "settings", "count", "round", "id", "cpu"])
def test_a_damaged_record_is_named_with_its_offset(perch, in_2_gb, kind, body, cause):
    path = Path(write_counts(["cycles"], threads=() if kind == 73 else ((-1, ""),)))
    start = path.read_bytes()
    path.write_bytes(start + framed(kind, padded(body)))
    messages = perch("stat", "report", "-i", path, status=1, **in_2_gb).stderr
    assert cause in messages and f"at byte {len(start)}" in messages


def test_a_damaged_section_is_named_with_its_offset(perch, in_2_gb):
    perch("stat", "record", "-o", "counts.data", "-e", "dummy", "true")
    file = PerfFile("counts.data")
    start = file.features[PERCH_STAT][:-4]
    file.features[PERCH_STAT] = start + b"\xff" * 4  # the number of CPUs
    messages = perch("stat", "report", "-i", file.write("damaged.data"), status=1, **in_2_gb).stderr
    assert f"at byte {len(start) + 4} of feature section 241" in messages


@pytest.mark.parametrize("flags", [[], ["--metric-only", "-M", "x=instructions / cycles"]], ids=["counts", "metric"])
def test_as_many_events_as_the_limit_find_their_partners(perch, in_2_gb, flags):
    names = ["task-clock", "cycles", "instructions", "branch-misses"] * 8192
    path = write_counts(names, (9, [(i, 0, 10 ** (i % 4), 1, 1) for i in range(len(names))]))
    rows = report(perch, path, *flags, **in_2_gb)
    if flags:
        assert rows == [{"x": "10.000000"}]
    else:
        assert [row["metric-value"] for row in rows] == ["0.111111", "10.000000", "10.000000",
                                                         "1000000000000.000000"] * 8192


def test_more_counts_than_the_limit_are_refused(perch, in_2_gb):
    path = write_counts(["cycles"] * 4096, (1, [(0, cpu, 1, 1, 1) for cpu in range(1025)]))
    assert "limit of 4194304" in perch("stat", "report", "-A", "-i", path, status=1, **in_2_gb).stderr
    assert "limit of" in perch("stat", "report", "-i", write_counts(["cycles"] * 32769, (1, [])), status=1).stderr


@pytest.mark.parametrize("name", ["\x1b[2J\x9b\n\r\a", '"open', 'a","b', "\\"], ids=["codes", "quote", "comma", "back"])
def test_saved_names_stay_text(perch, name):
    """In the event's name and unit, and the thread's name."""
    made = counts_of(["task-clock", name], *((i, [(0, -1, i, i, i), (1, -1, i, i, i)]) for i in (1, 2)),
                     threads=[(7, name)])
    made.records.insert(made.types().index(THREAD_MAP), made.encode(EVENT_UPDATE, event=1, what=UPDATE_UNIT, text=name))
    path = Path("counts.data")
    path.write_bytes(made.add(STAT_ROUND, time=3).stream())
    for flags in [], ["--metric-only"], ["-x,"], ["-x,", "--metric-only"], ["-j"], ["-j", "--metric-only"]:
        messages = perch("stat", "report", "-i", path, "--per-thread", "--summary", *flags, binary=True).stderr.decode()
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f]", messages)
    row = report(perch, path, "--per-thread")[1]
    assert (row["thread"], row["event"], row["unit"]) == (f"{name}-7", name, name)
    perch("stat", "report", "-i", path, "--per-thread", "-x,", "--log-fd", 1, stdout=open("counts.csv", "w"))
    lines = list(csv.reader(open("counts.csv", newline="")))
    shown = re.sub("[\0-\x1f]", "?", name).replace("\x9b", "??")
    assert [len(line) for line in lines] == [9] * 6 and lines[1][1:5] == [f"{shown}-7", "1", shown, shown]


def test_damage_never_crashes(perch, in_2_gb):
    perch("stat", "record", "-q", "-o", "counts.data", "-I", 5, *EVENTS, "sleep", ".01")
    whole, chance = Path("counts.data").read_bytes(), random.Random(1)
    for _ in range(60):
        damaged = bytearray(whole)
        for _ in range(12):
            damaged[chance.randrange(104, len(damaged))] = chance.choice([0, 1, 127, 255])
        Path("damaged.data").write_bytes(damaged)
        done = perch("stat", "report", "-i", "damaged.data", status=None, **in_2_gb)
        assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, done.stderr


@pytest.mark.parametrize("nodes, cpus", [(20000, "32768-65535,0-32767"), (1, "0-65535," * 20000 + "0")],
                         ids=["many lists", "one long list"])
def test_endless_lists_of_cpus_are_refused(perch, nodes, cpus):
    perch("stat", "record", "-o", "counts.data", "-e", "dummy", "true")
    file = PerfFile("counts.data")
    del file.features[PERCH_STAT]
    file.set_sections({NUMA_TOPOLOGY: [{"cpus": cpus}] * nodes})
    assert "than the limit" in perch("stat", "report", "-i", file.write("damaged.data"), status=1).stderr


def test_the_forms_may_be_shortened(perch):
    live = stat(perch, "rec", "-o", "counts.data", "-e", "page-faults", "true")
    assert stat(perch, "rep", "-i", "counts.data") == live
