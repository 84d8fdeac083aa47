"""Recordings whose samples have the registers and the copy of the stack that a test chooses."""
import struct
from collections import Counter

from perf_file import SAMPLE, PerfFile
from placed_samples import USER, Placed, functions, padded

ARCH, CONTEXT_USER = 6, 2**64 - 512
WITH_COPY, PRECISE = 0x3027, 3 << 15
SP, COPY_SIZE = 0x7ffc00000000, 1024
REGISTERS = {"x86_64": {"fp": 6, "sp": 7, "pc": 8}, "aarch64": {"fp": 29, "lr": 30, "sp": 31, "pc": 32}}


class Copied(Placed):
    def __init__(self, program, arch="x86_64", precise=False):
        super().__init__()
        self.arch, self.precise = arch, precise
        self.load(program, base=0)
        self.at = {name: address for name, (address, _) in functions(program).items()}

    def copy(self, words, pc, chain=(), ip=None, **registers):
        """words lie from SP up. chain is the kernel's own, and ip the sample's if that is not pc."""
        self.time += 1
        registers = {"sp": SP, "pc": pc, **registers}
        chain = [CONTEXT_USER, *chain] if chain else []
        fields = [self.time, len(chain), *chain, 2, *(registers.get(name, 0) for name in REGISTERS[self.arch]),
                  COPY_SIZE, *words, *[0] * (COPY_SIZE // 8 - len(words)), 8 * len(words)]
        self.add(SAMPLE, USER, struct.pack(f"=Qii{len(fields)}Q", ip or pc, self.pid, self.pid, *fields))
        return self

    def write(self, path="perf.data"):
        file = PerfFile(super().write(path))
        attr = bytearray(file.attrs[0])
        struct.pack_into("=Q", attr, 24, WITH_COPY)
        struct.pack_into("=Q", attr, 40, struct.unpack_from("=Q", attr, 40)[0] | PRECISE * self.precise)
        struct.pack_into("=QI", attr, 80, sum(1 << number for number in REGISTERS[self.arch].values()), COPY_SIZE)
        file.attrs = [bytes(attr)]
        file.features[ARCH] = struct.pack("=I", len(padded(self.arch))) + padded(self.arch)
        return file.write(path)


def folded(perch, path="perf.data"):
    """How many samples have each stack, as a tuple from its root."""
    text = perch("export", "-i", path, "--format", "folded", "--weight", "samples", "--no-inline").stdout
    stacks = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";")[1:])] += int(count)
    return stacks
