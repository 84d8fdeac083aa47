"""Event names: the grammar, sysfs PMUs and tracepoints."""
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from mock_machine import Machine, encode, refusal
from support import Tool

BOX = {"event": "config:0-7", "umask": "config:8-15"}


@pytest.fixture
def machine():
    machine = Machine()
    machine.pmu("cpu", 4, events={
        "instructions": "event=0xc0", "mem-loads": "event=0xcd,umask=0x1,ldlat=3", "UPPER": "event=0x11",
        "MiXed": "event=0x12", "ask": "event=0x13,umask=?", "read": "event=0x14", "dotted.name": "event=0x15,edge"})
    machine.pmu("wide", 20, {"event": "config:0-7,32-35", "far": "config2:4,60-63"})
    for number, name in enumerate(["uncore_imc_0", "uncore_imc_1", "uncore_imc_10", "uncore_imc2"]):
        machine.pmu(name, 30 + number, BOX, {"reads": "event=4,umask=3", "reads.scale": "6.103515625e-5",
                                             "reads.unit": "MiB"}, cpumask="0,2")
    machine.pmu("uncore_imc_free_running_0", 40, BOX, cpumask=0)
    machine.pmu("dmc_1a2b", 41, BOX, cpumask=0).pmu("dmc_ab", 42, BOX, cpumask=0)
    return machine.pmu("uncore_type_7_0", 43, BOX, cpumask=0, alias="uncore_irp_0")


@pytest.fixture
def hybrid():
    return (Machine().pmu("cpu_core", 4, events={"both": "event=1", "big": "event=3"}, cpus="0-1")
            .pmu("cpu_atom", 10, events={"both": "event=2"}, cpus="2-3"))


# The text, then type, config, config1 and config2.
GENERIC = [
    ("cycles", 0, 0), ("cpu-cycles", 0, 0), ("instructions", 0, 1), ("cache-references", 0, 2), ("cache-misses", 0, 3),
    ("branches", 0, 4), ("branch-instructions", 0, 4), ("branch-misses", 0, 5), ("bus-cycles", 0, 6),
    ("stalled-cycles-frontend", 0, 7), ("idle-cycles-backend", 0, 8), ("ref-cycles", 0, 9),
    ("cpu-clock", 1, 0), ("task-clock", 1, 1), ("faults", 1, 2), ("CS", 1, 3), ("migrations", 1, 4),
    ("minor-faults", 1, 5), ("major-faults", 1, 6), ("alignment-faults", 1, 7), ("emulation-faults", 1, 8),
    ("dummy", 1, 9), ("cgroup-switches", 1, 11), ("software/config=3/", 1, 3), ("software/cs/", 1, 3),
    ("cs/name=x/u", 1, 3), ("L1-dcache-load-misses", 3, 0x10000), ("l1-d-write", 3, 0x100),
    ("L1-icache-prefetches", 3, 0x201), ("LLC", 3, 2), ("L2-misses", 3, 0x10002), ("dTLB-store-misses", 3, 0x10103),
    ("iTLB-loads", 3, 4), ("branch-load-misses", 3, 0x10005), ("node-speculative-read-miss", 3, 0x10206),
    ("r1a8", 4, 0x1a8), ("rc0:u", 4, 0xc0), ("mem:0x1000", 5, 0, 0x1000, 4), ("mem:4096/8:w:u", 5, 0, 0x1000, 8),
    ("mem:0x1000/2:rw/name=x/u", 5, 0, 0x1000, 2),
]
ON_PMUS = [
    ("cpu/event=0x3c,umask=1/", 4, 0x13c), ("cpu/event=010/", 4, 10), ("cpu//", 4, 0), ("cpu/r1a/", 4, 0x1a),
    ("cpu/r0x1a/", 4, 0x1a), ("cpu/event=1,edge,inv,cmask=2/k", 4, 0x2840001), ("cpu/config=0x100,event=1/", 4, 0x101),
    ("cpu/config1=5,config2=6/", 4, 0, 5, 6), ("cpu/instructions/", 4, 0xc0), ("mem-loads", 4, 0x1cd, 3),
    ("cpu/event=mem-loads/", 4, 0x1cd, 3), ("cpu/mem-loads,umask=4/", 4, 0x5cd, 3), ("MEM-Loads:u", 4, 0x1cd, 3),
    ("mem-loads/cmask=1/", 4, 0x10001cd, 3), ("upper", 4, 0x11), ("cpu/ask,umask=2/", 4, 0x213),
    ("cpu/read/", 4, 0x14), ("dotted.name", 4, 0x40015), ("wide/event=0x1c2/", 20, 0x1000000c2),
    ("wide/far=0x13/", 20, 0, 0, 0x9000000000000010), ("uncore_imc_1/reads/", 31, 0x304),
]
# perf 7.3 misses these, or asks the real kernel about them.
BEYOND_PERF = [("mixed", 4, 0x12), ("cpu/MIXED/", 4, 0x12), ("read", 4, 0x14), ("cpu/EVENT=1/", 4, 1),
               ("cpu/cycles/", 0, 0), ("cpu/LLC-loads/", 3, 2), (" cs ", 1, 3), ("r0x1a", 4, 0x1a)]


