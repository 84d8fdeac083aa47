"""Any number of workers gives the same bytes, and those are what was recorded."""
import random
import re
import struct
import subprocess
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import perf_file as pf
import pytest
from small_recordings import zstd_frame

pytestmark = pytest.mark.threaded

WORKERS = 1, 2, 7, 64
SAMPLES, CPUS, PAGE = 30000, 3, 0x1000
LINES = "script", "-F", "comm,tid,time,period,ip,dso", "--ns"
FLAT = "report", "--stdio", "--no-children", "-g", "none", "-t", ",", "-F", "period,sample,comm,dso"


def same_for_all(perch, *args, **options):
    first, *others = (perch(*args, env={"PERCH_WORKERS": str(count)}, binary=True, **options) for count in WORKERS)
    for other in others:
        assert other.stdout == first.stdout and other.stderr == first.stderr
    return first


def busy_machine():
    """Processes that fork, exec, rename themselves and map other files over old ones, while they are sampled."""
    made = pf.Recording(*(pf.Event("identifier ip tid time cpu period callchain", "sample_id_all", id=config + 1,
                                   config=config) for config in (0, 1)))
    chance, rings, truth = random.Random(13), [[] for _ in range(CPUS)], []
    alive = {100: SimpleNamespace(name=":100", maps={})}

    def add(kind, misc=0, /, **fields):
        made.time += 1
        chance.choice(rings).append(made.encode(kind, misc, **fields))

    def change(process):
        what = chance.randrange(10)
        if what == 0:
            child = max(alive) + 1
            alive[child] = SimpleNamespace(name=process.name if process.name[0] != ":" else f":{child}",
                                           maps=dict(process.maps))
            add(pf.FORK, pid=child, tid=child, ppid=made.pid, ptid=made.pid)
        elif what <= 2:
            process.name = f"name{chance.randrange(9)}"
            process.maps = {} if what == 1 else process.maps
            add(pf.COMM, pf.COMM_EXEC * (what == 1), name=process.name)
        else:
            page = chance.randrange(1, 9)
            process.maps[page] = f"/absent/lib{chance.randrange(30)}"
            add(pf.MMAP2, pf.USER, start=page * PAGE, size=PAGE, prot=5, flags=2, path=process.maps[page])

    while len(truth) < SAMPLES:
        made.pid = chance.choice(list(alive)[-8:])
        process = alive[made.pid]
        if not process.maps or chance.random() < (0.2 if len(truth) % 10000 < 1000 else 0.001):
            change(process)
            continue
        chain = [chance.choice(list(process.maps)) * PAGE + 8 * int(chance.paretovariate(1) % 500)
                 for _ in range(chance.randint(1, 6))]
        event, period = int(chance.random() < 0.2), chance.randint(1, 1000)
        add(pf.SAMPLE, pf.USER, event=event, ip=chain[0], period=period, callchain=[pf.CONTEXT_USER, *chain])
        truth.append(SimpleNamespace(name=process.name, tid=made.pid, time=made.time, period=period, event=event,
                                     frames=[(address, process.maps[address // PAGE]) for address in chain]))
        if len(truth) % 1500 == 0:
            for ring in rings:
                made.records += ring
                ring.clear()
            made.end_round()
    return made, truth


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    made, truth = busy_machine()
    folder = tmp_path_factory.mktemp("busy")
    made.write(folder / "plain")
    (folder / "stream").write_bytes(made.stream())
    packed = subprocess.run(["zstd"], input=b"".join(made.records), capture_output=True, check=True).stdout
    made.records = [pf.framed(pf.COMPRESSED, packed[at:at + 50000]) for at in range(0, len(packed), 50000)]
    made.write(folder / "compressed")
    return folder, truth


def reading(folder, form):
    return ([], {"input": (folder / "stream").read_bytes()}) if form == "piped" else (["-i", folder / form], {})


FORMS = pytest.mark.parametrize("form", ["plain", "compressed", "piped"])


@FORMS
def test_script_shows_each_sample_with_the_name_and_maps_of_its_time(perch, busy, form):
    folder, truth = busy
    words, options = reading(folder, form)
    blocks = same_for_all(perch, *LINES, *words, **options).stdout.decode().split("\n\n")[:-1]
    assert [block.split() for block in blocks] == [
        [each.name, str(each.tid), f"0.{each.time:09}:", str(each.period),
         *(word for address, path in each.frames for word in (f"{address:x}", f"({path})"))] for each in truth]


@FORMS
@pytest.mark.parametrize("flags, admits", [
    ([], lambda each: True), (["--comms", "name1,name2"], lambda each: each.name in ("name1", "name2")),
    (["--dsos", "lib3,lib4"], lambda each: each.frames[0][1] in ("/absent/lib3", "/absent/lib4")),
], ids=["all", "comms", "dsos"])
def test_report_has_the_true_totals(perch, busy, form, flags, admits):
    folder, truth = busy
    words, options = reading(folder, form)
    text = same_for_all(perch, *FLAT, *flags, *words, **options).stdout.decode()
    found, expected = Counter(), Counter()
    for event, table in enumerate(text.split("# Samples")[1:]):
        for period, samples, *keys in re.findall(r"^ *(\d+) *, *(\d+) *,(\S+) *,(\S+)", table, re.M):
            found[event, "period"] += int(period)
            found[event, *keys] += int(samples)
    for each in filter(admits, truth):
        expected[each.event, "period"] += each.period
        expected[each.event, each.name, Path(each.frames[0][1]).name] += 1
    assert found == expected


@pytest.mark.parametrize("command", [
    "report --stdio", "report --stdio -g none --sort cpu,tid,dso", "report --stdio --hierarchy", "report --health -j",
    "report --stdio --time 10%-60%", "script --comms name3 --max-stack 2", "script --deltatime",
    "script --show-mmap-events", "flame -o -", "flame --format svg -o -", "export --format firefox -o -",
    "export --format pprof -o -", "export --format folded -e cpu-clock -o -",
])
def test_every_view_is_the_same_for_any_number_of_workers(perch, busy, command):
    assert len(same_for_all(perch, *command.split(), "-i", busy[0] / "plain").stdout) > 300


def test_bytes_that_look_like_records_do_not_mislead_those_who_read_ahead(perch):
    made = pf.Recording(pf.Event("ip tid time period raw", "sample_id_all"), pid=7, time=1)
    decoy = pf.framed(pf.SAMPLE, struct.pack("=QiiQQ8x", 0x666, 666, 666, 1, 10**9), pf.USER)
    for made.time in range(1, 3001):
        made.add(pf.SAMPLE, pf.USER, ip=PAGE, period=1, raw=bytes(4) + decoy * (made.time % 60))
    text = same_for_all(perch, "report", "--stdio", "-F", "period,tid", "-i", made.write()).stdout.decode()
    assert re.findall(r"^ +(\d+) +(\d+)", text, re.M) == [("3000", "7")]


def test_damaged_samples_among_many_are_left_out_and_counted(perch):
    made = pf.Recording(pf.Event("ip tid time period callchain", "sample_id_all"), pid=7)
    for made.time in range(1, 20001):
        made.add(pf.SAMPLE, pf.USER, ip=PAGE, period=1, callchain=[pf.CONTEXT_USER, PAGE])
        if made.time % 1000 == 0:
            made.records[-1] = pf.framed(pf.SAMPLE, made.records[-1][pf.HEADER.size:-8], pf.USER)
    done = same_for_all(perch, "script", "-F", "period", "-i", made.write())
    assert len(done.stdout.split()) == 19980
    first = pf.PerfFile("perf.data").data_at + 999 * len(made.records[0])
    assert b"at byte %d: records that are too short for their type are left out (20 in all)" % first in done.stderr


def test_samples_before_a_fatal_record_are_all_shown(perch):
    made = pf.Recording(pf.Event("ip tid time period", "sample_id_all"), pid=7)
    for made.time in range(1, 10001):
        made.add(pf.SAMPLE, pf.USER, ip=PAGE, period=1)
    made.end_round().end_round().add(pf.HEADER_ATTR, attr=b"short")
    done = same_for_all(perch, "script", "-F", "period", input=made.stream(), status=None)
    assert done.returncode and len(done.stdout.split()) == 10000


def test_a_slow_pipe_is_shown_without_waiting_for_more(perch):
    made = pf.Recording(pf.Event("ip tid time period", "sample_id_all"), pid=7, time=1)
    made.add(pf.SAMPLE, pf.USER, ip=PAGE, period=42).end_round().end_round()
    with perch.start("script", "-F", "period", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=False) as script:
        script.stdin.write(made.stream([pf.framed(pf.COMPRESSED, zstd_frame(b"".join(made.records)))]))
        script.stdin.flush()
        assert script.stdout.readline().split() == [b"42"]


def whole_stacks(text):
    stacks = [re.findall(r"^\s*\w+ (\w+)", block, re.M) for block in text.decode().split("\n\n")]
    spinning = [stack for stack in stacks if stack[:1] == ["bottom"]]
    assert len(spinning) >= 1000
    return all(stack.count("descend") == 6 and stack[-1] == "_start" for stack in spinning)


def test_copies_of_the_stack_unwind_alike_when_read_converted_or_recorded(perch, build):
    record = "record -e cpu-clock:u -F 10000 -m 16M --call-graph dwarf,2048".split()
    frames = "script", "-F", "ip,sym", "--no-inline"
    program = build("deep.c", "-O2"), 5, 600
    perch(*record, "--raw-stacks", "-o", "raw", *program)
    direct = same_for_all(perch, *frames, "-i", "raw").stdout
    assert whole_stacks(direct)
    same_for_all(perch, "report", "--stdio", "-i", "raw")
    unwound = same_for_all(perch, "inject", "--unwind", "-i", "raw", "-o", "-").stdout
    assert perch(*frames, input=unwound, binary=True).stdout == direct
    perch(*record, "-o", "live", *program, env={"PERCH_WORKERS": "7"})
    assert whole_stacks(perch(*frames, "-i", "live", binary=True).stdout)


def mapped_once(fields="ip tid time period callchain", **attr):
    made = pf.Recording(pf.Event(fields, "sample_id_all", **attr), pid=7)
    return made.map("/absent/lib", PAGE, PAGE, time=1)


def dsos_shown(perch, made):
    return Counter(same_for_all(perch, "script", "-F", "ip,dso", "-i", made.write()).stdout.decode().split()[1::2])


def test_a_sample_that_is_left_out_moves_no_thread(perch):
    made = mapped_once()
    for made.time in range(2, 102):
        made.add(pf.SAMPLE, pf.USER, pid=8 if made.time == 50 else 7, ip=PAGE, callchain=[pf.CONTEXT_USER, PAGE])
        if made.time == 50:
            made.records[-1] = pf.framed(pf.SAMPLE, made.records[-1][pf.HEADER.size:-8], pf.USER)
    assert dsos_shown(perch, made) == {"(/absent/lib)": 99}


def test_deferred_frames_are_joined_though_the_attr_does_not_tell_of_them(perch):
    made = mapped_once()
    for made.time in range(2, 20002):
        made.add(pf.SAMPLE, pf.USER, ip=PAGE, callchain=[pf.CONTEXT_USER, PAGE])
        if made.time % 5000 == 0:
            made.add(pf.SAMPLE, pf.KERNEL, tid=made.time, time=made.time % 10000, callchain=[pf.CONTEXT_DEFERRED, 9])
            made.add(pf.DEFERRED, trailer={"tid": made.time}, cookie=9, callchain=[PAGE, PAGE + 8])
    assert dsos_shown(perch, made) == {"(/absent/lib)": 20008}


def test_junk_that_looks_like_a_marker_does_not_change_the_mode_of_an_unwound_chain(perch):
    made = mapped_once(sample_max_stack=65535)
    made.add(pf.SAMPLE, pf.USER, time=2, ip=PAGE, callchain=[pf.CONTEXT_USER, PAGE, 2**64 - 1, PAGE + 8])
    assert dsos_shown(perch, made) == {"(/absent/lib)": 2}


def test_a_sample_that_waits_in_vain_keeps_its_maps_when_its_pid_is_reused(perch):
    made = mapped_once()
    made.add(pf.SAMPLE, pf.USER, time=2, ip=PAGE, callchain=[pf.CONTEXT_USER, PAGE, pf.CONTEXT_DEFERRED, 9])
    for made.time, kind in (3, pf.EXIT), (4, pf.FORK):
        made.add(kind, ppid=1, ptid=1)
    made.map("/absent/next", PAGE, PAGE, time=5)
    made.add(pf.SAMPLE, pf.USER, time=6, ip=PAGE, callchain=[pf.CONTEXT_USER, PAGE])
    assert list(dsos_shown(perch, made))[:2] == ["(/absent/lib)", "(/absent/next)"]


def test_late_records_are_in_order_among_themselves_however_they_are_read(perch):
    made = pf.Recording(pf.Event("ip tid time period", "sample_id_all"), pid=7)
    made.add(pf.SAMPLE, pf.USER, time=10**9, ip=PAGE, period=10**9).end_round().end_round()
    for time in range(30000, 0, -1):
        made.add(pf.SAMPLE, pf.USER, time=time, ip=PAGE, period=time)
    done = same_for_all(perch, "script", "-F", "period", input=made.stream())
    assert list(map(int, done.stdout.split())) == [10**9, *range(1, 30001)]
    assert b"too late to be put in time order (30000 records)" in done.stderr


def test_an_unmapped_address_has_a_row_for_each_mode(perch):
    made = pf.Recording(pf.Event("ip tid time period", "sample_id_all"), pid=7, time=1)
    made.add(pf.SAMPLE, pf.USER, ip=PAGE, period=3).add(pf.SAMPLE, pf.GUEST_USER, ip=PAGE, period=2)
    text = same_for_all(perch, "report", "--stdio", "-F", "period,sym", "-i", made.write()).stdout.decode()
    assert re.findall(r"(\d+) +\[(.)\] 0x", text) == [("3", "."), ("2", "u")]


def test_lines_that_are_longer_than_a_printer_holds_are_whole_and_in_order(perch):
    made = mapped_once().map("/absent/" + "x" * 200, 2 * PAGE, PAGE, time=1)
    for made.time in range(2, 1002):
        made.add(pf.SAMPLE, pf.USER, ip=2 * PAGE, period=made.time, callchain=[pf.CONTEXT_USER, *[2 * PAGE] * 40])
    words = same_for_all(perch, "script", "-F", "period,ip,dso", "-i", made.write()).stdout.split()
    assert list(map(int, words[::81])) == list(range(2, 1002))
