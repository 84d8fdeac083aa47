"""Reads stat's output, and writes streams of counts that are chosen by the test."""
import json
import struct
from pathlib import Path

IPC = "instructions  insn_per_cycle"


def rows_of(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def stat(perch, *args, **options):
    return rows_of(perch("stat", "-j", *args, **options).stderr)


def value(row):
    text = row["counter-value"]
    return text if text.startswith("<") else float(text)


def values(rows):
    return [value(row) for row in rows if "counter-value" in row]


def metrics(rows):
    return {row["metric-unit"]: float(row["metric-value"]) for row in rows if "metric-unit" in row}


def record(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("=IHH", kind, 0, 8 + len(body)) + body


HARDWARE = ["cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses", "bus-cycles",
            "stalled-cycles-frontend", "stalled-cycles-backend"]
SOFTWARE = ["cpu-clock", "task-clock", "page-faults", "context-switches"]


def event_records(number, name):
    base, _, modifiers = name.partition(":")
    kind, config = ((0, HARDWARE.index(base)) if base in HARDWARE else
                    (1, SOFTWARE.index(base)) if base in SOFTWARE else (4, number))
    flags = {"": 0, "u": 0b1100000, "k": 0b1010000}[modifiers]
    attr = struct.pack("=IIQQQQQ", kind, 128, config, 0, 1 << 16, 3, flags).ljust(128, b"\0")
    return record(64, attr + struct.pack("=Q", number)), record(78,
                                                                struct.pack("=QQ", 2, number) + name.encode() + b"\0")


def write_counts(events, *rounds, path="counts.data", threads=((-1, ""),)):
    """Each round is (nanoseconds, [(event's position, CPU, value, enabled, running[, thread])...]), in running totals.

    One round is a whole run, and more are intervals.
    """
    attrs, names = zip(*(event_records(i + 1, name) for i, name in enumerate(events)))
    data = bytearray(b"PERFILE2" + struct.pack("=Q", 16) + b"".join(attrs + names))
    data += record(73, struct.pack("=Q", len(threads)) +
                   b"".join(struct.pack("=q16s", tid, name.encode()) for tid, name in threads))
    for time, counts in rounds:
        for event, cpu, count, enabled, running, *thread in counts:
            data += record(76, struct.pack("=QiIQQQ", event + 1, cpu, sum(thread), count, enabled, running))
        data += record(77, struct.pack("=QQ", len(rounds) == 1, time))
    Path(path).write_bytes(data)
    return path


def write_totals(totals, seconds=1):
    """A run on one CPU with these counts, by name."""
    ns = seconds * 10**9
    return write_counts(list(totals), (ns, [(i, 0, count, ns, ns) for i, count in enumerate(totals.values())]))


def report(perch, path, *args, **options):
    return stat(perch, "report", "-i", path, *args, **options)
