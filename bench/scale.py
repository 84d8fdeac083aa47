#!/usr/bin/env python3
"""Measures how perch's time and memory grow when one side of a recording grows tenfold.

usage: scale.py PERCH FOLDER [ROW...]

The recordings are made once, in FOLDER, as ROW-SIZE.data, and take 3 GB. The exit status is 1 if
any time grows over twelvefold, which is marked with '!'. A ratio in brackets is of times too short to judge.
"""
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import workload
from compare import FLAT, Run, parse_arguments, run
from synthetic import BASE, EXIT, FORK, Recording, chain_of, chain_of_event, chains, code_offsets

PID = 5000000
ADDRESSES, STACKS = 23000, 290000
MOST_RATIO, SHORTEST_JUDGED_SECONDS = 12, 0.01
LEAST_RUNS, MOST_RUNS = 3, 7
COMMANDS = {
    "flat": FLAT,
    "children": "report --stdio -g none --no-inline",
    "tree": "report --stdio --no-inline",
    "script": "script --no-inline",
    "flame": "flame --no-inline -o scale.html",
    "pprof": "export --format pprof --no-inline",
}


def samples(recording: Recording, offsets: list[int], count: int) -> None:
    """The same stacks, however many samples."""
    stacks, chance = chains(offsets, STACKS), random.Random(3)
    for n in range(count):
        recording.sample(PID, PID, stacks[n] if n < STACKS else chance.choice(stacks))


def stacks(recording: Recording, offsets: list[int], count: int) -> None:
    for chain in chains(offsets, count):
        recording.sample(PID, PID, chain)


def depth(recording: Recording, offsets: list[int], count: int) -> None:
    for chain in chains(offsets, 1000, count):
        recording.sample(PID, PID, chain)


def processes(recording: Recording, offsets: list[int], count: int) -> None:
    """Each runs a program with ten libraries, and is sampled ten times."""
    stacks, chance = chains(offsets, 10000), random.Random(4)
    for pid in range(PID + 1, PID + 1 + count):
        recording.task(FORK, pid, pid, PID)
        recording.execute(pid)
        for library in range(1, 11):
            recording.map(pid, BASE + (library << 32))
            recording.sample(pid, pid, chance.choice(stacks))
        recording.task(EXIT, pid, pid, PID)


def threads(recording: Recording, offsets: list[int], count: int) -> None:
    """All alive at once, with a hundred samples each."""
    stacks, chance = chains(offsets, 10000), random.Random(5)
    for tid in range(PID + 1, PID + 1 + count):
        recording.task(FORK, PID, tid, PID)
    for n in range(100 * count):
        recording.sample(PID, PID + 1 + n % count, chance.choice(stacks))


def mappings(recording: Recording, offsets: list[int], count: int) -> None:
    """After each, the process is sampled in ten of them, and forks a child that maps one more."""
    chance = random.Random(6)
    for n in range(1, count + 1):
        recording.map(PID, BASE - (n << 24))
        for _ in range(10):
            address = BASE - (chance.randint(1, n) << 24) + chance.choice(offsets)
            recording.sample(PID, PID, chain_of(address, BASE + offsets[0]))
        recording.task(FORK, PID + n, PID + n, PID)
        recording.map(PID + n, BASE + (1 << 32))
        recording.task(EXIT, PID + n, PID + n, PID)


def functions(recording: Recording, offsets: list[int], count: int) -> None:
    """A library has that many, and each offset is sampled once."""
    for chain in chains(offsets, len(offsets)):
        recording.sample(PID, PID, chain)


def events(recording: Recording, offsets: list[int], count: int) -> None:
    """They take turns, with thirty samples each."""
    stacks, chance = chains(offsets, 10000), random.Random(7)
    for n in range(30 * count):
        recording.sample(PID, PID, chain_of_event(chance.choice(stacks), n % count))


ROWS = {
    "samples": (samples, 1000000),
    "stacks": (stacks, STACKS),
    "depth": (depth, 700),
    "processes": (processes, 12000),
    "threads": (threads, 1000),
    "mappings": (mappings, 6000),
    "functions": (functions, 40000),
    "events": (events, 3200),
}


def make(row: str, size: int) -> Path:
    path, unfinished = Path(f"{row}-{size}.data"), Path("unfinished.data")
    if not path.exists():
        binary, addresses = workload.build(), ADDRESSES
        if row == "functions":
            binary, addresses = workload.build_library(size), size // 2
        with unfinished.open("wb") as file:
            recording = Recording(file, binary, events=size if row == "events" else 1)
            recording.execute(PID)
            ROWS[row][0](recording, code_offsets(binary, addresses), size)
            recording.finish()
        unfinished.rename(path)
    return path


def is_too_slow(small: Run, large: Run) -> bool:
    """A very short time is mostly noise, so it counts as the shortest that is judged."""
    return large.seconds > MOST_RATIO * max(small.seconds, SHORTEST_JUDGED_SECONDS)


def best_runs(command: list[str], paths: list[Path]) -> tuple[Run, Run]:
    """The sizes alternate, so that a busy moment slows both. A miss must hold over more runs.

    By their made-up times, the recordings may seem older than their binaries, which --symfs vouches for.
    """
    rounds: list[list[Run]] = []
    while True:
        rounds.append([run([*command, "--symfs", "/", "-i", str(path)]) for path in paths])
        small, large = (min(runs[size] for runs in rounds) for size in (0, 1))
        if len(rounds) >= (MOST_RUNS if is_too_slow(small, large) else LEAST_RUNS):
            return small, large


def verdict(small: Run, large: Run) -> str:
    text = f"{large.seconds / small.seconds:.1f}x"
    if is_too_slow(small, large):
        return f"! {text}"
    return f"({text})" if small.seconds < SHORTEST_JUDGED_SECONDS else text


def measure(perch: str, row: str) -> list[str]:
    """Prints the row, and gives the columns that grow too fast."""
    sizes = [ROWS[row][1], 10 * ROWS[row][1]]
    # In another process, as this one's peak memory would count as its children's.
    with ProcessPoolExecutor(1) as pool:
        paths = [pool.submit(make, row, size).result() for size in sizes]
    columns = {name: best_runs([perch, *words.split()], paths) for name, words in COMMANDS.items()}
    for size, path, runs in zip(sizes, paths, zip(*columns.values())):
        cells = "".join(f"{one.seconds * 1000:8.0f} ms{one.peak_mib:5.0f} MiB" for one in runs)
        print(f"{row:10}{size:9}{path.stat().st_size / 1e6:6.0f} MB{cells}")
    print(" " * 19 + "".join(f"{verdict(*pair):>20}" for pair in columns.values()), flush=True)
    return [name for name, pair in columns.items() if is_too_slow(*pair)]


def main() -> None:
    perch, rows = parse_arguments(__doc__, list(ROWS))
    print(" " * 28 + "".join(f"{name:>20}" for name in COMMANDS))
    misses = [f"{row}/{column}" for row in rows for column in measure(perch, row)]
    if misses:
        sys.exit(f"ten times the input took over {MOST_RATIO} times as long in: {' '.join(misses)}")


if __name__ == "__main__":
    main()
