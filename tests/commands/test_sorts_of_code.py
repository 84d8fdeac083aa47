"""Code that is not where a file's map says: copies on other memory, a JIT's shared maps, the vdso, the kernel's own."""
import platform
import re
import struct
import subprocess
from pathlib import Path

import pytest
from placed_samples import BASE, KERNEL, USER, Placed, functions, names, padded, run
from recorded import PIPES, script_lines, serve, wait_for_recording, wait_until

FAULTS = ("record", "-e", "page-faults:u", "-c", "1", "-o", "r.data")
MOVED = ("moved_text.c", "-O1", "-g")


def moved(build, what, *flags):
    """The start of a command line, and the function that it moves."""
    if what == "program":
        return [build(*MOVED, *flags), "program"], "moved_function"
    return [build(*MOVED), build(*MOVED, *flags, "-DLIBRARY", "-shared", "-fPIC")], "moved_in_library"


def faults_in(perch, function):
    return sum(line[1:] == [function] for line in script_lines(perch, "ip,sym"))


@pytest.mark.parametrize("how", ["anonymous", "memfd"])
@pytest.mark.parametrize("tool", ["perch", "old_perf"])
def test_a_program_that_moves_its_code(request, perch, build, tool, how):
    command, function = moved(build, "program")
    request.getfixturevalue(tool)(*FAULTS, *command, how)
    assert faults_in(perch, function) >= 1
    assert "moved_text.c" in perch("script", "-i", "r.data", "-F", "ip,sym,srcline", "-S", function).stdout


def record_while_it_runs(perch, *command):
    """Ends it only once the recorder has looked at it, as it has when it has unwound a later sample."""
    recorder = perch.start(*FAULTS, "--call-graph", "dwarf", *command, **PIPES)
    assert recorder.stdout.readline() == "done\n"
    wait_for_recording()
    wait_until(lambda: serve(recorder, 1) or has_passed_the_move(perch))
    recorder.communicate()


def has_passed_the_move(perch):
    """Whether the unfinished recording has a sample after the last executable map."""
    text = perch("script", "-i", "r.data", "--show-mmap-events", "-F", "event", status=None).stdout
    return re.search(r"r-xp (//anon|/memfd).*page-faults", text, re.S)


@pytest.mark.parametrize("how", ["anonymous", "memfd"])
def test_a_library_whose_code_is_moved(perch, build, how):
    command, function = moved(build, "library")
    record_while_it_runs(perch, *command, how)
    assert faults_in(perch, function) >= 2


def test_generated_code_where_a_library_was_is_not_named_for_it(perch, build):
    command, function = moved(build, "library")
    record_while_it_runs(perch, *command, "unload")
    assert faults_in(perch, function) == 0
    assert perch("script", "-i", "r.data", "-G", "-F", "ip,dso").stdout.count("/tmp/perf-") >= 2


@pytest.mark.parametrize("how", ["anonymous", "memfd", "unload"])
@pytest.mark.parametrize("what, flags", [("program", ()), ("library", ()), ("library", ("-fuse-ld=lld",))])
def test_attaching_after_the_move(perch, old_perf, build, what, flags, how):
    if (what, how) == ("program", "unload"):
        pytest.skip("a program is never unloaded")
    command, function = moved(build, what, *flags)
    server = subprocess.Popen([*command, how], **PIPES)
    assert server.stdout.readline() == "done\n"
    recorder = perch.start(*FAULTS, "-p", server.pid)
    wait_for_recording()
    serve(server, 1)
    server.communicate()
    recorder.communicate()
    assert faults_in(perch, function) == faults_in(old_perf, function) == (how != "unload")


def test_a_copy_may_reach_past_the_code(perch, build):
    program = build(*MOVED)
    recording = Placed().load(program).map("/anon_hugepage (deleted)", BASE, 2 << 20)
    recording.sample(functions(program)["main"][0], 1 << 20, base=BASE)
    assert names(perch, recording.write())[0] == ["main", "[unknown]"]


