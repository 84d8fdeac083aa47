"""Where no table tells, a caller is the true one or the stack is cut; and a whole stack is not called cut.

Page faults and made-up copies of stacks make each test exact.
"""
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from copied_stacks import SP, Copied, folded

FAULTS = "record -e page-faults:u -c 1 -m 4M --call-graph dwarf,8192 -o perf.data".split()
LARGE_COPIES = "--call-graph dwarf,32768 -m 8M".split()
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
JIT = 0x7e0000000000
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def only_stack(perch, leaf):
    [stack] = [stack for stack in folded(perch) if stack[-1].startswith(leaf)]
    return stack


def is_cut(stack):
    return any(frame.startswith("[cut") for frame in stack)


@needs_x86
@pytest.mark.parametrize("flags", ["-fno-omit-frame-pointer", "-fomit-frame-pointer"])
@pytest.mark.parametrize("how, frames", [
    *((name, [name]) for name in ("frameless", "pushing", "aligning", "endless", "endless_with_frame",
                                  "dispatching")),
    ("calling", ["calling", "frameless"]), ("jumping", ["aligning"]), ("generated", ["[unknown"]),
])
def test_code_without_tables_keeps_its_caller(perch, build, flags, how, frames):
    perch(*FAULTS, build("odd_frames.c", "-O2", "-fno-ipa-sra", "-fno-ipa-cp", flags), how)
    [stack] = [stack for stack in folded(perch) if stack[-1].startswith(frames[-1]) and "libc" not in stack[-1]
               and "ld-" not in stack[-1]]
    assert stack[0] == "_start" and list(stack[stack.index("main"):-1]) == ["main", "outer", "inner", *frames[:-1]]


@needs_x86
@pytest.mark.parametrize("raw", [[], ["--raw-stacks"]])
@pytest.mark.parametrize("how", ["to_data", "to_no_call", "to_another_call"])
def test_a_frame_pointer_that_leads_astray_makes_no_frame(perch, build, how, raw):
    perch(*FAULTS, *raw, build("odd_frames.c", "-O2", "-fno-ipa-sra", "-fno-ipa-cp", "-fomit-frame-pointer"), how)
    assert only_stack(perch, "misleading") == ("[cut: no unwind information in odd_frames]", "misleading")


@needs_x86
@pytest.mark.parametrize("how", ["misdescribed", "over_zero", "over_function", "thread over_zero",
                                 "thread over_function", "endless_over_zero", "endless_over_function"])
def test_a_wrong_table_makes_no_frame_and_no_root(perch, build, how):
    perch(*FAULTS, build("odd_frames.c", "-O2", "-fno-ipa-sra", "-fno-ipa-cp", "-fomit-frame-pointer"), *how.split())
    assert only_stack(perch, "misdescribed")[:-1] == ("[cut: no unwind information in odd_frames]",)


@pytest.mark.parametrize("compiler, flags, how", [
    *(("gcc", flags, how) for flags in ("", "-static", NO_TABLES)
      for how in ("main", "qsort", "signal", "thread", "clone", "makecontext", "local_makecontext")),
    *(pytest.param("gcc", flags, how, marks=needs_x86) for flags in ("", NO_TABLES) for how in ("planted", "trampoline")
      if not (flags and how == "planted")),
    pytest.param("gcc", "", "local_planted", marks=needs_x86),
    *(("musl-gcc", flags, how) for flags in ("", "-static") for how in ("main", "qsort", "signal", "thread", "clone")),
])
def test_a_stack_is_whole_however_it_was_begun(perch, build, compiler, flags, how):
    perch(*FAULTS, *LARGE_COPIES, build("odd_roots.c", "-O2", "-fno-ipa-sra", "-fno-ipa-cp", "-pthread",
                                        *flags.split(), compiler=compiler), how)
    stack = only_stack(perch, "touch")
    assert stack[-2:] == ("entry", "touch") and not is_cut(stack)
    if how in ("main", "qsort", "signal"):
        assert stack[0] == "_start" and "main" in stack
    else:
        assert len(stack) == (4 if how == "thread" else 3)


@pytest.mark.parametrize("flags", ["", "-static", "-static-pie"])
def test_start_up_and_exit_are_whole(perch, build, flags):
    perch(*FAULTS, *LARGE_COPIES, build("odd_roots.c", "-O2", "-pthread", *flags.split()), "main")
    stacks = folded(perch)
    # The kernel cannot copy a stack whose first page is the one that faults.
    assert len(stacks) > 5 and {stack[0] for stack in stacks if is_cut(stack)} <= {"[cut: stack not copied]"}


