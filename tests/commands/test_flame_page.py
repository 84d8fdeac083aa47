"""perch flame's page, driven in Chromium, against known counts and against report."""
import re
from pathlib import Path

import pytest
from flame_support import (Page, Picture, own_samples, record_faults, record_hostile, record_two_builds,
                           start_chromium)
from report_support import FRAME_POINTERS, cells, report
from shaped_samples import NAMES, Shaped

webdriver = pytest.importorskip("selenium.webdriver", reason="needs 'scripts/packages browser'")
Keys = webdriver.Keys


@pytest.fixture(scope="module")
def browser():
    started = start_chromium(webdriver)
    if not started:
        pytest.skip("needs 'scripts/packages browser'")
    yield started
    started.quit()


@pytest.fixture
def show(perch, browser):
    def open_page(*args):
        perch("flame", *args)
        return Page(browser, "flame.html")

    yield open_page
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def faults(perch, build, tmp_path_factory):
    return record_faults(perch, build("fault_paths.c", *FRAME_POINTERS), tmp_path_factory.mktemp("made") / "perf.data")


def named(counts):
    return {name: count for name, count in counts.items() if not name.startswith("[")}


def test_totals_equal_reports(perch, show, faults):
    page = show("-i", faults, "--no-inline")
    assert named(page.column("Self samples")) == named(page.column("Self")) == own_samples(perch, faults)
    rows = cells(report(perch, faults, "--no-inline", "-g", "none", "-s", "sym"))
    shares = {name[4:]: share for share, _, name in rows}
    ours = {row["Function"]: row["Total %"] for row in page.rows("text")}
    for name in ("main", "work", "alpha", "beta", "descend", "touch"):
        assert ours[name] == shares[name]
    count = len(perch("script", "-i", faults, "-G", "-F", "tid").stdout.splitlines())
    assert page.text("#summary") == f"{count:,} · {count:,} samples"


def test_weights_are_exact_when_periods_vary(perch, show, build):
    perch("record", "-e", "page-faults:u", "-F", "2000", "-g", "-o", "perf.data",
          build("many_paths.c", *FRAME_POINTERS))
    periods = [int(word) for word in perch("script", "-G", "-F", "period").stdout.split()]
    assert len(set(periods)) > 1 and show().box("all")["weight"] == sum(periods)


def test_it_names_nothing_outside_itself(show, faults):
    page = show("-i", faults)
    assert not re.search(r"https?:|\b(src|href)=|url\(|@import", Path("flame.html").read_text())
    assert page.browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_mouse_points_and_zooms(show, faults):
    page = show("-i", faults)
    user, inlined = page.box("main > alpha")["colour"], page.box("alpha > through")["colour"]
    assert inlined[1] - user[1] > 10
    page.over("alpha > through > touch > poke").perform()
    assert re.match(r"pokeinlined · fault_paths · .*fault_paths\.cTotal[\d.]+%400400 samples", page.text("#tooltip"))
    page.over("main > beta").click().perform()
    assert page.box("main > beta")["share"] == 1 and not any("alpha" in path for path in page.boxes())
    assert page.box("main > beta > touch")["share"] == pytest.approx(200 / page.box("main > beta")["weight"])
    page.click("#clear-zoom")
    assert page.box("through > touch > poke")["weight"] == 400


def test_the_keyboard_does_the_same(show, faults):
    page = show("-i", faults)
    for _ in range(12):
        if not page.text("#status").startswith("alpha "):
            page.press(Keys.UP)
    page.press(Keys.RIGHT, Keys.ENTER)
    assert page.box("main > beta")["share"] == 1
    page.press(Keys.BACKSPACE)
    assert page.text("#clear-zoom") == "Zoom: main"
    page.press("f")
    assert page.box("beta > touch > poke")["weight"] == 280
    page.press(Keys.ESCAPE, "i")
    assert page.box("all > poke > touch > descend")["weight"] == 140
    light = page.find("body").value_of_css_property("background-color")
    page.press("d", "t", "?")
    assert page.find("body").value_of_css_property("background-color") != light
    assert page.find("#help").is_displayed() and not page.find("#functions").is_displayed()


def test_a_search_counts_each_sample_once(show, faults):
    page = show("-i", faults)
    plain, whole = page.box("main > beta > descend")["colour"], page.box("all")["weight"]
    page.press("/", "^(descend|poke)$")
    assert page.text("#matched") == f"{100 * 820 / whole:.2f}% matched in 2 functions"
    assert page.column("Total") == {"poke": 820, "descend": 140}
    assert page.box("main > beta > descend")["colour"] != plain
    page.press("(")
    assert page.text("#matched") == "Not a regular expression"


