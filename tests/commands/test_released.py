"""The recordings that each release wrote open whole. tests/released/subject.c says what is in them."""
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from perf_file import SAMPLE, PerfFile
from recorded import GETPPID, script_lines, stacks_in
from stat_support import rows_of, values
from support import ROOT

# The faults in touch(). These files hold its name, so they are read without the program.
WITH_NAMES = {"plain": 50, "addresses": 50, "frame-pointers": 60, "unwound": 60, "raw-stacks": 50, "compressed": 50,
              "lines": 50, "threads": 60, "overwrite": 50, "no-build-id": 50, "overwritten": 100, "other-owner": 50,
              "map": 50, "jitdump": 50, "part": 50, "compat": 50, "big-endian": 50, "injected-unwound": 50,
              "injected-names": 50, "injected-cut": 60, "injected-stream": 50}
WITHOUT_NAMES = {"no-names": 50, "stream": 50, "compressed-stream": 50, "killed": 50, "injected-whole": 50,
                 "full-disk": 50}
COUNTS = ["counts", "intervals", "counts-stream"]
SAMPLED = [*WITH_NAMES, *WITHOUT_NAMES, "tracepoint", "group", "off-cpu"]
UNFINISHED = {"killed", "full-disk"}


@pytest.fixture(params=sorted(path.name for path in (ROOT / "tests/released").iterdir() if path.is_dir()))
def release(request):
    """Puts its files in the test's folder, where they belong to the user, and the program under root/."""
    shutil.copytree(ROOT / "tests/released" / request.param, ".", dirs_exist_ok=True)
    Path("root/mnt").mkdir(parents=True)
    shutil.move("subject", "root/mnt")


pytestmark = pytest.mark.usefixtures("release")


def functions(perch, kind, *options):
    return Counter(line[1] for line in script_lines(perch, "ip,sym", "-G", *options, path=f"{kind}.data"))


def test_every_kept_file_is_tested():
    assert {path.stem for path in Path().glob("*.data")} == {*SAMPLED, *COUNTS}


@pytest.mark.parametrize("kind", SAMPLED)
def test_every_sample_is_read(perch, old_perf, kind):
    health = json.loads(perch("report", "--health", "-j", "-i", f"{kind}.data").stdout)
    assert health["recording"] == ("unfinished" if kind in UNFINISHED else "whole")
    # perf reads nothing of a killed recorder's file, so that one is counted in its finished copy.
    events = script_lines(old_perf, "event", "-G", path="injected-whole.data" if kind == "killed" else f"{kind}.data")
    assert script_lines(perch, "event", "-G", path=f"{kind}.data") == events != []


@pytest.mark.parametrize("kind", [*WITH_NAMES, *WITHOUT_NAMES])
def test_the_faults_have_their_function(perch, kind):
    options = ["--symfs", "root"] if kind in WITHOUT_NAMES else []
    assert functions(perch, kind, *options)["touch"] == {**WITH_NAMES, **WITHOUT_NAMES}[kind]


@pytest.mark.parametrize("kind", ["map", "jitdump", "other-owner"])
def test_generated_code_has_its_name(perch, kind):
    assert functions(perch, kind)["generated"] == 10


@pytest.mark.parametrize("kind", ["frame-pointers", "unwound", "raw-stacks", "injected-unwound", "stream", "compat"])
def test_the_faults_have_their_callers(perch, kind):
    stacks = stacks_in(perch("script", "-i", f"{kind}.data", "--symfs", "root", "-F", "ip,sym").stdout)
    assert Counter(stack[1:4] for stack in stacks.elements() if stack[0] == "touch" and "descend" not in stack) == {
        ("fault", "alpha", "main"): 30, ("fault", "beta", "main"): 20}


@pytest.mark.parametrize("kind, mark", [("frame-pointers", "kernel depth limit"), ("unwound", "copy too small")])
def test_cut_stacks_keep_their_cause(perch, kind, mark):
    folded = perch("export", "--format", "folded", "-i", f"{kind}.data").stdout.splitlines()
    deep, = (line for line in folded if "descend;fault;touch" in line)
    assert deep.startswith(f"subject;[cut: {mark}];descend") and deep.endswith(" 10")


def test_lines_are_in_the_recording(perch):
    assert perch("script", "-i", "lines.data", "-F", "ip,sym,srcline").stdout.count("touch\n  subject.c:") == 50


def test_a_wait_has_its_length_and_stack(perch):
    samples = perch("script", "-i", "off-cpu.data", "-F", "event,period,ip,sym").stdout.split("\n\n")
    assert 100e6 <= sum(int(text.split()[0]) for text in samples if "offcpu-time" in text and " nap\n" in text) < 150e6


def test_tracepoints_have_their_payloads_and_groups_their_counts(perch):
    assert len(script_lines(perch, "event,trace", path="tracepoint.data")) == 51
    lines = script_lines(perch, "period,event", path="group.data")
    assert sum(int(period) for period, event in lines if event == f"{GETPPID}:") == 51
    assert lines.count(["1", "syscalls:sys_enter_mmap:"]) == 50


def test_threads_have_their_counts(perch):
    table = perch("report", "-T", "--stdio", "-i", "threads.data").stdout.split("TID")[1].splitlines()[1:]
    counts = [int(line.split()[2]) for line in table if line.strip()]
    assert len(counts) == 2 and sum(counts) == PerfFile("threads.data").types().count(SAMPLE)


@pytest.mark.parametrize("kind", COUNTS)
def test_saved_counts_add_up(perch, kind):
    done = perch("stat", "report", "-j", "-i", f"{kind}.data")
    assert sum(count for count in values(rows_of(done.stdout + done.stderr)) if count != "<not counted>") == 51
    assert "warning" not in done.stderr