def test_bss_on_the_first_map_of_a_whole_program_is_no_copy(perch):
    """A loader maps all of a file as its first segment, and then the others over that."""
    recording = Placed().map("/gone/program", BASE, 0x8000)
    for path, start in ("/gone/program", 0x2000), ("//anon", 0x3000):
        recording.add(10, USER, struct.pack("=iiQQQ24sII", recording.pid, recording.pid, BASE + start, 0x1000, 0, b"",
                                            3, 2) + padded(path))
    assert "(//anon)" in perch("script", "-i", recording.sample(BASE + 0x3000).write(), "-F", "ip,dso").stdout


@pytest.mark.parametrize("path", ["/memfd:vmem (deleted)", "/dev/shm/code (deleted)", "/tmp/ffiX1 (deleted)"])
def test_a_shared_map_of_a_removed_file_is_generated_code(perch, path):
    recording, shared = Placed(), 1
    recording.add(10, USER, struct.pack("=iiQQQ24sII", recording.pid, recording.pid, BASE, 4096, 8192, b"", 5, shared)
                  + padded(path))
    Path("tmp").mkdir()
    Path(f"tmp/perf-{recording.pid}.map").write_text(f"{BASE:x} 10 compiled\n")
    assert names(perch, recording.sample(BASE).write(), "--symfs", ".")[0] == ["compiled"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
@pytest.mark.parametrize("flags", [(), ("--no-buildid",)])
def test_the_vdso_of_a_32_bit_process(perch, build, flags):
    program = build("vdso_fault.c", "-m32", "-O1", "-nostdlib", "-static", "-fno-pie")
    try:
        run(program)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    perch(*FAULTS, *flags, program)
    assert "__kernel_vsyscall" in names(perch, "r.data")[0]


def test_code_near_the_kernel_is_named_from_kallsyms(perch):
    text, near = 0xffffffff81000000, 0xffffffffc0001000
    listed = {"bpf_trampoline_6442": "bpf", "ftrace_trampoline": "__builtin__ftrace",
              "kprobe_insn_page": "__builtin__kprobes", "loaded_later": "a_module"}
    Path("kallsyms").write_text(f"{text:x} T _text\n" + "".join(
        f"{near + 0x10000 * i:x} t {name}\t[{module}]\n" for i, (name, module) in enumerate(listed.items())))
    recording = Placed().map("[kernel.kallsyms]_text", text, 1 << 20, text, mode=KERNEL)
    recording.sample(*(near + 0x10000 * i + 8 for i in range(len(listed))), near + 0x8000, mode=KERNEL)
    assert names(perch, recording.write(), "--kallsyms", "kallsyms")[0] == [*listed, "[unknown]"]


def test_bpf_programs_that_were_loaded_before(guest):
    """Each function runs for 20 million cycles, which is 200 periods."""
    guest.build("bpf_spinner.c", "-O1", "-static")
    done = guest("""
        bpf_spinner sh -ec 'grep bpf_prog_ /proc/kallsyms >$OUT/kallsyms
            perch record -e cycles -c 100000 -o file.data bpf_spinner
            perch record -e cycles -c 100000 -o - bpf_spinner >pipe.data'
        perch script -F ip,sym -i file.data >$OUT/file
        perch script -F ip,sym -i pipe.data >$OUT/pipe
        perf script -F ip,sym -i file.data >$OUT/perf""")
    listed = set(re.findall(r"bpf_prog_[0-9a-f]{16}\w*", (guest.out / "kallsyms").read_text()))
    for reader in "file", "pipe", "perf":
        found = set(re.findall(r"bpf_prog_[0-9a-f]{16}\w*", (guest.out / reader).read_text()))
        assert found <= listed  # Linux 5.10 lists a program's first function twice
        assert {name[26:] for name in found} == {"short_name", "a_name_longer_than_fifteen", "called_function"}
    assert "no name" not in done.stdout + done.stderr
