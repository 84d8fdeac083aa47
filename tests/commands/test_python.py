"""CPython's frames, against a program whose stacks are known."""
import json
import math
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from recorded import PIPES, parts, serve, wait_for_recording, wait_until
from runtimes import program_of, stacks_of
from support import PROGRAMS

BUILDS = ["system", "py3.9", "py3.10", "py3.11", "py3.12", "py3.13", "py3.13t", "py3.14", "py3.14t", "py3.15"]
SCRIPT = PROGRAMS / "known_frames.py"
PAGES = 50
FAULTS = ("-e", "page-faults:u", "-c", "1", "--call-graph", "dwarf,16384", "-m", "128M")
CLOCK = ("-e", "cpu-clock", "--call-graph", "dwarf")
OUTER = ("<module>", "listen")


@pytest.fixture
def with_bpf(perch, privileged):
    if "libbpf: [ on" not in perch("version", "--build-options").stdout:
        pytest.skip("perch was built without BPF")


@pytest.fixture
def python():
    return program_of("system", "python3")


def warm_up(perch, target, call):
    """Repeats the call until the recording has it with its callers, so BPF is reading that process."""
    def is_whole():
        serve(target, call)
        folded = perch("export", "--format", "folded", "-i", "r.data", status=None).stdout
        return any(own(line.split(";"))[:3] == OUTER + (call,) for line in folded.splitlines())
    wait_until(is_whole)


def record(perch, command, *calls, flags=FAULTS, is_attached=False, warms_up=True):
    """Has known_frames.py make those calls, once perch is ready for them. Gives what perch printed."""
    if is_attached:
        target = subprocess.Popen(command, **PIPES)
        serve(target, "ready")
        recorder = perch.start("record", "-o", "r.data", *flags, "-p", target.pid)
    else:
        recorder = target = perch.start("record", "-o", "r.data", *flags, *command, **PIPES)
    wait_for_recording()
    if warms_up:
        warm_up(perch, target, "warm")
    for call in calls:
        serve(target, call)
        if call == "fork":
            warm_up(perch, target, "warm_child")
    messages = target.communicate()[1]
    messages = recorder.communicate()[1] if is_attached else messages
    assert recorder.returncode == 0, messages
    return messages


def own(stack):
    """The names of the program's own functions in it, and any gap among them."""
    found = (re.fullmatch(r"py::(?:.*\.)?(.*):(?:.*known_frames.py|file\d+)|(\[cut: Python).*", name) for name in stack)
    return tuple(match[1] or "gap" for match in found if match)


def faults_by_callers(perch, **options):
    """Those of touch(). Its first run has a few more, as the interpreter allocates."""
    counts = Counter()
    for stack, count in stacks_of(perch, **options).items():
        if own(stack)[-1:] == ("touch",):
            counts[own(stack)[:-1]] += count
    return counts


def check_faults(perch, *callers):
    counts = faults_by_callers(perch)
    assert set(counts) == {OUTER + each for each in callers}
    assert all(PAGES <= count < 2 * PAGES for count in counts.values()), counts


@pytest.mark.parametrize("build", BUILDS)
def test_every_fault_has_the_frames_that_made_it(perch, with_bpf, build):
    record(perch, [program_of(build, "python3"), SCRIPT], "method", "callback", "generator", "coroutine", "größe_数",
           "recurse")
    check_faults(perch, ("method", "__init__"), ("callback", "key"), ("generator", "producer"),
                 ("coroutine", "outer", "inner"), ("größe_数",), ("recurse",) * 301)
    line = next(i for i, text in enumerate(SCRIPT.read_text().splitlines(), 1) if "# the fault" in text)
    text = perch("script", "-i", "r.data", "-F", "ip,sym,srcline").stdout
    assert len(re.findall(rf"py::touch:\S+\s+known_frames.py:{line}\n", text)) >= 6 * PAGES
    # sorted() calls key() through C, so one call of the evaluator lies between the two.
    for stack in stacks_of(perch, "--no-inline"):
        if own(stack)[-3:] == ("callback", "key", "touch"):
            inner = stack.index(f"py::key:{SCRIPT}")
            between = stack[stack.index(f"py::callback:{SCRIPT}") + 1:inner]
            assert sum(name.startswith("_PyEval_EvalFrameDefault") for name in between) == 1 and len(between) > 2
            assert between[0].startswith("_PyEval_EvalFrameDefault")


