"""Node's frames, against a program whose stacks are known."""
import math
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from recorded import PIPES, serve, wait_for_recording, wait_until
from runtimes import program_of, stacks_of
from support import PROGRAMS

BUILDS = ["system", "node20", "node22", "node24", "node26"]
SCRIPT = PROGRAMS / "known_frames.js"
PAGES = 50
FAULTS = ("-e", "page-faults:u", "-c", "1", "--call-graph", "dwarf,16384", "-m", "128M")
CLOCK = ("-e", "cpu-clock:u", "-c", "1000000", "--call-graph", "dwarf", "-m", "64M")
OUTER = ("(anonymous)", "run")
CALLS = {
    "(anonymous)": "run", "run": "churn",
    "churn": "lasts callLeft callRight evalOdd evalEven drain catcher build order match",
    "callLeft": "makeLeft left", "left": "leftLeaf", "leftLeaf": "leftEach", "evalOdd": "(anonymous) odd",
    "callRight": "makeRight right", "right": "rightLeaf", "rightLeaf": "rightEach", "evalEven": "(anonymous) even",
    "drain": "numbers", "numbers": "spinLeaf", "catcher": "thrower", "build": "Point", "Point": "spinLeaf",
    "order": "compare",
}


def node_of(build):
    """Its path and its major version."""
    node = program_of(build, "node")
    version = int(subprocess.check_output([node, "--version"], text=True)[1:].split(".")[0])
    if version not in (20, 22, 24, 25, 26):
        pytest.skip(f"perch does not read Node {version}")
    return node, version


@pytest.fixture
def node():
    return node_of("node24")[0]


def line_of(comment):
    return next(i for i, line in enumerate(SCRIPT.read_text().splitlines(), 1) if line.endswith(f"// {comment}"))


def catch_up(perch, target, number):
    """A record gets to the file only once the runtimes have taken it in."""
    serve(target, f"mark {number}")
    tasks = ("script", "-i", "r.data", "--show-task-events", "-F", "event")
    wait_until(lambda: f"COMM: mark{number}" in perch(*tasks, status=None).stdout)


def record(perch, command, *jobs, flags=FAULTS, before=(), is_attached=True, lags=False):
    """Has known_frames.js do the jobs, and stay until perch has taken in their samples. If it `lags`, it is
    stopped during each job."""
    command = [*command[:-1], "--expose-gc", command[-1]]
    if is_attached:
        target = subprocess.Popen(command, **PIPES)
        for job in ("ready", *before):
            serve(target, job)
        recorder = perch.start("record", "-o", "r.data", *flags, "-p", target.pid)
    else:
        recorder = target = perch.start("record", "-o", "r.data", *flags, *command, **PIPES)
    wait_for_recording()
    catch_up(perch, target, 1)
    for number, job in enumerate(jobs, 2):
        if lags:
            recorder.send_signal(signal.SIGSTOP)
        try:
            serve(target, job)
        finally:
            recorder.send_signal(signal.SIGCONT)
        catch_up(perch, target, number)
    messages = target.communicate()[1]
    messages = recorder.communicate()[1] if is_attached else messages
    assert recorder.returncode == 0, messages


def own(stack):
    """The names of the program's own functions in it, and any gap."""
    found = (re.fullmatch(r"js::(.*):(?:/.*known.frames\.m?js|\(eval\))(?::\d+)?|\[cut.*", name) for name in stack)
    return tuple(match[1] or "gap" for match in found if match)


def own_stacks(perch):
    counts = Counter()
    for stack, period in stacks_of(perch).items():
        counts[own(stack)] += period
    return counts


@pytest.mark.parametrize("tier", ["ready", "baseline", "maglev", "turbofan"])
@pytest.mark.parametrize("build", BUILDS)
def test_each_tier_has_its_functions_and_lines(perch, build, tier):
    node, version = node_of(build)
    if tier == "maglev" and version < 24:
        pytest.skip("this Node is built without Maglev")
    record(perch, [node, "--allow-natives-syntax", SCRIPT], "fault", before=[tier])
    counts = {stack: count for stack, count in stacks_of(perch).items() if "touch" in own(stack)}
    assert sum(counts.values()) >= PAGES
    assert {own(stack) for stack in counts} == {(*OUTER, "fault", "outer", "middle", "touch")}
    assert all(stack[0] == "_start" for stack in counts)
    text = perch("script", "-i", "r.data", "-F", "ip,sym,srcline").stdout
    samples = (re.findall(r"(\w+) js::(?:touch|middle|outer):.*\n.*:(\d+)", sample) for sample in text.split("\n\n"))
    # Maglev may count a store as a part of its loop.
    leaf_lines = [line_of("touch")] + [line_of("touch") - 1] * (tier == "maglev")
    expected = [[leaf, line_of("middle"), line_of("outer")] for leaf in leaf_lines]
    right = [calls for calls in samples if [int(line) for _, line in calls] in expected]
    assert len(right) >= PAGES
    # Only baseline code has an address for each function. The others inline them, or interpret them in one of the
    # two copies of the builtins.
    addresses = {address for address, _ in right[-1]}
    assert len(addresses) == 3 if tier == "baseline" else len(addresses) <= 2


