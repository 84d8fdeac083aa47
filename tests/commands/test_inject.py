"""perch inject, with perf and a separate parser as the judges."""
import os
import resource
import shutil
import stat
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from perf_file import (AUX_INDEX, AUXTRACE, BUILD_ID, COMPRESSED, COMPRESSED2, COMPRESSION, DEFERRED, HEADER,
                       OTHER_ORDER, SAMPLE, SAMPLE_TIME, PerfFile, framed)

BUSY = ["sh", "-c", "ls -R /usr/include /usr/lib/gcc >/dev/null; i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"]
FIELDS = "comm,pid,tid,time,period,event,ip"
GROUP = "{syscalls:sys_enter_getppid,syscalls:sys_enter_getsid}:S"


def lines(tool, path, *options, fields=FIELDS):
    return [line.split() for line in tool("script", "-i", path, "-F", fields, *options).stdout.splitlines() if line]


def totals(tool, path):
    """The sum of periods for each thread's name and event."""
    sums = Counter()
    for comm, period, event in lines(tool, path, fields="comm,period,event"):
        sums[comm, event.rstrip(":S").split("_")[-1]] += int(period)
    return sums


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    def run(tool, *arguments):
        path = tmp_path_factory.mktemp("recorded") / "perf.data"
        tool("record", "-o", path, *arguments)
        return path
    return run


@pytest.fixture(scope="module")
def plain(record, old_perf):
    return record(old_perf, "-N", "--no-bpf-event", "-e", "cpu-clock:u,page-faults:u", "-g", "-k", "mono", *BUSY)


@pytest.fixture(scope="module")
def traced(record, old_perf, privileged):
    """Its payloads have numbers of each size, an array, and a string of any length."""
    return record(old_perf, "-N", "--no-bpf-event", "-e", "raw_syscalls:sys_enter,sched:sched_process_exec", "ls")


@pytest.fixture(scope="module")
def counted(record, new_perf, build, privileged):
    program = build("counted_calls.c", "-pthread")
    path = record(new_perf, "-N", "-e", GROUP, "-c", "10", "--no-period", program)
    if not PerfFile(path).types().count(SAMPLE):
        pytest.skip("this kernel does not read inherited counters in samples")
    return path


def test_with_no_options_every_byte_that_matters_stays(perch, plain, traced):
    for path in plain, traced:
        assert perch("inject", "-i", path, "-o", "out").stderr == ""
        want = PerfFile(path)
        want.features.pop(COMPRESSION, None)  # perf 6.1 writes one of zeros
        assert PerfFile("out").contents() == want.contents()
        assert stat.S_IMODE(os.stat("out").st_mode) == 0o600


def test_unknown_records_features_and_attr_tails_are_kept(perch, plain):
    odd = PerfFile(plain)
    odd.features.pop(COMPRESSION, None)
    odd.features.update({60: b"from the future", 200: b"private"})
    odd.attrs = [attr.ljust(184, b"\0") + b"new tail" for attr in odd.attrs]
    odd.records[5:5] = [framed(kind, b"mystery!") for kind in (50, 99, 40000)]
    perch("inject", "-i", odd.write("odd"), "-o", "out")
    assert PerfFile("out").contents() == PerfFile("odd").contents()

    refusal = perch("inject", "-i", "odd", "-o", "swapped", "--byte-order", OTHER_ORDER, status=1).stderr
    assert "cannot change the byte order" in refusal and "--compat" in refusal
    warnings = perch("inject", "-i", "odd", "-o", "swapped", "--byte-order", OTHER_ORDER, "--compat").stderr
    assert "section 200" in warnings and "3 records" in warnings


def test_perf_reads_the_same_in_the_other_byte_order(perch, each_perf, plain, traced):
    for path, fields in (plain, FIELDS), (traced, "comm,tid,cpu,time,event,trace"):
        assert perch("inject", "-i", path, "-o", "other", "--byte-order", OTHER_ORDER).stderr == ""
        assert PerfFile("other").order != PerfFile(path).order
        assert lines(each_perf, "other", fields=fields) == lines(each_perf, path, fields=fields) != []

        def header(of):
            text = each_perf("report", "--header-only", "-I", "-i", of).stdout
            left_out = ("captured", "offset", "# event", "bpf", "btf", "compressed", "missing")
            return [line for line in text.splitlines() if not any(word in line for word in left_out)]
        assert header("other") == header(path)


def test_changing_the_byte_order_twice_changes_nothing(perch, traced):
    perch("inject", "-i", traced, "-o", "other", "--byte-order", OTHER_ORDER)
    perch("inject", "-i", "other", "-o", "copy")
    perch("inject", "-i", "copy", "-o", "back", "--byte-order", sys.byteorder)
    assert PerfFile("copy").contents() == PerfFile("other").contents()
    back, want = PerfFile("back"), PerfFile(traced)
    for ignored in BUILD_ID, COMPRESSION:  # entries are padded anew
        back.features.pop(ignored, None), want.features.pop(ignored, None)
    assert back.contents() == want.contents()
    assert perch("buildid-list", "-i", "back").stdout == perch("buildid-list", "-i", traced).stdout


