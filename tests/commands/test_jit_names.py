"""Names of generated code, from map files and jitdumps."""
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest
from perf_file import Event
from placed_samples import Placed, names, places, run
from support import PROGRAMS

CODE, PID, MS = 0x7e0000000000, 4000000, 1000000
OTHER_CLOCK = Event("ip tid time callchain", "sample_id_all mmap2")


class Dump:
    def __init__(self, order="<", time=0):
        self.order = order
        self.bytes = self.pack("6I2Q", 0x4a695444, 1, 40, 62, 0, PID, time, 0)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, time, body):
        self.bytes += self.pack("IIQ", kind, 16 + len(body), time) + body
        return self

    def load(self, time, address, size, name, index=0):
        return self.add(0, time, self.pack("2I4Q", PID, PID, address, address, size, index)
                        + name.encode() + bytes(1 + size))

    def move(self, time, old, new, size, index):
        return self.add(1, time, self.pack("2I5Q", PID, PID, new, old, new, size, index))

    def lines(self, time, address, *rows):
        return self.add(2, time, self.pack("2Q", address, len(rows)) + b"".join(
            self.pack("Q2I", at, line, 0) + file + b"\0" for at, line, file in rows))

    def unwinding(self, time, size):
        """For the next code, of that size: a frame pointer is pushed and set."""
        cie = self.pack("2I", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
        fde = self.pack("2I2i", 24, 28, -size - 32, size) + b"\0\x41\x0e\x10\x86\2\x43\x0d\6\0\0\0"
        return self.add(4, time, self.pack("3Q", len(cie + fde), 0, 0) + cie + fde)

    def recording(self, time=1, events=()):
        path = Path(f"jit-{PID}.dump").resolve()
        path.write_bytes(self.bytes)
        return Placed(*events).map("//anon", CODE, 1 << 20).map(path, CODE - 4096, 4096, time=time)


def with_map(text):
    path = Path(f"root/tmp/perf-{PID}.map")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return Placed().map("//anon", CODE, 1 << 20)


@pytest.mark.parametrize("text", [
    f"{CODE:x} 1a first one\n{CODE + 32:x} 10 second\n",
    f"\ufeff{CODE:X} 1A first one\r\n\r\n  {CODE + 32:X}\t10  second",
    f"{CODE:x} 1a first one\r{CODE + 32:x} 10 second\r",
    f"0x{CODE + 32:016x} 0x0010 second\nnot a line\n0x{CODE:016x} 0x001a first one\n",
])
def test_a_map_however_it_was_saved(perch, text):
    recording = with_map(text).sample(CODE + 25, CODE + 26, CODE + 32).write()
    assert names(perch, recording, "--symfs", "root", fields="ip,sym,symoff")[0] == [
        "first one+0x19", "[unknown]", "second+0x0"]


@pytest.mark.parametrize("rest, is_mentioned", [("garbage\nmore\n", True), ("\r\n \n", False), ("12ab", False)])
def test_a_bad_line_of_a_map_is_mentioned_unless_it_is_still_being_written(perch, rest, is_mentioned):
    good = f"{CODE:x} 8 good\n"
    found, errors = names(perch, with_map(good + rest).sample(CODE, CODE + 9).write(), "--symfs", "root")
    assert found == ["good", "[unknown]"]
    assert errors.count("the line at byte") == errors.count(f"the line at byte {len(good)} ") == is_mentioned


def test_a_map_that_reuses_addresses_names_those_on_which_its_lines_agree(perch):
    lines = f"{CODE + 8:x} 8 old\n{CODE:x} 20 new\n{CODE + 16:x} 4 new\n"
    recording = with_map(lines).sample(CODE + 9, CODE + 1, CODE + 17).write()
    found, errors = names(perch, recording, "--symfs", "root", fields="ip,sym,symoff")
    assert found == ["[unknown]", "new+0x1", "new+0x1"] and "several names" in errors


def test_the_names_of_a_map_are_not_demangled(perch):
    listed = ["_ZNSt6vectorIiSaIiEE12emplace_backIJiEEERiDpOT_", "_RINvCs1a_3one3twoTRhQyEEB2_", "camlList__map_12",
              "_D3std5stdio__T7writelnTAyaZQnFNfQjZv", "Lx/A;run([ILx/B;)V", "_ZN1a1b17h0123456789abcdefE"]
    placed = with_map("".join(f"{CODE + i:x} 1 {name}\n" for i, name in enumerate(listed)))
    assert names(perch, placed.sample(*range(CODE, CODE + len(listed))).write(), "--symfs", "root")[0] == listed


@pytest.mark.parametrize("binary, named", [("/usr/bin/node", {"node"}), ("/jdk/libjvm.so", {"java"}), ("/lua", set())])
def test_no_map_gives_a_remedy_for_that_runtime_alone(perch, binary, named):
    found, errors = names(perch, Placed().map("//anon", CODE, 4096).map(binary, 2 * CODE, 4096).sample(CODE).write())
    assert found == ["[unknown]"] and set(re.findall("java|node|python", errors.lower())) == named
    assert ("--call-graph dwarf" if named else "perf-PID.map") in errors


def test_the_map_of_another_user_needs_force(perch, privileged):
    recording = with_map(f"{CODE:x} 20 planted\n").sample(CODE).write()
    os.chown(f"root/tmp/perf-{PID}.map", 12345, 12345)
    found, errors = names(perch, recording, "--symfs", "root")
    assert found == ["[unknown]"] and "belongs to user 12345" in errors
    assert names(perch, recording, "--symfs", "root", "--force")[0] == ["planted"]


@pytest.mark.parametrize("order", "<>")
def test_code_that_is_replaced_or_moves(perch, order):
    dump = Dump(order).load(10 * MS, CODE, 64, "old", 1).load(20 * MS, CODE + 16, 16, "new", 2)
    dump.move(30 * MS, CODE + 16, CODE + 256, 16, 2).load(40 * MS, CODE + 16, 8, "newest", 3)
    placed = dump.recording()
    for time, offset in (11, 20), (19, 20), (20, 20), (31, 260), (41, 20):
        placed.sample(CODE + offset, time=time * MS)
    assert names(perch, placed.write(), fields="ip,sym,symoff") == (
        ["old+0x14", "old+0x14", "new+0x4", "new+0x4", "newest+0x4"], "")


def test_a_sample_that_was_stored_late_has_the_name_of_its_own_time(perch):
    placed = Dump().load(10 * MS, CODE, 64, "old", 1).load(20 * MS, CODE, 64, "new", 2).recording()
    placed.sample(CODE, time=30 * MS).end_round().end_round().sample(CODE, time=15 * MS).sample(CODE, time=40 * MS)
    assert names(perch, placed.write())[0] == ["new", "old", "new"]


def test_a_random_history_with_and_without_the_dump(perch):
    chance, dump, owners, samples = random.Random(3), Dump(), {}, []
    for step in range(1, 400):
        start, size = chance.randrange(512), chance.randrange(1, 64)
        dump.load(step * MS, CODE + start, size, f"f{step}", step)
        owners.update({start + i: f"f{step}+{i:#x}" for i in range(size)})
        samples += [(step * MS + 1, at, owners[at]) for at in chance.choices(list(owners), k=3)]
    placed = dump.recording()
    for time, at, _ in samples:
        placed.sample(CODE + at, time=time)
    perch("inject", "--jit", "-i", placed.write(), "-o", "injected.data")
    assert names(perch, "placed.data", fields="ip,sym,symoff")[0] == [name for _, _, name in samples]
    os.remove(f"jit-{PID}.dump")
    assert names(perch, "injected.data", fields="ip,sym,symoff")[0] == [name for _, _, name in samples]
    assert "is gone" in names(perch, "placed.data")[1]


def test_another_clock_is_lined_up_and_close_calls_get_no_name(perch):
    ahead = 9000 * MS
    dump = Dump(time=ahead + MS).load(ahead + 2 * MS, CODE, 8, "old", 1).load(ahead + 500 * MS, CODE, 8, "new", 2)
    placed = dump.recording(time=MS, events=[OTHER_CLOCK]).sample(CODE, time=250 * MS).sample(CODE, time=750 * MS)
    assert names(perch, placed.write()) == (["old", "new"], "")
    placed = dump.recording(time=MS, events=[OTHER_CLOCK])
    for time in 440, 499, 501, 560:
        placed.sample(CODE, time=time * MS)
    found, errors = names(perch, placed.write())
    assert found == ["old", "[unknown]", "[unknown]", "new"] and "-k mono" in errors


def test_lines_and_java_names(perch):
    dump = Dump().lines(2, CODE, (CODE, 7, b"/src/A.java"), (CODE + 8, 9, b"\xff"))
    dump.unwinding(3, 32).load(3, CODE, 32, "Lcom/x/A;run(I[[Ljava/lang/String;)V")
    name = "com.x.A.run(int, java.lang.String[][])"
    assert places(perch, dump.recording().sample(CODE + 7, CODE + 8, time=9).write())[0] == [
        [(name, "A.java:7")], [(name, "A.java:9")]]


def test_lines_that_count_an_elf_header_as_those_of_llvm_do(perch):
    dump = Dump().lines(2, CODE, (CODE + 64, 7, b"a.c"), (CODE + 72, 9, b"a.c")).load(3, CODE, 128, "f")
    assert places(perch, dump.recording().sample(CODE + 7, CODE + 8, time=9).write())[0] == [
        [("f", "a.c:7")], [("f", "a.c:9")]]


def test_a_dump_that_is_cut_or_damaged(perch):
    whole = Dump().lines(2, CODE, (CODE, 7, b"a.js")).load(3, CODE, 8, "kept", 1).load(4, CODE + 8, 8, "last", 2)
    recording, chance = whole.recording().sample(CODE, CODE + 8, time=9).write(), random.Random(4)
    Path(f"jit-{PID}.dump").write_bytes(whole.bytes[:-1])
    assert names(perch, recording)[0] == ["kept", "[unknown]"]
    for _ in range(40):
        damaged = bytearray(whole.bytes)
        for _ in range(3):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 4, 0xff])
        Path(f"jit-{PID}.dump").write_bytes(damaged)
        assert len(places(perch, recording)[0]) == 2


