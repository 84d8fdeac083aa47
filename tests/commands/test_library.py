"""Programs built against the installed libperch get the known answers."""
import os
import re
from collections import Counter
from pathlib import Path

import pytest
from library_support import EXAMPLES, Library, output_of
from mixed_samples import FOLDER, Mixed, python
from mock_machine import Machine
from perf_file import DEFERRED, NATIVE, SAMPLE, WEIGHTS, PerfFile
from placed_samples import functions, sampled
from recorded import script_lines
from support import PROGRAMS, Tool, needs_linux

each_linkage = pytest.mark.parametrize("linkage", ["shared", "static"])
FAULTS = ["-e", "page-faults/period=1/u"]
PATHS = {"main;alpha;touch": 400, "main;beta;touch": 200, "main;beta;descend;descend;descend;touch": 100,
         "work;beta;touch": 80, "work;beta;descend;descend;descend;touch": 40}


@pytest.fixture(scope="module")
def faults(build):
    return build("fault_paths.c", "-O1", "-g", "-pthread")


@pytest.fixture(scope="module")
def framed_faults(build):
    return build("fault_paths.c", "-O1", "-g", "-pthread", "-fno-omit-frame-pointer")


@pytest.fixture
def editing(library):
    return library.program("library_editing.c")


def paths_in(folded):
    """How many stacks end in each of the program's paths to touch()."""
    path = re.compile(r".*;((?:main|work);(?:alpha|beta);.*touch)$")
    return Counter(found[1] for found in map(path.match, folded) if found)


def walked(library, path, linkage="shared"):
    """The frames of each sample, as the example prints them."""
    text = library.program(EXAMPLES / "walk_stacks.c", linkage)(path).stdout
    return [sample.split("\n\t")[1:] for sample in re.split(r"\n(?!\t)", text.strip())]


def folded(stacks):
    return [";".join(frame.split()[0] for frame in reversed(stack) if "(inlined)" not in frame) for stack in stacks]


def samples_of(path):
    return [record for record in PerfFile(path).records if record[0] == SAMPLE]


@each_linkage
def test_the_counting_example_sees_its_page_faults(library, linkage):
    text = library.program(EXAMPLES / "count_region.c", linkage)().stdout
    counts = {name: int(value) for value, name in re.findall(r"(\d+) (\S+) \(system call\)", text)}
    assert 100 <= counts["page-faults:u"] <= (1000 if library.sanitizing else 102)
    assert sum(counts.values()) > 1000 and len(counts) == 2


@pytest.mark.parametrize("check", ["regions", "threads", "options", "file_limit"])
def test_counting(library, check):
    assert library.program("library_counting.c")(check).stderr == ""


