"""Functions that share their code, since a linker or compiler found them identical."""
import re
from pathlib import Path

import pytest
from placed_samples import functions, names, places, run, sampled
from recorded import script_lines

SHARED = "busy | never_called [folded]"
LINKED = ("-fno-ipa-icf", "-ffunction-sections", "-Wl,--icf=all")
FOLDERS = {"gold": (*LINKED, "-fuse-ld=gold"), "lld": (*LINKED, "-fuse-ld=lld"), "gcc": ("-DLINKAGE=static",)}


def folded(build, folder, *flags, **how):
    return build("folded.c", "-O2", "-g", *FOLDERS[folder], *flags, **how)


@pytest.mark.parametrize("folder", FOLDERS)
def test_each_is_named_and_none_has_the_lines(perch, build, folder):
    binary = folded(build, folder)
    start, size = functions(binary)["busy"]
    assert functions(binary)["never_called"][0] == start
    recording = sampled(binary, range(start, start + size))
    assert set(names(perch, recording)[0]) == {SHARED}
    done = perch("script", "-i", recording, "--inline", "-F", "ip,sym,srcline")
    assert "inside_" not in done.stdout and "folded.c" not in done.stdout and "were folded" in done.stderr
    assert places(perch, sampled(binary, [functions(binary)["main"][0]]))[0][0][0][1].startswith("folded.c:")


@pytest.mark.parametrize("folder", FOLDERS)
def test_aliases_keep_the_choice_of_perf(perch, new_perf, build, folder):
    binary = folded(build, folder)
    recording = sampled(binary, [functions(binary)["allocate"][0]])
    assert names(perch, recording)[0] == names(new_perf, recording)[0] == ["allocate"]


def linked(*flags, **sources):
    for name, text in sources.items():
        Path(f"{name}.c").write_text("#define BODY(name) __attribute__((noinline)) void name(volatile long *n) "
                                     "{ while (*n) --*n; }\n" + text)
    run("gcc", "-O2", "-w", *flags, *(f"{name}.c" for name in sources), "-o", "program")
    return functions("program")


@pytest.mark.parametrize("flags", [(), ("-g",)])
def test_link_time_optimization_folds_global_functions(perch, flags):
    found = linked("-flto", *flags, a="BODY(busy)",
                   b="BODY(idle) int main(int c, long **v) { busy(v[0]); idle(v[1]); }")
    assert found["busy"] == found["idle"]
    assert names(perch, sampled("program", [found["busy"][0]]))[0] == ["busy | idle [folded]"]


@pytest.mark.parametrize("linkage, other", [("static", "_parse_header"), ("static", "__parse"), ("", "_parse_header")])
def test_a_name_that_contains_another_is_no_alias(perch, linkage, other):
    found = linked(*FOLDERS["lld"], a=f"{linkage} BODY(parse) {linkage} BODY({other}) "
                                      f"int main(int c, long **v) {{ parse(v[0]); {other}(v[1]); }}")
    assert names(perch, sampled("program", [found["parse"][0]]))[0] == [f"parse | {other} [folded]"]


@pytest.mark.parametrize("linkage, flags", [("static", ()), ("", ("-fuse-ld=gold",)), ("", ("-fuse-ld=lld",))])
def test_debug_information_tells_an_alias(perch, linkage, flags):
    found = linked("-g", *flags, a=f'{linkage} BODY(busy)\nvoid api(volatile long *) __attribute__((alias("busy")));',
                   b="void api(volatile long *); int main(int c, long **v) { api(v[0]); }")
    recording = sampled("program", [found["api"][0]])
    assert names(perch, recording)[0] in (["api"], ["busy"])
    assert places(perch, recording)[0][0][0][1] == "a.c:2"


@pytest.mark.parametrize("folder", ["gold", "lld"])
def test_functions_of_two_units_are_no_aliases(perch, folder):
    found = linked("-g", *FOLDERS[folder], "-fno-asynchronous-unwind-tables", a="BODY(busy)",
                   b="BODY(idle) int main(int c, long **v) { busy(v[0]); idle(v[1]); }")
    assert names(perch, sampled("program", [found["busy"][0]]))[0] == ["busy | idle [folded]"]


def test_many_are_counted(perch, build):
    binary = folded(build, "lld", "-DMANY")
    recording = sampled(binary, [functions(binary)["busy"][0]])
    assert names(perch, recording)[0] == ["busy | busy2 | spare_one | 2 more [folded]"]


def test_each_of_a_cxx_name_is_demangled(perch, build):
    binary = folded(build, "gold", compiler="g++")
    recording = sampled(binary, [functions(binary)["_Z4busyPVc"][0]])
    assert names(perch, recording)[0] == ["busy(char volatile*) | never_called(char volatile*) [folded]"]
    assert names(perch, recording, "--no-demangle")[0] == ["_Z4busyPVc | _Z12never_calledPVc [folded]"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_reader_of_a_recording_agrees(perch, build, tmp_path, folder):
    binary = tmp_path / "program"
    binary.hardlink_to(folded(build, folder))
    perch("record", "-e", "page-faults:u", "-c", "1", "--embed-lines", "-o", "r.data", binary)
    for wanted in "busy", "never_called", SHARED:
        assert len(script_lines(perch, "ip,sym", "-S", wanted)) == 8
        assert SHARED in perch("annotate", "-i", "r.data", "--stdio", wanted).stdout
    binary.unlink()
    for reader in ("report", "--stdio"), ("script",), ("export", "--format", "folded", "-o", "-"):
        text = perch(*reader, "-i", "r.data").stdout
        assert SHARED in text and "inside_" not in text


@pytest.mark.parametrize("folder, flags, compiler", [
    ("gold", (), "gcc"), ("gcc", (), "gcc"), ("lld", ("-gdwarf-4",), "gcc"), ("lld", (), "clang"), ("gold", (), "g++"),
])
def test_the_call_site_decides(perch, build, tmp_path, folder, flags, compiler):
    linking = [flag for flag in FOLDERS[folder] if compiler != "clang" or flag != "-fno-ipa-icf"]
    binary = tmp_path / "program"
    binary.hardlink_to(build("folded.c", "-O2", "-g", "-DBOTH", *linking, *flags, compiler=compiler))
    perch("record", "-e", "page-faults:u", "-c", "1", "--call-graph", "dwarf", "-o", "r.data", binary)
    assert "folded]" in perch("annotate", "-i", "r.data", "--stdio", "busy").stdout
    binary.unlink()
    perch("inject", "-i", "r.data", "-o", "copy.data")
    for path in "r.data", "copy.data":
        for stacks in (), ("-G",):
            text = perch("script", "-i", path, "-F", "ip,sym", *stacks).stdout
            assert [text.count(name) for name in ("busy", "never_called", "[folded]")] == [24, 16, 8]
    rows = perch("report", "-i", "r.data", "--stdio", "-n", "--no-children", "-g", "none", "-s", "sym").stdout
    found = re.findall(r"(\d+) +\[.\] (?:busy|never_called)", rows)
    assert found == ["16", "8", "8"]
