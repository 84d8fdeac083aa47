"""perch script on recordings made here: its text against perf's, and against what the program did."""
import os
import re
import select
import subprocess
from collections import Counter

import pytest

ROUNDS = 5
THREADS = ["child", "first", "second"]
TRACEPOINTS = ("sched:sched_switch,sched:sched_process_exec,syscalls:sys_enter_getppid,raw_syscalls:sys_enter,"
               "timer:hrtimer_start")
RECORDINGS = {
    "plain": "-e cpu-clock --sample-cpu",
    "stacks": "-e cpu-clock -g",
    "rich": "-e page-faults -c 1 -d -W --phys-data --data-page-size --code-page-size --all-cgroups --namespaces "
            "--switch-events -I --user-regs=ax,sp,ip -k mono",
    "group": "-e {cpu-clock,page-faults}:S",
    "tracepoints": "-e " + TRACEPOINTS,
    "mixed": "-g -e syscalls:sys_enter_getppid,cpu-clock",
}


@pytest.fixture(scope="module")
def program(build):
    return build("script_work.c", "-O2", "-g", "-fno-omit-frame-pointer", "-fno-ipa-sra", "-no-pie", "-pthread")


@pytest.fixture(scope="module")
def recording(request, program, privileged, tmp_path_factory):
    perf = request.getfixturevalue("new_perf" if os.environ.get("PERCH_TEST_NEW_PERF") else "old_perf")
    folder = tmp_path_factory.mktemp("recordings")

    def record_once(name):
        path = folder / f"{name}.data"
        if not path.exists():
            perf("record", "-N", "-o", path, *RECORDINGS[name].split(), program)
        return path

    return record_once


def comparable(text):
    """Without the names of the kernel and the C library, where one address may have several."""
    text = re.sub(r"(?<=[0-9a-f] )[\w.@\[\]*+]+?(\+0x[0-9a-f]+)? \((?=\[kernel|\[vdso|/usr/lib|/lib)", "NAME (", text)
    return text.splitlines()


@pytest.mark.parametrize("name, options", [
    *((name, "") for name in RECORDINGS),
    ("plain", "--ns -F +pid,-period"),
    ("plain", "-F comm,pid,tid,cpu,time,event,ip,sym,dso,trace"),
    ("plain", "--fields time,event,ip,sym,dso"),
    ("plain", "--ns -F pid,tid,time,ip,sym,symoff,dso,event,period"),
    ("plain", "-F+misc,+dsoff -L"),
    ("plain", "--reltime"),
    ("plain", "--deltatime --ns"),
    ("plain", "--comms first,child"),
    ("plain", "-C 0"),
    ("plain", "-S leaf,main"),
    ("plain", "--dsos script_work"),
    ("plain", "--show-task-events"),
    ("plain", "--show-mmap-events -F comm,pid"),
    ("stacks", "--force -F +pid"),
    ("stacks", "-G"),
    ("stacks", "--max-stack 2"),
    ("stacks", "--stop-bt rounds"),
    ("stacks", "-F ip"),
    ("rich", "-F +addr,+data_src,+weight,+ins_lat,+retire_lat,+cgroup,+phys_addr,+data_page_size,+code_page_size,-sym,"
             "-symoff,-dso"),
    ("rich", "-F tod,iregs,uregs"),
    ("rich", "-F +misc --show-switch-events --show-namespace-events --show-cgroup-events --show-mmap-events"),
    ("tracepoints", "-F +ip,+sym,+dso,+period"),
    ("mixed", "-F sw:comm,period -F trace:tid,event"),
    ("mixed", "-F sw:"),
    ("mixed", "-G"),
    ("tracepoints", "--switch-on syscalls:sys_enter_getppid --switch-off sched:sched_switch"),
    ("tracepoints", "--switch-on syscalls:sys_enter_getppid --switch-off sched:sched_switch --show-on-off-events"),
])
def test_prints_what_perf_prints(perch, new_perf, recording, name, options):
    args = ["script", "--no-inline", "-i", recording(name), *options.split()]
    ours = comparable(perch(*args).stdout)
    assert ours == comparable(new_perf(*args).stdout)
    assert ours or options == "-C 0"


@pytest.mark.parametrize("options", ["", "-F +srcline", "-F +srcline --full-source-path", "-F +srcline --no-inline",
                                     "-F ip,sym", "--stop-bt inlined_loop"])
def test_inline_frames_and_lines_are_laid_out_as_by_perf(perch, new_perf, recording, options):
    args = ["script", "-i", recording("stacks"), "-S", "leaf", "--max-stack", 1, *options.split()]
    ours = perch(*args).stdout
    assert ours == new_perf(*args).stdout
    assert ("inlined_loop" in ours) == ("--no-inline" not in options)


def calls_by_thread(perch, path, *options):
    lines = perch("script", "-i", path, "-F", "comm,event", *options).stdout.splitlines()
    return Counter(line.split()[0] for line in lines if "sys_enter_getppid" in line)


def test_each_system_call_is_shown_once_under_its_thread(perch, recording):
    assert calls_by_thread(perch, recording("tracepoints")) == dict.fromkeys(THREADS, ROUNDS)


