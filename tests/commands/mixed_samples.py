"""Recordings with any stack of Python, Java, JavaScript and native frames, made without those runtimes."""
import random
import shutil
from collections import Counter
from pathlib import Path

from perf_file import CONTEXT_USER, GAP, JAVA, JAVASCRIPT, PYTHON, SAMPLE, USER, RuntimeCall
from placed_samples import Placed, clocked, functions

FOLDER = "/srv/app/lib/python3.12/site-packages/some/very/long/path"
VM, LIBRARY, GENERATED = 0x10000000, 0x20000000, 0x30000000
MISSING = RuntimeCall(GAP, "frames unread", "try again")


def python(name, line=1):
    return RuntimeCall(PYTHON, f"py::{name}:{FOLDER}/jobs.py", f"{FOLDER}/jobs.py", line)


def java(name, line=1):
    return RuntimeCall(JAVA, f"org.example.service.{name}", "Worker.java", line, replaces=True)


def javascript(name, line=1):
    return RuntimeCall(JAVASCRIPT, f"js::{name}:{FOLDER}/app.js", f"{FOLDER}/app.js", line, replaces=True)


def name_of(frame):
    if isinstance(frame, str):
        return frame.removeprefix("vm:")
    return f"[cut: {frame.name}]" if frame.language == GAP else frame.name


def without_interpreter(stack):
    if not any(isinstance(frame, RuntimeCall) and frame.language != GAP for frame in stack):
        return stack
    return tuple(frame for frame in stack if not (isinstance(frame, str) and frame.startswith("vm:")))


class Mixed(Placed):
    """A native frame is "NAME" in a library or "vm:NAME" in the interpreter. Both are copies of the program."""

    default_path = "mixed.data"

    def __init__(self, program, folder="."):
        super().__init__(clocked("period", config=2), time=0)  # no sample can be older than the maps
        self.addresses = {name: address + 8 for name, (address, _) in functions(program).items()}
        for name, base in ("vm", VM), ("library", LIBRARY):
            if not Path(folder, name).exists():
                shutil.copy(program, Path(folder, name))
            self.load(Path(folder, name), base=base)
        self.map("//anon", GENERATED, 4096).interpreter(Path(folder, "vm").resolve()).name_events("faults")
        self.samples = []

    def stack(self, *frames, period=1, tid=None):
        """From the root on."""
        chain, calls = [], []
        for frame in frames:
            if isinstance(frame, str):
                chain.insert(0, (VM if frame.startswith("vm:") else LIBRARY) + self.addresses[name_of(frame)])
            else:
                calls.append(frame._replace(height=len(chain)))
                chain[:0] = [GENERATED] * frame.replaces
        self.time += 1000
        self.samples.append((frames, period))
        return self.add(SAMPLE, USER, ip=chain[0], period=period, callchain=[CONTEXT_USER, *chain],
                        tid=tid or self.pid, runtime_stack=self.runtime_stack(*calls))

    def usual_stacks(self):
        run = "vm:main", "vm:work", python("Job.run", 10)
        self.stack(*run, "vm:alpha", python("parse", 20), "vm:touch", period=300)
        self.stack(*run, "vm:beta", python("parse", 21), "vm:descend", period=200)
        self.stack(*run, "vm:alpha", "touch", period=100)
        self.stack(*run, MISSING, python("deep", 30), "vm:touch", period=50)
        self.stack("vm:main", java("Worker.loop", 5), java("Worker.cold", 6), period=400)
        self.stack("vm:main", javascript("render", 7), "vm:beta", period=250)
        return self.stack("vm:main", "vm:descend", period=150)

    def random_stacks(self, count, depth, seed=1):
        """New functions keep turning up to the end."""
        chance = random.Random(seed)
        for i in range(count):
            choices = ["vm:alpha", "vm:beta", "vm:work", "alpha", "touch", python(f"f{i // 500}", i % 3),
                       java(f"Worker.m{i % 2}"), javascript("g")] + [MISSING] * (i % 50 == 0)
            self.stack("vm:main", *chance.choices(choices, k=chance.randint(0, depth)),
                       chance.choice(["vm:touch", "touch", java("Worker.leaf")]), period=chance.randint(1, 9))
        return self

    def expected(self, hidden=False, samples=slice(None)):
        """The sum of the periods of each tuple of names."""
        sums = Counter()
        for frames, period in self.samples[samples]:
            sums[tuple(map(name_of, without_interpreter(frames) if hidden else frames))] += period
        return sums