@pytest.mark.parametrize("build", ["py3.12", "py3.15"])
def test_names_are_those_of_the_interpreters_own_trampolines(perch, with_bpf, build):
    names = []
    for flags in (), ("-X", "perf"):
        Path("r.data").unlink(missing_ok=True)
        record(perch, [program_of(build, "python3"), *flags, SCRIPT], "method", "größe_数",
               warms_up=not flags)
        names.append({tuple(name for name in stack if name.startswith("py::"))
                      for stack in stacks_of(perch) if own(stack)[-1:] == ("touch",)})
    assert names[0] == names[1] and any(f"py::Shape.__init__:{SCRIPT}" in stack for stack in names[0])


@pytest.mark.parametrize("build", ["system", "py3.9", "py3.14t"])
def test_attaching_threads_and_a_fork(perch, with_bpf, build):
    record(perch, [program_of(build, "python3"), SCRIPT], "fork", "method", "threads", is_attached=True)
    counts = faults_by_callers(perch)
    assert set(counts) == {OUTER + ("method", "__init__"), ("<lambda>",)}
    assert counts["<lambda>",] >= 100 * PAGES


@pytest.mark.parametrize("build", ["system", "py3.10", "py3.15"])
def test_code_that_is_freed_and_replaced(perch, with_bpf, build):
    record(perch, [program_of(build, "python3"), SCRIPT], "generated")
    check_faults(perch, *(("generated", f"made{number}") for number in range(100, 200)))
    assert all(f"py::made{number}:file{number}" in perch("export", "--format", "folded", "-i", "r.data").stdout
               for number in (100, 199))


@pytest.mark.parametrize("build", ["system", "py3.9", "py3.12", "py3.14t"])
def test_files_that_take_each_others_place(perch, with_bpf, build):
    record(perch, [program_of(build, "python3"), SCRIPT], "files")
    faults = Counter()
    for stack, count in stacks_of(perch).items():
        for number in re.findall(r"py::<module>:file(\d+)/[^;]*;(?:.*;)?py::touch", ";".join(stack)):
            faults[int(number)] += count
    assert set(faults) == set(range(100, 120)) and all(PAGES <= count < 2 * PAGES for count in faults.values())


def test_a_stack_that_is_too_deep_says_so(perch, with_bpf, python):
    assert "more Python frames than perch reads" in record(perch, [python, SCRIPT], "too_deep")
    assert all(callers[0] == "gap" and set(callers[1:]) == {"recurse"} for callers in faults_by_callers(perch))


def test_frame_pointers_are_enough(perch, with_bpf, python):
    record(perch, [python, SCRIPT], "callback", "generator", flags=("-e", "page-faults:u", "-c", "1", "-g"))
    check_faults(perch, ("callback", "key"), ("generator", "producer"))


def test_a_container_and_a_virtual_environment(perch, with_bpf, python):
    subprocess.run([python, "-m", "venv", "--without-pip", "--copies", "env"], check=True)
    record(perch, ["unshare", "--pid", "--fork", "--mount-proc", "env/bin/python3", SCRIPT], "method")
    check_faults(perch, ("method", "__init__"))


def test_an_embedded_interpreter(perch, with_bpf, build):
    config = program_of("system", "python3-config")
    flags = subprocess.check_output([config, "--embed", "--includes", "--ldflags"], text=True).split()
    record(perch, [build("embeds_python.c", "-no-pie", *flags), SCRIPT], "method")
    check_faults(perch, ("method", "__init__"))
    hidden = [stack for stack in stacks_of(perch, "--hide-interpreter") if "touch" in own(stack)]
    assert all(stack[stack.index("host_function") + 1] == f"py::<module>:{SCRIPT}" for stack in hidden)


def split_samples(perch):
    counts = Counter()
    for line in perch("script", "-i", "r.data", "-F", "ip,sym").stdout.split("\n\n"):
        counts[own(name.split(maxsplit=1)[1] for name in reversed(line.strip().splitlines()))] += 1
    return counts


