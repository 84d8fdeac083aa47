"""perch flame's page, driven in Chromium, against known counts and against report."""
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from flame_browser import ALT, Keys, Page
from flame_support import (HOSTILE_FUNCTION, Picture, own_samples, rebuilt, record_faults, record_hostile,
                           record_two_builds)
from perf_file import LOST
from report_support import FRAME_POINTERS, cells, report
from shaped_samples import NAMES, Shaped

NEW = "operator new(unsigned long)"


@pytest.fixture
def show(perch, browser):
    def open_page(*args, **how):
        perch("flame", *args)
        return Page(browser, "flame.html", **how)

    yield open_page
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def faults(perch, build, tmp_path_factory):
    return record_faults(perch, build("fault_paths.c", *FRAME_POINTERS), tmp_path_factory.mktemp("made") / "perf.data")


@pytest.fixture
def shaped(build):
    return Shaped(build("fault_paths.c", *FRAME_POINTERS))


def renamed(build, **names):
    """For a recording in which the functions of fault_paths have other names."""
    renames = {old.encode(): new if isinstance(new, bytes) else new.encode() for old, new in names.items()}
    return Shaped(build("fault_paths.c", *FRAME_POINTERS), rebuilt(build, b"renamed", renames))


def write_runs(build, before, after):
    """Each has how many samples of a millisecond the first of NAMES get. Gives flame's arguments."""
    for path, counts in ("old.data", before), ("new.data", after):
        run = Shaped(build("fault_paths.c", *FRAME_POINTERS))
        for name, count in zip(NAMES, counts):
            for _ in range(count):
                run.stack("main", name, period=10**6)
        run.write(path)
    return "--diff", "old.data", "-i", "new.data"


def trend(box):
    red, _, blue = box["colour"]
    return "more" if red - blue > 20 else "less" if blue - red > 20 else "same"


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
    assert page.ask("return performance.getEntriesByType('resource')") == []


def test_the_mouse_points_and_zooms(show, faults):
    page = show("-i", faults)
    user, inlined = page.box("main > alpha")["colour"], page.box("alpha > through")["colour"]
    assert inlined[1] - user[1] > 10
    page.hover("alpha > through > touch > poke")
    assert re.match(r"pokeinlined · fault_paths · .*fault_paths\.cTotal[\d.]+%400400 samples", page.text("#tooltip"))
    page.click_box("main > beta")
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
    assert page.shows("#help") and not page.shows("#functions")


def test_a_search_counts_each_sample_once(show, faults):
    page = show("-i", faults)
    plain, whole = page.box("main > beta > descend")["colour"], page.box("all")["weight"]
    page.press("/", "^(descend|poke)$")
    assert page.text("#matched") == f"{100 * 820 / whole:.2f}% matched in 2 functions, by regular expression"
    assert page.column("Total") == {"poke": 820, "descend": 140}
    assert page.box("main > beta > descend")["colour"] != plain
    page.press("(")
    assert page.text("#matched") == "No match, and not a regular expression"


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
    page = show("--show", "page-faults")
    page.click("#threads-label")
    page.click("#merge-threads")
    assert not any("work;er" in path for path in page.boxes())
    page.click("#thread-filter")
    page.press("work")
    page.click_text("only")
    assert page.column("Self")["poke"] == 120 and page.text("#threads-label").startswith("1 of ")
    page.choose("#event", Keys.END)
    count = perch("script", "-G", "-c", "work;er", "-F", "event").stdout.count("minor-faults")
    assert sum(page.column("Self").values()) == 7 * sum(page.column("Self samples").values()) == 7 * count > 0


