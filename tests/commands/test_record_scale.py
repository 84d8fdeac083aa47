"""`perch record` on many forks, threads and mappings."""
import os
import re
import resource
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from recorded import CROWD, GETPPID, PIPES, script_lines, serve, wait_for_recording, wait_until
from support import SANITIZED


def resident_kib(process):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def test_memory_after_ten_times_the_forks_is_about_the_same(perch, build):
    if SANITIZED:
        pytest.skip("sanitizers hold on to freed memory")
    modes = ["-g -z -o -", "--off-cpu --call-graph dwarf,1024 -o /dev/null"]
    with ExitStack() as stack:
        load = stack.enter_context(subprocess.Popen([build(*CROWD), "forks"], **PIPES))
        load.stdout.readline()
        recorders = [stack.enter_context(perch.start("record", "-F", 500, *mode.split(), "-p", load.pid,
                                                     stdout=subprocess.DEVNULL)) for mode in modes]
        stack.callback(load.stdin.close)
        for recorder in recorders:
            wait_until(lambda: len(list(Path(f"/proc/{recorder.pid}/task").iterdir())) > 1)
        serve(load, 4500)  # so many are kept for the sake of late samples
        before = list(map(resident_kib, recorders))
        serve(load, 40500)
        growth = [resident_kib(recorder) - kib for recorder, kib in zip(recorders, before)]
    assert max(growth) < 4000, "100 bytes for each process"


def test_each_of_many_threads_is_sampled(perch, old_perf, build, getppid):
    threads = 4200 // os.cpu_count() + 1  # their counters' ids are too many for one record
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 10000:
        pytest.skip("needs 10000 open files")
    with subprocess.Popen([build(*CROWD), "threads", str(threads)], **PIPES) as load:
        load.stdout.readline()
        said = perch("record", "-vv", "--call-graph", "dwarf", "-o", "-", "-p", load.pid, "true", status=1).stderr
        assert "write to a file" in said[-200:]
        assert "wakeup_events" not in said, "each wake-up would cost the target a visit to every counter"
        with perch.start("record", "-o", "r.data", "-e", GETPPID, "-p", load.pid) as recorder:
            wait_for_recording()
            load.stdin.close()
            assert "warning" not in recorder.stderr.read()
    for tool in perch, old_perf:
        lines = script_lines(tool, "comm,tid")
        assert len({tid for comm, tid in lines if comm == "crowd"}) == len(lines) == threads


def test_each_of_many_mappings_is_described(perch, build):
    crowd = build(*CROWD)
    with subprocess.Popen([crowd, "maps", "60000", crowd], **PIPES) as load:
        load.stdout.readline()
        perch("record", "-o", "r.data", "-p", load.pid, "true")
    assert perch("script", "-i", "r.data", "--show-mmap-events").stdout.count(f"r-xp {crowd}") == 60001
