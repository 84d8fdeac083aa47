"""Reads stat's output, and writes streams of counts that are chosen by the test."""
import json
from pathlib import Path

from perf_file import EVENT_UPDATE, HARDWARE, RAW, SOFTWARE, STAT, STAT_ROUND, THREAD_MAP, UPDATE_NAME, Event, Recording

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


GENERIC = {
    HARDWARE: ["cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses", "bus-cycles",
               "stalled-cycles-frontend", "stalled-cycles-backend"],
    SOFTWARE: ["cpu-clock", "task-clock", "page-faults", "context-switches"],
}


def counter(number, name):
    base, _, modifiers = name.partition(":")
    kind, config = next(((kind, names.index(base)) for kind, names in GENERIC.items() if base in names), (RAW, number))
    flags = {"": "", "u": "exclude_kernel exclude_hv", "k": "exclude_user exclude_hv"}[modifiers]
    return Event("identifier", flags, id=number, type=kind, config=config, period=0, read_format=3)


def counts_of(events, *rounds, threads=((-1, ""),)):
    """Each round is (nanoseconds, [(event's position, CPU, value, enabled, running[, thread])...]), in running totals.

    One round is a whole run, and more are intervals.
    """
    made = Recording(*(counter(number, name) for number, name in enumerate(events, 1)))
    for event, name in enumerate(events):
        made.add(EVENT_UPDATE, event=event, what=UPDATE_NAME, text=name)
    made.add(THREAD_MAP, threads=[(tid, name.encode()) for tid, name in threads])
    for time, counts in rounds:
        for event, cpu, count, enabled, running, *thread in counts:
            made.add(STAT, id=event + 1, cpu=cpu, thread=sum(thread), value=count, enabled=enabled, running=running)
        made.add(STAT_ROUND, is_final=len(rounds) == 1, time=time)
    return made


def write_counts(*arguments, path="counts.data", **options):
    Path(path).write_bytes(counts_of(*arguments, **options).stream())
    return path


def write_totals(totals, seconds=1):
    """A run on one CPU with these counts, by name."""
    ns = seconds * 10**9
    return write_counts(list(totals), (ns, [(i, 0, count, ns, ns) for i, count in enumerate(totals.values())]))


def report(perch, path, *args, **options):
    return stat(perch, "report", "-i", path, *args, **options)
