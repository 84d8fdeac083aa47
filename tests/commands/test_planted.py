"""One command, with no flags, finds the hot function in each language."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from recorded import PIPES, serve, wait_for_recording
from runtimes import program_of, stacks_of
from support import PROGRAMS

PLANTED = PROGRAMS / "planted"
FLAME = ("flame", "--keep", "r.data", "-o", "f.svg")


def share_under(stacks, pattern):
    return sum(period for stack, period in stacks.items() if re.search(pattern, ";".join(stack))) / sum(stacks.values())


@pytest.fixture
def java():
    subprocess.run([program_of("system", "javac"), "-d", ".", PLANTED / "Planted.java"], check=True)
    return program_of("system", "java")


def test_a_running_jvm(perch, java):
    jvm = subprocess.Popen([java, "Planted"], **PIPES)
    serve(jvm, 1)
    recorder = perch.start(*FLAME, "-p", jvm.pid)
    wait_for_recording()
    serve(jvm, 1)
    jvm.communicate()
    recorder.communicate()
    assert share_under(stacks_of(perch), "Planted.main;Planted.plantedJava") > 0.5
    assert "plantedJava" in Path("f.svg").read_text()


def test_a_pipeline_of_all_four(perch, java):
    subprocess.run([program_of("system", "go"), "build", "-ldflags=-s -w", PLANTED / "server.go"], check=True,
                   env={**os.environ, "CGO_ENABLED": "0"})
    done = perch(*FLAME, "-F", "1000", "sh", "-c", f"{program_of('system', 'python3')} {PLANTED}/service.py | "
                 f"{java} Planted | {program_of('node22', 'node')} {PLANTED}/script.js | ./server")
    assert done.stdout == "done\n"
    stacks = stacks_of(perch)
    for pattern in (r"py::planted_python:[^;]*service.py;.*py::sort:[^;]*numpy.*;(_multiarray|PyArray_Sort)",
                    "Planted.main;Planted.plantedJava", "js::plantedNode:[^;]*script.js",
                    "^runtime.goexit;.*main.plantedGo"):
        assert share_under(stacks, pattern) > 0.03, pattern
    picture = Path("f.svg").read_text()
    assert all(name in picture for name in ("planted_python", "plantedJava", "plantedNode", "plantedGo"))