def test_the_table_sorts_and_leads_to_callers(show, faults):
    page = show("-i", faults, "--inverted")
    assert page.rows()[0]["Function"] == "poke"
    page.click_text("Function")
    names = [row["Function"] for row in page.rows()]
    assert names == sorted(names)
    page.click_text("Total")
    page.click_text("Total")
    totals = [int(row["Total"]) for row in page.rows()]
    assert totals == sorted(totals)
    page.click_text("Total")
    page.click_text("touch")
    assert page.text("#clear-focus") == "Callers of touch"
    assert [page.box(f"touch > {name}")["weight"] for name in ("through", "beta", "descend")] == [400, 280, 140]


def test_events_and_threads_can_be_chosen(perch, show, build):
    record_faults(perch, build("fault_paths.c", *FRAME_POINTERS), "perf.data", "-e", "minor-faults/period=7/u")
    page = show()
    page.click("#threads-label")
    page.click("#merge-threads")
    assert not any("work;er" in path for path in page.boxes())
    page.find("#thread-filter").send_keys("work")
    page.click_text("only")
    assert page.column("Self")["poke"] == 120 and page.text("#threads-label").startswith("1 of ")
    page.click("#event option:last-child")
    assert page.column("Self")["poke"] == 7 * page.column("Self samples")["poke"] == pytest.approx(120, abs=14)