def test_filters_keep_just_the_threads_named(perch, recording, tmp_path):
    path = recording("tracepoints")
    rows = (line.split() for line in perch("script", "-i", path, "-F", "comm,tid").stdout.splitlines())
    tid_of = dict(row for row in rows if row[0] in THREADS)
    names = tmp_path / "names"
    names.write_bytes(b"\xef\xbb\xbfchild\r\n\r\nsecond\r\n")

    assert calls_by_thread(perch, path, "--pid", tid_of["first"]) == {"first": ROUNDS, "second": ROUNDS}
    assert calls_by_thread(perch, path, "--tid", tid_of["second"]) == {"second": ROUNDS}
    assert calls_by_thread(perch, path, "-c", f"file://{names}") == {"child": ROUNDS, "second": ROUNDS}


@pytest.mark.parametrize("command", ["script", "report"])
def test_filters_that_leave_nothing_say_so(perch, recording, command):
    def warns(*options):
        return "no sample passed" in perch(command, "-i", recording("tracepoints"), *options).stderr

    assert warns("--comms", "misspelt") and warns("--time", "0,0.000001")
    assert not warns("--comms", "second") and not warns()


def test_time_ranges_include_both_ends_to_the_nanosecond(perch, recording):
    def times(*options):
        text = perch("script", "-i", recording("stacks"), "--ns", "-F", "time", *options).stdout
        return text.replace(":", "").split()

    every = times()
    assert times("--time", f"{every[2]},{every[5]}") == every[2:6]
    assert times("--time", f",{every[1]} {every[-2]},") == every[:2] + every[-2:]
    assert sum((times("--time", f"25%/{i}") for i in range(1, 5)), []) == every


@pytest.mark.threaded
def test_a_file_and_a_pipe_give_the_same_text(perch, new_perf, program, privileged):
    """Lines from a file are held back while the kernel's symbols load; those from a pipe are not."""
    with open("stream.data", "wb") as stream:
        new_perf("record", "-g", "-e", "cpu-clock,page-faults", "-o", "-", "sh", "-c", f"{program}; ls; ls; ls",
                 stdout=stream)
    for options in ["--show-task-events"], ["--stop-bt", "do_syscall_64", "-F", "+srcline"], ["-G"]:
        with open("stream.data", "rb") as stream:
            piped = perch("script", *options, input=stream.read(), binary=True).stdout
        assert b"[kernel.kallsyms]" in piped
        assert perch("script", "-i", "stream.data", *options, binary=True).stdout == piped


def test_each_process_shows_its_own_addresses(perch, new_perf):
    new_perf("record", "-N", "-g", "-e", "page-faults:u", "-c", 1, "-o", "perf.data", "sh", "-c", "ls; ls; ls")
    args = ["script", "--no-inline", "-F", "tid,ip,dso"]
    assert perch(*args).stdout == new_perf(*args).stdout


def test_shares_of_time_are_perfs(perch, old_perf, program):
    old_perf("record", "-N", "-e", "cpu-clock:u", "-o", "perf.data", program)
    for shares in "10%/1,10%/7", "0%-10%,50%-75%", "30%":
        args = ["script", "--ns", "-F", "time", "--time", shares]
        assert perch(*args).stdout == old_perf(*args).stdout != ""


def test_addresses_choose_samples(perch, recording):
    def addresses(*options):
        return [int(ip, 16) for ip in perch("script", "-i", recording("plain"), "-F", "ip", *options).stdout.split()]

    every = addresses()
    start = min(every)
    assert addresses("-S", hex(start)) == [ip for ip in every if ip == start]
    assert addresses("-S", hex(start), "--addr-range", 4096) == [ip for ip in every if ip < start + 4096]


def test_a_dump_has_perfs_line_for_each_sample(perch, new_perf, recording):
    def samples(tool, flag):
        return re.findall("PERF_RECORD_SAMPLE.*", tool("script", flag, "-i", recording("rich")).stdout)

    for flag in "-D", "--dump-unsorted-raw-trace":
        assert samples(perch, flag) == samples(new_perf, flag) != []


def test_the_header_comes_first(perch, recording):
    header = perch("script", "-i", recording("plain"), "--header-only").stdout
    samples = perch("script", "-i", recording("plain")).stdout
    assert f"# hostname : {os.uname().nodename}\n" in header
    assert perch("script", "-i", recording("plain"), "--header").stdout == header + samples


def test_perchs_own_recording_reads_as_in_perf(perch, new_perf, program):
    perch("record", "-e", "cpu-clock:u", "-g", "-o", "perf.data", program)
    ours = comparable(perch("script", "--no-inline").stdout)
    assert ours == comparable(new_perf("script", "--no-inline").stdout) != []


def test_each_round_is_marked(perch, new_perf, recording):
    """With this flag perf stops sorting records, and may misname samples, so no names are compared."""
    args = ["script", "-i", recording("plain"), "--show-round-events", "-F", "tid,time,ip"]
    ours = comparable(perch(*args).stdout)
    assert sorted(ours) == sorted(comparable(new_perf(*args).stdout))
    assert "PERF_RECORD_FINISHED_ROUND" in ours


