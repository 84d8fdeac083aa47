"""Each run is named from the file that ran, or not at all, whatever takes that file's place."""
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from perf_file import BUILD_ID_SIZE, HEADER_BUILD_ID, USER
from placed_samples import BASE, Placed, build_id, functions, names, run, sampled
from plugins import FAULTS, LIBRARY, NO_ID, ONE_ID, PROGRAM, hundreds, plugin, recorded_host, running_host
from recorded import wait_until

pytestmark = pytest.mark.threaded
LONG_ID = "-Wl,--build-id=0x" + "5a" * 31


def overwrite(source, path="p"):
    """In place, and with one date for all, as `cp -p` of reproducible builds would."""
    shutil.copy(source, path)
    os.utime(path, (1000, 1000))


def replace(source, path="p"):
    os.replace(shutil.copy(source, "next"), path)


def run_program(host, count):
    host.do("start ./p", count)
    host.settle()
    host.do(0)


@pytest.mark.parametrize("put", [overwrite, replace])
@pytest.mark.parametrize("identity, flags", [(NO_ID, ()), (ONE_ID, ()), (ONE_ID, ("--no-buildid-mmap",)),
                                             ("-Wl,--build-id", ("--no-buildid-mmap",))])
def test_each_run_has_its_own_names(perch, build, put, identity, flags):
    with recorded_host(perch, build, *flags) as host:
        for work, count in ("work_a", 100), ("work_b", 200), ("work_c", 400):
            put(plugin(build, work, identity, *PROGRAM))
            run_program(host, count)
    assert hundreds(perch)[0] == {"work_a": 1, "work_b": 2, "work_c": 4}
    rows = perch("report", "-i", "r.data", "--stdio", "-F", "sym,srcline").stdout
    assert set(re.findall(r"(work_.) +plugin.c:", rows)) == {"work_c"}


@pytest.mark.parametrize("identity", [NO_ID, ONE_ID])
def test_a_stream_names_only_the_run_whose_file_is_left(perch, build, identity):
    with recorded_host(perch, build, as_stream=True) as host:
        for work, count in ("work_a", 100), ("work_b", 200):
            overwrite(plugin(build, work, identity, *PROGRAM))
            run_program(host, count)
    done = perch("report", "-i", "-", "--stdio", "-F", "sample,sym", input=Path("r.data").read_bytes(), binary=True)
    assert [line.split()[0] for line in done.stdout.splitlines() if b"work_" in line] == [b"200"]
    assert b"was replaced" in done.stderr or b"is another file" in done.stderr


def test_the_same_build_installed_again_is_one_object(perch, build):
    with recorded_host(perch, build) as host:
        for _ in range(3):
            replace(plugin(build, "work_a", ONE_ID, *PROGRAM))
            run_program(host, 100)
    rows = perch("report", "-i", "r.data", "--stdio", "-F", "sample,sym").stdout.splitlines()
    assert [row.split()[0] for row in rows if "work_" in row] == ["300"]


def let_dates_advance():
    """Waits until a write would be dated well after the present."""
    later, coarse_clock = time.time_ns() + 50 * 10**6, 5
    wait_until(lambda: time.clock_gettime_ns(coarse_clock) > later)


@pytest.mark.parametrize("identity", [NO_ID, ONE_ID])
def test_a_file_that_is_written_and_run_before_the_recorder_looks(perch, build, identity):
    program = plugin(build, "work_a", identity, *PROGRAM)
    with recorded_host(perch, build) as host:
        with host.unwatched():
            shutil.copy(program, "p")
            let_dates_advance()
            host.do("start ./p", 100, 0)
        host.settle()
    assert hundreds(perch)[0] == {"work_a": 1}


def test_a_file_that_is_half_written_when_the_recorder_looks(perch, build):
    first, second = (plugin(build, work, ONE_ID, *PROGRAM) for work in ("work_a", "work_b"))
    overwrite(first)
    with recorded_host(perch, build) as host:
        with host.unwatched():
            host.do("start ./p", 100, 0)
            os.truncate("p", 0)
        host.settle()
        overwrite(second)
        run_program(host, 200)
    assert hundreds(perch)[0] == {"work_b": 2}


@pytest.mark.parametrize("identity", [NO_ID, ONE_ID])
@pytest.mark.parametrize("put", [overwrite, shutil.copy])
def test_a_file_that_is_overwritten_before_the_recorder_looks(perch, build, put, identity):
    later = plugin(build, "work_b", identity, *PROGRAM)
    overwrite(plugin(build, "work_a", identity, *PROGRAM))
    with recorded_host(perch, build) as host:
        with host.unwatched():
            host.do("start ./p", 100, 0)
            let_dates_advance()
            put(later, "p")
        host.settle()
        run_program(host, 200)
    found, errors = hundreds(perch)
    assert found == {"work_b": 2} and "before the recorder could read" in errors


def test_a_library_that_is_reloaded(perch, build):
    with recorded_host(perch, build) as host:
        for work, count in ("work_a", 100), ("work_b", 200):
            overwrite(plugin(build, work, NO_ID, *LIBRARY))
            host.do("load ./p", f"run {count}")
            host.settle()
            host.do("load /nothing")
    assert hundreds(perch)[0] == {"work_a": 1, "work_b": 2}


