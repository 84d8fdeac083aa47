"""stat --compare."""
import re
import resource
from pathlib import Path

import pytest
from stat_support import rows_of, stat


def compare(perch, *args, **options):
    """By command's position, then by event."""
    rows = stat(perch, "--compare", *args, **options)
    commands = list(dict.fromkeys(row["command"] for row in rows))
    return [{row["event"]: row for row in rows if row["command"] == command} for command in commands]


def test_commands_take_turns_after_a_warm_up(perch):
    first, _, _ = compare(perch, "-n", "-r", 3, "printf a >> order", "printf b >> order", "printf c >> order")
    assert Path("order").read_text() == "abc" * 4 and first["wall-time"]["runs"] == 3


def test_exact_counts_give_exact_changes(perch, counted, getppid):
    line = ["-r", 2, "-e", getppid, f"{counted} calls=200", f"{counted} calls=250", f"{counted} calls=100 calls=100"]
    first, more, same = (rows[getppid] for rows in compare(perch, *line))
    assert (first["mean"], first["stddev"], "change" in first) == (200, 0, False)
    assert (more["change-percent"], more["margin-percent"], more["significant"]) == (25, 0, True)
    assert (same["change"], same["significant"]) == (0, False)
    text = perch("stat", "--compare", *line).stderr
    assert re.findall(f"{getppid} .*   (\\S.*)", text)[1:] == ["+25.00% +- 0.00%", "no significant difference"]


def test_the_interval_is_welchs(perch, counted, getppid):
    """The first value of each is the warm-up's. Only the second varies, so there are 2 degrees of freedom."""
    for name, calls in ("a", [999, 20, 20, 20]), ("b", [999, 20, 30, 40]):
        Path(name).write_text("".join(f"{count}\n" for count in calls))
    commands = [f"read n < {name}; sed -i 1d {name}; exec {counted} calls=$n" for name in "ab"]
    first, second = (rows[getppid] for rows in compare(perch, "-r", 3, "-e", getppid, *commands))
    assert (first["stddev"], second["stddev"], second["change"], second["significant"]) == (0, 10, 10, False)
    assert second["margin"] == pytest.approx(4.303 * 10 / 3**.5, abs=.01)


@pytest.mark.parametrize("before, after, limit, status", [
    (100, 110, "9.9", 1), (100, 110, "10%", 0), (100, 50, "0", 0), (100, 100, "0", 0), (0, 1, "1000", 1),
])
def test_the_gate_fails_on_a_rise_above_its_limit(perch, counted, getppid, before, after, limit, status):
    done = perch("stat", "--compare", "-r", 2, "-e", getppid, "--fail-above", f"{getppid}={limit}",
                 f"{counted} calls={before}", f"{counted} calls={after}", status=status)
    assert "wall-time" in done.stderr and ("above the limit" in done.stderr) == bool(status)


def test_a_gate_on_what_was_not_counted_fails(perch):
    done = perch("stat", "--compare", "-r", 2, "-e", "dummy,software/config=999,name=absent/", "--fail-above",
                 "absent=5",
                 "true", "true", status=1)
    assert "absent was not counted" in done.stderr


def test_peak_memory_is_the_commands_own(perch, build):
    program = build("counted.c", "-O1", "-static", "-pthread")
    small, large = (rows["peak-memory"] for rows in compare(perch, "-n", "-r", 3, program, f"{program} pages=5000"))
    assert small["mean"] < 1024 and large["change"] == pytest.approx(5000 * resource.getpagesize() / 1024, rel=.05)
    perch("stat", "--compare", "-n", "-r", 3, "--fail-above", "peak-memory=50", program, f"{program} pages=5000",
          status=1)


def test_a_command_gets_its_words_and_environment(perch):
    Path("script").write_text('echo "$1/$2/$GREETING"\n')
    Path("script").chmod(0o755)
    done = perch("stat", "--compare", "-n", "-r", 2, " ./script a  b", "true", env={"GREETING": "hello"})
    assert done.stdout == "a/b/hello\n" * 3


@pytest.mark.parametrize("args, status, complaint", [
    (["true", "exit 3"], 1, "'exit 3' failed with status 3"),
    (["true", " "], 1, "empty"),
    (["true"], 129, "two or more commands"),
    (["-r", 1, "true", "true"], 129, "two or more runs"),
    (["-I", 10, "true", "true"], 129, "-I"),
    (["--fail-above", "cylces=1", "true", "true"], 129, "not measured"),
    (["--fail-above", "wall-time", "true", "true"], 129, "EVENT=PERCENT"),
])
def test_what_cannot_be_compared_is_refused(perch, args, status, complaint):
    assert complaint in perch("stat", "--compare", *args, status=status).stderr


def test_the_percentage_has_the_interval_of_a_ratio(perch, counted, getppid):
    def run(before, after, *flags):
        for name, calls in ("a", before), ("b", after):
            Path(name).write_text("".join(f"{count}\n" for count in [0, *calls]))
        commands = [f"read n < {name}; sed -i 1d {name}; exec {counted} calls=$n" for name in "ab"]
        return perch("stat", "--compare", *flags, "-r", 3, "-e", getppid, *commands).stderr

    first, fall = (row for row in rows_of(run([900, 1000, 1100], [20, 20, 20], "-j")) if row["event"] == getppid)
    percent = 100 * fall["mean"] / first["mean"]
    assert fall["change-percent"] == pytest.approx(percent - 100)
    assert fall["margin-percent"] == pytest.approx(percent * 4.303 * 100 / first["mean"] / 3**.5, abs=.001)
    assert "   +990.00 +- 22.36\n" in run([1, 10, 19], [1000, 1000, 1000])


@pytest.mark.parametrize("gate, status", [("faults", 1), ("page-faults:u", 1), ("faults:k", 129)])
def test_a_gate_takes_an_alias_and_needs_no_modifiers(perch, counted, gate, status):
    done = perch("stat", "--compare", "-r", 3, "-e", "page-faults:u", "--fail-above", f"{gate}=50", counted,
                 f"{counted} pages=2000", status=status)
    assert ("above the limit" if status == 1 else "not measured") in done.stderr
