"""No output takes the place of an input, a program or a recording, and no two writers share a file."""
import bz2
import gzip
import lzma
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from placed_samples import Placed
from support import Tool

FAULTS = ("-e", "page-faults:u")
RAN = ("touch", "ran")
# Each has OUT for its output. Those that run a command have it last.
RESULTS = {
    "export": ("export", "--format", "folded", "-i", "in.data", "-o", "OUT"),
    "flame-reading": ("flame", "-i", "in.data", "-o", "OUT"),
    "flame": ("flame", *FAULTS, "-c", 1, "-g", "-o", "OUT", *RAN),
    "list": ("list", "-o", "OUT", "sw"),
    "stat": ("stat", *FAULTS, "-o", "OUT", *RAN),
    "stat-append": ("stat", *FAULTS, "--append", "-o", "OUT", *RAN),
    "stat-report": ("stat", "-o", "OUT", "report", "-i", "counts.data"),
}
RECORDINGS = {
    "record": ("record", *FAULTS, "-o", "OUT", *RAN),
    "record-switching": ("record", *FAULTS, "--switch-output", "-o", "OUT", *RAN),
    "stat-record": ("stat", "record", *FAULTS, "-o", "OUT", *RAN),
    "flame-keep": ("flame", *FAULTS, "-c", 1, "-g", "--keep", "OUT", *RAN),
    "inject": ("inject", "-i", "in.data", "-o", "OUT"),
}
WRITERS = RESULTS | RECORDINGS
RUNNERS = [name for name, words in WRITERS.items() if words[-2:] == RAN]


@pytest.fixture(scope="module")
def counts(perch, tmp_path_factory):
    path = tmp_path_factory.mktemp("counts") / "counts.data"
    perch("stat", "record", *FAULTS, "-o", path, "true")
    return path


@pytest.fixture(autouse=True)
def inputs(own_folder, counts):
    Placed().sample(1, 2, 3).write("in.data")
    shutil.copy(counts, "counts.data")


def writing(writer, output, command=RAN):
    words = [output if word == "OUT" else word for word in WRITERS[writer]]
    return (*words[:-2], *command) if writer in RUNNERS else words


def files():
    return {path: (path.lstat().st_ino, path.read_bytes()) for path in Path().rglob("*") if path.is_file()}


def refusal(perch, *words, **options):
    """The error of a run that changed no file, and so did not start its command."""
    before = files()
    error = perch(*words, status=1, **options).stderr
    assert files() == before
    return error


def names_of(path):
    os.link(path, "hard")
    os.symlink(path, "soft")
    return path, "hard", "soft"


