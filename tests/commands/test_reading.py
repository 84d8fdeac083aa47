"""Reading what perf wrote: files, pipes and directories; whole, compressed, cut, killed and damaged."""
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from perf_file import (COMPRESSED, COMPRESSED2, FILE_HEADER, FINISHED_ROUND, HEADER, SAMPLE, Event, Recording, framed,
                       records_in)

SPIN = "i=0; while [ $i -lt 40000 ]; do i=$((i+1)); done"
WORKLOAD = ["sh", "-c", f"({SPIN}) & {SPIN}; wait"]
RECORD = ["record", "-q", "-e", "cpu-clock:u", "-F", "5000", "-N", "--no-bpf-event"]
FIELDS = ["script", "--ns", "-F", "comm,tid,time,period"]
TIMED = Recording(Event("tid time", "sample_id_all", size=64, period=1000), pid=1)


def rows(done):
    return [line.split() for line in done.stdout.splitlines()]


def stream_of(*records):
    return TIMED.stream(records)


def sample(when):
    return TIMED.encode(SAMPLE, time=when)


def data_range(data):
    header = FILE_HEADER.unpack(data)
    return header.data_at, header.data_at + header.data_size


def whole_samples(data, at, end):
    return sum(kind == SAMPLE and last <= end for kind, _, last in records_in(data, at, end))


def read(perch, data, status=0):
    Path("given.data").write_bytes(data)
    return perch(*FIELDS, "-i", "given.data", status=status)


def complaints(done):
    return [line for line in done.stderr.splitlines() if "given.data" in line]


@pytest.fixture(scope="module")
def finished(each_perf, tmp_path_factory):
    path = tmp_path_factory.mktemp("finished") / "perf.data"
    each_perf(*RECORD, "-o", path, *WORKLOAD)
    return path.read_bytes()


@pytest.mark.parametrize("flags", [[], ["-z"], ["-z", "-m", "4"], ["--threads"], ["--threads", "-z"]], ids=" ".join)
def test_files_and_directories_read_as_in_perf(perch, each_perf, flags):
    if each_perf(*RECORD, *flags, "-o", "perf.data", *WORKLOAD, status=None).returncode:
        pytest.skip(f"this perf cannot record with {flags}")
    ours = rows(perch(*FIELDS))
    assert len(ours) > 20
    assert sorted(ours) == sorted(rows(each_perf(*FIELDS)))
    assert ours == sorted(ours, key=lambda row: float(row[2].rstrip(":")))


def test_a_stream_reads_as_in_perf_from_a_pipe_or_a_file(perch, each_perf):
    stream = each_perf(*RECORD, "-o", "-", *WORKLOAD, binary=True).stdout
    expected = sorted(rows(each_perf(*FIELDS, "-i", "-", input=stream, binary=True)))
    piped = perch(*FIELDS, "-i", "-", input=stream, binary=True)
    assert len(expected) > 20
    assert sorted(rows(piped)) == expected
    assert read(perch, stream).stdout.encode() == piped.stdout


def test_a_file_can_come_through_a_pipe(perch, finished):
    piped = perch(*FIELDS, "-i", "-", input=finished, binary=True)
    assert len(rows(piped)) == whole_samples(finished, *data_range(finished))


def test_a_cut_file_gives_every_whole_record_and_one_warning(perch, finished):
    start, end = data_range(finished)
    for size in [start, start + 1, end - 1, end, end + 20, len(finished) - 1,
                 *random.Random(1).sample(range(start, end), 20)]:
        done = read(perch, finished[:size])
        assert len(rows(done)) == whole_samples(finished, start, min(size, end))
        [warning] = complaints(done)
        assert "cut short" in warning and "feature sections" in warning


def test_a_file_cut_in_its_header_is_one_error(perch, finished):
    header = FILE_HEADER.unpack(finished)
    for size in [1, 8, 15, 16, 71, 103, 104, header.attrs_at + header.attrs_size - 1]:
        done = read(perch, finished[:size], status=1)
        assert "unusable header" in done.stderr and done.stderr.count("\n") == 1


def test_a_killed_recorder_leaves_every_whole_record(perch, each_perf):
    path = Path("given.data")
    recorder = each_perf.start(*RECORD, "-m", "1", "-o", path, "sh", "-c", "while :; do :; done",
                               start_new_session=True, stderr=None)
    try:
        while recorder.poll() is None and (not path.exists() or path.stat().st_size < 20000):
            time.sleep(0.02)
    finally:
        os.killpg(recorder.pid, signal.SIGKILL)
        recorder.wait()
    data = path.read_bytes()
    done = perch(*FIELDS, "-i", path)
    assert len(rows(done)) == whole_samples(data, data_range(data)[0], len(data)) > 0
    [warning] = complaints(done)
    assert "unfinished" in warning


