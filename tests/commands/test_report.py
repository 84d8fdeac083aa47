"""perch report against ground truth: a program that takes a known number of faults along known paths."""
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from perf_file import CONTEXT_DEFERRED, CONTEXT_USER, SAMPLE, USER, PerfFile
from placed_samples import Placed, clocked
from report_support import EVERY_FAULT, FRAME_POINTERS, IN_TOUCH, body, cells, line_of, report
from shaped_samples import Shaped
from support import needs_linux

COUNTS = ("--no-children", "-g", "none", "-F", "sample")


@pytest.fixture(scope="module")
def program(build):
    return build("fault_paths.c", *FRAME_POINTERS)


@pytest.fixture(scope="module")
def record(perch, program, tmp_path_factory):
    def make(*flags, command=(program,)):
        path = tmp_path_factory.mktemp("recorded") / "perf.data"
        perch("record", "-m", "128", "-o", path, *flags, *command)
        return path

    return make


@pytest.fixture(scope="module")
def faults(record):
    return record(*EVERY_FAULT, "-g", "--sample-cpu")


def counts(perch, path, key, *args):
    return {name: int(count) for count, name in cells(report(perch, path, *COUNTS, "-s", key, *args))}


def own_functions(path):
    """Up to the function that libc calls, whose callers differ between versions."""
    return re.sub(r"^.*?\b(main|work)\b", r"\1", path)


def test_rows_count_each_threads_faults(perch, faults):
    assert counts(perch, faults, "sym")["[.] touch"] == 820
    assert counts(perch, faults, "comm", *IN_TOUCH) == {"fault_paths": 700, "work;er": 120}
    threads, processes = (counts(perch, faults, key, *IN_TOUCH) for key in ("pid", "tgid"))
    assert {name.split(":")[1]: count for name, count in threads.items()} == {"fault_paths": 700, "work;er": 120}
    assert processes == {max(threads, key=threads.get): 820}
    assert sum(counts(perch, faults, "cpu", *IN_TOUCH).values()) == 820


@pytest.mark.parametrize("order", ["caller", "callee"])
def test_children_count_recursion_once(perch, faults, order):
    rows = cells(report(perch, faults, "-g", f"none,{order}", "-s", "sym", *IN_TOUCH))
    children = {name[4:]: share for share, _, name in rows}
    expected = {"touch": 820, "poke (inlined)": 820, "main": 700, "beta": 420, "alpha": 400,
                "through (inlined)": 400, "descend": 140, "work": 120}
    assert {name: children[name] for name in expected} == {n: f"{100 * c / 820:.2f}%" for n, c in expected.items()}
    assert [name for _, own, name in rows if own != "0.00%"] == ["[.] touch"]


def folded(perch, path, *args, words=""):
    lines = body(report(perch, path, "--no-children", "-s", "dso", "-g", f"folded,0,caller,count{words}", *args))
    chains = [line.split(" ", 1) for line in lines if not line.startswith(" ")]
    return [(int(count), own_functions(chain)) for count, chain in chains]


def test_folded_paths_are_the_programs(perch, faults):
    assert folded(perch, faults, "--no-inline", *IN_TOUCH) == [
        (400, "main;alpha;touch"), (200, "main;beta;touch"), (100, "main;beta;descend;descend;descend;touch"),
        (80, "work;beta;touch"), (40, "work;beta;descend;descend;descend;touch")]
    assert folded(perch, faults, *IN_TOUCH)[0] == (400, "main;alpha;through (inlined);touch;poke (inlined)")


def test_dwarf_stacks_give_the_same_paths(perch, faults, record):
    unwound = record(*EVERY_FAULT, "--call-graph", "dwarf,2048", "-m", "1024")
    assert folded(perch, unwound, *IN_TOUCH)[0] == folded(perch, faults, *IN_TOUCH)[0]


def test_max_stack_and_ignore_callees_shorten_paths(perch, faults):
    assert folded(perch, faults, "--no-inline", "--max-stack", "2", *IN_TOUCH) == [
        (400, "alpha;touch"), (280, "beta;touch"), (140, "descend;touch")]
    assert counts(perch, faults, "sym", "--ignore-callees", "^(beta|descend)$", "--symbols", "touch,none") == {
        "[.] beta": 420, "[.] touch": 400}


def test_a_tree_is_cut_at_its_threshold(perch, faults):
    text = report(perch, faults, "--no-children", "--no-inline", "-s", "dso", "-g", "graph,20,callee,count", *IN_TOUCH)
    assert re.findall(r"--(\d+)--(\w+)", text) == [("400", "alpha"), ("280", "beta"), ("200", "main")]


def test_a_cut_stack_has_a_root_that_says_so(perch, record):
    short = record("-e", "page-faults/max-stack=3/u", "-c", "1", "-g")
    chains = [chain for _, chain in folded(perch, short, "--no-inline", *IN_TOUCH) if "descend" in chain]
    assert len(chains) == 1 and re.fullmatch(r"\[cut: [^;]+\];descend;descend;touch", chains[0])
    assert "[unknown]" not in report(perch, short, "-g", "none", "-s", "dso", *IN_TOUCH)


