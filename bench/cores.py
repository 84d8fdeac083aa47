#!/usr/bin/env python3
"""Measures what a second CPU gains, and the share of perch's CPU time that more CPUs cannot divide.

usage: cores.py PERCH FOLDER [ROW...]

It reads huge.data in FOLDER, which perf makes if it is not there. For the share, perch samples itself with two
workers. Time in a pool's call is parallel, except for writing, which is in turns. Waiting is left out. The rest is
serial, and so is reading the kernel's symbols, which is shown apart as it runs beside all the rest.
"""
import statistics
import subprocess
from collections import Counter

from compare import parse_arguments, prepare, run

RUNS, PREDICTED_CPUS = 7, 16
ROWS = {
    "report": "report --stdio -g none --no-inline -i huge.data",
    "script": "script --no-inline -i huge.data",
    "flame": "flame --no-inline -o cores.html -i huge.data",
}


def kind_of(functions: set[str]) -> str:
    if "ticket_wait_past" in functions:
        return "waiting"
    if any("kallsyms" in name for name in functions) and "main" not in functions:
        return "kallsyms"
    return "parallel" if "pool_make_call" in functions and "fd_write_all" not in functions else "serial"


def shares(perch: str, command: list[str]) -> dict[str, float]:
    run([perch, *"record -e cpu-clock -F 5000 --call-graph dwarf -o self.data taskset -c 0,1".split(), *command])
    folded = subprocess.check_output([perch, *"export --format folded -o - -i self.data".split()], text=True,
                                     stderr=subprocess.DEVNULL)
    weights: Counter[str] = Counter()
    for line in folded.splitlines():
        stack, weight = line.rsplit(" ", 1)
        weights[kind_of({name.split(".")[0].removesuffix("_[i]") for name in stack.split(";")})] += int(weight)
    del weights["waiting"]
    return {kind: weights[kind] / weights.total() for kind in ("serial", "kallsyms")}


def measure(perch: str, row: str) -> str:
    command = [perch, *ROWS[row].split()]
    rounds = [[run(["taskset", "-c", cpus, *command]).seconds for cpus in ("0", "0,1")] for _ in range(RUNS)]
    one, two = (statistics.median(pair[cpus] for pair in rounds) for cpus in (0, 1))
    share = shares(perch, command)
    predicted = 1 / max(share["serial"] + (1 - share["serial"]) / PREDICTED_CPUS, share["kallsyms"])
    return (f"{row:8}{one * 1000:8.0f} ms{two * 1000:8.0f} ms{one / two:8.2f}x"
            f"{share['serial']:9.1%}{share['kallsyms']:10.1%}{predicted:12.1f}x")


def main() -> None:
    perch, rows = parse_arguments(__doc__, list(ROWS))
    prepare(["huge.data"])
    print(f"{'one CPU':>19}{'two':>11}{'gain':>9}{'serial':>9}{'kallsyms':>10}  {PREDICTED_CPUS}, predicted")
    for row in rows:
        print(measure(perch, row), flush=True)


if __name__ == "__main__":
    main()