@pytest.mark.parametrize("build", ["system", "py3.10", "py3.15"])
def test_a_planted_split_and_no_impossible_stack(perch, with_bpf, build):
    record(perch, [program_of(build, "python3"), SCRIPT], "split", flags=CLOCK)
    counts = Counter({stack[2:]: count for stack, count in split_samples(perch).items() if "split" in stack})
    paths = ("split", "three", "left", "spin"), ("split", "one", "right", "spin")
    assert set(counts) <= {path[:depth] for path in paths for depth in range(1, 5)}
    total = sum(counts[path] for path in paths)
    assert total > 500 and abs(counts[paths[0]] - 0.75 * total) < 6 * math.sqrt(total * 0.75 * 0.25) + 0.02 * total


@pytest.mark.parametrize("build", BUILDS)
def test_without_bpf_only_what_the_sample_shows(perch, unprivileged_perch, build):
    record(unprivileged_perch, [program_of(build, "python3"), SCRIPT], "split", flags=CLOCK, warms_up=False)
    stacks = stacks_of(perch)
    named = sum(period for stack, period in stacks.items() if own(stack)[-1:] == ("spin",))
    assert named > sum(stacks.values()) / 2
    calls = {("<module>", "listen"), ("listen", "split"), ("split", "three"), ("split", "one"), ("three", "left"),
             ("one", "right"), ("left", "spin"), ("right", "spin")}
    impossible = sum(period for stack, period in stacks.items() if "spin" in own(stack) and any(
        pair not in calls and "gap" not in pair for pair in zip(own(stack), own(stack)[1:])))
    assert impossible <= named / 1000
    dropped = sum("gap" in own(stack) for stack in stacks)
    causes = json.loads(perch("report", "-i", "r.data", "--health", "-j").stdout)["cut_stacks"]["causes"]
    assert sum(cause["count"] for cause in causes if "CAP_BPF" in (cause["remedy"] or "")) >= dropped


def test_without_bpf_callers_that_never_change_are_kept(perch, unprivileged_perch, python):
    record(unprivileged_perch, [python, SCRIPT], "steady", "steady", flags=CLOCK, warms_up=False)
    assert any(own(stack) == OUTER + ("steady", "left", "spin") for stack in stacks_of(perch))


def wall_by_own_frames(perch):
    totals = Counter()
    for stack, period in stacks_of(perch, "--event", "offcpu-time").items():
        totals[own(stack)] += period
    return totals


def test_time_off_the_cpu(perch, with_bpf, python):
    record(perch, [python, SCRIPT], "nap", flags=("--off-cpu",))
    assert wall_by_own_frames(perch)[OUTER + ("nap",)] >= 0.29e9


def test_a_thread_that_was_asleep_before(perch, unprivileged_perch, python):
    target = subprocess.Popen([*unprivileged_perch.prefix, python, SCRIPT], **PIPES)
    serve(target, "ready")
    wait_until(lambda: Path(f"/proc/{target.pid}/stat").read_text().split()[2] == "S")
    unprivileged_perch("record", "--off-cpu", "-o", "r.data", "-p", target.pid, "--no-descendants", "true")
    target.communicate()
    assert set(wall_by_own_frames(perch)) == {OUTER}


def test_other_readers_and_copies(perch, with_bpf, python, each_perf):
    record(perch, [python, SCRIPT], "method", flags=(*FAULTS, "-z"))
    assert "py::" not in each_perf("script", "-i", "r.data", "-F", "ip,sym").stdout
    assert (len(each_perf("script", "-i", "r.data", "-F", "event").stdout.split()) == sum(stacks_of(perch).values()))
    Path("piped.data").write_bytes(perch("inject", "-i", "r.data", "-o", "-", binary=True).stdout)
    assert faults_by_callers(perch, data="piped.data") == faults_by_callers(perch)
    assert f"py::touch:{SCRIPT}" in perch("report", "-i", "r.data", "--stdio", "-g", "none").stdout


def test_each_part_of_a_recording_stands_alone(perch, with_bpf, python):
    recorder = perch.start("record", "-o", "r.data", *FAULTS, "--switch-output", python, SCRIPT, **PIPES)
    wait_for_recording()
    warm_up(perch, recorder, "warm")
    serve(recorder, "method")
    recorder.send_signal(12)
    wait_until(parts)
    serve(recorder, "method")
    recorder.communicate()
    assert [set(faults_by_callers(perch, data=part)) for part in parts()] == [{OUTER + ("method", "__init__")}] * 2