@pytest.mark.parametrize("name", ["plain", "callchain", "group", "tracepoint", "pipe"])
def test_big_endian_recordings_become_little_endian(perch, each_perf, shared, name):
    path = shared / f"guest-recordings/s390x-{name}.data"
    fields = "comm,tid,time,event,trace" if name == "tracepoint" else FIELDS
    for order, options in ("<", ["--byte-order", "little"]), (">", []):
        perch("inject", "-f", "-i", path, "-o", "out", *options)
        assert PerfFile("out").order == order
        assert lines(each_perf, "out", fields=fields) == lines(each_perf, path, "-f", fields=fields) != []


@pytest.mark.parametrize("name, words", [("perfparser-dwarf-gcc-4.18", "user stack"),
                                         ("quipper-pipe-intel-pt-4.14", "AUX trace"),
                                         ("mstracepoints-pipe-user-events-6.6", "does not describe")])
def test_payloads_with_no_layout_are_refused_by_name(perch, shared, name, words):
    done = perch("inject", "-f", "-i", shared / f"corpus/{name}.data", "-o", "out", "--byte-order", "big", status=1)
    assert words in done.stderr and os.listdir() == []


def test_every_corpus_file_reads_the_same_after_a_rewrite(perch, shared):
    for path in sorted((shared / "corpus").glob("*.data")):
        stream = perch("inject", "-f", "-i", path, "-z", binary=True).stdout
        perch("inject", "-o", "out", input=stream, binary=True)
        want, got = (lines(perch, each, "-f", fields="period,event") for each in (path, "out"))
        assert got == want, path.name


def test_the_index_of_an_aux_trace_points_at_its_records(perch, shared):
    perch("inject", "-f", "-i", shared / "corpus/quipper-pipe-intel-pt-4.14.data", "-o", "out", "-z")
    out = PerfFile("out")
    count, = out.unpack("Q", out.features[AUX_INDEX])
    offsets = out.unpack(f"{2 * count}Q", out.features[AUX_INDEX], 8)[::2]
    assert [out.unpack("I", out.raw, at)[0] for at in offsets] == [AUXTRACE] * out.types().count(AUXTRACE) != []


def test_compressed_files_and_streams_are_read_by_perf(perch, each_perf, plain):
    noisy = PerfFile(plain)
    sample = noisy.records[noisy.types().index(SAMPLE)]
    noisy.records += [HEADER.patch(sample, size=len(sample) + 60000) + os.urandom(60000)
                      for _ in range(8)]  # these do not compress, and straddle the containers
    fields = FIELDS + ",sym"  # perf adds it for a stream
    want = lines(each_perf, noisy.write("noisy"), fields=fields)
    perch("inject", "-i", "noisy", "-o", "small", "-z3")
    assert COMPRESSED in PerfFile("small").types() and SAMPLE not in PerfFile("small").types()
    assert lines(each_perf, "small", fields=fields) == want
    Path("stream").write_bytes(perch("inject", "-i", "noisy", "-z", binary=True).stdout)
    assert lines(each_perf, "stream", fields=fields) == want
    perch("inject", "-i", "small", "-o", "back")
    assert PerfFile("back").records == noisy.records


def test_a_stream_carries_perchs_own_sections_past_perf(perch, each_perf, plain):
    ours = PerfFile(plain)
    ours.features[250] = os.urandom(200000)
    for order in OTHER_ORDER, sys.byteorder:
        stream = perch("inject", "-i", ours.write("ours"), "--byte-order", order, binary=True).stdout
        Path("stream").write_bytes(perch("inject", input=stream, binary=True).stdout)
        assert len(stream) == os.path.getsize("stream")
        perch("inject", "-i", "stream", "-o", "back")
        assert PerfFile("back").features[250] == ours.features[250]
        assert len(lines(each_perf, "stream", "-G", fields="period")) == ours.types().count(SAMPLE)
    report = each_perf("report", "-i", "stream", "--stdio", "-s", "comm", "-g", "none")
    assert "cpu-clock" in report.stdout and "update" not in report.stderr.lower()


