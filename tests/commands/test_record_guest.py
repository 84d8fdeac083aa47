"""`perch record` where there is a hardware PMU, another kernel, and a whole machine to sample."""
import re

import pytest
from recorded import GETPPID, GETSID, KNOWN_CALLS, TWO_CALLERS, attrs_in, samples_under, stacks_in

GROUP = f"-e '{{{GETPPID},{GETSID}}}:S' -c 10 --no-period"


def run_steps(guest, steps, **options):
    """Runs each step in one boot, and gives what it printed."""
    guest.build(*TWO_CALLERS)
    guest.build(*KNOWN_CALLS)
    for name, script in steps.items():
        (guest.dir / f"{name}.sh").write_text(script)
    guest(f"for step in {' '.join(steps)}; do timeout -s KILL 10 sh $step.sh >$OUT/$step 2>&1 || "
          "echo $step >>$OUT/failed; done", **options)
    said = {path.name: path.read_text() for path in guest.out.iterdir()}
    assert not {name: said[name][-2000:] for name in said.get("failed", "").split()}
    return said


def total(text, event):
    return sum(int(period) for period in re.findall(rf"(\d+) +{event}:", text))


@pytest.mark.every_kernel
def test_hardware_events_on_other_kernels(guest):
    seven = ",".join(["instructions"] * 7)
    said = run_steps(guest, {
        "cycles": "perch record -q -g -c 100000 two_callers 40 && perf script -F ip,sym",
        "events": "perf evlist -v",
        "dwarf": "perch record -q -F 999 --call-graph dwarf two_callers 20 && perf script --no-inline -F ip,sym",
        "kernel": "perch record -q -e cycles:k -c 100000 ls / >/dev/null && perf script -F ip,sym,dso",
        "functions": "perch record --call-graph dwarf -e ftrace:function --filter 'ip == __arm64_sys_getppid' "
                     "known_calls rounds 50 && perf script -F event",
        "branches": "! perch record -b true",
        "group": f"! perch record -e '{{{seven}}}' true",
        "weak": f"perch record -e '{{{seven}}}:W' true",
        "defer": "perch record -v --call-graph fp,defer true",
        "inherit": f"perch record {GROUP} known_calls threads && perch script -F period,event",
        "counts": f"perch record -s -c 100 -e {GETPPID} known_calls threads && perch report -T",
        "alone": f"perch record -q --per-thread {GROUP} known_calls rounds 500 && perf script -F period,event",
        "all": "two_callers 100000 & sleep 0.05; perch record -q -a sleep 0.1; kill $!; perf script -F comm,ip,sym",
        "pinned": f"perch record -a -c 10000000 -e {','.join(['instructions:D'] * 8)} true",
        "throttled": "sysctl -q kernel.perf_event_max_sample_rate=1000; perch record -c 10000 two_callers 20",
        "remainder": "perch record -e task-clock -c 100000 two_callers 400 && perch report -s sym",
    })
    stacks = stacks_in(said["cycles"])
    assert 270 < samples_under(stacks, "spin", "often", "main") < 330
    assert 85 < samples_under(stacks, "spin", "seldom", "main") < 115
    assert said["events"].startswith("cycles:P:") and "precise_ip: 3" in said["events"]
    assert samples_under(stacks_in(said["dwarf"]), "spin", "often", "main") > 5
    assert "[kernel.kallsyms]" in said["kernel"]
    assert not re.search(r"^ *ffff[08]\w{11} \[unknown\]", said["kernel"], re.M)
    assert "no user frames" in said["functions"] and len(re.findall("^ftrace:function:", said["functions"], re.M)) == 50
    assert "cannot sample such a branch stack" in said["branches"]
    assert "group is too large" in said["group"]
    assert "one by one" in said["weak"]
    assert ("refuses deferred call chains" in said["defer"]) != guest.is_at_least(6, 19)
    if guest.is_at_least(6, 12):
        assert (total(said["inherit"], GETPPID), total(said["inherit"], GETSID)) == (10000, 30000)
    else:
        for fact in ("Linux 6.12", "only the command's main thread", "-p", "-a", "4 threads or processes"):
            assert fact in said["inherit"]
    if guest.kernel == "5.10" or guest.is_at_least(6, 19):
        assert sorted(map(int, re.findall(r"^ +\d+ +\d+ +(\d+)$", said["counts"], re.M))) == [0, 1000, 2000, 3000, 4000]
    else:
        assert "-s has no counts for any thread" in said["counts"] and "its kernel reported none" in said["counts"]
        assert "TID" not in said["counts"], "the main thread is not given the counts of all"
    assert "6.12" not in said["alone"] and total(said["alone"], GETSID) == 500
    assert len(re.findall(r"two_callers .* spin$", said["all"], re.M)) > 20
    assert "is pinned and found no free counter" in said["pinned"]
    assert "throttled" in said["throttled"]
    assert float(re.search(r"([\d.]+)% +\[\.\] \[unsampled\]", said["remainder"])[1]) > 50, "1 kHz of 10 is allowed"


