"""`perch doctor` and `perch test`, for users with fewer and fewer rights, and on other machines."""
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from mock_machine import Machine
from support import ROOT, Tool

# A command that works only if the doctor's answer is yes.
PROOFS = {
    "counting": "stat -e cpu-clock:u",
    "sampling": "record -o /dev/null -g -e cpu-clock:u",
    "dwarf-stacks": "record -o /dev/null --call-graph dwarf -e cpu-clock:u",
    "kernel-mode": "stat -e cpu-clock:k",
    "whole-cpus": "stat -a -e cpu-clock",
    "hardware-counts": "stat -e cycles:u",
    "branch-stacks": "record -o /dev/null -j any,u -e cycles:u",
    "breakpoints": "stat -e mem:0x20000:w:u",
    "tracepoints": "record -o /dev/null -e sched:sched_switch:uk",
}
OPENS_NOTHING = {"format-parser", "event-case", "event-lookup"}


def by_name(text):
    return {finding["name"]: finding for finding in json.loads(text)}


def findings(tool, *args, **options):
    return by_name(tool(args[0], "-j", *args[1:], **options).stdout)


def named(found, status):
    return {name for name, finding in found.items() if finding["status"] == status}


@pytest.fixture
def nobody(perch, privileged, unprivileged_perch):
    """Gives perch as another user, under the commands given. That user may be unable to reach the build."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        copy = shutil.copy(perch.path, folder)
        yield lambda *prefix: Tool(copy, prefix=[*prefix, "setpriv", "--reuid=65534", "--regid=65534",
                                                 "--clear-groups"])


@pytest.fixture
def confined(perch, build):
    return Tool(perch.path, prefix=[str(build("without_perf_events.c"))])


@pytest.fixture(params=["perch", "unprivileged_perch", "nobody", "confined"])
def anyone(request):
    tool = request.getfixturevalue(request.param)
    return tool() if request.param == "nobody" else tool


def test_each_answer_is_what_the_real_command_finds(anyone):
    works = {name for name, line in PROOFS.items() if not anyone(*line.split(), "true", status=None).returncode}
    found = findings(anyone, "doctor")
    assert named(found, "yes") & set(PROOFS) == works
    assert all(found[name]["fix"] for name in named(found, "no") | named(found, "limited"))
    symbols = subprocess.check_output([*anyone.prefix, "head", "-n", "5000", "/proc/kallsyms"], text=True)
    assert (found["kernel-names"]["status"] == "yes") == bool(re.search(r"^0*[1-9a-f]", symbols, re.M))


def test_no_check_fails_and_each_skip_has_a_reason(anyone):
    found = findings(anyone, "test")
    assert named(found, "pass") | named(found, "skip") == set(found)
    assert all(finding["detail"] for finding in found.values())


def test_the_facts_are_the_kernels(perch, privileged):
    found = findings(perch, "doctor")
    assert f"{platform.release()} on {platform.machine()}" in found["kernel"]["detail"]
    assert found["paranoid"]["detail"].split(":")[0] == Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
    assert f"{len(os.listdir('/sys/bus/event_source/devices'))} in all" in found["pmus"]["detail"]
    only_one = Tool(perch.path, prefix=["setpriv", "--bounding-set=-all,+syslog", "--inh-caps=-all"])
    assert findings(only_one, "doctor")["capabilities"]["detail"].startswith("has CAP_SYSLOG; lacks CAP_PERFMON")


def test_an_ordinary_user_is_told_each_setting_to_change(nobody):
    found = findings(nobody(), "doctor")
    assert found["user"]["detail"] == "uid 65534"
    assert "kernel.perf_event_paranoid=1" in found["kernel-mode"]["fix"]
    assert "kernel.perf_event_paranoid=0" in found["whole-cpus"]["fix"]
    assert {"count-page-faults", "group-read", "sample-round-trip"} <= named(findings(nobody(), "test"), "pass")


def test_a_low_limit_on_locked_memory_shows(nobody):
    found = findings(nobody("prlimit", "--memlock=65536"), "doctor")
    assert found["locked-memory"]["detail"].endswith("then 64 KiB more")
    assert found["buffers"]["status"] == "limited"
    wanted = int(re.search(r"not (\d+) KiB", found["buffers"]["detail"])[1])
    assert wanted < int(re.search(r"'sysctl kernel.perf_event_mlock_kb=(\d+)'", found["buffers"]["fix"])[1])


def test_a_seccomp_filter_is_blamed(confined):
    found = findings(confined, "doctor")
    assert "blocked" in found["seccomp"]["detail"] and "seccomp" in found["counting"]["detail"]
    assert found["sampling"]["status"] == "untried"
    checks = findings(confined, "test")
    assert named(checks, "pass") <= OPENS_NOTHING and "seccomp" in checks["group-read"]["detail"]


def test_tracefs_is_left_unmounted(perch, privileged):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace")
    script = """umount -a -l -t tracefs; mount -t debugfs none /sys/kernel/debug; cat /proc/mounts >before
                "$0" doctor -j >doctor; "$0" test -j >checks; cat /proc/mounts >after"""
    subprocess.run(["unshare", "-m", "--propagation", "private", "sh", "-c", script, perch.path], check=True)
    assert Path("before").read_text() == Path("after").read_text()
    assert "mount -t tracefs" in by_name(Path("doctor").read_text())["tracefs"]["fix"]
    assert by_name(Path("checks").read_text())["count-tracepoint"]["status"] == "skip"


def test_text_json_and_the_manual_agree(perch):
    manual = (ROOT / "docs/doctor.md").read_text()
    for command in ("doctor", "test"):
        text = perch(command).stdout
        for name, finding in findings(perch, command).items():
            assert f"`{name}`" in manual
            assert re.search(rf"^{name} +{finding['status'].replace('fact', '')}", text, re.M)
            assert (finding["fix"] or "") in text


def test_checks_are_chosen_by_parts_of_their_names(perch):
    assert set(findings(perch, "test", "EVENT", "parser")) == OPENS_NOTHING
    assert [line.split()[0] for line in perch("test", "list").stdout.splitlines()] == list(findings(perch, "test"))
    assert "perch test list" in perch("test", "nonesuch", status=129).stderr


def test_sound_sysfs_trees_pass(perch, shared):
    events = {"lower": "event=1", "UPPER": "event=2,umask=3", "UPPER.scale": "0.5", "open": "event=3,ldlat=?"}
    trees = [Machine().pmu("cpu", 4, events=events).env["SYSFS_PATH"],
             *(path.parent for path in (shared / "machines").glob("**/bus"))]
    assert len(trees) > 1
    for tree in trees:
        assert named(findings(perch, "test", *OPENS_NOTHING, env={"SYSFS_PATH": str(tree)}), "pass") == OPENS_NOTHING


@pytest.mark.parametrize("files, failing, culprit", [
    ({"events": {"fine": "event=1", "MixedCase": "event=2"}}, {"event-case", "event-lookup"}, "odd/MixedCase/"),
    ({"events": {"twin": "event=1", "TWIN": "event=2"}}, {"event-lookup"}, "odd/TWIN/"),
    ({"events": {"wide": "event=0x100", "stray": "nonesuch=1"}}, {"event-lookup"}, "the first of 2 faults"),
    ({"formats": {"event": "config:0-64"}}, {"format-parser"}, "odd/format/event"),
    ({"events": {"Esc\x1b[31m": "event=1"}}, {"event-case", "event-lookup"}, "odd/Esc"),
])
def test_a_fault_in_sysfs_fails_by_name(perch, files, failing, culprit):
    env = Machine().pmu("odd", 20, **files).env
    found = findings(perch, "test", *OPENS_NOTHING, env=env, status=1)
    assert named(found, "fail") == failing
    assert all(culprit in found[name]["detail"] for name in failing)
    assert "\x1b" not in perch("test", *OPENS_NOTHING, env=env, status=1).stdout


@pytest.mark.every_kernel
def test_a_hardware_pmu_on_other_kernels(guest):
    guest("""perch doctor -j >$OUT/doctor; perch test -j >$OUT/checks
             sysctl -q kernel.kptr_restrict=2; perch doctor -j >$OUT/restricted
             sysctl -q kernel.perf_event_paranoid=3; echo 'user:x:1000:1000::/:/bin/sh' >>/etc/passwd
             su user -c '/dir/perch doctor -j' >$OUT/paranoid""")
    found = {path.name: by_name(path.read_text()) for path in guest.out.iterdir()}
    assert {"hardware-counts", "hardware-samples", "whole-cpus", "kernel-names"} <= named(found["doctor"], "yes")
    assert "branch-stacks" in named(found["doctor"], "no")
    assert "inherited-read" in named(found["doctor"], "yes" if guest.is_at_least(6, 12) else "no")
    assert {"count-instructions", "group-read", "sample-round-trip"} | OPENS_NOTHING <= named(found["checks"], "pass")
    assert found["checks"]["inherited-read"]["status"] == ("pass" if guest.is_at_least(6, 12) else "skip")
    assert guest.is_at_least(6, 12) or "6.12" in found["checks"]["inherited-read"]["detail"]
    assert "kernel.kptr_restrict=1" in found["restricted"]["kernel-names"]["fix"]
    assert "kernel.perf_event_paranoid=2" in found["paranoid"]["counting"]["fix"]
