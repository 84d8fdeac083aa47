#!/usr/bin/env python3
"""Measures how perch's time and memory grow when one side of a recording grows tenfold.

usage: scale.py PERCH FOLDER [ROW...]

The recordings are made once, in FOLDER, as ROW-SIZE.data, and take 3 GB.
"""
import random
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import workload
from compare import FLAT, parse_arguments, run
from synthetic import BASE, EXIT, FORK, Recording, chain_of, chains, code_offsets

PID = 5000000
ADDRESSES, STACKS = 23000, 290000
COMMANDS = {
    "flat": FLAT,
    "children": "report --stdio -g none --no-inline",
    "tree": "report --stdio --no-inline",
    "script": "script --no-inline",
    "flame": "flame --no-inline -o scale.html",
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


ROWS = {
    "samples": (samples, 1000000),
    "stacks": (stacks, STACKS),
    "depth": (depth, 700),
    "processes": (processes, 12000),
    "threads": (threads, 1000),
    "mappings": (mappings, 6000),
    "functions": (functions, 40000),
}


def make(row: str, size: int) -> Path:
    path, unfinished = Path(f"{row}-{size}.data"), Path("unfinished.data")
    if not path.exists():
        binary, addresses = workload.build(), ADDRESSES
        if row == "functions":
            binary, addresses = workload.build_library(size), size // 2
        with unfinished.open("wb") as file:
            recording = Recording(file, binary)
            recording.execute(PID)
            ROWS[row][0](recording, code_offsets(binary, addresses), size)
            recording.finish()
        unfinished.rename(path)
    return path


def measure(perch: str, row: str, size: int) -> str:
    # In another process, as this one's peak memory would count as its children's.
    with ProcessPoolExecutor(1) as pool:
        path = pool.submit(make, row, size).result()
    best = [min(run([perch, *words.split(), "-i", str(path)]) for _ in range(3)) for words in COMMANDS.values()]
    cells = "".join(f"{one.seconds * 1000:8.0f} ms{one.peak_mib:5.0f} MiB" for one in best)
    return f"{row:10}{size:9}{path.stat().st_size / 1e6:6.0f} MB{cells}"


def main() -> None:
    perch, rows = parse_arguments(__doc__, list(ROWS))
    print(" " * 28 + "".join(f"{name:>20}" for name in COMMANDS))
    for row in rows:
        for factor in 1, 10:
            print(measure(perch, row, ROWS[row][1] * factor), flush=True)


if __name__ == "__main__":
    main()
