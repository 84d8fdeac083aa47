"""Views show the names that people know, and time with a unit. Output for programs stays as perf's."""
import re
import shutil
from pathlib import Path

import pytest
from annotate_support import annotate
from placed_samples import BASE, Placed, clocked, functions, names, run, sampled
from report_support import EVERY_FAULT, cells, report
from terminal import Terminal

EXACT = {"getents": "__GI___getents", "take": "__libc_take", "begin": "begin@@LIB_2.34"}


@pytest.fixture
def library(build, tmp_path_factory):
    script = tmp_path_factory.getbasetemp() / "aliases.map"
    script.write_text("LIB_2.34 { global: getents; take; take64; __libc_take; begin; local: *; };")
    return build("aliases.c", "-O1", "-g", "-shared", "-fPIC", f"-Wl,--version-script={script}")


@pytest.fixture
def recording(library):
    return sampled(library, [functions(library)[name][0] for name in EXACT.values()])


def shown(perch, path, *flags):
    text = report(perch, path, "--no-children", "-g", "none", "-F", "sample,sym", *flags)
    return sorted(row[1].removeprefix("[.] ") for row in cells(text))


def test_views_have_the_known_name_and_script_has_perfs(perch, new_perf, recording):
    assert shown(perch, recording) == sorted(EXACT)
    assert shown(perch, recording, "--no-demangle") == sorted(EXACT.values())
    assert names(perch, recording)[0] == names(new_perf, recording)[0] == list(EXACT.values())


@pytest.mark.parametrize("known, typed", [(known, typed) for known in EXACT for typed in (known, EXACT[known])])
def test_filters_take_either_spelling(perch, recording, known, typed):
    assert shown(perch, recording, "-S", f"{typed},none") == [known]
    assert shown(perch, recording, "--symbol-filter", typed) == [known]
    assert names(perch, recording, "-S", typed)[0] == [EXACT[known]]
    assert [listing.name for listing in annotate(perch, recording, typed)] == [known]
    assert known in report(perch, recording, "-p", f"^{typed}$", "-F", "sample,parent", "-g", "none")


def test_an_inlined_function_has_its_known_name(perch, library):
    start, size = functions(library)[EXACT["begin"]]
    path = sampled(library, range(start, start + size))
    assert ";begin;getents" in perch("export", "--format", "folded", "--inline", "-i", path).stdout
    assert "__GI___getents (inlined)" in perch("script", "-i", path, "-F", "ip,sym").stdout


def test_the_c_library_has_the_names_of_its_manual(perch):
    libc = Path(run("gcc", "-print-file-name=libc.so.6").strip()).resolve()
    wanted = sorted("getdents64 malloc calloc free read write open lseek mmap puts printf fopen fork signal strtol "
                    "pthread_mutex_lock clock_gettime __libc_start_main".split())
    exported = {name.split("@@")[0]: place[0] for name, place in functions(libc, "-D").items()}
    assert shown(perch, sampled(libc, [exported[name] for name in wanted])) == wanted


def test_the_recording_carries_both_names(perch, build):
    Path("aliased.c").write_text("""static char pages[99 << 16];
        void __libc_touch(void) { for (int i = 0; i < 99; i++) pages[i << 16] = 1; }
        void touch(void) __attribute__((weak, alias("__libc_touch")));
        void ctouch(void) __attribute__((weak, alias("__libc_touch")));
        int main(void) { touch(); }""")
    program = Path(shutil.copy(build(Path("aliased.c").resolve()), "program")).resolve()
    perch("record", *EVERY_FAULT, "-o", "perf.data", program)
    program.unlink()
    assert shown(perch, "perf.data", "-S", "__libc_touch,none") == ["touch"]
    assert set(names(perch, "perf.data", "-S", "touch")[0]) == {"__libc_touch"}


def timed(library, count, path, config=0):
    """@count samples of 250 ms each."""
    event = clocked(type=1, config=config, period=250_000_000)
    return Placed(event).load(library).sample(*[functions(library)["take"][0]] * count, base=BASE).write(path)


def test_clock_totals_have_a_unit(perch, library):
    before, after = timed(library, 2, "before.data"), timed(library, 5, "after.data")
    assert "\n# Event count (approx.): 1250000000\n# Time (approx.): 1.25 s of cpu-clock" in report(perch, after)
    assert "(5 samples, 1.25 s of cpu-clock" in perch("flame", "-i", after).stderr
    assert re.search(r"before.data: 500 ms\n# Time of after.data: 1.25 s\n(?s:.*) take +\+750ms ",
                     perch("diff", before, after).stdout)
    assert re.search(r"take *\|\+750000000 *\|", perch("diff", "-t", "|", before, after).stdout)
    assert "# Time" not in report(perch, timed(library, 5, "faults.data", config=2))


def test_the_browser_gives_a_clocks_total_as_time(perch, library):
    with Terminal() as terminal:
        terminal.run(perch, "report", "-i", timed(library, 5, "perf.data"))
        assert "time 1.25 s" in terminal.wait("5 samples of cpu-clock")
