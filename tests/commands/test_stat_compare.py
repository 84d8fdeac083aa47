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


def test_peak_memory_is_the_commands_own(perch, build):
    program = build("counted.c", "-O1", "-static", "-pthread")
    small, large = (rows["peak-memory"] for rows in compare(perch, "-n", "-r", 3, program, f"{program} pages=5000"))
    assert small["mean"] < 1024 and large["change"] == pytest.approx(5000 * resource.getpagesize() / 1024, rel=.05)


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