@contextmanager
def running(perch, writer, output):
    """The writer's command has started, and lasts until the block ends."""
    with perch.start(*writing(writer, output, ("sh", "-c", "echo; exec cat")), stdin=subprocess.PIPE,
                     stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == "\n", process.stderr.read()
        yield process
        process.error = process.communicate()[1]


@pytest.mark.parametrize("writer", RESULTS)
def test_a_result_does_not_replace_a_recording(perch, writer):
    shutil.copy("in.data", "other.data")
    for name in *names_of("other.data"), "in.data", "counts.data":
        assert "would destroy the recording" in refusal(perch, *writing(writer, name))


@pytest.mark.parametrize("writer", WRITERS)
def test_no_output_replaces_a_program(perch, writer):
    shutil.copy(shutil.which("true"), "program")
    Path("script").write_text("#!/bin/sh\n")
    for name in *names_of("program"), "script":
        assert "would destroy the program" in refusal(perch, *writing(writer, name))


@pytest.mark.parametrize("writer", RUNNERS)
def test_no_output_replaces_what_the_command_reads(perch, writer):
    Path("work.py").write_text("precious")
    for name, command in zip(names_of("work.py"), [("cat", "work.py"), ("dd", "if=work.py"), ("cat", "./soft")]):
        assert "same file as the input" in refusal(perch, *writing(writer, name, command))
    with open("work.py") as source:
        assert "/dev/stdin" in refusal(perch, *writing(writer, "hard"), stdin=source)


@pytest.mark.parametrize("command", [("sh", "-c", "sort <work.py|wc"), ("--compare", "cat work.py", "true"),
                                     ("--pre", "cat work.py", *RAN), ("--post", "cat link", *RAN),
                                     ("grep", "-fwork.py", "x"), ("echo", "@link"), ("echo", "file://work.py")])
def test_shell_lines_and_parts_of_words_name_inputs_too(perch, command):
    Path("work.py").write_text("precious")
    os.symlink("work.py", "link")
    assert "same file as the input" in refusal(perch, *writing("stat", "work.py", command))


@pytest.mark.parametrize("writer", sorted(set(RUNNERS) & set(RECORDINGS)))
def test_a_command_that_cannot_be_run_pushes_no_recording_out(perch, writer):
    for name in "out", "out.old":
        shutil.copy("in.data", name)
    before = files()
    assert "cannot run" in perch(*writing(writer, "out", ("./typo",)), status=None).stderr
    assert files() == before


def test_a_bare_word_counts_as_an_input_only_where_the_file_would_be_lost(perch):
    Path("test").write_text("precious")
    assert "input 'test'" in refusal(perch, *writing("stat", "test", ("cat", "test")))
    for writer in "stat-append", "record":
        perch(*writing(writer, "test", ("echo", "test")))
    assert Path("test.old").read_text().startswith("precious# started on")


@pytest.mark.parametrize("name, words", [
    ("1000", ("echo", "1000")), ("1.5", ("-x,", "echo", "1.5")), ("test", ("-j", "sh", "-c", "echo test")),
    ("test", ("-j", "--compare", "-r", 2, "echo test", "true"))])
def test_stat_replaces_its_own_counts_whatever_the_arguments_are(perch, name, words):
    lengths = set()
    for _ in range(2):
        perch(*writing("stat", name, words))
        lengths.add(len(Path(name).read_text().splitlines()))
        with open(name, "a") as counts:
            counts.write("older\n" * 100)
    assert len(lengths) == 1


def test_flame_replaces_its_own_page_but_stat_does_not(perch):
    for _ in range(2):
        perch(*writing("flame", "test", ("echo", "test")))
    assert "the page 'test'" in refusal(perch, *writing("stat", "test", ("echo", "test")))


@pytest.mark.parametrize("writer", ["record", "stat-record"])
def test_a_wildcard_may_take_in_the_older_recordings(perch, writer):
    shutil.copy("in.data", "t.data")
    for _ in range(2):
        older = Path("t.data").read_bytes()
        perch(*writing(writer, "t.data", ("echo", *sorted(os.listdir()))))
        assert Path("t.data.old").read_bytes() == older
    assert "input 't.data.old'" in refusal(perch, *writing(writer, "t.data", ("cmp", "t.data.old", "t.data")))


@pytest.mark.parametrize("writer", ["stat", "stat-append"])
@pytest.mark.parametrize("words", [("./typo",), ("-I", 10, "./typo"), ("-p", 2**22 + 1), ("--pre", "false", "true"),
                                   ("--compare", "true", "false")])
def test_a_stat_with_nothing_to_show_leaves_the_older_file_alone(perch, writer, words):
    Path("out").write_text("precious")
    refusal(perch, *writing(writer, "out", words))


@pytest.mark.parametrize("packer", [gzip, lzma, bz2])
def test_a_result_does_not_replace_a_compressed_recording(perch, packer):
    Path("packed").write_bytes(packer.compress(Path("in.data").read_bytes()))
    assert "would destroy" in refusal(perch, *writing("export", "packed"))
    for _ in range(2):
        perch("export", "--format", "pprof", "-i", "in.data", "-o", "profile.gz")


@pytest.mark.parametrize("writer", ["export", "flame-reading"])
def test_a_list_of_names_is_an_input(perch, writer):
    Path("names").write_text("placed\n")
    for words in ("--symbols", "file://names"), ("--comms=a,file://names,b",):
        assert "same file as the input" in refusal(perch, *writing(writer, "names"), *words)


@pytest.mark.parametrize("words", [("stat", *RAN), ("report", "-i", "absent")])
def test_messages_are_not_added_to_a_recording(perch, words):
    before = files()
    with open("in.data", "a") as output:
        assert "would destroy a recording" in perch(*words, stderr=output, status=1).stdout
        perch(*words, stdout=output, stderr=output, status=1)
    assert files() == before


@pytest.mark.parametrize("writer", ["export", "flame-reading"])
def test_a_copy_of_kallsyms_is_an_input(perch, writer):
    Path("symbols").write_text("ffffffff81000000 T _text\n")
    assert "input 'symbols'" in refusal(perch, *writing(writer, "symbols"), "--kallsyms", "symbols")


@pytest.mark.parametrize("words", [("export", "--format", "folded"), ("flame",), ("inject",)])
def test_every_file_of_a_folder_is_an_input(perch, words):
    os.mkdir("threads")
    shutil.copy("in.data", "threads/data")
    Path("threads/data.0").write_bytes(Placed().records[0])
    for name in names_of("threads/data.0"):
        assert "input 'threads'" in refusal(perch, *words, "-i", "threads", "-o", name)


@pytest.mark.parametrize("writer", RECORDINGS)
def test_the_older_recording_does_not_make_way_onto_a_program_or_an_input(perch, writer):
    shutil.copy("in.data", "out")
    shutil.copy(shutil.which("true"), "out.old")
    assert "the program 'out.old'" in refusal(perch, *writing(writer, "out"))
    os.remove("out.old")
    os.link("in.data", "out.old")
    assert "same file as the input" in refusal(perch, *writing(writer, "out", ("cat", "in.data")))


def test_a_base_is_not_pushed_out_by_the_recording_that_is_compared_with_it(perch):
    for name in "perf.data", "perf.data.old":
        shutil.copy("in.data", name)
    assert "input 'perf.data.old'" in refusal(perch, "flame", "--diff", "perf.data.old", "--keep", "perf.data", *RAN)


@pytest.mark.parametrize("words", [("script",), ("report",), ("evlist",), ("inject",), ("export", "--format=folded")])
def test_standard_output_is_not_added_to_a_recording(perch, words):
    for name in "in.data", "counts.data":
        with open(name, "ab") as output:
            assert "would destroy the recording" in refusal(perch, *words, "-i", "in.data", stdout=output)


def test_a_file_for_each_event_follows_the_rule(perch):
    perch("script", "-i", "in.data", "--per-event-dump")
    dump, = Path().glob("*.dump")
    assert len(dump.read_text().split("placed")) == 4 and dump.stat().st_mode & 0o777 == 0o600
    dump.unlink()
    dump.symlink_to("in.data")
    assert "would destroy the recording" in refusal(perch, "script", "-i", "in.data", "--per-event-dump")


@pytest.mark.parametrize("writer", [name for name in WRITERS if name != "record-switching"])
def test_a_link_to_nothing_is_followed(perch, writer):
    os.makedirs("a/b")
    os.symlink("a/link", "out")
    os.symlink("b/target", "a/link")
    perch(*writing(writer, "out"))
    assert Path("out").is_symlink() and Path("a/link").is_symlink() and Path("a/b/target").stat().st_size


@pytest.mark.parametrize("words", [("stat", "-o", "one", "record", "-o", "link"),
                                   ("stat", "--append", "-o", "one", "record", "-o", "./one"),
                                   ("flame", "-o", "link", "--keep", "one")])
def test_two_outputs_of_one_run_are_not_one_file(perch, words):
    os.symlink("one", "link")
    assert "already being written" in refusal(perch, *words, *RAN)


@pytest.mark.parametrize("first", RUNNERS)
@pytest.mark.parametrize("older", [None, "", "older"])
def test_a_second_writer_is_refused_and_the_first_loses_nothing(perch, first, older):
    if older is not None:
        Path("out").write_text(older)
    os.symlink("out", "link")
    with running(perch, first, "out" if first == "record-switching" else "link") as process:
        for second in "record", "stat", "inject", "export":
            assert "already being written" in perch(*writing(second, "out"), status=1).stderr
    assert process.returncode == 0 and not Path("ran").exists()
    if first in RECORDINGS:
        written, = Path().glob("out.2*") if first == "record-switching" else ["out"]
        assert "perch: warning" not in perch("inject", "-i", written, "-o", "/dev/null").stderr
    perch(*writing("record", "out"))


@pytest.mark.parametrize("first", ["record", "stat"])
def test_a_hard_link_does_not_let_a_second_writer_in(perch, first):
    Path("out").touch()
    os.link("out", "hard")
    with running(perch, first, "out"):
        for second in "record", "stat", "stat-append":
            assert "already being written" in perch(*writing(second, "hard"), status=1).stderr


def test_a_recording_under_way_is_not_replaced_as_another_ones_old(perch):
    shutil.copy("in.data", "out")
    with running(perch, "record", "out.old"):
        assert "'out.old' is already being written" in perch(*writing("record", "out"), status=1).stderr


def test_of_recorders_that_start_together_one_records(perch):
    words = writing("record", "out", ("sh", "-c", "echo; exec cat"))
    recorders = [perch.start(*words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(6)]
    started = [recorder.stdout.readline() == "\n" for recorder in recorders]
    for recorder in recorders:
        recorder.communicate()
    assert started == [recorder.returncode == 0 for recorder in recorders] and sum(started) == 1
    assert not Path("out.old").exists()


def test_writers_that_append_share_a_log_and_all_share_a_device(perch):
    with running(perch, "stat-append", "log"), running(perch, "record", "/dev/null"):
        perch(*writing("stat-append", "log"))
        perch(*writing("record", "/dev/null"))
    assert Path("log").read_text().count("page-faults:u") == 2


def test_a_writer_that_was_killed_keeps_nobody_away(perch):
    with running(perch, "record", "out") as process:
        process.kill()
        process.wait()
        perch(*writing("record", "out"))


@pytest.mark.parametrize("act, status, message", [("rm out", 1, "the recording is lost"),
                                                  ("mv out moved", 0, "was renamed")])
def test_a_recorder_tells_when_another_program_takes_its_file(perch, act, status, message):
    script = f"until [ -s out ]; do :; done; {act}"
    assert message in perch(*writing("record", "out", ("sh", "-c", script)), status=status).stderr


@pytest.mark.parametrize("writer", ["record", "stat", "flame"])
def test_an_output_is_not_where_the_command_prints(perch, writer):
    with open("out", "w") as output:
        assert "standard output" in refusal(perch, *writing(writer, "out"), stdout=output)


def test_a_stream_is_not_where_messages_go(perch):
    with open("out", "w") as output:
        perch(*writing("record", "-"), stdout=output, stderr=output, status=1)
    assert "standard error" in Path("out").read_text() and not Path("ran").exists()


@pytest.mark.parametrize("writer, name", [("stat", "/dev/stdout"), ("list", "/dev/stdout"), ("stat-append", "log")])
def test_a_log_that_the_shell_appends_to_keeps_what_it_has(perch, writer, name):
    Path("log").write_text("older\n")
    with open("log", "a") as log:
        perch(*writing(writer, name), stdout=log)
    assert Path("log").read_text().startswith("older\n") and "page-faults" in Path("log").read_text()


def test_messages_do_not_land_in_a_recording_when_standard_error_is_closed(perch):
    for closed in "2>&-", ">&- 2>&-", "<&- >&- 2>&-":
        shell = Tool(perch.path, prefix=["sh", "-c", f'exec "$@" {closed}', "sh"])
        shell("record", "-vv", *FAULTS, "-o", "out", "true")
        assert b"sample_type" not in Path("out").read_bytes()
        assert not perch("inject", "-i", "out", "-o", "/dev/null").stderr
