"""A map names only the code that it listed when the sample was taken, and only that of its own program."""
import os
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from recorded import PIPES, script_lines, wait_for_recording
from report_support import EVERY_FAULT, cells, report

pytestmark = pytest.mark.threaded

CODE = 0x20000000
WEEK = 7 * 24 * 3600


@pytest.fixture
def jit(build):
    """The start of a command line that leaves its pid in a file. $map is its map's path, in $1's commands."""
    yield lambda first="": ["sh", "-c", f'echo $$ >pid; map=/tmp/perf-$$.map; rm -f $map; {first}\nexec "$@"', "sh",
                            build("mapped_jit.c", "-O1")]
    map_path().unlink(missing_ok=True)
    if Path("child").exists():
        Path(Path("child").read_text()).unlink(missing_ok=True)


def map_path():
    return Path(f"/tmp/perf-{int(Path('pid').read_text())}.map")


def record(tool, *command, output="r.data"):
    done = tool("record", *EVERY_FAULT, "-o", output, *command, binary=True)
    if output == "-":
        Path("r.data").write_bytes(done.stdout)
    return done.stderr.decode()


def scripted(perch, *options):
    """The function's name in each of its samples."""
    lines = script_lines(perch, "ip,sym", *options)
    return [name for address, name, *_ in lines if CODE <= int(address, 16) < CODE + 128]


def reported(perch):
    rows = cells(report(perch, "r.data", "-F", "sample,dso,sym"))
    counts = Counter()
    for count, _, name in (row for row in rows if "[JIT]" in row[1] and "waiting" not in row[2]):
        counts["[unknown]" if "0x" in name else name.split()[1]] += int(count)
    return counts


def cause(perch):
    return perch("report", "--health", "-i", "r.data").stdout


def assert_names(perch, *runs):
    expected = [name for name, count in runs for _ in range(count)]
    assert scripted(perch) == expected
    assert reported(perch) == Counter(expected)


@pytest.mark.parametrize("again", [(), ("new",)], ids=["appended", "written anew"])
def test_code_that_is_replaced_has_each_name_in_its_time(perch, jit, again):
    said = record(perch, *jit(), "new", "name=old", "run=30", "seen", *again, "name=a_longer_new_name", "run=20")
    map_path().unlink()
    assert_names(perch, ("old", 30), ("a_longer_new_name", 20))
    assert "several names" not in said


def test_of_lines_from_before_the_recording_the_last_holds(perch, jit):
    with subprocess.Popen([*jit(), "new", "name=old", "name=new", "stop", "run=20"], **PIPES) as running:
        running.stdout.readline()
        recorder = perch.start("record", *EVERY_FAULT, "-o", "r.data", "-p", running.pid)
        wait_for_recording()
    recorder.communicate()
    assert_names(perch, ("new", 20))


def test_without_times_an_address_with_two_names_gets_neither(perch, old_perf, jit):
    record(old_perf, *jit(), "new", "name=old", "run=30", "name=new", "run=20")
    assert_names(perch, ("[unknown]", 50))
    assert "several names" in cause(perch)


@pytest.mark.parametrize("recorder, output", [("perch", "r.data"), ("perch", "-"), ("old_perf", "r.data")])
def test_the_map_of_an_earlier_process_names_nothing(request, perch, jit, recorder, output):
    stale = f'echo "{CODE:x} 80 stale" >$map; touch -d @{int(time.time()) - WEEK} $map'
    record(request.getfixturevalue(recorder), *jit(stale), "run=30", output=output)
    assert_names(perch, ("[unknown]", 30))
    assert "older than the process" in cause(perch)
    assert recorder == "perch" or scripted(perch, "--symfs", "/") == ["stale"] * 30


def test_nor_does_it_for_a_process_that_was_attached_to(perch, jit):
    stale = f'echo "{CODE:x} 80 stale" >$map; touch -d @{int(time.time()) - WEEK} $map'
    with subprocess.Popen([*jit(stale), "stop", "run=20", "stop"], **PIPES) as running:
        running.stdout.readline()
        recorder = perch.start("record", *EVERY_FAULT, "-o", "r.data", "-p", running.pid)
        wait_for_recording()
        print(file=running.stdin, flush=True)
        running.stdout.readline()
        recorder.terminate()
        recorder.communicate()
    assert_names(perch, ("[unknown]", 20))


def test_a_runtime_may_append_to_such_a_map(perch, jit):
    record(perch, *jit(f'echo "{CODE:x} 80 stale" >$map'), "append", "name=own", "run=30")
    assert_names(perch, ("own", 30))


@pytest.mark.parametrize("recorder, output", [("perch", "-"), ("old_perf", "r.data")])
def test_the_map_of_a_later_process_names_nothing(request, perch, jit, recorder, output):
    record(request.getfixturevalue(recorder), *jit(), "new", "name=own", "run=30", output=output)
    assert_names(perch, ("own", 30))
    map_path().write_text(f"{CODE:x} 80 later\n")
    os.utime(map_path(), (time.time() + WEEK,) * 2)
    assert reported(perch) == {"[unknown]": 30} and "after the process had exited" in cause(perch)
    assert "do not trust" in perch("script", "-i", "r.data").stderr


def test_a_map_may_be_written_after_the_recording_by_a_process_that_lives_on(perch, jit):
    with subprocess.Popen([*jit(), "stop", "run=20", "stop", "new", "name=late"], **PIPES) as running:
        running.stdout.readline()
        recorder = perch.start("record", *EVERY_FAULT, "-o", "r.data", "-p", running.pid)
        wait_for_recording()
        print(file=running.stdin, flush=True)
        running.stdout.readline()
        recorder.terminate()
        recorder.communicate()
    assert_names(perch, ("late", 20))


@pytest.mark.parametrize("second", ["new", "append"])
def test_each_program_of_a_process_has_its_own_names(perch, jit, second):
    record(perch, *jit(), "new", "name=first", "run=30", "seen", "exec", second, "name=second", "run=20")
    assert_names(perch, ("first", 30), ("second", 20))


def test_the_lines_of_the_first_program_do_not_name_the_second(perch, jit):
    record(perch, *jit(), "new", "name=first", "run=30", "seen", "exec", "append", "run=20", "seen")
    assert_names(perch, ("first", 30), ("[unknown]", 20))


@pytest.mark.parametrize("recorder", ["perch", "old_perf"])
@pytest.mark.parametrize("steps, name", [((), "parents"), (("new", "name=childs"), "childs")])
def test_a_forked_child_has_its_parents_code_unless_it_lists_its_own(request, perch, jit, recorder, steps, name):
    record(request.getfixturevalue(recorder), *jit(), "new", "name=parents", "run=30", "fork", *steps, "run=20")
    assert_names(perch, ("parents", 30), (name, 20))


def test_a_map_that_the_next_program_wrote_over_does_not_name_the_first(perch, old_perf, jit):
    record(old_perf, *jit(), "new", "name=first", "run=30", "exec", "new", "name=second", "run=20")
    assert reported(perch) == {"[unknown]": 30, "second": 20} and "next program" in cause(perch)
    perch("inject", "--jit", "-i", "r.data", "-o", "named.data")
    os.replace("named.data", "r.data")
    assert_names(perch, ("[unknown]", 30), ("second", 20))
