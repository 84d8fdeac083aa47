"""What all commands share: the parser, help, the pager, completions, and the name perf."""
import os
import pty
import re
import shutil
import subprocess

import pytest
from placed_samples import Placed
from support import ROOT, Tool

# Those whose every flag in perf is built or refused.
PERF_COMMANDS = "stat record report script top annotate diff inject list evlist".split()


@pytest.fixture
def commands(perch):
    return perch("--list-cmds").stdout.split()


def test_an_unknown_command_suggests_the_nearest(perch):
    assert "did you mean 'version'" in perch("verison", status=1).stderr


@pytest.mark.parametrize("typed, meant", [("--call-grpah", "--call-graph"), ("--no-inheirt", "--no-inherit"),
                                          ("--ouput=x", "--output")])
def test_an_unknown_flag_suggests_the_nearest(perch, typed, meant):
    assert f"did you mean {meant}?" in perch("record", typed, "true", status=129).stderr


@pytest.mark.parametrize("spelling", ["-x;", "-x ;", "--field-separator ;", "--field-separator=;", "--field-sep=;",
                                      "-x, -x;", "-ix;"])
def test_a_value_may_be_spelled_in_many_ways(perch, spelling):
    assert ";;page-faults" in perch("stat", *spelling.split(), "-e", "page-faults", "true").stderr


def test_options_end_at_the_first_operand(perch):
    assert perch("stat", "-e", "page-faults", "echo", "-x", "--help").stdout == "-x --help\n"


def test_no_command_lets_an_error_drive_the_terminal_or_pass_for_two(perch, commands):
    for command in commands:
        said = perch(command, "--x\x1b[2J\x9b\x07\nperch: forged", status=129).stderr
        assert "--x?[2J????perch: forged" in said and said.count("\n") == 1


@pytest.mark.parametrize("line", ["report", "script", "annotate", "flame -o -", "export --format folded -o -"])
def test_nor_a_warning(perch, line):
    recording = Placed().map("/absent\x1b[2J\nperch: forged", 4096, 4096).sample(4096).write()
    said = perch(*line.split(), "-i", recording, "-v").stderr
    assert re.search(r"warning: .*absent\?\[2J\?perch: forged", said)
    assert not re.search(r"\x1b|^perch: forged", said, re.M)


@pytest.mark.parametrize("line", ["help stat record", "help --refused stat", "completion bash zsh"])
def test_no_word_is_ignored(perch, line):
    assert perch(*line.split(), status=129).stdout == ""


def test_a_failed_write_is_an_error(perch):
    with open("/dev/full", "w") as full:
        assert "No space left" in perch("help", stdout=full, status=1).stderr


def test_as_perf_it_gives_perfs_version_and_its_own(perch, tmp_path):
    (tmp_path / "perf").symlink_to(perch.path)
    as_perf = Tool(tmp_path / "perf")
    own = perch("--version").stdout.split()[2]
    assert as_perf("--version").stdout == f"perf version 7.3.0 (perch {own})\n"
    features = as_perf("version", "--build-options").stdout
    for name in ("zstd", "aio", "libtraceevent"):
        assert f" {name}: [ on  ]" in features
    assert " bpf: [ OFF ]" in features
    assert "record" in as_perf("--help").stdout


def test_help_opens_with_examples(perch, commands):
    for command in commands:
        text = perch(command, "--help").stdout
        assert text == perch("help", command).stdout
        assert re.search(rf"^  \S.*perch {command}\b|^  perch {command}\b", text.split("\nusage:")[0], re.M), text


def test_man_pages_have_every_flag_and_no_roff_warning(perch, commands, tmp_path):
    if not shutil.which("man"):
        pytest.skip("man is not installed")
    for command in commands:
        (tmp_path / "page.1").write_text(perch("help", "--man", command).stdout)
        shown = subprocess.run(["man", "--warnings", "-l", "page.1"], capture_output=True, text=True, check=True,
                               env={**os.environ, "MANWIDTH": "300", "LC_ALL": "C"})
        assert not shown.stderr
        assert set(re.findall(r"--[\w-]+", perch("help", command).stdout)) <= set(re.findall(r"--[\w-]+", shown.stdout))


def test_the_page_of_refusals_is_true(perch):
    page = (ROOT / "docs/refused.md").read_text()
    assert page == perch("help", "--refused").stdout
    for section in page.split("\n## ")[1:]:
        command = section.split()[0]
        for name in re.findall(r"^\| `(?:-., )?([^`]+)`", section, re.M):
            words = [name] if command == "Commands" else [command, name]
            assert "is not supported; " in perch(*words, status=None).stderr, words


def test_every_command_of_perf_is_there_or_refused(perch, new_perf, commands):
    for command in set(new_perf("--list-cmds").stdout.split()) - set(commands):
        assert "is not supported; " in perch(command, status=1).stderr


@pytest.mark.parametrize("command", PERF_COMMANDS)
def test_every_flag_of_perf_is_built_or_refused(perch, new_perf, command):
    usage = new_perf(command, "-h", status=None)
    flags = re.findall(r"^    (?:(-\w)(?:, |\b)|    )(--[\w-]+)?", usage.stdout + usage.stderr, re.M)
    section = re.search(rf"^## {command}\n(.*?)(?=^## |\Z)", perch("help", "--refused").stdout, re.M | re.S)
    ours = re.findall(r"^(?:\| `|  )(?:(-\w)(?:, |\b)|    |)(--[\w-]+)?",
                      perch("help", command).stdout + (section[1] if section else ""), re.M)

    def spellings(pairs):
        return {word.replace("--no-", "--") for pair in pairs for word in pair if word}

    assert len(spellings(flags)) > 5
    assert spellings(flags) - spellings(ours) == set()


