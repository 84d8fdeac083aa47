"""Writes recordings of any size and shape, whose samples lie in the functions of a real binary."""
import random
import subprocess
import sys
from pathlib import Path
from typing import Any, BinaryIO

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/commands"))
import perf_file as pf  # noqa: E402

BASE = 0x7f0000000000
ROUND_SIZE = 256 << 10  # bytes of call chains
LEVELS = 13
RAW = 4  # a type of event, whose name is made from its config
EXIT, FORK = pf.EXIT, pf.FORK
CPU_CLOCK = pf.Event("ip tid time callchain", "sample_id_all mmap2", period=1000)
CHAIN_AT = pf.HEADER.size + CPU_CLOCK.sample.offset("callchain")
# Samples and maps come by the million, so each is a copy of a model with these fields set.
stamp_map = pf.RECORDS[pf.MMAP2].setter("pid", "tid", "start", at=pf.HEADER.size)


def numbered_event(number: int) -> pf.Event:
    return pf.Event("identifier ip tid time callchain", "sample_id_all mmap2", id=number + 1, type=RAW, config=number)


def code_offsets(binary: Path, count: int) -> list[int]:
    """Spread over its code."""
    table = subprocess.check_output(["readelf", "-SW", binary], text=True)
    offset, size = (int(word, 16) for word in table.split(" .text ")[1].split()[2:4])
    return random.Random(1).sample(range(offset, offset + size), min(count, size))


def chain_of(*addresses: int) -> bytes:
    """A sample with that call chain, innermost frame first, for Recording.sample()."""
    fields = {"ip": addresses[0], "callchain": (pf.CONTEXT_USER, *addresses)}
    return pf.framed(pf.SAMPLE, CPU_CLOCK.sample(pf.NATIVE, fields), pf.USER)


def chain_of_event(chain: bytes, number: int) -> bytes:
    """The same for one of several events: its identifier comes first."""
    return pf.framed(pf.SAMPLE, pf.words(pf.NATIVE, [number + 1]) + chain[pf.HEADER.size:], pf.USER)


def chains(offsets: list[int], count: int, depth: int = LEVELS + 1) -> list[bytes]:
    """Distinct call chains that share their callers: the nth spells n in base 4. Deep ones recurse."""
    chance = random.Random(2)
    callers = [[BASE + chance.choice(offsets) for _ in range(64)] for _ in range(LEVELS)]
    return [chain_of(BASE + offsets[n % len(offsets)],
                     *[callers[i % LEVELS][n >> 2 * i & 63] for i in range(depth - 1)]) for n in range(count)]


class Recording:
    """Goes straight to a file, as it may be larger than memory."""

    def __init__(self, file: BinaryIO, binary: Path, events: int = 1) -> None:
        """With several events, a sample is made by chain_of_event()."""
        self.file, self.binary, self.time = file, binary.resolve(), 10**9
        self.builder = pf.Recording(*map(numbered_event, range(events)) if events > 1 else [CPU_CLOCK])
        first = self.builder.events[0]
        self.mapping = self.builder.encode(pf.MMAP2, pf.USER, size=binary.stat().st_size, prot=5, flags=2,
                                           path=self.binary)
        self.stamp_sample = first.sample.setter("pid", "tid", "time", at=pf.HEADER.size)
        self.stamp_trailer = first.trailer.setter("pid", "tid", "time", at=len(self.mapping) - first.trailer.size)
        self.in_round = 0
        self.data_at = file.write(self.builder.before_data(0))

    def add(self, kind: int, misc: int, pid: int, tid: int, **fields: Any) -> None:
        self.time += 1000
        self.file.write(self.builder.encode(kind, misc, pid=pid, tid=tid, **fields,
                                            trailer={"pid": pid, "tid": tid, "time": self.time}))

    def task(self, kind: int, pid: int, tid: int, parent: int) -> None:
        self.add(kind, 0, pid, tid, ppid=parent, ptid=parent, time=self.time)

    def map(self, pid: int, start: int = BASE) -> None:
        self.time += 1000
        self.file.write(self.stamp_trailer(stamp_map(self.mapping, pid, pid, start), pid, pid, self.time))

    def execute(self, pid: int) -> None:
        self.add(pf.COMM, pf.COMM_EXEC, pid, pid, name=self.binary.name[:15])
        self.map(pid)

    def sample(self, pid: int, tid: int, chain: bytes) -> None:
        self.time += 1000
        self.in_round += len(chain) - CHAIN_AT
        self.file.write(self.stamp_sample(chain, pid, tid, self.time))
        if self.in_round >= ROUND_SIZE:
            self.in_round = 0
            self.file.write(pf.framed(pf.FINISHED_ROUND))

    def finish(self) -> None:
        size = self.file.tell() - self.data_at
        self.file.seek(0)
        self.file.write(self.builder.before_data(size))