def test_lost_definitions_are_a_gap(perch, with_bpf, python):
    record(perch, [python, SCRIPT], "method")
    kind = (0x5045524348000300).to_bytes(8, "little")
    Path("r.data").write_bytes(Path("r.data").read_bytes().replace(kind, kind[::-1], 1))
    assert "missing or damaged" in perch("report", "-i", "r.data", "--stdio").stderr
    assert not any(name.startswith("py::") for stack in stacks_of(perch) for name in stack)


def test_the_flag_turns_it_off(perch, python):
    record(perch, [python, SCRIPT], "method", flags=(*FAULTS, "--no-runtimes"), warms_up=False)
    assert not any("py::" in name or "Python frames" in name for stack in stacks_of(perch) for name in stack)


def test_an_unknown_version_gets_one_line(perch, python):
    version = int(subprocess.check_output([python, "-c", "import sys; print(sys.hexversion)"]))
    address = re.search(r"(\w+) R Py_Version", subprocess.check_output(["nm", "-D", python], text=True))
    if not address:
        pytest.skip("this python3 has no version of its own")
    shutil.copy(python, "python3.99")
    Path("python3.99").write_bytes(Path(python).read_bytes().replace(version.to_bytes(8, "little"),
                                                                     (0x036300f0).to_bytes(8, "little")))
    messages = record(perch, ["./python3.99", SCRIPT], "method", warms_up=False)
    assert len(re.findall(r"CPython 3.99 .* native frames", messages)) == 1
    assert not any(name.startswith("py::") for stack in stacks_of(perch) for name in stack)


def test_a_recording_without_stacks_says_how_to_get_the_functions(perch, python):
    record(perch, [python, SCRIPT], "split", flags=("-e", "cpu-clock"), warms_up=False)
    assert "not the functions that it ran" in perch("report", "-i", "r.data", "--stdio").stderr


@pytest.mark.every_kernel
def test_arm64_with_cycles(perch, guest, add_packages):
    """The guest's clock counts instructions, so perch is ready long before the work starts."""
    add_packages("python3.11-minimal", "libpython3.11-minimal", "libexpat1", "libbpf1")
    (guest.dir / "known_frames.py").write_text(
        "import time\ndef spin(turns):\n for turn in range(turns): pass\ndef three(): spin(30000)\n"
        "def one(): sorted([10000], key=spin)\ntime.sleep(3)\nfor _ in range(20): three(), one()\n")
    guest("""
        export LD_LIBRARY_PATH=/dir/root/lib/aarch64-linux-gnu:/dir/root/usr/lib/aarch64-linux-gnu
        for how in dwarf fp; do
            perch record -a -e cycles -c 250000 --call-graph $how -o $OUT/$how \\
                root/usr/bin/python3.11 -S known_frames.py
        done""")
    for how in "dwarf", "fp":
        totals = Counter()
        for stack, period in stacks_of(perch, data=guest.out / how).items():
            totals[own(stack)] += period * ("spin" in own(stack))
        assert set(+totals) == {("<module>", "three", "spin"), ("<module>", "one", "spin")}
        assert 2 < totals["<module>", "three", "spin"] / totals["<module>", "one", "spin"] < 4.5


def test_a_program_that_uses_bpf_keeps_its_samples_or_is_told(perch, with_bpf, build):
    def share_in_maps(*command):
        messages = perch("record", "-g", "-e", "cpu-clock", "-o", "r.data", *command).stderr
        stacks = stacks_of(perch)
        inside = sum(period for stack, period in stacks.items() if "htab_map_update_elem" in stack)
        return inside / sum(stacks.values()), "--no-runtimes" in messages

    program = build("bpf_map_user.c", "-O1")
    share, is_told = share_in_maps(program)
    assert share > 0.02 and not is_told
    share, is_told = share_in_maps("env", program)
    assert share > 0.02 or is_told


def test_the_doctor_knows_whether_there_is_bpf(perch, with_bpf, unprivileged_perch):
    answers = [next(found for found in json.loads(tool("doctor", "-j").stdout) if found["name"] == "python")
               for tool in (perch, unprivileged_perch)]
    assert [answer["status"] for answer in answers] == ["yes", "limited"] and "CAP_BPF" in answers[1]["fix"]
