"""Inline frames and source lines, against llvm-symbolizer."""
import functools
import http.server
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from placed_samples import build_id, functions, places, run, sampled
from support import PROGRAMS


def addresses_of(binary, pattern=r"leaf|work|main|total|Local"):
    found = [at for name, (start, size) in functions(binary).items() if re.search(pattern, name)
             for at in range(start, start + min(size, 400), 3)]
    assert found
    return found


def truth(binary, addresses):
    """Not with --basenames, which leaves whole the absolute names that clang puts in DWARF 5."""
    text = run("llvm-symbolizer", "--obj", binary, "--no-demangle", "--output-style=GNU", "--addresses", "--inlines",
               input="\n".join(map(hex, addresses)))
    return [re.findall(r"(.*)\n(?:.*/)?(\S+).*\n", part) for part in re.split(r"^0x\w+\n", text, flags=re.M)[1:]]


def comparable(stacks):
    """The outermost name is the symbol table's, and line 0 is no line."""
    return [[(name if i < len(stack) - 1 else None, line if re.search(r":[1-9]", line) else None)
             for i, (name, line) in enumerate(stack)] for stack in stacks]


def check(perch, binary, reference=None, pattern=r"leaf|work|main|total|Local", **options):
    """reference is the same code with debug information that llvm-symbolizer can read."""
    addresses = addresses_of(reference or binary, pattern)
    expected = comparable(truth(reference or binary, addresses))
    assert max(map(len, expected)) > 1
    found, errors = places(perch, sampled(binary, addresses), "--no-demangle", **options)
    assert comparable(found) == expected
    return errors


@pytest.fixture
def program(build):
    return build("inlines.c", "-O2", "-g", "-Wl,--build-id")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    "-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-g -no-pie", "-g -O0", "-g -gdwarf64", "-g -gz",
    "-g -fuse-ld=lld", "-g -fuse-ld=gold", "-g -ffunction-sections",
])
def test_c(perch, build, compiler, flags):
    assert check(perch, build("inlines.c", "-O2", *flags.split(), compiler=compiler)) == ""


@pytest.mark.parametrize("compiler, flags", [("gcc", ["-flto"]), ("clang", ["-flto", "-fuse-ld=lld"])])
def test_link_time_optimisation(perch, build, compiler, flags):
    check(perch, build("inlines.c", "-O2", "-g", *flags, compiler=compiler))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("version", [4, 5])
def test_cxx(perch, build, compiler, version):
    check(perch, build("inlines.cc", "-O2", f"-gdwarf-{version}", compiler=compiler))


def test_rust(perch, build):
    check(perch, build("inlines.rs", "-O", "-g", compiler="rustc"), pattern="7inlines")


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_dropped_code_does_not_cover_a_small_program(perch, build, linker):
    """Tools disagree here, so the truth is the source: only never_called() is between leaf() and main()."""
    binary = build("inlines.c", "-O2", "-g", "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}")
    source = (PROGRAMS / "inlines.c").read_text().splitlines()
    found, _ = places(perch, sampled(binary, addresses_of(binary, "^leaf$")))
    assert {tuple(name for name, _ in stack) for stack in found} <= {
        ("leaf",), ("inlined_loop", "leaf"), ("innermost", "inlined_loop", "leaf")}
    lines = {name: source[int(line.split(":")[1]) - 1].strip() for name, line in max(found, key=len)}
    assert lines == {"innermost": "sink += step;", "inlined_loop": "innermost(i);", "leaf": "inlined_loop(loops);"}


