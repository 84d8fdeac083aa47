"""Recordings whose samples have any stack, thread, event, time and period, in the functions of fault_paths."""
import random

from perf_file import COMM, CONTEXT_USER, SAMPLE, SAMPLE_TIME, SOFTWARE, SWITCH, SWITCH_OUT, USER
from placed_samples import Placed, build_id, clocked, functions

NAMES = ("alpha", "beta", "descend", "touch", "work", "main")
CLOCK, FAULTS, WAITS = ("cpu-clock", SOFTWARE, 0), ("page-faults", SOFTWARE, 2), ("offcpu-time", SOFTWARE, 3)
MS = 10**6


class Shaped(Placed):
    """expected maps each (thread's name, functions from the root...) to the sum of its periods."""

    default_path = "shaped.data"

    def __init__(self, program, copy=None, events=()):
        """copy is the program under another name, or with other names for its functions."""
        super().__init__(*events or [clocked("period", config=2)], time=0)  # no sample can be older than the maps
        self.load(program, path=copy, identity=build_id(program), base=0)
        self.addresses = {name: address + 8 for name, (address, _) in functions(program).items()}
        self.threads, self.expected = {self.pid: "placed"}, {}

    def thread(self, name):
        tid = self.pid + len(self.threads)
        self.threads[tid] = name
        self.add(COMM, tid=tid, name=name)
        return tid

    def stack(self, *names, period=1, time=None, tid=None, event=0):
        self.time, tid = self.time + 1000 if time is None else time, tid or self.pid
        chain = [self.addresses[name] for name in reversed(names)]
        key = (self.threads.get(tid), *names)
        self.expected[key] = self.expected.get(key, 0) + period
        return self.add(SAMPLE, USER, event=event, ip=chain[0], tid=tid, period=period,
                        callchain=[CONTEXT_USER, *chain])

    def random_stacks(self, count, depth, seed=1, **how):
        chance = random.Random(seed)
        for _ in range(count):
            self.stack("main", *chance.choices(NAMES[:4], k=chance.randint(1, depth)), **how)
        return self

    def write(self, path=None, event="faults"):
        return Placed.write(self.name_events(event), path)


class Timed(Shaped):
    """Each event is (name, type, config), and a tid counts from the first thread. Add the records in time order."""

    default_path = "timed.data"

    def __init__(self, program, *events, flags=""):
        super().__init__(program, events=[clocked("period identifier", flags, id=number, type=kind, config=config,
                                                  period=1000) for number, (_, kind, config) in enumerate(events, 1)])
        self.name_events(*(name for name, _, _ in events))
        self.times = []

    def hit(self, event, function, period=1, time=None, tid=0, times=1):
        for _ in range(times):
            self.stack("main", function, period=period, time=time, tid=self.pid + tid, event=event)
            self.times.append(self.time)
        return self

    def switch(self, time, out, tid=0):
        return self.add(SWITCH, SWITCH_OUT * out, trailer={"tid": self.pid + tid, "time": time})

    def task(self, kind, time, tid):
        return self.add(kind, ppid=self.pid, tid=self.pid + tid, ptid=self.pid, time=time, trailer={"time": time})

    def write(self, path=None):
        return Placed.write(self.set_sections({SAMPLE_TIME: (min(self.times), max(self.times))}), path)