def test_source_lines(perch, faults):
    assert counts(perch, faults, "srcline", *IN_TOUCH) == {f"fault_paths.c:{line_of('the faulting line')}": 820}
    assert counts(perch, faults, "srcfile", *IN_TOUCH) == {"fault_paths.c": 820}
    [path] = counts(perch, faults, "srcfile", "--full-source-path", *IN_TOUCH)
    assert path.endswith("/programs/fault_paths.c")
    assert folded(perch, faults, *IN_TOUCH, words=",srcline")[0][1].endswith(
        f";poke fault_paths.c:{line_of('the faulting line')} (inlined)")


def test_parents(perch, faults):
    assert counts(perch, faults, "parent", "-p", "alpha|descend", *IN_TOUCH) == {
        "alpha": 400, "[other]": 280, "descend": 140}
    assert counts(perch, faults, "parent", "-p", "descend", "-x", *IN_TOUCH) == {"descend": 140}


@pytest.mark.parametrize("flags", [("--children",), ("--ignore-callees", "frame")])
def test_a_cut_stack_stays_under_its_own_thread_in_a_hierarchy(perch, program, flags):
    made = Shaped(program, events=[clocked("period", config=2)])
    other, beta = made.thread("other"), made.addresses["beta"]
    made.stack("main", "alpha", period=70)
    made.add(SAMPLE, USER, tid=other, period=30, ip=beta, callchain=[CONTEXT_USER, beta, CONTEXT_DEFERRED, 1])
    first, second = report(perch, made.write(), "-H", "-g", "none", *flags).split("other")
    assert "alpha" in first and "30.00%" not in first.rsplit("\n", 1)[0]
    assert re.search(r"30.00% +\[.\] beta", second)


def test_hierarchy_nests_totals(perch, faults):
    text = report(perch, faults, "-H", "-g", "none", "-F", "sample", "-s", "comm,parent", "-p", "alpha|beta", *IN_TOUCH)
    assert cells(text) == [
        ["700", "fault_paths"], ["400", "alpha"], ["300", "beta"], ["120", "work;er"], ["120", "beta"]]


def test_names_cannot_break_columns_folded_stacks_or_a_terminal(perch, program, record):
    hostile = "a;b,\x1b[2J"
    subprocess.run(["objcopy", f"--redefine-sym=touch={hostile}", "--strip-debug", program, "renamed"], check=True)
    path = record(*EVERY_FAULT, "-g", command=["./renamed"])
    assert "\x1b" not in report(perch, path)
    assert folded(perch, path)[0] == (400, "main;alpha;a:b,?[2J")
    rows = body(report(perch, path, "-g", "none", "-t", ","))
    assert {row.count(",") for row in rows} == {4}


@pytest.fixture(scope="module")
def group(perch, program, record):
    """On one CPU, as each CPU's last fault of a thread ends after the last sample there."""
    needs_linux(6, 12)
    return record("-e", "{page-faults,minor-faults}:uS", "-c", "1",
                  command=["taskset", "-c", min(os.sched_getaffinity(0)), program])


def test_a_group_is_side_by_side_unless_told_otherwise(perch, group):
    assert cells(report(perch, group, "-F", "period", "-s", "comm", *IN_TOUCH)) == [
        ["700", "700", "fault_paths"], ["120", "120", "work;er"]]
    assert report(perch, group).count("# Samples:") == 1
    assert report(perch, group, "--no-group").count("# Samples:") == 2


def test_metrics_are_computed_for_each_row_and_marked_when_rough(perch, record):
    path = record("-e", "page-faults/period=10/u,minor-faults/period=1/u", "--no-period")
    metrics = r"twice=2*minor\-faults,rough=page\-faults"
    text = report(perch, path, "-F", "sample", "-s", "comm", "-M", metrics, *IN_TOUCH)
    main, worker = cells(text)
    assert (main[2], worker[2]) == ("1400.000", "240.000")
    assert float(main[3]) == 10 * int(main[0]) and worker[3] == f"{10 * int(worker[0])}.000*"


def test_tracepoint_fields_and_switches(perch, privileged, record):
    script = """import os
for fd in 901, 902, 902, 903:
    if fd == 903: os.getsid(0)
    try: os.fchdir(fd)
    except OSError: pass"""
    path = record("-e", "syscalls:sys_enter_fchdir,syscalls:sys_enter_getsid", command=[sys.executable, "-c", script])

    def by_fd(*args):
        return [row for row in cells(report(perch, path, "-F", "sample", "-s", "fchdir.fd", *args)) if len(row) == 2]

    assert by_fd() == [["1", "901"], ["2", "902"], ["1", "903"]]
    assert by_fd("--switch-on", "syscalls:sys_enter_getsid") == [["1", "903"]]
    assert by_fd("--switch-off", "syscalls:sys_enter_getsid") == [["1", "901"], ["2", "902"]]
    assert cells(report(perch, path))[0] == ["50.00%", "fd: 0x00000386"]


