"""`annotate` never shows a source file that has changed since the build as the lines that ran."""
import os
import shutil
import time
from pathlib import Path

import pytest
from annotate_support import annotate
from placed_samples import functions, run, sampled
from recorded import wait_until

BUILT = "int work(int x)\n{\n\treturn x * 3; /* as built */\n}\nint main(int n) { return work(n); }\n"
EDITED = BUILT.replace("as built", "an edit!")
SOURCE = Path("w.c")


def compiled(*command, text=BUILT):
    SOURCE.write_text(text)
    run(*command, "-w", SOURCE.resolve(), "-o", "program")
    return sampled("program", [functions("program")["work"][0]])


def listing(perch, recording, *flags):
    """The source that is shown, and the caveats."""
    found, = annotate(perch, recording, *flags)
    return " ".join(found.source.values()), found.caveats


def backdate(path):
    os.utime(path, (1, 1))


def test_an_older_text_that_is_put_back_with_its_date(perch):
    recording = compiled("gcc", "-g")
    assert "as built" in listing(perch, recording)[0]
    SOURCE.write_text(EDITED)
    wait_until(lambda: backdate(SOURCE) or SOURCE.stat().st_ctime_ns > Path("program").stat().st_ctime_ns)
    shown, caveats = listing(perch, recording)
    assert "an edit" not in shown and "w.c:3" in shown and "inode changed" in caveats


@pytest.mark.parametrize("change", [lambda: SOURCE.chmod(0o664), lambda: os.link(SOURCE, "link") or os.unlink("link")])
def test_a_change_to_the_inode_alone_hides_nothing(perch, change):
    recording = compiled("gcc", "-g")
    wait_until(lambda: change() or SOURCE.stat().st_ctime_ns > Path("program").stat().st_ctime_ns)
    shown, caveats = listing(perch, recording)
    assert "as built" in shown and "newer" not in caveats


def test_a_checkout_and_a_rebuild_after_the_run(perch):
    recording = compiled("gcc", "-g")
    os.utime(recording, (time.time() - 100,) * 2)
    SOURCE.write_text(BUILT)
    run("gcc", "-g", "-w", SOURCE.resolve(), "-o", "program")
    shown, caveats = listing(perch, recording)
    assert "as built" in shown and "written after the recording" in caveats


@pytest.mark.parametrize("compiler", [["gcc", "-g"], ["clang", "-gdwarf-4"]])
@pytest.mark.parametrize("line", ["return value * 3;", "return 0;", "// a comment"])
def test_columns_show_an_edit_that_no_date_does(perch, compiler, line):
    recording = compiled(*compiler)
    SOURCE.write_text(BUILT.replace("return x * 3; /* as built */", line))
    os.replace(shutil.copy("program", "copy"), "program")
    os.utime(recording)
    shown, caveats = listing(perch, recording)
    assert line not in shown and "columns" in caveats
    assert line in listing(perch, recording, "--force")[0]


def test_an_edit_after_the_run_that_a_fresh_copy_of_the_binary_would_hide(perch):
    recording = compiled("gcc", "-g")
    os.utime(recording, (time.time() - 100,) * 2)
    SOURCE.write_text(EDITED)
    os.replace(shutil.copy("program", "copy"), "program")
    assert "written after the recording" in listing(perch, recording)[1]


@pytest.mark.parametrize("flags", [["-gdwarf-4"], ["-gdwarf-5"], ["-g", "-O1", "-fno-inline"]])
@pytest.mark.parametrize("prefix", [[], ["--prefix", "/"]])
def test_a_function_on_another_line_shows_an_edit_that_no_date_does(perch, flags, prefix):
    recording = compiled("gcc", *flags)
    SOURCE.write_text("/* an edit */\n" * 3 + BUILT)
    os.replace(shutil.copy("program", "copy"), "program")
    os.utime(recording)
    shown, caveats = listing(perch, recording, *prefix)
    assert "an edit" not in shown and "another line" in caveats
    assert "an edit" in listing(perch, recording, "--force")[0]


def test_a_function_that_a_macro_names_is_not_taken_for_an_edit(perch):
    text = "#define MAKE(a) int wo##a(int x) { return x; }\nint work(int);\nMAKE(rk) /* as built */\n" \
           "int main(int n)\n{\n\treturn work(n)\n\t\t+ 1;\n}\n"
    shown, caveats = listing(perch, compiled("gcc", "-g", text=text))
    assert "as built" in shown and not caveats


@pytest.mark.parametrize("size", [119, 120, 128, 1000])  # around the end of one of MD5's blocks
def test_a_checksum_decides_whatever_the_dates_say(perch, size):
    recording = compiled("clang", "-gdwarf-5", text=BUILT.ljust(size))
    os.utime(SOURCE, (time.time() + 100,) * 2)
    shown, caveats = listing(perch, recording)
    assert "as built" in shown and not caveats
    SOURCE.write_text(EDITED.ljust(size))
    backdate(SOURCE)
    shown, caveats = listing(perch, recording, "--force", "--prefix", "/")
    assert "an edit" not in shown and "checksum" in caveats
