"""Whichever allocation fails, a command gives its usual answer or says what went wrong."""
import gzip
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from failing_memory import fail_in_turn
from library_support import EXAMPLES
from mock_machine import Machine
from perf_file import KERNEL
from placed_samples import Placed, functions, sampled, sections
from support import PERCH, SANITIZED, Tool

FAULTS = ["-e", "page-faults:u", "-c", "1", "-m", "64"]
STACKS = {"plain": [], "fp": ["-g"], "dwarf": ["--call-graph", "dwarf,512"], "compressed": ["-g", "-z"]}
LEAF = "faults::touch_all"


# What other libraries do when their own allocations fail, and docs/limits.md owns up to.
BEYOND_OUR_REACH = re.compile("|".join([
    r"(crashed|leaked) .*\b(lib(capstone|ncursesw|tinfo)\.so|_nc_|start_color_sp)",
    r"leaked .*(libpfm\.so|< regcomp <)",
]))


@pytest.fixture(scope="module")
def survives(build):
    """survives(tool, args) makes each allocation fail, and gives the answer that there is when none does."""
    if SANITIZED or b"ld-linux" not in PERCH.read_bytes()[:4096]:
        pytest.skip("the allocator of a static or sanitized build cannot be replaced")
    shim = build("failing_memory.c", "-O1", "-shared", "-fPIC")

    def check(*args, **options):
        answer, faults = fail_in_turn(shim, *args, **options)
        faults = [fault for fault in faults if not BEYOND_OUR_REACH.search(fault)]
        if faults:
            pytest.fail("\n".join(faults), pytrace=False)
        return answer

    return check


@pytest.fixture(scope="module")
def program(build):
    return build("few_faults.c", "-O1", "-g", "-fno-omit-frame-pointer", "-static", "-nostartfiles", "-Wl,-e,main")


