"""The installed libperch exports what it promised, and nothing else."""
import re
import shutil
import subprocess

import pytest
from library_support import output_of
from support import PERCH, PROGRAMS

PROMISES = PROGRAMS / "library_abi.c"
PROMISED = {name: version for version, name in re.findall(r"^FUNCTION\((\S+), (\w+),", PROMISES.read_text(), re.M)}


def keeps_promises(*flags):
    return subprocess.run(["gcc", "-fsyntax-only", *flags, PROMISES], capture_output=True, text=True)


def defined_in(path, *flags):
    listing = output_of("nm", "--defined-only", *flags, path, stderr=subprocess.DEVNULL)
    return set(re.findall(r"^\w+ [^A] (\S+)$", listing, re.M))


def test_the_headers_keep_every_signature_layout_and_number(library):
    assert keeps_promises(*library.flags("--cflags")).stderr == ""


@pytest.mark.parametrize("header, old, new", [
    ("sample.h", "uint32_t line;", "uint64_t line;"),
    ("reader.h", "const char *symfs;", "uint64_t more; const char *symfs;"),
    ("sampler.h", "int timeout_ms", "long timeout_ms"),
    ("sample.h", "PERCH_FIELD_CPU = 4", "PERCH_FIELD_CPU = 9"),
    ("error.h", "int perch_error_code(", "int perch_error_number("),
])
def test_an_incompatible_change_is_caught(library, tmp_path, header, old, new):
    changed = shutil.copytree(library.headers, tmp_path / "perch") / header
    changed.write_text(changed.read_text().replace(old, new))
    assert "library_abi.c" in keeps_promises("-I", tmp_path).stderr


def test_all_that_the_headers_have_is_promised(library):
    text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in library.headers.iterdir()), flags=re.S)
    promises = PROMISES.read_text()
    assert set(re.findall(r"\b(perch_\w+)(?<!_fn)\(", text)) == set(PROMISED)
    for constant in set(re.findall(r"\bPERCH_\w+(?<!_H)\b", text)) - {"PERCH_MUST_USE"}:
        assert f"CONSTANT({constant}," in promises
    for tag, body in re.findall(r"struct (\w+) \{(.*?)\}", text, re.S):
        for member in re.findall(r"(\w+);", body):
            assert re.search(rf"MEMBER\(({tag}|tag), \d+, {member},", promises)


def test_the_shared_library_exports_the_promised_versions_alone(library):
    exported = defined_in(library.folder / "libperch.so", "--dynamic")
    assert {name.replace("@@", "@") for name in exported} == {"@".join(pair) for pair in PROMISED.items()}
    assert "[libperch.so.1]" in output_of("readelf", "--dynamic", library.folder / "libperch.so.1")
    assert "libperch" not in output_of("readelf", "--dynamic", PERCH)


def test_the_archive_holds_ordinary_code_with_public_names_alone(library):
    assert defined_in(library.folder / "libperch.a", "--extern-only") == set(PROMISED)


def test_it_has_no_writable_globals(library):
    if library.sanitizing:
        pytest.skip("sanitizers add their own")
    table = output_of("objdump", "--syms", library.folder / "libperch.a")
    sections = r"(?:\.t?data(?!\.rel\.ro)|\.t?bss|\*COM\*)\S*"
    writable = set(re.findall(rf"^\w+ .{{6}}[O ] {sections}\t\w+ +(?:\.hidden )?(\w\S*)$", table, re.M))
    demangler = defined_in(output_of("gcc", "-print-file-name=libiberty.a").strip())
    writable = {name for name in writable if "libpfm_lock" not in name}  # it guards that library's own globals
    assert set() < writable <= demangler  # libiberty's few show that the search works


@pytest.mark.parametrize("compiler, language, standard", [("gcc", "c", "c99"), ("g++", "c++", "c++11"),
                                                          ("clang++", "c++", "c++20")])
def test_each_header_stands_alone(library, compiler, language, standard):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    for header in library.headers.iterdir():
        output_of(compiler, "-x", language, f"-std={standard}", "-fsyntax-only", "-pedantic-errors", "-Wall", "-Wextra",
                  "-Wpadded", "-Werror", *library.flags("--cflags"), "-", input=f"#include <perch/{header.name}>\n")


def test_every_function_links_from_cxx(library, tmp_path):
    source = tmp_path / "all.cc"
    source.write_text("".join(f"#include <perch/{header.name}>\n" for header in library.headers.iterdir())
                      + "".join(f"auto *use_{name} = {name};\n" for name in PROMISED)
                      + 'int main() { auto *e = perch_error_new(7, ""); int code = perch_error_code(e);'
                      + " perch_error_free(e); return code; }\n")
    library.program(source)(status=7)
