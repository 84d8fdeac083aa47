"""stat's command lines: those refused, the attrs that they give, and those that other tools send."""
import pytest


@pytest.mark.parametrize("line, complaint", [
    ("-A true", "add -a or -C"),
    ("--per-thread true", "-p, -t or -a"),
    ("-a --per-core --per-die true", "both by core and by die"),
    ("--per-cache=X -a true", "--per-cache=L2"),
    ("-x, -j true", "exclude each other"),
    ("-o f --log-fd 2 true", "exclude each other"),
    ("--interval-count 2 true", "add -I"),
    ("--table true", "-r 2"),
    ("-r -1 true", "from 0 up"),
    ("-D -2 true", "or -1"),
    ("-I 99999999999 true", "limit"),
    ("--all-user --all-kernel true", "exclude each other"),
    ("--fail-above cs=1 true", "--compare"),
    ("--topdown true", "-M TopdownL1"),    ("-e cs report", "unknown option -e"),
    ("record -r 2 true", "one run"),
    ("-G x true", "put -e before it"),
])
def test_a_senseless_command_line_is_refused(perch, line, complaint):
    assert complaint in perch("stat", *line.split(), status=129).stderr


ATTR = {"sample_type": "IDENTIFIER", "read_format": "TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING", "type": "1",
        "config": "0x2"}
GROUPED = {**ATTR, "read_format": ATTR["read_format"] + "|ID|GROUP"}
AT_EXEC = {"disabled": "1", "inherit": "1", "enable_on_exec": "1"}
ATTRS = [
    ("-e faults", [{**ATTR, **AT_EXEC}]),
    ("-e faults -i", [{**ATTR, "disabled": "1", "enable_on_exec": "1"}]),
    ("-e faults -D 1", [{**ATTR, "disabled": "1", "inherit": "1"}]),
    ("-e faults -a", [{**ATTR, "disabled": "1", "inherit": "1"}]),
    ("-e faults -C 0", [{**ATTR, "disabled": "1", "inherit": "1"}]),
    ("-e faults:u", [{**ATTR, **AT_EXEC, "exclude_kernel": "1", "exclude_hv": "1"}]),
    ("-e faults:D", [{**ATTR, **AT_EXEC, "pinned": "1"}]),
    ("-e faults --all-user", [{**ATTR, **AT_EXEC, "exclude_kernel": "1"}]),
    ("-e faults --all-kernel", [{**ATTR, **AT_EXEC, "exclude_user": "1"}]),
    ("-e software/config=2,period=1000/", [{**ATTR, **AT_EXEC}]),
    ("-e {faults}", [{**ATTR, **AT_EXEC}]),
    ("-e {faults,faults}", [{**GROUPED, **AT_EXEC}, {**GROUPED, "inherit": "1"}]),
    ("-e {faults,faults}:e", [{**GROUPED, **AT_EXEC, "exclusive": "1"}, {**GROUPED, "inherit": "1"}]),
    ("-e duration_time", []),
    ("-n", []),
]


@pytest.mark.parametrize("line, wanted", ATTRS, ids=[line for line, _ in ATTRS])
def test_a_command_line_gives_its_attrs(perch, privileged, line, wanted):
    attrs = []
    for text in perch("stat", "-vv", "-o", "counts", *line.split(), "true").stderr.splitlines():
        if text.startswith("perf_event_attr"):
            attrs.append({})
        elif text.startswith("  "):
            attrs[-1].update([text.split()[:2]])
    assert attrs == wanted


@pytest.mark.parametrize("line", [
    "--log-fd 2 --delay 1 --detailed --detailed --detailed echo 1",
    "--log-fd 2 --field-separator , --interval-print 100 echo 1",
    "--log-fd 2 --field-separator , --event cycles,cs -I 100 echo 1",
    "--percore-show-thread true",
    "-e duration_time true",
    "-x; --log-fd 2 -I 100 -e cs -a -A --percore-show-thread true",
    "record --quiet -o counts.data true",
    "-x; -e instructions:u,cycles:u,task-clock,cpu-clock,faults,context-switches,branch-misses,cache-misses "
    "--log-fd 1 true",
])
def test_what_other_tools_send_works(perch, privileged, line):
    done = perch("stat", *line.split())
    assert bool(done.stdout + done.stderr) != ("--quiet" in line)