@pytest.fixture(scope="module")
def recordings(perch, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for name, flags in STACKS.items():
        perch("record", *FAULTS, *flags, "-o", folder / name, program)
    perch("record", *FAULTS, *STACKS["dwarf"], "--raw-stacks", "-o", folder / "copies", program)
    perch("stat", "record", "-e", "page-faults:u,task-clock", "-o", folder / "counts", program)
    return folder


@pytest.fixture
def inputs(recordings):
    shutil.copytree(recordings, ".", dirs_exist_ok=True)


def stacks_in(perch, *flags):
    """The answer of a command that writes a recording to out: the samples that every run has."""
    def answer(_):
        done = perch("script", "-i", "out", "-F", "comm,period,ip,sym", *flags, status=None)
        return done.returncode, re.findall(rf"(?:.*\n\t)?.*{LEAF}.*(?:\n\t.*)*", done.stdout)
    return answer


@pytest.mark.parametrize("line", [
    "report -i plain --header --sort comm,dso,sym,srcline",
    "report -i compressed",
    "report -i copies --hierarchy",
    "report -i plain -D",
    "script -i dwarf --inline -F +srcline --show-mmap-events",
    "annotate -i plain -l",
    "diff plain fp",
    "evlist -v -i plain",
    "buildid-list -i plain",
    "flame -i dwarf --inline -o -",
    "flame -i dwarf --diff fp --format svg -o -",
    "export -i dwarf --format folded -o -",
    "export -i dwarf --format firefox -o -",
    "export -i dwarf --format speedscope -o -",
    "inject -i copies --unwind -b -z -o -",
    "inject -i fp --byte-order big --compat -o -",
    "help record",
    "completion bash",
])
def test_commands_that_read(survives, perch, inputs, line):
    assert survives(perch, line.split())


def test_export_to_a_compressed_file(survives, perch, inputs):
    answer = survives(perch, "export -i fp --format pprof -o out.gz".split(),
                      lambda _: gzip.decompress(Path("out.gz").read_bytes()))
    assert LEAF.encode() in answer


@pytest.mark.parametrize("stacks", ["plain", "dwarf"])
def test_record(survives, perch, program, stacks):
    """The names must be in the file: it is read without the program."""
    _, samples = survives(perch, ["record", *FAULTS, *STACKS[stacks], "-o", "out", program],
                          stacks_in(perch, "--symfs", "."))
    assert len(samples) == 6


def test_stat(survives, perch, program):
    answer = survives(perch, ["stat", "-x,", "-e", "{major-faults:u,alignment-faults:u},task-clock", program],
                      lambda run: re.sub(r"[\d.]+", "N", run.stderr))
    assert answer.count("\n") == 3


def test_stat_report(survives, perch, inputs):
    assert "page-faults" in survives(perch, ["stat", "report", "-i", "counts"], lambda run: run.stderr)


def test_the_header_of_a_recording(survives, perch, program):
    def header(_):
        return re.sub(r"\d+", "N", perch("report", "-i", "out", "--header-only", "-I", status=None).stdout)

    assert "sibling" in survives(perch, ["stat", "record", "-e", "page-faults:u", "-o", "out", program], header)


def test_attaching(survives, perch, program):
    def maps(_):
        return re.findall(r"r-xp \S*cat$", perch("script", "-i", "out", "--show-mmap-events").stdout, re.M)

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as idle:
        assert survives(perch, ["record", *FAULTS, "-o", "out", "-p", idle.pid, program], maps)


def test_the_browser(survives, perch, inputs):
    assert survives(perch, ["report", "-i", "plain"], lambda run: LEAF.encode() in run.stdout, keys=b"aqqq")


def test_self_checks(survives, perch):
    assert survives(perch, ["test", "group", "format-parser"])


def test_compressed_debug_information(survives, perch, build):
    binary = build("inlines.c", "-O2", "-g", "-gz")
    recording = sampled(binary, [functions(binary)["leaf"][0] + 16, sections(binary)[".plt"][0] + 16])
    assert b"inlines.c:" in survives(perch, ["script", "-i", recording, "--inline", "-F", "ip,sym,srcline"])


def test_names_of_the_kernel(survives, perch):
    start = 0xffffffff81000000
    Path("kallsyms").write_text(f"{start:x} T _text\n{start + 16:x} T one\n{start + 4096:x} T _etext\n")
    recording = Placed(release="1.0").map("[kernel.kallsyms]_text", start, 4096, start, mode=KERNEL)
    recording.sample(start + 20, mode=KERNEL).write("perf.data")
    assert b"one+0x4" in survives(perch, ["script", "--kallsyms", "kallsyms"])


def test_tracepoints(survives, perch, program, getppid):
    def calls(_):
        return perch("script", "-i", "out", "-F", "comm,event,trace", status=None).stdout

    assert getppid in survives(perch, ["record", "-e", f"{getppid}:u", "-m", "8", "-o", "out", program], calls)


def test_fields_of_tracepoints(survives, perch, program, privileged):
    perch("record", "-e", "sched:sched_process_exec", "-o", "perf.data", program)
    assert f"filename={program}".encode() in survives(perch, ["script", "-F", "event,trace"])


@pytest.mark.parametrize("line", ["list --details --unit cpu", "list --encode cpu/slots,cmask=1/ some.event",
                                  "stat -M ratio -x, --log-fd 1 true"])
def test_events_of_sysfs_and_of_a_vendor(survives, line):
    machine = Machine().pmu("cpu", 1, events={"slots": "event=2", "slots.scale": "0.5", "slots.unit": "halves"})
    machine.intel_table([{"EventName": "SOME.EVENT", "EventCode": "0x2", "BriefDescription": "Some"},
                         {"MetricName": "ratio", "MetricExpr": "SOME.EVENT / SOME.EVENT"}])
    assert survives(Tool(PERCH, machine.env), line.split(),
                    lambda run: re.sub(rb"[\d.]+,", b"N,", run.stdout))


def test_library_walks(survives, library, inputs):
    walk = library.program(EXAMPLES / "walk_stacks.c")
    assert LEAF.encode() in survives(walk, ["dwarf"])


def test_library_rewrites(survives, library, perch, inputs):
    trim = library.program(EXAMPLES / "trim_recording.c")
    _, samples = survives(trim, ["in_between", "dwarf", "out"], stacks_in(perch))
    assert len(samples) == 4


def test_library_samples(survives, library, program):
    sample = library.program(EXAMPLES / "sample_command.c")
    stacks = survives(sample, ["page-faults/period=1/u", program],
                      lambda run: re.findall(rf".*{LEAF}.*", run.stdout.decode()))
    assert len(stacks) == 6


def test_library_counts(survives, library):
    count = library.program(EXAMPLES / "count_region.c")
    assert survives(count, ["page-faults:u,task-clock"], lambda run: re.sub(rb" *\d+", b"N", run.stdout))
