"""The instructions that `annotate` shows: against objdump, and where they are odd or out of reach."""
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest
from annotate_support import annotate, listings_in, objdump
from perf_file import KERNEL
from placed_samples import BASE, Placed, build_id, functions, run, sampled, sections

X86, ARM64 = "x86_64-linux-gnu-", "aarch64-linux-gnu-"
TEXT, CODE = 0xffffffff81000000, 0x7e0000000000


def assembled(bodies, tools=X86):
    """A library with a function for each body, and their addresses."""
    Path("odd.s").write_text("".join(f".type f{i}, %function\nf{i}:\n{body}\n.size f{i}, . - f{i}\n"
                                     for i, body in enumerate(bodies)))
    run(tools + "gcc", "-shared", "-nostdlib", "-Wl,--build-id", "odd.s", "-o", "odd.so")
    known = functions("odd.so")
    return "odd.so", [known[f"f{i}"][0] for i in range(len(bodies))]


def target_of(text):
    found = re.search(r"\b([0-9a-f]+) <([^>]*)>", text)
    return found and (int(found[1], 16), found[2])


@pytest.mark.parametrize("tools, syntax", [(X86, ["-M", "intel"]), (X86, []), (ARM64, [])])
def test_instructions_and_targets_are_objdumps(perch, build, tools, syntax):
    binary = build("annotated.c", "-O2", "-g", compiler=tools + "gcc")
    start, size = functions(binary)["work"]
    expected = {at: text for at, text in objdump(binary, *syntax, tool=tools + "objdump").items()
                if start <= at < start + size}
    listing, = annotate(perch, sampled(binary, [start]), *syntax, "work")
    assert list(listing.code) == list(expected) and not listing.caveats
    alike = [at for at, text in expected.items() if listing.code[at].startswith(text.split()[0])]
    assert len(alike) > 0.8 * len(expected)  # the rest are other names for the same thing
    named = {at: target_of(text) for at, text in listing.code.items() if target_of(text)}
    assert named == {at: target_of(expected[at]) for at in named}
    assert {name.split("+")[0] for _, name in named.values()} >= {"work", "helper", "puts@plt"}
    assert tools == ARM64 or "total" in [name for _, name in named.values()]


def random_encoding(rng, opcode):
    legacy = rng.choice([[], [], [0x66], [0xf2], [0xf3], [0x67]]) + rng.choice([[], [0x48], [0x41]])
    start = rng.choice([legacy, legacy, legacy + [0x0f], legacy + [0x0f], legacy + [0x0f, 0x38], legacy + [0x0f, 0x3a],
                        [0xc5, 0xf8 | rng.randrange(8)], [0xc4, 0xe0 | rng.randint(1, 3), 0x78 | rng.randrange(8)],
                        [0x62, 0xf0 | rng.choice([1, 2, 3, 5, 6]), rng.choice([0x7c, 0x7d, 0xfd, 0x7e]), 0x48],
                        [0x8f, 0xe0 | rng.randint(8, 10), 0x78]])
    return bytes(start + [opcode]) + rng.randbytes(12)


def test_any_x86_encoding_has_objdumps_length(perch):
    rng = random.Random(1)
    encodings = [random_encoding(rng, opcode) for opcode in range(256) for _ in range(30)]
    binary, starts = assembled([".byte " + ",".join(map(str, encoding)) for encoding in encodings])
    expected = objdump(binary, "-M", "intel64", tool=X86 + "objdump")
    found = {at for listing in annotate(perch, sampled(binary, starts), "--no-source") for at in listing.code}

    def length(addresses, start):
        return next(size for size in range(1, 20) if start + size in addresses)

    # objdump gives a line to a prefix that has no effect, and joins fwait to what follows.
    sound = [(start, encoding) for start, encoding in zip(starts, encodings) if b"\x9b" not in encoding[:4]
             and not re.search(r"bad|\.byte|rex[.\w]* *$", expected[start])]
    assert len(sound) > 2500
    assert [(encoding.hex(), expected[start]) for start, encoding in sound
            if length(found, start) != length(expected, start)] == []


@pytest.mark.parametrize("tools, odd, after", [
    (X86, "vpdpbusd 0x12345(%rax), %zmm1, %zmm2\nvaddph %zmm1, %zmm2, %zmm3", "pushq"),
    (ARM64, ".inst 0x04a00000\n.inst 0x80800000", "nop")])
def test_an_unknown_instruction_leaves_the_rest_in_step(perch, tools, odd, after):
    binary, (start,) = assembled([f"{odd}\n{'push %rax' if tools == X86 else 'nop'}\nret"], tools)
    listing, = annotate(perch, sampled(binary, [start]))
    assert list(listing.code) == list(objdump(binary, tool=tools + "objdump"))
    words = [text.split()[0] for text in listing.code.values()]
    unknown = sum(word.startswith(".") for word in words)
    assert words[2] == after and (f"cannot read {unknown} of" in listing.caveats) == (unknown > 0)


def test_an_index_register_is_never_shown_as_a_vector(perch):
    binary, starts = assembled(["vpxorq -64(%rdi,%rdx), %ymm17, %ymm17\nvpgatherdd %ymm1, (%rax,%ymm2,4), %ymm3"])
    plain, gather = annotate(perch, sampled(binary, starts))[0].code.values()
    assert plain.startswith(".byte") or "%rdx" in plain
    assert "%ymm2" in gather


