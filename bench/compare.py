#!/usr/bin/env python3
"""Times perch beside the system's perf on the same work. Run it on an idle machine.

usage: compare.py PERCH FOLDER [ROW...]

The recordings are made once, by perf, in FOLDER. A row is the median of alternating runs, each with an
empty home folder, so that neither tool has a cache. Both must print about as many lines.
A perf that takes longer than a row's ten seconds is run once, and is stopped after twenty minutes.
$PERFS may list other perfs to time, with spaces between them. The rows of Ceph need `scripts/packages ceph`.
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import ceph
import workload

SECONDS_PER_ROW = 10
LONGEST_RUN = 20 * 60
TIMED_OUT = 124
FLAT = "report --stdio --no-children -g none --no-inline"
RECORDINGS = {
    "huge.data": "-g -F 20000 ./workload 100".split(),
    "large.data": "-g -F 20000 ./workload 25".split(),
    "medium.data": "-g -F 20000 ./workload 5".split(),
    "dwarf.data": "--call-graph dwarf -F 2000 ./workload 5".split(),
    "processes.data": [*"-g -F 10000 sh -c".split(), "for i in $(seq 6000); do ls / | wc -l; done"],
    "ceph.data": [*"--call-graph dwarf -F 2000 sh -c".split(), ceph.WORK],
}
ROWS = {
    "report-flat": FLAT + " -i large.data",
    "report-children": "report --stdio -g none --no-inline -i medium.data",
    "report-tree": "report --stdio --no-inline -i medium.data",
    "report-processes": FLAT + " -i processes.data",
    "script": "script --no-inline -i medium.data",
    "script-dwarf": "script --no-inline -i dwarf.data",
    "script-ceph": "script --inline -F +srcline -i ceph.data",
    "report-ceph": "report --stdio --inline -i ceph.data",
    "stat-start": "stat -e task-clock,page-faults true",
    "record-start": "record -e cpu-clock -g -o start.data true",
}


class Run(NamedTuple):
    seconds: float
    peak_mib: float
    lines: int


def run(command: list[str], counts_lines: bool = False) -> Run:
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        child = subprocess.Popen(command, env={**os.environ, "HOME": home, "DEBUGINFOD_URLS": "", "LC_ALL": "C"},
                                 stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                 stdout=subprocess.PIPE if counts_lines else subprocess.DEVNULL)
        lines = sum(1 for _ in child.stdout or [])
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode and (command[0], child.returncode) != ("timeout", TIMED_OUT):
            sys.exit(f"failed in {Path.cwd()}: {' '.join(command)}")
        return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, lines)


def prepare(arguments: list[str]) -> None:
    workload.build()
    if "ceph.data" in arguments:
        ceph.fetch()
    for name in set(arguments) & set(RECORDINGS):
        if not Path(name).exists():
            run([*"perf record -e cpu-clock -o unfinished.data".split(), *RECORDINGS[name]])
            Path("unfinished.data").rename(name)


def measure(row: str, perf: str, perch: str) -> str:
    arguments = ROWS[row].split()
    if "ceph.data" in arguments and not ceph.is_installed():
        return f"{row:18}  left out: run scripts/packages ceph"
    prepare(arguments)
    first = run(["timeout", str(LONGEST_RUN), perf, *arguments], counts_lines=True)
    their_lines, our_lines = first.lines, run([perch, *arguments], counts_lines=True).lines
    rounds: list[list[Run]] = []
    end = time.monotonic() + SECONDS_PER_ROW
    while len(rounds) < 3 or time.monotonic() < end:
        rounds.append([first if first.seconds > SECONDS_PER_ROW else run([perf, *arguments]), run([perch, *arguments])])
    seconds = [statistics.median(runs[tool].seconds for runs in rounds) for tool in (0, 1)]
    peaks = [max(runs[tool].peak_mib for runs in rounds) for tool in (0, 1)]
    cells = "".join(f"{seconds[tool] * 1000:10.1f} ms{peaks[tool]:6.0f} MiB" for tool in (0, 1))
    doubt = f"  but {our_lines} lines for perf's {their_lines}" if our_lines < 0.97 * their_lines else ""
    if first.seconds >= LONGEST_RUN:
        doubt = "  or more: perf was stopped"
    return f"{row:18}{cells}{seconds[0] / seconds[1]:8.1f}x{doubt}"


def parse_arguments(usage: str, rows: list[str]) -> tuple[str, list[str]]:
    """Enters FOLDER, and gives PERCH and the rows to measure."""
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(rows):
        sys.exit(f"{usage}\nThe rows are: {' '.join(rows)}")
    perch = os.path.abspath(sys.argv[1])
    os.makedirs(sys.argv[2], exist_ok=True)
    os.chdir(sys.argv[2])
    return perch, sys.argv[3:] or rows


def main() -> None:
    perch, rows = parse_arguments(__doc__, list(ROWS))
    for perf in os.environ.get("PERFS", "perf").split():
        version = subprocess.check_output([perf, "--version"], text=True).split()[-1]
        print(f"{'':18}{'perf ' + version:>23}{'perch':>23}{'ratio':>9}")
        for row in rows:
            print(measure(row, perf, perch), flush=True)


if __name__ == "__main__":
    main()
