"""stat record and stat report, with each other and with perf."""
import os
import random
from pathlib import Path

import pytest
from mock_machine import Machine
from perf_file import PerfFile
from stat_support import report, rows_of, stat, value, values, write_counts

EVENTS = ["-e", "task-clock,{page-faults,context-switches},software/config=999/"]
NUMA_TOPOLOGY, PERCH_STAT = 14, 241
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


def test_damage_never_crashes(perch):
    perch("stat", "record", "-q", "-o", "counts.data", "-I", 5, *EVENTS, "sleep", ".01")
    whole, chance = Path("counts.data").read_bytes(), random.Random(1)
    for _ in range(60):
        damaged = bytearray(whole)
        for _ in range(12):
            damaged[chance.randrange(104, len(damaged))] = chance.choice([0, 1, 127, 255])
        Path("damaged.data").write_bytes(damaged)
        done = perch("stat", "report", "-i", "damaged.data", status=None)
        assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, done.stderr


@pytest.mark.parametrize("nodes, cpus", [(20000, "32768-65535,0-32767"), (1, "0-65535," * 20000 + "0")],
                         ids=["many lists", "one long list"])
def test_endless_lists_of_cpus_are_refused(perch, nodes, cpus):
    perch("stat", "record", "-o", "counts.data", "-e", "dummy", "true")
    file = PerfFile("counts.data")
    text = cpus.encode() + bytes(4 - len(cpus) % 4)
    del file.features[PERCH_STAT]
    file.features[NUMA_TOPOLOGY] = file.pack("I", nodes) + (file.pack("IQQI", 0, 0, 0, len(text)) + text) * nodes
    assert "than the limit" in perch("stat", "report", "-i", file.write("damaged.data"), status=1).stderr


def test_the_forms_may_be_shortened(perch):
    live = stat(perch, "rec", "-o", "counts.data", "-e", "page-faults", "true")
    assert stat(perch, "rep", "-i", "counts.data") == live
