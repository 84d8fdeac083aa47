"""A pytest plugin that keeps what the tests make as seeds, in $PERCH_SEEDS/TARGET/seeds."""
import hashlib
import os
import re
from pathlib import Path

import pytest
from support import ROOT, Tool
from traced import PAYLOAD

LARGEST = 64 << 10
OPTIONS = {"-e": "event", "--event": "event", "--encode": "event", "-M": "metric", "--metrics": "metric"}
STRINGS = {"event": ["unit/event.c", "commands/test_events.py", "commands/test_vendor_events.py"],
           "metric": ["unit/metric.c", "commands/test_stat_metrics.py", "commands/test_retire_latency.py"]}


def targets_of(data):
    for magic, order in (b"PERFILE2", "little"), (b"2ELIFREP", "big"):
        if data.startswith(magic):
            return ["pipe" if int.from_bytes(data[8:16], order) == 16 else "file"]
    if data.startswith(b"\x7fELF"):
        return ["elf", "cfi"]
    if data.startswith((b"DTiJ", b"JiTD")):
        return ["jitdump"]
    if re.match(rb"(?i)(\xef\xbb\xbf)?\s*(0x)?[0-9a-f]{6,16}\s+\w+\s+\S", data):  # a JIT's map, or kallsyms
        return ["map"]
    return []


def keep(target, data):
    folder = Path(os.environ["PERCH_SEEDS"], target, "seeds")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def keep_by_kind(data):
    if isinstance(data, bytes) and len(data) <= LARGEST:
        for target in targets_of(data):
            keep(target, data)
        for text in re.findall(rb"name: .*?print fmt: [^\n]*", data, re.S):
            keep("tracepoint", text + b"\0" + bytes(8) + PAYLOAD)


def keep_files(folder):
    for path in Path(folder).rglob("*"):
        if not path.is_symlink() and path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= LARGEST:
            keep_by_kind(path.read_bytes())


def pytest_configure():
    run = Tool.__call__

    def run_and_keep(tool, *args, **options):
        for option, value in zip(args, args[1:]):
            if option in OPTIONS:
                keep(OPTIONS[option], os.fsencode(str(value)))
        if Path.cwd() != ROOT:
            keep_files(".")  # now, since a test may write the same name again
        done = run(tool, *args, **options)
        keep_by_kind(options.get("input"))
        keep_by_kind(done.stdout)
        return done

    Tool.__call__ = run_and_keep
    for target, sources in STRINGS.items():
        text = b"".join((ROOT / "tests" / source).read_bytes() for source in sources)
        for literal in re.findall(rb'"((?:[^"\\\n]|\\.)+)"', text):
            keep(target, re.sub(rb"\\(.)", rb"\1", literal))


@pytest.fixture(scope="session", autouse=True)
def keep_what_is_left(tmp_path_factory):
    yield
    keep_files(tmp_path_factory.getbasetemp())
