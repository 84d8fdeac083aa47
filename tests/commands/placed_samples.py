"""Recordings with a sample at each address that a test chooses, and what binutils say of a binary."""
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

KERNEL, USER = 1, 2
HOSTNAME, RELEASE = 3, 4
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


def padded(text):
    data = os.fsencode(text)
    return data + bytes(8 - len(data) % 8)


class Placed:
    def __init__(self, pid=4000000, monotonic=True, release=None):
        self.pid, self.monotonic, self.time = pid, monotonic, 1
        self.release = release or os.uname().release
        self.records = []
        self.add(3, 0, struct.pack("=ii", pid, pid) + padded("placed"))

    def add(self, kind, misc, body):
        body += b"" if kind == 9 else struct.pack("=iiQ", self.pid, self.pid, self.time)
        self.records.append(struct.pack("=IHH", kind, misc, 8 + len(body)) + body)

    def map(self, path, start, size, offset=0, identity=None, mode=USER, time=None):
        """identity is a build id, or what os.stat() gives."""
        self.time = time or self.time
        if isinstance(identity, str):
            mode |= 1 << 14
            identity = struct.pack("=B3x20s", len(identity) // 2, bytes.fromhex(identity))
        elif identity:
            identity = struct.pack("=IIQQ", os.major(identity.st_dev), os.minor(identity.st_dev), identity.st_ino, 0)
        pid = self.pid if mode & 7 == USER else -1
        self.add(10, mode, struct.pack("=iiQQQ24sII", pid, pid, start, size, offset, identity or b"", 5, 2)
                 + padded(path))
        return self

    def list_id(self, path, identity):
        """Gives a path's build id, as perf 6.1 does in place of one in each map."""
        body = struct.pack("=i20sB3x", -1, bytes.fromhex(identity), len(identity) // 2) + padded(path) + bytes(4)
        self.records.append(struct.pack("=IHH", 67, USER | 1 << 15, 8 + len(body)) + body)

    def load(self, binary, path=None, identity=None, base=BASE):
        """Maps its code as a loader would, so that its address A is at base + A."""
        for offset, address, size in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", run("readelf", "-lW", binary)):
            offset, address, size = int(offset, 16), int(address, 16), int(size, 16)
            slack = address % 4096
            self.map(path or Path(binary).resolve(), base + address - slack, size + slack, offset - slack,
                     identity or build_id(binary))
        return self

    def sample(self, *addresses, mode=USER, time=None, base=0):
        for address in addresses:
            self.time = time or self.time + 1
            context = {KERNEL: -128, USER: -512}[mode]
            self.add(9, mode, struct.pack("=QiiQQqQ", base + address, self.pid, self.pid, self.time, 2, context,
                                          base + address))
        return self

    def stack(self, *addresses):
        """One sample in user space, innermost frame first."""
        self.time += 1
        self.add(9, USER, struct.pack(f"=QiiQQq{len(addresses)}Q", addresses[0], self.pid, self.pid, self.time,
                                      len(addresses) + 1, -512, *addresses))
        return self

    def write(self, path="placed.data"):
        flags = 1 << 18 | 1 << 23 | self.monotonic << 25  # sample_id_all, mmap2, use_clockid
        attr = struct.pack("=IIQQQQQ44xi32x16x", 1, 128, 0, 1, 0x27, 0, flags, int(self.monotonic))
        data = b"".join(self.records)
        texts = [struct.pack("=I", len(padded(text))) + padded(text) for text in (os.uname().nodename, self.release)]
        at, table = 104 + len(attr) + len(data) + 16 * len(texts), b""
        for text in texts:
            table += struct.pack("=QQ", at, len(text))
            at += len(text)
        header = struct.pack("=13Q", 0x32454c4946524550, 104, len(attr), 104, len(attr), 104 + len(attr), len(data),
                             0, 0, 1 << HOSTNAME | 1 << RELEASE, 0, 0, 0)
        Path(path).write_bytes(header + attr + data + table + b"".join(texts))
        return path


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
