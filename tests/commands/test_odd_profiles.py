"""flame, export and diff on any bytes in names, on extreme numbers, and on deep stacks and many threads."""
import json
import os
import re
import shutil
import subprocess

import pytest
from export_support import pprof_class, read_export, totals
from flame_support import Picture, rebuilt
from perf_file import FINISHED_ROUND, framed
from report_support import FRAME_POINTERS, cells
from shaped_samples import Shaped
from support import SANITIZED, Tool

FORMATS = ["folded", "pprof", "firefox", "speedscope"]
COMMANDS = [("export", "--format", form, "-i") for form in FORMATS]
COMMANDS += [("flame", "-o", "-", *flags, "-i") for flags in (
    (), ("--page-limit", "1B"), ("--format", "svg"), ("--format", "svg", "--inverted"), ("--diff", "shaped.data"))]
COMMANDS += [("diff", "shaped.data")]
each_format = pytest.mark.parametrize("form", FORMATS)
each_command = pytest.mark.parametrize("words", COMMANDS, ids=" ".join)

EVERY_BYTE = bytes(range(1, 256)).replace(b"/", b"").replace(b"@", b"")
# An overlong form, a surrogate, one past the last character, CSI, U+FFFE, and one that is cut short.
NEARLY_UTF8 = b"\xc0\xbc \xed\xa0\x80 \xf4\x90\x80\x80 \xc2\x9b \xef\xbf\xbe \xf0\x9f\x94"
ODD = os.fsdecode(b"A<script><!--]]>&lt;\r\n1;" + NEARLY_UTF8 + "é日🔥".encode() + b"Z")


@pytest.fixture(scope="module")
def program(build):
    return build("fault_paths.c", *FRAME_POINTERS)


@pytest.fixture(scope="module")
def profile_message(tmp_path_factory):
    return pprof_class(tmp_path_factory.mktemp("pprof"))


@pytest.fixture
def export(perch, request):
    return lambda form, *flags: read_export(perch, request, form, "shaped.data", "--no-inline", *flags)


def paths(entries):
    return totals(entries, lambda entry: (entry.comm, *entry.names))


def draw(perch, *flags):
    return Picture(perch("flame", "--format", "svg", "-o", "-", "--no-inline", "-i", "shaped.data", *flags).stdout)


def described(page):
    return json.loads(re.search(r'<script id="description" type="application/json">(.*?)</script>', page, re.S)[1])


def peak_memory(perch, *words):
    """In MiB. Another program starts it, as a child of this process would start with our peak."""
    if SANITIZED:
        pytest.skip("a sanitizer has memory of its own")
    if not shutil.which("time"):
        pytest.skip("GNU time is not installed")
    timed = Tool(perch.path, prefix=["time", "-f", "%M"])
    return int(timed(*words, stdout=subprocess.DEVNULL).stderr.split()[-1]) / 1024


@pytest.fixture
def odd_names(build, program):
    """In a function, a binary, a thread and an event."""
    copy = rebuilt(build, os.fsencode(ODD), {b"alpha": os.fsencode(ODD).replace(b"<s", b"</s"),
                                             b"beta": b"B" + EVERY_BYTE.replace(b"=", b"")})
    shaped = Shaped(program, copy)
    tid = shaped.thread(os.fsdecode(b"A\n;<\xff\x1b\"\\Z"))
    shaped.stack("main", "alpha", "touch", period=3, tid=tid).stack("main", "beta", period=4, tid=tid)
    shaped.write(event=ODD)


def is_odd_name(name):
    return name.startswith("A</script><!--]]>&lt") and name.endswith("é日🔥Z")


@each_format
def test_any_bytes_stay_one_name_in_an_export(export, odd_names, form):
    (beta, four), (alpha, three) = sorted(paths(export(form)).items(), key=lambda item: len(item[0]))
    assert (len(alpha), three, len(beta), four) == (4, 3, 3, 4)
    assert alpha[0][::8] == "AZ" and is_odd_name(alpha[2]) and "abcdefghijklmnopqrstuvwxyz" in beta[2]


