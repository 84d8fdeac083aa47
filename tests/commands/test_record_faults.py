"""`perch record` when the disk, the kernel's buffers or its limits run out, or someone dies."""
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from recorded import (CROWD, GETPPID, GETSID, KNOWN_CALLS, NO_LEAK_CHECK, PIPES, TWO_CALLERS, parts, reported_samples,
                      sample_count, samples_under, serve, signalled_at, stacks_in, under, wait_for_recording,
                      wait_until)
from support import Tool

RECORD = ("record", "-o", "r.data")
DWARF = "--call-graph dwarf"


@pytest.fixture
def spin(build):
    return build(*TWO_CALLERS)


@pytest.fixture
def calls(build, getppid):
    return build(*KNOWN_CALLS)


@pytest.fixture
def crowd(build):
    return build(*CROWD)


def empty_folder():
    for name in os.listdir():
        os.unlink(name)


def with_file_limit(tool, limit):
    return under(tool, "prlimit", f"--nofile={limit}", "setpriv", "--bounding-set=-sys_resource", env=NO_LEAK_CHECK)


def works_here(pid):
    try:
        return int(pid) != os.getpid() and os.readlink(f"/proc/{pid}/cwd") == os.getcwd()
    except (OSError, ValueError):
        return False


@pytest.fixture(autouse=True)
def leaves_no_process(own_folder):
    yield
    wait_until(lambda: not any(map(works_here, os.listdir("/proc"))))


def lost_in(text):
    found = re.search(r"lost (\d+) samples|(\d+) of \d+ samples were lost", text)
    return int(found[1] or found[2]) if found else 0


def record_on_small_disk(perch, kib, *arguments, first="true"):
    """Gives the messages of a recording that has to fail. What it left on that disk is copied here."""
    if subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("cannot mount a file system")
    os.mkdir("small")
    record = shlex.join(perch.command("record", "-o", "small/r.data", *arguments))
    script = f"mount -t tmpfs -o size={kib}k none small; {first}; {record}; status=$?; cp small/* .; exit $status"
    stderr = Tool("unshare")("-m", "sh", "-c", script, status=1).stderr
    assert "No space left" in stderr
    return stderr


@pytest.mark.parametrize("how", ["-g", "-g -z", DWARF, f"{DWARF} -z", "--off-cpu"])
def test_full_disk_ends_with_an_error_and_a_readable_file(perch, old_perf, privileged, spin, how):
    stderr = record_on_small_disk(perch, 20 if "-z" in how else 64, "-F", 10000, *how.split(), spin, 600000)
    assert "can still be read" in stderr
    assert "ends early" in perch("report", "-i", "r.data").stderr
    ours, theirs = (tool("script", "-i", "r.data", "-F", "ip,sym", "--no-inline").stdout for tool in (perch, old_perf))
    assert samples_under(stacks_in(ours), "spin", "often") == samples_under(stacks_in(theirs), "spin", "often") > 50


def test_full_disk_leaves_the_earlier_parts_whole(perch, old_perf, privileged, spin):
    record_on_small_disk(perch, 200, "-g", "-m", 4, "--switch-output=1K", spin, 600000)
    assert parts()
    for part in parts():
        assert "ends early" not in perch("script", "-i", part).stderr
    assert sample_count(old_perf, parts()[-1]) == sample_count(perch, parts()[-1]) > 0
    if Path("r.data").exists():
        perch("report", "-i", "r.data")


def test_disk_that_is_full_at_the_start_keeps_the_earlier_file(perch, privileged, spin):
    record_on_small_disk(perch, 64, spin, 600000, first="head -c 64k /dev/zero >small/r.data")
    assert Path("r.data").read_bytes() == bytes(65536) and not Path("r.data.old").exists()