@pytest.mark.threaded
def test_output_does_not_depend_on_the_number_of_cpus(perch, record):
    if not shutil.which("taskset"):
        pytest.skip("taskset is not installed")
    path = record("-e", "cpu-clock", "-F", "10000", "-g", command=["sh", "-c", "for i in $(seq 150); do ls /; done"])
    args = ("report", "--stdio", "--no-inline", "-i", path, "-s", "pid,sym", "-g", "fractal")
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *perch.command(*args)]
    assert subprocess.run(one_cpu, capture_output=True, check=True).stdout == perch(*args, binary=True).stdout


def test_a_pipe_reads_like_a_file(perch, program):
    stream = perch("record", "-o", "-", *EVERY_FAULT, program, binary=True).stdout
    text = perch("report", *COUNTS, "-s", "comm", *IN_TOUCH, input=stream, binary=True).stdout
    assert cells(text.decode()) == [["700", "fault_paths"], ["120", "work;er"]]


def test_colour_only_when_asked(perch, faults):
    plain, coloured = (report(perch, faults, *flags) for flags in ([], ["--stdio-color", "always"]))
    assert "\x1b" not in plain and coloured != plain and re.sub(r"\x1b\[\d*m", "", coloured) == plain


def test_a_failed_write_is_an_error(perch, faults):
    with open("/dev/full", "w") as full:
        assert "No space left" in perch("report", "-i", faults, stdout=full, status=1).stderr


@pytest.mark.parametrize("args, message", [
    ("--sort symbl", "did you mean 'symbol'"),
    ("--sort ,", "holds no key"),
    ("--sort typeoff", "not supported"),
    ("--sort symbol_from", "needs branches"),
    ("-b", "no branches"),
    ("--mem-mode", "no memory accesses"),
    ("--latency", "--switch-events"),
    ("-g sideways", "'sideways'"),
    ("-g graph,101", "'101'"),
    ("-p (", "no regular expression"),
    ("-t .", "not a dot"),
    ("-w 5,x", "'x'"),
    ("--percent-limit lots", "'lots'"),
    ("--time-quantum 3h", "'3h'"),
    ("--socket-filter 999", "no socket 999"),
    ("--switch-on nothing", "no event 'nothing'"),
    ("-M insn_per_cycle", "'instructions'"),
    ("--stitch-lbr", "not supported"),
])
def test_bad_requests_are_refused_in_one_line(perch, faults, args, message):
    done = perch("report", "-i", faults, *args.split(), status=None)
    assert done.returncode and not done.stdout and done.stderr.count("\n") == 1 and message in done.stderr


def test_a_key_with_nothing_behind_it_is_warned_of(perch, faults):
    assert "--all-cgroups" in perch("report", "-i", faults, "-s", "cgroup").stderr
    assert "record with -s" in perch("report", "-i", faults, "-T").stderr


def test_instructions_per_cycle_on_a_hardware_pmu(guest):
    guest.build("fault_paths.c", *FRAME_POINTERS)
    guest("""
        perch record -a -g -e '{cycles,instructions}:S' -c 200000 -o /tmp/perf.data ./fault_paths
        perch report -i /tmp/perf.data --no-children -g none -F period -s comm -M insn_per_cycle > $OUT/ours
        perf report -i /tmp/perf.data --stdio --group --no-children -g none -F period -s comm > $OUT/theirs
    """)
    ours, theirs = ([line.split() for line in body((guest.out / name).read_text())] for name in ("ours", "theirs"))
    [(cycles, instructions, ratio, _)] = [row for row in ours if row[-1] == "fault_paths"]
    assert [cycles, instructions, "fault_paths"] in theirs
    assert float(ratio.rstrip("*")) == pytest.approx(int(instructions) / int(cycles), abs=0.001)


@pytest.mark.parametrize("state, spoil", [
    ("whole", lambda raw, at: raw), ("unfinished", lambda raw, at: raw[:48] + bytes(8) + raw[56:at + 560]),
    ("cut", lambda raw, at: raw[:at + 100]), ("damaged", lambda raw, at: raw[:at + 6] + bytes(2) + raw[at + 8:])])
def test_health_tells_whether_the_recording_is_whole(perch, state, spoil):
    file = PerfFile(Placed().sample(*range(20)).write("perf.data"))
    Path("perf.data").write_bytes(spoil(file.raw, file.data_at + sum(map(len, file.records[:11]))))
    health = json.loads(perch("report", "--health", "-j").stdout)
    assert health["recording"] == state and health["samples"] >= 10
    assert re.match(f"Recording +{state}", perch("report", "--health").stdout)
