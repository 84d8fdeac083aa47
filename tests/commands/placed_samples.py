"""Recordings with a sample at each address that a test chooses, and what binutils say of a binary."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from perf_file import COMM, CONTEXT_KERNEL, CONTEXT_USER, HOSTNAME, RELEASE, SAMPLE, USER, Event, Recording

BASE = 0x7f0000000000


def run(*command, **options):
    if not shutil.which(str(command[0])):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build_id(binary):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary, stderr=subprocess.DEVNULL))
    return found[1] if found else None


def sections(binary):
    """Each section's name to its address and size."""
    rows = re.findall(r"\] (\S+) +\S+ +([0-9a-f]{8,}) \w+ (\w+)", run("readelf", "-SW", binary))
    return {name: (int(address, 16), int(size, 16)) for name, address, size in rows}


def functions(binary, *flags):
    """Each sized function's name to its address and size."""
    rows = re.findall(r"^(\w+) (\w+) [TtWw] (.*)", run("nm", "-S", *flags, binary), re.M)
    return {name: (int(address, 16), int(size, 16)) for address, size, name in rows}


def clocked(fields="", flags="", **attr):
    """An event with call chains and the times of CLOCK_MONOTONIC, and these fields and flags too."""
    return Event(f"ip tid time callchain {fields}", f"sample_id_all mmap2 use_clockid {flags}", clockid=1, **attr)


class Placed(Recording):
    default_path = "placed.data"

    def __init__(self, *events, pid=4000000, time=1, release=None):
        super().__init__(*events or [clocked()], pid=pid, time=time)
        self.set_sections({HOSTNAME: os.uname().nodename, RELEASE: release or os.uname().release})
        self.add(COMM, name="placed")

    def load(self, binary, path=None, identity=None, base=BASE):
        """Maps its code as a loader would, so that its address A is at base + A."""
        for offset, address, size in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", run("readelf", "-lW", binary)):
            offset, address, size = int(offset, 16), int(address, 16), int(size, 16)
            slack = address % 4096
            self.map(path or Path(binary).resolve(), base + address - slack, size + slack, offset - slack,
                     identity or build_id(binary))
        return self

    def sample(self, *addresses, mode=USER, time=None, base=0):
        context = CONTEXT_USER if mode == USER else CONTEXT_KERNEL
        for address in addresses:
            self.time = time or self.time + 1
            self.add(SAMPLE, mode, ip=base + address, callchain=[context, base + address])
        return self

    def stack(self, *addresses):
        """One sample in user space, innermost frame first."""
        self.time += 1
        return self.add(SAMPLE, USER, ip=addresses[0], callchain=[CONTEXT_USER, *addresses])


def sampled(binary, addresses, **how):
    return Placed().load(binary, **how).sample(*addresses, base=BASE).write()


def names(tool, recording, *flags, fields="ip,sym", **options):
    """The name of each sample's address, and what the tool said on standard error."""
    done = tool("script", "-i", recording, "-G", "--no-inline", "-F", fields, *flags, **options)
    return [line.split(None, 1)[1].strip() for line in done.stdout.splitlines()], done.stderr


def places(perch, recording, *flags, **options):
    """Each sample's (function, FILE:LINE) pairs, innermost first, and standard error."""
    done = perch("script", "-i", recording, "--inline", "-F", "ip,sym,srcline", *flags, **options)
    frame = re.compile(r"^\s*\w+ (.*?)(?: \(inlined\))?\n  (\S+)", re.M)
    errors = re.sub(r".*they end at their first user frame.*\n", "", done.stderr)  # as placed samples all do
    return [frame.findall(text) for text in done.stdout.strip("\n").split("\n\n")], errors
