"""What the tests of `perch report` share: a program with known paths, and a reader of the text."""
import re

from support import PROGRAMS

FRAME_POINTERS = ("-O0", "-g", "-fno-omit-frame-pointer", "-pthread", "-no-pie")
EVERY_FAULT = ("-e", "page-faults:u", "-c", "1")
IN_TOUCH = ("--symbols", "touch", "--percentage", "relative")
ROW = re.compile(r" +[\d.]+%  ")


def report(tool, path, *args, **options):
    return tool("report", "--stdio", "-i", path, *args, **options).stdout


def body(text):
    """The lines that are neither comments nor blank."""
    return [line for line in text.splitlines() if line.strip() and not line.startswith("#")]


def cells(text):
    """Each row's columns."""
    return [re.split(r"  +", line.strip()) for line in body(text)]


def comments(text):
    """Without the lines in which perch and perf each give their own advice, and perch's total as a time."""
    return [line for line in text.splitlines()
            if line.startswith("#") and not re.search(r"Tip:|--header|^# Time \(approx", line)]


def blocks(text):
    """Each row's line with its call graph, in an order that does not depend on how ties fall."""
    found = []
    for line in text.splitlines():
        if ROW.match(line) or not found or line.startswith("#"):
            found.append([])
        if not line.startswith("#"):
            found[-1].append(line)
    return sorted("\n".join(block).rstrip("\n") for block in found if any(block))


def line_of(comment):
    lines = (PROGRAMS / "fault_paths.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if comment in line)