@pytest.mark.parametrize("data, cause", [(b"", "is empty"), (b"\x7fELF" + bytes(500), "not a perf.data"),
                                         (b"text\r\n", "not a perf.data"), (stream_of()[:16], "no event"),
                                         (stream_of()[:40], "no event"), (b"PERFILE2" + bytes(200), "unusable")],
                         ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_no_recording_is_one_error(perch, data, cause):
    done = read(perch, data, status=1)
    assert cause in done.stderr and "given.data" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("path, cause", [("absent.data", "No such file"), (".", "is a directory")])
def test_a_wrong_path_is_one_error(perch, path, cause):
    done = perch("script", "-i", path, status=1)
    assert cause in done.stderr and done.stderr.count("\n") == 1


def times(perch, data):
    Path("given.data").write_bytes(data)
    done = perch("script", "--ns", "-F", "time", "-i", "given.data")
    return [int(row[0].rstrip(":").replace(".", "")) for row in rows(done)], complaints(done)


def test_unknown_records_are_passed_over_and_counted(perch):
    found, [note] = times(perch, stream_of(sample(2), framed(60, b"kernel"), framed(999), sample(1)))
    assert found == [1, 2] and "2 records" in note
    assert "UNKNOWN events:          2 " in perch("report", "--stats", "-i", "given.data").stdout


def test_a_record_too_short_for_its_type_is_left_out_with_a_warning(perch):
    found, [warning] = times(perch, stream_of(sample(1), framed(SAMPLE, bytes(8)), sample(2)))
    assert found == [1, 2] and "left out" in warning and f"at byte {len(stream_of(sample(1)))}" in warning


@pytest.mark.parametrize("damage", [bytes(8), framed(COMPRESSED, b"not zstd data"), framed(COMPRESSED2, b"\xff" * 16)],
                         ids=["no size", "not zstd", "overlong"])
def test_damage_ends_the_records_with_a_warning_that_says_where(perch, damage):
    before = stream_of(sample(2), sample(1))
    found, [warning] = times(perch, before + damage + sample(3))
    assert found == [1, 2] and f"damaged at byte {len(before)}" in warning


def test_memory_does_not_grow_with_a_pipe(perch):
    def peak_kib():
        return int(Path(f"/proc/{reader.pid}/status").read_text().split("VmHWM:")[1].split()[0])

    with perch.start("report", "--stats", "-i", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                     text=False) as reader:
        reader.stdin.write(stream_of())
        for when in range(1, 501):
            reader.stdin.write(framed(SAMPLE, sample(when)[HEADER.size:] + bytes(4000)) * 50 + framed(FINISHED_ROUND))
            if when == 20:
                early = peak_kib()
        late = peak_kib()
        assert b"SAMPLE events:      25000" in reader.communicate()[0]
    assert late - early < 10000  # of the 100 MB that went through


@pytest.mark.parametrize("count", [40000, 400000], ids=["small", "read ahead"])
def test_a_file_that_is_truncated_while_it_is_read(perch, count):
    start = stream_of()
    rounds = (b"".join(map(sample, range(first, first + 100))) + framed(FINISHED_ROUND)
              for first in range(1, count, 100))
    data = start + b"".join(rounds)
    Path("given.data").write_bytes(data)
    with perch.start("script", "--ns", "-F", "time", "-i", "given.data", stdout=subprocess.PIPE) as reader:
        first = reader.stdout.readline()  # now it waits for us, early in the file
        os.truncate("given.data", len(data) - 100000)
        found, warning = [first, *reader.stdout], reader.stderr.read()
    assert reader.returncode == 0 and "'given.data' was cut short while it was read" in warning
    assert len(found) == whole_samples(data, len(start), len(data) - 100000)


def test_a_directory_that_lacks_a_file(perch):
    os.mkdir("given.data")
    for name, data in ("data", stream_of()), ("data.0", sample(1)), ("data.2", sample(2)):
        Path("given.data", name).write_bytes(data)
    done = perch("script", "-F", "time", "-i", "given.data")
    assert len(rows(done)) == 2 and "lacks some of the files from data.0 to data.2" in done.stderr