def test_a_range_has_the_samples_of_its_time(perch, show, faults):
    page = show("-i", faults)
    timeline, times = page.find("#timeline"), perch("script", "-i", faults, "-G", "--ns", "-F", "time").stdout.split()
    times = [int(re.sub(r"\D", "", time)) for time in times]
    page.actions().move_to_element_with_offset(timeline, -400, 0).click_and_hold().move_by_offset(600, 0).release() \
        .perform()
    for keys in ((), (Keys.RIGHT,)):
        page.press(*keys)
        first, last, width = page.browser.execute_script(
            "return [...page.choices.range, page.profile.about.sliceWidth]")
        inside = sum(first <= (time - times[0]) // width <= last for time in times)
        assert page.text("#summary").startswith(f"{inside:,} · ") and inside < len(times)
    page.press(Keys.ESCAPE)
    assert page.box("all")["weight"] == len(times)


def test_the_verdict_on_cut_stacks_is_in_sight(show, build):
    page = show("-g", build("deep.c", *FRAME_POINTERS), 200, 100)
    assert page.find("#alert").is_displayed() and "record with --call-graph dwarf" in page.text("#alert")
    assert page.box("all > deep > [cut: kernel depth limit]")["share"] > 0.5


def test_hostile_names_stay_text(perch, show, build):
    page = show("-i", record_hostile(perch, build))
    name = "</script><script>document.title='owned'</script><!--;\"'&amp;]]>\\\x1b[31m\ufffd\uffff"
    page.over(f"main > {name}").click().perform()
    page.click("#threads-label")
    assert page.column("Total")[name] >= 400 and page.text("#clear-zoom") == f"Zoom: {name}"
    assert page.browser.title == "<img src=x>;\"\ufffd – flame graph"
    assert page.browser.find_elements("css selector", "img") == []


def test_merging_keeps_totals_exact_and_says_so(perch, show, build):
    record_faults(perch, build("many_paths.c", *FRAME_POINTERS), "perf.data")
    page = show()
    own, totals, size = page.column("Self"), page.column("Total"), Path("flame.html").stat().st_size
    assert not page.find("#merged").is_displayed() and own["touch"] == 4096
    page = show("--page-limit", f"{size - 10000}B")
    assert Path("flame.html").stat().st_size <= size - 10000
    assert page.find("#merged").is_displayed() and any("[merged] > touch" in path for path in page.boxes())
    assert (page.column("Self"), page.column("Total")) == (own, totals)


def test_a_comparison_shows_what_vanished(perch, show, build):
    record_two_builds(perch, build)
    page = show("--diff", "old.data", "-i", "new.data")
    assert page.column("Self before")["touch"] == page.column("Self after")["touch"] == 820
    changes = {row["Function"]: row["Total ±%"] for row in page.rows("text")}
    assert (changes["alpha"], changes["omega"]) == ("gone", "new") and "beta.isra.0" not in changes
    (red, _, blue), (new_red, _, new_blue) = page.box("main > alpha")["colour"], page.box("main > omega")["colour"]
    assert blue > red and new_red > new_blue
    page.click("#widths [value=before]")
    assert not any("omega" in path for path in page.boxes())


def test_wall_clock_time_is_both_events_and_a_threads_lifetime(perch, privileged, browser, show, build):
    done = perch("flame", "--wall", "--keep", "perf.data", build("waits.c", "-O0", "-pthread"))
    page = Page(browser, "flame.html")
    periods = perch("script", "-G", "-F", "period").stdout.split()
    assert page.box("all")["weight"] == sum(map(int, periods)) and page.text("#event") == "wall-clock time"
    lifetime = int(re.search(r"napper (\d+)", done.stdout)[1])
    assert page.box("all > napper")["weight"] == pytest.approx(lifetime, rel=0.05, abs=25e6)
    (red, _, blue), off_cpu = page.box("run > long_nap")["colour"], page.column("Off CPU")
    assert blue > red and off_cpu["long_nap"] > 295e6 and off_cpu["[runnable]"] > 200e6
    assert page.column("Total")["spin"] - off_cpu["spin"] == pytest.approx(300e6, rel=0.25)
    assert show().text("#event") in ("cpu-clockoffcpu-time", "offcpu-timecpu-clock")


@pytest.mark.parametrize("periods", [(100, 100), (100, 130)])
def test_the_page_the_picture_and_diff_agree_on_noise(perch, show, build, periods):
    """The counts lie on both sides of the threshold, for amounts and for shares."""
    sides = {"old.data": [100] * 6, "new.data": [round(count * 100 / periods[1]) for count in (
        (129, 130, 74, 73, 133, 260) if periods[1] == 100 else (131, 134, 72, 70, 100, 260))]}
    for (path, counts), period in zip(sides.items(), periods):
        shaped = Shaped(build("fault_paths.c", *FRAME_POINTERS))
        for name, count in zip(NAMES, counts):
            for _ in range(count):
                shaped.stack(name, period=period)
        shaped.write(path)
    lines = perch("diff", "-q", "-s", "sym", "-t", ",", "old.data", "new.data").stdout.splitlines()
    marks = {line.split("[.] ")[1].strip(): line.split(",")[4].strip() for line in lines}
    page, picture = show("--diff", "old.data", "-i", "new.data"), Picture(
        perch("flame", "--format", "svg", "-o", "-", "--diff", "old.data", "-i", "new.data").stdout)
    grey = {name for name in NAMES if picture.boxes[picture.path(name)][1].startswith("hsl(220,")}
    assert grey == {name for name in NAMES if marks[name] in ("~", "~count")}
    for mark in ("~count", "~share"):
        same = {row["Function"] for row in page.rows() if row["Self ±%"] == "0"}
        assert same == {name for name in NAMES if marks[name] in ("~", mark)} and 0 < len(same) < 5
        page.click("#as-shares")


def test_deep_stacks_and_many_threads_can_be_explored(show, build):
    shaped = Shaped(build("fault_paths.c", *FRAME_POINTERS))
    for i in range(10000):
        shaped.stack("work", "beta", tid=shaped.thread(f"pool{i}"))
    page = show("--no-inline", "-i", shaped.stack("main", *["descend"] * 8000, "touch", period=30000).write())
    assert page.column("Total") == {"main": 30000, "descend": 30000, "touch": 30000, "work": 10000, "beta": 10000}
    page.browser.execute_script("document.getElementById('scroller').scrollTop = 0")
    page.settle()
    graph = page.find("#graph")
    page.actions().move_to_element_with_offset(graph, -200, 27 - graph.size["height"] // 2).click().perform()
    assert page.text("#clear-zoom") == "Zoom: touch"
    page.press("i")
    page.click("#threads-label")
    page.find("#thread-filter").send_keys("pool9999")
    page.click_text("only")
    assert page.text("#threads-label") == "1 of 10,001 threads" and page.column("Self") == {"beta": 1}


def test_millions_of_boxes_are_not_all_made_and_a_zoom_finds_the_rest(show, build):
    shaped = Shaped(build("fault_paths.c", *FRAME_POINTERS))
    for i in range(1000):
        shaped.stack("main", *["descend"] * 2000, *(NAMES[i >> 2 * digit & 3] for digit in range(5)))
    page = show("--no-inline", "--inverted", "-i", shaped.write())
    assert page.browser.execute_script("return page.graph.rows.flat().length") < 200000
    page.press(*[Keys.DOWN] * 4, Keys.ENTER)
    assert page.browser.execute_script("return page.graph.rows.length") == len(["all", "placed", "main"]) + 2005


def test_a_range_splits_waits_however_far_apart(show, build):
    shaped = Shaped(build("fault_paths.c", *FRAME_POINTERS))
    shaped.stack("main", "alpha", period=2**62, time=2**64 - 2).stack("main", "beta", period=2**61, time=2**61 + 9)
    page = show("--wall", "-i", shaped.write(event="offcpu-time"))
    assert page.box("main > alpha")["share"] == pytest.approx(2 / 3)
    page.find("#timeline").send_keys(Keys.RIGHT)
    assert page.box("main > beta")["share"] == pytest.approx(1)
