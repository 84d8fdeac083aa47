"""A stream that was cut off is unfinished in every reader, and one that ended is whole."""
import subprocess
from pathlib import Path

import pytest
from perf_file import HEADER, PIPE_HEADER, SAMPLE, STAT_ROUND, records_in
from placed_samples import Placed

FAULTS = ("-e", "page-faults:u")
RECORD = ("record", *FAULTS, "-c", 1, "--no-bpf-event", "-o", "-")
READERS = [("report", "--stdio"), ("report", "--stats"), ("report", "-D"), ("script",), ("flame",), ("buildid-list",),
           ("export", "--format", "folded"), ("inject", "-o", "out")]


def records(stream):
    """The type and the end of each."""
    return [(kind, end) for kind, _, end in records_in(stream, PIPE_HEADER.size, len(stream))]


def state(perch, stream):
    return perch("report", "-i", "-", "--health", input=stream, binary=True).stdout.split()[1].decode().rstrip(":")


def killed_after(perch, kind, *words):
    """What the writer had written when it was killed, up to the first record of that type."""
    with perch.start(*words, "cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=False) as writer:
        stream = writer.stdout.read(PIPE_HEADER.size)
        while True:
            stream += writer.stdout.read(HEADER.size)
            header = HEADER.unpack(stream[-HEADER.size:])
            stream += writer.stdout.read(header.size - HEADER.size)
            if header.type == kind:
                writer.kill()
                return stream


@pytest.fixture(scope="module")
def killed(perch):
    return killed_after(perch, SAMPLE, *RECORD)


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_says_that_a_killed_recorders_stream_is_unfinished(perch, killed, reader):
    Path("saved").write_bytes(killed)
    assert perch(*reader, "-i", "saved").stderr.count("'saved' is unfinished") == 1
    assert b"is unfinished" in perch(*reader, "-i", "-", input=killed, binary=True).stderr


def test_a_killed_stream_of_counts_is_unfinished(perch):
    stream = killed_after(perch, STAT_ROUND, "stat", "record", *FAULTS, "-I", 10, "-o", "-")
    for reader in ("stat", "report"), ("script",):
        assert b"is unfinished" in perch(*reader, "-i", "-", input=stream, binary=True).stderr


@pytest.mark.parametrize("options", [(), ("-z",), ("--compat",)])
def test_a_stream_is_whole_only_with_all_of_its_records(perch, options):
    stream = perch("inject", "-i", Placed().sample(1, 2, 3).write(), *options, binary=True).stdout
    states = [state(perch, stream[:end]) for _, end in records(stream)]
    assert states == ["unfinished"] * (len(states) - 1) + ["whole"]


@pytest.mark.parametrize("options", [(), ("-b",), ("--byte-order", "big"), ("--byte-order", "little", "-z")])
def test_inject_passes_on_whether_a_stream_ended(perch, killed, options):
    whole = perch(*RECORD, "true", binary=True).stdout
    for stream, expected in (whole, "whole"), (killed, "unfinished"):
        assert state(perch, perch("inject", *options, input=stream, binary=True).stdout) == expected


def test_inject_makes_a_finished_file_of_an_unfinished_stream(perch, each_perf, killed):
    perch("inject", "-o", "out", input=killed, binary=True)
    assert state(perch, Path("out").read_bytes()) == "whole"
    assert len(each_perf("script", "-i", "out", "-F", "tid").stdout.split()) == 1


def test_perf_and_perch_read_each_others_streams_whole(perch, each_perf):
    ours, theirs = (tool(*RECORD, "true", binary=True).stdout for tool in (perch, each_perf))
    done = each_perf("script", "-i", "-", "-F", "tid", input=ours, binary=True)
    assert not done.stderr and len(done.stdout.split()) == sum(kind == SAMPLE for kind, _ in records(ours))
    assert state(perch, theirs) == "whole"
    assert state(perch, each_perf("inject", input=ours, binary=True).stdout) == "whole"


@pytest.mark.parametrize("interval", [(), ("-I", 10)])
def test_a_stream_of_counts_that_ended_brings_no_warning(perch, each_perf, interval):
    stream = perch("stat", "record", *FAULTS, *interval, "-o", "-", "true", binary=True).stdout
    for tool in perch, each_perf:
        report = tool("stat", "report", "-i", "-", input=stream, binary=True).stderr
        assert b"page-faults" in report and b"unfinished" not in report
