"""inject when the disk fills or its work fails: what was there stays, and no part passes for the whole."""
import os
import re
import resource
import shlex
import subprocess
from pathlib import Path

import pytest
from placed_samples import Placed
from support import Tool


@pytest.fixture
def given():
    return Placed().sample(*range(1, 8000)).write("given.data")


def on_small_disk(command):
    """It has 64 KiB, and holds `out` and `out.old`. What is there afterwards is copied to `left`."""
    if subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("cannot mount a file system")
    os.mkdir("small")
    script = ("mount -t tmpfs -o size=64k none small; echo older >small/out; echo oldest >small/out.old; "
              f"{command}; status=$?; cp -r small left; exit $status")
    return Tool("unshare")("-m", "sh", "-c", script, status=1).stderr


@pytest.mark.parametrize("name", ["out", "new"])
@pytest.mark.parametrize("source", ["{} -i given.data", "cat given.data | {} --compat"])
def test_a_full_disk_leaves_everything_as_it_was(perch, given, name, source):
    error = on_small_disk(source.format(shlex.join(perch.command("inject", "-o", f"small/{name}"))))
    assert f"cannot write to 'small/{name}': No space left" in error
    assert {path.name: path.read_text() for path in Path("left").iterdir()} == {"out": "older\n", "out.old": "oldest\n"}


def test_a_stream_to_a_full_disk(perch, given):
    error = on_small_disk(shlex.join(perch.command("inject", "-i", given)) + " >small/new")
    assert "cannot write to standard output: No space left" in error
    assert re.search("cut short|unfinished", perch("script", "-i", "left/new").stderr)


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_wherever_the_room_ends(perch, options):
    given = Placed().sample(1, 2, 3).write()
    perch("inject", "-i", given, "-o", "whole", *options)
    stream = perch("inject", "-i", given, *options, binary=True).stdout

    def inject(room, *output, **how):
        done = perch("inject", "-i", given, *options, *output, status=1, **how,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
        assert "File too large" in done.stderr

    for room in range(0, os.path.getsize("whole"), 40):
        inject(room, "-o", "file")
        assert not Path("file").exists()
    for room in range(8, len(stream), 8):
        with open("stream", "wb") as output:
            inject(room, stdout=output)
        done = perch("script", "-i", "stream", status=None)
        assert done.returncode or re.search("cut short|unfinished", done.stderr), room


def test_the_reader_of_a_pipe_learns_that_inject_failed(perch):
    placed = Placed().sample(*range(1, 8000))
    placed.add(50, body=b"no known layout.")
    done = perch("inject", "-i", placed.write(), "--byte-order", "big", binary=True, status=1)
    assert b"unfinished" in perch("script", input=done.stdout, binary=True).stderr
