"""Flags and columns that scripts written for perf 7.3 rely on."""
import re

import pytest
from report_support import FRAME_POINTERS, body, report
from shaped_samples import CLOCK, Timed

COMMANDS = "record stat report script top annotate diff inject list evlist buildid-list".split()


@pytest.fixture
def recordings(build):
    program = build("fault_paths.c", *FRAME_POINTERS)
    return [Timed(program, CLOCK).hit(0, "alpha", times=count).hit(0, "beta", times=5).write(f"{count}.data")
            for count in (3, 9)]


def letters(text):
    return dict(re.findall(r"^ {2,4}-(\w), --([\w-]+)", text, re.M))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_letter_stands_for_the_same_option(perch, new_perf, command):
    done = new_perf(command, "-h", status=None)
    theirs, ours = letters(done.stdout + done.stderr), letters(perch(command, "-h").stdout)
    assert ours.keys() & theirs.keys()
    assert {letter: name for letter, name in ours.items() if theirs.get(letter, name) != name} == {}


@pytest.mark.parametrize("flags", ["-d", "-d --no-data-mmap", "--no-data-mmap -d", "--data-mmap", "--latency",
                                   "--latency --no-switch-events", "--switch-events --no-latency"])
def test_record_asks_for_the_same_records(perch, new_perf, flags):
    def asked(tool):
        tool("record", "-o", "perf.data", "-e", "page-faults:u", *flags.split(), "true")
        return set(re.findall("mmap_data|context_switch", perch("evlist", "-v", "-i", "perf.data").stdout))

    assert asked(perch) == asked(new_perf)


@pytest.mark.parametrize("flags", ["", "--summary", "--summary --no-csv-summary"])
def test_stats_csv_has_the_event_in_the_same_field(perch, new_perf, flags):
    ours, theirs = (tool("stat", "-x,", *flags.split(), "-e", "faults:u", "true").stderr.splitlines()[-1].split(",")
                    for tool in (perch, new_perf))
    assert ours.index("faults:u") == theirs.index("faults:u") and ("summary" in ours) == ("summary" in theirs)


@pytest.mark.parametrize("flags", ["", "-t ,", "-p -c ratio", "-s sym -t ,"])
def test_diff_has_perfs_columns_first(perch, new_perf, recordings, flags):
    texts = (tool("diff", *flags.split(), *recordings).stdout for tool in (perch, new_perf))
    ours, theirs = (sorted(re.findall(r"[^ ,]+", line) for line in body(text)) for text in texts)
    assert len(theirs) == 2 and [row[:len(theirs[0])] for row in ours] == theirs


def test_reports_capital_m_takes_a_disassemblers_style(perch, recordings):
    assert report(perch, recordings[0], "-M", "intel") == report(perch, recordings[0])