@pytest.mark.parametrize("format", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(perch, program, format):
    if subprocess.run(["objcopy", f"--compress-debug-sections={format}", program, "packed"]).returncode:
        pytest.skip(f"objcopy lacks {format}")
    check(perch, "packed", program)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf(perch, compiler, version):
    os.mkdir("built")
    flags = [compiler, "-O2", f"-gdwarf-{version}", PROGRAMS / "inlines.c"]
    run(*flags, "-o", "whole")
    run(*flags, "-gsplit-dwarf", "-c", cwd="built")
    run(compiler, "inlines.o", "-o", "program", cwd="built")
    check(perch, "built/program", "whole")
    os.rename("built", "moved")
    check(perch, "moved/program", "whole")

    os.remove("moved/inlines.dwo")
    if version == 5:
        os.mkfifo("moved/inlines.dwo")
    found, errors = places(perch, sampled("moved/program", addresses_of("whole", "^leaf$")))
    assert errors.count("inlines.dwo") == 1
    assert all(len(stack) == 1 and stack[0][1].startswith("inlines.c:") for stack in found)


def test_split_dwarf_with_type_units(perch):
    flags = ["g++", "-O2", "-g", PROGRAMS / "inlines.cc"]
    run(*flags, "-o", "whole")
    run(*flags, "-gsplit-dwarf", "-fdebug-types-section", "-o", "program")
    assert check(perch, "program", "whole") == ""


@pytest.mark.parametrize("compiler, version", [("gcc", 4), ("clang", 4), ("clang", 5)])
def test_a_package_of_split_dwarf(perch, compiler, version):
    Path("first.c").write_text("int first(int a) { return a + 1; }\n")
    flags = [compiler, "-O2", f"-gdwarf-{version}", "first.c", PROGRAMS / "inlines.c"]
    run(*flags, "-o", "whole")
    run(*flags, "-gsplit-dwarf", "-c")
    run(compiler, "first.o", "inlines.o", "-o", "program")
    run("llvm-dwp", "first.dwo", "inlines.dwo", "-o", "program.dwp")
    os.remove("inlines.dwo")
    assert check(perch, "program", "whole") == ""


@pytest.mark.threaded
@pytest.mark.parametrize("flags", ["-g", "-g -gz", "-g -gsplit-dwarf"])
def test_the_units_of_one_binary_on_many_workers(perch, flags):
    """Enough addresses that threads start, and enough DWARF that it is read in blocks."""
    units = [f"unit{n}" for n in range(12)]
    for unit in units:
        Path(f"{unit}.c").write_text("".join(
            f"static inline long {unit}_inner{n}(volatile long *at) {{ return *at += {n}; }}\n"
            f"long {unit}_work{n}(long *at) {{ return {unit}_inner{n}(at) * {n + 2}; }}\n" for n in range(100)))
    build = ["gcc", "-O1", "-fPIC", *(f"{unit}.c" for unit in units)]
    run(*build, "-g", "-shared", "-o", "whole")
    run(*build, *flags.split(), "-c")
    run("gcc", *flags.split(), "-shared", *(f"{unit}.o" for unit in units), "-o", "library")
    for workers in "1", "2", "7", "64":
        assert check(perch, "library", "whole", env={"PERCH_WORKERS": workers}) == ""
    if "split" in flags:
        for unit in units[3:]:
            os.remove(f"{unit}.dwo")
        _, errors = places(perch, sampled("library", addresses_of("whole")), env={"PERCH_WORKERS": "7"})
        assert re.findall(r"unit\d+\.dwo", errors) == ["unit3.dwo"]


@pytest.mark.parametrize("link", [("-r",), ("-M", "{}/common"), ("-r", "-5")])
def test_dwz(perch, build, tmp_path, link):
    program = build("inlines.cc", "-O2", "-g", compiler="g++")
    for name in "one", "two":
        shutil.copy(program, name)
    run("dwz", "-m", "common", *(word.format(tmp_path) for word in link), "one", "two")
    check(perch, "one", program)
    os.remove("common")
    found, errors = places(perch, sampled("one", addresses_of(program, "total")))
    assert "shared debug file" in errors and all(stack[0][1].startswith("inlines.cc:") for stack in found)


def test_a_separate_debug_file(perch, program):
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, "program.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program, "program")
    check(perch, "program", program)


@pytest.fixture
def server(tmp_path):
    """The environment for a debuginfod server of the test's own, which serves the folder 'served'."""
    if "libdebuginfod.so.1" not in run("/sbin/ldconfig", "-p"):
        pytest.skip("libdebuginfod is not installed")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.02,)).start()
        yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{listening.server_port}", "no_proxy": "127.0.0.1",
               "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
        listening.shutdown()


def serve(binary, identity):
    folder = Path("served/buildid", identity)
    folder.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", binary, folder / "debuginfo")
    return folder


def test_debuginfod_gives_the_debug_file_and_the_binary(perch, program, server):
    run("strip", program, "-o", "program")
    shutil.copy("program", serve(program, build_id(program)) / "executable")
    check(perch, "program", program, env=server)
    recording = sampled(program, addresses_of(program, "^leaf$"), path="/gone/program")
    assert max(map(len, places(perch, recording, env=server)[0])) == 3


def test_debuginfod_is_asked_for_the_whole_of_a_long_build_id(perch, build, server):
    identity = "5a" * 32
    program = build("inlines.c", "-O2", "-g", f"-Wl,--build-id=0x{identity}")
    run("strip", program, "-o", "program")
    serve(program, identity)
    recording = sampled("program", addresses_of(program, "^leaf$"), identity=identity[:40])
    assert max(map(len, places(perch, recording, env=server)[0])) == 3


def test_a_wrong_file_from_debuginfod_is_not_used(perch, build, program, server):
    run("strip", program, "-o", "program")
    serve(build("inlines.c", "-O2", "-g", "-Wl,--build-id", "-DLEAF=other"), build_id(program))
    found, errors = places(perch, sampled("program", [functions(program)["leaf"][0]]), env=server)
    assert found[0][0][0] == "[unknown]" and "stripped" in errors


@pytest.mark.parametrize("section, fill", [(".debug_line", None), (".debug_line", b"\xff"), (".debug_str", b"\0"),
                                           (".debug_info", b"\x7f")])
def test_debug_information_that_is_damaged_or_partly_removed_is_mentioned(perch, program, section, fill):
    run("objcopy", "--dump-section", f"{section}=bytes", program, "unused")
    whole = Path("bytes").read_bytes()
    kept = 64 if section == ".debug_info" else 0  # the unit's header and root
    Path("bytes").write_bytes(whole[:kept] + (fill or b"") * (len(whole) - kept))
    run("objcopy", *(["--update-section", f"{section}=bytes"] if fill else ["-R", section]), program, "damaged")
    assert "is damaged or partly removed" in places(perch, sampled("damaged", addresses_of(program)))[1]
