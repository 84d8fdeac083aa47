"""Code that is not where a file's map says: copies on other memory, a JIT's shared maps, the vdso, the kernel's own."""
import mmap
import platform
import re
import subprocess
from pathlib import Path

import pytest
from perf_file import KERNEL
from placed_samples import BASE, Placed, functions, names, run, sections
from recorded import PIPES, script_lines, serve, wait_for_recording, wait_until

FAULTS = ("record", "-e", "page-faults:u", "-c", "1", "-o", "r.data")
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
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


@pytest.mark.parametrize("what, flags, how", [
    ("program", (), "anonymous"), ("program", (), "memfd"),
    *(("library", flags, how) for flags in ((), ("-fuse-ld=lld",)) for how in ("anonymous", "memfd", "unload")),
])
def test_attaching_after_the_move(perch, old_perf, build, what, flags, how):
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
        recording.map(path, BASE + start, 0x1000, prot=mmap.PROT_READ | mmap.PROT_WRITE)
    assert "(//anon)" in perch("script", "-i", recording.sample(BASE + 0x3000).write(), "-F", "ip,dso").stdout


@pytest.mark.parametrize("path", ["/memfd:vmem (deleted)", "/dev/shm/code (deleted)", "/tmp/ffiX1 (deleted)"])
def test_a_shared_map_of_a_removed_file_is_generated_code(perch, path):
    recording = Placed().map(path, BASE, 4096, 8192, flags=mmap.MAP_SHARED)
    Path("tmp").mkdir()
    Path(f"tmp/perf-{recording.pid}.map").write_text(f"{BASE:x} 10 compiled\n")
    assert names(perch, recording.sample(BASE).write(), "--symfs", ".")[0] == ["compiled"]


@x86_only
@pytest.mark.parametrize("flags", [(), ("--no-buildid",)])
def test_the_vdso_of_a_32_bit_process(perch, build, flags):
    program = build("vdso_fault.c", "-m32", "-O1", "-nostdlib", "-static", "-fno-pie")
    try:
        run(program)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    perch(*FAULTS, *flags, program)
    assert "__kernel_vsyscall" in names(perch, "r.data")[0]


@x86_only
def test_the_function_that_a_vdso_jumps_to_has_its_name(perch):
    Path("vdso.c").write_text("""
        static __attribute__((noipa)) int body(int x) { return x * 3; }
        static __attribute__((noipa)) int helper(int x) { return x * 5; }
        asm(".skip 200");
        int __vdso_clock_gettime(int x) { return body(x); }
        int __vdso_time(int x) { return helper(x) + 1; }""")
    run("gcc", "-O2", "-fno-toplevel-reorder", "-shared", "-nostdlib", "-Wl,--build-id=0x" + "12" * 20, "vdso.c")
    known = functions("a.out")
    Path("cache/.build-id/12", "12" * 19).mkdir(parents=True)
    run("strip", "a.out", "-o", Path("cache/.build-id/12", "12" * 19, "vdso"))
    recording = Placed().map("[vdso]", BASE, 8192, identity="12" * 20)
    recording.sample(sum(known["body"]) - 1, known["helper"][0], base=BASE)
    found = names(perch, recording.write(), env={"PERF_BUILDID_DIR": "cache"})[0]
    assert found == ["__vdso_clock_gettime", "[unknown]"]


@pytest.mark.parametrize("target", ["x86_64", "i686", "aarch64"])
@pytest.mark.parametrize("flag", ["-static", "-pie"])
def test_plt_entries_of_indirect_functions(perch, target, flag):
    Path("f.c").write_text("""static void plain(void) {}
        static void *choose(void) { return plain; }
        void chosen(void) __attribute__((ifunc("choose")));
        void _start(void) { chosen(); }""")
    run("clang", "-target", f"{target}-linux-gnu", "-c", "-fPIE" if flag == "-pie" else "-fno-pie", "f.c")
    run("ld.lld", flag, "--build-id", "f.o", "-o", "f")
    recording = Placed().load("f", base=1 << 28).sample(sections("f")[".iplt"][0], base=1 << 28)
    assert names(perch, recording.write())[0] in (["chosen@plt"], ["choose@plt"])  # lld may move `chosen` here


@x86_only
@pytest.mark.parametrize("flags", [(), ("-Wl,-z,now",), ("-fcf-protection", "-Wl,-z,ibtplt")])
def test_plt_entries_of_i386(perch, flags):
    Path("f.c").write_text("int puts(), taken(); void *f(void) { puts(); taken(); return taken; }")
    run("gcc", "-m32", "-shared", "-fPIC", "-nostdlib", *flags, "f.c", "-o", "f.so")
    entries = re.findall(r"^(\w+) <(\w+@plt)>:", run("objdump", "-d", "f.so"), re.M)
    recording = Placed().load("f.so", base=1 << 28).sample(*(int(at, 16) for at, _ in entries), base=1 << 28)
    assert len(entries) == 2 and names(perch, recording.write())[0] == [name for _, name in entries]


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