def test_a_range_has_the_samples_of_its_time(perch, show, faults):
    page = show("-i", faults)
    times = perch("script", "-i", faults, "-G", "--ns", "-F", "time").stdout.split()
    times = [int(re.sub(r"\D", "", time)) for time in times]
    page.drag(page.spot("#timeline", 0.2), page.spot("#timeline", 0.6))
    for keys in ((), (Keys.RIGHT,)):
        page.press(*keys)
        first, last, width = page.ask("return [...page.choices.range, page.profile.about.sliceWidth]")
        inside = sum(first <= (time - times[0]) // width <= last for time in times)
        assert page.text("#summary").startswith(f"{inside:,} · ") and inside < len(times)
    page.press(Keys.ESCAPE)
    assert page.box("all")["weight"] == len(times)


def test_the_warning_of_cut_stacks_is_in_sight(show, build):
    page = show("-g", build("deep.c", *FRAME_POINTERS), 200, 100)
    assert page.shows("#cuts") and "record with --call-graph dwarf" in page.text("#cuts")
    page.wheel_down()
    assert page.box("all > deep > [cut: kernel depth limit]")["share"] > 0.5


def test_hostile_names_stay_text(perch, show, build):
    page = show("-i", record_hostile(perch, build))
    name = "</script><script>document.title='owned'</script><!--;\"'&amp;]]>\\\x1b[31m\ufffd\uffff"
    page.click_box(f"main > {name}")
    page.click("#threads-label")
    assert page.column("Total")[name] >= 400 and page.text("#clear-zoom") == f"Zoom: {name}"
    assert page.browser.title == "<img src=x>;\"\ufffd – flame graph"
    assert page.browser.find_elements("css selector", "img") == []


def test_merging_keeps_totals_exact_and_says_so(perch, show, build):
    record_faults(perch, build("many_paths.c", *FRAME_POINTERS), "perf.data")
    page = show()
    own, totals, size = page.column("Self"), page.column("Total"), Path("flame.html").stat().st_size
    assert not page.shows("#merged") and own["touch"] == 4096
    page = show("--page-limit", f"{size - 10000}B")
    assert Path("flame.html").stat().st_size <= size - 10000
    assert page.shows("#merged") and any("[merged] > touch" in path for path in page.boxes())
    assert (page.column("Self"), page.column("Total")) == (own, totals)
    page.click_text("left")
    page.hover("left")
    assert page.tooltip()["Total"][0].startswith("≥ ")


def test_a_comparison_shows_what_vanished(perch, show, build):
    record_two_builds(perch, build)
    page = show("--diff", "old.data", "-i", "new.data")
    assert page.column("Self before")["touch"] == page.column("Self after")["touch"] == 820
    changes = {row["Function"]: row["Total ±%"] for row in page.rows("text")}
    assert (changes["alpha"], changes["omega"]) == ("gone", "new") and "beta.isra.0" not in changes
    (red, _, blue), (new_red, _, new_blue) = page.box("main > alpha")["colour"], page.box("main > omega")["colour"]
    assert blue > red and new_red > new_blue
    page.choose("#widths", Keys.END)
    assert not any("omega" in path for path in page.boxes())


def test_wall_clock_time_has_on_and_off_cpu_side_by_side(perch, privileged, show, build):
    perch("flame", "--wall", "-e", "cpu-clock", "--keep", "perf.data", build("waits.c", "-O0", "-pthread"))
    sums = {"cpu-clock": 0, "offcpu-time": 0}
    for period, event in re.findall(r"(\d+) +([\w-]+):", perch("script", "-G", "-F", "period,event").stdout):
        sums[event] += int(period)
    page = show("--wall")
    assert page.text("#event") == "wall-clock time" and page.browser.title == "waits – wall-clock flame graph"
    assert re.fullmatch(r"[\d.]+ m?s · [\d.]+ ms on CPU · [\d.]+ m?s off CPU", page.text("#summary"))
    assert page.shows("//th[.='Total on CPU']") and page.shows("//th[.='Total off CPU']")
    while page.shows("#more-rows"):
        page.click("#more-rows")
    assert [sum(page.column(f"Self {side} CPU").values()) for side in ("on", "off")] == list(sums.values())
    assert all(int(row["Total"]) == int(row["Total on CPU"]) + int(row["Total off CPU"]) for row in page.rows())
    page.click_text("long_nap")
    page.hover("long_nap")
    assert [text.split()[-2] for text in page.tooltip()["Total"][2:]] == ["on", "off"]
    assert show().text("#event") in ("cpu-clockoffcpu-time", "offcpu-timecpu-clock")


def test_time_off_the_cpu_is_blue(show, shaped):
    page = show("--wall", "-i", shaped.stack("main", "alpha", period=500).write(event="offcpu-time"))
    assert trend(page.box("main > alpha")) == "less" and page.row("alpha")["Total off CPU"] == "500 ns"


@pytest.mark.parametrize("periods", [(100, 100), (100, 130)])
def test_the_page_the_picture_and_diff_agree_on_noise(perch, show, build, periods):
    """The counts lie on both sides of the threshold, for amounts and for shares."""
    sides = {"old.data": [100] * 6, "new.data": [round(count * 100 / periods[1]) for count in (
        (129, 130, 74, 73, 133, 260) if periods[1] == 100 else (131, 134, 72, 70, 100, 260))]}
    for (path, counts), period in zip(sides.items(), periods):
        shaped = Shaped(build("fault_paths.c", *FRAME_POINTERS))
        for name, count in zip(NAMES, counts):
            for _ in range(count):
                shaped.stack(name, name, period=period)
        shaped.write(path)
    lines = perch("diff", "-q", "-s", "sym", "-t", ",", "old.data", "new.data").stdout.splitlines()
    marks = {re.search(r"\[\.] (\w+)", line)[1]: line.split(",")[-1].strip() for line in lines}
    page, picture = show("--diff", "old.data", "-i", "new.data"), Picture(
        perch("flame", "--format", "svg", "-o", "-", "--diff", "old.data", "-i", "new.data").stdout)
    grey = {name for name in NAMES if picture.boxes[picture.path(f"{name} > {name}")][1].startswith("hsl(220,")}
    assert grey == {name for name in NAMES if marks[name] in ("~", "~count")}
    for mark in ("~count", "~share"):
        same = {name for name in NAMES if trend(page.box(f"{name} > {name}")) == "same"}
        assert same == {name for name in NAMES if marks[name] in ("~", mark)} and 0 < len(same) < 5
        page.click("#as-shares")


def test_deep_stacks_and_many_threads_can_be_explored(show, shaped):
    for i in range(10000):
        shaped.stack("work", "beta", tid=shaped.thread(f"pool{i}"))
    page = show("--no-inline", "-i", shaped.stack("main", *["descend"] * 8000, "touch", period=30000).write())
    assert page.column("Total") == {"main": 30000, "descend": 30000, "touch": 30000, "work": 10000, "beta": 10000}
    page.click_box("descend > touch")
    assert page.text("#clear-zoom") == "Zoom: touch"
    page.press("i")
    page.click("#threads-label")
    page.click("#thread-filter")
    page.press("pool9999")
    page.click_text("only")
    assert page.text("#threads-label") == "1 of 10,001 threads" and page.column("Self") == {"beta": 1}


def test_millions_of_boxes_are_not_all_made_and_a_zoom_finds_the_rest(show, shaped):
    for i in range(1000):
        shaped.stack("main", *["descend"] * 2000, *(NAMES[i >> 2 * digit & 3] for digit in range(5)))
    page = show("--no-inline", "--inverted", "-i", shaped.write())
    assert page.ask("return page.graph.rows.flat().length") < 200000
    page.press(*[Keys.DOWN] * 4, Keys.ENTER)
    assert page.ask("return page.graph.rows.length") == len(["all", "placed", "main"]) + 2005


def test_a_range_splits_waits_however_far_apart(show, shaped):
    shaped.stack("main", "alpha", period=2**62, time=2**64 - 2).stack("main", "beta", period=2**61, time=2**61 + 9)
    page = show("--wall", "-i", shaped.write(event="offcpu-time"))
    assert page.box("main > alpha")["share"] == pytest.approx(2 / 3)
    page.click("#timeline")
    page.press(Keys.RIGHT)
    assert page.box("main > beta")["share"] == pytest.approx(1)


def test_the_mouse_reaches_fields_menus_and_text(show, faults):
    page = show("-i", faults)
    page.click("#search")
    assert page.has_focus("#search")
    page.choose("#event", Keys.HOME)
    page.click("#threads-label")
    assert page.shows("#thread-list")
    page.click("#health-label")
    assert page.shows("#health") and not page.shows("#thread-list")
    page.click("#title", times=2)
    assert page.ask("return String(getSelection())") == "fault_paths" and not page.shows("#health")
    page.drag(page.spot("//bdi[.='poke']", 0.05), page.spot("//bdi[.='poke']", 0.95))
    assert page.ask("return String(getSelection())") == "poke" and not page.shows("#clear-focus")


def view_of(page):
    return ([page.text(part) for part in ("#summary", "#threads-label", "#view")], page.rows(),
            page.find("#search").get_property("value"), {path: box["weight"] for path, box in page.boxes().items()})


def test_the_view_is_in_the_address_and_back_undoes_a_step(browser, show, shaped):
    worker = shaped.thread("work&er #1")
    for _ in range(50):
        shaped.stack("main", "alpha", "touch").stack("main", "beta", "touch").stack("work", "beta", "touch", tid=worker)
    page = show("--no-inline", "-i", shaped.write())
    views = []
    for step in (lambda: page.click_box("main > beta"), lambda: page.search("touch"),
                 lambda: (page.click("#threads-label"), page.click(".thread:last-child input"), page.click("#title")),
                 lambda: page.drag(page.spot("#timeline", 0.2), page.spot("#timeline", 0.6)),
                 lambda: page.click("#invert"), lambda: page.click_text("touch"), lambda: page.click_text("Function")):
        views.append(view_of(page))
        step()
    last, address = view_of(page), browser.current_url
    assert all(view != following for view, following in zip(views[:-1], views[1:]))
    page.travel("refresh")
    assert view_of(page) == last
    for view in reversed(views):
        page.travel("back")
        assert view_of(page) == view
    page.travel("forward")
    assert view_of(page) == views[1]
    assert view_of(Page(browser, "flame.html", address[address.index("#"):])) == last


def test_an_address_means_the_same_in_a_page_that_was_made_again(browser, show, build):
    long_name = "std::vector<" + "int, " * 30 + "int>::push_back"
    first, second = (renamed(build, beta=long_name) for _ in range(2))
    page = show("--no-inline", "-i", first.stack("main", "alpha").stack("main", "beta", "touch").write())
    page.click_box(f"{long_name} > touch")
    second.stack("work", "descend").stack("main", "beta", "touch", period=7)
    page = show("--no-inline", "-i", second.write(), fragment="#" + browser.current_url.partition("#")[2])
    assert page.box(f"main > {long_name} > touch") | {"weight": 7, "share": 1} == page.box("touch")
    assert not page.shows("#unknown")


@pytest.mark.parametrize("parameter", ["zoom", "focus", "only", "event", "from", "search", "sort", "widths"])
def test_what_an_address_holds_stays_text(show, faults, parameter):
    text = "<img src=x onerror=alert(1)>"
    page = show("-i", faults, fragment=f"#{parameter}={quote(text)}&%ff=%")
    assert page.browser.find_elements("css selector", "img") == [] and page.box("through > touch")["weight"] == 400
    assert (text in page.text("#unknown")) == page.shows("#unknown") == (parameter not in ("search", "sort", "widths"))


def test_a_name_can_be_copied_by_key_and_by_button(show, build):
    hostile = HOSTILE_FUNCTION[:40].decode()
    shaped = renamed(build, alpha=NEW, beta=hostile).stack("main", "alpha", "touch").stack("main", "beta", "work")
    page = show("--no-inline", "-i", shaped.write())

    def copies(name):
        pasted = page.clipboard()
        page.press(Keys.ESCAPE)
        return pasted == name

    page.hover(NEW)
    page.press("c")
    assert page.text("#copy") == "Copied" and copies(NEW)
    page.hover("touch")
    page.press("c", holding=Keys.CONTROL)
    assert copies("touch")
    page.click_box(hostile)
    page.hover("all")  # on the way to the button
    page.click("#copy")
    assert copies(hostile)
    page.point_at(page.spot("//bdi[.='main']"))
    page.click("//td[.='main']/button")
    assert not page.shows("#clear-focus") and copies("main")


def test_a_focused_recursive_function_has_the_self_of_its_row(show, shaped):
    shaped.stack("main", "descend", period=10).stack("main", "descend", "descend", period=20)
    shaped.stack("main", "descend", "beta", "descend", period=30).stack("main", "descend", "beta", period=5)
    shaped.stack("main", "descend", "descend", "touch", period=15).stack("main", "descend", "touch", period=10)
    page = show("--no-inline", "-i", shaped.stack("main", "alpha", period=10).write())
    page.click_box("main > descend", modifiers=ALT)
    assert {path: box["weight"] for path, box in page.boxes().items()} == {
        "descend": 90, "descend > beta": 5, "descend > touch": 25}
    for _ in "callees", "callers":
        page.point_at(page.boxes()["descend"]["spot"])
        assert {label: cells[0] for label, cells in page.tooltip().items()} == {"Total": "90.00%", "Self": "60.00%"}
        assert page.row("descend")["Self %"] == "60.00%"
        page.press("i")


def test_runs_of_different_lengths_are_compared_by_share_and_by_amount(show, build):
    page = show(*write_runs(build, (200, 200, 200, 200, 200), (600, 600, 300, 600, 900)))
    assert [trend(page.box(name)) for name in NAMES[:5]] == ["same", "same", "less", "same", "more"]
    names = [row["Function"] for row in page.rows()]
    assert (names[0], names[-1]) == ("work", "descend") and "Change in share" in page.text("#legend")
    figures = ["200,000,000", "300,000,000", "+100,000,000", "20.00% → 10.00%", "−10.00 pt"]
    row = page.row("descend")
    assert [row[f"Self {end}"] for end in ("before", "after", "change", "share", "share change")] == figures
    page.hover("descend")
    assert set(figures[2:]) < set(page.tooltip()["Self"])
    page.click("#as-shares")
    assert {trend(page.box(name)) for name in NAMES[:5]} == {"more"}


def test_a_comparison_lists_the_largest_growth_first_and_names_first(show, build):
    page = show(*write_runs(build, (900, 100, 100, 100), (100, 300, 100, 150)))
    assert [row["Function"] for row in page.rows()] == ["beta", "touch", "main", "descend", "alpha"]
    for width in 1024, 1600:
        page.resize(width)
        name, *figures = page.ask("""return [...document.querySelector("#rows tr").cells].map(cell => {
            const {left, right} = cell.getBoundingClientRect();
            return [left, right, cell.scrollWidth - cell.clientWidth];
        })""")
        assert page.text("#rows td") == "beta" and name[0] == 0 and name[1] >= 240
        assert all(right <= width and not overflow for _, right, overflow in figures)


def test_all_threads_of_a_name_are_chosen_at_once(browser, show, shaped):
    tids = [shaped.thread("sort") for _ in range(4000)]
    for tid in tids:
        shaped.stack("main", "alpha", tid=tid, period=2 if tid == tids[7] else 1)
    page = show("--no-inline", "-i", shaped.stack("main", "beta", tid=shaped.thread("sorter")).write())
    page.click("#threads-label")
    assert page.text(".thread").startswith("sort4,000 threads4,001")
    page.click(".thread .only")
    assert page.column("Self") == {"alpha": 4001} and browser.current_url.endswith("#only=sort")
    page.click(".thread input")
    page.click(".thread:last-child input")
    assert page.column("Self") == {"beta": 1}
    page.click(".opener")
    page.click(".member input")
    assert page.column("Self") == {"alpha": 2, "beta": 1} and page.find(".thread input").get_property("indeterminate")
    page.travel("refresh")
    assert page.text("#threads-label") == "2 of 4,001 threads"
    page.click("#threads-label")
    page.click("#thread-filter")
    page.press(f"/{tids[3999]}")
    page.click("#only-threads")
    assert page.column("Self") == {"alpha": 1}


def test_the_banner_on_cut_stacks_has_the_graphs_share(show, shaped):
    """By count, 40% are cut."""
    whole = shaped.thread("whole")
    for i in range(100):
        shaped.stack("alpha", period=6) if i < 40 else shaped.stack("main", "beta", tid=whole if i < 90 else None)
    page = show("--no-inline", "-i", shaped.write())
    assert page.text("#cuts").startswith("80.00% of the graph") and not page.shows("#alert")
    assert page.box("[cut: no frame pointers]")["share"] == pytest.approx(0.8)
    page.click("#mark-cuts")
    assert page.text("#matched").startswith("80.00% matched")
    page.click("#threads-label")
    page.click(".thread .only")
    assert page.text("#cuts").startswith("96.00% of the graph")
    page.click(".thread:last-child .only")
    assert not page.shows("#cuts")


@pytest.mark.parametrize("lost, has_banner", [(1, False), (500, True)])
def test_only_a_notable_warning_has_a_banner_and_it_can_be_closed(show, shaped, lost, has_banner):
    shaped.random_stacks(3000, 2).add(LOST, lost=lost)
    page = show("--wall", "-i", shaped.write(event="offcpu-time"))
    assert "samples were lost" in page.text("#warnings") and page.shows("#alert") == has_banner
    if has_banner:
        page.click("#alert .close")
        page.press("i")
        assert not page.shows("#alert") and page.text("#health-label") == "1 warning"


def test_a_double_click_does_what_a_click_does(show, shaped):
    shaped.stack("main", "alpha", *["descend"] * 5, "touch", "work").stack("main", *["beta"] * 20, period=3)
    page = show("--no-inline", "-i", shaped.write())
    page.click_box("alpha > descend > descend > descend", times=2)
    assert page.browser.current_url.endswith("zoom=alpha" + "&zoom=descend" * 3)
    page.click_text("alpha", times=2)
    assert page.text("#clear-focus") == "Callees of alpha"
    page.click_box("touch", times=2)
    page.click_box("touch > work", times=2, modifiers=ALT)
    assert page.text("#clear-focus") == "Callees of work"


@pytest.fixture
def deep(shaped):
    """Most of the time is 150 calls down, and the rest far from it."""
    shaped.stack("main", *["descend"] * 150, "touch", period=900).stack("main", "beta", period=60)
    return shaped.stack("main", *["descend"] * 300, "beta", period=40)


def test_a_deep_profile_opens_on_where_the_time_is(show, deep):
    page = show("--no-inline", "-i", deep.write())
    assert "touch" in page.names_in_sight() and "main" not in page.names_in_sight()
    page.resize(900, 550)
    assert "touch" in page.names_in_sight() and re.fullmatch(r"Rows 1\d\d–1\d\d of 304", page.text("#rows-in-sight"))
    page.wheel_down()
    page.press("t", "s")
    assert "all" in page.names_in_sight()


def test_the_next_and_previous_match_come_into_sight(show, deep):
    page = show("--no-inline", "-i", deep.write())
    page.search("beta")
    assert page.box("beta")["weight"] == 60
    for act, number, weight in (
            (lambda: page.press(Keys.ENTER), 1, 60), (lambda: page.click("#next-match"), 2, 40),
            (lambda: page.press("n"), 1, 60), (lambda: page.press("N"), 2, 40),
            (lambda: page.click("#previous-match"), 1, 60),
            (lambda: (page.click("#search"), page.press(Keys.ENTER, holding=Keys.SHIFT)), 2, 40)):
        act()
        assert page.text("#match-number") == f"{number} of 2"
        assert page.box("beta")["weight"] == weight == int(page.tooltip()["Total"][1])


@pytest.mark.parametrize("view", ["", "inverted=1", "merged=1", "focus=descend", "focus=touch&inverted=1",
                                  "zoom=placed&zoom=main&zoom=beta"])
def test_the_next_match_finds_what_is_too_narrow_to_draw(show, shaped, view):
    shaped.stack("main", "descend", "touch", period=10**6).stack("main", "beta", period=10**6)
    shaped.stack("main", "descend", "alpha", "descend", "work", "touch", period=3)
    page = show("--no-inline", "-i", shaped.write(), fragment="#search=work&" + view)
    assert "work" not in page.names_in_sight()
    page.press("n")
    assert page.box("work")["share"] > 0.04 and page.text("#status").startswith("work ")


def test_the_keys_show_what_the_mouse_does(show, faults):
    page = show("-i", faults)
    unmarked = page.box("all")["edge"]
    page.click("#timeline")
    page.press(Keys.TAB)
    assert page.has_focus("#graph:focus-visible") and page.box("all")["edge"] != unmarked
    assert page.find("#scroller").value_of_css_property("box-shadow") != "none"
    marked = page.box("all")["edge"]
    page.press(*[Keys.UP] * 20)
    by_keys = page.tooltip(), page.text("#status")
    assert by_keys[0]["Self"][1] == "400" and re.fullmatch(r"poke Total .* \(400\) · Self .* \(400\)", by_keys[1])
    page.press("s")
    assert page.box("through > touch > poke")["edge"] == marked
    page.hover("all")
    page.hover("through > touch > poke")
    assert (page.tooltip(), page.text("#status")) == by_keys
    page.click_text("Object")
    page.press(Keys.TAB, Keys.DOWN)
    row = page.rows("text")[1]
    assert page.has_focus("#rows tr:nth-child(2):focus-visible") and f"Self {row['Self %']}" in page.text("#status")


def test_a_name_matches_as_it_is_typed(show, build):
    names = {"alpha": NEW, "beta": "operator*(a&)", "descend": "operator[]", "touch": "(*T).Get", "work": "operator"}
    shaped = renamed(build, **names)
    for name in names:
        shaped.stack("main", name)
    page = show("--no-inline", "-i", shaped.write())
    for text, found in ((NEW, "alpha"), (" operator new(un", "alpha"), ("operator*", "beta"), ("[]", "descend"),
                        ("(*t).", "touch"), ("^operator$|Get", "work touch"), ("Operator", "")):
        page.search(text)
        assert set(page.column("Self")) == {names[name] for name in found.split()}
