"""Recordings whose samples have any stack, thread, time and period, in the functions of fault_paths."""
import random
import struct

from perf_file import PerfFile
from placed_samples import USER, Placed, build_id, functions, padded

COMM, SAMPLE, EVENT_DESC = 3, 9, 12
WITH_PERIOD, CONTEXT_USER = 0x127, 2**64 - 512
NAMES = ("alpha", "beta", "descend", "touch", "work", "main")


class Shaped(Placed):
    """expected maps each (thread's name, functions from the root...) to the sum of its periods."""

    def __init__(self, program, copy=None):
        """copy is the program under another name, or with other names for its functions."""
        super().__init__()
        self.time = 0
        self.records[0] = self.records[0][:-8] + bytes(8)  # no sample can be older than the name or the maps
        self.load(program, path=copy, identity=build_id(program), base=0)
        self.addresses = {name: address + 8 for name, (address, _) in functions(program).items()}
        self.threads, self.expected = {self.pid: "placed"}, {}

    def thread(self, name):
        tid = self.pid + len(self.threads)
        self.threads[tid] = name
        self.add(COMM, 0, struct.pack("=ii", self.pid, tid) + padded(name))
        return tid

    def stack(self, *names, period=1, time=None, tid=None):
        self.time, tid = self.time + 1000 if time is None else time, tid or self.pid
        chain = [self.addresses[name] for name in reversed(names)]
        self.add(SAMPLE, USER, struct.pack(f"=Qii{len(chain) + 4}Q", chain[0], self.pid, tid, self.time, period,
                                           len(chain) + 1, CONTEXT_USER, *chain))
        key = (self.threads[tid], *names)
        self.expected[key] = self.expected.get(key, 0) + period
        return self

    def random_stacks(self, count, depth, seed=1, **how):
        chance = random.Random(seed)
        for _ in range(count):
            self.stack("main", *chance.choices(NAMES[:4], k=chance.randint(1, depth)), **how)
        return self

    def write(self, path="shaped.data", event="faults"):
        file = PerfFile(super().write(path))
        page_faults = struct.pack("=3Q", 2, 1, WITH_PERIOD)
        file.attrs = [attr := file.attrs[0][:8] + page_faults + file.attrs[0][32:]]
        name = padded(event)
        file.features[EVENT_DESC] = struct.pack("=II", 1, len(attr)) + attr + struct.pack("=II", 0, len(name)) + name
        return file.write(path)
