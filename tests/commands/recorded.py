"""What the tests of `perch record` share: reading samples back, and steering a recording."""
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from support import Tool

GETPPID = "syscalls:sys_enter_getppid"
GETSID = "syscalls:sys_enter_getsid"
TWO_CALLERS = ("two_callers.c", "-O1", "-g", "-fno-omit-frame-pointer", "-fno-inline")
KNOWN_CALLS = ("known_calls.c", "-O1", "-pthread")
CROWD = ("crowd.c", "-O1", "-pthread", "-static")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}  # it needs ptrace, and descriptors of its own


def under(tool, *prefix, env=None):
    return Tool(tool.path, env, [*map(str, prefix), *tool.prefix])


def signalled_at(perch, call, nth, signal_name):
    """perch, which gets that signal as it makes that system call for the nth time."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    return under(perch, "strace", "-D", "-o", "trace", "-e", f"inject={call}:signal={signal_name}:when={nth}",
                 env=NO_LEAK_CHECK)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def wait_for_recording(path="r.data"):
    """The file appears only once sampling has started."""
    wait_until(Path(path).exists)


def parts():
    """Those that --switch-output has finished."""
    return sorted(Path().glob("r.data.[0-9]*"))


def script_lines(tool, fields, *args, path="r.data"):
    lines = tool("script", "-i", path, "-F", fields, *args).stdout.splitlines()
    return [line.split() for line in lines if line.strip()]


def sample_count(tool, path="r.data"):
    return len(script_lines(tool, "event", path=path))


def stacks_in(text):
    """Counts each stack, innermost function first, in the output of `script -F ip,sym`."""
    blocks = [block for block in text.split("\n\n") if block.strip()]
    return Counter(tuple(line.split()[1] for line in block.strip().splitlines()) for block in blocks)


def samples_under(stacks, *frames):
    return sum(count for stack, count in stacks.items() if stack[:len(frames)] == frames)


def reported_samples(stderr):
    return int(re.search(r"\((\d+) samples\)", stderr)[1])


def attrs_in(stderr):
    """The attrs that -vv shows, in order: (event, {field: text})."""
    blocks = re.findall(r"perf_event_attr of (.*):\n((?:(?:perch: )?  .*\n)*)", stderr)
    field = re.compile(r"^(?:perch: )?  (\{.*\}|\S+) +(.*)$", re.M)
    return [(name, {"rate" if "sample_period" in key else key: value for key, value in field.findall(body)})
            for name, body in blocks]


class Control:
    """The sender's side of --control."""

    option = "--control=fifo:ctl,ack"

    def __init__(self):
        os.mkfifo("ctl")
        os.mkfifo("ack")

    def send(self, command):
        with open("ack", "rb", buffering=0) as ack:
            Path("ctl").write_text(command)
            assert ack.read(5) == b"ack\n\0"


def serve(server, rounds):
    """Has `known_calls serve` or `crowd forks` do that many rounds."""
    server.stdin.write(f"{rounds}\n")
    server.stdin.flush()
    assert server.stdout.readline() == "done\n"
