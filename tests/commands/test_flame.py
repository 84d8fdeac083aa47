"""perch flame's command line and its picture, against a program that takes a known number of faults."""
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from flame_support import Picture, own_samples, record_faults, record_hostile, record_two_builds
from report_support import EVERY_FAULT, FRAME_POINTERS, cells, report
from shaped_samples import NAMES, Shaped


@pytest.fixture(scope="module")
def program(build):
    return build("fault_paths.c", *FRAME_POINTERS)


@pytest.fixture(scope="module")
def faults(perch, program, tmp_path_factory):
    return record_faults(perch, program, tmp_path_factory.mktemp("recorded") / "perf.data")


def draw(perch, *args, **options):
    return Picture(perch("flame", "--format", "svg", "-o", "-", *args, **options).stdout)


def test_boxes_have_the_known_counts_and_widths(perch, faults):
    picture = draw(perch, "-i", faults)
    known = {"main > alpha > through > touch > poke": 400, "main > beta > touch > poke": 200,
             "main > beta > descend > descend > descend > touch > poke": 100, "work > beta > touch > poke": 80}
    assert {path: picture.weight(path) for path in known} == known
    for path, count in known.items():
        assert picture.boxes[picture.path(path)][0] == pytest.approx(1180 * count / picture.weight("all"), abs=1)
    assert picture.path("work > beta").startswith("all > work;er > ")
    assert not any("poke" in path for path in draw(perch, "-i", faults, "--no-inline").paths)


def test_inverted_boxes_have_reports_counts(perch, faults):
    picture, counts = draw(perch, "-i", faults, "--inverted", "--no-inline"), own_samples(perch, faults)
    names = [name[4:] for _, name in cells(report(perch, faults, "--no-children", "-g", "none", "-s", "sym"))]
    counts = {name: count for name, count in counts.items() if names.count(name) == 1}  # the loader has namesakes
    assert {name: picture.weight(f"all > {name}") for name in counts} == counts
    assert picture.weight("all > touch > descend") == 140


@pytest.mark.threaded
def test_many_deep_stacks_keep_their_counts(perch, build):
    record_faults(perch, build("many_paths.c", *FRAME_POINTERS), "perf.data")
    perch("record", *EVERY_FAULT, "-m", "1024", "-g", "-o", "five.data", "sh", "-c",
          'for i in 1 2 3 4 5; do "$0"; done', build("many_paths.c", *FRAME_POINTERS))
    assert draw(perch, "--inverted").weight("all > touch > left > right > left") == 512
    picture = draw(perch, "--inverted", "-i", "five.data")
    assert picture.weight("all > touch") == own_samples(perch, "five.data")["touch"]


def test_it_reads_perfs_recordings_and_pipes(perch, each_perf, program):
    stream = each_perf("record", *EVERY_FAULT, "-g", "-o", "-", program, binary=True).stdout
    assert draw(perch, "-i", "-", input=stream, binary=True).weight("alpha > through > touch > poke") == 400


def test_threads_can_be_chosen(perch, faults):
    tid = perch("script", "-i", faults, "-c", "work;er", "-F", "tid").stdout.split()[0]
    for flags in (("--comms", "work;er"), ("--tid", tid)):
        assert draw(perch, "-i", faults, "--inverted", *flags).weight("all > poke") == 120


def test_functions_and_binaries_can_be_chosen(perch, faults, program):
    counts = own_samples(perch, faults)
    assert draw(perch, "-i", faults, "--symbols", "touch").weight("all") == counts["touch"]
    hits = perch("script", "-i", faults, "--dsos", Path(program).name, "-F", "tid").stdout.split()
    assert draw(perch, "-i", faults, "--dsos", Path(program).name).weight("all") == len(hits) < sum(counts.values())


def test_events_can_be_chosen(perch, program):
    record_faults(perch, program, "perf.data", "-e", "minor-faults/period=10/u")
    assert "--show chooses another" in perch("flame", "-o", "first.SVG").stderr
    assert Picture(Path("first.SVG").read_text()).weight("main > alpha") >= 400
    assert "minor-faults" in draw(perch, "--show", "minor-faults/period=10/").notes[0]
    assert "choose from page-faults" in perch("flame", "--show", "cycles", status=1).stderr


def test_a_command_is_recorded_with_whole_stacks_and_leaves_only_the_graph(perch, build):
    optimised = build("fault_paths.c", "-O1", "-g", "-fomit-frame-pointer", "-pthread")
    assert "wrote out.svg" in perch("flame", *EVERY_FAULT, "-m", "64M", "-o", "out.svg", optimised).stderr
    assert os.listdir() == ["out.svg"]
    picture = Picture(Path("out.svg").read_text())
    assert picture.weight("main > beta > descend > descend > descend > touch > poke") == 100
    assert picture.path("main").startswith("all > fault_paths > _start > ")


