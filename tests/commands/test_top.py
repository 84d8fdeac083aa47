"""`perch top`, on a program that takes page faults to order."""
import re
import signal
import subprocess

import pytest
from report_support import EVERY_FAULT, FRAME_POINTERS
from terminal import Subject, Terminal

pytestmark = pytest.mark.threaded

TOUCHES = r"^ +[\d.]+% +(\d+) .*\[\.\] touch"


@pytest.fixture
def subject(build):
    running = Subject(build("faults_to_order.c", *FRAME_POINTERS))
    yield running
    running.end()


@pytest.fixture
def watch(perch, subject):
    """Starts `top` without a terminal, waits until it samples, and gives it with its tables to come."""
    started = []

    def start(*options, target="-p"):
        top = perch.start("top", target, subject.pid, "-d", "0.1", "-n", *options, stdout=subprocess.PIPE)
        started.append(top)
        tables = read_tables(top.stdout)
        next(tables)
        return top, tables

    yield start
    for top in started:
        top.kill()
        top.communicate()


def read_tables(stream):
    table = ""
    for line in stream:
        if line.startswith(("# Samples", "# Warning")) and table.endswith("\n\n"):
            yield table
            table = ""
        table += line
    yield table


def touches(table):
    return sum(map(int, re.findall(TOUCHES, table, re.M)))


@pytest.mark.parametrize("target", ["-p", "-t"])
def test_with_zero_each_sample_is_in_one_table_and_it_ends_with_its_target(watch, subject, target):
    top, tables = watch(*EVERY_FAULT, "-z", target=target)
    subject("a 300")
    seen = [next(tables), next(tables)]
    subject("b 200")
    subject.end()
    assert sum(map(touches, [*seen, *tables])) == 500
    assert top.wait() == 0


def test_an_option_of_records_can_be_undone(watch, subject):
    top, tables = watch(*EVERY_FAULT, "-z", "-b", "--no-branch-any")
    subject("a 30")
    subject.end()
    assert sum(map(touches, tables)) == 30
    assert top.wait() == 0


def test_old_samples_fade_by_an_eighth_until_none_is_left(watch, subject):
    top, tables = watch(*EVERY_FAULT)
    subject("a 80")
    counts = []
    for table in tables:
        if counts or touches(table):
            counts.append(touches(table))
        if counts and not counts[-1]:
            break
    peak = counts.index(max(counts))
    assert counts[peak] > 60
    assert all(abs(after - before * 7 / 8) <= 1 for before, after in zip(counts[peak + 1:], counts[peak + 2:]))
    top.send_signal(signal.SIGINT)
    assert top.wait() == 0


@pytest.mark.parametrize("method", ["fp", "dwarf,4096"])
def test_callers_get_their_samples(watch, subject, method):
    _, tables = watch(*EVERY_FAULT, "-z", "--call-graph", f"{method},folded,0,callee,count", "--no-children")
    subject("a 30", "b 20")
    subject.end()
    text = "".join(tables)
    for caller, count in ("alpha", 30), ("beta", 20):
        assert sum(map(int, re.findall(rf"^(\d+) touch;{caller};main", text, re.M))) == count


@pytest.mark.parametrize("options, expected", [(("-U",), 0), (("-K",), 50), (("-f", "51"), 0), (("-E", "1"), 50),
                                               (("--comms", "other"), 0), (("--sort", "pid,cpu,sym"), 50)])
def test_filters_and_keys(watch, subject, options, expected):
    _, tables = watch(*EVERY_FAULT, "-z", *options)
    subject("a 50")
    subject.end()
    tables = list(tables)
    assert sum(map(touches, tables)) == expected
    assert "-E" not in options or max(table.count("%") for table in tables) == 1


def test_no_sample_or_name_is_lost_when_the_profile_is_renewed(watch, subject):
    _, tables = watch(*EVERY_FAULT, "-z", "-E", "20")
    seen = []
    for _ in range(15):
        subject(*["n one", "a 1", "n two", "a 1"] * 1800)  # each rename makes a task, and 50,000 end an era
        seen.append(next(tables))
    subject.end()
    assert sum(map(touches, [*seen, *tables])) == 54000


def test_the_browser_follows_the_samples(perch, subject):
    with Terminal() as terminal:
        terminal.run(perch, "top", "-p", subject.pid, *EVERY_FAULT, "-g", "-d", "0.5", "--symbols", "touch",
                     "--no-children", "--percentage", "relative")
        terminal.wait(r"(?s)\[live\] 0 samples of page-faults:u.*Waiting for samples")
        subject("a 3000")
        terminal.wait(r"(?s)Only symbol touch.*100.00%  faults_to_order")
        terminal.press("Enter", until=r"100.00% (alpha|.*inlined)")
        subject("b 3000")
        terminal.wait(r"[\d.]+% beta")
        terminal.press("f", until=r"\[paused\]")
        terminal.press("a", until=r"(?s)samples: touch.*100.00% .*(mov|str)")
        terminal.press("q", "f", until=r"\[live\]")
        subject.end()
        shares = re.findall(r"([\d.]+)% (?:alpha|beta)", terminal.wait(r"\[ended\]"))
        assert sum(map(float, shares)) == pytest.approx(100, abs=0.011)
        terminal.press("q", until="status 0, tty restored")


def test_text_on_a_terminal_replaces_itself(perch, subject):
    with Terminal() as terminal:
        terminal.run(perch, "top", "--stdio", "-p", subject.pid, *EVERY_FAULT, "-d", "0.3")
        terminal.wait("# Samples")
        subject("a 500")
        assert terminal.wait("touch").count("# Samples") == 1
        terminal.press("C-c", until="status 0, tty restored")


@pytest.mark.parametrize("options, message", [(("-d", "0"), "-d needs"), (("-K", "-U"), "leave nothing"),
                                              (("--sort", "symbl"), "did you mean 'symbol'"),
                                              (("--call-graph", "sideways"), "does not understand"),
                                              (("--overwrite",), "not supported"), (("-F", "x"), "-F needs")])
def test_bad_options_are_refused(perch, subject, options, message):
    assert message in perch("top", "-p", subject.pid, *options, status=129).stderr


def test_the_whole_machine_on_a_hardware_pmu(guest):
    guest.build("faults_to_order.c", *FRAME_POINTERS)
    guest("""
        while :; do echo a 200; done | faults_to_order >/dev/null &
        watch() {
            name=$1; shift; : >$OUT/$name
            perch top -d 0.1 "$@" >$OUT/$name &
            while [ "$(grep -c '^# Samples' $OUT/$name)" -lt 3 ]; do kill -0 $!; sleep 0.1; done
            kill $!
        }
        watch all -s comm,dso,sym -F 500
        watch user -C 0 -K -g -e page-faults -c 10
        kill $(pidof faults_to_order)
    """)
    everything, user = (guest.out / "all").read_text(), (guest.out / "user").read_text()
    assert "of event 'cycles" in everything
    assert re.search(r"faults_to_order +\[kernel.kallsyms\] +\[k\] [a-z_]", everything)
    assert re.search(r"% +faults_to_order +\[\.\] alpha", user)
