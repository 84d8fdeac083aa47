"""What stat counts, and when: against programs whose counts are known exactly."""
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from stat_support import rows_of, stat, value, values


def start_waiting(program, *steps):
    process = subprocess.Popen([program, *steps], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "ready\n"
    return process


def proceed(process):
    process.stdin.write("\n")
    process.stdin.flush()
    return process.stdout.readline()


class Controlled:
    """stat, with --control on a pair of pipes."""

    def __init__(self, perch, *args, **options):
        commands, self.commands = os.pipe()
        self.acks, acks = os.pipe()
        self.process = perch.start("stat", "-j", "--control", f"fd:{commands},{acks}", *args, pass_fds=[commands, acks],
                                   **options)
        os.close(commands)
        os.close(acks)
        self.send("ping")

    def send(self, command):
        os.write(self.commands, f"{command}\n".encode())
        assert os.read(self.acks, 16).startswith(b"ack\n")

    def rows(self, status=0):
        text = self.process.communicate(timeout=60)[1]
        os.close(self.commands)
        os.close(self.acks)
        assert self.process.returncode == status, text
        return rows_of(text)


def test_a_tracepoint_counts_threads_and_children_exactly(perch, counted, getppid):
    work = [counted, "calls=7", "child=50", "threads=3", "go"]
    assert values(stat(perch, "-e", getppid, *work)) == [657]
    assert values(stat(perch, "-e", getppid, "-i", *work)) == [7]


def test_a_filter_counts_only_what_passes(perch, counted, getppid):
    rows = stat(perch, "-e", getppid, "--filter", "common_pid != 0", "-e", getppid, "--filter", "common_pid == 0",
                counted, "calls=9")
    assert values(rows) == [9, 0]


def test_a_breakpoint_counts_exactly(perch, counted):
    if not Path("/sys/bus/event_source/devices/breakpoint").exists():
        pytest.skip("this kernel has no breakpoints")
    symbols = subprocess.run(["nm", counted], capture_output=True, text=True).stdout
    address = next(line.split()[0] for line in symbols.splitlines() if line.endswith(" watched"))
    done = perch("stat", "-j", "-e", f"mem:0x{address}/8:w:u", counted, "writes=1234")
    assert values(rows_of(done.stderr)) == [1234]


def test_a_group_takes_one_read_and_keeps_its_values_apart(perch, counted, getppid):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    command = perch.command("stat", "-j", "-e", f"{{dummy,cycles:k,{getppid},page-faults,{getppid}}}", counted,
                            "calls=5", "child=6", "pages=3000")
    done = subprocess.run(["strace", "-y", "-o", "calls", "-e", "trace=read", *command], capture_output=True, text=True,
                          env=perch.environment({"ASAN_OPTIONS": "detect_leaks=0"}))
    dummy, _, first, faults, second = values(rows_of(done.stderr))
    assert (dummy, first, second) == (0, 11, 11) and 3000 < faults < 3500
    assert Path("calls").read_text().count("[perf_event]") == 1


def test_repeats_give_the_mean_and_its_standard_error(perch, counted, getppid):
    Path("n").write_text("0")
    script = f'read n < n; exec {counted} calls=$n'
    shell, = values(stat(perch, "-e", getppid, "sh", "-c", script))
    row, = stat(perch, "-r", 3, "-e", getppid, "--pre", f"echo $(( $(cat n) / 100 * 100 + 200 - {shell:.0f} )) > n",
                "--post", "echo x >> posts", "sh", "-c", script)
    assert shell > 0 and (value(row), row["variance"]) == (300, round(100 / 3**.5 / 3, 2))
    assert Path("posts").read_text() == "x\n" * 3


def test_intervals_sum_to_the_summary(perch, counted, getppid):
    rows = stat(perch, "-I", 20, "--summary", "-e", getppid, counted, "calls=100", "sleep=200", "calls=23")
    parts = values(rows[:-1])
    assert value(rows[-1]) == sum(part for part in parts if part != "<not counted>") == 123
    assert "interval" not in rows[-1] and all("interval" in row for row in rows[:-1])


def test_no_interval_comes_before_its_place_on_the_grid(perch):
    times = [row["interval"] for row in stat(perch, "-I", 10, "--interval-count", 12, "-e", "cs", "sleep", 60)]
    slots = [int(each * 100) for each in times]
    assert len(slots) == 12 and slots[0] >= 1 and slots == sorted(set(slots))


def test_intervals_and_repeats_go_together(perch, counted, getppid):
    rows = stat(perch, "-I", 60000, "-r", 2, "--summary", "-e", getppid, counted, "calls=4")
    assert values(rows) == [4, 4, 4] and rows[-1]["variance"] == 0


def test_each_thread_of_a_process_has_its_own_count(perch, counted, getppid):
    target = start_waiting(counted, "threads=3", "wait", "calls=5", "go")
    tids = sorted(map(int, os.listdir(f"/proc/{target.pid}/task")))
    each = Controlled(perch, "-p", target.pid, "--per-thread", "-e", getppid)
    whole = Controlled(perch, "-p", target.pid, "-e", getppid)
    one = Controlled(perch, "-t", target.pid, "-e", getppid)
    target.communicate("\n")
    rows = each.rows()
    assert [row["thread"] for row in rows] == [f"counted-{tid}" for tid in tids]
    assert (sorted(values(rows)), values(whole.rows()), values(one.rows())) == ([5, 100, 200, 300], [605], [5])


def test_the_control_turns_counting_on_and_off(perch, counted, getppid):
    target = start_waiting(counted, "wait", "calls=1", "wait", "calls=20", "wait", "calls=300", "wait")
    run = Controlled(perch, "-D", -1, "-p", target.pid, "-e", getppid)
    for command in "enable", "disable", "stop":
        proceed(target)
        run.send(command)
    assert values(run.rows()) == [20]
    target.communicate("\n")


def test_a_delay_leaves_out_the_start(perch, counted, getppid):
    done = perch("stat", "-j", "-D", 60000, "-e", getppid, counted, "calls=5")
    assert values(rows_of(done.stderr)) == ["<not counted>"] and "before the delay" in done.stderr
    run = perch.start("stat", "-j", "-D", 1, "-I", 5, "--summary", "-e", getppid, counted, "wait", "calls=8",
                      stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    assert "interval" in run.stderr.readline()
    assert value(rows_of(run.communicate("\n")[1])[-1]) == 8


@pytest.fixture
def cgroups(privileged):
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = ([mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]] or
             [mount[1] for mount in mounts if mount[2] == "cgroup2"])
    folders = [Path(root, f"perch-test-{os.getpid()}-{name}") for root in roots[:1] for name in "ab"]
    try:
        for folder in folders:
            folder.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    if not folders:
        pytest.skip("no cgroup file system is mounted")
    yield folders
    for folder in folders:
        folder.rmdir()


def test_each_cgroup_has_its_own_counts_and_metrics(perch, counted, getppid, cgroups):
    a, b = (folder.name for folder in cgroups)
    work = ["sh", "-c", f"echo $$ > {cgroups[0]}/cgroup.procs; sleep .01; exec {counted} calls=77"]
    rows = stat(perch, "-a", "-e", f"{getppid},{getppid}", "-G", f"{a},{b}", *work)
    assert [(row["cgroup"], value(row)) for row in rows] == [(a, 77), (b, "<not counted>")]
    rows = stat(perch, "-a", "-e", f"{getppid},cpu-clock", "--for-each-cgroup", f"^{a[:-1]}[ab]$", *work)
    assert [(row["cgroup"], "metric-unit" in row) for row in rows] == [(a, True), (a, True), (b, False), (b, False)]
    rows = stat(perch, "-a", "--per-socket", "-e", getppid, "-G", a, *work)
    assert sum(count for count in values(rows) if count != "<not counted>") == 77


def test_the_times_that_need_no_counter(perch):
    done = perch("stat", "-e", "duration_time,user_time,system_time,task-clock", "sh", "-c",
                 "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done")
    lines = [line.split() for line in done.stderr.splitlines() if line.strip()][1:]
    duration, user, system, clock, elapsed, user_seconds, system_seconds = (float(line[0]) for line in lines)
    assert elapsed * 1e9 >= duration >= clock * 1e6 * .99 and user > 0
    assert user <= round(user_seconds * 1e9) and system <= round(system_seconds * 1e9)


@pytest.mark.parametrize("flags", [[], ["-I", 100], ["-r", 2], ["-n"], ["-x,"]])
def test_the_status_is_the_commands(perch, flags):
    perch("stat", *flags, "sh", "-c", "exit 3", status=3)


def test_a_timeout_ends_the_command(perch):
    assert values(stat(perch, "--timeout", 20, "-e", "duration_time", "sleep", 100, status=143))[0] >= 20e6


def test_a_signal_ends_the_count_and_the_command(perch):
    run = Controlled(perch, "-e", "task-clock", "sleep", 100)
    run.process.send_signal(signal.SIGINT)
    assert len(run.rows(status=130)) == 1


def test_an_interrupted_run_is_not_in_the_mean(perch):
    done = perch("stat", "-r", 5, "-n", "sh", "-c",
                 "echo >> runs; [ $(wc -l < runs) = 3 ] && kill $PPID && exec sleep 9; true",
                 status=143)
    assert "(2 runs)" in done.stderr and "left out" in done.stderr


def test_for_ever_prints_each_run(perch):
    run = perch.start("stat", "-j", "-r", 0, "-e", "page-faults", "true")
    assert all("variance" not in run.stderr.readline() for _ in range(3))
    run.terminate()
    run.communicate(timeout=60)


def test_a_failed_hook_is_an_error_that_loses_no_result(perch):
    assert "--pre" in perch("stat", "--pre", "exit 4", "touch", "ran", status=4).stderr and not Path("ran").exists()
    done = perch("stat", "-e", "cs", "--post", "exit 5", "true", status=5)
    assert "--post" in done.stderr and "seconds time elapsed" in done.stderr


def test_a_command_that_cannot_run_gives_no_counts(perch):
    done = perch("stat", "./absent", status=1)
    assert "cannot run './absent'" in done.stderr and "elapsed" not in done.stderr


def test_without_privilege_a_kernel_event_is_never_a_bare_zero(unprivileged_perch):
    done = unprivileged_perch("stat", "-j", "-r", 2, "-e", "context-switches,page-faults", "sleep", ".05")
    switches, faults = rows_of(done.stderr)
    assert value(switches) == "<not counted>" and faults["event"] == "page-faults:u" and value(faults) > 0
    assert done.stderr.count("context-switches; run as root or 'sysctl kernel.perf_event_paranoid=1'") == 1
    assert "perf_event_paranoid=0" in unprivileged_perch("stat", "-a", "true", status=1).stderr


def test_an_absent_event_is_marked_and_alone_is_an_error(perch):
    assert values(stat(perch, "-e", "software/config=999/,dummy", "true")) == ["<not supported>", 0]
    assert "does not support" in perch("stat", "-e", "software/config=999/", "touch", "ran", status=1).stderr
    assert not Path("ran").exists()


def test_a_weak_group_falls_apart(perch):
    rows = stat(perch, "-e", "{software/config=999/,page-faults}:W,{software/config=999/,page-faults}", "true")
    assert values(rows)[1] > 0 and values(rows)[3] == "<not supported>"


@pytest.mark.parametrize("event", ["dummy:u", "dummy"])
def test_the_file_limit_is_named(unprivileged_perch, event):
    done = unprivileged_perch("stat", "-e", ",".join([event] * 100), "true", status=1,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50)))
    assert "ulimit -n" in done.stderr


def test_a_command_that_crashes_is_told_of(perch):
    assert "sh: Killed" in perch("stat", "-e", "dummy", "sh", "-c", "kill -KILL $$", status=137).stderr


def test_counters_that_were_never_enabled_are_explained(perch):
    assert "-D -1 waits for 'enable'" in perch("stat", "-D", -1, "-e", "dummy", "true").stderr


def test_a_pinned_event_that_keeps_its_counter_is_exact(perch, counted, getppid):
    rows = stat(perch, "-r", 2, "-e", f"{getppid}:D,{getppid}", "sh", "-c", f"{counted} calls=30; {counted} calls=12")
    assert value(rows[0]) == value(rows[1]) >= 42
