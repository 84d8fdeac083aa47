"""What is left of a recording that could not be finished."""
import resource
import time
from pathlib import Path

import pytest

ENDLESS = ["sh", "-c", "while kill -0 $PPID; do :; done"]


@pytest.mark.parametrize("compression", [[], ["-z"]])
def test_perf_reads_a_recording_that_ran_out_of_room(perch, each_perf, compression):
    room = 16384
    done = perch("record", "-o", "full", "-e", "cpu-clock:u", "-F", "10000", *compression, *ENDLESS, status=None,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert done.returncode and "cannot write to 'full'" in done.stderr
    ours, theirs = (tool("script", "-i", "full", "-F", "tid,time,event").stdout.split() for tool in (perch, each_perf))
    assert "# hostname" in each_perf("report", "--header-only", "-i", "full").stdout
    assert ours == theirs
    assert ours or compression  # a compressed piece is kept whole or not at all


@pytest.mark.parametrize("compression", [[], ["-z"]])
def test_a_killed_recording_keeps_its_names_and_formats(perch, each_perf, privileged, compression):
    def payloads(tool, path):
        return tool("script", "-i", path, "-F", "event,trace", status=None).stdout.count("filename=")

    with perch.start("record", "-o", "killed", "-e", "sched:sched_process_exec", *compression,
                     "sh", "-c", "while kill -0 $PPID; do sleep .05; done") as running:
        deadline = time.monotonic() + 60
        while not (Path("killed").exists() and payloads(perch, "killed") > 1) and time.monotonic() < deadline:
            time.sleep(0.1)
        running.kill()
    assert "unfinished" in perch("inject", "-i", "killed", "-o", "finished").stderr
    assert payloads(each_perf, "finished") == payloads(perch, "killed") > 1