def test_options_may_follow_operands_but_not_a_command(perch, build):
    perch("record", "-e", "cpu-clock:u", "-o", "a.data", build("deep.c", "-O2"), 1, 50)
    hottest = re.search(r"\[\.\] (\S+)", perch("report", "-i", "a.data", "--stdio").stdout)[1]
    for command, operand, *flags in (("annotate", hottest, "-i", "a.data", "--skip-missing"),
                                     ("report", hottest, "-i", "a.data", "--stdio"), ("list", "sw", "--json"),
                                     ("help", "record", "--man"), ("test", "format-parser", "-j")):
        assert perch(command, operand, *flags).stdout == perch(command, *flags, operand).stdout != ""
    assert "no sampled function" not in perch("report", hottest, "-i", "a.data").stderr
    assert "no sampled function has 'absent'" in perch("report", "absent", "-i", "a.data").stderr
    assert "cannot open recording '-q'" in perch("diff", "--", "a.data", "-q", status=1).stderr
    assert perch("stat", "-e", "cpu-clock:u", "echo", "a", "-v").stdout == "a -v\n"


def test_a_recording_is_not_taken_for_a_function(perch):
    for name in ("perf.data", "other.data"):
        perch("record", "-e", "cpu-clock:u", "-o", name, "true")
    for command in ("report", "annotate", "export", "evlist"):
        assert "'other.data' is a recording; name it with -i" in perch(command, "other.data", status=129).stderr


def on_a_terminal(perch, *args, **env):
    ours, theirs = pty.openpty()
    child = perch.start(*args, stdout=theirs, stderr=theirs, env={"TERM": "xterm", **env})
    os.close(theirs)
    text = b""
    try:
        while chunk := os.read(ours, 65536):
            text += chunk
    except OSError:  # the other end has closed
        pass
    os.close(ours)
    assert child.wait() == 0
    return text.decode()


def test_the_pager_and_colour_are_for_terminals_only(perch, build):
    pager = {"PERF_PAGER": "sed 's/^/paged:/'"}
    perch("record", "-e", "cpu-clock:u", "-o", "perf.data", build("deep.c", "-O2"), 1, 50)
    for command in (["help"], ["report", "--stdio"], ["script"], ["list", "sw"]):
        assert "paged:" in on_a_terminal(perch, *command, **pager), command
        assert "paged:" not in on_a_terminal(perch, "--no-pager", *command, **pager)
        assert not re.search("paged:|\x1b", perch(*command, env=pager).stdout)
    assert "\x1b[31m" in on_a_terminal(perch, "report", "--stdio", **pager)
    assert not re.search(r"\x1b\[[\d;]*m", on_a_terminal(perch, "report", "--stdio", NO_COLOR="1", **pager))


def test_a_missing_pager_loses_no_text(perch):
    text = on_a_terminal(perch, "help", "record", PERF_PAGER="no-such-pager -R")
    assert "no-such-pager" in text and "--call-graph" in text


def test_warnings_wait_until_the_pager_has_ended(perch, build):
    perch("record", "-e", "cpu-clock:u", "--call-graph", "dwarf,64", "-o", "perf.data", build("deep.c", "-O2"), 9, 50)
    text = on_a_terminal(perch, "script", PERF_PAGER="cat >/dev/null; echo the pager ends")
    assert text.index("the pager ends") < text.index("stacks are cut")


@pytest.fixture
def shell_env(perch):
    return {**os.environ, "PATH": f"{os.path.dirname(perch.path)}:{os.environ['PATH']}"}


@pytest.mark.parametrize("line, piece, offered", [
    ("perch rec", "rec", "record"), ("perch record --call-g", "--call-g", "--call-graph"),
    ("perch stat -e page-f", "page-f", "page-faults"), ("perch stat -e cs,task-c", "cs,task-c", "cs,task-clock"),
    ("perch export --format sp", "sp", "speedscope"), ("perch record --call-graph d", "d", "dwarf"),
])
def test_bash_and_fish_complete_commands_flags_and_events(shell_env, line, piece, offered):
    script = (f"source <(perch completion bash); COMP_LINE='{line}' COMP_POINT={len(line)} COMP_WORDS=({line});"
              f"COMP_CWORD={len(line.split()) - 1}; _perch perch '{piece}'; echo ${{COMPREPLY[@]}}")
    assert offered in subprocess.check_output(["bash", "-c", script], text=True, env=shell_env).split()
    if shutil.which("fish") and "," not in line:
        script = f"perch completion fish | source; complete -C '{line}'"
        assert offered in subprocess.check_output(["fish", "-Nc", script], text=True, env=shell_env).split()


def test_zsh_completes_flags_and_events(perch, shell_env, tmp_path):
    if not shutil.which("zsh"):
        pytest.skip("zsh is not installed")
    (tmp_path / "_perch").write_text(perch("completion", "zsh").stdout)
    script = """zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell "fpath=($PWD \\$fpath); autoload compinit; compinit -uD"
        zpty -w shell $'echo ready$((1+1))'; zpty -r shell line '*ready2*'
        zpty -w shell $'perch sta\\t--field-sep\\t, -e page-fau\\t\\C-aecho got$((1+1)) '
        zpty -r shell line '*got2*\n'; echo $line"""
    shown = subprocess.run(["zsh", "-fc", script], text=True, env={**shell_env, "TERM": "xterm"}, timeout=120,
                           capture_output=True).stdout
    assert "got2 perch stat --field-separator=, -e page-faults" in shown
