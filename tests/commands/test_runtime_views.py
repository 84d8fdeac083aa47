"""Frames of Python, Java and JavaScript in every view but flame's page, against stacks that are known."""
import json
import re
from collections import Counter

import perf_file as pf
import pytest
from export_support import pprof_class, read_export, totals
from flame_support import HOSTILE_FUNCTION, SVG, Picture, rebuilt
from mixed_samples import FOLDER, Mixed, java, name_of, python
from report_support import FRAME_POINTERS, cells, report
from runtimes import stacks_of
from shaped_samples import Shaped
from small_recordings import runtimes
from terminal import Terminal

HIDE = "--hide-interpreter"
EACH_WAY = pytest.mark.parametrize("flags", [(), (HIDE,)], ids=["whole", "hidden"])
PARSE = python("parse").name
UNDEFINED = "[cut: runtime frames missing]"


@pytest.fixture(scope="module")
def profile_message(tmp_path_factory):
    return pprof_class(tmp_path_factory.mktemp("pprof"))


def stacks(perch, *flags, data="mixed.data"):
    return stacks_of(perch, "--no-inline", *flags, data=data)


def periods(perch, key, *flags):
    text = report(perch, "mixed.data", "--no-children", "-g", "none", "-F", "period", "-s", key, *flags)
    return {name.removeprefix("[.] "): int(period) for period, name in cells(text)}


@EACH_WAY
@pytest.mark.parametrize("form", ["folded", "pprof", "firefox", "speedscope"])
def test_exports_have_the_stacks_and_their_lines(perch, request, usual, form, flags):
    entries = read_export(perch, request, form, "mixed.data", "--no-inline", *flags)
    assert totals(entries, lambda entry: entry.names) == usual.expected(hidden=flags)
    calls = {frame[1:4] for frames, _ in usual.samples for frame in frames if frame[0] in (1, 2, 3)}
    if form in ("pprof", "firefox"):
        assert calls <= {(name, *place) for entry in entries for name, place in zip(entry.names, entry.places)}
    if form == "speedscope":
        frames = json.loads(perch("export", "--format", form, "-i", "mixed.data").stdout)["shared"]["frames"]
        assert {"name": PARSE, "file": f"{FOLDER}/jobs.py", "line": 20} in frames


def firefox_kinds(perch, path):
    whole = json.loads(perch("export", "--format", "firefox", "--no-inline", "-i", path).stdout)
    thread, = whole["threads"]
    functions = thread["funcTable"]
    return {thread["stringArray"][functions["name"][row]]: (whole["meta"]["categories"][category]["name"],
                                                            functions["isJS"][row])
            for row, category in zip(thread["frameTable"]["func"], thread["frameTable"]["category"])}


def test_firefox_has_a_category_for_each_language(perch, usual):
    assert {(name[:2], *kind) for name, kind in firefox_kinds(perch, "mixed.data").items() if len(name) > 7} == {
        ("py", "Python", True), ("or", "Java", True), ("js", "JavaScript", True), ("[c", "Cut stack", False)}


def test_go_is_known_by_its_runtime_and_its_c_is_not_go(perch, build):
    names = {b"main": b"runtime.goexit", b"alpha": b"example.com/app.(*T).Run", b"beta": b"in_c.part.0"}
    made = Shaped(build("fault_paths.c", *FRAME_POINTERS), rebuilt(build, b"go", names))
    assert firefox_kinds(perch, made.stack("main", "alpha", "beta").write()) == {
        "runtime.goexit": ("Go", False), "example.com/app.(*T).Run": ("Go", False), "in_c.part.0": ("User", False)}
    picture = Picture(perch("flame", "-i", "shaped.data", "--no-inline", "--format", "svg", "-o", "-").stdout)
    assert {"user", "Go"} <= set(picture.notes)


@EACH_WAY
def test_the_picture_has_the_stacks_and_a_legend(perch, usual, flags):
    picture = Picture(perch("flame", "-i", "mixed.data", "--no-inline", "--format", "svg", "-o", "-", *flags).stdout)
    expected = Counter()
    for names, period in usual.expected(hidden=flags).items():
        for depth in range(-1, len(names) + 1):
            expected[" > ".join(("all", "placed", *names)[:depth + 2])] += period
    assert {path: picture.weight(path) for path in picture.paths} == expected
    assert {"Python", "Java", "JavaScript"} <= set(picture.notes)
    assert {"Job.run:jobs.py", "deep", "render:app.js"} <= {text.text for text in picture.root.iter(SVG + "text")}


