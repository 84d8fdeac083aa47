"""Node's frames, against a program whose stacks are known."""
import math
import re
import shutil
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


def record(perch, command, *jobs, flags=FAULTS, before=(), is_attached=True):
    """Has known_frames.js do the jobs, and stay until perch has taken in their samples."""
    if is_attached:
        target = subprocess.Popen(command, **PIPES)
        for job in ("ready", *before):
            serve(target, job)
        recorder = perch.start("record", "-o", "r.data", *flags, "-p", target.pid)
    else:
        recorder = target = perch.start("record", "-o", "r.data", *flags, *command, **PIPES)
    wait_for_recording()
    catch_up(perch, target, 1)
    for job in jobs:
        serve(target, job)
    catch_up(perch, target, 2)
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
    # Only baseline code makes the two calls from two addresses: the others interpret or inline them.
    assert len({address for address, _ in right[-1]}) in {"ready": [1], "baseline": [3]}.get(tier, [1, 2])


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
    assert {"odd", "even", "left", "right"} <= {name for stack in whole for name in stack}
    assert sum(whole.values()) > 0.5 * sum(counts.values())


def test_frame_pointers_name_optimized_code_and_mark_the_rest(perch, node):
    record(perch, [node, "--allow-natives-syntax", SCRIPT], "fault", before=["turbofan"], flags=(*FAULTS[:4], "-g"))
    tail = ("gap", "outer", "middle", "touch")
    assert sum(count for stack, count in own_stacks(perch).items() if stack[-4:] == tail) >= PAGES
    assert "JavaScript frames; use --call-graph dwarf" in perch("report", "-i", "r.data", "--stdio").stderr


def test_a_worker_thread(perch, node):
    record(perch, [node, SCRIPT], "worker 200", flags=CLOCK)
    assert own_stacks(perch)[(*OUTER, "split", "heavy", "spinLeaf")]


def test_names_of_anonymous_and_unicode_functions_regexps_and_wasm(perch, node):
    record(perch, [node, SCRIPT], "größe😀 100", "wasm 100", "churn 300", flags=CLOCK)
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
