"""Large and lopsided recordings: right totals, memory that follows the distinct stacks, and any number of CPUs."""
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from perf_file import ATTR, EXIT, FILE_HEADER, FORK
from support import PERCH, ROOT, SANITIZED, Tool

sys.path.insert(0, str(ROOT / "bench"))
import scale  # noqa: E402
from synthetic import Recording, chains, code_offsets  # noqa: E402

FLAT = "report --stdio --no-children -g none -n".split()


@pytest.fixture(scope="module")
def binary(build):
    return build("inlines.cc", "-O2", "-g", compiler="g++")


def recorded(binary, fill, count, path="perf.data"):
    with open(path, "wb") as file:
        recording = Recording(file, binary)
        recording.execute(scale.PID)
        fill(recording, code_offsets(binary, 500), count)
        recording.finish()
    return path


def repeated(recording, offsets, count):
    stacks = chains(offsets, 1000)
    for n in range(count):
        recording.sample(scale.PID, scale.PID, stacks[n % 1000])


def rows(perch, key):
    text = perch(*FLAT, "--sort", key, "-i", "perf.data").stdout
    return {name: int(count) for count, name in re.findall(r"^ *[\d.]+% +(\d+) +(\S+)", text, re.M)}


def test_each_of_ten_thousand_threads_has_its_samples(perch, binary):
    recorded(binary, scale.threads, 10000)
    assert rows(perch, "pid") == {f"{scale.PID + 1 + n}:inlines": 100 for n in range(10000)}


@pytest.mark.parametrize("fill", [scale.processes, scale.mappings])
def test_every_sample_finds_its_mapping(perch, binary, fill):
    recorded(binary, fill, 10000)
    assert rows(perch, "dso") == {"inlines": 100000}
    assert rows(perch, "comm") == {"inlines": 100000}


@pytest.mark.parametrize("key", ["pid", "tgid"])
def test_processes_that_are_long_gone_keep_their_names(perch, binary, key):
    recorded(binary, scale.processes, 6000)
    assert rows(perch, key) == {f"{scale.PID + 1 + n}:inlines": 10 for n in range(6000)}


def test_a_process_outlives_its_main_thread_however_many_others_exit(perch, binary):
    def fill(recording, offsets, count):
        recording.task(FORK, scale.PID, scale.PID + 1, scale.PID)
        recording.task(EXIT, scale.PID, scale.PID, scale.PID)
        for pid in range(scale.PID + 2, scale.PID + count):
            recording.task(FORK, pid, pid, 1)
            recording.task(EXIT, pid, pid, 1)
        for tid in scale.PID, scale.PID + 1:
            recording.sample(scale.PID, tid, chains(offsets, 1)[0])

    recorded(binary, fill, 10000)
    assert rows(perch, "dso") == rows(perch, "comm") == {"inlines": 2}


def peak_kib(*arguments):
    """By way of a small process, as a child's peak starts at its parent's."""
    measure = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-Sc", measure, PERCH, *arguments]).split()[-1])


@pytest.mark.parametrize("command", ["report --stdio", "export --format folded -o out"])
@pytest.mark.parametrize("fill, count", [(repeated, 50000), (scale.mappings, 6000)])
def test_memory_does_not_follow_the_file(perch, binary, command, fill, count):
    if SANITIZED:
        pytest.skip("the sanitizer holds on to freed memory")
    small, large = (recorded(binary, fill, size, f"{size}.data") for size in (count, 10 * count))
    growth = peak_kib(*command.split(), "-i", large) - peak_kib(*command.split(), "-i", small)
    assert growth * 1024 < os.path.getsize(large) / 4


@pytest.mark.threaded
@pytest.mark.parametrize("command", [
    "report --stdio", "report --stdio --no-children --sort srcline", "report --stdio --hierarchy --no-children",
    "script -F +srcline", "diff perf.data perf.data", "flame -o out.html", "flame -o out.svg",
    "inject -z -i perf.data -o out",
    *(f"export --format {name} -o out" for name in ("folded", "pprof", "speedscope", "firefox")),
])
def test_output_is_the_same_on_one_cpu_and_on_all(perch, binary, command):
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    recorded(binary, scale.stacks, 40000)

    def output(tool):
        result = tool(*command.split())
        return result.stdout, sorted(result.stderr.splitlines()), [path.read_bytes() for path in Path().glob("out*")
                                                                   if path.suffix != ".old"]

    alone = output(Tool(PERCH, prefix=["taskset", "-c", str(min(cpus))]))
    assert alone[0] or alone[2][0]
    assert output(perch) == alone


def test_periods_that_overflow_are_mentioned(perch, binary):
    data = Path(recorded(binary, repeated, 3)).read_bytes()
    assert "2^64" not in perch(*FLAT, "-i", "perf.data").stderr
    Path("perf.data").write_bytes(ATTR.patch(data, FILE_HEADER.size, period=2**63 - 1))
    assert "2^64" in perch(*FLAT, "-i", "perf.data").stderr