def test_report_sorts_by_line_file_and_language(perch, usual):
    assert periods(perch, "dso", HIDE) == {"[python]": 550, "[java]": 400, "[javascript]": 250, "vm": 150,
                                           "library": 100}
    lines = {"jobs.py:20": 300, "jobs.py:21": 200, "jobs.py:30": 50, "Worker.java:6": 400, "app.js:7": 250}
    assert lines.items() <= periods(perch, "srcline", HIDE).items()
    assert periods(perch, "srcfile", HIDE)["jobs.py"] == 550
    assert {f"{PARSE}:20": 300, f"{PARSE}:21": 200}.items() <= periods(perch, "symoff", HIDE).items()
    assert periods(perch, "symbol_size", HIDE)["unknown"] == 1200


def test_a_call_graph_by_address_keeps_lines_apart(perch, usual):
    text = report(perch, "mixed.data", "--no-children", "-s", "comm", "-g", "folded,0,caller,address,period", HIDE)
    assert re.findall(r"^(\d+) .*py::parse\S+ (\S+)$", text, re.M) == [("300", "jobs.py:20"), ("200", "jobs.py:21")]


@EACH_WAY
def test_a_function_has_its_callees_share(perch, usual, flags):
    rows = cells(report(perch, "mixed.data", "-g", "none", "-s", "sym", *flags))
    assert [f"{650 / 14.5:.2f}%", "0.00%", "[.] " + python("Job.run").name] in map(list, rows)


@pytest.mark.parametrize("option, value, period", [("-S", PARSE, 500), ("--dsos", "[python]", 550)])
def test_filters_choose_by_the_innermost_frame_that_is_shown(perch, usual, option, value, period):
    assert sum(stacks(perch, option, value, HIDE).values()) == period
    assert periods(perch, "comm", option, value, HIDE) == {"placed": period}
    for command in ("report", "--stdio"), ("script",):
        assert HIDE in perch(*command, "-i", "mixed.data", option, value).stderr


def test_script_has_perfs_layout(perch, usual):
    blocks = perch("script", "-i", "mixed.data", "--no-inline").stdout.strip().split("\n\n")
    frames = [re.findall(r"^\t *[0-9a-f]+ (\S+)\+0x[0-9a-f]+ \((\S+)\)$", block, re.M) for block in blocks]
    assert [len(each) for each in frames] == [block.count("\n") for block in blocks]
    assert [[name for name, _ in reversed(each)] for each in frames] == [
        [name for name in map(name_of, stack) if not name.startswith("[cut")] for stack, _ in usual.samples]
    assert (PARSE, "[python]") in frames[0]


def test_annotate_and_the_browser_say_that_there_is_no_machine_code(perch, usual):
    for name in PARSE, java("Worker.cold").name:
        done = perch("annotate", "--stdio", "-i", "mixed.data", name, status=None)
        assert "no machine code" in done.stdout + done.stderr
    with Terminal() as terminal:
        terminal.run(perch, "report", "-i", "mixed.data", "--no-children", "-s", "sym", HIDE)
        terminal.wait("(?s)py::parse.*q quit")
        assert "py::parse" in terminal.press("a", until="no machine code; --sort srcline")


def test_two_recordings_pair_by_name_whatever_their_numbers_and_lines(perch, build):
    """In a C function's name, ".cold" would be a compiler's suffix."""
    counts = {python("f"): (10, 30), java("Worker.cold"): (20, 20), java("Worker.cold.Path.run"): (70, 50)}
    for side, path in enumerate(["old.data", "new.data"]):
        made = Mixed(build("fault_paths.c", *FRAME_POINTERS))
        for call in list(counts)[::1 - 2 * side]:
            made.stack("vm:main", call._replace(line=side + 1), "vm:touch", period=counts[call][side])
        made.write(path)
    rows = re.findall(r"^ *([\d.]+)% +(?:(\S+)% )? *\[\.\] (\S+)",
                      perch("diff", "-s", "sym", HIDE, "old.data", "new.data").stdout, re.M)
    assert {name: (float(base), float(base) + float(change or 0)) for base, change, name in rows} == {
        call.name: pair for call, pair in counts.items()}
    picture = Picture(perch("flame", "--diff", "old.data", "-i", "new.data", HIDE, "--format", "svg", "-o", "-").stdout)
    for call, (before, after) in counts.items():
        assert picture.amounts(f"threads of any name > {call.name}") == f"{before} before, {after} after"