def test_the_callers_locale_changes_nothing_and_is_kept(library, tmp_path):
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("locales is not installed")
    output_of("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "commas")
    machine = Machine().pmu("soft", 1, events={"halves": "event=2", "halves.scale": "0.5"})
    env = {**machine.env, "LOCPATH": str(tmp_path), "LC_ALL": "commas", "ASAN_OPTIONS": "detect_leaks=0"}
    assert library.program("library_counting.c")("abroad", "soft/halves/u", env=env).stdout == "0,5\n"


def test_a_count_without_the_kernel_is_not_silent(library, unprivileged_perch):
    strict, heard = (Tool(library.program(source).path, prefix=unprivileged_perch.prefix)
                     for source in (EXAMPLES / "count_region.c", "library_counting.c"))
    assert "leaves out what happens in the kernel" in strict("page-faults", status=1).stderr
    assert re.match(r"warning: page-faults:u leaves out.*\npage-faults:u \d", heard("loops", "page-faults", 1).stdout)
    assert strict().stderr == ""


@pytest.mark.threaded
@each_linkage
def test_the_sampling_example_unwinds_every_path(library, faults, linkage):
    """All the samples fit in the buffer at once. Each CPU counts to the period by itself, so one is used."""
    example = library.program(EXAMPLES / "sample_command.c", linkage)
    done = example("page-faults/period=20,stack-size=4096/u", "taskset", "-c", min(os.sched_getaffinity(0)), faults)
    found = paths_in(line.removesuffix(" 20") for line in done.stdout.splitlines())
    assert found == pytest.approx({path: n // 20 for path, n in PATHS.items()}, abs=1), done.stderr


@pytest.mark.threaded
@pytest.mark.parametrize("check", ["own_process", "callback_is_not_sampled", "until_exit", "callback_fails",
                                   "refusals"])
def test_sampling(library, check):
    assert library.program("library_sampling.c", "static")(check).stderr == ""


@pytest.mark.threaded
def test_lost_samples_are_an_error_if_nobody_hears_warnings(library):
    text = library.program("library_sampling.c", "static")("overflow").stdout
    got, at_least, lost = re.match(r"(\d+) lost (at least )?(\d+) samples", text).groups()
    assert at_least or int(got) + int(lost) == 20000


@each_linkage
@pytest.mark.parametrize("recorder", ["perch", "old_perf"])
def test_the_walking_example_gives_inlined_functions_and_lines(request, library, faults, recorder, linkage):
    tool = request.getfixturevalue(recorder)
    tool("record", "-m", "8M", *FAULTS, "--call-graph", "dwarf,2048", "-o", "r.data", faults)
    stacks = walked(library, "r.data", linkage)
    assert paths_in(folded(stacks)) == PATHS
    source = PROGRAMS / "fault_paths.c"

    def place(text):
        return f"{source}:{source.read_text().partition(text)[0].count(chr(10)) + 1}"

    assert Counter(tuple(stack[:4]) for stack in stacks)[
        f"poke {place('the faulting line')} (inlined)", f"touch {place('poke(memory')}",
        f"through {place('touch(pages)')} (inlined)", f"alpha {place('through(pages)')}"] == 400


def test_the_walking_example_gives_the_frames_of_runtimes(library, faults):
    made = Mixed(faults).usual_stacks()
    stacks = walked(library, made.write())
    assert f"{python('parse').name} {FOLDER}/jobs.py:21" in stacks[1]
    assert [line.replace("[cut:", "[cut: frames unread]") for line in folded(stacks)] == [
        ";".join(names) for names in made.expected()]


@pytest.mark.parametrize("event", ["page-faults/period=3/u", "{page-faults/period=50/,minor-faults}:Su"])
def test_fields_are_those_that_perf_reads(perch, new_perf, editing, faults, event):
    perch("record", "-e", event, "--no-inherit", "-o", "r.data", faults)
    expected = [" ".join(line.split()) for line in new_perf(
        "script", "-i", "r.data", "--ns", "-F", "comm,pid,tid,time,period,event,ip").stdout.splitlines()]
    assert len(expected) > 10
    assert editing("list", "r.data").stdout.splitlines() == [re.sub(r"\.(\d{9}):", r"\1", line) for line in expected]


def test_a_binary_that_changed_after_the_recording_gives_no_names(library, faults):
    recording = sampled(faults, [functions(faults)["alpha"][0]], identity=faults.stat())
    walk = library.program(EXAMPLES / "walk_stacks.c")
    assert "alpha" in walk(recording).stdout
    os.utime(recording, (1, 1))
    done = walk(recording)
    assert "alpha" not in done.stdout and "replaced" in done.stderr


def test_a_cut_recording_is_not_silent(perch, editing, faults):
    perch("record", *FAULTS, "-o", "r.data", faults)
    assert editing("unheard", "r.data").stdout == ""
    os.truncate("r.data", PerfFile("r.data").data_at + 20000)
    heard = editing("list", "r.data")
    assert 100 < len(heard.stdout.splitlines()) < 820
    assert f"warning: {editing('unheard', 'r.data').stdout}" == heard.stderr.splitlines(keepends=True)[0]


@each_linkage
def test_the_trimming_example_writes_what_perf_reads(perch, old_perf, library, faults, linkage):
    perch("record", "-m", "8M", *FAULTS, "--call-graph", "dwarf,2048", "-o", "in.data", faults)
    library.program(EXAMPLES / "trim_recording.c", linkage)("descend", "in.data", "r.data")
    assert paths_in(folded(walked(library, "r.data"))) == {path: n for path, n in PATHS.items() if "descend" in path}
    lines = old_perf("script", "-i", "r.data", "-G", "-F", "pid,tid,ip,sym").stdout
    assert len(re.findall(r"(\d+)/\1 +\w+ touch\n", lines)) == 140


@pytest.mark.parametrize("flags", [[*FAULTS, "-g", "-d", "-R", "-W"], [*FAULTS, "--call-graph", "dwarf,512"],
                                   ["-e", "{page-faults/period=9/,minor-faults}:Su", "--no-inherit"]])
def test_a_rewrite_that_changes_nothing_keeps_every_record(old_perf, editing, faults, flags):
    old_perf("record", *flags, "-o", "in.data", faults)
    editing("same", "in.data", "out.data")
    assert len(samples_of("in.data")) > 50
    assert sorted(PerfFile("out.data").records) == sorted(PerfFile("in.data").records)


def test_changed_fields_reach_perf(perch, old_perf, each_perf, editing, framed_faults):
    perch("record", *FAULTS, "-g", "-d", "-P", "--sample-cpu", "-o", "in.data", framed_faults)
    editing("change", "in.data", "r.data")
    count = len(samples_of("in.data"))
    assert script_lines(each_perf, "period,addr", "-G") == [["3", f"{i + 1:x}"] for i in range(count)]
    assert script_lines(old_perf, "cpu") == [["[077]"]] * count  # 7.3 shows no CPU that the machine lacked
    chains = each_perf("script", "-i", "r.data", "--no-inline", "-F", "ip,sym").stdout
    assert len(re.findall(r"\n\s+\w+ touch\n\s+\w+ alpha\n\n", chains)) == 400


def test_a_weight_is_the_first_of_three(perch, editing, faults):
    perch("record", *FAULTS, "-W", "-o", "r.data", faults)
    file = PerfFile("r.data")
    file.records = [record[:-8] + WEIGHTS(NATIVE, (100, 7, 9)) if record[0] == SAMPLE else record
                    for record in file.records]
    file.write("in.data")
    editing("weigh", "in.data", "out.data")
    assert {record[-8:] for record in samples_of("out.data")} == {WEIGHTS(NATIVE, (50, 7, 9))}


def test_data_can_be_replaced(old_perf, editing, faults):
    old_perf("record", *FAULTS, "-R", "--call-graph", "dwarf,512", "-o", "in.data", faults)
    editing("scrub", "in.data", "r.data")
    count, dump = len(samples_of("in.data")), old_perf("script", "-i", "r.data", "-D").stdout
    assert dump.count("ustack: size 0") == Path("r.data").read_bytes().count(b"\x0c\0\0\0redacted\0\0\0\0") == count


def test_dropped_samples_take_their_counter_values_along(perch, each_perf, editing, faults):
    perch("record", "-e", "{page-faults/period=10/,minor-faults}:Su", "--no-inherit", "-o", "in.data", faults)
    editing("halve", "in.data", "r.data")
    before = script_lines(each_perf, "time,period,event", "--ns", path="in.data")
    times = list(dict.fromkeys(line[0] for line in before))
    assert len(times) > 50
    assert script_lines(each_perf, "time,period,event", "--ns") == [line for line in before if line[0] in times[::2]]


def test_deferred_chains_are_whole_in_a_rewrite(perch, library, editing, framed_faults):
    needs_linux(6, 19)
    if os.uname().machine != "x86_64":
        pytest.skip("only x86-64 defers call chains")
    perch("record", *FAULTS, "--call-graph", "fp,defer", "-o", "in.data", framed_faults)
    assert DEFERRED in PerfFile("in.data").types()
    editing("same", "in.data", "r.data")
    assert paths_in(folded(walked(library, "in.data"))) == paths_in(folded(walked(library, "r.data"))) == PATHS


def test_a_failed_rewrite_leaves_no_file(perch, editing, faults):
    perch("record", *FAULTS, "-o", "in.data", faults)
    editing("failures", "in.data", "out.data")
    assert os.listdir() == ["in.data"]


def test_a_hardware_counter_is_read_with_mrs_once_the_kernel_allows_it(arm64_sysroot, arm64_perch, guest, tmp_path):
    if not guest.is_at_least(5, 17):
        pytest.skip("before Linux 5.17, arm64 lets no program read a counter itself")
    library = Library(arm64_perch.parent, tmp_path / "stage", ("aarch64-linux-gnu-gcc", f"--sysroot={arm64_sysroot}"))
    output_of("aarch64-linux-gnu-strip", "-o", guest.dir / "counting",
              library.program("library_counting.c", "static").path)
    checks = f"""
        counting loops instructions:u,cycles:u 1 1000001 $long; echo
        counting loops {",".join(["instructions:u"] * 12)} 100000000; echo
        counting strangers
    """
    turns = {"read": 2_000_000, "direct": 2_200_000_000}  # the register has 32 bits
    parts = guest(f"long={turns['read'] + 1} {checks} sysctl -q -w kernel.perf_user_access=1\n"
                  f"long={turns['direct'] + 1} {checks}").stdout.strip().split("\n\n")
    assert len(parts) == 4
    for way, exact, crowded in zip(turns, parts[::2], parts[1::2]):
        rows = [line.split() for line in exact.splitlines()]
        assert [row[2:] for row in rows] == [["0", way]] * 6
        for event in (rows[0::2], rows[1::2]):
            empty, short, long = (int(row[1]) for row in event)
            assert empty < 1000 and short - empty == 2_000_000 and long - empty == 2 * turns[way]
        assert crowded.count("warning: instructions:u had no hardware counter") == 12
        # Each instruction takes a nanosecond there.
        for _, value, missed, _ in (line.split() for line in crowded.splitlines()[12:]):
            assert int(missed) > 5e7 and int(value) + int(missed) == pytest.approx(2e8, rel=0.02)
