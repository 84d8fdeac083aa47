"""perch, linked as perf, runs the command lines that other tools send, and prints what they parse."""
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from mock_machine import Machine
from perf_file import COMPRESSED, COMPRESSED2, HARDWARE, MMAP2, SAMPLE, Event, PerfFile, Recording
from recorded import TWO_CALLERS, Control, attrs_in, wait_until
from support import PROGRAMS, ROOT
from wrapper_support import BRANCH, MAPPING, Shell, count_rows, has_both_callers, is_count, samples_in

WORK = "./two_callers 200"
LONG_FIELDS = "comm,pid,tid,cpu,time,event,ip,sym,dso,trace"
HOTSPOT = "perf record -o perf.data --call-graph dwarf,8192 --aio -z --sample-cpu --mmap-pages 16M"
DETAILED = "--detailed --detailed --detailed"


@pytest.fixture
def shell(perch, build, tmp_path):
    shutil.copy(build(*TWO_CALLERS), tmp_path)
    return Shell(perch, tmp_path / "bin")


@pytest.fixture
def spinners(shell):
    """Two processes to attach to."""
    children = [subprocess.Popen(["./two_callers", "1000000"]) for _ in range(2)]
    yield [child.pid for child in children]
    for child in children:
        child.kill()
        child.wait()