def padded(numbers):
    return (*numbers, 0, 0)[:4]


def test_each_text_gives_its_encoding(perch, machine):
    table = GENERIC + ON_PMUS + BEYOND_PERF
    encodings = encode(perch, *(row[0] for row in table), env=machine.env)
    assert {row[0]: got[1:] for row, got in zip(table, encodings)} == {row[0]: padded(row[1:]) for row in table}
    assert len(encodings) == len(table)


@pytest.mark.parametrize("row", GENERIC + ON_PMUS, ids=lambda row: row[0])
def test_perf_agrees_with_the_expected_encodings(new_perf, machine, row):
    shown = new_perf("stat", "-vv", "-e", row[0], "true", env=machine.env if row in ON_PMUS else None, status=None)
    attr = next(block for block in shown.stderr.split("perf_event_attr:") if "IDENTIFIER" in block)
    fields = [re.search(rf"^  (?:{{ \w+, )?{name}(?: }})? +(\w+)", attr.split("----")[0], re.M)
              for name in ("type", "config", "config1", "config2")]
    assert tuple(int(field[1], 0) if field else 0 for field in fields) == padded(row[1:])


@pytest.mark.parametrize("text, types", [
    ("imc/event=1/", {30, 31, 32, 33}), ("uncore_imc/reads/", {30, 31, 32, 33}), ("reads", {30, 31, 32, 33}),
    ("imc*/event=1/", {30, 31, 32, 33, 40}), ("imc*/reads/", {30, 31, 32, 33}), ("imc_1/event=1/", {31}),
    ("imc_free_running/event=1/", {40}), ("dmc/event=1/", {41}), ("irp/event=1/", {43}), ("uncore_irp_0//", {43})])
def test_a_pmu_name_takes_its_instances(perch, machine, text, types):
    assert sorted(row[1] for row in encode(perch, text, env=machine.env)) == sorted(types)


@pytest.mark.parametrize("text, expected", [
    ("cycles", [("cpu_atom", 0, 0xa00000000), ("cpu_core", 0, 0x400000000)]),
    ("LLC-load-misses", [("cpu_atom", 3, 0xa00010002), ("cpu_core", 3, 0x400010002)]),
    ("r3c", [("cpu_atom", 10, 0x3c), ("cpu_core", 4, 0x3c)]),
    ("both", [("cpu_atom", 10, 2), ("cpu_core", 4, 1)]),
    ("big", [("cpu_core", 4, 3)]),
    ("cpu_atom/instructions/", [("cpu_atom", 0, 0xa00000001)]),
    ("cycles/cpu=3/", [("cpu_atom", 0, 0xa00000000)]),
    ("{both,r5}", [("cpu_atom", 10, 2), ("cpu_atom", 10, 5), ("cpu_core", 4, 1), ("cpu_core", 4, 5)]),
    ("cs", [("software", 1, 3)])])
def test_a_hybrid_cpu_counts_on_each_kind_of_core(perch, hybrid, text, expected):
    assert [row[:3] for row in encode(perch, text, env=hybrid.env)] == expected


