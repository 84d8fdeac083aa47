"""Reading the output of `annotate --stdio`, and of objdump."""
import re
from dataclasses import dataclass, field

from placed_samples import run

TITLE = re.compile(r" \w+ +\|\tSource code & Disassembly of (.*) for (.*) \((\d+) samples, percent: (.*)\)")
INSTRUCTION = re.compile(r"((?: +[\d.]+)+) : +([0-9a-f]+):   (.*)")


@dataclass
class Listing:
    binary: str
    events: str
    samples: int
    name: str = ""
    shares: list = field(default_factory=list)  # of the recording
    caveats: str = ""
    figures: dict = field(default_factory=dict)  # these three are by address
    code: dict = field(default_factory=dict)
    source: dict = field(default_factory=dict)

    def sampled(self):
        return {address: figures for address, figures in self.figures.items() if any(figures)}


def listings_in(text):
    found, source = [], ""
    for line in text.split("\n"):
        remark = re.fullmatch(r" + : (.*)", line)
        if title := TITLE.fullmatch(line):
            found.append(Listing(title[1], title[2], int(title[3])))
            source = ""
        elif instruction := INSTRUCTION.fullmatch(line):
            address = int(instruction[2], 16)
            found[-1].figures[address] = [float(figure) for figure in instruction[1].split()]
            found[-1].code[address], found[-1].source[address] = instruction[3], source
        elif remark and (name := re.fullmatch(r"[0-9a-f]{16} <(.*)>:", remark[1])):
            found[-1].name = name[1]
        elif remark and "% of the recording" in line:
            found[-1].shares = [float(share) for share in re.findall(r"([\d.]+)%", line)]
        elif remark and remark[1].startswith("! "):
            found[-1].caveats += remark[1]
        elif remark:
            source = remark[1]
    return found


def annotate(perch, recording, *args, **options):
    return listings_in(perch("annotate", "--stdio", "-i", recording, *args, **options).stdout)


def objdump(binary, *flags, tool="objdump"):
    """Each instruction's address to its text."""
    rows = re.findall(r"^ *([0-9a-f]+):\t(.*)", run(tool, "-dz", "--no-show-raw-insn", *flags, binary), re.M)
    return {int(address, 16): text for address, text in rows}