def test_compat_lets_perf_6_1_read_a_newer_recording(perch, old_perf, new_perf, record):
    path = record(new_perf, "-N", "-z", "-e", "cpu-clock:u", "-g", *BUSY)
    perch("inject", "-i", path, "-o", "old", "--compat")
    old = PerfFile("old")
    assert max(map(len, old.attrs)) == 128 and max(old.features) < 32 and COMPRESSION not in old.features
    assert not {COMPRESSED, COMPRESSED2, 84} & set(old.types())
    assert lines(old_perf, "old", "-G") == lines(new_perf, path, "-G") != []
    Path("stream").write_bytes(perch("inject", "-i", path, "--compat", binary=True).stdout)
    assert "cpu-clock" in old_perf("report", "-i", "stream", "--stdio").stdout


def test_compat_joins_deferred_call_chains(perch, old_perf, new_perf, privileged):
    new_perf("record", "-N", "-o", "new", "-e", "cpu-clock", "--call-graph", "fp,defer", *BUSY, status=None)
    if not os.path.exists("new") or DEFERRED not in PerfFile("new").types():
        pytest.skip("this kernel does not defer call chains")
    perch("inject", "-i", "new", "-o", "old", "--compat")
    assert DEFERRED not in PerfFile("old").types()

    def stacks(tool, path, fields="tid,time,ip"):
        text = tool("script", "-i", path, "-F", fields, "--ns").stdout
        return sorted(" ".join(stack.split()) for stack in text.split("\n\n"))
    assert stacks(perch, "old") == stacks(perch, "new")
    assert len(stacks(old_perf, "old")) == len(stacks(perch, "new"))
    assert any("kernel" in stack and "libc" in stack for stack in stacks(old_perf, "old", "ip,dso"))
    assert "out of order" not in old_perf("report", "-i", "old", "--stdio").stderr


def test_compat_gives_perf_6_1_the_true_deltas_of_each_thread(perch, old_perf, counted):
    perch("inject", "-i", counted, "-o", "old", "--compat")
    assert totals(old_perf, "old") == {(f"worker{k}", call): 200 * k * each
                                       for k in (1, 2, 3) for call, each in (("getppid", 1), ("getsid", k))}


def test_cutting_keeps_what_perf_would_show(perch, old_perf, plain):
    whole = lines(old_perf, plain, "-G", "--ns")
    window = f"{whole[len(whole) // 3][2][:-1]},{whole[len(whole) // 2][2][:-1]}"
    pid = next(line[1].split("/")[0] for line in whole if line[0] == "ls")
    for option in ["--time", window], ["--pid", pid], ["--comms", "sh"]:
        perch("inject", "-i", plain, "-o", "cut", *option)
        got = lines(old_perf, "cut", "--ns", fields=FIELDS + ",dso")
        assert got == lines(old_perf, plain, "--ns", *option, fields=FIELDS + ",dso") != []
        times = [int(line[2].replace(".", "").rstrip(":")) for line in lines(old_perf, "cut", "-G", "--ns")]
        assert len(times) < len(whole)
        assert PerfFile("cut").unpack("QQ", PerfFile("cut").features[SAMPLE_TIME]) == (times[0], times[-1])
    assert "no sample is left" in perch("inject", "-i", plain, "-o", "cut", "--comms", "nobody").stderr


