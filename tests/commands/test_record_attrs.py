"""A command line of `perch record`, and the perf_event_attr that it must give."""
import platform
import re
import shlex

import pytest
from recorded import GETPPID, GETSID, attrs_in

BASIC = "IP|TID|TIME"
LEADER = {"disabled": "1", "enable_on_exec": "1", "inherit": "1"}
MEMBER = {"disabled": None, "enable_on_exec": None, "inherit": "1"}
AT_4_KHZ = {"freq": "1", "rate": "4000"}
NO_RATE = {"freq": None, "rate": None}


def fields(more, **others):
    return {"sample_type": f"{BASIC}|{more}".rstrip("|"), **others}


# Arguments, then for each event the fields that matter. None means zero.
ATTRS = [
    ("-e cpu-clock", fields("PERIOD", read_format="ID|LOST", sample_id_all="1", **LEADER, **AT_4_KHZ)),
    ("-e cpu-clock -F 99", {"freq": "1", "rate": "99"}),
    ("-e cpu-clock -c 100000", fields("", freq=None, rate="100000")),
    ("-e cpu-clock -c 100000 -P", fields("PERIOD")),
    ("-e cpu-clock --no-period", fields("")),
    ("-e cpu-clock --no-timestamp", {"sample_type": "IP|TID|PERIOD"}),
    ("-e cpu-clock -n -s",
     {**NO_RATE, "inherit_stat": "1", "read_format": "TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING|ID|LOST"}),
    ("-e cpu-clock -i", {"inherit": None}),
    ("-e cpu-clock --per-thread", {"inherit": None}),
    ("-e cpu-clock -D 10", {"disabled": "1", "enable_on_exec": None}),
    ("-e cpu-clock -g", fields("CALLCHAIN|PERIOD")),
    ("-e cpu-clock --call-graph fp,20", {"sample_max_stack": "20"}),
    ("-e cpu-clock --call-graph fp,defer", {"defer_callchain": "1", "defer_output": "1"}),
    ("-e cpu-clock --call-graph dwarf",
     fields("CALLCHAIN|PERIOD|REGS_USER|STACK_USER", sample_stack_user="32768", exclude_callchain_user=None)),
    ("-e cpu-clock --call-graph dwarf,64000 -g", {"sample_stack_user": "64000"}),
    ("-e cpu-clock -g --call-graph dwarf,1001", {"sample_stack_user": "1008"}),
    ("-e cpu-clock --call-graph lbr", {"branch_sample_type": "USER|CALL_STACK|NO_FLAGS|NO_CYCLES|HW_INDEX"}),
    ("-e cpu-clock -g --user-callchains", {"exclude_callchain_kernel": "1", "exclude_callchain_user": None}),
    ("-e cpu-clock -g --kernel-callchains", {"exclude_callchain_kernel": None, "exclude_callchain_user": "1"}),
    ("-e cycles:u -b", fields("PERIOD|BRANCH_STACK", branch_sample_type="ANY")),
    ("-e cycles:u -j any_call,u", {"branch_sample_type": "USER|ANY_CALL"}),
    ("-e cycles:u -j u", {"branch_sample_type": "USER|ANY"}),
    ("-e cpu-clock --user-regs=SP,ip -Iax",
     fields("PERIOD|REGS_USER|REGS_INTR", sample_regs_user="0x180", sample_regs_intr="0x1")),
    ("-e faults -d -W --phys-data", fields("ADDR|PERIOD|DATA_SRC|PHYS_ADDR|WEIGHT_STRUCT")),
    ("-e faults --data-page-size --code-page-size", fields("PERIOD|DATA_PAGE_SIZE|CODE_PAGE_SIZE")),
    ("-e faults --transaction --sample-mem-info --all-cgroups", fields("PERIOD|DATA_SRC|TRANSACTION|CGROUP")),
    ("-e faults --sample-cpu --sample-identifier", fields("CPU|PERIOD|IDENTIFIER")),
    ("-e faults -R", fields("CPU|PERIOD|RAW")),
    ("-e faults --all-user", {"exclude_kernel": "1", "exclude_user": None}),
    ("-e faults --all-kernel", {"exclude_kernel": None, "exclude_user": "1"}),
    ("-e faults -k mono", {"use_clockid": "1", "clockid": "1"}),
    ("-e faults -k CLOCK_BOOTTIME", {"use_clockid": "1", "clockid": "7"}),
    ("-e faults --switch-events --overwrite --no-buffering", {"context_switch": "1", "write_backward": "1"}),
    ("-e faults,cs", fields("ID|PERIOD", **LEADER), fields("ID|PERIOD", **LEADER)),
    ("-e {faults,cs}", {**LEADER, **AT_4_KHZ}, {**MEMBER, **AT_4_KHZ}),
    ("-F 99 -e faults/period=7/ -e cs/freq=5,time=0/ -e cpu-clock/call-graph=dwarf,stack-size=512,no-inherit/",
     fields("IDENTIFIER", rate="7", freq=None), {"sample_type": "IP|TID|PERIOD|IDENTIFIER", "rate": "5"},
     {"rate": "99", "sample_stack_user": "512", "inherit": None}),
    ("-g -e faults/call-graph=no/ -e cs/max-stack=9,overwrite/",
     fields("PERIOD|IDENTIFIER"), {"sample_max_stack": "9", "write_backward": "1"}),
    (f"-e {GETPPID}", fields("CPU|PERIOD|RAW", rate="1", freq=None)),
    (f"-e {GETPPID} -c 10", fields("CPU|RAW", rate="10")),
    ("-e cpu-clock:S", fields("READ|ID|PERIOD", read_format="ID|LOST", **LEADER)),
    ("-e cpu-clock:S --per-thread", fields("READ|ID|PERIOD", inherit=None)),
    ("-e cpu-clock:S --running-time", {"read_format": "TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING|ID|LOST"}),
    ("-e {cpu-clock,faults}:S", fields("READ|ID|PERIOD", read_format="ID|GROUP|LOST", **LEADER, **AT_4_KHZ),
     fields("READ|ID|PERIOD", read_format="ID|GROUP|LOST", **MEMBER, **NO_RATE)),
    ("-e {cpu-clock,faults}:S --per-thread", fields("READ|ID|PERIOD", inherit=None, **AT_4_KHZ),
     fields("READ|ID|PERIOD", inherit=None, **NO_RATE)),
]


