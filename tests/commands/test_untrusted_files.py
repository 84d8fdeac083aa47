"""Binaries and JIT files that change while in use, were planted, are no files, or pass a limit."""
import os
import re
import resource
import shutil
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from perf_file import FINISHED_ROUND, framed
from placed_samples import BASE, Placed, functions, names, places, run, sampled
from recorded import wait_until
from support import PROGRAMS
from test_jit_names import CODE, MS, PID, Dump, with_map

STRANGER = 12345
LARGE = ("inlines.c", "-O2", "-g", "-Wl,--build-id", "-static-pie")  # too large to be read at once


class Feeding:
    """A script that is given a stream in steps, each of which it has printed before the next."""

    def __init__(self, perch, placed, *flags):
        self.placed, self.sent = placed, 0
        with open("out", "w") as out:
            self.child = perch.start("script", "-i", "-", "-F", "ip,sym", *flags, stdin=subprocess.PIPE, stdout=out)
        self.child.stdin.buffer.write(placed.stream([]))

    def send(self):
        self.child.stdin.buffer.write(b"".join(self.placed.records[self.sent:]) + 2 * framed(FINISHED_ROUND))
        self.child.stdin.buffer.flush()
        self.sent = len(self.placed.records)

    def show(self, name):
        self.send()
        wait_until(lambda: name in Path("out").read_text())

    def finish(self):
        self.send()
        errors = self.child.communicate()[1]
        assert self.child.returncode == 0, errors
        return Path("out").read_text(), errors


def spoil(path, how):
    size = os.path.getsize(path)
    with open(path, "r+b") as file:
        file.truncate(0) if how == "cut" else file.write(b"\xff" * size)


def two_units():
    """leaf(), and after much else other(), each with its own unit."""
    Path("filler.c").write_text("".join(f"int filler_{i}(int a) {{ return a + {i}; }}\n" for i in range(400)))
    run("gcc", "-O2", "-g", "-c", PROGRAMS / "inlines.c", "-o", "first.o")
    run("gcc", "-O2", "-g", "-c", PROGRAMS / "inlines.c", "-DLEAF=other", "-o", "last.o")
    run("objcopy", "--wildcard", "--localize-symbol=*", "last.o")
    run("gcc", "-g", "-Wl,--build-id", "first.o", "filler.c", "last.o", "-o", "program")
    return {name: start for name, (start, _) in functions("program").items()}


@pytest.mark.parametrize("how", ["cut", "rewritten"])
@pytest.mark.parametrize("victim", ["program", "program.debug"])
def test_a_file_that_changes_while_in_use_keeps_its_names_and_brings_a_warning(perch, how, victim):
    at = two_units()
    if victim != "program":
        run("objcopy", "--only-keep-debug", "program", victim)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={victim}", "program")
    script = Feeding(perch, Placed().load("program").sample(at["leaf"], base=BASE))
    script.show("leaf")
    spoil(victim, how)
    script.placed.sample(at["filler_200"], at["other"], base=BASE)
    text, errors = script.finish()
    assert "filler_200" in text and "other" in text and f"{victim}' changed" in errors


def test_a_split_file_that_is_cut_while_in_use_does_no_harm(perch):
    run("gcc", "-O2", "-g", "-gsplit-dwarf", PROGRAMS / "inlines.c", "-o", "program")
    start, size = functions("program")["leaf"]
    script = Feeding(perch, Placed().load("program").sample(functions("program")["main"][0], base=BASE))
    script.show("main")
    spoil(next(Path().glob("*.dwo")), "cut")
    script.placed.sample(*range(start, start + size), base=BASE)
    assert "innermost" in script.finish()[0]


def test_a_program_that_is_cut_after_it_ran_does_not_end_record(perch, build):
    shutil.copy(build(*LARGE), "program")
    os.truncate("program", 40 << 20)  # too large for record to copy
    done = perch("record", "-o", "perf.data", "-e", "cpu-clock:u", "--call-graph", "dwarf", "--embed-lines",
                 "sh", "-c", "./program 200000000; : >program")
    # It may be cut before record opens it, while record reads it, or afterwards.
    assert (re.search("program' (is empty|changed)", done.stderr)
            or "leaf" in perch("report", "-i", "perf.data", "--stdio").stdout)


def test_a_jitdump_that_is_cut_while_in_use_brings_a_warning(perch):
    script = Feeding(perch, Dump().load(2, CODE, 8, "kept", 1).recording().sample(CODE, time=9))
    script.show("kept")
    spoil(f"jit-{PID}.dump", "cut")
    script.placed.sample(CODE + 1, time=900 * MS)
    text, errors = script.finish()
    assert text.count("kept") == 2 and "was cut or replaced" in errors