def test_a_changed_field_list_leaves_a_tracepoint_its_stack(perch, recording):
    samples = perch("script", "-i", recording("mixed"), "-F", "+pid").stdout.split("\n\n")
    calls = [sample for sample in samples if "sys_enter_getppid:" in sample]
    assert len(calls) == len(THREADS) * ROUNDS
    assert all(" rounds+0x" in sample for sample in calls)


def test_per_event_files_hold_each_sample_once(perch, recording, tmp_path):
    (tmp_path / "run.data").write_bytes(recording("group").read_bytes())
    lines = perch("script", "-i", "run.data").stdout.splitlines()

    assert perch("script", "-i", "run.data", "--per-event-dump").stdout == ""
    for event in "cpu-clock", "page-faults":
        dumped = (tmp_path / f"run.data.{event}.dump").read_text().splitlines()
        assert dumped == [line for line in lines if f" {event}: " in line]


def test_names_and_payloads_cannot_drive_a_terminal(perch, old_perf, program, privileged):
    old_perf("record", "-N", "-o", "perf.data", "-e", "sched:sched_switch", program, "a\x1b[2J\nb")
    text = perch("script", "--show-task-events").stdout
    assert "prev_comm=a?[2J?b " in text and "COMM: a?[2J?b:" in text
    assert not re.search("[\x00-\x09\x0b-\x1f]", text)


def test_a_closed_pipe_ends_quietly(perch, recording):
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = perch("script", "-i", recording("stacks"), stdout=write_end)
    os.close(write_end)
    assert done.stderr == ""


def test_a_failed_write_is_an_error(perch, recording):
    with open("/dev/full", "w") as full:
        assert "No space left" in perch("script", "-i", recording("stacks"), stdout=full, status=1).stderr


def test_a_live_pipe_is_printed_before_it_ends(perch, old_perf, program):
    stream = old_perf("record", "-e", "cpu-clock:u", "-o", "-", program, binary=True).stdout
    finished_round = bytes([68, 0, 0, 0, 0, 0, 8, 0])
    with perch.start("script", "-F", "event", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=False) as script:
        script.stdin.write(stream + 2 * finished_round)
        script.stdin.flush()
        assert select.select([script.stdout], [], [], 60)[0]
        assert b"cpu-clock" in script.stdout.readline()
        script.communicate()
    assert script.returncode == 0


def test_a_heading_field_that_was_not_recorded_is_left_out_with_a_warning(perch, recording):
    done = perch("script", "-i", recording("stacks"), "-F", "tid,cpu")
    assert done.stdout == perch("script", "-i", recording("stacks"), "-F", "tid").stdout
    assert "--sample-cpu" in done.stderr


@pytest.mark.parametrize("options, status, complaint", [
    ("-F tiem", 129, "did you mean 'time'"),
    ("-F comm,+tid", 129, "give every field a sign"),
    ("-F gpu:comm", 129, "unknown kind of event 'gpu'"),
    ("-F ,", 129, "names no field"),
    ("-F +srccode", 129, "'srccode' is not supported; use srcline"),
    ("--itrace=bep", 129, "--itrace is not supported"),
    ("--dlfilter x.so", 129, "--dlfilter is not supported"),
    ("report gecko", 129, "running scripts"),
    ("--reltime --deltatime", 129, "conflict"),
    ("-F ip,brstack", 1, "record with -b"),
    ("-F tod", 1, "record with -k"),
    ("-C 0", 1, "record with --sample-cpu"),
    ("--switch-on nothing", 1, "no event 'nothing'"),
    ("--time 5,4", 1, "not a range of time"),
    ("--time 1.0000000001,", 1, "not a range of time"),
    ("--time 99999999999999999999,", 1, "not a range of time"),
    ("--time 60%/2", 1, "not a range of time"),
    ("--pid me", 1, "not a list of numbers"),
])
def test_a_request_that_cannot_be_met_is_refused(perch, recording, options, status, complaint):
    done = perch("script", "-i", recording("stacks"), *options.split(), status=status)
    assert complaint in done.stderr
    assert done.stdout == ""


def test_every_flag_of_perf_is_built_or_refused_by_name(perch, new_perf):
    flags = re.findall(r"^ {4}(?:(-\w), | {4})(--[\w-]+)", new_perf("script", "-h", status=None).stderr, re.M)
    assert len(flags) > 50
    for flag in filter(None, sum(flags, ())):
        assert "unknown option" not in perch("script", flag, status=None).stderr


@pytest.mark.parametrize("layout", ["-pie", "-no-pie"])
def test_a_fault_names_the_variable(perch, new_perf, build, layout):
    perch("record", "-o", "perf.data", "-d", "-e", "page-faults:u", "-c", 1, build("touches_data.c", layout))
    args = ["script", "-F", "addr,sym,symoff,dso"]
    ours, theirs = ([line for line in tool(*args).stdout.splitlines() if "touches_data" in line]
                    for tool in (perch, new_perf))
    assert {"constant+0x80000", "filled+0x80000", "zeroed+0x5"} <= {line.split()[1] for line in ours}
    assert ours == theirs
