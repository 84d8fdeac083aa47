"""`perch record`: what it writes, for whom, and how it ends."""
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from recorded import (GETPPID, KNOWN_CALLS, TWO_CALLERS, reported_samples, sample_count, samples_under, script_lines,
                      stacks_in, wait_for_recording, wait_until)
from support import SHIM, Tool, needs_tracepoint, preloading

RECORD = ("record", "-o", "r.data")
CLOCK = ("-e", "cpu-clock")


@pytest.fixture
def program(build):
    return build(*TWO_CALLERS)


@pytest.fixture
def spinner(program):
    with subprocess.Popen([program, "600000"]) as process:
        yield process
        process.kill()


def stacks(tool):
    return stacks_in(tool("script", "-i", "r.data", "-F", "ip,sym", "--no-inline").stdout)


def assert_known_graph(found):
    often, seldom = samples_under(found, "spin", "often", "main"), samples_under(found, "spin", "seldom", "main")
    assert often + seldom > 0.6 * sum(found.values())
    assert 2 < often / seldom < 4.5


@pytest.mark.parametrize("how", ["-g", "-g -z", "-g --per-thread", "-g --no-buildid-mmap", "-g --no-timestamp",
                                 "-g -e page-faults/period=1000000/", "-F 999 --call-graph dwarf,4096"])
def test_perf_finds_the_known_call_graph(perch, each_perf, program, how):
    # With no times, nothing orders one CPU's records against another's.
    launcher = ["taskset", "-c", min(os.sched_getaffinity(0))] if "--no-timestamp" in how else []
    done = Tool(perch.path, prefix=map(str, launcher))(*RECORD, *CLOCK, *how.split(), program, 200)
    assert_known_graph(stacks(each_perf))
    assert sample_count(each_perf) == reported_samples(done.stderr)


@pytest.mark.parametrize("how", ["-o -", "-o - -z", ""])
def test_perf_reads_the_pipe_and_the_command_stays_out_of_it(perch, each_perf, program, how):
    done = perch("record", "-g", *how.split(), "sh", "-c", f"echo hello; exec {program} 200", binary=True)
    assert b"hello" in done.stderr
    shown = each_perf("script", "-i", "-", "-F", "ip,sym", input=done.stdout, binary=True)
    assert_known_graph(stacks_in(shown.stdout.decode()))


@pytest.mark.parametrize("how", [[], ["--no-buildid-mmap"]])
def test_header_has_build_ids_and_describes_the_run(perch, each_perf, program, how):
    perch(*RECORD, *how, "-k", "mono", program, 20)
    build_id = re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", program], text=True))[1]
    assert f"{build_id} {program}" in each_perf("buildid-list", "-i", "r.data").stdout
    header = each_perf("report", "--header-only", "-i", "r.data").stdout
    times = [line[0].rstrip(":") for line in script_lines(each_perf, "time")]
    for fact in (os.uname().release, "record -o r.data", "monotonic",
                 f"first sample : {times[0]}", f"last sample : {times[-1]}"):
        assert fact in header


def test_cycles_fall_back_to_a_clock_with_a_note_only_if_asked_for(perch, old_perf):
    assert perch(*RECORD, "-q", "-n", "-e", "cpu-clock:u", "true").stderr == ""
    assert "cycles" not in perch(*RECORD, "true").stderr
    if "task-clock" not in old_perf("evlist", "-i", "r.data").stdout:
        pytest.skip("this machine has a PMU")
    assert "using task-clock" in perch(*RECORD, "-q", "-e", "cycles", "true").stderr
    assert "no hardware PMU" in perch(*RECORD, "-e", "instructions", "true", status=1).stderr


def test_event_that_the_machine_lacks_is_left_out_with_a_warning(perch, each_perf, program):
    absent = "software/config=999/"
    done = perch(*RECORD, "-q", "-e", f"{absent},{{{absent},cs}},{{cpu-clock:u,{absent},faults:u}}", program, 20)
    assert done.stderr.count("is left out") == 4
    assert each_perf("evlist", "-g", "-i", "r.data").stdout.split() == ["{cpu-clock:u,faults:u}"]
    assert ["cpu-clock:u:", "spin"] in [[line[0], line[-1]] for line in script_lines(each_perf, "event,ip,sym")]


