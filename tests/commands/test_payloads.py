"""Tracepoint payloads are printed by the kernel's rules, and no format or payload can do harm."""
import re
import struct
from pathlib import Path

import pytest
from traced import EXAMPLES, FIELDS, PAYLOAD, example_stream, format_of, traced

LISTED = "[FAILED TO PARSE] n=-2 zero=0 pointer=0xffffffff82000000 word=eight ch bytes=ARRAY[00, 01, "
COMMON_SYSTEMS = "block ext4 irq kmem net power raw_syscalls sched signal skb sock task workqueue".split()


def payloads(tool, stream):
    Path("traced.data").write_bytes(stream)
    done = tool("script", "-i", "traced.data", "-F", "trace")
    return [line.strip() for line in done.stdout.splitlines() if line.strip()], done.stderr


def test_each_form_gives_its_known_text(perch):
    assert payloads(perch, example_stream(EXAMPLES)) == ([text for _, text in EXAMPLES], "")


@pytest.mark.parametrize("printed", [
    '"%d", 1 / REC->zero', '"%d", REC->bytes[900000000]', '"%s", __print_hex(REC->bytes, REC->n)',
    '"%s", __print_array(REC->bytes, 900000000, 8)', '"%s", __print_flags(REC->absent, "|", { 1, "a" })',
    '"%*d", 2000000000, 1', '"%.2000000000d", 1', '"%pI6", REC->word', '"%pM", 4096', '"%n", REC->pointer',
    '"%d %d", 1', '"%d", (', '"%s", ({ "statement"; })', '"%d", jiffies_to_msecs(REC->n)', '"open', ""])
def test_what_cannot_be_followed_lists_the_fields(perch, printed):
    [text], _ = payloads(perch, example_stream([(printed, None)]))
    assert text.startswith(LISTED)


@pytest.mark.parametrize("nested", [lambda n: "(" * n + "1" + ")" * n, lambda n: "REC->zero + " * n + "1",
                                    lambda n: "0 ? 0 : " * n + "1", lambda n: "~~" * (n // 2) + "1"])
def test_the_limit_on_nesting(perch, nested):
    assert payloads(perch, example_stream([('"%d", ' + nested(250), None)])) == (["1"], "")
    [text], warning = payloads(perch, example_stream([('"%d", ' + nested(10000), None)]))
    assert text.startswith(LISTED) and "limit of 256 levels" in warning


def test_the_limits_on_a_format_and_its_text(perch):
    assert "limit of 131072 bytes" in payloads(perch, example_stream([(f'"{"x" * 140000}"', None)]))[1]
    busy = '"' + "%.0s" * 100 + '"' + ", __print_hex(REC->all, 5000)" * 100
    found, _ = payloads(perch, traced({1: format_of(1, [("u8 all[]", 8, 0, 0)], busy)}, [(1, bytes(5000))]))
    assert found[0].startswith("[FAILED TO PARSE] all=ARRAY[00")
    wide = format_of(1, [("u16 all[]", 8, 0, 0)] * 100, "")
    assert "limit of 256 KiB" in payloads(perch, traced({1: wide}, [(1, bytes(60000))]))[1]


def test_a_payload_that_is_too_short_is_left_out(perch):
    found, warning = payloads(perch, traced({1: format_of(1, FIELDS, '"text"')}, [(1, PAYLOAD[:60]), (1, PAYLOAD)]))
    assert found == ["text"] and "do not fit their format" in warning


def test_this_kernels_formats_give_perfs_text(perch, each_perf, privileged):
    formats, samples = {}, []
    for path in (path for name in COMMON_SYSTEMS for path in Path("/sys/kernel/tracing/events", name).glob("*/format")):
        text = path.read_text()
        if re.search(r"%\*p|\{ *\(* *[A-Z]|\(REC->\w+ < REC|migratetype|mmap_base|%-?\d+s", text.split("print fmt")[1]):
            continue  # libtraceevent errs on bitmaps, unexplained names, some comparisons and widths
        number = int(re.search(r"ID: (\d+)", text)[1])
        fields = [(words, int(at), int(size))
                  for words, at, size in re.findall(r"field:(.*?);\toffset:(\d+);\tsize:(\d+)", text)]
        payload = bytearray(max(at + size for _, at, size in fields))
        for i, (words, at, size) in enumerate(fields):
            value = struct.pack("=HH", len(payload), 32) if "__data_loc" in words else \
                b"ab" if "char" in words and "[" in words else bytes([2 if size == 28 else i % 4])
            payload[at:at + size] = value[:size].ljust(size, b"\0")
        formats[number] = text
        samples.append((number, bytes(payload[8:]) + b"text".ljust(32, b"\0")))
    if not formats:
        pytest.skip("tracefs is not mounted")
    ours, theirs = (payloads(tool, traced(formats, samples))[0] for tool in (perch, each_perf))
    assert len(ours) == len(theirs) >= len(samples)
    understood = [pair for pair in zip(ours, theirs) if "FAILED TO PARSE" not in pair[1]]
    assert [pair for pair in understood if pair[0] != pair[1]] == [] != understood
