"""HotSpot's frames, in programs whose possible stacks are known."""
import os
import re
import shutil
import subprocess
from collections import Counter
from itertools import pairwise

import pytest
from placed_samples import places
from runtimes import program_of, stacks_of
from support import PERCH, PROGRAMS

JDKS = ["system", "jdk21", "jdk23", "jdk25"]
DWARF = ("--call-graph", "dwarf")
WORK = "echo; read done"
STUTTER = ("echo; for i in 1 2 3 4 5 6 7 8; do sleep 0.02; kill -STOP $PPID; sleep 0.06; kill -CONT $PPID; done; "
           "read done")
LAMBDA = "Known.lambda$𝛑é$0"
CALLS = {
    "Known.main": {"Known.round"},
    "Known.round": {f"Known.{name}" for name in ("heavy", "light", "dispatch", "recurse", "copy", "clock", "𝛑é")},
    "Known.heavy": {"Known.spin"},
    "Known.light": {"Known.spin"},
    "Known.dispatch": {"Known$Square.area", "Known$Circle.area", "Known$Line.area"},
    "Known.recurse": {"Known.recurse"},
    "Known.𝛑é": {"Known.apply"},
    "Known.apply": {"Known$$Lambda.applyAsLong"},
    "Known$$Lambda.applyAsLong": {LAMBDA},
    LAMBDA: {"Known.spin"},
}


def tool_of(jdk, name="java", oldest=17):
    path = program_of(jdk, name)
    version = re.search(r"\d+", subprocess.run([path, "--version"], capture_output=True, text=True).stdout)
    if not version or not oldest <= int(version[0]) <= 25:
        pytest.skip(f"{path} is not of a version from {oldest} to 25")
    return path


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    subprocess.run([tool_of("system", "javac"), "--release", "17", "-encoding", "UTF-8", "-d", folder,
                    PROGRAMS / "Known.java", PROGRAMS / "Hard.java"], check=True)
    return folder


def outliving_perch(flags, command):
    """A script that records a JVM from its start. The JVM stays readable, however far perch falls behind."""
    return f"""
        mkfifo hold said && exec 3<>hold && echo >&3
        trap 'echo >&3' EXIT
        $PERCH record {flags} sh -c '"$@" <hold >said 2>&1 & head -n 2 said' sh {command}"""


