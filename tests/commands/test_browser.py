"""The browser of `perch report`, driven in tmux. fault_paths.c gives the true counts."""
import re
import unicodedata
from pathlib import Path

import pytest
from report_support import EVERY_FAULT, FRAME_POINTERS, ROW, cells, report
from terminal import Terminal

TABLE = r"\? help  q quit"
COUNTS = ("-g", "count", "--symbols", "touch")


@pytest.fixture
def terminal():
    with Terminal() as opened:
        yield opened


@pytest.fixture(scope="module")
def record(perch, build, tmp_path_factory):
    def run(*options, program="fault_paths.c", **how):
        path = tmp_path_factory.mktemp("browser") / "perf.data"
        perch("record", "-o", path, *options, build(program, *FRAME_POINTERS), **how)
        return path

    return run


@pytest.fixture(scope="module")
def paths(record):
    return record(*EVERY_FAULT, "-g")


@pytest.fixture
def browse(terminal, perch, paths):
    def start(*options, path=paths, **how):
        terminal.run(perch, "report", "-i", path, *options, **how)
        return terminal.wait(TABLE)

    return start


def rows(screen):
    return [re.split(r"  +", line[1:].strip()) for line in screen.splitlines() if re.match(r"[-+ ] +[\d.]+%  ", line)]


def find(terminal, name):
    return terminal.press("/", name, "Enter", until=f"(?s)names with {name}$.*{TABLE}")


def under(screen):
    """The lines of the open folds, with single blanks."""
    return [" ".join(line.split()) for line in screen.splitlines()[3:-2] if re.match(r"  ", line)]


@pytest.mark.parametrize("options", [(), ("--no-children", "--sort", "pid,sym"), ("--sort", "srcline"),
                                     ("--percent-limit", "5", "--show-total-period")])
def test_rows_and_totals_are_those_of_the_text(browse, perch, paths, options):
    text = report(perch, paths, "-n", *options)
    screen = browse("-n", *options, width=300, height=200)
    assert rows(screen) == [re.split(r"  +", line.strip()) for line in text.splitlines() if ROW.match(line)] != []
    total = int(re.search(r"Event count \(approx.\): (\d+)", text)[1])
    assert f" {total:,} samples of page-faults:u   count {total:,}" in screen


def test_a_row_opens_to_its_callees_and_callers(browse, terminal):
    browse(*COUNTS, "--sort", "sym")
    find(terminal, "beta")
    screen = terminal.press("Enter", until="called by")
    assert under(screen) == ["- calls", "+ 280 touch", "+ 140 descend", "+ called by"]
    screen = terminal.press("Down", "Enter", "Down", "Enter", until="- called by")
    assert under(screen) == ["+ calls", "- called by", "+ 300 main", "+ 120 work"]


def test_without_children_callers_come_first_and_recursion_shows(browse, terminal):
    browse(*COUNTS, "--sort", "sym", "--no-children", "--no-inline", height=40)
    lines = under(terminal.press("e", until="stacks, from the root"))
    assert [line for line in lines if re.search(r"\d (alpha|beta|descend)", line)] == [
        "- 400 alpha", "- 280 beta", "- 140 descend"]
    assert sum(line.endswith("descend") for line in lines) == 3


def test_all_folds_open_and_close(browse, terminal):
    closed = browse()
    terminal.press("E", until="- calls|- called by")
    assert terminal.press("C", until=lambda screen: "- call" not in screen) == closed


def test_a_callee_leads_to_its_own_row(browse, terminal):
    browse(*COUNTS, "--sort", "sym")
    find(terminal, "beta")
    terminal.press("Enter", "Down", "Down", "Down", "Escape", until="(?s)alpha.*" + TABLE)
    terminal.press("g", "Enter", until=r"^-.*\] descend")


def test_search_narrows_as_it_is_typed_and_escape_undoes_it(browse, terminal):
    whole = browse("--sort", "sym")
    assert [row[-1] for row in rows(terminal.press("/", "alp", until="Search: alp"))] == ["[.] alpha"]
    terminal.press("BSpace", "BSpace", "BSpace", "ALP", until="No row matches")
    terminal.press("Escape", until=lambda screen: screen == whole)


def test_zoom_to_a_thread_and_its_own_shares(browse, terminal):
    browse("-n", "--no-children", "--symbols", "touch", "--sort", "sym")
    terminal.press("T", until=r"\d+  work;er")
    assert rows(terminal.press("Down", "Enter", until=r"Only thread \d+ work;er"))[0][1] == "120"
    assert rows(terminal.press("F", until="shown as 100%")) == [["100.00%", "120", "[.] touch"]]
    terminal.press("Escape", until=r"100.00% +820 ")


def test_zoom_to_the_command_of_a_row(browse, terminal):
    browse("--no-children", "--sort", "comm,sym")
    screen = terminal.press("t", until="Only command fault_paths")
    assert {row[1] for row in rows(screen)} == {"fault_paths"}
    terminal.press("t", until="work;er")


@pytest.mark.parametrize("children", ["--children", "--no-children"])
def test_zoom_to_an_object_keeps_its_rows_as_they_were(browse, terminal, perch, paths, children):
    expected = [row for row in cells(report(perch, paths, children, "-g", "none", "-s", "dso,sym"))
                if row[-2] == "fault_paths"]
    browse(children, "-s", "dso,sym", width=200)
    find(terminal, "touch")
    terminal.press("d", until="Only object fault_paths")
    terminal.press("Escape", until=lambda screen: sorted(rows(screen)) == sorted(expected))