GO = """package main
import "runtime"
//go:noinline
func touch(page []byte) { page[len(page) / 2] = 1 }
//go:noinline
func grow(n int) int { var room [512]int; room[n] = n; if n == 0 { return 0 }; return grow(n - 1) + room[1] }
func main() { touch(make([]byte, 64 << 20)); grow(200); runtime.GC() }
"""


@pytest.mark.parametrize("flags", ["", "-w"])
def test_go_stacks_end_at_their_root_or_where_they_switch(perch, flags):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    Path("work.go").write_text(GO)
    subprocess.run(["go", "build", f"-ldflags={flags}", "work.go"], check=True)
    perch(*FAULTS, "-m", "16M", "./work")
    stacks = list(folded(perch))
    assert ("runtime.goexit", "runtime.main", "main.main", "main.touch") in stacks
    assert {stack[:2] for stack in stacks if "runtime.morestack" in stack[:-1]} == {
        ("[cut: on another stack]", "runtime.morestack")}
    assert not [stack for stack in stacks if "no unwind information" in stack[0]]


@pytest.mark.parametrize("version, option", [("3.12", "perf"), ("3.13", "perf_jit")])
def test_python_trampolines_are_unwound_as_they_run(perch, version, option):
    pythons = [shutil.which(f"python{version}"), *Path.home().glob(f".pyenv/versions/{version}*/bin/python")]
    usable = [path for path in pythons if path and not subprocess.run([path, "-c", ""], capture_output=True).returncode]
    if not usable:
        pytest.skip(f"python{version} is not installed")
    code = "import os\ndef inner(): return b'x' * 400000\ndef outer(): return inner()\nouter(); print(os.getpid())"
    pid = perch(*FAULTS, "-m", "16M", usable[-1], "-S", "-X", option, "-c", code).stdout.strip()
    stacks = [stack for stack in folded(perch) if any(frame.startswith("py::inner") for frame in stack)]
    for litter in f"/tmp/perf-{pid}.map", f"/tmp/jit-{pid}.dump":
        Path(litter).unlink(missing_ok=True)
    assert stacks and all(stack[0] == "_start" and "py::outer:<string>" in stack for stack in stacks)


@needs_x86
@pytest.mark.parametrize("sets_frame_pointer", [False, True])
def test_java_frames_that_the_frame_pointer_passes_over_cut_the_stack(perch, build, sets_frame_pointer):
    recording = Copied(build("skidding.c", "-no-pie")).map("//anon", JIT, 4096)
    leaf, compiled, interpreter = JIT + 0x10, JIT + 0x20, JIT + 0x30
    fp = SP + 8 * 16
    interpreted = [0] * 7 + [fp + 16, 0, recording.at["parent"] + 16, 0, recording.at["main"] + 5]
    saved = SP + 8 * 6 if sets_frame_pointer else fp
    recording.copy([0, 0, saved, compiled, 0, 0, fp, interpreter, *interpreted], leaf,
                   fp=SP + 8 * 2 if sets_frame_pointer else fp).write()
    [stack] = folded(perch)
    if sets_frame_pointer:
        assert stack[:2] == ("main", "parent") and len(stack) == 5
    else:
        assert stack[0].startswith("[cut: no unwind information in [JIT]") and len(stack) == 2


@pytest.mark.parametrize("vector_words", [2, 4, 8, 32])
def test_arm64_frames_of_sve_vectors_and_without_tables(perch, build, vector_words):
    program = build("arm64_frames.s", "-nostdlib", "-static", "-Wl,-e,root", compiler="aarch64-linux-gnu-gcc")
    recording = Copied(program, "aarch64")
    at = recording.at
    vector = [at["outer"] + 8] * vector_words  # as if left from earlier calls
    recording.copy([at["vectors"] + 12, 0, *vector, at["outer"] + 8, 0, 0, at["root"] + 4], at["leaf"],
                   lr=at["bare"] + 8).write()
    assert folded(perch) == {("root", "outer", "vectors", "bare", "leaf"): 1}


def test_arm64_stacks_are_whole_however_they_were_begun(guest):
    for name, flags in ("tabled", ""), ("static", "-static"), ("bare", NO_TABLES):
        guest.build("odd_roots.c", "-O2", "-fno-ipa-sra", "-fno-ipa-cp", "-pthread", "-fomit-frame-pointer",
                    *flags.split()).rename(guest.dir / name)
    text = guest("for program in tabled static bare; do for how in signal thread makecontext; do\n"
                 f"perch {' '.join(FAULTS + LARGE_COPIES)} -q ./$program $how\n"
                 "perch export --format folded 2>/dev/null | grep ';entry;touch '\ndone; done").stdout
    assert len(text.splitlines()) == 9 and "[cut" not in text, text