def test_a_split_that_changes_a_group_is_reported(perch, machine):
    assert perch("list", "--encode", "{imc/event=1/,imc/event=2/}", env=machine.env).stderr == ""
    assert perch("list", "--encode", "{cs,cycles,duration_time}", env=machine.env).stderr == ""
    warning = perch("list", "--encode", "{cycles,dmc/event=1/}", env=machine.env).stderr
    assert "'dmc/event=1/' is not grouped with 'cycles'" in warning


@pytest.mark.parametrize("text, column, cause", [
    ("", 1, "expected an event"), ("cs,", 4, "expected an event"), ("cs,,faults", 4, "not ','"),
    ("{cs,faults", 11, "'}'"), ("{cs,{faults}}", 5, "cannot hold a group"), ("cs}", 3, "not '}'"),
    ("cs faults", 4, "expected ','"), ("cs:x", 4, "unknown modifier 'x'"), ("cycles:uz", 9, "unknown modifier 'z'"),
    ("cs:uku", 6, "repeated"), ("cs:pppp", 7, "ppp"), ("{cs}:q", 6, "unknown modifier"), ("cs:b", 4, "BPF"),
    ("cpu/event=1", 12, "closing '/'"), ("cpu/event=/", 11, "expected a value"), ("cpu/event=1/:u", 13, "no ':'"),
    ("cpu/event=0x100/", 5, "too big for 'event', whose limit is 0xff"), ("cpu/umask/", 5, "needs a value"),
    ("cpu/event=1,umask=1z/", 13, "takes a number"), ("cpu/config=0x10000000000000000/", 5, "64 bits"),
    ("r10000000000000000", 1, "64 bits"), ("cs/name='a/", 12, "closing quote"), ("cs/config=4/", 4, "another one"),
    ("cs/aux-output/", 4, "does not take"), ("mem:", 5, "an address"), ("mem:here", 5, "not an address"),
    ("mem:8/0", 7, "not a length"), ("mem:8:wx", 8, "r, w, rw or x"),
    ("cs,cylces", 4, "did you mean 'cycles'?"), ("mem-lods", 1, "did you mean 'mem-loads'?"),
    ("cpu/evnt=1/", 5, "did you mean 'event'?"), ("cpu/uper/", 5, "did you mean 'upper'?"),
    ("wid/event=1/", 1, "did you mean 'wide'"), ("reads.scale", 1, "unknown event"), ("iTLB-stores", 1, "unknown"),
    ("../event=1/", 1, "unknown PMU"), ("x" * 2000, 1, "limit of 1024"),
    ("cs/cpu=0-4000000000/", 4, "limit of 65536"), ("cs/cpu=4000000000/", 4, "limit of 2147483647"),
    ("cpu/" + "edge," * 64 + "edge/", 325, "limit of 64")], ids=lambda value: str(value)[:24])
def test_an_error_names_its_cause_and_column(perch, machine, text, column, cause):
    message, picture, caret = refusal(perch, text, machine.env).splitlines()
    assert f"column {column}:" in message and cause in message
    assert picture[caret.index("^"):][:10] == text[column - 1:][:10]


def test_the_number_of_events_has_limits(perch, tracefs):
    assert len(encode(perch, "{" + "cs," * 4095 + "cs}")) == 4096
    assert "limit of 4096" in refusal(perch, "{" + "cs," * 4096 + "cs}", status=1)
    assert len(encode(perch, "cs," * 32767 + "cs")) == 32768
    assert "limit of 32768" in refusal(perch, "cs," * 32766 + "net:*", tracefs, status=1)


def test_a_term_left_open_by_sysfs_must_be_given(perch, machine):
    assert "add umask=VALUE" in refusal(perch, "cpu/ask/", machine.env, status=1)


@pytest.mark.parametrize("file, text", [("type", "four"), ("format/event", "config:64"), ("format/event", "bits"),
                                        ("events/reads.scale", "much"), ("events/reads.scale", "0"),
                                        ("events/reads", ""), ("cpumask", "0-x")])
def test_a_damaged_sysfs_file_is_named(perch, machine, file, text):
    path = machine.write(f"sys/bus/event_source/devices/uncore_imc_0/{file}", text)
    assert str(path) in refusal(perch, "uncore_imc_0/reads/", machine.env, status=1)
    for vendor in {}, {"LIBPFM_FORCE_PMU": "skx_unc_imc0"}:  # whose events may be on any uncore PMU
        assert "mem-loads" in perch("list", "pmu", env={**machine.env, **vendor}).stdout


