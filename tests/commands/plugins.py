"""Steers plugin_host.c and its recorder, so that a test decides what the recorder sees, and when."""
import contextlib
import os
import signal
import subprocess
from collections import Counter
from pathlib import Path

from placed_samples import names
from recorded import PIPES, Control, wait_until

FAULTS = ("-e", "faults:u", "-c", 1)
NO_ID, ONE_ID = "-Wl,--build-id=none", "-Wl,--build-id=0x" + "5a" * 20
LIBRARY, PROGRAM = ("-shared", "-fPIC"), ("-no-pie",)


def plugin(build, work, *flags):
    """Builds that differ only in the function's name have it at the same place."""
    return build("plugin.c", "-O1", "-g", f"-DWORK={work}", *flags)


def hundreds(tool, path="r.data", *flags, **options):
    """How many hundred faults each function took, and what the tool said."""
    found, errors = names(tool, path, *flags, **options)
    counts = Counter(name for name in found if name.startswith("work_"))
    return {name: round(count / 100) for name, count in counts.items()}, errors


class Host:
    """plugin_host.c, and a recorder that is attached to it."""

    def __init__(self, process, recorder, control):
        self.process, self.recorder, self.control = process, recorder, control

    def do(self, *lines):
        for line in lines:
            self.process.stdin.write(f"{line}\n")
            self.process.stdin.flush()
            assert self.process.stdout.readline() == "done\n"

    def settle(self):
        """Waits until the recorder has dealt with all that has happened."""
        for _ in range(3):
            self.control.send("ping\n")
        tasks = Path(f"/proc/{self.recorder.pid}/task")
        wait_until(lambda: all(") S " in path.read_text() for path in tasks.glob("*/stat")))

    @contextlib.contextmanager
    def unwatched(self):
        self.settle()
        self.recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.recorder.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.recorder.send_signal(signal.SIGCONT)

    def end(self):
        self.process.stdin.close()
        self.process.wait()


@contextlib.contextmanager
def running_host(build):
    """It keeps to one CPU, so that one buffer gets all of its records."""
    cpu = min(os.sched_getaffinity(0))
    with subprocess.Popen([build("plugin_host.c", "-O1", "-no-pie", "-ldl")], **PIPES,
                          preexec_fn=lambda: os.sched_setaffinity(0, [cpu])) as process:
        host = Host(process, None, None)
        host.do("nothing")
        yield host


@contextlib.contextmanager
def recorded_host(perch, build, *flags, as_stream=False):
    """Records to r.data until the block ends."""
    with running_host(build) as host, open("r.data" if as_stream else os.devnull, "w") as out:
        host.control = Control()
        with perch.start("record", *FAULTS, Control.option, "-o", "-" if as_stream else "r.data", *flags,
                         "-p", host.process.pid, stdout=out) as host.recorder:
            try:
                host.settle()
                yield host
            finally:
                host.end()
                host.said = host.recorder.communicate()[1]
        assert host.recorder.returncode == 0, host.said
