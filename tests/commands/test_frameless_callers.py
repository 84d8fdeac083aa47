"""Frame pointers pass over the caller of a function that sets none. Readers say so, and leave perf's frames alone."""
import json
import platform
from pathlib import Path

import pytest
from copied_stacks import folded

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="arm64 has the link register")

FAULTS = 300
PROGRAM = """#include <sys/mman.h>
__attribute__((noinline, optimize(LEAF))) void touch(char *page) { *page = 1; }
__attribute__((noinline, optimize(MIDDLE))) void middle(char *page) { touch(page); page[1] = 1; }
__attribute__((noinline)) void inner(char *page) { middle(page); }
__attribute__((noinline)) void outer(char *page) { inner(page); }
int main(void) { for (int i = 0; i < %d; i++) outer(mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); }
""" % FAULTS
WITH, WITHOUT = '"no-omit-frame-pointer"', '"omit-frame-pointer"'


@pytest.mark.parametrize("leaf, middle, lost",
                         [(WITH, WITH, None), (WITHOUT, WITH, "middle"), (WITH, WITHOUT, "inner")])
def test_a_lost_caller_is_counted_and_drawn(perch, build, tmp_path, leaf, middle, lost):
    (tmp_path / "gaps.c").write_text(PROGRAM)
    program = build(tmp_path / "gaps.c", "-O0", f"-DLEAF={leaf}", f"-DMIDDLE={middle}")
    perch("record", "-e", "page-faults:u", "-c", 1, "-g", "-o", "perf.data", program)
    [stack] = [stack for stack in folded(perch) if stack[-1] == "touch"]
    assert stack[1:] == tuple(name for name in ("main", "outer", "inner", "middle", "touch") if name != lost)

    causes = json.loads(perch("report", "--health", "-j").stdout)["cut_stacks"]["causes"]
    counts = [cause["count"] for cause in causes if cause["object"] == str(program)]
    assert [FAULTS <= count < FAULTS + 5 for count in counts] == [True] * bool(lost)  # and a few as it starts
    assert (f"{program}: functions there set no frame pointer" in perch("script").stderr) == bool(lost)
    perch("flame", "-i", "perf.data", "-o", "flame.svg")
    assert ("[cut: caller of frameless code in gaps]" in Path("flame.svg").read_text()) == bool(lost)


ALSO_CALLERLESS = """#include <sys/mman.h>
__attribute__((noinline, optimize("omit-frame-pointer"))) void touch(char *page) { *page = 1; }
void unchained(char *page);
__asm__(".text; unchained: push %rbp; xor %ebp, %ebp; call touch; pop %rbp; ret");
__attribute__((noinline)) void outer(char *page, int i) { i < CALLERLESS ? unchained(page) : touch(page); }
int main(void) { for (int i = 0; i < ALL; i++) outer(mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), i); }
"""


@pytest.mark.parametrize("callerless", [100, 900])
def test_chains_with_no_caller_hide_no_gaps_and_count_once(perch, build, tmp_path, callerless):
    (tmp_path / "gaps.c").write_text(ALSO_CALLERLESS)
    program = build(tmp_path / "gaps.c", "-O0", f"-DCALLERLESS={callerless}", f"-DALL={callerless + FAULTS}")
    perch("record", "-e", "page-faults:u", "-c", 1, "-g", "-o", "perf.data", program)
    causes = json.loads(perch("report", "--health", "-j").stdout)["cut_stacks"]["causes"]
    [gaps] = [cause["count"] for cause in causes if cause["object"] == str(program)]
    [ended] = [cause["count"] for cause in causes if "first user frame" in cause["cause"]]
    assert FAULTS <= gaps < FAULTS + 5 and ended >= callerless
    perch("flame", "-i", "perf.data", "-o", "flame.svg")
    for mark in "[cut: caller of frameless code in gaps]", "[cut: no frame pointers]":
        assert mark in Path("flame.svg").read_text()


ENDED = """#include <sys/mman.h>
__attribute__((noinline)) void touch(char *page) { *page = 1; }
void unchained(char *page);
__asm__(".text; unchained: push %rbx; push %rbp; push %rbp; xor %ebp, %ebp; call touch;"
        "pop %rbp; pop %rbp; pop %rbx; ret");
int main(void) { for (int i = 0; i < ALL; i++) unchained(mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); }
"""


def test_a_chain_that_assembly_code_ends_is_cut(perch, build, tmp_path):
    (tmp_path / "gaps.c").write_text(ENDED)
    program = build(tmp_path / "gaps.c", "-O0", f"-DALL={FAULTS}")
    perch("record", "-e", "page-faults:u", "-c", 1, "-g", "-o", "perf.data", program)
    causes = json.loads(perch("report", "--health", "-j").stdout)["cut_stacks"]["causes"]
    [count] = [cause["count"] for cause in causes if cause["object"] == str(program)]
    assert FAULTS <= count < FAULTS + 5
