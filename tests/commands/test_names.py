"""Names from ELF files: symbol tables, the PLT, debug files, and proof that a file is the recorded one."""
import os
import platform
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from perf_file import HEADER, MMAP2, RECORDS
from placed_samples import BASE, Placed, build_id, functions, names, run, sampled, sections

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def linked(build, linker, *flags, source="inlines.c", compiler="gcc"):
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"{linker} is not installed")
    return build(source, "-O2", "-g", "-Wl,--build-id", f"-fuse-ld={linker}", *flags, compiler=compiler)


@pytest.fixture
def program(build):
    """A copy that the test may change."""
    return Path(shutil.copy(linked(build, "bfd"), "program")).resolve()


def at_leaf(binary, **how):
    return sampled(binary, [functions(binary)["leaf"][0]], **how)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("flag", ["-pie", "-no-pie", "-Wl,-z,max-page-size=0x200000", "-static"])
def test_first_and_last_byte_of_each_function(perch, build, linker, flag):
    binary = linked(build, linker, flag)
    known = functions(binary)
    wanted = [(name, offset) for name in ("leaf", "work", "main") for offset in (0, known[name][1] - 1)]
    recording = sampled(binary, [known[name][0] + offset for name, offset in wanted])
    assert names(perch, recording, fields="ip,sym,symoff") == ([f"{name}+{at:#x}" for name, at in wanted], "")


def test_aliases_and_labels_are_chosen_as_by_perf(perch, new_perf, build):
    libc = Path(run("gcc", "-print-file-name=libc.so.6").strip()).resolve()
    for binary in libc, linked(build, "bfd", "-static"), linked(build, "bfd", source="inlines.cc", compiler="g++"):
        start, size = sections(binary)[".text"]
        recording = sampled(binary, random.Random(1).sample(range(start, start + size), min(size, 3000)))
        assert names(perch, recording)[0] == names(new_perf, recording)[0]


@pytest.mark.parametrize("linker, flags", [
    ("bfd", ()), ("gold", ()), ("lld", ()), ("bfd", ("-Wl,-z,now",)),
    pytest.param("bfd", ("-fcf-protection", "-Wl,-z,ibtplt"), marks=x86_only),
    pytest.param("lld", ("-fcf-protection", "-Wl,-z,force-ibt", "-Wl,--noinhibit-exec"), marks=x86_only),
])
def test_plt_entries(perch, build, linker, flags):
    check_plt(perch, linked(build, linker, *flags), "objdump")


@pytest.mark.parametrize("flags", [(), ("-no-pie", "-mbranch-protection=bti", "-Wl,-z,force-bti")])
def test_plt_entries_of_arm64(perch, build, flags):
    check_plt(perch, build("inlines.c", "-O2", *flags, compiler="aarch64-linux-gnu-gcc"), "aarch64-linux-gnu-objdump")


def check_plt(perch, binary, objdump):
    entries = re.findall(r"^(\w+) <(\w+@plt)>:", run(objdump, "-d", binary), re.M)
    assert "puts@plt" in dict(entries).values()
    recording = sampled(binary, [int(address, 16) + 4 for address, _ in entries])
    assert names(perch, recording, fields="ip,sym,symoff")[0] == [f"{name}+0x4" for _, name in entries]


@pytest.mark.parametrize("target", ["i686-linux-gnu", "armv7-linux-gnueabi", "powerpc-linux-gnu", "riscv64-linux-gnu"])
def test_other_classes_and_byte_orders(perch, target):
    Path("f.c").write_text("int first(int x) { return x + 1; }\nint second(int x) { return first(x) * 3; }\n")
    thumb = ["-mthumb"] if "arm" in target else ["-mno-relax"] if "riscv" in target else []
    run("clang", "-target", target, *thumb, "-c", "-fPIC", "f.c")
    run("ld.lld", "-shared", "--build-id", "f.o", "-o", "f.so")
    known = re.findall(r"^(\w+) T (\w+)", run("llvm-nm", "f.so"), re.M)
    recording = Placed().load("f.so", base=1 << 28).sample(*(int(at, 16) & ~1 for at, _ in known), base=1 << 28)
    assert names(perch, recording.write(), fields="ip,sym,symoff")[0] == ["first+0x0", "second+0x0"]


def test_cxx_names_and_no_demangle(perch, build):
    binary = build("inlines.cc", "-O0", compiler="g++")
    plain = "shapes::Box<long>::total(long, char const*) const"
    recording = sampled(binary, [functions(binary, "-C")[plain][0]])
    assert names(perch, recording)[0] == [plain]
    assert names(perch, recording, "--no-demangle")[0] == ["_ZNK6shapes3BoxIlE5totalElPKc"]