def opened(perch, env, event):
    """The paths that resolving the event opens, or tries to."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    traced = Tool(perch.path, {"ASAN_OPTIONS": "detect_leaks=0"}, ["strace", "-o", "trace", "-e", "trace=/^open"])
    traced("list", "--encode", event, env=env)
    return re.findall(r'"(.*?)"', Path("trace").read_text())


def in_event_source(paths):
    return [path.split("event_source/devices")[1] for path in paths if "event_source" in path]


def test_software_events_read_no_file(perch, machine):
    machine.intel_table([])
    paths = opened(perch, machine.env, "task-clock,page-faults:u,duration_time,cs/name=x/")
    assert [path for path in paths if str(machine.root) in path or "pfm" in path or "tracing" in path] == []


def test_lookup_opens_only_the_event_and_its_terms(perch, machine):
    machine.intel_table([])
    paths = opened(perch, machine.env, "MEM-LOADS")
    assert sorted(in_event_source(paths)) == ["", "/cpu/events/mem-loads", "/cpu/format/event", "/cpu/format/ldlat",
                                              "/cpu/format/umask", "/cpu/type"]
    assert not any("mapfile" in path or "pfm" in path for path in paths)


def test_a_vendor_event_with_every_term_makes_at_most_15_opens(perch, hybrid):
    hybrid.intel_table([{"EventName": "A.B", "EventCode": "1", "UMask": "2", "CounterMask": "3", "Invert": "1",
                         "EdgeDetect": "1"}])
    paths = in_event_source(opened(perch, hybrid.env, "a.b"))
    assert 0 < len(paths) <= 15 and not any("/events" in path for path in paths)


def test_a_mixed_case_file_costs_one_listing(perch, machine):
    assert in_event_source(opened(perch, machine.env, "cpu/mixed/")).count("/cpu/events") == 1


def test_lazy_lookup_and_full_loading_agree(perch, machine):
    listed = [event for event in json.loads(perch("list", "--json", "pmu", env=machine.env).stdout)
              if "?" not in event.get("Encoding", "?")]
    assert len(listed) == 10
    by_name = encode(perch, *(f"{event['Unit']}/{event['EventName']}/" for event in listed), env=machine.env)
    assert by_name == encode(perch, *(event["Encoding"] for event in listed), env=machine.env)


@pytest.fixture
def tracefs():
    machine = Machine()
    for number, name in enumerate(["net/rx", "net/rx_done", "net/keep", "disk/rx"], 100):
        machine.write(f"tracing/events/{name}/id", number)
    machine.write("tracing/events/net/enable", 0)
    return {**machine.env, "TRACEFS_PATH": str(machine.root / "tracing")}


@pytest.mark.parametrize("text, ids", [
    ("net:rx", [100]), ("net:rx:u", [100]), ("NET:Rx", [100]), ("net:*", [100, 101, 102]), ("*:rx", [100, 103]),
    ("n?t:rx_[a-d]*", [101]), ("net:keep", [102]), ("net:rx/period=5/", [100]), ("tracepoint/config=7/", [7])])
def test_tracepoints_by_name_and_glob(perch, tracefs, text, ids):
    assert sorted(encode(perch, text, env=tracefs)) == [("tracepoint", 2, number, 0, 0) for number in ids]


def test_an_unknown_tracepoint_suggests_a_near_one(perch, tracefs):
    assert "did you mean 'net:rx_done'?" in refusal(perch, "net:rx_dome", tracefs)
    assert "did you mean 'net:rx_done'?" in refusal(perch, "rx_done", tracefs)
    assert "unknown tracepoint" in refusal(perch, "net:enable", tracefs)


def test_a_closed_tracefs_says_how_to_open_it(unprivileged_perch, tracefs):
    Path(tracefs["TRACEFS_PATH"]).chmod(0)
    message = refusal(unprivileged_perch, "net:rx", tracefs, status=1)
    Path(tracefs["TRACEFS_PATH"]).chmod(0o700)
    assert "Permission denied" in message and "remount" in message


def test_root_mounts_tracefs_and_others_are_told_how(perch, privileged):
    private = ["unshare", "-m", "sh", "-c", 'umount -a -t tracefs,debugfs; exec "$@"', "sh"]
    if subprocess.run([*private, "mount", "-t", "tracefs", "none", "/sys/kernel/tracing"]).returncode:
        pytest.skip("cannot mount tracefs in a namespace")
    done = Tool(perch.path, prefix=private)("list", "--encode", "sched:sched_switch")
    assert "mounted tracefs" in done.stderr and "\ttracepoint\t2\t" in done.stdout
    powerless = Tool(perch.path, prefix=[*private, "setpriv", "--bounding-set=-all", "--inh-caps=-all"])
    assert "sudo mount -t tracefs" in refusal(powerless, "sched:sched_switch", status=1)


def test_topdown_events_get_one_slots_leader(perch):
    machine = Machine().pmu("cpu", 4, events={"slots": "event=0,umask=4", "topdown-retiring": "event=0,umask=0x80",
                                              "topdown-fe-bound": "event=0,umask=0x82"})
    for text in ("topdown-retiring,topdown-fe-bound", "{topdown-retiring,slots,topdown-fe-bound}",
                 "slots,topdown-retiring,topdown-fe-bound"):
        assert [row[2] for row in encode(perch, text, env=machine.env)] == [0x400, 0x8000, 0x8200]


def test_perf_reads_the_formats_of_recorded_tracepoints(perch, each_perf, privileged):
    number = encode(perch, "syscalls:sys_enter_exit_group")[0][2]
    events = f"sched:sched_process_exec,tracepoint/config={number}/,sched:sched_process_exit,sched:sched_process_exec"
    perch("record", "-o", "perf.data", "-e", events, "sh", "-c", "exit 7", status=7)
    text = each_perf("script", "-F", "trace").stdout
    assert re.search(r"filename=\S*/sh pid=", text) and "error_code: 0x00000007" in text and "comm=sh pid=" in text


def counts(done):
    """Each row of stat -x';' as (value, unit, name)."""
    return [tuple(line.split(";")[:3]) for line in done.stderr.splitlines() if ";" in line]


def test_a_filter_keeps_only_the_hits_that_match(perch, privileged):
    done = perch("stat", "-x;", "-e", "syscalls:sys_enter_write", "--filter", "fd == 1", "--filter", "count > 2",
                 "-e", "syscalls:sys_enter_writ[e]", "sh", "-c", "echo a; echo long; echo longer")
    assert counts(done) == [("2", "", "syscalls:sys_enter_write"), ("3", "", "syscalls:sys_enter_write")]


def test_scale_and_unit_files_take_the_events_own_case(perch):
    machine = Machine().pmu("soft", 1, {"event": "config:0-7"},
                            {"HALF": "event=2", "HALF.scale": "5e-1", "HALF.unit": "pairs"})
    half, whole = counts(perch("stat", "-x;", "-e", "{half:u,page-faults:u}", "true", env=machine.env))
    assert half[1:] == ("pairs", "half:u") and 2 * float(half[0]) == int(whole[0]) > 0


def test_hybrid_events_are_named_after_their_pmu(perch, hybrid):
    done = perch("stat", "-x;", "-e", "cs:u,both:u,cycles/period=9/", "true", env=hybrid.env)
    assert [name for _, _, name in counts(done)] == [
        "cs:u", "cpu_atom/both/u", "cpu_core/both/u", "cpu_atom/cycles,period=9/", "cpu_core/cycles,period=9/"]


def test_a_real_pmus_names_encode_and_count(guest):
    done = guest("perch list --encode INST_RETIRED cycles; perch list --raw-dump pmu\n"
                 "perch stat -x';' -e '{inst_retired:u,instructions:u,r8:u}' perch version")
    lines = (done.stdout + done.stderr).splitlines()
    (_, pmu, _, *configs), generic = (line.split("\t") for line in lines if "\t" in line)
    assert pmu.startswith("armv8") and configs == ["0x8", "0x0", "0x0"] and generic[1:4] == [pmu, "0", "0x0"]
    assert any("cpu_cycles" in line.split() for line in lines)
    values = [line.split(";")[0] for line in lines if ";" in line]
    assert len(values) == 3 and len(set(values)) == 1 and int(values[0]) > 0