def test_any_bytes_stay_one_name_in_a_graph(perch, odd_names):
    picture = draw(perch, "--title", ODD)
    assert picture.weight("touch") == 3 and len(picture.paths) == 6
    assert is_odd_name(picture.path("touch").split(" > ")[-2])
    page = perch("flame", "-o", "-", "-i", "shaped.data", "--title", ODD, binary=True).stdout.decode()
    assert sum(is_odd_name(name) and "\r\n1;" in name for name, *_ in described(page)["functions"]) == 1
    assert "<" not in page.split('type="application/json">')[1].split("</script>")[0]


@each_command
def test_no_name_can_drive_a_terminal(perch, odd_names, words):
    done = perch(*words, "shaped.data", binary=True)
    text = done.stderr if "pprof" in words else done.stdout + done.stderr
    assert done.stdout and not re.search(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]", text)


@each_command
@pytest.mark.parametrize("periods", [(2**64 - 1,), (2**62, 2**62, 2**62, 2**62, 1)])
def test_periods_that_would_overflow_are_refused(perch, program, words, periods):
    shaped = Shaped(program)
    for period in periods:
        shaped.stack("main", "alpha", period=period)
    done = perch(*words, shaped.write(), status=1, binary=True)
    assert b"add up to more than the limit of 9e+18" in done.stderr and not done.stdout


def test_periods_just_under_the_limit_are_exact(perch, export, program):
    shaped = Shaped(program).stack("main", "alpha", period=2**62 + 1).stack("main", "alpha", period=2**61)
    shaped.stack("main", "beta", period=1).stack("main", "beta", period=0).write()
    for form in FORMATS:
        assert paths(export(form)) == shaped.expected
    assert draw(perch).weight("all") == 2**62 + 2**61 + 2
    assert str(2**62 + 2**61 + 1) in cells(perch("diff", "-p", "shaped.data", "shaped.data").stdout)[0]


@each_command
def test_periods_of_zero_divide_nothing(perch, program, words):
    text = perch(*words, Shaped(program).random_stacks(20, 3, period=0).write(), binary=True).stdout
    assert text and ("pprof" in words or not re.search(rb"\b(nan|inf)\b", text))


@pytest.mark.parametrize("event", ["faults", "offcpu-time"])
@pytest.mark.parametrize("times", [(0,), (5,), (9000, 7000, 8000, 0), (1, 2**64 - 2), (2**63 + 1, 2**63 - 1, 10**9)])
def test_times_may_be_absent_backwards_or_far_apart(perch, export, program, times, event):
    shaped = Shaped(program)
    for i in range(40):
        shaped.stack("main", ("alpha", "beta")[i % 2], period=10**6 * (i + 1), time=times[i % len(times)])
    shaped.write(event=event)
    for form in FORMATS:
        unit = 10**6 if (form, event) == ("firefox", "offcpu-time") else 1
        assert {path: weight * unit for path, weight in paths(export(form)).items()} == shaped.expected
    about = described(perch("flame", "-o", "-", "-i", "shaped.data").stdout)
    assert 1 <= about["sliceCount"] <= 400 and 2 <= about["trees"][0]["cellCount"] <= 2 * about["sliceCount"]


def test_waits_that_all_overlap_take_bounded_memory(perch, program):
    Shaped(program).random_stacks(60000, 3, period=10**12, time=2 * 10**12).write(event="offcpu-time")
    assert peak_memory(perch, "flame", "--wall", "-i", "shaped.data") < 150  # 400 slices of each would take 380


def test_stacks_thousands_of_frames_deep_keep_their_counts(perch, export, program):
    shaped = Shaped(program)
    for depth in (7990, 8000, 8000, 3):
        shaped.stack("main", *["descend"] * depth, "touch", period=depth)
    shaped.write()
    for form in FORMATS:
        assert paths(export(form)) == shaped.expected
    small = Tool(perch.path, prefix=["prlimit", "--stack=262144"])
    for words in COMMANDS:
        small(*words, "shaped.data", binary=True)
    for flags in ((), ("--inverted",)):
        picture = perch("flame", "--format", "svg", "-o", "-", "--no-inline", "-i", "shaped.data", *flags).stdout
        assert picture.count("<title>descend: 16000,") == 10 and picture.count("<title>descend: 23990,") == 7987