def test_whole_cpus_and_cgroups(guest):
    """No step keeps a second CPU busy: the emulator then takes very long over each call between CPUs."""
    cgroup = "/sys/fs/cgroup"
    off, on = (f"echo {state} >/sys/devices/system/cpu/cpu2/online" for state in (0, 1))
    there = "taskset -c 2 known_calls rounds"
    plug = f"sh -c '{there} 5; {off}; known_calls rounds 30; {on}; {there} 200' && perf script -F event"
    noticed = "until grep -q CPU said; do sleep 0.01; done"
    both = f"-e {GETSID},{GETPPID}"
    shown = "2>said; cat said; perf script -F event"
    said = run_steps(guest, {
        "migrating": "taskset -c 0 perch record -C 3 two_callers 40 0 3 2>said && perf script -F comm,cpu,ip,sym",
        "bare": f"mount -t cgroup2 none {cgroup}; mkdir {cgroup}/inside; ! perch record -e cycles -G inside true",
        "cgroup": f"echo +pids >{cgroup}/cgroup.subtree_control; "
                  f"echo 'known_calls rounds 50; echo 0 >{cgroup}/inside/cgroup.procs' >moves; "
                  f"echo 'exec known_calls rounds 7' >>moves; "
                  f"perch record -q -e {GETSID} -G inside sh moves && perf script -F comm,event",
        "values": f"perch record -q -a {GROUP} known_calls threads && perch script -F period,event",
        "plug": f"perch record -e {GETSID} {plug}",
        "plug_all": f"perch record -a {both} sh -c '{there} 5; {off}; {on}; {noticed}; {there} 200' {shown}",
        "plug_new": f"{off}; perch record -a {both} sh -c '{on}; {noticed}; {there} 200' {shown}",
        "plug_other": f"perch record -C 0-1 -e {GETSID} {plug}",
        "plug_late": f"{off}; perch record -e {GETSID} sh -c 'known_calls rounds 30; {on}; {there} 200'",
        "attached": f"mkfifo go; known_calls breed <go >bred & exec 3>go; sleep 0.01; kill -STOP $!; "
                    f"perch record -vv {GROUP} -p $! true; ls /proc/$!/task | wc -l; kill -KILL $!",
        **{f"attr{i}": f"perch record -vv -e '{events}' {target} true"
           for i, (events, target) in enumerate((events, target) for events in ("cycles:S", "{cycles,instructions}:S")
                                                for target in ("-a", "-C 1"))},
    }, smp="cores")
    moved = [line.split() for line in said["migrating"].splitlines()]
    assert {line[1] for line in moved} == {"[003]"}
    assert sum(line[0] == "two_callers" and line[-1] == "spin" for line in moved) > 20
    assert "lacks the perf_event controller" in said["bare"]
    assert said["cgroup"].split() == ["known_calls", GETSID + ":"] * 7
    assert (total(said["values"], GETPPID), total(said["values"], GETSID)) == (10000, 30000)
    assert said["plug"].count(GETSID) == 235 and "warning" not in said["plug"] + said["plug_other"]
    assert said["plug_all"].count(GETSID) == 205
    assert said["plug_all"].count("CPU 2 went offline") == 1
    assert said["plug_new"].count(GETSID) == 200 and said["plug_new"].count("CPU 2 came online") == 1
    assert "(230 samples)" in said["plug_late"] and "warning" not in said["plug_late"]
    assert ("only the threads that exist now" in said["attached"]) != guest.is_at_least(6, 12)
    assert len(set(re.findall(r"thread (\d+),.*opened", said["attached"]))) == int(said["attached"].split()[-1]) > 1
    for i in range(4):
        # An old kernel refuses the first tries, so only the last of each event counts.
        *events, _ = dict(attrs_in(said[f"attr{i}"])).values()
        assert len(events) == 1 + i // 2 and "6.12" not in said[f"attr{i}"]
        # Late releases of 5.10 have the count too.
        counts_lost = guest.is_at_least(6, 0) or "refuses counts of lost samples" not in said[f"attr{i}"]
        for attr in events:
            assert attr["sample_type"] == "IP|TID|TIME|READ|ID|CPU|PERIOD" and "inherit" not in attr
            assert attr["read_format"] == "|".join(["ID"] + ["GROUP"] * (i // 2) + ["LOST"] * counts_lost)
