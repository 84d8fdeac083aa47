"""stat's three formats: perf's layout, and a schema that no name or locale can break."""
import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from stat_support import IPC, report, rows_of, stat, write_counts, write_totals


def shape(text):
    """The text with each number blanked out, at its width if it is in a column."""
    text = re.sub(r"(?m)(^| ) +([-+]?\d[\d.]*)", lambda number: "#" * len(number[0]), text)
    text = re.sub(r"  \( \+-.*%? \)| #+$", "", text, flags=re.M)
    return re.sub(r"\d+", "9", text).replace("(-", "(+")


LAYOUTS = ["", "-r 2", "-a", "-C 0", "-a -A", "-a --per-core", "-a --per-cache", "-a --per-cluster",
           "-a --per-die", "-a --per-socket", "-a --per-node", "-a -A -r 2", "-I 5000", "-I 5000 --summary",
           "-a -A -I 5000",
           "-a --per-core -I 5000", "-a --per-cache -I 5000", "-a --per-node -I 5000"]


@pytest.mark.parametrize("flags", ["-r 2 --table", *(f"{flags} {style}" for flags in LAYOUTS for style in ("", "-x,",
                                                                                                           "-j"))])
def test_the_layout_is_perfs(perch, new_perf, privileged, flags):
    line = ["stat", *flags.split(), "-e", "page-faults,dummy", "--log-fd", 1, "true"]
    theirs = new_perf(*line, status=None)
    if theirs.returncode or not theirs.stdout or "<not" in theirs.stdout:  # with -I, it may miss a short command
        pytest.skip(f"perf printed no counts: {theirs.stderr}")
    assert shape(perch(*line).stdout) == shape(theirs.stdout)


def test_the_default_events_and_their_metrics_are_the_old_perfs(perch, old_perf, privileged):
    def events(tool, *flags):
        lines = [line.split(",") for line in tool("stat", "-x,", *flags, "true").stderr.splitlines()]
        return [(line[1], line[2], bool(line[5])) for line in lines if line[2] and "stalled" not in line[2]]

    if not old_perf("--version").stdout.startswith("perf version 6.1."):
        pytest.skip("the system's perf is not 6.1")
    for flags in [], ["-a"], ["-d"], ["-ddd"]:
        assert events(perch, *flags) == events(old_perf, *flags)


def test_the_default_set_has_a_number_for_cpus_utilized(perch):
    text = perch("stat", "true").stderr
    assert re.search(r"msec task-clock\S* +# +\d\.\d{3} CPUs  CPUs_utilized", text) and "nan" not in text


def test_a_field_is_quoted_only_when_it_holds_the_separator(perch, privileged):
    name = "software/config=1,period=1000/"
    assert f',msec,"{name}",' in perch("stat", "-x,", "-e", name, "true").stderr
    assert f";msec;{name};" in perch("stat", "-x;", "-e", name, "true").stderr
    assert f"\tmsec\t{name}\t" in perch("stat", "-x", "\\t", "-e", name, "true").stderr


def test_names_stay_text(perch):
    name, thread = 'a"b,c\n\x1b[0m', 'x,"y"\n'
    path = write_counts([name], (1, [(0, -1, 5, 1, 1)]), threads=[(42, thread)])
    row, = report(perch, path, "--per-thread")
    assert (row["thread"], row["event"]) == (thread + "-42", name)
    fields, = csv.reader(perch("stat", "report", "-x,", "--per-thread", "-i", path).stderr.splitlines())
    assert fields == ['x,"y"?-42', "5", "", 'a"b,c??[0m', "1", "100.00", "", ""]
    assert "\x1b" not in perch("stat", "report", "--per-thread", "-i", path).stderr


def test_only_text_follows_the_locale(perch, tmp_path):
    if not shutil.which("localedef") or subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1",
                                                        tmp_path / "de_DE"],
                                                       capture_output=True).returncode:
        pytest.skip("the de_DE locale cannot be built")
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE", "ASAN_OPTIONS": "detect_leaks=0"}  # glibc leaks LOCPATH
    line = ["stat", "report", "-i", write_totals({"instructions": 1234567, "cycles": 1000000})]
    for style in "-x,", "-j":
        assert perch(*line, style, env=german).stderr == perch(*line, style).stderr
    assert re.search(rf" 1\.234\.567 .* 1,235 {IPC}", perch(*line, env=german).stderr)
    assert " 1234567 " in perch(*line, "--no-big-num", env=german).stderr


def test_a_further_metric_keeps_its_columns(perch):
    path = write_totals({"instructions": 8, "cycles": 4, "stalled-cycles-frontend": 2, "stalled-cycles-backend": 1})
    lines = perch("stat", "report", "-x,", "-i", path).stderr.splitlines()
    assert lines[:2] == [f"8,,instructions,1000000000,100.00,2.000,{IPC}",
                         ",,,,,0.250,stalled_cycles_per_instruction"]


def test_metric_only_is_a_table(perch):
    path = write_counts(["instructions", "cycles"], (9, [(0, 0, 6, 1, 1), (1, 0, 3, 1, 1), (0, 1, 5, 1, 1),
                                                         (1, 1, 0, 1, 1)]))
    line = ["stat", "report", "-i", path, "-A", "--metric-only"]
    assert perch(*line, "-x,").stderr == f"cpu,{IPC},\nCPU0,2.000,\nCPU1,,\n"
    assert rows_of(perch(*line, "-j").stderr) == [{"cpu": "0", IPC: "2.000000"}, {"cpu": "1"}]
    assert re.search(rf"cpu +{IPC} \nCPU0 +2\.000 \nCPU1 +\n", perch(*line).stderr)
    assert "no metric" in perch("stat", "--metric-only", "-e", "dummy", "true", status=1).stderr


def test_zero_counts_can_be_hidden(perch):
    assert len(stat(perch, "--hide-zero-events", "-e", "dummy,page-faults", "true")) == 1


def test_the_summary_of_csv_is_marked_unless_told_not_to(perch):
    line = ["stat", "-x,", "-I", 5000, "--summary", "-e", "dummy"]
    assert perch(*line, "true").stderr.splitlines()[-1].startswith("summary,0,,dummy")
    assert perch(*line, "--no-csv-summary", "true").stderr.splitlines()[-1].startswith("0,,dummy")


def test_intervals_can_clear_the_screen(perch):
    assert perch("stat", "-I", 5000, "--interval-clear", "-e", "dummy", "true").stderr.startswith("\x1b[H\x1b[2J#")


def test_output_goes_where_it_is_sent(perch):
    line = ["stat", "-x,", "-e", "dummy"]
    for flags, runs in ([], 1), (["--append"], 2), ([], 1):
        assert perch(*line, "-o", "counts", *flags, "true").stderr == ""
        assert Path("counts").read_text().count("# started on") == Path("counts").read_text().count("dummy") == runs
    assert "dummy" in perch(*line, "--log-fd", 1, "true").stdout
    for flags in ["--log-fd", 99], ["-o", "absent/counts"]:
        perch(*line, *flags, "touch", "ran", status=1)
        assert not Path("ran").exists()
    assert "No space" in perch(*line, "-o", "/dev/full", "true", status=1).stderr