@pytest.mark.parametrize("flags", [(), ("--inverted",)])
def test_a_picture_of_too_many_boxes_keeps_the_widest_and_says_so(perch, program, flags):
    Shaped(program).random_stacks(400, 1000).stack("work", *["descend"] * 2000, period=100).write()
    picture = perch("flame", "--format", "svg", "-o", "-", "--no-inline", "-i", "shaped.data", *flags).stdout
    assert "Boxes under 4 pixels count in their parents" in picture and picture.count("<rect") < 100000
    assert "<title>all: 500," in picture and picture.count("<title>descend: 100,") > 1990


def test_ten_thousand_threads_keep_their_counts(perch, export, program):
    shaped = Shaped(program)
    for i in range(10000):
        shaped.stack("work", ("alpha", "beta")[i % 2], period=1 + i % 2, tid=shaped.thread(f"pool{i % 3}"))
    shaped.stack("main", "alpha", period=7).write()
    for form in ("folded", "pprof", "speedscope"):
        assert paths(export(form)) == shaped.expected
    assert len({entry.tid for entry in export("firefox")}) == 10001
    assert draw(perch).weight("pool1 > work > beta") == shaped.expected["pool1", "work", "beta"]
    assert len(described(perch("flame", "-o", "-", "-i", "shaped.data").stdout)["threads"]) == 10001


@pytest.mark.threaded
def test_stacks_that_differ_only_in_order_stay_apart(perch, program):
    shaped = Shaped(program).random_stacks(40000, 3)
    order = [("alpha", "beta")[bin(i).count("1") % 2] for i in range(2048)]  # collides in any polynomial hash
    swapped = [{"alpha": "beta", "beta": "alpha"}[name] for name in order]
    shaped.stack("work", *order, "touch", period=1001).stack("work", *swapped, "touch", period=2002).write()
    picture = perch("flame", "--format", "svg", "-o", "-", "--no-inline", "-i", "shaped.data").stdout
    assert picture.count(": 1001,") == picture.count(": 2002,") == 2049
    shaped = Shaped(program).random_stacks(40000, 3)
    shaped.write()
    picture = draw(perch)
    for path in shaped.expected:
        below = sum(count for other, count in shaped.expected.items() if other[:len(path)] == path)
        assert picture.weight(" > ".join(("all", *path))) == below


@pytest.fixture(scope="module")
def many_stacks(program, tmp_path_factory):
    shaped = Shaped(program)
    for i in range(3):
        shaped.random_stacks(10000, 30, seed=i, period=1 + i, tid=shaped.thread(f"pool{i}"))
    return shaped.write(tmp_path_factory.mktemp("many") / "perf.data")


@pytest.mark.threaded
@each_command
def test_one_cpu_gives_the_same_bytes_as_all(perch, many_stacks, words):
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    os.symlink(many_stacks, "shaped.data")
    alone = Tool(perch.path, prefix=["taskset", "-c", str(min(cpus))])
    assert alone(*words, "shaped.data", binary=True).stdout == perch(*words, "shaped.data", binary=True).stdout


def test_memory_follows_the_stacks_where_there_are_no_times(perch, program):
    shaped = Shaped(program).random_stacks(1000, 2, time=5)
    samples, finished_round = shaped.records[-1000:], framed(FINISHED_ROUND)
    timeless = [words for words in COMMANDS if {"folded", "pprof", "svg", "--diff", "diff"} & set(words)]
    peaks = []
    for rounds in (200, 600):
        shaped.records += [b"".join(samples) + finished_round] * rounds
        shaped.write()
        peaks.append([peak_memory(perch, *words, "shaped.data") for words in timeless])
    assert max(more - fewer for fewer, more in zip(*peaks)) < 8  # 24 bytes for each sample would be 14
