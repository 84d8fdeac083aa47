"""Stacks of thousands of frames and tables of 100,000 rows, as text and in the browser."""
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from placed_samples import BASE, Placed
from report_support import ROW
from support import PERCH, Tool
from terminal import Terminal
from traced import format_of, traced

TABLE = r"\? help  q quit"
DEPTH, ROWS = 2000, 100000
COUNTS = ("--sort", "comm", "--no-children", "-g", "0,caller,count")


@pytest.fixture(scope="module")
def cramped():
    """perch, with too little stack for a call for each fork."""
    return Tool(PERCH, prefix=["prlimit", f"--stack={256 << 10}"])


def placed():
    return Placed().map("/missing", BASE, 1 << 24)


@pytest.fixture(scope="module")
def comb(tmp_path_factory):
    """A recursion with one sample at each depth, so that its tree forks at every step."""
    recording = placed()
    for depth in range(200, 200 + DEPTH):  # past the kernel's limit, at which a stack counts as cut
        recording.stack(*[BASE] * depth)
    return recording.write(tmp_path_factory.mktemp("comb") / "perf.data")


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    recording = placed()
    for row in range(1, ROWS):
        recording.stack(BASE + row, BASE)
    return recording.write(tmp_path_factory.mktemp("wide") / "perf.data")


@pytest.mark.parametrize("options", [(), ("-g", "fractal"), ("-H",)])
def test_a_tree_that_forks_at_every_step(cramped, comb, options):
    text = cramped("report", "-i", comb, *COUNTS, *options).stdout
    assert re.findall(r"--(\d+)--0", text) == [str(count) for count in range(DEPTH - 1, 0, -1)]


def test_that_tree_in_the_browser(cramped, comb):
    with Terminal() as terminal:
        terminal.run(cramped, "report", "-i", comb, *COUNTS)
        terminal.wait(TABLE)
        terminal.press("e", "End", "Up", until=r"- +2 0\n +1 0$")


@pytest.mark.parametrize("options", [("-g", "0"), ("-H", "--children", "-g", "0")])
def test_a_wide_table(perch, wide, options):
    text = perch("report", "-i", wide, "--sort", "dso,sym", *options).stdout
    assert sum(bool(ROW.match(line)) and "[.]" in line for line in text.splitlines()) == ROWS


def test_opening_every_row_of_it(perch, wide):
    with Terminal() as terminal:
        terminal.run(perch, "report", "-i", wide, "--sort", "sym", "-g", "0")
        terminal.wait(TABLE)
        terminal.press("E", "P", until="saved")
    assert Path("perf.hist.0").read_text().count("- called by") == ROWS - 1


def test_opening_everything_stops_at_a_limit(perch):
    with Terminal() as terminal:
        terminal.run(perch, "report", "-i", placed().stack(*range(BASE, BASE + 8000)).write())
        terminal.wait(TABLE)
        terminal.press("E", until="limit of 1000000 lines")
        terminal.press("End", "e", "Down", until="- call")


@pytest.mark.parametrize("order, step", [("callee", 1), ("caller", -1)])
def test_long_runs_fork_and_end_where_their_stacks_do(perch, order, step):
    chance, recording, counts = random.Random(1), placed(), Counter()
    for _ in range(200):
        stack = list(range(1, chance.choice([150, 151, 400, 700])))
        for _ in range(chance.randrange(3)):
            stack[chance.randrange(len(stack))] = 1000 + chance.randrange(2)
        recording.stack(*(BASE + offset for offset in stack[::step]))
        counts[";".join(map(hex, stack))] += 1
    text = perch("report", "-i", recording.write(), "--sort", "comm", "--no-children", "-g", f"folded,0,count,{order}")
    assert {path: int(count) for count, path in re.findall(r"^(\d+) (.*)", text.stdout, re.M)} == counts


@pytest.mark.parametrize("events, fields, option, limit", [(17, 1000, "--raw-trace", "limit of 16384 keys"),
                                                           (4097, 1, "-Mone=1", "at most 4096 events")])
def test_too_many_columns_are_refused(perch, events, fields, option, limit):
    declared = [(f"int f{i}", 8, 4, 1) for i in range(fields)]
    formats = {number: format_of(number, declared, '""') for number in range(1, events + 1)}
    Path("perf.data").write_bytes(traced(formats, [(1, bytes(4))]))
    done = perch("report", option, status=None)
    assert done.returncode > 0 and limit in done.stderr