@pytest.mark.parametrize("build", ["system", "node26"])
def test_a_planted_split_of_inlined_functions(perch, build):
    record(perch, [node_of(build)[0], SCRIPT], "split 600", flags=CLOCK, is_attached=False)
    counts = own_stacks(perch)
    heavy, light = (counts[(*OUTER, "split", name, "spinLeaf")] // 1000000 for name in ("heavy", "light"))
    assert heavy + light > 200
    assert abs(heavy / (heavy + light) - 0.75) < 0.05 + 5 * math.sqrt(0.75 * 0.25 / (heavy + light))


@pytest.mark.parametrize("build", BUILDS)
def test_no_stack_is_wrong_while_closures_and_evaluated_code_come_and_go(perch, build):
    record(perch, [node_of(build)[0], SCRIPT], "churn 600", flags=CLOCK)
    counts = {stack: count for stack, count in own_stacks(perch).items() if "churn" in stack}
    whole = {stack: count for stack, count in counts.items() if "gap" not in stack}
    wrong = {stack: count for stack, count in whole.items()
             if any(callee not in CALLS.get(caller, "").split() for caller, callee in zip(stack, stack[1:]))}
    assert sum(wrong.values()) <= 0.01 * sum(whole.values()), wrong
    # Evaluated code is named only if perch keeps up.
    lasting = {stack: count for stack, count in counts.items() if not {"evalOdd", "evalEven"} & set(stack)}
    assert {"callLeft", "callRight"} & {name for stack in whole for name in stack}
    assert sum(whole.values()) > 0.25 * sum(lasting.values())


@pytest.mark.parametrize("build, job, lags", [
    ("node20", "evals", False), ("node20", "files", True), ("node24", "files", False), ("node26", "evals", True)])
def test_code_is_never_named_after_its_successor(perch, build, job, lags):
    record(perch, [node_of(build)[0], SCRIPT], f"{job} 25", flags=CLOCK, lags=lags)
    calls = {call for stack in stacks_of(perch)
             for call in re.findall(r"js::call([AB]):.*(?:js::([ab])\d+:|\[cut: JavaScript)", ";".join(stack))}
    assert {caller for caller, _ in calls} == {"A", "B"}
    assert not calls & {("A", "b"), ("B", "a")}


def test_a_recorder_that_lags_names_lasting_code_and_says_why_not_the_rest(perch, node):
    record(perch, [node, SCRIPT], "split 300", "evals 40", flags=CLOCK, lags=True)
    counts = own_stacks(perch)
    assert counts[(*OUTER, "split", "heavy", "spinLeaf")] > 50 * 1000000
    assert "use a lower -F" in perch("report", "-i", "r.data", "--stdio").stderr


def test_evaluated_code_that_lasts_is_named_once_it_has_been_read(perch, node):
    record(perch, [node, SCRIPT], "evaluated", "evaluated", lags=True)
    assert own_stacks(perch)[(*OUTER, "evaluated", "made", "fault", "outer", "middle", "touch")] >= PAGES


def test_frame_pointers_name_optimized_code_and_mark_the_rest(perch, node):
    # With no copy of the stack, only a read before the sample vouches for code that is read late.
    record(perch, [node, "--allow-natives-syntax", SCRIPT], "fault", "fault", before=["turbofan"],
           flags=(*FAULTS[:4], "-g"))
    tail = ("gap", "outer", "middle", "touch")
    assert sum(count for stack, count in own_stacks(perch).items() if stack[-4:] == tail) >= PAGES
    assert "JavaScript frames; use --call-graph dwarf" in perch("report", "-i", "r.data", "--stdio").stderr


def test_a_worker_thread(perch, node):
    record(perch, [node, SCRIPT], "worker 200", flags=CLOCK)
    assert own_stacks(perch)[(*OUTER, "split", "heavy", "spinLeaf")]


def test_names_of_anonymous_and_unicode_functions_regexps_and_wasm(perch, node):
    record(perch, [node, SCRIPT], "größe😀 100", "wasm 100", "regexp 100", flags=CLOCK)
    names = {name for stack in stacks_of(perch) for name in stack}
    assert {f"js::größe😀:{SCRIPT}", f"js::(anonymous):{SCRIPT}:{line_of('anonymous')}"} <= names
    assert {"js::(wasm)", "js::(regexp)"} <= names


def test_a_module_is_named_by_its_path(perch, node):
    path = Path("known frames.mjs").absolute()
    path.write_text("import { createRequire } from 'module'; const require = createRequire(import.meta.url);"
                    + SCRIPT.read_text())
    record(perch, [node, path], "fault")
    assert any(f"js::touch:{path}" in stack for stack in stacks_of(perch))


def test_a_stripped_build(perch):
    library = next(Path(node_of("node20")[0]).parent.parent.glob("lib/libnode.so.*"))
    strip = shutil.which("strip") or pytest.skip("strip is not installed")
    subprocess.run([strip, "-o", library.name, library], check=True)
    record(perch, ["env", f"LD_PRELOAD={Path(library.name).absolute()}", node_of("node20")[0], SCRIPT], "fault")
    assert own_stacks(perch)[(*OUTER, "fault", "outer", "middle", "touch")] >= PAGES
    assert not any(name.startswith("Builtins_") for stack in stacks_of(perch) for name in stack)


def test_one_flag_turns_it_off(perch, node):
    record(perch, [node, SCRIPT], "fault", flags=(*FAULTS, "--no-runtimes"))
    names = {name for stack in stacks_of(perch) for name in stack}
    assert "Builtins_InterpreterEntryTrampoline" in names and not any(name.startswith("js::") for name in names)


def test_an_unknown_version_gets_native_frames_and_one_line(perch):
    Path("future.c").write_text("int v8dbg_SmiTag, _ZN2v88internal7Version6major_E = 99,"
                                "_ZN2v88internal7Version6minor_E = 1; int main(void) { return 0; }")
    subprocess.run(["cc", "-rdynamic", "-o", "future", "future.c"], check=True)
    done = perch("record", "-o", "r.data", *FAULTS, "./future")
    assert len(re.findall(r"Node with V8 99\.1 .* only native frames: perch knows Node 20", done.stderr)) == 1
