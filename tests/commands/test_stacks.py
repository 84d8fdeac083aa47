"""DWARF stacks are whole, or say that they are not."""
import itertools
import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from placed_samples import sections

pytestmark = pytest.mark.threaded

RECORD = "record -e cpu-clock:u -F 1000 -o perf.data".split()
DWARF = [*RECORD, "--call-graph", "dwarf"]


def stacks_of(tool, *flags, path="perf.data"):
    """Each sample's functions, innermost first."""
    text = tool("script", "-F", "ip,sym", "--no-inline", "-i", path, *flags).stdout
    return [[line.split(None, 1)[1].split("@")[0] for line in block.strip().splitlines()]
            for block in text.split("\n\n") if block.strip()]


def spinning(stacks):
    found = [stack for stack in stacks if stack[0] == "bottom"]
    assert len(found) >= 20
    return found


def health(perch, path="perf.data"):
    return json.loads(perch("report", "--health", "-j", "-i", path).stdout)


def roots(perch):
    """The share of each outermost frame in the report."""
    text = perch("report", "--stdio", "--no-children", "--no-inline", "-g", "folded,0,caller,count",
                 "--sort", "comm", "-i", "perf.data").stdout
    counts = Counter()
    for count, root in re.findall(r"^(\d+) ([^;\n]+)", text, re.M):
        counts[root] += int(count)
    return {root: count / sum(counts.values()) for root, count in counts.items()}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"), ("gcc", "-O0"), ("gcc", "-Os -no-pie"), ("gcc", "-O2 -flto"), ("gcc", "-O2 -static"),
    ("gcc", "-O2 -fuse-ld=gold"), ("gcc", "-O2 -Wl,--no-eh-frame-hdr"), ("gcc", "-O2 -Wl,-z,noseparate-code"),
    ("gcc", "-O2 -g -fno-asynchronous-unwind-tables"), ("gcc", "-O2 -g -gz -fno-asynchronous-unwind-tables"),
    ("gcc", "-O0 -fno-asynchronous-unwind-tables"), ("gcc", "-O2 -fno-asynchronous-unwind-tables"),
    ("clang", "-O2"), ("clang", "-O2 -fuse-ld=lld"), ("clang", "-O2 -fuse-ld=lld -no-pie -Wl,-z,now"),
    ("clang", "-O2 -g -gdwarf-5 -fno-asynchronous-unwind-tables -fno-unwind-tables"),
])
def test_stacks_are_whole_without_frame_pointers(perch, build, compiler, flags):
    perch(*DWARF, build("deep.c", *flags.split(), "-pthread", compiler=compiler), 5, 100)
    for stack in spinning(stacks_of(perch)):
        assert stack[:8] == ["bottom", *["descend"] * 6, "main"]
        assert stack[-1] == "_start"


@pytest.mark.parametrize("frame, depth", [(1024, 20), (16, 200)])
def test_large_and_deep_stacks_are_whole_by_default(perch, build, frame, depth):
    done = perch(*DWARF, build("deep.c", "-O2", f"-DFRAME={frame}"), depth, 100)
    assert "warning" not in done.stderr
    for stack in spinning(stacks_of(perch)):
        assert stack.count("descend") == depth + 1 and stack[-1] == "_start"


@pytest.mark.parametrize("how, caller, rest", [("thread", "in_thread", 2), ("signal", "on_signal", 6)])
def test_threads_and_signal_handlers_reach_their_root(perch, build, how, caller, rest):
    perch(*DWARF, build("deep.c", "-O2"), 1, 100, how)
    for stack in spinning(stacks_of(perch)):
        assert stack[:4] == ["bottom", "descend", "descend", caller] and len(stack) >= 4 + rest
        assert ("main" in stack) == (how == "signal")
    assert health(perch)["cut_stacks"]["count"] <= 1


def test_the_vdso_and_the_plt_are_unwound(perch, build):
    perch(*DWARF, "-F", 5000, build("deep.c", "-O2", "-fuse-ld=lld", compiler="clang"), 0, 200, "clock")
    assert "([vdso])" in perch("script", "-i", "perf.data").stdout
    stacks = [stack for stack in stacks_of(perch) if "clock_gettime" in stack[0] or stack[0] == "[unknown]"]
    assert len(stacks) > 100 and sum("bottom" not in stack or "main" not in stack for stack in stacks) <= 1