def let_run(*pids):
    """Until each has had another tenth of a second of CPU time."""
    def ticks(pid):
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))

    ends = {pid: ticks(pid) + os.sysconf("SC_CLK_TCK") // 10 for pid in pids}
    wait_until(lambda: all(ticks(pid) >= end for pid, end in ends.items()))


def spinning(samples):
    return {int(sample.tid) for sample in samples if sample.stack[:3] == ["spin", "often", "main"]}


@pytest.mark.parametrize("line, pattern", [
    pytest.param("perf --help", r"^ +record ", id="cargo flamegraph"),
    *(pytest.param("perf version --build-options", rf" {name}: \[ on  \]", id="hotspot")
      for name in ("zstd", "aio", "libtraceevent")),
    *(pytest.param("perf record --help", flag, id="hotspot") for flag in ("--switch-events", "--sample-cpu")),
    pytest.param("perf --version", r"\Aperf version 7\.3\b", id="toplev and magic-trace"),
])
def test_what_tools_look_for_before_they_start(shell, line, pattern):
    assert re.search(pattern, shell(line).stdout, re.M)


# Each way to record a command, then the ways in which that tool prints it.
FLAMEGRAPH_SCRIPTS = ["perf script --force -i perf.data", "perf script --force --no-inline -i perf.data"]
STACKS = {
    "cargo flamegraph": ("perf record -F 997 --call-graph dwarf,64000 -g -o perf.data", *FLAMEGRAPH_SCRIPTS),
    "cargo flamegraph -z": ("perf record -F 997 --call-graph dwarf,64000 -g -z=3 -o perf.data", *FLAMEGRAPH_SCRIPTS),
    "FlameGraph": ("perf record --call-graph dwarf", "perf script", "perf script -F+srcline"),
    "Firefox": ("perf record -g -F 999", "perf script -F +pid"),
    **{f"Perfetto {clock}": (f"perf record {clock} -F 99 -g --call-graph dwarf --output perf.data --",
                             "perf script -i perf.data") for clock in ("", "-k mono", "-k boot")},
    "toplev": ("perf record -g -e 'cpu-clock:u' -o perf.data", "perf script"),
}


@pytest.mark.parametrize("tool", STACKS)
def test_stacks_of_a_command_as_text(shell, tool):
    recorder, *printers = STACKS[tool]
    shell(f"{recorder} {WORK}")
    for printer in printers:
        samples = samples_in(shell(printer).stdout)
        assert has_both_callers(samples), printer
        assert all(bool(sample.pid) == ("+pid" in printer) for sample in samples)
        assert any("two_callers.c:" in line for sample in samples for line in sample.lines) == ("srcline" in printer)


def test_a_later_g_keeps_dwarf(shell, build):
    shell(f"{STACKS['cargo flamegraph'][0]} {build('deep.c', '-O2', '-fomit-frame-pointer')} 20 100")
    assert any(sample.stack.count("descend") == 21 for sample in samples_in(shell(FLAMEGRAPH_SCRIPTS[1]).stdout))


def test_perfettos_fields(shell):
    """They include the CPU, which its way of recording leaves out."""
    shell(f"perf record -F 99 -g --call-graph dwarf --output perf.data -- {WORK}")
    done = shell(f"perf script -i perf.data -F {LONG_FIELDS}")
    samples = samples_in(done.stdout)
    assert has_both_callers(samples) and all(sample.pid and not sample.period for sample in samples)
    assert "--sample-cpu" in done.stderr


@pytest.mark.parametrize("line, stop", [
    pytest.param("perf record -F 997 --call-graph dwarf,64000 -g -o perf.data -p {0},{1}", signal.SIGINT, id="cargo"),
    pytest.param("perf record -F 997 --call-graph dwarf,64000 -g -o perf.data -p {0},{1}", signal.SIGTERM, id="cargo"),
    pytest.param("perf record -F 99 -p {0} -g -- sleep 60", signal.SIGINT, id="FlameGraph"),
    pytest.param("perf record -g -F 999 -p {0}", signal.SIGINT, id="Firefox"),
    pytest.param(HOTSPOT + " --pid {0},{1}", signal.SIGTERM, id="hotspot"),
])
def test_attaching_until_a_signal(shell, spinners, line, stop):
    with shell.recording(line.format(*spinners), stop=stop):
        let_run(*spinners)
    assert spinning(samples_in(shell("perf script").stdout)) == set(spinners[:line.count("{")])


@pytest.mark.parametrize("line", [
    pytest.param(HOTSPOT + " --pid {} -D -1 --control fifo:ctl,ack", id="hotspot"),
    pytest.param("perf record --pid {} --output perf.data --control fifo:ctl,ack -g", id="pyperf"),
])
def test_steering_through_a_fifo(shell, spinners, line):
    control = Control()
    with shell.recording(line.format(spinners[0])):
        control.send("enable\n")
        let_run(spinners[0])
        control.send("disable\n")
        control.send("stop\n")
    assert spinning(samples_in(shell("perf script").stdout)) == {spinners[0]}


@pytest.mark.parametrize("more", ["", "--compression-level=5", "--event cpu-clock:u,page-faults:u"])
def test_hotspot_reads_the_file_itself(shell, old_perf, more):
    """The older perf stands in for its parser."""
    shell(f"{HOTSPOT} {more} {WORK}")
    assert set(PerfFile("perf.data").types()) & {COMPRESSED, COMPRESSED2} == {COMPRESSED}
    samples = samples_in(old_perf("script", "--no-inline", "-i", "perf.data").stdout)
    assert has_both_callers(samples) and all(sample.cpu for sample in samples)


def test_pprof_gets_a_plain_file(shell, old_perf):
    shell("perf record /bin/ls")
    types = set(PerfFile("perf.data").types())
    assert MMAP2 in types and not types & {COMPRESSED, COMPRESSED2}
    assert not re.search("REGS_|STACK_USER", old_perf("evlist", "-v", "-i", "perf.data").stdout)


def test_llvm_profgen_and_bolt_get_maps_and_branches(shell, shared):
    path = shared / "corpus/autofdo-lbr-6.8.data"
    maps = MAPPING.findall(shell(f"perf script --show-mmap-events -F comm,pid -i {path}").stdout)
    pid, = {pid for pid, file in maps if file.endswith("/hierarchical_discriminator_test")}
    whole = shell(f"perf script --show-mmap-events -F ip,brstack -i {path}").stdout
    assert MAPPING.findall(whole) == maps
    assert shell(f"perf script --show-mmap-events -F ip,brstack -i {path} --pid {pid},1").stdout == whole
    samples = [line.split() for line in whole.splitlines() if "PERF_RECORD" not in line]
    assert samples and all(int(ip, 16) and all(map(BRANCH.fullmatch, branches)) for ip, *branches in samples)
    only_branches = shell(f"perf script -F brstack -i {path}").stdout
    assert [line.split() for line in only_branches.splitlines()] == [branches for _, *branches in samples]


def test_llvm_profgen_gets_data_accesses(shell):
    shell("perf record -d -e page-faults:u -c 1 ./two_callers 0")
    dumped = re.findall(r"PERF_RECORD_SAMPLE\(IP, 0x[0-9a-f]+\): \d+/\d+: 0x([0-9a-f]+) period: 1 addr: 0x([0-9a-f]+)",
                        shell("perf script -D").stdout)
    assert dumped == [tuple(line.split()[::-1]) for line in shell("perf script -F addr,ip").stdout.splitlines()] != []


def test_llvm_profgen_itself(shell, build):
    """Each of 50 made-up branch stacks runs through the whole of seldom() once."""
    profgen = next(filter(None, map(shutil.which, ["llvm-profgen", "llvm-profgen-14"])), None)
    if not profgen or os.uname().machine != "x86_64":
        pytest.skip("needs llvm-profgen and x86-64")
    binary = build(*TWO_CALLERS, "-no-pie")
    code = subprocess.check_output(["objdump", "--disassemble=seldom", binary], text=True)
    first, *_, last = (int(address, 16) for address in re.findall(r"^ +([0-9a-f]+):\t.*\t", code, re.M))
    made = Recording(Event("ip tid branches", id=0, type=HARDWARE, branch_sample_type=8), pid=7)
    made.add(MMAP2, start=0x401000, size=0x1000, offset=0x1000, prot=5, flags=2, path=binary)
    made.records += 50 * [made.encode(SAMPLE, ip=first, branches=[(last, first)] * 2)]
    Path("lbr.data").write_bytes(made.stream())
    shell(f"{profgen} --binary={binary} --perfdata=lbr.data --format=text --output=profile")
    assert re.search(r"\Aseldom:\d+:\d+\n( [\d.]+: 50\b.*\n)+", Path("profile").read_text())


@pytest.mark.parametrize("delay", ["", "--delay 5"])
def test_jmh_counts(shell, delay):
    text = shell(f"perf stat --log-fd 2 {delay} -e task-clock,page-faults {WORK}").stderr
    assert "Performance counter stats" in text and re.search(r"^ +[\d,.]+ msec task-clock", text, re.M)


def test_jmh_probes_then_counts_in_intervals(shell):
    start = "perf stat --log-fd 2 --field-separator ,"
    for probe in "", "--interval-print 100", "--event page-faults":
        done = shell(f"{start} {probe} echo 1")
        assert done.stdout == "1\n" and "page-faults" in done.stderr
    rows = count_rows(shell(f"{start} --event page-faults:u,cpu-clock:u -I 100 ./two_callers 300").stderr, ",")
    times = [float(row[0]) for row in rows]
    assert len(rows) >= 4 and times == sorted(times) and all(is_count(row[1]) for row in rows)
    assert [row[3] for row in rows] == ["page-faults:u", "cpu-clock:u"] * (len(rows) // 2)


def test_jmh_samples_instructions(shell):
    shell("perf record -q --event cpu-clock:u -o - echo 1")
    assert Path("stdout").read_bytes().startswith(b"PERFILE2")
    shell(f"perf record --freq 1000 --event cpu-clock:u --output out.data {WORK}")
    lines = shell("perf script --fields time,event,ip,sym,dso --input out.data").stdout.splitlines()
    found = [re.fullmatch(r" *\d+\.\d+: +cpu-clock:u: +[0-9a-f]+ (.+) \((\S+)\)", line).groups() for line in lines]
    assert ("spin", str(Path("two_callers").resolve())) in found


def test_toplev_probes_then_counts(shell):
    assert not shell("perf stat --log-fd 3 true 3>log").stderr and "task-clock" in Path("log").read_text()
    shell("perf stat --percore-show-thread true")
    assert re.search(r"\d ns +duration_time", shell("perf stat -e duration_time true").stderr)
    events = ["cpu-clock:u", "page-faults:u", "duration_time"]
    for interval, first in ("", 0), ("-I 50", 1):
        shell(f"perf stat '-x;' --log-fd 3 {interval} -e '{{{events[0]},{events[1]}}},{events[2]}' {WORK} 3>log")
        rows = [row[first:] for row in count_rows(Path("log").read_text(), ";")]
        assert [row[2] for row in rows[:3]] == events
        assert all(is_count(row[0]) and int(row[3]) >= 0 and float(row[4]) <= 100 for row in rows)


def test_toplev_saves_counts_and_reads_them_back(shell):
    assert not shell(f"perf stat record --quiet -o counts.data -e page-faults:u {WORK}").stderr
    (count, _, event, *_), = count_rows(shell("perf stat report '-x;' -i counts.data").stderr, ";")
    assert int(count) > 0 and event == "page-faults:u"


@pytest.mark.parametrize("target", ["--per-thread -t", "-p"])
@pytest.mark.parametrize("more", ["", "-m,256", "--overwrite", "--overwrite --switch-output=signal"])
def test_magic_trace_samples(shell, spinners, target, more):
    pid = spinners[0]
    child = shell.start(f"perf record -o perf.data --timestamp --event=cpu-clock/freq=2000/u {target} {pid} {more}")
    wait_until(lambda: list(Path().glob("perf.data*")) or child.poll() is not None)
    let_run(pid)
    if "signal" in more:
        child.send_signal(signal.SIGUSR2)
        wait_until(lambda: list(Path().glob("perf.data.[0-9]*")))
    child.send_signal(signal.SIGTERM)
    shell.finish(child, [0, -signal.SIGTERM])
    path = min(Path().glob("perf.data.[0-9]*" if "signal" in more else "perf.data"))
    lines = shell(f"perf script -i {path} --ns -F pid,tid,time,ip,sym,symoff,dso,event,period").stdout.splitlines()
    layout = rf" *{pid}/{pid} +\d+\.\d{{9}}: +\d+ +cpu-clock/freq=2000/u: +[0-9a-f]+ (\S+?)(?:\+0x[0-9a-f]+)? \(\S+\)"
    assert "spin" in {re.fullmatch(layout, line)[1] for line in lines}


def test_cpythons_recipe_names_generated_code(shell):
    """node writes the same kind of jitdump as Python 3.13 does, and is in more distributions."""
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    shell(f"perf record -F 9999 -g -k 1 --call-graph dwarf -o perf.data node --perf-prof {PROGRAMS}/hot.js")
    shell("perf inject -i perf.data --jit --output perf.jit.data")
    assert re.search(r"\d+\.\d+% .*\[\.\] .*spin .*hot\.js", shell("perf report -g -i perf.jit.data").stdout)


@pytest.mark.parametrize("line, culprit", [
    ("perf c2c record -o perf.data -- --delay 10 true", "c2c"),
    ("perf c2c report --stats -i perf.data", "c2c"),
    ("perf script report gecko --save-only out.json", "report"),
    ("SYSFS_PATH=machine/sys perf record -o perf.data --timestamp --event=intel_pt/cyc=1/u true", "intel_pt"),
    ("SYSFS_PATH=machine/sys perf record -o perf.data --event=arm_spe// true", "arm_spe"),
    ("perf record -o perf.data --snapshot true", "--snapshot"),
    ("perf record -o perf.data --snapshot=e true", "--snapshot"),
    ("perf record -o perf.data --kcore true", "--kcore"),
    ("perf script -i perf.data --ns --itrace=bep -F pid,tid,time,flags,ip,addr,sym,symoff,synth,dso,event,period",
     "--itrace"),
    ("perf script -i perf.data --dlfilter filter.so", "--dlfilter"),
])
def test_what_is_out_of_scope_is_refused_by_name(shell, line, culprit):
    Machine().pmu("intel_pt", 8, {"cyc": "config:1"}).pmu("arm_spe_0", 9, {})
    done = shell.finish(shell.start(line), [1, 129])
    assert re.search(rf"{culprit}.* is not supported; \S", done.stderr) and not done.stdout
    assert not {"perf.data", "out.json"} & set(os.listdir())


JMH_EVENTS = ["cycles", "instructions", "branches", "branch-misses",
              "stalled-cycles-frontend", "stalled-cycles-backend",
              *(f"{cache}-{access}" for cache in ("L1-dcache", "LLC", "dTLB")
                for access in ("loads", "load-misses", "stores", "store-misses")),
              *(f"{cache}-{access}" for cache in ("L1-icache", "iTLB") for access in ("loads", "load-misses"))]
RUSTC_EVENTS = "instructions:u,cycles:u,task-clock,cpu-clock,faults,context-switches,branch-misses,cache-misses"
TOPLEV_MODES = {"-A": "CPU0", "--per-core": "S0-D0-C0", "--per-socket": "S0", "--percore-show-thread": ""}
BRIEF = "two_callers 40"
IN_GUEST = {
    "flamegraph": "two_callers 9999 & perf record -F 99 -a -g -- sleep 0.2; kill $!; perf script; "
                  f"perf script -F {LONG_FIELDS} >$OUT/long",
    "speedscope": "two_callers 9999 & perf record -a -F 999 -g -p $! & sleep 0.3; kill $!; wait $! || :; "
                  "kill $(pidof two_callers); perf script -i perf.data",
    "hotspot-all": f"{HOTSPOT} --all-cpus {BRIEF}; perf script",
    "hotspot-off-cpu": f"{HOTSPOT} --event cycles --switch-events --event sched:sched_switch sleep 0.01; "
                       "perf script -G --show-switch-events",
    "bolt": f"! perf record -vv -e cycles:u -j any,u -o perf.data -- {BRIEF} 2>&1",
    "bolt-all": f"! perf record -vv -e cycles:u -j any,u -a -o perf.data -- {BRIEF} 2>&1",
    "jmh": f"perf stat --log-fd 2 {DETAILED} {BRIEF} 2>&1",
    "jmh-probes": f"for event in {' '.join(JMH_EVENTS)}; do perf stat --log-fd 2 --field-separator , --event $event "
                  "echo 1 2>&1 | grep -v '^1$'; done",
    "jmh-intervals": f"perf stat --log-fd 2 --field-separator , {DETAILED} -I 100 two_callers 120 2>&1",
    "jmh-samples": "perf record -q --event cycles -o - echo 1 | head -c 8 | tr A-Z a-z; echo; "
                   f"perf record --freq 1000 --event cycles --output out.data {BRIEF}; "
                   "perf script --fields time,event,ip,sym,dso --input out.data",
    "toplev-probes": "perf stat -e '{instructions,instructions,instructions,instructions}:e' true 2>&1; "
                     "! perf stat -e '{branches,branches,branches,branches}:e' true 2>&1",
    **{f"toplev{mode}": f"perf stat '-x;' --log-fd 3 -I 20 -e '{{cycles,instructions}}' {mode} -a {BRIEF} 3>&1"
       for mode in TOPLEV_MODES},
    "rustc": f"LC_NUMERIC=C perf stat '-x;' -e {RUSTC_EVENTS} --log-fd 1 setarch aarch64 -R {BRIEF}",
    "rustc-samples": "perf record --call-graph=dwarf --output=perf --freq=299 --event=cycles:u,instructions:u "
                     "two_callers 80; perf script -i perf",
}


def check_whole_machine_stacks(said):
    for step in "flamegraph", "long", "speedscope", "hotspot-all":
        samples = samples_in(said[step])
        assert spinning(samples), step
        assert all(sample.cpu for sample in samples) or step == "speedscope"
    assert re.search(r"sched:sched_switch: .*sleep", said["hotspot-off-cpu"])
    assert "PERF_RECORD_SWITCH OUT" in said["hotspot-off-cpu"]


def check_jmh(said):
    assert "Performance counter stats" in said["jmh"] and re.search(r"^ +\d[\d,]* +instructions", said["jmh"], re.M)
    assert re.search(r"<not supported> +L1-dcache-loads", said["jmh"])
    counted = [row[2] for row in count_rows(said["jmh-probes"], ",") if row[0].isdigit()]
    assert counted == ["cycles", "instructions"]
    assert said["jmh-probes"].count("does not support") == len(JMH_EVENTS) - len(counted)
    rows = count_rows(said["jmh-intervals"], ",")
    assert all(float(row[0]) and is_count(row[1]) for row in rows)
    assert {"cycles", "instructions", "iTLB-loads"} <= {row[3] for row in rows}
    assert said["jmh-samples"].startswith("perfile2\n")
    assert re.search(r"^ *\d+\.\d+: +cycles: +[0-9a-f]+ spin \(/dir/two_callers\)$", said["jmh-samples"], re.M)


def check_toplev(said):
    assert len(re.findall(r"^ +\d[\d,]* +instructions", said["toplev-probes"], re.M)) == 4
    assert "cannot open branches" in said["toplev-probes"]
    for mode, place in TOPLEV_MODES.items():
        rows = count_rows(said[f"toplev{mode}"], ";")
        count_at = 1 + bool(place) + place.startswith("S")
        assert rows and all(float(row[0]) and row[1].startswith(place) and is_count(row[count_at]) for row in rows)
        assert [row[count_at + 2] for row in rows[:2]] == ["cycles", "instructions"]


def test_whole_machines_and_hardware_events(guest):
    guest.build(*TWO_CALLERS)
    for name, script in IN_GUEST.items():
        (guest.dir / f"{name}.sh").write_text(script)
    (guest.dir / "setarch").write_text('#!/bin/sh\nshift 2; exec "$@"\n')  # busybox has none
    (guest.dir / "setarch").chmod(0o755)
    guest(f"""ln -s perch /dir/perf; mkdir -p /run; cd /run; export PATH; perf --version >$OUT/version
              for step in {' '.join(IN_GUEST)}; do
                  timeout -s KILL 20 sh -e /dir/$step.sh >$OUT/$step 2>errors || echo $step: $(cat errors) >>$OUT/failed
              done""")
    said = {path.name: path.read_text(errors="replace") for path in guest.out.iterdir()}
    assert "perch" in said["version"] and not said.get("failed")
    check_whole_machine_stacks(said)
    check_jmh(said)
    check_toplev(said)
    for step in "bolt", "bolt-all":  # this PMU records no branches
        assert attrs_in(said[step])[0][1]["branch_sample_type"] == "USER|ANY"
        assert "cannot sample such a branch stack" in said[step]
    rows = count_rows(said["rustc"], ";")
    assert [row[2] for row in rows] == RUSTC_EVENTS.split(",") and int(rows[0][0]) > 0
    assert all(is_count(row[0]) and row[4] == "100.00" for row in rows)
    samples = samples_in(said["rustc-samples"])
    assert has_both_callers(samples) and {sample.event for sample in samples} == {"cycles:u", "instructions:u"}


def test_the_manual_lists_each_flag_that_changes_nothing(perch):
    rows = dict(re.findall(r"^\| `(\w+)` \| (`--.*)", (ROOT / "docs/from-perf.md").read_text(), re.M))
    for command in perch("--list-cmds").stdout.split():
        text = perch("help", command).stdout
        listed = set(re.findall(r"`(--[\w-]+)`", rows.get(command, "")))
        assert set(re.findall(r"(--[\w-]+)\S*(?: [A-Z]+)?\s+changes nothing", text)) <= listed, command
        assert listed <= set(re.findall(r"--[\w-]+", text))