@pytest.mark.parametrize("case", ATTRS, ids=[case[0] for case in ATTRS])
def test_command_line_gives_attr(perch, privileged, case):
    arguments, *wanted = case
    if "-Iax" in arguments and platform.machine() != "x86_64":
        pytest.skip("names x86 registers")
    asked = {}
    done = perch("record", "-vv", "-o", "r.data", *shlex.split(arguments), "true", status=None)
    for name, attr in attrs_in(done.stderr):
        asked.setdefault(name, attr)
    assert len(asked) >= len(wanted)
    for attr, expected in zip(asked.values(), wanted):
        assert {field: attr.get(field) for field in expected} == expected


@pytest.mark.parametrize("arguments", [
    "-e cpu-clock -g", "-e cpu-clock,faults -c 100000 -s", f"-e {GETSID} -e cs", "-e cs -d -W --phys-data -k raw",
    "-e {cpu-clock,faults}:S --running-time", "-e {cpu-clock:u,faults}", "-e cs --call-graph fp,defer",
    "-e cs -I --user-regs --all-cgroups --call-graph fp,20 --namespaces --switch-events", "-e cs --overwrite -i",
])
def test_file_states_the_same_attrs_as_perfs(perch, new_perf, privileged, arguments):
    def stated(tool):
        tool("record", "-B", "--no-bpf-event", "-o", "r.data", *shlex.split(arguments), "true")
        return re.sub(r" size: \d+,", "", new_perf("evlist", "-v", "-i", "r.data").stdout)

    assert stated(perch) == stated(new_perf)


@pytest.mark.parametrize("arguments, complaint", [
    ("-F 0", "-F needs"), ("-F fast", "-F needs"), ("-c 0", "-c needs"), ("-F 9 -c 9", "both set"),
    ("-m 0", "-m needs"), ("-m 1X", "-m needs"), ("-k sundial", "choose from monotonic"), ("-k 99", "unknown clock"),
    ("--call-graph dwarf,65529", "65528"), ("--call-graph guess", "choose from fp, dwarf"),
    ("--call-graph fp,x", "cannot make sense"), ("-j often", "choose from any"), ("-Inone", "unknown register"),
    ("-D 20-10", "-D cannot be"), ("-D 5,10", "-D cannot be"), ("--switch-output=soon", "signal, a size"),
    ("--switch-max-files 2", "--switch-output"), ("--synth most", "choose from all"), ("-G a", "put -e before"),
    ("--all-user --all-kernel", "exclude each other"), ("--max-size big", "needs a size"),
    ("--kcore", "not supported"), ("--snapshot=e", "--overwrite"), ("-u root", "pgrep"), ("--threads", "one file"),
])
def test_bad_command_line_is_explained(perch, tmp_path, arguments, complaint):
    assert complaint in perch("record", "-o", "r.data", *arguments.split(), "touch", "ran", status=129).stderr
    assert not list(tmp_path.iterdir())


def test_every_flag_of_perf_is_known(perch, new_perf):
    usage = new_perf("record", "-h", status=None)
    flags = re.findall(r"^ {4}(?:(-\w)(?:, | ))?(?: {4})?(--[\w-]+)?", usage.stdout + usage.stderr, re.M)
    flags = {flag for pair in flags for flag in pair if flag}
    assert len(flags) > 100
    for flag in flags:
        assert "unknown option" not in perch("record", "--dry-run", flag, status=None).stderr