@pytest.fixture
def setuid(privileged, program):
    shutil.copy(program, "setuid")
    os.chown("setuid", 65534, -1)
    os.chmod("setuid", 0o4755)
    if os.statvfs(".").f_flag & os.ST_NOSUID or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
        pytest.skip("setuid has no effect here")
    return "./setuid"


def test_setuid_command_is_not_passed_over_in_silence(perch, setuid):
    with perch.start(*RECORD, setuid, 600000) as recorder:
        assert "stopped sampling" in recorder.stderr.readline()
        recorder.terminate()


@pytest.mark.parametrize("command", [RECORD, ("stat",)])
def test_nor_is_a_setuid_child(perch, setuid, program, command):
    assert "setuid or unreadable" in perch(*command, "sh", "-c", f"{setuid} 300; true").stderr
    assert "warning" not in perch(*command, "sh", "-c", f"{program} 300; true").stderr


def test_a_period_that_the_timer_cannot_keep_is_raised(perch, each_perf, program):
    assert "every 10000 ns, not 1000" in perch(*RECORD, *CLOCK, "-c", 1000, program, 5).stderr
    assert {line[0] for line in script_lines(each_perf, "period")} == {"10000"}


def test_a_clock_that_the_kernel_refuses_is_not_swapped_for_another(perch):
    assert "-k monotonic" in perch(*RECORD, "-k", "realtime", "-e", "mem:0x1000:w", "true", status=1).stderr


def test_a_bad_breakpoint_is_not_blamed_on_privileges(unprivileged_perch):
    assert "align the address" in unprivileged_perch(*RECORD, "-e", "mem:0x404041/4:w", "true", status=1).stderr


def test_a_tracepoint_that_may_only_be_counted_is_left_out(perch, privileged):
    name = "irq_vectors:irq_work_exit"
    needs_tracepoint(name)
    assert "does not let it be sampled" in perch(*RECORD, "-e", f"{name},cs", "true").stderr


def test_a_pmu_that_cannot_count_in_guests_is_told_not_to(perch, build, each_perf):
    perch(*RECORD, "-e", "faults", "true", env=preloading(build("fussy_kernel.c", *SHIM), REFUSE="guests"))
    assert "exclude_guest: 1" in each_perf("evlist", "-v", "-i", "r.data").stdout.splitlines()[0]


def test_a_privileged_user_is_not_told_to_get_privileges(perch, privileged, build):
    env = preloading(build("fussy_kernel.c", *SHIM), REFUSE="faults")
    said = perch(*RECORD, "-e", "faults", "true", env=env, status=1).stderr
    assert "even to a privileged user" in said and "paranoid" not in said and "root" not in said


def test_an_old_kernel_and_no_privileges_at_once(unprivileged_perch, build):
    env = preloading(build("fussy_kernel.c", *SHIM), REFUSE="inherited-reads")
    assert "6.12" in unprivileged_perch(*RECORD, "-e", "{cpu-clock,faults}:S", "true", env=env).stderr


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_the_output_of_the_command_stays_out_of_a_stream(perch, name):
    done = perch("record", "-e", "faults", "-c", 1, "-o", name, "echo", "spoken", binary=True)
    assert b"spoken\n" in done.stderr and b"spoken\n" not in done.stdout
    assert perch("script", "-i", "-", input=done.stdout, binary=True).stderr == b""


def test_file_is_private_and_the_old_one_is_kept_until_recording_starts(perch):
    Path("r.data").write_text("earlier")
    assert "cannot run 'no-such-program'" in perch(*RECORD, "no-such-program", status=1).stderr
    assert "cannot attach" in perch(*RECORD, "-p", 2**31 - 1, status=1).stderr
    assert "not online" in perch(*RECORD, "-C", 60000, "true", status=1).stderr
    assert "cannot be sampled" in perch(*RECORD, "-e", "duration_time", "true", status=1).stderr
    assert os.listdir() == ["r.data"] and Path("r.data").read_text() == "earlier"
    perch(*RECORD, "true")
    assert Path("r.data.old").read_text() == "earlier"
    assert Path("r.data").stat().st_mode & 0o777 == 0o600


def test_unwritable_output_stops_it_before_the_command_runs(perch):
    assert "missing/r.data" in perch("record", "-o", "missing/r.data", "touch", "ran", status=1).stderr
    assert not os.listdir()


