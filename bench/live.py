#!/usr/bin/env python3
"""Measures `record` and `top` on a live process: with many threads, with many mappings, and as it forks.

usage: live.py PERCH FOLDER [ROW...]

The row `forks` takes ten minutes. `threads` needs a hard limit of over 8,000 open files for each CPU.
"""
import re
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from compare import parse_arguments, run

CROWD = Path(__file__).resolve().parent.parent / "tests/programs/crowd.c"
MINUTES, FORKS_PER_SECOND = 10, 500
WATCHERS = ["record -g -o /dev/null", "record --call-graph dwarf -o /dev/null", "top --stdio -g"]


def start_crowd(*arguments: str) -> "subprocess.Popen[bytes]":
    crowd = subprocess.Popen(["./crowd", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert crowd.stdout and crowd.stdout.readline(), "the load did not start"
    return crowd


def attach(perch: str, *arguments: str) -> None:
    with start_crowd(*arguments) as crowd:
        best = min(run([perch, *f"record -g -o live.data -p {crowd.pid} true".split()]) for _ in range(3))
    print(f"{arguments[0]:10}{arguments[1]:>9}{best.seconds * 1000:8.0f} ms{best.peak_mib:5.0f} MiB", flush=True)


def threads(perch: str) -> None:
    for count in "400", "4000":
        attach(perch, "threads", count)


def mappings(perch: str) -> None:
    for count in "6000", "60000":
        attach(perch, "maps", count, "crowd")


def resident_mib(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def forks(perch: str) -> None:
    print("Resident MiB after each minute, of: " + "; ".join(WATCHERS))
    with ExitStack() as stack:
        crowd = stack.enter_context(start_crowd("forks"))
        assert crowd.stdin and crowd.stdout
        watchers = [stack.enter_context(subprocess.Popen([perch, *words.split(), "-p", str(crowd.pid)],
                                                         stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))
                    for words in WATCHERS]
        stack.callback(crowd.stdin.close)
        start = time.monotonic()
        for second in range(1, 60 * MINUTES + 1):
            crowd.stdin.write(b"%d\n" % FORKS_PER_SECOND)
            crowd.stdout.readline()
            time.sleep(max(0, start + second - time.monotonic()))
            if second % 60 == 0:
                print(*(f"{resident_mib(watcher.pid):7.1f}" for watcher in watchers), flush=True)


ROWS = {"threads": threads, "mappings": mappings, "forks": forks}


def main() -> None:
    perch, rows = parse_arguments(__doc__, list(ROWS))
    subprocess.run(["gcc", "-O2", "-pthread", CROWD, "-o", "crowd"], check=True)
    for row in rows:
        ROWS[row](perch)


if __name__ == "__main__":
    main()