def record_runtime(perch, *command, flags=("-g",)):
    """Records it, and then removes what it wrote, so that only the recording has the names."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    perch("record", "-o", "perf.data", "-F", "1000", *flags,
          "sh", "-c", 'echo $$ > pid; exec "$@"', "sh", *command)
    Path(f"/tmp/perf-{Path('pid').read_text().strip()}.map").unlink(missing_ok=True)
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()


def share_of(perch, pattern):
    """Among the samples in generated code."""
    found = [name for name in names(perch, "perf.data", fields="ip,sym,dso")[0] if "/tmp/perf-" in name]
    return sum(bool(re.search(pattern, name)) for name in found) / len(found)


@pytest.mark.parametrize("flag", ["--perf-prof", "--perf-basic-prof"])
def test_node(perch, flag):
    record_runtime(perch, "node", flag, PROGRAMS / "hot.js")
    assert share_of(perch, r"hot\.js") > 0.8
    assert not list(Path().glob("jitted-*"))
    if flag == "--perf-prof":
        lines = [stack[0][1] for stack in places(perch, "perf.data")[0] if stack and "spin" in stack[0][0]]
        # Node 20 may log the name of the file from freed memory.
        assert sum(line.endswith((":3", ":4")) for line in lines) > 0.8 * len(lines) > 0


def test_stacks_are_unwound_through_the_code_of_node(perch):
    record_runtime(perch, "node", "--perf-prof", "--perf-prof-unwinding-info", PROGRAMS / "hot.js",
                   flags=["--call-graph", "dwarf"])
    stacks = [text for text in perch("script", "--no-inline").stdout.split("\n\n") if "hot.js" in text]
    assert sum(" _start" in text for text in stacks) > 0.9 * len(stacks) > 0


def test_java(perch):
    run("javac", "-d", ".", PROGRAMS / "Hot.java")
    record_runtime(perch, "java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "Hot",
                   flags=["-g", "--no-runtimes"])
    assert share_of(perch, r"Hot\.(spin|main)") > 0.5


def test_record_names_code_that_is_logged_after_it_ran(perch, build):
    done = perch("record", "-o", "perf.data", "-k", "mono", "-e", "cpu-clock:u", "-F", 1000, build("late_jit.c", "-O1"))
    assert "no name" not in done.stderr
    assert names(perch, "perf.data")[0].count("generated") > 100