def test_a_cxx_function_is_chosen_with_or_without_its_parameters(perch, build):
    binary = build("inlines.cc", "-O0", compiler="g++")
    short = "shapes::Box<long>::total"
    plain = short + "(long, char const*) const"
    recording = sampled(binary, [functions(binary, "-C")[name][0] for name in (plain, "main")])
    for wanted, expected in (plain, [plain]), (short, [plain]), ("shapes::Box<long>", []), (short + "(long)", []):
        assert names(perch, recording, "-S", wanted)[0] == expected


def test_names_of_other_languages(perch):
    spellings = {
        "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
        "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE": "core::ptr::drop_in_place<u8>",
        "_RINvCs1234_7inlines4workmEB2_": "inlines::work::<u32>",
        "_D3std5stdio7writelnFZv": "std.stdio.writeln()",
        "camlStdlib__List__map_123": "Stdlib.List.map_123",
        "_Znot_mangled": "_Znot_mangled",
    }
    Path("f.c").write_text("".join(f'void f{i}(void) __asm__("{name}"); void f{i}(void) {{}}\n'
                                   for i, name in enumerate(spellings)))
    run("gcc", "-shared", "f.c", "-o", "f.so")
    known = functions("f.so")
    assert names(perch, sampled("f.so", [known[name][0] for name in spellings]))[0] == list(spellings.values())


def test_a_stripped_file_says_so(perch, program):
    recording = at_leaf(program)
    run("strip", program)
    found, errors = names(perch, recording)
    assert found == ["[unknown]"] and "stripped" in errors


@pytest.mark.parametrize("with_id", [True, False])
@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debuglink_is_followed_only_to_the_same_build(perch, build, with_id, folder):
    flag = "-Wl,--build-id" if with_id else "-Wl,--build-id=none"
    program = shutil.copy(build("inlines.c", "-O2", "-g", flag), "program")
    recording = at_leaf(program)
    os.makedirs(folder, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, f"{folder}/program.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={folder}/program.debug", program)
    os.utime(recording)  # with no build id, a binary that is newer than the recording is not trusted
    assert names(perch, recording) == (["leaf"], "")
    run("objcopy", "--only-keep-debug", build("inlines.c", "-O2", "-g", flag, "-DLEAF=other"),
        f"{folder}/program.debug")
    assert names(perch, recording)[0] == ["[unknown]"]


