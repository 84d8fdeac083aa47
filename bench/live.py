#!/usr/bin/env python3
"""Measures `record` and `top` on a live process: with many threads or mappings, as it forks, and as it renames.

usage: live.py PERCH FOLDER [ROW...]

`forks` and `renames` take a minute each. `threads` needs a hard limit of over 9,000 open files for each CPU.
"""
import re
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from compare import parse_arguments, run

CROWD = Path(__file__).resolve().parent.parent / "tests/programs/crowd.c"
SECONDS, STEPS_PER_SECOND, READINGS = 60, 20, 10
WATCHERS = ["record -g -o /dev/null", "record --call-graph dwarf -o /dev/null", "record --off-cpu -o /dev/null",
            "top --stdio -g"]


def start_crowd(*arguments: str) -> "subprocess.Popen[bytes]":
    crowd = subprocess.Popen(["./crowd", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert crowd.stdout and crowd.stdout.readline(), "the load did not start"
    return crowd


def attach(perch: str, *arguments: str) -> None:
    with start_crowd(*arguments) as crowd:
        best = min(run([perch, *f"record -g -o live.data -p {crowd.pid} true".split()]) for _ in range(3))
    print(f"{arguments[0]:10}{arguments[1]:>9}{best.seconds * 1000:8.0f} ms{best.peak_mib:5.0f} MiB", flush=True)


def threads(perch: str) -> None:
    for count in "300", "3000":
        attach(perch, "threads", count)


def mappings(perch: str) -> None:
    for count in "6000", "60000":
        attach(perch, "maps", count, "crowd")


def resident_mib(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def watch(perch: str, load: str, per_second: int) -> None:
    print(f"Resident MiB after so many {load}, of: " + "; ".join(WATCHERS))
    with ExitStack() as stack:
        crowd = stack.enter_context(start_crowd(load))
        assert crowd.stdin and crowd.stdout
        watchers = [stack.enter_context(subprocess.Popen([perch, *words.split(), "-p", str(crowd.pid)],
                                                         stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))
                    for words in WATCHERS]
        stack.callback(crowd.stdin.close)
        start, steps, each = time.monotonic(), SECONDS * STEPS_PER_SECOND, per_second // STEPS_PER_SECOND
        for step in range(1, steps + 1):
            crowd.stdin.write(b"%d\n" % each)
            crowd.stdout.readline()
            time.sleep(max(0, start + step / STEPS_PER_SECOND - time.monotonic()))
            if step % (steps // READINGS) == 0:
                print(f"{step * each:10}", *(f"{resident_mib(one.pid):7.1f}" for one in watchers), flush=True)


def forks(perch: str) -> None:
    watch(perch, "forks", 5000)


def renames(perch: str) -> None:
    watch(perch, "renames", 20000)


ROWS = {"threads": threads, "mappings": mappings, "forks": forks, "renames": renames}


def main() -> None:
    perch, rows = parse_arguments(__doc__, list(ROWS))
    subprocess.run(["gcc", "-O2", "-pthread", CROWD, "-o", "crowd"], check=True)
    for row in rows:
        ROWS[row](perch)


if __name__ == "__main__":
    main()