def test_the_recording_can_be_kept(perch, program):
    picture = draw(perch, *EVERY_FAULT, "-g", "--keep", "kept.data", program)
    assert picture.paths == draw(perch, "-i", "kept.data").paths


def test_a_commands_status_and_output_are_passed_on(perch):
    done = perch("flame", *EVERY_FAULT, "-g", "-o", "-", "sh", "-c", "echo spoken; exit 7", status=7)
    assert done.stdout.startswith("<!doctype html>") and "spoken\n" in done.stderr


def test_an_interrupted_recording_is_drawn(perch):
    script = "import os, time; os.kill(os.getppid(), 2); time.sleep(60)"
    perch("flame", *EVERY_FAULT, "-g", "-o", "out.svg", sys.executable, "-c", script, status=-signal.SIGINT)
    assert Picture(Path("out.svg").read_text()).weight("all") > 100


def test_cut_stacks_have_a_root_of_their_own_and_a_warning(perch, build):
    picture = draw(perch, "-g", build("deep.c", *FRAME_POINTERS), 200, 100)
    assert picture.path("[cut: kernel depth limit]") == "all > deep > [cut: kernel depth limit]"
    assert any("stacks are cut" in note for note in picture.notes)


@pytest.mark.parametrize("callerless, marked", [(42, 42), (19, 0)])
def test_stacks_that_the_warning_counts_as_cut_are_marked(perch, program, callerless, marked):
    shaped = Shaped(program)
    for i in range(100):
        shaped.stack(*["main", "alpha"][i < callerless:])
    picture = draw(perch, "-i", shaped.write())
    counted = sum(int(count) for count in re.findall(r"(\d+) of 100 stacks are cut", " ".join(picture.notes)))
    assert counted == sum(picture.weight(path) for path in picture.paths if re.search(r"\[cut: .*]$", path)) == marked
    assert not marked or picture.notes[-1].endswith("build with -fno-omit-frame-pointer")


def test_the_title_is_the_process_and_not_a_thread_or_the_timing_command(perch, program):
    shaped = Shaped(program)
    shaped.stack("main", "alpha").random_stacks(9, 2, tid=shaped.thread("worker"))
    assert draw(perch, "-i", shaped.write()).notes[0].startswith("placed\u2003")
    # It faults for as long as it lives, and says when it has its name.
    script = "import mmap\nprint(flush=True)\nwhile True: mmap.mmap(-1, 1).write(b'x')"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as target:
        try:
            target.stdout.readline()
            wait = 'n() { cut -d" " -f10 /proc/$0/stat; }; end=$(($(n) + 100)); while [ $(n) -lt $end ]; do :; done'
            picture = draw(perch, *EVERY_FAULT, "-g", "-p", target.pid, "sh", "-c", wait, target.pid)
        finally:
            target.kill()
    assert picture.notes[0].startswith(Path(sys.executable).name + "\u2003")


def test_a_recording_without_stacks_is_flat_and_says_so(perch, program):
    perch("record", *EVERY_FAULT, "-o", "perf.data", program)
    picture = draw(perch)
    assert picture.weight("all > fault_paths > touch > poke") == 700
    assert any("no call stacks" in note for note in picture.notes)


def test_hostile_names_stay_text(perch, build):
    picture = draw(perch, "-i", record_hostile(perch, build), "--title", "<b>&")
    name = "</script><script>document.title='owned'</script><!--;\"'&amp;]]>\\\ufffd[31m\ufffd\ufffd"
    assert picture.weight(f"main > {name} > touch") == 400
    assert picture.path(name).startswith("all > <img src=x>;\"\ufffd > ")
    assert picture.notes[0].startswith("<b>&")
    tags = {each.tag.split("}")[1] for each in picture.root.iter()}
    assert tags == {"svg", "style", "rect", "title", "text", "tspan"}


def test_a_comparison_matches_names_and_shows_what_vanished(perch, build):
    record_two_builds(perch, build)
    picture = draw(perch, "--diff", "old.data", "-i", "new.data")
    assert picture.amounts("main > beta > touch") == "200 before, 200 after"
    assert picture.amounts("main > alpha > touch") == "400 before, 0 after"
    assert picture.amounts("main > omega > touch") == "0 before, 400 after"
    gone, new = (picture.boxes[picture.path(f"{name} > touch")] for name in ("alpha", "omega"))
    assert gone[0] == new[0] > 100 and gone[1].startswith("hsl(212,") and new[1].startswith("hsl(4,")


