"""Runs a program again and again, each time with another of its allocations failing."""
import collections
import contextlib
import os
import re
import signal
import subprocess
import termios
import threading
from pathlib import Path

# With no more allocations than this, each fails in turn. With more, the first and the last from each call stack.
FEW = int(os.environ.get("PERCH_TEST_ALLOCATIONS", 200))
PATIENCE = 60
# glibc then overwrites what is freed, and notices every block that is freed twice.
CHECKED_HEAP = "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0:glibc.malloc.perturb=165"
NAMES_THE_CAUSE = re.compile(r"(out of|not enough|annot allocate) memory|cannot start a thread|cannot be loaded", re.I)


class Pty:
    """A terminal on which keys have been typed ahead."""

    def __init__(self, keys):
        self.ours, self.theirs = os.openpty()
        termios.tcsetwinsize(self.theirs, (24, 80))
        self.modes, self.shown = termios.tcgetattr(self.theirs), b""
        os.write(self.ours, keys)
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        with contextlib.suppress(OSError):
            while piece := os.read(self.ours, 1 << 16):
                self.shown += piece

    def close(self):
        """Gives whether it was left as it was found."""
        modes = termios.tcgetattr(self.theirs)
        os.close(self.theirs)
        self.reader.join()
        os.close(self.ours)
        return modes == self.modes and self.shown.rfind(b"\x1b[?1049l") >= self.shown.rfind(b"\x1b[?1049h")


class Run:
    def __init__(self, shim, tool, args, keys, plan=()):
        env = {"LD_PRELOAD": str(shim), "MEMORY_LOG": "memory.log", "MEMORY_FAIL": " ".join(map(str, plan)),
               "GLIBC_TUNABLES": CHECKED_HEAP, "TERM": "xterm", "PERF_PAGER": "cat"}
        for stale in Path().glob("out*"):
            stale.unlink()
        pty = Pty(keys) if keys else None
        with open("stdout", "wb") as out, open("stderr", "wb") as errors:
            ends = {"stdin": pty.theirs, "stdout": pty.theirs} if pty else {"stdout": out}
            self.wait(tool.start(*args, env=env, start_new_session=True, stderr=errors, **ends))
        self.broke_the_terminal = pty and not pty.close()
        self.stdout = pty.shown if pty else Path("stdout").read_bytes()
        self.stderr = Path("stderr").read_text(errors="replace")
        self.warnings = {re.sub(r"[\d.]+", "N", line) for line in self.stderr.splitlines() if "warning: " in line}
        self.log = Path("memory.log").read_text()
        self.live = max(map(int, re.findall(r"^live (\d+)", self.log, re.M)), default=0)

    def wait(self, process):
        timer = threading.Timer(PATIENCE, process.kill)
        timer.start()
        self.status = process.wait()
        timer.cancel()
        self.left_a_child = False
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
            self.left_a_child = True

    def plans(self):
        """What to fail in the runs after this one. Every eighth failure is tried again, as one that lasts."""
        turns = collections.Counter(re.findall(r"^stack (\d+)", self.log, re.M))
        every = sum(turns.values()) <= FEW
        once = [(stack, turn) for stack, count in turns.items()
                for turn in (range(count) if every else sorted({0, count - 1}))]
        return [(*each, 0) for each in once] + [(*each, 1) for each in once[::8]]

    def fault(self, whole, answer):
        """What is wrong with this run, beside the one where nothing failed."""
        if self.broke_the_terminal:
            return "broke the terminal"
        if self.status < 0:
            return f"died of {signal.Signals(-self.status).name}"
        if self.left_a_child:
            return "left a child"
        if "perch: crashed" in self.stderr:
            return "crashed"
        if not NAMES_THE_CAUSE.search(self.stderr + self.stdout.decode(errors="replace")):
            if self.status or self.warnings - whole.warnings:
                return "gave another cause"
            if self.warnings != whole.warnings or answer(self) != whole.answer:
                return "changed its answer silently"
        return "leaked" if self.live > whole.live else None

    def callers(self):
        """Of the first allocation that failed and of the last, innermost first."""
        stacks = [re.findall(r"^(.*)\((\w*)\+(0x\w+)\)", text, re.M)[2:] for text in self.log.split("failed ")[1:]]
        return "; ".join(" < ".join(function or f"{Path(file).name}+{offset}" for file, function, offset in stack)
                         for stack in stacks[:1] + stacks[1:][-1:])


def with_lines(text, binary):
    """Turns the binary's offsets in text into functions and lines."""
    offsets = sorted(set(re.findall(rf"\b{binary.name}\+(0x\w+)", text)))
    found = subprocess.run(["addr2line", "-fsp", "-e", binary], text=True, capture_output=True,
                           input="".join(f"{int(offset, 16) - 1:x}\n" for offset in offsets)).stdout
    names = dict(zip(offsets, re.findall(r"^\S+(?: at \S+)?", found, re.M)))
    return re.sub(rf"\b{binary.name}\+(0x\w+)", lambda match: names[match[1]], text)


def fail_in_turn(shim, tool, args, answer=lambda run: run.stdout, keys=None):
    """Gives the answer when nothing fails, and a line for each failure that is neither survived nor explained.

    Files named out* are removed before each run. With keys, the program is on a terminal.
    """
    whole = Run(shim, tool, args, keys)
    assert whole.status == 0, whole.stderr
    whole.answer = answer(whole)
    faults, failed = "", 0
    for plan in whole.plans():
        run = Run(shim, tool, args, keys, plan)
        failed += "failed" in run.log
        if fault := run.fault(whole, answer):
            faults += f"MEMORY_FAIL='{' '.join(map(str, plan))}' {fault} {run.stderr[-200:]!r}: {run.callers()}\n"
    assert failed > len(whole.plans()) / 2, "the allocations differ from run to run"
    print(f"{failed} allocations failed")
    return whole.answer, with_lines(faults, Path(tool.path)).splitlines()