@pytest.mark.parametrize("script, status", [("exit 3", 3), ("kill -USR1 $$", 128 + signal.SIGUSR1),
                                            ("kill -TERM $$", -signal.SIGTERM)])
def test_exit_status_is_passed_on(perch, script, status):
    perch(*RECORD, "sh", "-c", script, status=status)


def test_command_starts_as_it_would_alone(perch):
    limited = ["prlimit", "--nofile=20:4096"]
    look = ["sh", "-c", "ulimit -n; ls /proc/$$/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"]
    many = ",".join(["faults"] * 30)
    assert (Tool(perch.path, prefix=limited)(*RECORD, "-e", many, *look).stdout ==
            subprocess.check_output(limited + look, text=True))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_with_a_complete_file_and_no_command_left(perch, old_perf, program, ending):
    with perch.start(*RECORD, program, 600000) as recorder:
        wait_for_recording()
        wait_until(lambda: Path("r.data").stat().st_size > 20000)
        recorder.send_signal(ending)
        stderr = recorder.communicate()[1]  # the command holds this pipe too
    assert recorder.returncode == -ending
    assert sample_count(old_perf) == reported_samples(stderr) > 100


@pytest.mark.parametrize("how", [[], ["-z"]])
def test_killed_recording_has_what_was_sampled_a_moment_before(perch, spinner, how):
    def times():
        return [float(line[0].rstrip(":")) for line in script_lines(perch, "time")]

    with perch.start(*RECORD, *how, "-F", 100, "-k", "mono", "-p", spinner.pid) as recorder:
        wait_for_recording()
        moment = time.monotonic()
        wait_until(lambda: any(when > moment for when in times()))
        recorder.kill()
    assert len(times()) < 2000, "so few samples fill no buffer, so a timer wrote them"
    done = perch("script", "-i", "r.data")
    assert " spin+" in done.stdout and "finished" in done.stderr


