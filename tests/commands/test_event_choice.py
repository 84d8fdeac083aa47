"""Every view joins an event's kinds of core, and opens on the same event."""
import gzip
import json
import re
from pathlib import Path

import pytest
from export_support import pprof_class, read_folded, totals
from mock_machine import Machine
from perf_file import GROUP_DESC
from report_support import FRAME_POINTERS, cells, report
from shaped_samples import CLOCK, FAULTS, Timed
from terminal import Subject, Terminal

ATOM, CORE = 10 << 32, 4 << 32
CYCLES = ("cpu_atom/cycles/P", 0, ATOM), ("cpu_core/cycles/P", 0, CORE)
FLAT = ("--no-children", "-g", "none", "-F", "period,sym")


@pytest.fixture(scope="module")
def program(build):
    return build("fault_paths.c", *FRAME_POINTERS)


def on_both(program, events=CYCLES, path="timed.data"):
    """alpha has 30 + 500 events, and beta 2000."""
    made = Timed(program, *events).hit(0, "alpha", 10, times=3).hit(1, "alpha", 100, times=5)
    return made.hit(1, "beta", 100, times=20).write(path)


def tables(perch, path, *flags):
    return re.findall(r"of events? '(.*)'.*\n# Event count \(approx.\): (\d+)", report(perch, path, *flags))


def folded(perch, path, *flags):
    text = perch("export", "--format", "folded", "-i", path, *flags, binary=True).stdout
    return totals(read_folded(text), lambda entry: entry.names[-1])


def picture(perch, path, *flags):
    return perch("flame", "-i", path, "--format", "svg", "-o", "-", *flags).stdout


@pytest.mark.parametrize("events, name", [
    (CYCLES, "cycles:P"),
    ((("cpu_atom/cycles:Pu/", 0, ATOM), ("cpu_core/cycles:Pu/", 0, CORE)), "cycles:Pu"),
    ((("cpu_atom/cycles,period=9/u", 0, ATOM), ("cpu_core/cycles,period=9/u", 0, CORE)), "cycles/period=9/u"),
    ((("cpu_atom/inst_retired.any/", 10, 0xc0), ("cpu_core/inst_retired.any/", 4, 0x100)), "inst_retired.any"),
    ((("armv8_cortex_a53/cycles/", 8, 17), ("armv8_cortex_a72/cycles/", 9, 17)), "cycles"),
    ((("mine", 0, ATOM), ("mine", 0, CORE)), "mine"),
])
def test_kinds_of_core_are_one_table(perch, program, events, name):
    path = on_both(program, events)
    assert tables(perch, path) == [(name, "2530")]
    assert cells(report(perch, path, *FLAT)) == [["2000", "[.] beta"], ["530", "[.] alpha"]]
    assert tables(perch, path, "--no-hybrid-merge") == [(events[0][0], "30"), (events[1][0], "2500")]


@pytest.mark.parametrize("events", [
    (("cpu_atom/cycles/u", 0, ATOM), ("cpu_core/cycles/k", 0, CORE)),
    (("cpu_atom/cycles/", 0, ATOM), ("cpu_core/instructions/", 0, CORE | 1)),
    (("cpu_core/cycles/", 0, CORE), ("cpu_core/cycles/", 0, CORE)),
    (("cycles", 0, 0), ("cycles", 0, 0)),
])
def test_other_events_stay_apart(perch, program, events):
    assert tables(perch, on_both(program, events)) == [(events[0][0], "30"), (events[1][0], "2500")]


def test_groups_join_member_by_member_and_give_metrics(perch, program):
    made = Timed(program, CYCLES[0], ("cpu_atom/instructions/P", 0, ATOM | 1),
                 CYCLES[1], ("cpu_core/instructions/P", 0, CORE | 1))
    made.set_sections({GROUP_DESC: [("{anon_group}", 0, 2), ("{anon_group}", 2, 2)]})
    for event, period in enumerate((100, 50, 300, 950)):
        made.hit(event, "alpha", period)
    path = made.write()
    assert tables(perch, path) == [("anon group { cycles:P, instructions:P }", "1400")]
    for metric, value in ("insn_per_cycle", "2.5"), ("x=cpu_atom@instructions@P / cpu_atom@cycles@P", "0.5"):
        assert any(cell.startswith(value) for cell in cells(report(perch, path, *FLAT, "-M", metric))[0])


def test_a_stream_joins_them_too(perch, program):
    stream = perch("inject", "-i", on_both(program), binary=True).stdout
    assert b"of event 'cycles:P'" in perch("report", "-i", "-", input=stream, binary=True).stdout