@pytest.mark.parametrize("how", [[], ["-z"]])
def test_disk_that_fills_at_any_point_leaves_a_file_that_opens(perch, calls, how):
    arguments = (*RECORD, *how, "-e", GETPPID, calls, "rounds", 300)
    perch(*arguments)
    whole = Path("r.data").stat().st_size
    for room in range(0, whole - 1000, whole // 25):
        Path("r.data").write_text("earlier")
        assert "File too large" in under(perch, "prlimit", f"--fsize={room}")(*arguments, status=1).stderr
        assert set(os.listdir()) <= {"r.data", "r.data.old"}
        check_remains(perch, 300)


def check_remains(perch, rounds):
    """The earlier file is kept, and a new one has the first of the true samples and admits to any gap."""
    if not Path("r.data").exists() or Path("r.data").read_bytes() != b"earlier":
        assert Path("r.data.old").read_bytes() == b"earlier"
        os.unlink("r.data.old")
        if Path("r.data").exists():
            done = perch("script", "-i", "r.data", "-F", "event")
            assert set(done.stdout.split()) <= {GETPPID + ":"} and len(done.stdout.split()) <= rounds
            assert len(done.stdout.split()) == rounds or re.search("finished|ends early", done.stderr)


@pytest.mark.parametrize("how", [[], ["-z"]])
def test_killed_at_random_moments_it_leaves_a_file_that_opens(perch, calls, how):
    arguments = (*RECORD, *how, "-m", "2M", "-e", GETPPID, calls, "rounds", 8000)
    durations, moments = [], random.Random(len(how))
    for _ in range(3):
        start = time.monotonic()
        perch(*arguments)
        durations.append(time.monotonic() - start)
    os.unlink("r.data.old")
    for _ in range(100):
        Path("r.data").write_text("earlier")
        with perch.start(*arguments) as recorder:
            time.sleep(moments.uniform(0, min(durations)))
            recorder.kill()
        check_remains(perch, 8000)


@pytest.mark.parametrize("how", [[], ["-z"]])
@pytest.mark.parametrize("call", ["write", "/^rename", "linkat", "sendto"])
def test_killed_before_each_change_to_the_disk_it_leaves_a_file_that_opens(perch, calls, how, call):
    for nth in range(1, 100):
        Path("r.data").write_text("earlier")
        killing = signalled_at(perch, call, nth, "KILL")
        status = killing(*RECORD, *how, "-m", "2M", "-e", GETPPID, calls, "rounds", 8000, status=None).returncode
        check_remains(perch, 8000)
        if status != -signal.SIGKILL:
            break
    assert status == 0 and nth > 1


@pytest.mark.parametrize("how", ["-g", "-e {cpu-clock,faults} -s", "--per-thread -e cpu-clock,faults", "--off-cpu"])
@pytest.mark.parametrize("call, nths", [("getdents64", range(1, 7)), ("ioctl", [2, 3, 5, 8, 12]),
                                        ("perf_event_open", [1, 2, 3, 4, 6]), ("linkat", [1])])
def test_target_dies_while_being_attached_to(perch, getppid, crowd, how, call, nths):
    for nth in nths:
        empty_folder()
        Path("r.data").write_text("earlier")
        stopping = signalled_at(perch, call, nth, "STOP")
        with subprocess.Popen([crowd, "threads", "3"], **PIPES) as target:
            target.stdout.readline()
            with stopping.start(*RECORD, *how.split(), "-p", target.pid) as recorder:
                wait_until(lambda: Path("trace").exists() and "stopped by SIGSTOP" in Path("trace").read_text())
                target.kill()
                os.waitid(os.P_PID, target.pid, os.WEXITED | (os.WNOWAIT if nth % 2 else 0))  # or leave a zombie
                recorder.send_signal(signal.SIGCONT)
                said = recorder.communicate(timeout=120)[1]
        if recorder.returncode:
            assert recorder.returncode == 1 and said.endswith("No such process\n")
            assert Path("r.data").read_text() == "earlier"
        else:
            assert sample_count(perch) == reported_samples(said)


@pytest.mark.parametrize("how", ["-m 1", "-m 1 -z", "-m 1 --per-thread", f"-m 1 -e {GETSID}", f"-m 32 {DWARF}"])
def test_stored_and_lost_samples_add_up_to_the_true_count(perch, each_perf, calls, how):
    true_count = 10000 if GETSID in how else 5000
    stderr = perch(*RECORD, "-e", GETPPID, *how.split(), calls, "flood", 5000).stderr
    lost = lost_in(stderr)
    assert lost and sample_count(each_perf) == reported_samples(stderr) == true_count - lost
    assert f"Total Lost Samples: {lost}\n" in each_perf("report", "-i", "r.data", "--stdio").stdout
    assert lost_in(perch("script", "-i", "r.data").stderr) == lost


def test_losses_of_many_threads_in_a_stream_add_up_too(perch, calls):
    done = perch("record", "-o", "-", "-m", 1, "-e", GETSID, calls, "threads", binary=True)
    shown = perch("script", "-i", "-", "-F", "event", input=done.stdout, binary=True)
    assert lost_in(done.stderr.decode()) == lost_in(shown.stderr.decode()) == 30000 - len(shown.stdout.split())


def test_each_part_tells_of_its_own_losses_only(perch, calls):
    with subprocess.Popen([calls, "serve"], **PIPES) as server:
        with perch.start(*RECORD, "--switch-output", "-m", 1, "-e", GETPPID, "-p", server.pid) as recorder:
            wait_for_recording()
            for done, rounds in enumerate([5000, 3, 700], 1):
                recorder.send_signal(signal.SIGSTOP)
                os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
                serve(server, rounds)
                recorder.send_signal(signal.SIGUSR2)
                recorder.send_signal(signal.SIGCONT)
                wait_until(lambda: len(parts()) == done)
            server.stdin.close()
            lost = lost_in(recorder.stderr.read())
    shown = [perch("script", "-i", part, "-F", "event") for part in parts()]
    assert [len(done.stdout.split()) + lost_in(done.stderr) for done in shown] == [5000, 3, 700, 0]
    assert sum(lost_in(done.stderr) for done in shown) == lost


@pytest.mark.parametrize("how", ["-g", f"{DWARF} --switch-output"])
def test_with_few_descriptors_it_is_right_or_names_the_limit(perch, calls, how):
    needed, outcomes = 2 * os.cpu_count(), []
    for limit in [*range(5, 12), *range(needed + 8, needed + 24)]:
        empty_folder()
        done = with_file_limit(perch, limit)(*RECORD, *how.split(), "-e", GETPPID, calls, "rounds", 7, status=None)
        outcomes.append(done.returncode)
        if done.returncode:
            assert "ulimit -n" in done.stderr or "Too many open files" in done.stderr
            assert not os.listdir()
        else:
            [name] = os.listdir()
            assert all("no frame pointer" in line for line in done.stderr.splitlines() if "warning" in line)
            assert samples_under(stacks_in(perch("script", "-i", name, "-F", "ip,sym").stdout), "syscall") == 7
    assert outcomes == sorted(outcomes, reverse=True) and set(outcomes) == {0, 1}


def test_more_mapped_files_than_descriptors_are_all_named(perch, privileged, spin, crowd):
    for i in range(300):
        shutil.copy(crowd, f"file{i}")
    limited = with_file_limit(perch, 2 * os.cpu_count() + 40)
    script = f"{crowd} maps 300 file%d; {spin} 100"
    limited(*RECORD, "-m", "16M", *DWARF.split(), "-F", 500, "--switch-output=1K", "sh", "-c", script)
    shown = [perch("script", "-i", part, "-F", "ip,sym", "--no-inline").stdout for part in parts()]
    assert samples_under(stacks_in("\n\n".join(shown)), "spin", "often", "main") > 10


def test_without_locked_memory_buffers_shrink_or_it_names_the_limit(unprivileged_perch, crowd, spin):
    limited = under(unprivileged_perch, "prlimit", "--memlock=0")
    allowance = int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) * 1024 * os.cpu_count()
    pages = allowance // os.sysconf("SC_PAGESIZE")
    if pages > 2000:
        pytest.skip("any user may lock too much here")
    Path("r.data").write_text("earlier")
    # Each thread takes two rings of at least two pages.
    for threads, how in (pages // 4, []), (pages // 16, DWARF.split()):
        with subprocess.Popen([*unprivileged_perch.prefix, crowd, "threads", str(threads)], **PIPES) as target:
            target.stdout.readline()
            stderr = limited(*RECORD, *how, "--per-thread", "-p", target.pid, "touch", "ran", status=1).stderr
        assert re.search("ulimit -l.*perf_event_mlock_kb", stderr)
        assert os.listdir() == ["r.data"] and Path("r.data").read_text() == "earlier"
    done = under(unprivileged_perch, "prlimit", "--memlock=8388608")(*RECORD, "-m", "1G", spin, 50)
    assert re.search(r"each buffer has \d+ KiB.*not 1048576 KiB.*ulimit -l", done.stderr)
    assert sample_count(unprivileged_perch) == reported_samples(done.stderr) > 0


def test_endless_control_input_does_not_keep_it_from_ending(perch):
    with open("/dev/zero") as endless:
        perch(*RECORD, "--control", "fd:0", "true", stdin=endless, timeout=60)