def test_each_entry_of_a_static_plt_is_unwound(perch, build):
    program = build("calls_address.c", "-O2", "-static")
    plt = sections(program)[".plt"][0]
    for entry in map(hex, (plt, plt + 16)):
        perch("record", "-e", f"mem:{entry}:x", "--call-graph", "dwarf", "-o", "perf.data", program, entry)
        stacks = stacks_of(perch)
        assert "main" in [stack[1] for stack in stacks] and {stack[-1] for stack in stacks} == {"_start"}


@pytest.mark.parametrize("call_graph, flags, arguments, mark, remedy", [
    ("dwarf,4096", "-O2 -DFRAME=1024", "20 100", "[cut: copy too small]", "dwarf,65528"),
    ("fp", "-O0", "200 100", "[cut: kernel depth limit]", "--call-graph dwarf"),
    ("dwarf", "-O2", "1 100 altstack", "[cut: on another stack]", "sigaltstack"),
])
def test_a_cut_stack_is_marked_with_its_cause(perch, build, call_graph, flags, arguments, mark, remedy):
    recorded = perch(*RECORD, "--call-graph", call_graph, build("deep.c", *flags.split()), *arguments.split())
    assert "stacks are cut" in recorded.stderr and remedy in recorded.stderr
    assert roots(perch)[mark] > 0.8
    script = perch("script", "-i", "perf.data")
    assert "[cut" not in script.stdout and remedy in script.stderr
    assert remedy in "; ".join(map(str, health(perch)["cut_stacks"]["causes"][0].values()))


def test_chains_of_code_without_frame_pointers_bring_a_warning(perch, build):
    recorded = perch(*RECORD, "-g", build("deep.c", "-O2", "-fomit-frame-pointer"), 5, 100)
    assert "build with -fno-omit-frame-pointer" in recorded.stderr
    assert "frame pointers" not in perch(*RECORD, "-g", build("deep.c", "-O0"), 5, 100).stderr


def test_a_missing_binary_is_not_guessed_at(perch, build, tmp_path):
    program = shutil.copy(build("deep.c", "-O2"), tmp_path)
    perch(*DWARF, "--raw-stacks", program, 3, 100)
    (tmp_path / "deep").unlink()
    assert roots(perch)["[cut: no unwind information in deep]"] > 0.8
    assert "out of reach" in perch("script", "-i", "perf.data").stderr


def test_perf_reads_unwound_and_cut_stacks(perch, each_perf, build):
    for size in (32768, 2048):
        perch(*RECORD, "--call-graph", f"dwarf,{size}", build("deep.c", "-O2", "-DFRAME=256"), 20, 100)
        ours, theirs = spinning(stacks_of(perch)), spinning(stacks_of(each_perf))
        assert [stack[:23] for stack in ours] == [stack[:23] for stack in theirs]
        assert list(map(len, ours)) == list(map(len, theirs))


def test_perfs_own_copies_unwind_to_the_addresses_that_it_finds(perch, new_perf, build):
    new_perf(*DWARF, build("deep.c", "-O2", "-g"), 3, 100, "signal")
    flags = "script -F ip --no-inline -i perf.data".split()
    ours, theirs = (tool(*flags).stdout.split("\n\n") for tool in (perch, new_perf))
    assert len(ours) == len(theirs) > 50
    assert sum(a != b for a, b in zip(ours, theirs)) <= 2


def test_inject_turns_raw_stacks_into_the_same_small_ones(perch, old_perf, build, tmp_path):
    perch(*DWARF, "--raw-stacks", build("deep.c", "-O2"), 3, 100)
    assert "STACK_USER" in old_perf("evlist", "-v", "-i", "perf.data").stdout
    perch("inject", "--unwind", "-i", "perf.data", "-o", "small.data")
    assert perch("script", "-i", "small.data").stdout == perch("script", "-i", "perf.data").stdout
    assert (tmp_path / "small.data").stat().st_size * 50 < (tmp_path / "perf.data").stat().st_size
    assert spinning(stacks_of(old_perf, path="small.data"))[0][-1] == "_start"