def test_export_joins_them_unless_one_is_named(perch, program):
    path = on_both(program)
    for flags in (), ("-e", "cycles"), ("-e", "cycles:P"):
        assert folded(perch, path, *flags) == {"alpha": 530, "beta": 2000}
    for name in "cpu_atom/cycles/", "cpu_atom/cycles/P":
        assert folded(perch, path, "-e", name) == {"alpha": 30}


def test_flame_joins_them_unless_one_is_named(perch, program):
    path = on_both(program)
    for flags in (), ("--show", "cycles"):
        assert re.search(r"alpha[^<]*\b530\b", picture(perch, path, *flags))
    assert "beta" not in picture(perch, path, "--show", "cpu_atom/cycles/P")


def test_runs_on_different_kinds_compare(perch, program):
    before = Timed(program, *CYCLES).hit(0, "alpha", 100, times=4).write("before.data")
    after = Timed(program, *CYCLES).hit(1, "alpha", 100, times=6).write("after.data")
    done = perch("diff", before, after)
    assert re.findall("# Event '(.*)'", done.stdout) == ["cycles:P"] and "not compared" not in done.stderr
    assert re.search(r"alpha +\+200 +\+50.0%", done.stdout)
    assert re.search(r"alpha[^<]*\b400\b[^<]*\b600\b", picture(perch, after, "--diff", before))


def test_annotate_joins_them(perch, program):
    text = perch("annotate", "--stdio", "-i", on_both(program), "alpha").stdout
    assert re.findall(r" for (\S+) \((\d+) samples", text) == [("cycles:P", "8")]


def test_script_names_the_kind_as_perf_does_unless_asked(perch, program):
    path = on_both(program)
    assert set(perch("script", "-i", path, "-F", "event").stdout.split()) == {f"{name}:" for name, _, _ in CYCLES}
    assert set(perch("script", "-i", path, "-F", "event", "--hybrid-merge").stdout.split()) == {"cycles:P:"}


@pytest.mark.parametrize("name, event", [("osp-hybrid-mmap-buildid-6.18", "cycles:Pu"),
                                         ("perfparser-hybrid-zstd-dwarf-6.6", "cycles:Pu"),
                                         ("quipper-hybrid-5.15", "cycles:ppp")])
def test_perfs_hybrid_recordings_give_the_sum_of_its_tables(perch, new_perf, shared, name, event):
    path = shared / f"corpus/{name}.data"
    total = sum(int(count) for _, count in tables(new_perf, path, "-g", "none"))
    assert tables(perch, path, "-g", "none") == [(event, str(total))]
    assert sum(folded(perch, path, "-e", "cycles").values()) == total


def test_top_joins_them(perch, build):
    """Both PMUs have the type of the kernel's software events."""
    machine, online = Machine(), Path("/sys/devices/system/cpu/online").read_text().strip()
    machine.write("sys/devices/system/cpu/online", online)
    for pmu in "cpu_core", "cpu_atom":
        machine.pmu(pmu, 1, events={"ticks": "event=2"}, cpus=online)
    subject = Subject(build("faults_to_order.c", *FRAME_POINTERS))
    top = perch.start("top", "-p", subject.pid, "-e", "ticks:u", "-d", "0.1", env=machine.env, stdout=-1)
    titles = (line for line in top.stdout if line.startswith("# Samples"))
    names = [re.search("'(.*)'", next(titles))[1] for _ in range(2)]
    top.kill()
    top.communicate()
    subject.end()
    assert names == ["ticks:u"] * 2


@pytest.mark.parametrize("clock_samples, fault_samples, main", [
    (50, 5, "cpu-clock"), (5, 50, "cpu-clock"), (100, 3000, "cpu-clock"), (4, 50, "page-faults"), (0, 1, "page-faults"),
])
def test_every_view_opens_on_the_first_event_that_is_not_minor(perch, program, tmp_path, clock_samples, fault_samples,
                                                               main):
    made = Timed(program, CLOCK, FAULTS).hit(1, "beta", times=fault_samples)
    path = made.hit(0, "alpha", times=clock_samples).write(tmp_path / "timed.data")
    assert ("alpha" in picture(perch, path)) == (main == "cpu-clock")

    def export(form):
        return perch("export", "--format", form, "-i", path, binary=True).stdout

    speedscope, firefox = json.loads(export("speedscope")), json.loads(export("firefox"))
    assert main in speedscope["profiles"][speedscope["activeProfileIndex"]]["name"]
    assert firefox["meta"]["initialSelectedThreads"] == [speedscope["activeProfileIndex"]]
    with Terminal() as terminal:
        terminal.run(perch, "report", "-i", path)
        assert f"of {main}" in terminal.wait(r"\? help  q quit")
    pprof = pprof_class(Path.cwd()).FromString(gzip.decompress(export("pprof")))
    assert pprof.string_table[pprof.default_sample_type] == main