def test_a_hierarchy_opens_level_by_level(browse, terminal):
    browse("-H", "-n", "--sort", "comm,sym", "--symbols", "touch")
    screen = terminal.press("Down", "Enter", until="touch")
    assert re.search(r"^\+ .* 700  fault_paths\n- .* 120  work;er\n  \+ .* 120  \[\.\] touch$", screen, re.M)


def test_tab_switches_events(browse, terminal, record):
    path = record("-e", "page-faults/period=1/u", "-e", "minor-faults/period=10/u")
    assert re.match(r" \[Tab 1/2\] \d+ samples of page-faults/period=1/u", browse(path=path))
    terminal.press("Tab", until=r"\[Tab 2/2\] \d+ samples of minor-faults/period=10/u")
    terminal.press("BTab", until="Tab 1/2")


def test_a_wide_table_still_shows_its_functions(browse, terminal, record):
    path = record("-g", "-e", "{page-faults/period=1/u,minor-faults/period=2/u}")
    assert re.search(r"(?s) 700 +\d+  \[\.\] touch.*more columns", browse("-n", path=path))
    terminal.press("Right", "Right", "Right", until=r"fault_paths +fault_paths +\[\.\] touch")


def test_annotation_starts_at_the_hottest_line_and_follows_calls(browse, terminal):
    browse("--sort", "sym", width=120, height=60)
    find(terminal, "touch")
    screen = terminal.press("a", until="820 samples: touch in fault_paths")
    assert re.search(r"the faulting line.*\n(.*\n){0,3} 100.00% ", screen) and "100.00%" in terminal.chosen()
    terminal.press("t", until=r"^ +820 ")
    terminal.press("q", until=TABLE)
    find(terminal, "alpha")
    terminal.press("a", until="0 samples: alpha")
    terminal.press("/", "<touch>", "Enter", "Enter", until="820 samples: touch")
    terminal.press("Left", until="0 samples: alpha")
    assert "<touch>" in terminal.chosen()


def test_the_health_line_is_visible_and_is_printed_at_the_end(browse, terminal, record):
    screen = browse(path=record(*EVERY_FAULT, "--call-graph", "fp,2"))
    assert re.search(r"warning.* \(v\): .*stacks are cut", screen.splitlines()[-2])
    terminal.press("v", until=r"(?s)depth\s+limit.*Stacks cut")
    terminal.press("q", "q", until="(?s)perch: warning: .*stacks are cut.*status 0")


def test_help_header_menu_and_saving(browse, terminal):
    shown = rows(browse("--sort", "sym"))
    terminal.press("?", until="annotate this function")
    terminal.press("q", "i", until="hostname : ")
    terminal.press("q", "m", until="save these lines")
    terminal.press("P", until="perf.hist.0: saved")
    assert rows(Path("perf.hist.0").read_text())[:len(shown)] == shown
    terminal.press("P", until="perf.hist.1: saved")


def test_it_survives_any_size(browse, terminal):
    browse()
    terminal.press("E", until="- calls|- called by")
    for width, height, key in (1, 1, "m"), (7, 3, "?"), (12, 5, "T"):
        terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.keys(key, "Down", "PageDown", "q")
    terminal.tmux("resize-window", "-x", 150, "-y", 40)
    terminal.wait(lambda screen: "C close all" in screen.splitlines()[39] and "samples of" in screen)


@pytest.mark.parametrize("env, in_colour", [("", True), ("NO_COLOR=1", False)])
def test_colour_only_if_wanted(browse, terminal, env, in_colour):
    browse(env=env)
    assert bool(re.search(r"\x1b\[(\d+;)*3[0-8]", terminal.screen("-e"))) == in_colour


@pytest.mark.parametrize("env", ["TERM=dumb", "TERM=no-such-terminal", "-u TERM"])
def test_an_unusable_terminal_gets_text_and_a_note(terminal, perch, paths, env):
    terminal.run(perch, "--no-pager", "report", "-i", paths, "-g", "none", "-s", "comm", env=env)
    assert re.search("(?s)printing text, as .*TERM.*# Samples", terminal.wait("status 0, tty restored"))


def test_text_is_chosen_by_its_options_or_by_a_pipe(terminal, perch, paths):
    terminal.run(perch, "--no-pager", "report", "-i", paths, "-g", "none", "-s", "comm", "-t", ";")
    terminal.wait("(?s)% ;fault_paths.*status 0")
    done = perch("report", "--tui", "-i", paths)
    assert "needs a terminal" in done.stderr and done.stdout == report(perch, paths)
    assert "--tui does not go" in perch("report", "--tui", "-g", "folded", "-i", paths, status=129).stderr


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_names_stay_text_and_keep_the_columns(browse, terminal, record, locale):
    names = [b"\x1b]0;owned\x07", "日本語é".encode(), b"bad\xff\xc3", "a\u202eb\u009b2J".encode()]
    path = record(*EVERY_FAULT, program="faults_to_order.c", binary=True,
                  input=b"".join(b"n " + name + b"\na 50\n" for name in names))
    screen = browse("--sort", "comm,sym", "--symbols", "touch,alpha", path=path, env=f"LC_ALL={locale}")
    starts = [line.split("[.]")[0] for line in screen.splitlines() if "[.] touch" in line]
    expected = {"?]0;owned?", "bad??", "日本語é", "a?b?2J"} if locale != "C" else {
        "?]0;owned?", "bad??", "?" * 11, "a???b??2J"}
    assert {start.split()[1] for start in starts} == expected
    assert len({sum(1 + (unicodedata.east_asian_width(c) == "W") for c in start) for start in starts}) == 1
    assert "owned" not in terminal.tmux("display", "-p", "#{pane_title}")