def test_a_map_that_is_written_anew_while_in_use_is_read_again(perch):
    script = Feeding(perch, with_map(f"{CODE:x} 8 a_long_first_name\n").sample(CODE), "--symfs", "root")
    script.show("first")
    with_map(f"{CODE + 8:x} 8 second\n")
    script.placed.sample(CODE + 8)
    assert "second" in script.finish()[0]


def test_a_map_that_changes_hands_while_in_use_is_checked_again(perch, privileged):
    script = Feeding(perch, with_map(f"{CODE:x} 8 kept\n").sample(CODE), "--symfs", "root")
    script.show("kept")
    with_map(f"{CODE:x} 8 kept\n{CODE + 8:x} 8 planted\n")
    os.chown(f"root/tmp/perf-{PID}.map", STRANGER, STRANGER)
    script.placed.sample(CODE + 8)
    text, errors = script.finish()
    assert "planted" not in text and f"belongs to user {STRANGER}" in errors


def test_more_binaries_than_descriptors(perch, build):
    binary, placed = build(*LARGE), Placed()
    leaf = functions(binary)["leaf"][0]
    for i in range(60):
        os.symlink(binary, f"{i}")
        placed.map(Path(f"{i}").absolute(), BASE, 1 << 20).sample(leaf, base=BASE)
    found, _ = places(perch, placed.write(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert len(found) == 60 and all(stack[-1][0] == "leaf" and "inlines.c:" in stack[0][1] for stack in found)


class Watched:
    """A FIFO that tells whether anyone opened it, as its writer waits for that."""

    def __init__(self, path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).unlink(missing_ok=True)
        os.mkfifo(path)
        self.writer = subprocess.Popen(["sh", "-c", ': >"$0"', path])

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        was_opened = self.writer.poll() is not None
        self.writer.kill()
        self.writer.wait()
        assert not was_opened


@pytest.mark.parametrize("fifo", ["program.debug", "common", "program.dwp", "program-inlines.dwo",
                                  "cache/.build-id/ab/cdef01/debug"])
def test_a_fifo_in_the_place_of_a_debug_file_is_not_opened(perch, fifo):
    run("g++" if fifo == "common" else "gcc", "-O2", "-g", "-Wl,--build-id=0xabcdef01",
        *["-gsplit-dwarf"] * (".dw" in fifo),
        PROGRAMS / ("inlines.cc" if fifo == "common" else "inlines.c"), "-o", "program")
    recording = sampled("program", [functions("program")["main"][0]])
    if fifo == "common":
        run("dwz", "-m", fifo, "-M", Path(fifo).resolve(), "program", shutil.copy("program", "twin"))
    elif "debug" in fifo:
        run("objcopy", "--only-keep-debug", "program", "program.debug")
        run("objcopy", "--strip-debug", "--add-gnu-debuglink=program.debug", "program")
    with Watched(fifo):
        assert places(perch, recording, env={"PERF_BUILDID_DIR": "cache"})[0][0][-1][0] == "main"


@pytest.mark.parametrize("fifo", [f"root/tmp/perf-{PID}.map", f"jit-{PID}.dump"])
def test_a_fifo_in_the_place_of_a_file_of_a_jit_is_not_opened(perch, fifo):
    os.mkdir("root")
    recording = Dump().recording().sample(CODE).write()
    with Watched(fifo):
        assert "is not a regular file" in names(perch, recording, "--symfs", "root")[1]


def test_a_link_of_another_user_is_not_followed_to_a_map(perch, privileged):
    recording, link = with_map(f"{CODE:x} 20 secret\n").sample(CODE).write(), f"root/tmp/perf-{PID}.map"
    os.rename(link, "private")
    os.symlink(Path("private").resolve(), link)
    assert names(perch, recording, "--symfs", "root")[0] == ["secret"]
    os.lchown(link, STRANGER, STRANGER)
    found, errors = names(perch, recording, "--symfs", "root")
    assert found == ["[unknown]"] and f"link that belongs to user {STRANGER}" in errors


def test_the_owner_of_a_process_is_trusted_unless_it_started_after_the_recording(perch, privileged):
    with subprocess.Popen(["setpriv", f"--reuid={STRANGER}", "cat"], stdin=subprocess.PIPE) as child:
        wait_until(lambda: os.stat(f"/proc/{child.pid}").st_uid == STRANGER)
        with_map(f"{CODE:x} 20 theirs\n")
        os.chown(shutil.move(f"root/tmp/perf-{PID}.map", f"root/tmp/perf-{child.pid}.map"), STRANGER, STRANGER)
        recording = Placed(pid=child.pid).map("//anon", CODE, 4096).sample(CODE).write()
        os.utime(recording, (time.time() + 5,) * 2)
        assert names(perch, recording, "--symfs", "root")[0] == ["theirs"]
        os.utime(recording, (time.time() - 3600,) * 2)
        assert names(perch, recording, "--symfs", "root")[0] == ["[unknown]"]


def test_a_binary_of_another_user_in_tmp_is_used_only_if_it_ran(perch, build, privileged):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        binary = shutil.copy(build("inlines.c", "-O2", "-g", "-Wl,--build-id"), folder)
        os.chown(binary, STRANGER, STRANGER)
        leaf = [functions(binary)["leaf"][0]]
        found, errors = names(perch, sampled(binary, leaf))
        assert found == ["[unknown]"] and f"belongs to user {STRANGER}" in errors
        assert names(perch, "placed.data", "--force")[0] == ["leaf"]
        assert names(perch, sampled(binary, leaf, identity=os.stat(binary)))[0] == ["leaf"]
        perch("record", "-o", "perf.data", "-g", "-e", "cpu-clock:u", binary, 100000000)
        assert "inlined_loop" in perch("script", "-i", "perf.data").stdout


def test_a_program_with_no_build_id_that_is_newer_than_a_stream(perch, build):
    shutil.copy(build("inlines.c", "-O2", "-Wl,--build-id=none"), "program")
    os.utime("program", (time.time() - 60,) * 2)
    stream = perch("record", "-o", "-", "-e", "cpu-clock:u", "./program", 50000000, binary=True).stdout
    Path("saved").write_bytes(stream)
    assert b"was replaced" not in perch("report", "-i", "-", "--stdio", input=stream, binary=True).stderr
    shutil.copy(build("inlines.c", "-O2", "-Wl,--build-id=none", "-DLEAF=other"), "program")
    os.utime("program", (time.time() + 5,) * 2)
    assert b"was replaced" in perch("report", "-i", "-", "--stdio", input=stream, binary=True).stderr
    with open("saved") as saved:
        done = perch("report", "-i", "-", "--stdio", stdin=saved)
    assert "was replaced" in done.stderr and " other" not in done.stdout


def test_a_damaged_record_of_a_jitdump_is_placed(perch):
    dump = Dump().load(2, CODE, 8, "kept", 1)
    offset = len(dump.bytes)
    dump.bytes += bytes(16)
    found, errors = names(perch, dump.load(3, CODE, 8, "lost", 2).recording().sample(CODE, time=9).write())
    assert found == ["kept"] and f"damaged at byte {offset}" in errors


def test_a_long_name_is_cut(perch):
    recording = with_map(f"{CODE:x} 8 {'x' * 70000}\n").sample(CODE).write()
    found, errors = names(perch, recording, "--symfs", "root")
    assert found == ["x" * 65536] and "limit of 65536" in errors


def base(number, digits):
    return (base(number // len(digits), digits) if number >= len(digits) else "") + digits[number % len(digits)]


def test_names_that_stand_for_terabytes_stay_mangled(perch):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    doubled = "S_I" * 49 + "S_IiiE" + "".join(f"S{base(i, digits)}_E" for i in range(49))
    rust, last = "IC1aTuuE", 4
    for _ in range(50):
        earlier = base(last - 1, digits.lower() + digits[10:])
        rust, last = rust + f"TB{earlier}_B{earlier}_E", len(rust)
    vast = [f"_Z1f1p{doubled}", f"_Z1f1pDp{doubled}", f"_R{rust}E", "_D1a1fFHiiHQeQg" + "HQgQi" * 50 + "Zv",
            "_R" + "INvC1a1b" * 5000, "_D1a" + "P" * 60000 + "i"]
    dump = Dump()
    for i, name in enumerate(vast + ["_Z1fIJicEEvDpT_"]):
        dump.load(2, CODE + 8 * i, 8, name, i)
    recording = dump.recording().sample(*range(CODE, CODE + 8 * len(vast) + 8, 8), time=9).write()
    assert names(perch, recording)[0] == vast + ["void f<int, char>(int, char)"]


def test_a_section_that_claims_too_much_is_left_out(perch, build):
    binary = Path(shutil.copy(build("inlines.c", "-O2", "-g", "-gz"), "program"))
    offset = int(run("readelf", "-SW", binary).split(".debug_info")[1].split()[2], 16)
    with open(binary, "r+b") as file:
        file.seek(offset + 8)
        file.write(struct.pack("=Q", 5 << 30))
    assert "limit of 4 GiB" in places(perch, sampled(binary, [functions(binary)["leaf"][0]]))[1]


def test_inline_frames_past_the_limit_bring_a_warning(perch):
    inline = "static inline __attribute__((always_inline)) void"
    Path("deep.c").write_text(f"volatile int sink; {inline} f0(void) {{ sink++; }}\n" + "".join(
        f"{inline} f{i + 1}(void) {{ f{i}(); }}\n" for i in range(520)) + "int main(void) { f520(); }\n")
    run("clang", "-O1", "-g", "deep.c", "-o", "program")
    found, errors = places(perch, sampled("program", [functions("program")["main"][0]]))
    assert len(found[0]) == 513 and "limit of 512 levels" in errors
