"""One exact run through each part of perch that leans on the C library. scripts/portable runs it on other builds."""
import gzip
import json
import subprocess
from pathlib import Path

import pytest

PAGES = 300
SOURCE = f"""#include <sys/mman.h>
namespace space {{
__attribute__((noinline)) void touch(volatile char *page) {{ *page = 1; }}
}}
int main()
{{
    for (int i = 0; i < {PAGES}; i++)
        space::touch((char *)mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}}
"""


@pytest.fixture(scope="module")
def program(build, tmp_path_factory):
    source = tmp_path_factory.mktemp("source") / "touch.cc"
    source.write_text(SOURCE)
    return build(source, "-O1", "-g", "-gdwarf-4", compiler="g++")


@pytest.fixture(scope="module")
def recording(perch, program):
    path = program.parent / "perf.data"
    perch("record", "-z", "-e", "page-faults:u", "-c", 1, "--call-graph", "dwarf,2048", "-o", path, program)
    return path


def test_stat_counts_and_passes_on_the_status(perch, program):
    done = perch("stat", "-j", "-e", "page-faults:u", "sh", "-c", f"{program}; exit 3", status=3)
    assert float(json.loads(done.stderr)["counter-value"]) > PAGES


def test_stacks_are_unwound_and_named(perch, recording):
    lines = perch("export", "--format", "folded", "-i", recording).stdout.splitlines()
    stack, = (line for line in lines if "space::touch" in line)
    assert stack.startswith("touch;_start;") and ";main;space::touch" in stack and stack.endswith(f" {PAGES}")


def test_lines_are_found(perch, recording):
    assert perch("script", "-G", "-F", "ip,srcline", "-i", recording).stdout.count("touch.cc:3") == PAGES


def test_a_stream_is_reported(perch, recording):
    stream = perch("inject", "-i", recording, binary=True).stdout
    done = perch("report", "--stdio", "-n", "--no-children", "-g", "none", "-s", "sym", input=stream, binary=True)
    row, = (line for line in done.stdout.splitlines() if b"space::touch" in line)
    assert int(row.split()[1]) == PAGES


def test_files_are_written(perch, recording):
    perch("flame", "-i", recording, "-o", "flame.svg")
    perch("export", "--format", "pprof", "-i", recording, "-o", "out.gz")
    assert "space::touch" in Path("flame.svg").read_text()
    assert b"space::touch" in gzip.decompress(Path("out.gz").read_bytes())


def test_an_error_gives_the_systems_reason(perch):
    assert "No such file or directory" in perch("report", "-i", "absent", status=1).stderr


def test_a_running_process_is_attached_to(perch):
    with subprocess.Popen("cat", stdin=subprocess.PIPE) as target:
        perch("record", "-e", "page-faults:u", "-o", "perf.data", "-p", target.pid, "true")
    assert f"cat:{target.pid}/" in perch("script", "--show-task-events").stdout
