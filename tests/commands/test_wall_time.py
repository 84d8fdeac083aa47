"""Waits are clipped to any range of time, and latency counts the time in which nothing ran."""
import re
from pathlib import Path

import pytest
from export_support import read_folded, totals
from perf_file import EVENT_UPDATE, EXIT, FORK, HEADER_ATTR, RECORDS, SOFTWARE, UPDATE_NAME, framed
from report_support import FRAME_POINTERS, cells, report
from shaped_samples import CLOCK, FAULTS, MS, WAITS, Timed
from terminal import Terminal

FLAT = ("--no-children", "-g", "none")


@pytest.fixture(scope="module")
def program(build):
    return build("fault_paths.c", *FRAME_POINTERS)


@pytest.fixture
def waits(program):
    """alpha waits from 1 s to 1.4 s, and beta from 1.5 s to 2 s. Faults come at 1.2 s and 1.9 s."""
    made = Timed(program, WAITS, FAULTS, CLOCK).hit(1, "work", time=1200 * MS).end_round()
    made.hit(0, "alpha", 400 * MS, time=1400 * MS).end_round().hit(2, "work", time=1700 * MS).end_round()
    return made.hit(1, "work", time=1900 * MS).end_round().end_round().hit(0, "beta", 500 * MS, time=2000 * MS).write()


def waited(perch, path, *flags, key="sym"):
    """The milliseconds of each row of waits."""
    table = re.search(r"(?s)'offcpu-time'.*?\n(.*?)\n\n", report(perch, path, *FLAT, "-F", f"period,{key}", *flags))
    return {row[-1].removeprefix("[.] "): int(row[0]) / MS for row in cells(table[1])} if table else {}


@pytest.mark.parametrize("times, expected", [
    ("1.1,1.15", {"alpha": 50}), ("1.39,1.45", {"alpha": 10}), ("1.3,1.6", {"alpha": 100, "beta": 100}),
    (",1.1", {"alpha": 100}), ("1.95,", {"beta": 50}), ("1.4,1.5", {}),
    ("1.8,1.9 1.55,1.6", {"beta": 150}), ("1.6,1.8 1.7,1.9", {"beta": 300}),
    ("0%-100%", {"alpha": 400, "beta": 500}), ("10%/1", {"alpha": 100}), ("10%/7,10%/8", {"beta": 200}),
    ("25%-75%", {"alpha": 150, "beta": 250}),
])
def test_every_command_clips_waits(perch, waits, times, expected):
    chosen, in_ns = ("--time", times), {name: ms * MS for name, ms in expected.items()}
    assert waited(perch, waits, *chosen) == expected
    text = perch("export", "--format", "folded", "-e", "offcpu-time", "-i", waits, *chosen, binary=True).stdout
    assert totals(read_folded(text), lambda entry: entry.names[-1]) == in_ns
    text = perch("script", "-i", waits, "-G", "-F", "period,event,ip,sym", *chosen).stdout
    assert totals(re.findall(r"(\d+) +offcpu-time: +\w+ (\w+)", text), lambda s: s[1], lambda s: int(s[0])) == in_ns
    perch("inject", "-i", waits, "-o", "cut.data", *chosen)
    assert waited(perch, "cut.data") == expected and "order" not in perch("report", "-i", "cut.data").stderr
    if expected:
        total = sum(expected.values())
        picture = perch("flame", "-i", waits, "--show", "offcpu-time", "--format", "svg", "-o", "-", *chosen).stdout
        assert re.search(rf"\b{total}(\.0*)? ms", picture)
        assert f": {total * MS} in " in perch("diff", *chosen, waits, waits).stdout


def test_perf_reads_clipped_waits_in_order(perch, new_perf, waits):
    perch("inject", "-i", waits, "-o", "cut.data", "--time", "1.55,1.6 1.65,1.95")
    done = new_perf("script", "-i", "cut.data", "-F", "time")
    assert done.stdout.split() == ["1.600000:", "1.700000:", "1.900000:", "1.950000:"] and "order" not in done.stderr


def test_a_wait_is_spread_over_the_rows_of_time(perch, waits):
    assert waited(perch, waits, "--time-quantum", "250ms", key="time") == {
        "1.000000": 250, "1.250000": 150, "1.500000": 250, "1.750000": 250}
    assert waited(perch, waits, "--time", "1.35,1.61", key="time") == {"1.300000": 50, "1.500000": 100, "1.600000": 10}
    assert "--time-quantum" in perch("report", "-i", waits, "-s", "time", "--time-quantum", "1ns", status=1).stderr


@pytest.mark.parametrize("flags, expected", [
    ("--switch-on page-faults", {"alpha": 200, "beta": 500}), ("--switch-off cpu-clock", {"alpha": 400, "beta": 200}),
    ("--switch-on page-faults --switch-off cpu-clock", {"alpha": 200, "beta": 300}),
])
def test_switches_clip_waits(perch, waits, flags, expected):
    assert waited(perch, waits, *flags.split()) == expected
    text = perch("script", "-i", waits, "-F", "period,event", *flags.split()).stdout
    assert sum(map(int, re.findall(r"(\d+) +offcpu-time", text))) == sum(expected.values()) * MS


def test_waits_that_perf_summed_are_in_no_range(perch, program):
    made = Timed(program, WAITS).hit(0, "alpha", 100 * MS, time=1100 * MS)
    path = made.hit(0, "beta", 7 * MS, time=2**64 - 2**32).write()
    assert waited(perch, path) == {"alpha": 100, "beta": 7}
    assert waited(perch, path, "--time", "1,") == {"alpha": 100}
    assert waited(perch, path, "--time", "50%/2") == {"alpha": 50}
    assert "have no time" in perch("report", "-i", path, "--time", "1,").stderr