def test_cut_file_keeps_its_whole_records(perch, program):
    perch(*RECORD, program, 100)
    whole = perch("script", "-i", "r.data").stdout.splitlines()
    os.truncate("r.data", Path("r.data").stat().st_size // 2)
    done = perch("script", "-i", "r.data")
    assert len(whole) // 5 < len(done.stdout.splitlines()) < len(whole) and done.stderr
    assert set(done.stdout.splitlines()) <= set(whole)


def test_closed_pipe_ends_the_recording_quietly(perch, program):
    with perch.start("record", "-e", "cpu-clock:u", "-o", "-", program, 600000, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.close()
        assert recorder.stderr.read() == ""


def test_without_privileges_user_stacks_come_with_one_line(unprivileged_perch, old_perf, program):
    [warning] = re.findall(".*kernel.*", unprivileged_perch(*RECORD, "-q", "-g", program, 200).stderr)
    assert "kernel frames" in warning and "perf_event_paranoid" in warning
    assert_known_graph(stacks(old_perf))
    assert "kernel" not in unprivileged_perch(*RECORD, "-g", "-e", "cpu-clock:u", "true").stderr


@pytest.mark.parametrize("arguments, cause", [("-e cpu-clock:k", "measuring the kernel needs privileges"),
                                              ("--phys-data", "physical addresses"), ("--namespaces", "CAP_PERFMON")])
def test_without_privileges_a_refusal_names_its_cause(unprivileged_perch, arguments, cause):
    assert cause in unprivileged_perch(*RECORD, *arguments.split(), "true", status=1).stderr


@pytest.mark.parametrize("arguments, cause", [
    ("-e cpu-clock -b", "branch stack"), ("-e {faults,cs:D}", "only a group's leader"),
    ("-e " + ",".join(f"mem:{0x1000 + 8 * i}:w" for i in range(17)), "no hardware breakpoint slot"),
    ("--call-graph fp,60000", "perf_event_max_stack"), ("-F 100000000 --strict-freq", "perf_event_max_sample_rate"),
    (f"-e {GETPPID} --filter nonsense>1", "refuses the filter"), ("--call-graph dwarf -m 4", "too small"),
    ("--switch-output -o -", "ordinary file"), ("--control fifo:absent", "mkfifo"),
], ids=lambda text: text[:30])
def test_refusal_names_its_cause(perch, privileged, arguments, cause):
    assert cause in perch(*RECORD, *arguments.split(), "true", status=1).stderr


def test_seccomp_is_named_as_the_cause(perch, build):
    confined = Tool(perch.path, prefix=[build("without_perf_events.c")])
    assert "seccomp filter" in confined(*RECORD, "true", status=1).stderr


def test_frequency_over_the_limit_is_lowered_with_a_warning(perch):
    assert "perf_event_max_sample_rate" in perch(*RECORD, "-q", "-F", 10**9, "true").stderr
    assert "Hz" not in perch(*RECORD, "-F", "max", "true").stderr


@pytest.mark.parametrize("flags", ["-p", "-t", "--per-thread -t", "-a -p"])
def test_attaching_names_what_was_already_mapped(perch, each_perf, spinner, flags):
    with perch.start(*RECORD, "-g", *flags.split(), spinner.pid) as recorder:
        wait_for_recording()
        wait_until(lambda: Path("r.data").stat().st_size > 20000)
        spinner.kill()
    assert recorder.returncode == 0, "it ends with its target"
    assert {line[0] for line in script_lines(each_perf, "comm")} == {"two_callers"}
    assert samples_under(stacks(each_perf), "spin", "often", "main") > 50


def test_attaching_gets_the_build_id_of_a_deleted_program(perch, old_perf, privileged, program):
    build_id = re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", program], text=True))[1]
    with subprocess.Popen([shutil.copy(program, "./doomed"), "600000"]) as doomed:
        wait_until(lambda: "libc" in Path(f"/proc/{doomed.pid}/maps").read_text())
        os.unlink("doomed")
        perch(*RECORD, "-p", doomed.pid, "true")
        doomed.kill()
    assert build_id in old_perf("buildid-list", "-i", "r.data").stdout


def test_delay_leaves_out_the_start_but_not_its_maps(perch, old_perf, program):
    before = time.monotonic()
    perch(*RECORD, "-k", "mono", "-D", "100-200,300-60000", program, 500)
    lines = script_lines(old_perf, "time,ip,sym")
    assert float(lines[0][0].rstrip(":")) > before + 0.1
    assert sum(line[-1] == "spin" for line in lines) > len(lines) / 2


def test_max_size_stops_the_recording(perch, old_perf, program):
    assert "--max-size" in perch(*RECORD, "--max-size", "20K", program, 600000).stderr
    assert sample_count(old_perf) > 200


@pytest.mark.parametrize("line", [
    "-F 997 --call-graph dwarf,64000 -g -z=3", "--call-graph dwarf,8192 --aio -z --sample-cpu --mmap-pages 16M",
    "--compression-level=1 --event cycles --switch-events --event sched:sched_switch",
    "-k boot -F 99 -g --call-graph dwarf",
    "--call-graph=dwarf --freq=299 --event=cycles:u", "--timestamp --event=cpu-clock -m,16 --overwrite",
    "-F 9999 -g -k 1 --call-graph dwarf", "-N --buildid-all --namespaces --all-cgroups --data-mmap --synth=task",
])
def test_command_lines_of_other_tools(perch, each_perf, privileged, program, line):
    done = perch(*RECORD, *line.split(), program, 40)
    assert sample_count(each_perf) == reported_samples(done.stderr) > 0


def test_deferred_call_chains_are_whole(perch, new_perf, program):
    perch(*RECORD, "--call-graph", "fp,defer", program, 200)
    assert_known_graph(stacks(new_perf))


def test_switch_events_are_recorded(perch, each_perf):
    perch(*RECORD, "--switch-events", "sleep", 0.01)
    assert "PERF_RECORD_SWITCH OUT" in each_perf("script", "-i", "r.data", "--show-switch-events").stdout


def test_cgroup_in_samples_has_its_name(perch, each_perf, privileged, build):
    [own] = re.findall(r"^\d+:(?:.*perf_event.*)?:(.*)", Path("/proc/self/cgroup").read_text(), re.M)[:1]
    perch(*RECORD, "--all-cgroups", "-e", GETPPID, build(*KNOWN_CALLS), "rounds", 5)
    assert re.search(rf"100.00% +{own}", each_perf("report", "-i", "r.data", "--stdio", "-s", "cgroup").stdout)
