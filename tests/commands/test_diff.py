"""perch diff, against known counts and perf."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from flame_support import own_samples, record_hostile
from report_support import EVERY_FAULT, body

NAMES = ("first", "second", "third", "fourth")
OURS = ("-S", ",".join(NAMES), "--percentage", "relative")


@pytest.fixture(scope="module")
def program(build):
    return build("chosen_faults.c", "-O0", "-g", "-static")


@pytest.fixture(scope="module")
def record(perch, program, tmp_path_factory):
    def run(*counts, flags=EVERY_FAULT, binary=program):
        path = tmp_path_factory.mktemp("recorded") / "r.data"
        one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
        subprocess.run([*map(str, one_cpu), *perch.command("record", "-q", "-m", "512", *flags, "-o", path, binary,
                                                           *counts)], check=True, env=perch.environment())
        return path
    return run


@pytest.fixture(scope="module")
def before(record):
    return record(500, 300, 200, 0)


@pytest.fixture(scope="module")
def after(record):
    return record(400, 1500, 0, 100)


def table(tool, *args):
    """The rows in order, by their last column: each maps headings to cells."""
    text = tool("diff", "-t", "|", *args).stdout
    headings = [word.strip("# ") for word in next(line for line in text.splitlines() if "|" in line).split("|")]
    rows = [dict(zip(headings, (cell.strip() for cell in line.split("|")), strict=True)) for line in body(text)]
    last_key = [word for word in headings if not word.startswith(("Change", "Noise"))][-1]
    return {row[last_key].removeprefix("[.] "): row for row in rows}


def columns(rows, *headings):
    return [(name, *(row[heading] for heading in headings)) for name, row in rows.items()]


def test_changes_are_exact_and_include_what_vanished_and_appeared(perch, before, after):
    assert columns(table(perch, *OURS, before, after), "Baseline", "Delta Abs", "Change", "Change %", "Noise") == [
        ("second", "30.00", "+45.00%", "+1200", "+400.0%", ""),
        ("first", "50.00", "-30.00%", "-100", "-20.0%", ""),
        ("third", "20.00", "-20.00%", "-200", "gone", ""),
        ("fourth", "", "+5.00%", "+100", "new", "")]
    assert "2000 in 2000 samples (+100.0%)" in perch("diff", *OURS, before, after).stdout


@pytest.mark.parametrize("method, heading, expected, formula", [
    ("delta", "Delta", [("second", "+45.00%"), ("fourth", "+5.00%"), ("third", "-20.00%"), ("first", "-30.00%")],
     "(1500 * 100 / 2000) - (300 * 100 / 1000)"),
    ("ratio", "Ratio", [("second", "5.000000"), ("first", "0.800000"), ("third", "0.000000"), ("fourth", "N/A")],
     "1500 / 300"),
    ("wdiff:2,3", "Weighted diff", [("second", "3900"), ("fourth", "300"), ("first", "200"), ("third", "-400")],
     "(1500 * 3) - (300 * 2)")])
def test_each_method_computes_and_sorts(perch, before, after, method, heading, expected, formula):
    rows = table(perch, *OURS, before, after, "-F", "-c", method)
    assert columns(rows, heading) == expected
    assert rows["second"]["Formula"] == formula


def test_order_and_baseline_only(perch, before, after):
    assert tuple(table(perch, *OURS, "-o", "0", before, after)) == NAMES
    assert list(table(perch, *OURS, "-b", before, after)) == ["second", "first"]


def test_several_recordings(perch, record, before, after):
    rows = table(perch, *OURS, "-o", "2", "-c", "wdiff:1,1", before, after, record(510, 290, 0, 0))
    assert columns(rows, "Change/1", "Change/2") == [
        ("first", "-100", "+10"), ("second", "+1200", "-10"), ("third", "-200", "-200"), ("fourth", "+100", "")]


def test_totals_equal_reports(perch, before, after):
    rows = table(perch, "-p", "-s", "sym", before, after)
    for path, heading in ((before, "Base period"), (after, "Period")):
        assert {name: int(count) for name, count in columns(rows, heading)
                if int(count) and not name.startswith("0x")} == own_samples(perch, path)


def test_noise_is_marked(perch, record):
    tenth = ("-e", "page-faults:u", "-c", "10")
    base = record(2000, 2000, 2000, 0, flags=tenth)
    assert dict(columns(table(perch, *OURS, base, record(2100, 3000, 900, 30, flags=tenth)), "Noise")) == {
        "first": "~", "second": "", "third": "", "fourth": "~"}
    assert dict(columns(table(perch, *OURS, base, record(4000, 6000, 2000, 0, flags=tenth)), "Noise")) == {
        "first": "~share", "second": "", "third": "~count"}
    assert "within noise" in perch("diff", base, base).stdout


def test_functions_match_across_a_rebuild(perch, build, record, before):
    rebuilt = Path("chosen_faults").absolute()
    subprocess.run(["objcopy", "--redefine-sym", "first=first.constprop.0", "--redefine-sym", "third=second.part.1",
                    build("chosen_faults.c", "-O0", "-pie", "-fPIE"), rebuilt], check=True)
    rows = table(perch, before, record(450, 100, 230, 0, binary=rebuilt))
    assert [rows[name]["Change"] for name in NAMES[:3]] == ["-50", "+30", "-200"]
    rows = table(perch, "-S", "first", before, record(450, 0, 0, 0, binary=rebuilt))
    assert columns(rows, "Change") == [("first", "-50")]


@pytest.mark.parametrize("flags", [[], ["-v"]], ids=["names", "paths"])
def test_a_program_matches_its_build_of_another_name(perch, program, record, before, flags):
    other = record(500, 350, 200, 0, binary=shutil.copy(program, Path("renamed").absolute()))
    rows = table(perch, *flags, before, other)
    assert [rows[name]["Change"] for name in NAMES[:3]] == ["+0", "+50", "+0"]
    assert re.search("renamed' of .* is compared with", perch("diff", *flags, before, other).stderr)


def test_programs_with_other_functions_stay_apart(perch, counted, record, before):
    other = record("pages=300", binary=counted)
    assert "is compared with" not in perch("diff", before, other).stderr
    assert table(perch, before, other)["first"]["Change %"] == "gone"


def test_code_with_no_name_matches_by_offset_only_in_one_build(perch, build, record):
    def stripped(level, *counts):
        Path(level).mkdir(exist_ok=True)
        binary = shutil.copy(build("chosen_faults.c", f"-{level}", "-s"), Path(level).absolute())
        return record(*counts, binary=binary)

    def changes(*paths):
        rows = table(perch, "-d", "chosen_faults", *paths)
        return {name: int(row["Change"]) for name, row in rows.items() if abs(int(row["Change"])) > 20}

    base = stripped("O0", 500, 300, 0, 0)
    assert sorted(changes(base, stripped("O0", 400, 500, 0, 0)).values()) == [-100, 200]
    assert changes(base, stripped("Og", 400, 500, 0, 0)) == {"[unknown]": pytest.approx(100, abs=20)}


def test_events_pair_by_name_and_none_is_dropped_in_silence(perch, record, before):
    both = record(7, flags=("-e", "minor-faults:u", *EVERY_FAULT))
    for files in ((before, both), (both, before)):
        done = perch("diff", *files)
        assert re.findall(r"# Event '(.*)'", done.stdout) == ["page-faults:u"]
        assert re.search("'minor-faults:u' of .* is not compared", done.stderr)
    assert perch("diff", both, both).stdout.count("# Event '") == 2
    minor = record(7, flags=("-e", "minor-faults:u", "-c", "1"))
    assert "common event" in perch("diff", before, minor, status=1).stderr
    assert "may not count the same" in perch("diff", before, record(7, flags=("-e", "faults:u", "-c", "1"))).stderr


def test_each_recording_has_its_own_time_range(perch, before, after):
    def start_of_second(path):
        lines = perch("script", "-i", path, "-F", "time,ip,sym", "--ns").stdout.splitlines()
        return next(line.split(":")[0].strip() for line in lines if line.endswith(" second"))

    rows = table(perch, "-p", "--time", f"{start_of_second(before)},:", before, after)
    assert (rows["first"]["Base period"], rows["first"]["Period"], rows["second"]["Change"]) == ("0", "400", "+1200")
    assert "first" not in table(perch, "--time", f"{start_of_second(before)},:{start_of_second(after)},", before, after)


def test_the_usual_files(perch, before, after):
    shutil.copy(before, "perf.data.old")
    shutil.copy(after, "perf.data")
    assert table(perch)["second"]["Change"] == table(perch, after)["second"]["Change"] == "+1200"


def test_hostile_names_stay_text(perch, build):
    path = record_hostile(perch, build)
    text = perch("diff", "-s", "comm,dso,parent", "-t", ";", path, path).stdout
    assert {line.count(";") for line in body(text)} == {7} and "<img src=x>." in text


@pytest.mark.parametrize("flags, said", [
    (["-c", "wdiff"], "wdiff:W1,W2"), (["-c", "cycles"], "not supported"), (["-c", "sum"], "not 'sum'"),
    (["-o", "2"], "from 0 to 1"), (["-t", "."], "not a dot"), (["-s", "period"], "cannot be matched"),
    (["--time", "1,2:3,4:5,6"], "more ranges"), (["--stream"], "--stream is not supported")])
def test_mistakes_are_named(perch, before, after, flags, said):
    assert said in perch("diff", *flags, before, after, status=129).stderr


@pytest.mark.parametrize("count, flags", [
    (2, ""), (2, "-c delta -p"), (2, "-c ratio -F -p"), (2, "-c wdiff:2,3 -F"), (2, "-o 0"), (2, "-q"), (2, "-s dso"),
    (2, "-t , -p -F"), (2, "-t , -c ratio"), (2, "-t , -c wdiff:1,2"), (2, "-s comm,dso,sym -d chosen_faults"),
    (3, ""), (3, "-o 2 -c delta"), (3, "-c ratio -F -p"), (3, "-t , -p")])
def test_without_the_changes_it_is_perfs_text(perch, new_perf, perfs_files, flags, count):
    def lines(tool, *more):
        """Without the start-up code, whose ties fall in any order."""
        text = tool("diff", *flags.split(), *more, *perfs_files[:count]).stdout
        return [line for line in text.splitlines()
                if line.startswith("#") or "[.]" not in line or line.endswith(NAMES)]

    assert lines(perch, "--no-changes", "--no-demangle") == lines(new_perf)  # names set the last width


@pytest.fixture(scope="module")
def perfs_files(record):
    return [record(500, 300, 200, 50), record(200, 900, 260, 80), record(100, 120, 140, 160)]
