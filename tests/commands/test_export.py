"""perch export, against known counts, report, and the tools that read each format."""
import functools
import gzip
import json
import os
import pty
import re
import shutil
from collections import Counter
from pathlib import Path

import perf_file as pf
import pytest
from export_support import pprof_class, read_export, read_folded, totals
from flame_support import own_samples, record_faults, record_hostile
from report_support import EVERY_FAULT, FRAME_POINTERS, cells, line_of, report
from support import Tool

FORMATS = ["folded", "pprof", "firefox", "speedscope"]
each_format = pytest.mark.parametrize("form", FORMATS)
PATHS = {
    "fault_paths main alpha through touch poke": 400,
    "fault_paths main beta touch poke": 200,
    "fault_paths main beta descend descend descend touch poke": 100,
    "worker work beta touch poke": 80,
    "worker work beta descend descend descend touch poke": 40,
}


@pytest.fixture(scope="module")
def program(build):
    return build("fault_paths.c", *FRAME_POINTERS)


@pytest.fixture(scope="module")
def faults(perch, program, tmp_path_factory):
    return record_faults(perch, program, tmp_path_factory.mktemp("faults") / "faults.data")


@pytest.fixture(scope="module")
def two_events(perch, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("two") / "two.data"
    perch("record", "-m", "512", "-g", "-e", "page-faults/period=1/u,minor-faults/period=10/u", "-o", path, program)
    return path


@pytest.fixture(scope="module")
def profile_message(tmp_path_factory):
    return pprof_class(tmp_path_factory.mktemp("pprof"))


@pytest.fixture
def export(perch, request):
    return functools.partial(read_export, perch, request)


def known_paths(entries):
    def path(entry):
        start = min(i for i, name in enumerate(entry.names) if name in ("main", "work"))
        return " ".join((re.sub("[;:]", "", entry.comm), *entry.names[start:]))
    return totals((entry for entry in entries if "touch" in entry.names[-2:]), path)


def weight_of(entries):
    return sum(entry.weight for entry in entries)


def report_totals(perch, path, *flags):
    """Each event's samples and period."""
    text = report(perch, path, "--no-children", "--no-group", "--no-branch-stack", "-g", "none", "-F", "sample,period",
                  "-s", "comm", "-t", "\t", *flags)
    found = {}
    for table in text.split("# Samples: ")[1:]:
        rows = [line.split("\t") for line in table.splitlines()[1:] if line.strip() and line[0] != "#"]
        found[re.search(r"of event '(.*)'", table)[1]] = tuple(sum(int(row[i]) for row in rows) for i in (0, 1))
    return found


@each_format
def test_every_path_has_its_true_count_with_inlined_functions(export, faults, form):
    assert known_paths(export(form, faults)) == PATHS


@each_format
def test_totals_equal_reports(perch, export, faults, form):
    entries = export(form, faults, "--no-inline")
    own = totals(entries, lambda entry: entry.names[-1])
    assert {name: count for name, count in own.items() if not name.startswith("[unknown")} == own_samples(perch, faults)
    assert weight_of(entries) == report_totals(perch, faults)["page-faults:u"][1]


@pytest.mark.parametrize("form", ["pprof", "firefox"])
@pytest.mark.parametrize("flag, name, line", [("--inline", "poke", "the faulting line"),
                                              ("--no-inline", "touch", "poke(memory")])
def test_each_frame_has_its_own_functions_line(export, faults, form, flag, name, line):
    entries = [entry for entry in export(form, faults, flag) if entry.names[-1] == name]
    assert totals(entries, lambda entry: (Path(entry.places[-1][0]).name, entry.places[-1][1])) == {
        ("fault_paths.c", line_of(line)): 820}
    assert {entry.places[entry.names.index("alpha")][1] for entry in entries if "alpha" in entry.names} == {
        line_of("\tthrough(pages)")}


@pytest.mark.parametrize("form", FORMATS[1:])
def test_threads_stay_apart(perch, export, faults, form):
    rows = cells(report(perch, faults, "--no-children", "-g", "none", "-F", "sample", "-s", "pid"))
    assert totals(export(form, faults), lambda entry: entry.tid) == {
        int(thread.split(":")[0]): int(count) for count, thread in rows}


def test_firefox_has_each_samples_time(perch, export, faults):
    times = sorted(int(re.sub(r"\D", "", line)) for line in perch("script", "-i", faults, "-F", "time", "--ns")
                   .stdout.splitlines() if line.strip())
    assert sorted(round(entry.time * 1e6) for entry in export("firefox", faults)) == [t - times[0] for t in times]


@each_format
def test_filters_choose_samples(export, faults, form):
    assert weight_of(export(form, faults, "-S", "touch", "-c", "work;er")) == 120
    assert weight_of(export(form, faults, "-S", "touch", "-d", "fault_paths", "--time", "0%-100%")) == 820


@each_format
def test_an_empty_export_is_valid_and_warned_of(perch, export, faults, form):
    assert export(form, faults, "-c", "nobody") == []
    assert "no sample passed" in perch("export", "--format", form, "-i", faults, "-c", "nobody", "-o", "out").stderr


@each_format
def test_events_are_neither_mixed_nor_dropped(perch, export, two_events, form):
    entries = export(form, two_events, has_events=True)
    expected = report_totals(perch, two_events)
    assert len(expected) == 2
    assert totals(entries, lambda entry: entry.event) == {
        event: samples if form == "firefox" else period for event, (samples, period) in expected.items()}


def test_folded_says_that_events_are_roots_and_can_pick_one(perch, export, two_events):
    assert "choose one with -e" in perch("export", "--format", "folded", "-i", two_events).stderr
    minor, (samples, period) = max(report_totals(perch, two_events).items(), key=lambda item: "minor" in item[0])
    assert weight_of(export("folded", two_events, "-e", minor)) == period == 10 * samples
    assert weight_of(export("folded", two_events, "-e", minor, "--weight", "samples")) == samples
    assert minor in perch("export", "--format", "folded", "-i", two_events, "-e", "cycles", status=129).stderr


def test_an_event_recorded_twice_stays_two(perch, export, program):
    perch("record", "-m", "512", "-e", "page-faults:u", *EVERY_FAULT, "-o", "twice.data", program)
    entries = export("folded", "twice.data", "-S", "touch", has_events=True)
    assert totals(entries, lambda entry: entry.event) == {"page-faults:u": 820, "page-faults:u #2": 820}


@pytest.mark.parametrize("count, types", [(128, 256), (129, 4), (5000, 4)])
def test_pprof_keeps_any_number_of_events_apart(perch, export, profile_message, count, types):
    recording = pf.Recording(*(pf.Event("identifier ip tid period", id=n + 1) for n in range(count)), pid=7)
    for n in range(count):
        recording.add(pf.SAMPLE, pf.USER, event=n, ip=0x1000, period=n + 1)
    recording.name_events(*(f"e{n}" for n in range(count))).write()
    assert totals(export("pprof", "perf.data"), lambda entry: entry.event) == {f"e{n}": n + 1 for n in range(count)}

    profile = profile_message.FromString(gzip.decompress(perch("export", "--format", "pprof", binary=True).stdout))
    shown = [each.type for each in profile.sample_type].index(profile.default_sample_type)
    assert len(profile.sample_type) == types
    assert sum(sample.value[shown] for sample in profile.sample) == 1, "the view that opens mixes no events"
    assert any("-tagfocus" in profile.string_table[each] for each in profile.comment) == (types == 4)


@pytest.mark.threaded
@each_format
def test_long_and_short_tracks_are_whole_with_any_number_of_workers(perch, export, monkeypatch, form):
    recording, expected = pf.Recording(pf.Event("ip tid time period callchain", config=2), pid=7), Counter()
    for n in range(36000):  # two long tracks, of several pieces each, among forty short ones
        tid, depth = 10 + (n // 18 % 40 if n % 18 == 0 else 40 + n % 2), 1 + n % 5
        chain = [0x1000 + n * 7 % 4999 + level for level in range(depth)]
        recording.add(pf.SAMPLE, pf.USER, tid=tid, time=1000 + n, ip=chain[0], period=1 + n,
                      callchain=(pf.CONTEXT_USER, *chain))
        expected[f":{tid}"] += 1 + n
    recording.write()
    outputs = set()
    for workers in "1", "2", "7", "64":
        monkeypatch.setenv("PERCH_WORKERS", workers)
        outputs.add(perch("export", "--format", form, binary=True).stdout)
    assert len(outputs) == 1
    assert totals(export(form, "perf.data"), lambda entry: entry.comm) == expected


@each_format
def test_without_stacks_each_sample_has_its_place(perch, export, program, form):
    perch("record", "-m", "512", *EVERY_FAULT, "-o", "flat.data", program)
    assert totals(export(form, "flat.data"), lambda entry: entry.names)["touch", "poke"] == 820


@each_format
def test_a_cut_stack_has_a_root_that_says_why(perch, export, program, form):
    perch("record", "-m", "512", *EVERY_FAULT, "--call-graph", "dwarf,8", "-o", "cut.data", program)
    assert totals(export(form, "cut.data", "-S", "touch"), lambda entry: entry.names[0]) == {
        "[cut: copy too small]": 820}


def test_time_off_the_cpu_is_weighed_as_time(perch, export):
    perch("record", "--off-cpu", "-o", "sleep.data", "sleep", "0.2")
    _, period = report_totals(perch, "sleep.data")["offcpu-time"]
    assert weight_of(export("firefox", "sleep.data", "-e", "offcpu-time")) == pytest.approx(period / 1e6)
    whole = json.loads(perch("export", "--format", "speedscope", "-i", "sleep.data").stdout)
    assert {profile["unit"] for profile in whole["profiles"]} == {"nanoseconds"}


@each_format
def test_hostile_names_stay_one_name(perch, build, export, form):
    entries = [entry for entry in export(form, record_hostile(perch, build)) if entry.names[-1] == "touch"]
    name, = {entry.names[-2] for entry in entries if entry.names[-3] == "main"} - {"beta"}
    text = "</script><script>document.title='owned'</script><!--;\"'&amp;]]>\\"
    assert name == {"folded": text.replace(";", ":") + "?[31m?\uffff", "pprof": text + "?[31m?\uffff"}.get(
        form, text + "\x1b[31m\ufffd\uffff")
    assert weight_of(entries) == 820


@pytest.mark.parametrize("name, folded", [("a;b c", "a:b c"), ("# a\nb", "_ a?b"), ("pool 12", "pool_12")])
def test_a_thread_name_is_one_folded_frame(perch, export, program, name, folded):
    record_faults(perch, shutil.copy(program, Path(name).absolute()), "named.data")
    assert totals(export("folded", "named.data", "-S", "touch"), lambda entry: entry.comm) == {
        folded: 700, "work:er": 120}


@pytest.mark.parametrize("form", ["folded", "firefox", "speedscope"])
def test_a_file_is_gzipped_if_its_name_says_so(perch, faults, form):
    for name in ("out", "out.gz"):
        perch("export", "--format", form, "-i", faults, "-o", name)
    text = perch("export", "--format", form, "-i", faults, "-o", "-", binary=True).stdout
    assert Path("out").read_bytes() == gzip.decompress(Path("out.gz").read_bytes()) == text


def test_a_stream_is_read(perch, program):
    stream = perch("record", "-m", "512", *EVERY_FAULT, "-g", "-o", "-", program, binary=True).stdout
    folded = perch("export", "--format", "folded", "-e", "page-faults", input=stream, binary=True).stdout
    assert known_paths(read_folded(folded)) == PATHS


def test_mistakes_are_named(perch, faults):
    assert "--format folded, pprof" in perch("export", "-i", faults, status=129).stderr
    assert "not 'svg'" in perch("export", "--format", "svg", status=129).stderr
    screen, terminal = pty.openpty()
    assert "give -o" in perch("export", "--format", "pprof", "-i", faults, stdout=terminal, status=129).stderr
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("name", ["quipper-callgraph-3.8", "quipper-busy-6events-3.4", "quipper-hybrid-5.15",
                                  "hotspot-leader-sampling-format-lost-6.6", "perfparser-lbr-callstack-5.4",
                                  "perfparser-offcpu-zstd-dwarf-5.18", "quipper-pipe-hw-and-sw-3.4"])
def test_other_machines_recordings_keep_every_sample(perch, export, shared, name):
    path = shared / "corpus" / f"{name}.data"
    expected = report_totals(perch, path)
    for form in ("pprof", "speedscope"):
        entries = export(form, path)
        samples = totals(entries, lambda entry: entry.event, lambda entry: entry.samples)
        assert {event: (samples[event], period)
                for event, period in totals(entries, lambda entry: entry.event).items()} == expected
    assert len(export("firefox", path)) == sum(samples for samples, _ in expected.values())
    assert weight_of(export("folded", path)) == sum(period for _, period in expected.values())


def test_pprof_reads_it(perch, two_events):
    if not shutil.which("go"):
        pytest.skip("Go, which brings pprof, is not installed")
    perch("export", "--format", "pprof", "-i", two_events, "-o", "out.pb.gz")
    top = Tool("go")("tool", "pprof", "-top", "-focus=touch", "-tagfocus=comm=work;er", "out.pb.gz")
    row = re.compile(r"(\d+) +\S+% +\S+% +(\d+) +\S+% +(\w+)")
    rows = {name: (own, whole) for own, whole, name in row.findall(top.stdout)}
    assert "File: fault_paths" in top.stdout and "Type: page-faults" in top.stdout and top.stderr == ""
    assert (rows["poke"], rows["descend"], rows["beta"]) == (("120", "120"), ("0", "40"), ("0", "120"))


def node_package(name):
    folder = Path(os.environ.get("PERCH_TEST_NODE_MODULES", "node_modules")) / name
    if not folder.is_dir():
        pytest.skip(f"PERCH_TEST_NODE_MODULES does not name a folder that has the npm package {name}")
    return folder


def test_speedscopes_schema_accepts_it(perch, two_events):
    schema = json.loads((node_package("speedscope") / "dist/release/file-format-schema.json").read_text())
    jsonschema = pytest.importorskip("jsonschema", reason="python3-jsonschema is not installed")
    whole = json.loads(perch("export", "--format", "speedscope", "-i", two_events).stdout)
    jsonschema.validate(whole, schema)
    assert len(whole["profiles"]) >= 4


def test_the_firefox_profiler_reads_it(perch, faults, tmp_path_factory):
    binary = node_package("@firefox-devtools/profiler-cli").parents[1] / ".bin/profiler-cli"
    viewer = Tool(binary, {"PROFILER_CLI_SESSION_DIR": str(tmp_path_factory.mktemp("s")),
                           "PROFILER_CLI_NO_SYMBOLICATE": "1"})
    perch("export", "--format", "firefox", "-i", faults, "-S", "touch", "-c", "work;er", "-o", "out.json.gz")
    try:
        viewer("load", "out.json.gz", status=None)  # on a busy machine it stops waiting, but goes on loading
        functions = json.loads(viewer("thread", "functions", "--json").stdout)["functions"]
    finally:
        viewer("stop", "--all")
    found = Counter({each["name"]: each["totalSamples"] for each in functions})
    assert (found["poke"], found["descend"], found["beta"]) == (120, 40, 120)
