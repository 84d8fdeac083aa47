"""What a recording may ask of its reader: the limits, lengths that lie, and 2 GB of address space."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from perf_file import (COMPRESSED, CONTEXT_USER, EVENT_UPDATE, EXTENT, FILE_HEADER, HEADER_TRACING_DATA, HOSTNAME,
                       NATIVE, SAMPLE, UPDATE_NAME, USER, Event, PerfFile, Recording, framed, words)
from placed_samples import BASE, Placed, functions
from support import SANITIZED, within_address_space
from test_reading import sample, stream_of


def confined(perch, *arguments, **options):
    return perch(*arguments, preexec_fn=within_address_space, **options)


def stats(perch, data, status=0):
    Path("given.data").write_bytes(data)
    return confined(perch, "report", "--stats", "-i", "given.data", status=status)


def identified(count, size=64):
    """Events whose samples have only an identifier."""
    return Recording(*(Event("identifier", id=number + 1, size=size) for number in range(count)))


def test_events(perch):
    made = identified(32768)
    events, samples = made.stream(), b"".join(made.encode(SAMPLE, event=event) for event in range(32768))
    assert stats(perch, events + samples).stdout.count(" stats:") == 32768 + 1
    assert confined(perch, "report", "-i", "given.data").stdout.count("# Samples: 1 ") == 32768
    confined(perch, "inject", "-i", "given.data", "-o", "file")
    assert len(confined(perch, "script", "-i", "file", "-F", "event").stdout.splitlines()) == 32768
    refusal = stats(perch, identified(32769).stream(), status=1).stderr
    assert "limit of 32768 events" in refusal and f"at byte {len(events)}" in refusal


def test_an_events_name_and_attr(perch):
    def named(length):
        return identified(1, 4096).add(EVENT_UPDATE, what=UPDATE_NAME, text="n" * length).add(SAMPLE).stream()
    assert "n" * 4096 + " stats" in stats(perch, named(4096)).stdout
    assert "limit of 4096 bytes" in stats(perch, named(4097), status=1).stderr
    assert "at byte 16: an event's size is not between 64 and 4096" in \
        stats(perch, identified(1, 4104).stream(), status=1).stderr


def test_the_longest_call_chain(perch):
    placed, depth = Placed(), 8185
    placed.add(SAMPLE, USER, ip=BASE, pid=1, tid=1, callchain=[CONTEXT_USER, *range(BASE, BASE + depth)])
    shown = confined(perch, "script", "-i", placed.write(), "-F", "ip", "--max-stack", depth).stdout
    assert len(shown.split()) == depth
    confined(perch, "flame", "-i", "placed.data", "-o", "flame.html")


def containers(packed):
    return b"".join(framed(COMPRESSED, packed[at:at + 60000]) for at in range(0, len(packed), 60000))


def test_a_decompression_bomb(perch):
    repeated_eights = ((128 << 10) << 3 | 2).to_bytes(3, "little") + b"\x08"  # these are records of 0x808 bytes
    bomb = containers(b"\x28\xb5\x2f\xfd\x00\x38" + repeated_eights * 200000)  # 26 GB
    refusal = stats(perch, stream_of() + bomb, status=1).stderr
    assert f"limit on compression at byte {len(stream_of())}" in refusal and "10000 times" in refusal


def test_a_window_of_two_gigabytes(perch):
    warning = stats(perch, stream_of(sample(1), containers(b"\x28\xb5\x2f\xfd\x00\xa8" + bytes(8)))).stderr
    assert f"damaged at byte {len(stream_of(sample(1)))}" in warning


def test_records_that_are_never_in_order_do_not_pile_up(perch):
    if not shutil.which("zstd"):
        pytest.skip("zstd is not installed")
    backwards = b"".join(map(sample, range(1000, 0, -1))) * 1200
    packed = subprocess.run(["zstd", "-1"], input=backwards, capture_output=True, check=True).stdout
    done = stats(perch, stream_of(containers(packed)))
    assert "SAMPLE events:    1200000" in done.stdout and "too late" in done.stderr


def test_lengths_that_reach_across_a_huge_file(perch):
    def warning_of(start, end=b"", status=0):
        with open("given.data", "wb") as file:
            file.write(start)
            file.truncate(huge)
            file.seek(huge)
            file.write(end)
        return confined(perch, "report", "--stats", "-i", "given.data", status=status).stderr

    huge = 3 << 30
    assert f"from byte {len(stream_of())} on" in warning_of(stream_of(framed(HEADER_TRACING_DATA, b"\xff" * 8)))
    file = PerfFile(Placed().write())
    start = FILE_HEADER.patch(file.raw[:file.data_at], data_size=huge - file.data_at,
                              features=words(NATIVE, [1 << HOSTNAME]))
    assert f"see byte {huge}" in warning_of(start, EXTENT(NATIVE, (0, huge)))
    for changed in (FILE_HEADER.patch(start, attr_size=huge - 1000), FILE_HEADER.patch(start, attrs_size=huge - 1000),
                    EXTENT.patch(start, file.data_at - EXTENT.size, size=huge - 1000)):  # the last is of an event's ids
        assert "unusable header at byte" in warning_of(changed, status=1)


def test_an_ordinary_file_reads_as_usual_with_many_cpus(perch, build):
    if SANITIZED:
        pytest.skip("a sanitizer cannot run within a limit on memory")
    program, placed = build("two_callers.c", "-O1", "-g"), Placed()
    for i in range(40):  # each binary is a task for a thread
        placed.load(program, shutil.copy(program, os.path.abspath(f"copy{i}")), base=BASE + (i << 24))
        placed.sample(functions(program)["main"][0], base=BASE + (i << 24))
    placed.records += placed.records[-1:] * 100000
    many = {"LD_PRELOAD": str(build("many_cpus.c", "-shared", "-fPIC")), "MALLOC_ARENA_MAX": "2048"}
    for command in ["report", "-s", "dso,srcline"], ["script"]:
        usual = perch(*command, "-i", placed.write())
        done = confined(perch, *command, "-i", "placed.data", env=many)
        assert (done.stdout, done.stderr) == (usual.stdout, usual.stderr)