def test_top_gives_each_run_its_own_names(perch, build):
    with running_host(build) as host:
        with perch.start("top", *FAULTS, "-d", 0.1, "-p", host.process.pid, stdout=subprocess.PIPE) as top:
            top.stdout.readline()
            for work in "work_a", "work_b":
                overwrite(plugin(build, work, NO_ID, *PROGRAM))
                host.do("start ./p", 1000)
                deadline = time.monotonic() + 120
                assert any(work in line or time.monotonic() > deadline for line in top.stdout)
                assert time.monotonic() < deadline
                host.do(0)
            top.send_signal(signal.SIGINT)
            top.communicate()


def test_a_later_build_with_the_same_id_gives_no_lines_but_a_stripped_one_gives_code(perch, build):
    replace(plugin(build, "work_a", ONE_ID, *PROGRAM))
    with recorded_host(perch, build) as host:
        run_program(host, 100)
    run("strip", "p")
    assert "mov" in perch("annotate", "--stdio", "-i", "r.data", "work_a").stdout
    for flags in (), ("-O0",):
        replace(plugin(build, "work_b", ONE_ID, *PROGRAM, *flags))
        assert "is another file" in perch("annotate", "--stdio", "-i", "r.data", "work_a", status=1).stdout
        assert "plugin.c" not in perch("script", "-i", "r.data", "-F", "ip,sym,srcline").stdout


def test_perfs_recording_of_a_file_that_an_older_one_is_copied_over(perch, build):
    overwrite(plugin(build, "work_a", NO_ID, *LIBRARY))
    recording = sampled("p", [functions("p")["work_a"][0]], identity=os.stat("p"))
    assert names(perch, recording)[0] == ["work_a"]
    later = plugin(build, "work_b", NO_ID, *LIBRARY)
    wait_until(lambda: overwrite(later) or os.stat("p").st_ctime_ns > os.stat(recording).st_mtime_ns)
    found, errors = names(perch, recording)
    assert found == ["[unknown]"] and "was replaced" in errors


@pytest.mark.parametrize("is_listed", [False, True])
def test_perfs_recording_of_a_file_that_was_overwritten_while_it_went_on(perch, build, is_listed):
    """Its maps span a minute up to now, so the file was written long after the first."""
    overwrite(plugin(build, "work_b", ONE_ID if is_listed else NO_ID, *LIBRARY))
    placed = Placed()
    if is_listed:
        listed = bytes.fromhex(build_id("p"))  # as perf 6.1 gives it, in place of one in each map
        placed.add(HEADER_BUILD_ID, USER | BUILD_ID_SIZE, pid=-1, build_id=listed, size=len(listed),
                   path=Path("p").resolve())
    placed.load("p", identity=os.stat("p")).sample(functions("p")["work_b"][0], base=BASE)
    recording = placed.map("/other", 4096, 4096, time=60 * 10**9).write()
    done = perch("report", "-i", recording, "--stdio")
    assert "work_b" not in done.stdout and "was replaced" in done.stderr


def test_long_build_ids(perch, each_perf, build):
    first, second = (plugin(build, work, LONG_ID + end, *PROGRAM) for work, end in [("work_a", "01"), ("work_b", "02")])
    replace(first)
    with recorded_host(perch, build, as_stream=True) as host:
        run_program(host, 100)
    perch("inject", "-i", "r.data", "-o", "file.data")
    whole = build_id(first)
    assert len(whole) == 64 and perch("buildid-list", "-i", "p").stdout == whole + "\n"
    for path in "r.data", "file.data":
        assert f"{whole} {Path.cwd()}/p\n" in perch("buildid-list", "-i", path).stdout
    assert f"{whole[:40]} {Path.cwd()}/p\n" in each_perf("buildid-list", "-i", "file.data").stdout
    replace(second)
    found, errors = hundreds(perch)
    assert not found and "has changed" in errors
    debug = Path(f"root/usr/lib/debug/.build-id/{whole[:2]}/{whole[2:]}.debug")
    debug.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", first, debug)
    assert hundreds(perch, "r.data", "--symfs", "root")[0] == {"work_a": 1}


def test_an_id_that_perf_cut_finds_the_debug_file_by_the_whole(perch, build):
    binary = plugin(build, "work_a", LONG_ID + "01", *LIBRARY)
    whole = build_id(binary)
    recording = sampled(binary, [functions(binary)["work_a"][0]], path="/p", identity=whole[:40])
    debug = Path(f"root/usr/lib/debug/.build-id/{whole[:2]}/{whole[2:]}.debug")
    debug.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", binary, debug)
    run("strip", "-o", "root/p", binary)
    assert names(perch, recording, "--symfs", "root")[0] == ["work_a"]


@pytest.mark.parametrize("identity", [NO_ID, ONE_ID])
def test_a_stream_whose_file_is_overwritten_afterwards(perch, build, identity):
    overwrite(plugin(build, "work_a", identity, *PROGRAM))
    with recorded_host(perch, build, as_stream=True) as host:
        run_program(host, 100)
    assert hundreds(perch)[0] == {"work_a": 1}
    overwrite(plugin(build, "work_b", identity, *PROGRAM))
    found, errors = hundreds(perch)
    assert not found and f"'{Path.cwd()}/p'" in errors