def attach(perch, command, flags=DWARF, script=WORK):
    """Records the program's work, which ends before the program does. Gives standard error."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout.readline() == b"ready\n"
        done = perch("record", "-o", "r.data", "-e", "cpu-clock:u", "-F", 2000, *flags, "-p", program.pid,
                     "sh", "-c", script, stdin=program.stdout, stdout=program.stdin)
        assert program.communicate()[0] == b""
    assert program.returncode == 0
    return done.stderr


@pytest.fixture
def record(perch, classes):
    def record_java(jdk, *arguments, flags=DWARF, oldest=17, script=WORK):
        attach(perch, [tool_of(jdk, oldest=oldest), "-cp", classes, *arguments], flags, script)
        return stacks_of(perch, "--weight", "samples")

    return record_java


def is_cut(stack):
    return any(name.startswith("[cut") for name in stack)


def count(stacks, *run):
    """Of the samples that have these frames in a row."""
    return sum(n for stack, n in stacks.items() if any(stack[i:i + len(run)] == run for i in range(len(stack))))


def having(stacks, pattern):
    return Counter({stack: n for stack, n in stacks.items() if any(re.match(pattern, name) for name in stack)})


def is_possible(stack):
    own = [name for name in stack if name.startswith("Known")]
    return (stack[stack.index(own[0]) - 1:][:2] == ("call_stub", "Known.main")
            and all(callee in CALLS.get(caller, ()) for caller, callee in pairwise(own))
            and not (own[-1] == "Known.spin" and re.search("arraycopy|javaTimeNanos", " ".join(stack))))


def check_known(stacks):
    stacks = having(stacks, "|".join(re.escape(name) + "$" for name in set().union(*CALLS.values())))
    whole = Counter({stack: n for stack, n in stacks.items() if not is_cut(stack)})
    assert whole.total() > max(300, 0.97 * stacks.total())
    assert [stack for stack in whole if not is_possible(stack)] == []
    assert not having(whole, r"0x|\[unknown|\[perf-")
    return whole


def line_of(program, text):
    lines = (PROGRAMS / program).read_text(encoding="utf-8").splitlines()
    return f"{program}:{next(i for i, line in enumerate(lines, 1) if text in line)}"


@pytest.mark.parametrize("jdk", JDKS)
def test_stacks_are_whole_and_possible(record, jdk):
    # With one CPU the default collector is another, whose inlined loops have no safepoints.
    whole = check_known(record(jdk, "-XX:+UseG1GC", "Known", "900"))
    heavy, light = count(whole, "Known.heavy"), count(whole, "Known.light")
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.15)  # over 6 standard deviations
    assert count(whole, "Known.𝛑é", "Known.apply", "Known$$Lambda.applyAsLong", LAMBDA, "Known.spin")


@pytest.mark.parametrize("jdk", ["system", "jdk25"])
@pytest.mark.parametrize("tier", ["-Xint", "-XX:TieredStopAtLevel=1"])
def test_lines(perch, record, jdk, tier):
    check_known(record(jdk, tier, "Known", "400"))
    seen = Counter(place for stack in places(perch, "r.data")[0] if "Known.heavy" in dict(stack) for place in stack)
    for name, text in ("spin", "x * 31"), ("heavy", "30000"), ("round", "heavy(x)"), ("main", "round(sink)"):
        assert seen[f"Known.{name}", line_of("Known.java", text)] > 30


@pytest.mark.parametrize("jdk", ["system", "jdk25"])
def test_calls_between_compiled_and_interpreted_methods(record, jdk):
    excluded = [f"-XX:CompileCommand=exclude,Known*::{name}" for name in ("area", "round")]
    whole = check_known(record(jdk, "-XX:CompileCommand=quiet", *excluded, "Known", "400"))
    assert count(whole, "Known.dispatch", "Known$Line.area")


def test_a_jvm_that_perch_starts(perch, classes):
    script = outliving_perch("-o r.data -e cpu-clock:u -F 500 --call-graph dwarf", '"$@"')
    said = subprocess.check_output(["sh", "-ec", script, "sh", tool_of("system"), "-cp", classes, "Known", "1000"],
                                   env={**os.environ, "PERCH": str(PERCH)})
    assert said == b"ready\ndone\n"
    stacks = having(stacks_of(perch, "--weight", "samples"), r"Known\.round")
    assert count(stacks, "call_stub", "Known.main", "Known.round", "Known.heavy", "Known.spin") > 10
    assert all(is_cut(stack) or is_possible(stack) for stack in stacks)


def test_frame_pointers_alone_mark_missing_callers(perch, record):
    stacks = having(record("system", "Known", "400", flags=["-g"]), r"Known\.spin")
    assert stacks.total() > 50 and all(is_cut(stack) for stack in stacks)
    assert "keep no frame pointer; record with --call-graph dwarf" in perch("report", "-i", "r.data", "--stdio").stderr


def test_preserved_frame_pointers_give_whole_stacks(record):
    stacks = record("system", "-XX:+PreserveFramePointer", "-Xcomp", "-XX:TieredStopAtLevel=1",
                    "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Known*::*", "Known", "400",
                    flags=["-g"])
    stacks = having(stacks, r"Known\.heavy")
    assert all(is_cut(stack) or "Known.main" in stack for stack in stacks)
    assert count(stacks, "call_stub", "Known.main", "Known.round", "Known.heavy", "Known.spin") > 50


def test_no_runtimes(record):
    assert not having(record("system", "Known", "100", flags=[*DWARF, "--no-runtimes"]), "Known")


@pytest.mark.parametrize("jdk", ["system", "jdk25"])
def test_exceptions_and_signal_handlers(record, jdk):
    stacks = record(jdk, "-XX:TieredStopAtLevel=1", "Hard", "exceptions", "60000")
    for callee in r"Hard\.fail", "(JVM_handle_linux_signal|javaSignalHandler)":
        chosen = having(stacks, callee)
        assert count(chosen, "call_stub", "Hard.main", "Hard.exceptions") > 0.8 * chosen.total() > 0
        assert all(is_cut(stack) or "Hard.exceptions" in stack for stack in chosen)


@pytest.mark.parametrize("jdk", ["system", "jdk25"])
def test_classes_of_other_loaders(record, jdk):
    stacks = record(jdk, "Hard", "loading", "20")
    assert all(count(stacks, f"Hard.call{own}", f"Hard$Plugin{own}.applyAsLong") for own in "BC")


@pytest.mark.parametrize("jdk", ["system", "jdk25"])
@pytest.mark.parametrize("script", [WORK, STUTTER], ids=["prompt", "lagging"])
def test_classes_that_take_the_place_of_unloaded_ones(record, jdk, script):
    stacks = record(jdk, "-XX:+UseSerialGC", "Hard", "unloading", "64", script=script)
    # How many have names depends on how far behind perch is.
    assert having(stacks, r"Hard\$Plugin|\[unknown Java code")
    assert all(is_cut(stack) for stack in having(stacks, r"\[unknown Java code"))
    for own, other in "BC", "CB":
        assert not count(stacks, f"Hard.call{own}", f"Hard$Plugin{other}.applyAsLong")


def test_a_recorder_that_falls_behind_says_so(perch, record):
    stacks = record("system", "Hard", "unloading", "8", script=f"kill -STOP $PPID; {WORK}; sleep 0.1; kill -CONT $PPID")
    assert having(stacks, r"\[cut: perch fell behind") and not having(stacks, r"Hard\$Plugin")
    assert "record with a lower -F" in perch("report", "-i", "r.data", "--stdio").stderr


@pytest.mark.parametrize("jdk", ["system", "jdk25"])
def test_deoptimized_frames(perch, record, jdk):
    record(jdk, "-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Hard::inner",
           "Hard", "deoptimized", "100000")
    stacks = [dict(stack) for stack in places(perch, "r.data")[0] if "Hard.spin" in dict(stack)]
    lines = Counter((stack.get("Hard.middle"), stack.get("Hard.main")) for stack in stacks)
    assert lines[line_of("Hard.java", "inner(isLast)"), line_of("Hard.java", "round == 0")] > 0.9 * len(stacks) > 0


@pytest.mark.parametrize("jdk", ["jdk21", "jdk25"])
def test_virtual_threads_are_whole_or_marked(record, jdk):
    stacks = having(record(jdk, "Hard", "virtual", "60", oldest=21), r"Hard\.spin")
    assert all(is_cut(stack) or "jdk.internal.vm.Continuation.enter" in stack for stack in stacks)
    assert count(having(stacks, r"\[cut: virtual thread"), "Hard.parked", "Hard.spin")
    assert count(having(stacks, "call_stub"), *["Hard.parked"] * 9, "Hard.spin")


@pytest.mark.parametrize("version, why", [(99, "perch knows HotSpot 17 to 25"), (21, "its layout is unknown")])
def test_an_unknown_jvm_gets_one_line(perch, build, version, why):
    errors = attach(perch, [build("future_jvm.c", "-rdynamic", f"-DVERSION={version}")])
    assert len(re.findall(rf"HotSpot {version} \(.*\) will have only native frames: {why}", errors)) == 1
    assert count(stacks_of(perch), "main")


def test_arm64(perch, guest, add_packages, classes):
    add_packages("openjdk-17-jre-headless", "libstdc++6", "libgcc-s1")
    shutil.copytree(classes, guest.dir, dirs_exist_ok=True)
    guest("""
        mkdir -p /etc && ln -s /dir/root/etc/java-17-openjdk /etc
        export LD_LIBRARY_PATH=/dir/root/lib/aarch64-linux-gnu:/dir/root/usr/lib/aarch64-linux-gnu
        PERCH=perch; cd /etc""" + outliving_perch(
        "-e cycles:u -c 400000 --call-graph dwarf,32768 -o $OUT/r.data",
        "/dir/root/usr/lib/jvm/java-17-openjdk-arm64/bin/java -Xmx64m -cp /dir Known 300"))
    check_known(stacks_of(perch, "--weight", "samples", data=guest.out / "r.data"))
