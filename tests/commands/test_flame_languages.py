"""The colours of languages, and the switch that hides the interpreter, in flame's page."""
import colorsys
import itertools
import math
from collections import Counter

import pytest
from flame_browser import ALT, Page
from flame_support import SVG, Picture
from mixed_samples import MISSING, Mixed, java, javascript, python
from report_support import FRAME_POINTERS

HIDE, BUTTON = "--hide-interpreter", "#hide-interpreter"
RUN, PARSE = python("Job.run").name, python("parse").name
LANGUAGES = "python", "java", "javascript", "go"


@pytest.fixture
def show(perch, browser):
    def open_page(*args, **how):
        perch("flame", "-i", "mixed.data", "--no-inline", *args)
        return Page(browser, "flame.html", **how)

    yield open_page
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def stacks(page, side="weight"):
    """Each stack of the tree that is shown, with its own weight."""
    sums = Counter()
    for names, weight in page.ask("""
            const {functions, functionOf, parentOf} = page.profile;
            const names = node => parentOf[node] ? [...names(parentOf[node]), functions[functionOf[node]].name] : [];
            return [...parentOf.keys()].map(node => [names(node), page.selected.self.at(node)[arguments[0]]]);
            """, side):
        sums[tuple(names)] += weight
    return +sums


def is_pressed(page):
    return page.find(BUTTON).get_attribute("aria-pressed") == "true"


@pytest.mark.parametrize("flags", [(), (HIDE,)])
def test_the_switch_hides_what_the_flag_does_and_is_in_the_address(show, usual, flags):
    page, hidden = show(*flags), bool(flags)
    assert is_pressed(page) == hidden and stacks(page) == usual.expected(hidden)
    page.click(BUTTON)
    for way, hidden in ("refresh", not flags), ("back", bool(flags)):
        page.travel(way)
        assert is_pressed(page) == hidden and stacks(page) == usual.expected(hidden)
        assert page.box("all")["weight"] == 1450 and page.column("Self").get(PARSE, 0) == 500 * hidden


def test_the_zoom_and_the_focus_stay_unless_they_are_hidden(show, usual):
    page = show()
    page.click_box(f"beta > {PARSE}")
    page.press("h")
    assert page.box(f"placed > {RUN} > {PARSE}")["share"] == 1 and page.box(PARSE)["weight"] == 500
    page.press("h")
    assert page.box(f"alpha > {PARSE}")["share"] == 1
    page.travel("back")
    assert is_pressed(page) and page.box(PARSE)["share"] == 1
    page.click_box(RUN, modifiers=ALT)
    page.press("h")
    assert page.box(f"{RUN} > alpha")["weight"] == 400
    page.click_box(f"{RUN} > alpha", modifiers=ALT)
    page.press("h")
    assert page.box("all")["weight"] == 1450


def test_search_and_inversion_follow_the_switch(show, usual):
    page = show(fragment="#inverted=1&search=descend")
    assert page.text("#matched").startswith(f"{350 / 14.5:.2f}% matched")
    page.press("h")
    assert page.text("#matched").startswith(f"{150 / 14.5:.2f}% matched")
    assert page.box(f"all > {PARSE} > {RUN}")["weight"] == 500


def test_a_comparison_hides_the_interpreters_function_but_not_its_namesake(show, usual, build):
    base = Mixed(build("fault_paths.c", *FRAME_POINTERS)).random_stacks(50, 3)
    page = show("--diff", base.write("base.data"))
    for hidden in False, True:
        assert stacks(page) == usual.expected(hidden) and stacks(page, "otherWeight") == base.expected(hidden)
        page.press("h")


def test_figures_stay_exact_when_callers_are_merged(show, mixed):
    mixed.random_stacks(3000, 12).write()
    page, own, total = show("--page-limit", "1K", fragment="#hide-interpreter=1"), Counter(), Counter()
    for names, period in mixed.expected(hidden=True).items():
        own[names[-1]] += period
        total.update(dict.fromkeys(names, period))
    assert page.shows("#merged") and page.column("Self") == own
    for name, weight in page.column("Total").items():
        assert weight == total[name] or name in ("[merged]", "alpha", "touch")  # the last two are in both binaries


def test_with_nothing_to_hide_there_is_no_switch(show, mixed):
    mixed.stack("vm:main", "vm:touch").stack("main", python("f"), "touch").write()
    page = show(fragment="#hide-interpreter=1")
    page.press("h")
    assert not page.shows(BUTTON) and stacks(page) == mixed.expected()


def test_the_flag_decides_what_a_filter_by_function_admits(show, usual):
    page = show(HIDE, "--symbols", PARSE)
    assert stacks(page) == {(RUN, PARSE): 500} and not page.shows(BUTTON)


def test_a_stack_with_two_gaps_is_one_cut_stack(show, mixed):
    mixed.stack("main", MISSING, python("f"), MISSING._replace(name="other"), "touch").stack("main", "touch").write()
    assert show().text("#cuts").startswith("50.00% of the graph is in cut stacks")


def linear(hue, saturation, lightness):
    return [part / 12.92 if part <= .04045 else ((part + .055) / 1.055)**2.4
            for part in colorsys.hls_to_rgb(hue / 360, lightness / 100, saturation / 100)]


def luminance(colour):
    return sum(weight * part for weight, part in zip((.2126, .7152, .0722), linear(*colour)))


def test_each_language_has_a_colour_of_its_own_on_which_text_is_legible(show, usual):
    """4.5 is WCAG's least contrast for small text. A function's shade moves the lightness by up to 4."""
    page = show()
    assert page.text("#legend") == "userPythonJavaJavaScriptcut stack"
    calls = python("Job.run"), java("Worker.loop"), javascript("render")
    for theme, label in (2, (24, 10, 10)), (3, (0, 0, 100)):
        drawn = [page.box(name)["colour"] for name in ("placed > main", *(call.name for call in calls))]
        assert all(math.dist(*pair) > 60 for pair in itertools.combinations(drawn, 2))
        paints = {paint[0]: paint[theme] for paint in page.ask("return page.profile.about.paints")}
        for (hue, saturation, lightness), shade in itertools.product(map(paints.get, LANGUAGES), (-4, 4)):
            darker, lighter = sorted(map(luminance, [label, (hue, saturation, lightness + shade)]))
            assert (lighter + .05) / (darker + .05) >= 4.5
        page.press("d")


def test_a_narrow_box_keeps_the_functions_own_name_in_the_page_and_the_picture(perch, show, mixed):
    """The picture is 1,180 pixels wide, and has 7 for each character."""
    cases = [(python("Job.run"), 20, "Job.run:jobs.py"), (python("Job.stop"), 10, "Job.stop"),
             (python("Job.<locals>.step"), 7, "step"), (javascript("renderAll"), 6, "rende…"),
             (java("Worker.loop"), 15, "Worker.loop"), (java("Worker.take(a.B)"), 10, "take(a.B)")]
    for call, room, _ in cases:
        mixed.stack(call, "touch", period=7 * room + 7)
    mixed.stack("main", period=1180 - sum(period for _, period in mixed.samples)).write()
    picture = Picture(perch("flame", "-i", "mixed.data", "--format", "svg", "-o", "-").stdout)
    assert {label for *_, label in cases} <= {text.text for text in picture.root.iter(SVG + "text")}
    page = show()
    for call, room, label in cases:
        assert page.ask("return shorten(page.profile.functions.find(fn => fn.name === arguments[0]), arguments[1])",
                        call.name, room) == label