def install_debug_file(binary):
    identity = build_id(binary)
    debug = Path(f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    debug.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", binary, debug)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("flag", ["-pie", "-no-pie", "-Wl,-z,max-page-size=0x200000"])
def test_a_debug_file_alone_is_enough(perch, build, linker, flag):
    binary = linked(build, linker, flag)
    recording = at_leaf(binary, path="/gone/program")
    found, errors = names(perch, recording)
    assert found == ["[unknown]"] and "No such file" in errors and "--symfs" in errors
    install_debug_file(binary)
    assert names(perch, recording, "--symfs", "root", fields="ip,sym,symoff") == (["leaf+0x0"], "")


@pytest.mark.parametrize("linker, flag", [("bfd", "-Wl,-Ttext=0x100000"), ("lld", "-Wl,-Ttext=0x100000"),
                                          ("bfd", "-Wl,-Ttext=0x100230")])
def test_a_debug_file_alone_with_a_gap_before_its_code_is_right_or_unused(perch, build, linker, flag):
    binary = linked(build, linker, flag)
    install_debug_file(binary)
    found, errors = names(perch, at_leaf(binary, path="/gone/program"), "--symfs", "root", fields="ip,sym,symoff")
    assert found == ["leaf+0x0"] or (found == ["[unknown]"] and "where in the binary" in errors and "230" not in flag)


@pytest.mark.parametrize("packer", ["gzip", "xz", "zstd"])
def test_a_file_that_was_packed_in_parts(perch, program, packer):
    recording, contents = at_leaf(program), program.read_bytes()
    program.write_bytes(b"".join(subprocess.check_output(packer, input=part)
                                 for part in (contents[:5000], contents[5000:])))
    assert names(perch, recording) == (["leaf"], "")


def test_a_binary_that_is_cut_is_not_called_stripped(perch, program):
    recording = at_leaf(program)
    os.truncate(program, program.stat().st_size - 100)
    assert "the file is cut short" in names(perch, recording)[1]


def test_symfs_and_the_cache_of_perf(perch, program):
    recording, identity = at_leaf(program, path="/gone/program"), build_id(program)
    os.renames(program, "root/gone/program")
    assert names(perch, recording, "--symfs", "root")[0] == ["leaf"]
    assert names(perch, recording, "--symfs", "root/gone,flat")[0] == ["leaf"]
    os.renames("root/gone/program", f"home/.debug/.build-id/{identity[:2]}/{identity[2:]}/elf")
    assert names(perch, recording, env={"HOME": "home"})[0] == ["leaf"]


@pytest.mark.parametrize("flag, path, cause", [
    ("--symfs", "missing", "No such file"), ("--kallsyms", "missing", "No such file"),
    ("--vmlinux", ".", "give a file"), ("--symfs", "program", "give a folder"),
])
def test_a_mistyped_path_is_an_error(perch, program, flag, path, cause):
    errors = perch("script", "-i", at_leaf(program), flag, path, status=1).stderr
    assert flag in errors and cause in errors


def test_a_file_that_is_newer_than_the_recording_needs_a_build_id(perch, program):
    recording = at_leaf(program, identity=program.stat())
    os.utime(recording, (1, 1))
    assert names(perch, recording)[0] == ["[unknown]"]
    os.utime(at_leaf(program), (1, 1))
    assert names(perch, recording)[0] == ["leaf"]


def test_minidebuginfo(perch, program):
    recording = at_leaf(program)
    run("objcopy", "--only-keep-debug", program, "mini")
    run("objcopy", "--strip-all", "--keep-symbol=leaf", "mini")
    run("xz", "mini")
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", program)
    assert names(perch, recording) == (["leaf"], "")


def test_another_build_is_never_used(perch, build, program):
    recording = at_leaf(program)
    shutil.copy(linked(build, "bfd", "-DLEAF=other"), program)
    found, errors = names(perch, recording)
    assert found == ["[unknown]"] and "has changed since the recording" in errors


def test_without_a_build_id_the_inode_decides(perch, program):
    recording = at_leaf(program, identity=program.stat())
    assert names(perch, recording)[0] == ["leaf"]
    os.replace(shutil.copy(program, "copy"), program)
    found, errors = names(perch, recording)
    assert found == ["[unknown]"] and "replaced" in errors
    assert names(perch, recording, "--symfs", "/")[0] == ["leaf"]


def test_without_a_build_id_a_change_within_the_second_is_seen(perch, program):
    recording = at_leaf(program, identity=program.stat())
    second = 1700000000 * 10**9
    os.utime(recording, ns=(second, second + 1000))
    os.utime(program, ns=(second, second + 2000))
    found, errors = names(perch, recording)
    assert found == ["[unknown]"] and "replaced" in errors


@pytest.mark.parametrize("make, cause", [
    (os.mkfifo, "not a regular file"), (os.mkdir, "not a regular file"), (Path.touch, "empty"),
    (lambda path: path.write_text("#!/bin/sh\n"), "not an ELF file"),
])
def test_what_is_no_binary_is_explained(perch, tmp_path, make, cause):
    make(tmp_path / "odd")
    found, errors = names(perch, Placed().map(tmp_path / "odd", BASE, 4096).sample(BASE).write())
    assert found == ["[unknown]"] and cause in errors


def test_the_vdso_is_named_only_for_its_own_kernel(perch):
    maps = re.search(r"^(\w+)-(\w+).*\[vdso\]", Path("/proc/self/maps").read_text(), re.M)
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(int(maps[1], 16))
        Path("vdso").write_bytes(memory.read(int(maps[2], 16) - int(maps[1], 16)))
    name, (address, _) = next(item for item in functions("vdso", "-D").items() if "_clock_getres" in item[0])
    assert names(perch, sampled("vdso", [address], path="[vdso]"))[0] == [name.split("@")[0]]
    found, errors = names(perch, sampled("vdso", [address], path="[vdso]", identity="11" * 20))
    assert found == ["[unknown]"] and "not the vdso of this machine" in errors


@pytest.mark.parametrize("flags", [(), ("-gz", "-gdwarf-4")])
def test_damaged_binaries_do_no_harm(perch, build, tmp_path, flags):
    binary = build("inlines.c", "-O2", "-g", "-ffunction-sections", "-Wl,--gc-sections", "-Wl,--build-id=none", *flags)
    whole, chance, placed = binary.read_bytes(), random.Random(2), Placed()
    code = [at for name, (start, size) in sections(binary).items() if name in (".plt", ".text")
            for at in range(start, start + size, 16)]
    parts = [(0, 1024), (len(whole) - 2560, 2560)] + [
        (int(at, 16), int(size, 16)) for at, size in re.findall(
            r"\] \.(?:debug|sym|dynsym|rela|strtab)\S* +\S+ +\w+ (\w+) (\w+)", run("readelf", "-SW", binary))]
    placed.load(binary, path="MODEL")
    model = RECORDS[MMAP2].unpack(placed.records.pop(), HEADER.size)
    for number in range(300):
        damaged = bytearray(whole[:chance.randrange(len(whole))] if number % 20 == 0 else whole)
        first, length = chance.choice(parts)
        for at in (first + chance.randrange(min(length, chance.choice([64, 4096]))) for _ in range(4)):
            damaged[at:at + 1] = bytes([chance.choice([0, 0x7f, 0xff, chance.randrange(256)])])
        (tmp_path / str(number)).write_bytes(damaged)
        placed.map(tmp_path / str(number), model.start, model.size, model.offset).sample(*code, base=BASE)
    assert "leaf" in perch("script", "-i", placed.write(), "-F", "ip,sym,srcline").stdout