@pytest.mark.parametrize("after, flags, hues", [
    ((300, 300, 300, 300, 500), (), (220, 220, 220, 220, 4)),
    ((300, 300, 300, 300, 500), ("--no-shares",), (4, 4, 4, 4, 4)),
    ((50, 50, 50, 50, 20), (), (220, 220, 220, 220, 212)),
    ((100, 100, 100, 100, 900), (), (220, 220, 220, 220, 4)),
    ((100, 100, 100, 100, 900), ("--shares",), (212, 212, 212, 212, 4)),
], ids=["longer", "longer-by-amount", "shorter", "regression", "regression-by-share"])
def test_only_what_changed_has_a_colour_whatever_the_runs_lengths(perch, program, after, flags, hues):
    for path, counts in ("old.data", [100] * 5), ("new.data", after):
        shaped = Shaped(program)
        for name, count in zip(NAMES, counts):
            for _ in range(count):
                shaped.stack("main", name, period=1000)
        shaped.write(path)
    picture = draw(perch, "--diff", "old.data", "-i", "new.data", *flags)
    assert tuple(int(re.search(r"\d+", picture.boxes[picture.path(name)][1])[0]) for name in NAMES[:5]) == hues


@pytest.mark.parametrize("base, other", [("user.data", "both.data"), ("both.data", "user.data")])
def test_a_comparison_leaves_out_the_kernel_if_one_side_could_not_see_it(perch, privileged, base, other):
    """read() takes a fault in the kernel for each page of its buffer."""
    command = ("-c", "1", "-m", "512", "-g", "dd", "if=/dev/zero", "of=/dev/null", "bs=512K", "count=1")
    perch("record", "-o", "user.data", "-e", "page-faults:u", *command)
    perch("record", "-o", "both.data", "-e", "page-faults", *command)
    picture, counts = draw(perch, "--diff", base, "-i", other), {}
    for path in base, other:
        addresses = perch("script", "-i", path, "-G", "-F", "ip").stdout.split()
        counts[path] = sum(int(address, 16) < 2**63 for address in addresses)
    assert picture.amounts("all") == f"{counts[base]} before, {counts[other]} after"
    assert any("only one recording sampled the kernel" in note for note in picture.notes)


def test_a_comparison_takes_either_clock_and_inlines_on_request(perch, build):
    command = ("-g", build("deep.c", *FRAME_POINTERS), 1, 50)
    perch("record", "-e", "cpu-clock:u", "-o", "old.data", *command)
    assert not any("turn" in path for path in draw(perch, "--diff", "old.data", "-e", "task-clock", *command).paths)
    amounts = draw(perch, "--diff", "old.data", "--inline", "-e", "task-clock", *command).amounts("bottom > turn")
    assert re.fullmatch(r"[1-9][\d.]* ms before, [1-9][\d.]* ms after", amounts)


def test_a_comparison_needs_an_event_in_common(perch, faults, program):
    perch("record", "-e", "minor-faults:u", "-c", "1", "-g", "-o", "perf.data", program)
    assert "no event in common" in perch("flame", "--diff", faults, status=1).stderr


@pytest.mark.parametrize("args, status, message", [
    (("-i", "missing.data"), 1, "missing.data"),
    (("-i", "perf.data", "touch", "ran"), 129, "-i reads a recording"),
    (("perf.data",), 129, "name a recording with -i"),
    (("-F", "99"), 129, "an option for recording"),
    (("--keep", "kept.data"), 129, "an option for recording"),
    (("--shares",), 129, "for a comparison"),
    (("-e", "page-faults"), 129, "--show"),
    (("--format", "png"), 129, "html or svg"),
    (("-o", "graph.PNG", "touch", "ran"), 129, "cannot be written as PNG"),
    (("--page-limit", "lots"), 129, "a size such as"),
    (("-o", "perf.data"), 1, "would destroy the recording"),
    (("-o", "no/such/folder.html", "touch", "ran"), 1, "cannot write"),
    (("--diff", "missing.data", "touch", "ran"), 1, "cannot read the base"),
    (("--comms", "nobody"), 1, "no samples to draw"),
    (("--wall",), 1, "record with --off-cpu"),
    (("./no-such-program",), None, "no-such-program"),
])
def test_a_failure_says_why_and_changes_nothing(perch, faults, args, status, message):
    files = {"perf.data": faults.read_bytes(), "flame.html": b"older"}
    for name, contents in files.items():
        Path(name).write_bytes(contents)
    done = perch("flame", *args, status=status)
    assert done.returncode and message in done.stderr
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == files
