"""Damaged recordings, through whole commands and in 2 GB of address space."""
import random
import re
import shutil
import struct
from pathlib import Path

import pytest
from perf_file import HEADER
from placed_samples import Placed
from small_recordings import make_all
from support import within_address_space

COMMANDS = ["report --stdio --header -I", "report --stdio --no-children -g callee -s pid,srcline,trace", "report -D",
            "report --health", "script", "stat report", "flame -o flame.html", "export --format pprof -o out",
            "evlist -v --trace-fields", "buildid-list -H", "inject -o out --byte-order big",
            "inject -o out --compat --unwind -j -b"]
ODD_NUMBERS = [0, 1, 7, 0xff, 0xffff, 0x7fffffff, 0x80000000, 0xfffffff8]


@pytest.fixture(scope="module")
def recordings(perch, old_perf, build, tmp_path_factory):
    if not shutil.which("zstd"):
        pytest.skip("zstd is not installed")
    program = build("two_callers.c", "-O1", "-g", "-fno-omit-frame-pointer", "-fno-inline")
    return make_all(perch, old_perf, program, tmp_path_factory.mktemp("small"))


def test_the_recordings_are_sound_before_the_damage(perch, recordings):
    for path in recordings:
        done = perch("report", "--stats", "-i", path)
        assert re.search("(SAMPLE|STAT) events", done.stdout), path
        assert "cut short" in done.stderr if path.name == "cut" else done.stderr == "", path


def test_a_sample_that_swallows_the_next_is_noticed(perch):
    placed = Placed().sample(1, 2, 3)
    first, second = placed.records[1:3]
    placed.records[1] = HEADER.patch(first, size=len(first) + len(second))
    offset = Path(placed.write()).read_bytes().index(placed.records[1])
    assert f"damaged at byte {offset}: the ends of samples" in perch("script", "-i", "placed.data").stderr


def damaged(data, choose):
    data = bytearray(data)
    for _ in range(choose.randint(1, 3)):
        at = choose.randrange(8, choose.choice([400, len(data), len(data)]) - 4) & ~3
        data[at:at + 4] = struct.pack("=I", choose.choice([*ODD_NUMBERS, choose.getrandbits(32)]))
    return data[:choose.randrange(16, len(data))] if choose.random() < .1 else data


@pytest.mark.parametrize("command", COMMANDS)
def test_damage_ends_in_a_result_or_an_error(perch, recordings, command):
    choose = random.Random(command)
    for path in recordings:
        Path("given.data").write_bytes(damaged(path.read_bytes(), choose))
        done = perch(*command.split(), "-i", "given.data", status=None, preexec_fn=within_address_space)
        assert done.returncode == 0 or done.returncode in (1, 129) and done.stderr.startswith("perch: "), path
        assert not re.search("out of memory|Cannot allocate|Sanitizer|runtime error", done.stderr), path
        for line in done.stderr.splitlines():
            if re.search("'given.data' (is damaged|is cut|has an unusable)", line):
                assert re.search(r"byte \d+", line)
