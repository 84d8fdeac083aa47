"""Recordings that other tools, versions and machines made, against their known totals and text."""
import csv
import re
from collections import Counter

import pytest
from support import SHARED

MANIFEST = SHARED / "corpus/MANIFEST.tsv"
ROWS = list(csv.DictReader(MANIFEST.read_text().splitlines(), delimiter="\t")) if MANIFEST.exists() else []
each_file = pytest.mark.parametrize("row", ROWS or [None], ids=lambda row: row and row["file"])


def plain(name):
    """Without its modifiers, which differ between versions of perf."""
    return re.sub(r":[ukhHGpP]+$", "", name)


def manifest_totals(row):
    samples, periods = Counter(), Counter()
    for event in row["events"].split() if row["events"] != "-" else []:
        name, _, totals = event.rpartition("=")
        count, period = map(int, totals.split(":"))
        samples[plain(name)] += count
        periods[plain(name)] += period
    return samples, periods


@each_file
def test_script_gives_the_totals_of_the_manifest(perch, shared, row):
    samples, periods = Counter(), Counter()
    for line in perch("script", "-F", "event,period", "-i", shared / "corpus" / row["file"]).stdout.splitlines():
        period, name = line.split()
        samples[plain(name[:-1])] += 1
        periods[plain(name[:-1])] += int(period)
    assert (samples, periods) == manifest_totals(row)


@each_file
def test_report_accounts_for_every_period(perch, shared, row):
    done = perch("report", "--stdio", "--no-group", "--no-branch-stack", "-i", shared / "corpus" / row["file"])
    totals = re.findall(r"^# Event count \(approx\.\): (\d+)", done.stdout, re.M)
    assert sum(map(int, totals)) == sum(manifest_totals(row)[1].values())
    assert not re.search("left out|damaged|too late", done.stderr)


@each_file
def test_stats_count_every_sample_record(perch, shared, row):
    stats = perch("report", "--stats", "-i", shared / "corpus" / row["file"]).stdout
    found = re.search(r" SAMPLE events: +(\d+)  \(", stats)
    assert (found[1] if found else "0") == row["sample_records"]


@pytest.mark.parametrize("name", ["lpd-arm64-zstd-6.5", "quipper-lost-samples-4.4", "osp-hybrid-mmap-buildid-6.18",
                                  "hotspot-leader-sampling-format-lost-6.6"])
def test_stats_are_perfs(perch, new_perf, shared, name):
    command = ["report", "--stats", "-i", shared / "corpus" / f"{name}.data"]
    assert perch(*command).stdout == new_perf(*command).stdout


def test_dump_frames_each_record_as_perf_does(perch, new_perf, shared):
    def frames(tool):
        text = tool("report", "-D", "-i", shared / "corpus/lpd-plain-6.16.data").stdout
        return sorted(re.findall(r"^(?:0x\w+@.*|\. .*|\d.*PERF_RECORD_\w+)", text, re.M))

    assert frames(perch) == frames(new_perf)


@pytest.mark.parametrize("name", ["quipper-pipe-intel-pt-4.14", "simpleperf-arm64-etm"])
def test_an_aux_trace_is_reported_as_not_decoded(perch, shared, name):
    assert perch("script", "-i", shared / "corpus" / f"{name}.data").stderr.count("not decoded") == 1


def test_private_records_are_counted(perch, shared):
    stats = perch("report", "--stats", "-i", shared / "corpus/simpleperf-tracepoint-dynamic-field.data").stdout
    assert re.search(r"UNKNOWN events: +1 ", stats)


def words_without_library_names(text):
    """The guest's libc and ld.so are not there to give names."""
    return re.sub(r"\S+ \((\S*/(?:libc|ld)[^/]*)\)", r"(\1)", text).split()


@pytest.mark.parametrize("name", ["plain", "callchain", "group", "tracepoint", "pipe"])
def test_big_endian_recordings_match_their_true_text(perch, shared, name):
    folder = shared / "guest-recordings"
    text = perch("script", "--no-inline", "-i", folder / f"s390x-{name}.data", "--symfs", folder / "s390x",
                 "--kallsyms", folder / "s390x/kallsyms").stdout
    true_text = (folder / f"s390x-{name}.script.txt").read_text()
    assert words_without_library_names(text) == words_without_library_names(true_text)


@pytest.mark.parametrize("name", ["perfparser-dwarf-gcc-4.18", "perfparser-lbr-callstack-5.4",
                                  "hotspot-leader-sampling-format-lost-6.6"])
def test_dump_gives_each_samples_thread_binary_and_stack_as_perf_does(perch, new_perf, shared, name):
    def lines(tool):
        text = tool("report", "-D", "-i", shared / "corpus" / f"{name}.data").stdout
        return re.findall(r"^(?: \.+ (?:thread|dso): .*|\.\.\. (?:ustack|branch callstack): .*)", text, re.M)

    assert lines(perch) == lines(new_perf) != []


def test_a_stack_of_hardware_calls_starts_where_the_thread_was(perch, new_perf, shared):
    def stacks(tool):
        text = tool("script", "-F", "ip", "-i", shared / "corpus/perfparser-lbr-callstack-5.4.data").stdout
        return [[int(word, 16) for word in block.split()] for block in text.split("\n\n") if block.strip()]

    ours, theirs = stacks(perch), stacks(new_perf)
    assert [stack for stack in ours if stack[0] < 2**63] == [stack for stack in theirs if stack[0] < 2**63] != []
    # Below the kernel's frames perf repeats the sampled address; the kernel's own chain has the user's.
    assert [0xffffffff8e601284, 0x45a1d3, 0x401d47, 0x4015a0, 0x42089e, 0x401b68] in [stack[-6:] for stack in ours]
