"""A precise event's ip is exact, but its stack is taken at a later interrupt. Every view still gives one answer."""
import platform
import re
from pathlib import Path

import pytest
from copied_stacks import SP, Copied, folded
from perf_file import CONTEXT_USER, SAMPLE, USER
from placed_samples import Placed, functions
from recorded import attrs_in

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")

LATE = "[cut: stack taken late]"
BODY = 4  # past a function's prologue


@pytest.fixture
def program(build):
    return build("skidding.c", "-no-pie")


@pytest.fixture
def at(program):
    """Each function's body, and each return address by the function that returns there."""
    start = {name: address for name, (address, _) in functions(program).items()}
    return {**{name: address + BODY for name, address in start.items()}, "from parent": start["main"] + 5,
            "from first": start["parent"] + 9, "from second": start["parent"] + 14, "from third": start["parent"] + 16}


@pytest.mark.parametrize("exact, chain, true", [
    ("first", ["first", "from first", "from parent"], ["main", "parent", "first"]),
    ("parent", ["first", "from first", "from parent"], ["main", "parent"]),
    ("first", ["from first", "from parent"], ["main", "parent", "first"]),
    ("first", ["second", "from second", "from parent"], ["main", "parent", "first"]),
    ("third", ["from third", "from parent"], ["main", LATE, "third"]),
])
def test_a_chain_begins_at_the_exact_ip_in_every_view(perch, program, at, exact, chain, true):
    recording = Placed().load(program, base=0)
    recording.add(SAMPLE, USER, ip=at[exact] + 1, time=5, callchain=[CONTEXT_USER, *map(at.get, chain)])
    recording.write("perf.data")
    assert folded(perch) == {tuple(true): 1}
    report = perch("report", "--stdio", "--no-children", "-g", "folded,0,caller,count", "--sort", "sym")
    assert f"[.] {exact}\n1 {';'.join(true)}\n" in re.sub(" +\n", "\n", report.stdout)
    assert ("-e cycles" in report.stderr) == (LATE in true)
    perch("flame", "-i", "perf.data", "-o", "flame.svg")
    drawn = set(re.findall(r"<title>(main|parent|first|second|third)\b", Path("flame.svg").read_text()))
    assert drawn == set(true) - {LATE}


def in_second(at):
    """The stack while second() runs."""
    return [0] * 5 + [at["from second"], 0, at["from parent"]]


@pytest.mark.parametrize("exact, true", [("first", ("main", "parent", "first")), ("parent", ("main", "parent"))])
def test_a_copy_is_unwound_from_the_ip_of_its_interrupt(perch, program, at, exact, true):
    Copied(program, precise=True).copy(in_second(at), at[exact], chain=[at["second"]]).write()
    assert folded(perch) == {true: 1}
    perch("inject", "--unwind", "-i", "perf.data", "-o", "small.data")
    assert folded(perch, "small.data") == {true: 1}


def test_registers_that_are_all_the_events_own_are_unwound_from_its_ip(perch, program, at):
    Copied(program, precise=True).copy([0, at["from parent"]] + [0] * 9, at["parent"], chain=[at["second"]]).write()
    assert folded(perch) == {("main", "parent"): 1}


def test_without_that_ip_a_caller_is_true_or_the_stack_is_cut(perch, program, at):
    stack = in_second(at)
    stack[3] = at["from second"]  # left from an earlier call, just where first() has its return address
    Copied(program, precise=True).copy(in_second(at), at["parent"]).copy(stack, at["first"], fp=SP).write()
    assert folded(perch) == {("main", "parent"): 1, (LATE, "first"): 1}


@pytest.mark.parametrize("arguments, name, has_user_chain", [
    ("-g", "cycles:P", True), ("--call-graph dwarf", "cycles", True),
    ("--call-graph dwarf -e cycles:pp", "cycles:pp", True), ("--call-graph dwarf -e cycles:P", "cycles:P", True),
    ("--call-graph dwarf -e cycles:pp --raw-stacks", "cycles:pp", False),
])
def test_stacks_are_copied_on_plain_cycles_by_default(perch, arguments, name, has_user_chain):
    asked, attr = attrs_in(perch("record", "-vv", *arguments.split(), "true", status=None).stderr)[0]
    assert asked == name and ("precise_ip" in attr) == (name != "cycles")
    assert ("exclude_callchain_user" not in attr) == has_user_chain


def test_an_event_that_cannot_be_precise_is_unwound_like_any_other(perch, build):
    perch("record", "-e", "page-faults:uP", "-c", 1, "--call-graph", "dwarf,8192", "-m", "4M", "-o", "perf.data",
          build("odd_frames.c", "-O2", "-fno-ipa-sra", "-fno-ipa-cp", "-fomit-frame-pointer"), "calling")
    assert [stack[-5:] for stack in folded(perch) if stack[-1] == "frameless"] == [
        ("main", "outer", "inner", "calling", "frameless")]