def test_raw_stacks_need_stacks(perch):
    assert "--call-graph dwarf" in perch(*RECORD, "--raw-stacks", "-g", "true", status=129).stderr


def test_a_stream_carries_unwound_stacks(perch, build):
    stream = perch(*DWARF, "-o", "-", build("deep.c", "-O2"), 3, 100, binary=True).stdout
    assert len(stream) < 100_000
    assert perch("script", "-i", "-", input=stream, binary=True).stdout.count(b" _start+") > 50


def assert_nearly_all_whole(perch):
    found = health(perch)
    assert found["cut_stacks"]["of"] > 300 and found["cut_stacks"]["percent"] < 1, found


def test_exceptions_and_signals_leave_stacks_whole(perch, build):
    perch(*DWARF, "-F", 4000, build("throwing.cc", "-O2", "-pthread", compiler="g++"))
    stacks = stacks_of(perch)
    # Just before libgcc jumps to a handler, it overwrites the saved registers that its tables describe.
    cut = [stack for stack in stacks if not re.fullmatch(r"_start|_*clone3?", stack[-1])]
    elsewhere = [stack for stack in cut if not {"_Unwind_RaiseException", "_Unwind_Resume"} & set(stack)]
    assert len(stacks) > 300 and len(cut) < len(stacks) / 20 and len(elsewhere) < len(stacks) / 100, cut
    interrupted = [stack for stack in stacks if stack[0].startswith("on_timer")]
    assert sum(any(name.startswith("dive") for name in stack) for stack in interrupted) > 10


def test_python_stacks_are_whole(perch):
    perch(*DWARF, "--no-runtimes", "-F", 4000, sys.executable, "-c",
          "import json, time\nwhile time.process_time() < 0.4: json.loads(json.dumps([{'a': 1.5}] * 99))")
    assert_nearly_all_whole(perch)


def test_rust_stacks_are_whole(perch, tmp_path):
    if not shutil.which("rustc"):
        pytest.skip("rustc is not installed")
    (tmp_path / "sum.rs").write_text("fn main() { let start = std::time::Instant::now(); let mut n = 0;"
                                     "while start.elapsed().as_millis() < 100 || n < 3_000_000 {"
                                     "n += format!(\"{}\", n % 10).len(); } }")
    subprocess.run(["rustc", "-O", "-g", "sum.rs"], check=True)
    perch(*DWARF, "-F", 10000, "./sum")
    assert_nearly_all_whole(perch)
    assert roots(perch)["_start"] > 0.98


@pytest.mark.parametrize("name", ["arm64-dwarf", "arm64-callchain"])
def test_arm64_recordings_give_their_true_frames(perch, shared, name):
    folder = shared / "guest-recordings"

    def samples_of(text):
        return [re.findall(r"^\s+[0-9a-f]+ (\S+) \((.*)\)", block, re.M) for block in text.strip().split("\n\n")]

    def up_to_libraries(frames):
        return list(itertools.takewhile(lambda frame: ".so" not in frame[1], frames))

    ours = perch("script", "--no-inline", "-i", folder / f"{name}.data", "--symfs", folder / "arm64",
                 "--kallsyms", folder / "arm64/kallsyms").stdout
    pairs = list(zip(samples_of(ours), samples_of((folder / f"{name}.script.txt").read_text()), strict=True))
    assert sum(len(up_to_libraries(got)) > 2 for got, _ in pairs) > 20
    for got, true in pairs:
        assert up_to_libraries(got) == up_to_libraries(true)


def test_arm64_stacks_are_whole_with_signed_return_addresses(guest):
    guest.build("deep.c", "-O2", "-fomit-frame-pointer", "-mbranch-protection=standard")
    text = guest("for how in plain signal thread clock; do\n"
                 "perch record -e cycles:u -c 200000 --call-graph dwarf -o d.data ./deep 3 30 $how\n"
                 "perch report --health -j -i d.data | tr -d '\\n'; echo\n"
                 "perch script -F ip,sym -i d.data | grep -c descend\ndone").stdout.splitlines()
    for found, descents in zip(text[::2], text[1::2], strict=True):
        cut = json.loads(found)["cut_stacks"]
        assert cut["count"] <= 1 and int(descents) > 3 * cut["of"] > 100