def test_data_among_the_code_is_passed_by_the_next_sample(perch):
    binary, (start,) = assembled(["jmp 1f\n.byte 0x06, 0x48, 0xb8\n1: push %rax\n.fill 8, 1, 0x90\nret"])
    listing, = annotate(perch, sampled(binary, [start + 5]))
    assert listing.sampled() == {start + 5: [100]} and listing.code[start + 5].startswith("push")
    assert "no instruction starts with 1 of" in listing.caveats and "samples fall inside 1 of" in listing.caveats


def test_a_call_through_the_got_is_named(perch, build):
    binary = build("annotated.c", "-O2", "-fno-plt", compiler=X86 + "gcc")
    listing, = annotate(perch, sampled(binary, [functions(binary)["work"][0]]))
    assert any(re.match(r"call.*<puts@got>", text) for text in listing.code.values())
    assert "build it with -g" in listing.caveats


def test_a_plt_stub(perch, build):
    binary = build("annotated.c", "-O2", "-fcf-protection=none", "-Wl,-z,lazy", compiler=X86 + "gcc")
    stub = int(re.search(r"(\w+) <puts@plt>:", run(X86 + "objdump", "-d", binary))[1], 16)
    listing, = annotate(perch, sampled(binary, [stub]), "puts@plt")
    assert listing.code[stub].endswith("<puts@got>") and not listing.caveats


def test_the_vdso(perch):
    start, end = (int(word, 16) for word in re.search(r"(\w+)-(\w+) .*\[vdso]", Path("/proc/self/maps").read_text())
                  .groups())
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        Path("vdso.so").write_bytes(memory.read(end - start))
    address, size = next(place for name, place in functions("vdso.so", "-D").items() if "clock_getres" in name)
    listing, = annotate(perch, Placed().map("[vdso]", BASE, end - start).sample(BASE + address).write())
    assert list(listing.code) == [at for at in objdump("vdso.so") if address <= at < address + size]


def test_a_rebuilt_binary_gives_addresses_and_no_code(perch, build):
    shutil.copy(build("annotated.c", "-O2", "-g"), "program")
    perch("record", "-e", "cpu-clock:u", "-o", "perf.data", "./program", 20_000_000)
    before, = annotate(perch, "perf.data", "work")
    os.remove("program")
    shutil.copy(build("annotated.c", "-O0", "-g"), "program")
    done = perch("annotate", "work", status=1)
    after, = listings_in(done.stdout)
    assert "has changed since the recording" in done.stderr and "has changed" in after.caveats
    assert list(after.figures.values()) == list(before.sampled().values())
    assert all(text.startswith("<+0x") for text in after.code.values())
    assert perch("annotate", "--skip-missing", "work").stdout == ""
    os.mkdir("saved")
    shutil.copy2(build("annotated.c", "-O2", "-g"), "saved/program")
    assert annotate(perch, "perf.data", "--symfs", "saved,flat", "work")[0].code == before.code


def test_the_kernel_needs_vmlinux(perch, build):
    vmlinux = build("annotated.c", "-O2", "-g", "-no-pie", "-Wl,--build-id")
    known = functions(vmlinux)
    (start, size), shift = known["work"], TEXT - known["main"][0]
    Path("kallsyms").write_text("".join(f"{at + shift:x} T {name}\n" for name, (at, _) in known.items()))
    placed = Placed(release="0.1").map("[kernel.kallsyms]main", TEXT, 1 << 20, TEXT, build_id(vmlinux), KERNEL)
    recording = placed.sample(start + shift, mode=KERNEL).write()
    assert "give --vmlinux" in perch("annotate", "-i", recording, "--kallsyms", "kallsyms", "work", status=1).stderr
    listing, = annotate(perch, recording, "--vmlinux", vmlinux, "work")
    assert list(listing.code) == [at for at in objdump(vmlinux) if start <= at < start + size]
    assert "patches" in listing.caveats and any("<helper>" in text for text in listing.code.values())
    assert any("calling line" in text for text in listing.source.values())


def test_jit_code_needs_a_jitdump(perch):
    binary, _ = assembled(["nop\nnop\nret"], "")
    run("objcopy", "-O", "binary", "-j", ".text", binary, "code")
    code, expected = Path("code").read_bytes(), objdump(binary)
    placed = Placed().map("//anon", CODE, 4096)
    Path("root/tmp").mkdir(parents=True)
    Path(f"root/tmp/perf-{placed.pid}.map").write_text(f"{CODE:x} {len(code):x} made\n")
    done = perch("annotate", "-i", placed.sample(CODE).write(), "--symfs", "root", "made", status=1)
    assert "no jitdump has its bytes" in done.stderr

    load = struct.pack("=2I4Q", placed.pid, placed.pid, CODE, CODE, len(code), 0) + b"made\0" + code
    dump = Path(f"jit-{placed.pid}.dump").resolve()
    dump.write_bytes(struct.pack("=6I2Q2IQ", 0x4a695444, 1, 40, 0, 0, placed.pid, 0, 0, 0, 16 + len(load), 1) + load)
    listing, = annotate(perch, Placed().map("//anon", CODE, 4096).map(dump, BASE, 4096).sample(CODE).write(), "made")
    text_start = sections(binary)[".text"][0]
    assert {at - CODE: text[:3] for at, text in listing.code.items()} == {
        at - text_start: text[:3] for at, text in expected.items()}


def test_a_function_past_the_limit_is_not_disassembled(perch):
    binary, starts = assembled([".skip 5 << 20"])
    assert "larger than 4 MiB" in perch("annotate", "-i", sampled(binary, starts), "f0", status=1).stderr