@EACH_WAY
def test_a_cut_of_a_recording_keeps_the_definitions_that_came_before(perch, mixed, flags):
    mixed.usual_stacks().usual_stacks().stack(*mixed.samples[0][0], tid=mixed.pid + 1).write()
    perch("inject", "-i", "mixed.data", "-o", "late.data", "--time", "0.0000075,0.0000145")
    assert stacks(perch, *flags, data="late.data") == mixed.expected(flags, slice(7, 14))
    perch("inject", "-i", "mixed.data", "-o", "one.data", "--tid", mixed.pid + 1)
    assert stacks(perch, *flags, data="one.data") == mixed.expected(flags, slice(14, None))
    for how in ("--pid", mixed.pid), ("-z",), ("--byte-order", pf.OTHER_ORDER), ("--unwind",):
        perch("inject", "-i", "mixed.data", "-o", "all.data", *how)
        assert stacks(perch, *flags, data="all.data") == mixed.expected(flags), how


@pytest.mark.threaded
@EACH_WAY
def test_any_number_of_workers_gives_the_same_bytes(perch, mixed, flags):
    mixed.random_stacks(6000, 5).write()
    assert stacks(perch, *flags) == mixed.expected(flags)
    for command in "report --stdio --no-inline", "flame --no-inline -o -", "script":
        runs = [perch(*command.split(), *flags, "-i", "mixed.data", env={"PERCH_WORKERS": str(count)})
                for count in (1, 2, 7, 64)]
        assert len({(done.stdout, done.stderr) for done in runs}) == 1, command


@pytest.mark.parametrize("language", [pf.PYTHON, pf.JAVA, pf.JAVASCRIPT, pf.GAP, 99])
def test_hostile_names_stay_text(perch, request, mixed, language):
    for name in HOSTILE_FUNCTION + b"\n", b"py::" + HOSTILE_FUNCTION * 40, b"js::", b"":
        mixed.stack("vm:main", pf.RuntimeCall(language, name, HOSTILE_FUNCTION + b"\n", 2**32 - 1), "vm:touch")
    mixed.write()
    for command in "report --stdio -s sym,srcline,symoff -g srcline", "script -F +srcline", "report --health":
        done = perch(*command.split(), "-i", "mixed.data", HIDE, binary=True)
        assert b"\x1b" not in done.stdout + done.stderr
    for form in "folded", "pprof", "firefox", "speedscope":
        assert sum(entry.weight for entry in read_export(perch, request, form, "mixed.data")) == 4
    assert Picture(perch("flame", "-i", "mixed.data", "--format", "svg", "-o", "-").stdout).weight("all") == 4
    assert "<script>document" not in perch("flame", "-i", "mixed.data", "-o", "-").stdout


FUNCTION = pf.leb128(pf.DEFINES_FUNCTION, pf.PYTHON) + b"f\0f.py\0"


@pytest.mark.parametrize("definitions, counts", [
    (b"", None), (FUNCTION + pf.leb128(pf.DEFINES_STACK, 1, 1, 0), (5, 5)),
    (pf.leb128(pf.DEFINES_STACK, 1, 1, 0), None), (FUNCTION + pf.leb128(pf.DEFINES_STACK, 0, 1, 0), None),
    (FUNCTION + pf.leb128(pf.DEFINES_STACK + 1, 1, 1, 0), None), (FUNCTION + b"\xff" * 40, None),
], ids=["none", "after lost ones", "no such function", "function 0", "no such parent", "endless number"])
def test_a_stack_whose_definition_is_damaged_is_marked_and_counted(perch, mixed, definitions, counts):
    mixed.define(definitions, counts).stack("vm:main", "vm:touch", period=3)
    mixed.records[-1] = pf.framed(pf.SAMPLE, mixed.records[-1][pf.HEADER.size:]
                                  + pf.words(pf.NATIVE, [pf.RUNTIME_STACK_TAG << 32 | 1]), pf.USER)
    mixed.write()
    assert stacks(perch, HIDE) == {(UNDEFINED, "main", "touch"): 3}
    assert re.search("1 of 1 stacks are cut.*missing or damaged", perch("report", "--stdio", "-i", "mixed.data").stderr)


def test_no_damage_to_a_definition_loses_a_sample(perch):
    made = runtimes()
    at = made.types().index(pf.EVENT_UPDATE, 3)
    sound = made.records[at]
    for byte in range(pf.HEADER.size + 16, len(sound)):
        for value in 0, 0x7f, 0xff:
            made.records[at] = sound[:byte] + bytes([value]) + sound[byte + 1:]
            assert sum(stacks(perch, HIDE, data=made.write()).values()) == 5
