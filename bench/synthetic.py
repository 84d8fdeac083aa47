"""Writes recordings of any size and shape, whose samples lie in the functions of a real binary."""
import random
import struct
import subprocess
from pathlib import Path
from typing import BinaryIO

BASE = 0x7f0000000000
COMM, EXIT, FORK, SAMPLE, MMAP2, FINISHED_ROUND = 3, 4, 7, 9, 10, 68
USER, EXEC, CONTEXT_USER = 2, 1 << 13, 2**64 - 512
HEADER_SIZE, ROUND_SIZE = 104, 256 << 10
LEVELS = 13
# cpu-clock, a period of 1000, with IP, TID, TIME and CALLCHAIN, sample_id_all and mmap2, and no ids.
ATTR = struct.pack("=IIQQQQQ96x", 1, 128, 0, 1000, 0x27, 0, 1 << 18 | 1 << 23)


def code_offsets(binary: Path, count: int) -> list[int]:
    """Spread over its code."""
    table = subprocess.check_output(["readelf", "-SW", binary], text=True)
    offset, size = (int(word, 16) for word in table.split(" .text ")[1].split()[2:4])
    return random.Random(1).sample(range(offset, offset + size), min(count, size))


def chains(offsets: list[int], count: int, depth: int = LEVELS + 1) -> list[bytes]:
    """Distinct call chains that share their callers: the nth spells n in base 4. Deep ones recurse."""
    chance = random.Random(2)
    callers = [[BASE + chance.choice(offsets) for _ in range(64)] for _ in range(LEVELS)]
    layout = struct.Struct(f"={depth + 2}Q")
    return [layout.pack(depth + 1, CONTEXT_USER, BASE + offsets[n % len(offsets)],
                        *[callers[i % LEVELS][n >> 2 * i & 63] for i in range(depth - 1)]) for n in range(count)]


def padded(text: str) -> bytes:
    return text.encode() + bytes(8 - len(text.encode()) % 8)


class Recording:
    def __init__(self, file: BinaryIO, binary: Path) -> None:
        self.file, self.binary, self.time = file, binary.resolve(), 10**9
        self.size = self.binary.stat().st_size
        self.in_round = 0
        file.write(bytes(HEADER_SIZE) + ATTR)

    def add(self, kind: int, misc: int, body: bytes, pid: int, tid: int) -> None:
        self.time += 1000
        body += struct.pack("=iiQ", pid, tid, self.time)
        self.file.write(struct.pack("=IHH", kind, misc, 8 + len(body)) + body)

    def task(self, kind: int, pid: int, tid: int, parent: int) -> None:
        self.add(kind, 0, struct.pack("=iiiiQ", pid, parent, tid, parent, self.time), pid, tid)

    def map(self, pid: int, start: int = BASE) -> None:
        self.add(MMAP2, USER, struct.pack("=iiQQQ24xII", pid, pid, start, self.size, 0, 5, 2)
                 + padded(str(self.binary)), pid, pid)

    def execute(self, pid: int) -> None:
        self.add(COMM, EXEC, struct.pack("=ii", pid, pid) + padded(self.binary.name[:15]), pid, pid)
        self.map(pid)

    def sample(self, pid: int, tid: int, chain: bytes) -> None:
        self.time += 1000
        self.in_round += len(chain)
        self.file.write(struct.pack("=IHH8siiQ", SAMPLE, USER, 32 + len(chain), chain[16:24], pid, tid, self.time)
                        + chain)
        if self.in_round >= ROUND_SIZE:
            self.in_round = 0
            self.file.write(struct.pack("=IHH", FINISHED_ROUND, 0, 8))

    def finish(self) -> None:
        data_at = HEADER_SIZE + len(ATTR)
        size = self.file.tell() - data_at
        self.file.seek(0)
        self.file.write(b"PERFILE2" + struct.pack("=6Q", HEADER_SIZE, len(ATTR), HEADER_SIZE, len(ATTR), data_at, size))
