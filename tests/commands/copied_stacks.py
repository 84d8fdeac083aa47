"""Recordings whose samples have the registers and the copy of the stack that a test chooses."""
from collections import Counter

from perf_file import ARCH, CONTEXT_USER, SAMPLE, USER
from placed_samples import Placed, clocked, functions

SP, COPY_SIZE, ABI_64 = 0x7ffc00000000, 1024, 2
REGISTERS = {"x86_64": {"fp": 6, "sp": 7, "pc": 8}, "aarch64": {"fp": 29, "lr": 30, "sp": 31, "pc": 32}}


class Copied(Placed):
    default_path = "perf.data"

    def __init__(self, program, arch="x86_64", precise=False):
        self.registers = REGISTERS[arch]
        super().__init__(clocked("regs_user stack_user", "precise_ip" * precise, sample_stack_user=COPY_SIZE,
                                 sample_regs_user=sum(1 << number for number in self.registers.values())))
        self.set_sections({ARCH: arch})
        self.load(program, base=0)
        self.at = {name: address for name, (address, _) in functions(program).items()}

    def copy(self, words, pc, chain=(), ip=None, **registers):
        """words lie from SP up. chain is the kernel's own, and ip the sample's if that is not pc."""
        self.time += 1
        registers = {"sp": SP, "pc": pc, **registers}
        return self.add(SAMPLE, USER, ip=ip or pc, callchain=[CONTEXT_USER, *chain] if chain else [],
                        regs_user=(ABI_64, [registers.get(name, 0) for name in self.registers]),
                        stack_user=(COPY_SIZE, words))


def folded(perch, path="perf.data"):
    """How many samples have each stack, as a tuple from its root."""
    text = perch("export", "-i", path, "--format", "folded", "--weight", "samples", "--no-inline").stdout
    stacks = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";")[1:])] += int(count)
    return stacks