@pytest.fixture(params=[1, 3], ids=["clock", "cycles"])
def sleepy(program, request):
    """Of 1 s to 2 s, alpha runs 200 ms alone, nothing for 500 ms, and then two threads run beta."""
    period = 100 * MS * request.param
    made = Timed(program, CLOCK if request.param == 1 else ("cycles", 0, 0), flags="context_switch")
    made.task(FORK, 1000 * MS, 1)
    made.hit(0, "alpha", period, 1050 * MS).hit(0, "alpha", period, 1150 * MS).switch(1200 * MS, out=True)
    made.switch(1700 * MS, out=False).switch(1700 * MS, out=False, tid=1)
    for time in 1750, 1850, 1950:
        made.hit(0, "beta", period, time * MS).hit(0, "beta", period, time * MS, tid=1)
    return made.task(EXIT, 2000 * MS, 1).task(EXIT, 2000 * MS, 0).write()


def latencies(perch, path, *flags):
    return [(row[0], *row[2:]) for row in cells(report(perch, path, *FLAT, "--latency", "-s", "sym", *flags))]


@pytest.mark.parametrize("flags, expected", [
    ("", [("50.00%", "[idle]"), ("30.00%", "[.] beta"), ("20.00%", "[.] alpha")]),
    ("--percent-limit 40", [("50.00%", "[idle]"), ("30.00%", "[.] beta")]),
    ("--time 1.1,1.5", [("75.00%", "[idle]"), ("25.00%", "[.] alpha")]),
    ("--time 1.7,2", [("100.00%", "[.] beta")]),
    ("-S beta -s dso", [("30.00%", "fault_paths")]),
    ("-s time", [("50.00%", "[idle]"), *(("10.00%", f"1.{tenth}00000") for tenth in (7, 8, 9, 0, 1))]),
    ("-s time,comm --time-quantum 500ms --tid 1", []),
    ("-s time,dso --time-quantum 500ms", [("30.00%", "1.500000", "fault_paths"), ("30.00%", "1.000000", "[idle]"),
                                          ("20.00%", "1.000000", "fault_paths"), ("20.00%", "1.500000", "[idle]")]),
])
def test_idle_time_is_a_row_of_latency(perch, sleepy, flags, expected):
    assert latencies(perch, sleepy, *flags.split()) == expected


@pytest.mark.parametrize("times", ["1.1,1.5", "1.4,1.8", "1.72,1.9", "1.1,1.3 1.6,1.8", "1.1,1.18 1.8,1.9", "0%-50%"])
def test_a_cut_by_time_keeps_the_latency_of_that_time(perch, sleepy, times):
    perch("inject", "-i", sleepy, "-o", "cut.data", "--time", times)
    assert latencies(perch, "cut.data") == latencies(perch, sleepy, "--time", times) != []


def test_idle_time_is_in_no_other_share(perch, sleepy):
    rows = cells(report(perch, sleepy, *FLAT, "-F", "overhead,sym"))
    assert rows == [["75.00%", "[.] beta"], ["25.00%", "[.] alpha"]]
    assert "idle" not in perch("diff", sleepy, sleepy).stdout
    assert report(perch, sleepy, "-H", "--latency").count("[idle]") == 3


def test_the_browser_has_the_idle_row(perch, sleepy):
    with Terminal() as terminal:
        terminal.run(perch, "report", "--latency", "--no-children", "-i", Path(sleepy).resolve())
        assert re.search(r"50.00% .*\[idle\]", terminal.wait(r"\? help  q quit"))
        terminal.press("a", "d", "E", "i", until="hostname")


def test_the_idle_task_does_no_work(perch, program):
    made = Timed(program, CLOCK, flags="context_switch").switch(1000 * MS, out=False)
    made.hit(0, "alpha", 100 * MS, 1050 * MS).switch(1100 * MS, out=True)
    made.pid = 0
    path = made.hit(0, "beta", 300 * MS, 1400 * MS).write()
    assert [row[0] for row in latencies(perch, path)] == ["75.00%", "25.00%", "0.00%"]


def test_a_sleep_is_idle(perch):
    perch("record", "-o", "perf.data", "--latency", "-e", "page-faults:u", "-c", "1", "sleep", "0.05")
    assert any(row[-1] == "[idle]" and row[0] != "0.00%" for row in latencies(perch, "perf.data"))


def test_a_wait_is_clipped_even_if_a_stream_adds_its_event_late(perch, program):
    made = Timed(program, CLOCK, WAITS).hit(0, "work", time=1000 * MS).hit(1, "alpha", 400 * MS, time=1400 * MS)
    made.records[2:2] = [framed(HEADER_ATTR, RECORDS[HEADER_ATTR]("<", (made.attrs.pop(), made.ids.pop()))),
                         made.encode(EVENT_UPDATE, what=UPDATE_NAME, id=2, text="offcpu-time")]
    Path("late.data").write_bytes(made.stream())
    assert waited(perch, "late.data", "--time", "1.3,1.45") == {"alpha": 100}


def test_wall_time_takes_the_clock_that_has_samples(perch, program):
    made = Timed(program, CLOCK, ("task-clock", SOFTWARE, 1), WAITS)
    made.hit(1, "work", 300 * MS, time=1300 * MS).hit(2, "alpha", 100 * MS, time=1400 * MS)
    picture = perch("flame", "--wall", "--format", "svg", "-o", "-", "-i", made.write()).stdout
    assert re.search(r"<title>work\b[^<]*75\.0", picture) and re.search(r"<title>alpha\b[^<]*25\.0", picture)