def test_cutting_leaves_the_deltas_of_counters_true(perch, new_perf, counted):
    whole = lines(new_perf, counted, "--ns")
    start = whole[len(whole) // 2][2][:-1]
    perch("inject", "-i", counted, "-o", "late", "--time", start + ",")
    for tool in perch, new_perf:
        assert lines(tool, "late", "--ns") == [line for line in whole if float(line[2][:-1]) >= float(start)]
    perch("inject", "-i", counted, "-o", "one", "--comms", "worker2")
    assert totals(new_perf, "one") == {("worker2", "getppid"): 400, ("worker2", "getsid"): 800}


def test_cutting_counters_that_threads_share(perch, old_perf, counted):
    perch("inject", "-i", counted, "-o", "shared", "--compat")
    perch("inject", "-i", "shared", "-o", "one", "--comms", "worker3")
    assert totals(old_perf, "one") == {("worker3", "getppid"): 600, ("worker3", "getsid"): 1800}


def test_sched_stat_is_merged_as_perf_does(perch, old_perf, record, privileged, plain):
    events = "sched:sched_stat_runtime,sched:sched_switch,sched:sched_process_exit"
    path = record(old_perf, "-N", "--no-bpf-event", "-g", "-e", events, "sh", "-c", "sleep .01; sleep .01")
    old_perf("inject", "-s", "-i", path, "-o", "theirs")
    perch("inject", "-s", "-i", path, "-o", "ours")
    assert lines(old_perf, "ours", "--ns") == lines(old_perf, "theirs", "--ns") != []
    assert "sched:sched_switch" in perch("inject", "-s", "-i", plain, "-o", "none", status=1).stderr


def test_build_ids_are_added_for_this_machines_binaries_only(perch, old_perf, record, tmp_path):
    shell = shutil.copy(os.path.realpath("/bin/sh"), tmp_path / "shell")
    path = record(old_perf, "-B", "-N", "--no-bpf-event", "-e", "cpu-clock:u", shell, *BUSY[1:])
    want = old_perf("buildid-list", "-i", shell).stdout.strip() + f" {shell}"
    assert BUILD_ID not in PerfFile(path).features
    perch("inject", "-b", "-i", path, "-o", "file")
    Path("stream").write_bytes(perch("inject", "-b", "-i", path, binary=True).stdout)
    perch("inject", "--buildid-all", "-i", path, "-o", "all")
    for tool, out in (old_perf, "file"), (old_perf, "all"), (perch, "file"), (perch, "stream"):
        assert want in tool("buildid-list", "-i", out).stdout.splitlines()
    assert "[vdso]" in old_perf("buildid-list", "-i", "all").stdout

    def rebuild_in_place():
        shutil.copy("/bin/ls", shell)
        os.utime(shell, (0, path.stat().st_mtime + 10))

    def replace_with_an_older_file():
        os.replace(shutil.copy2("/bin/ls", "another"), shell)

    for change in rebuild_in_place, replace_with_an_older_file:
        change()
        assert "got no build id" in perch("inject", "-b", "-i", path, "-o", "file").stderr
        assert str(shell) not in old_perf("buildid-list", "-i", "file").stdout


def test_a_cut_file_is_finished(perch, each_perf, plain):
    whole = PerfFile(plain)
    kept = len(whole.records) * 2 // 3
    Path("cut").write_bytes(whole.raw[:whole.data_at + sum(map(len, whole.records[:kept])) + 5])
    assert "cut short" in perch("inject", "-i", "cut", "-o", "out").stderr
    assert PerfFile("out").records == whole.records[:kept]
    assert len(lines(each_perf, "out", fields="period")) == whole.types()[:kept].count(SAMPLE)


def test_a_directory_becomes_one_file(perch, old_perf):
    old_perf("record", "-N", "--threads", "-o", "folder", "-e", "cpu-clock:u", *BUSY)
    perch("inject", "-i", "folder", "-o", "out")
    assert sorted(lines(old_perf, "out", "--ns")) == sorted(lines(old_perf, "folder", "--ns")) != []
    assert "same file as the input" in perch("inject", "-i", "folder", "-o", "folder/data", status=1).stderr


def test_the_input_is_never_overwritten(perch, plain):
    shutil.copy(plain, "in.old")
    os.link("in.old", "hard")
    os.symlink("in.old", "soft")
    Path("in").write_text("something")
    for name in "in.old", "hard", "soft", "in":
        assert "input" in perch("inject", "-i", "in.old", "-o", name, status=1).stderr
    with open("in.old", "rb") as source, open("in.old", "ab") as same:
        assert "input" in perch("inject", stdin=source, stdout=same, status=1).stderr
    assert Path("in.old").read_bytes() == plain.read_bytes()


def test_the_output_appears_whole_or_not_at_all(perch, plain):
    Path("out").write_text("older")
    done = perch("inject", "-i", plain, "-o", "out", status=1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)))
    assert "cannot write to 'out'" in done.stderr

    stream = perch("inject", "-i", plain, binary=True).stdout
    with perch.start("inject", "-o", "out", stdin=subprocess.PIPE, text=False) as running:
        running.stdin.write(stream)
        running.stdin.flush()
        time.sleep(0.2)
        running.kill()
    assert os.listdir() == ["out"] and Path("out").read_text() == "older"

    perch("inject", "-i", plain, "-o", "out")
    assert Path("out.old").read_text() == "older" and PerfFile("out").records


def test_devices_fifos_and_links_stay_what_they_are(perch, plain):
    os.mkfifo("fifo")
    with perch.start("inject", "-i", plain, "-o", "fifo") as running:
        stream = Path("fifo").read_bytes()
    assert running.returncode == 0 and stream == perch("inject", "-i", plain, binary=True).stdout
    Path("target").write_text("older")
    os.symlink("target", "link")
    perch("inject", "-i", plain, "-o", "link")
    assert os.path.islink("link") and PerfFile("target").records
    perch("inject", "-i", plain, "-o", "/dev/null")
    assert stat.S_ISFIFO(os.stat("fifo").st_mode) and stat.S_ISCHR(os.stat("/dev/null").st_mode)
    assert "No space left" in perch("inject", "-i", plain, "-o", "/dev/full", status=1).stderr


@pytest.mark.parametrize("options, words", [(["--itrace=i100"], "--itrace"), (["--compat", "-z"], "uncompressed"),
                                            (["--byte-order", "middle"], "big or little"), (["-z23"], "1 to 22")])
def test_bad_options_are_explained(perch, options, words):
    assert words in perch("inject", *options, status=129).stderr
