"""Names of the kernel and its modules, from kallsyms, vmlinux and module files."""
import os
from pathlib import Path

import pytest
from perf_file import KERNEL
from placed_samples import Placed, build_id, functions, names, places, run

TEXT, MODULE = 0xffffffff81000000, 0xffffffffc0100000
LISTING = f"""\
{0:016x} A fixed_percpu_data
{TEXT:x} T _text
{TEXT + 0x100:x} t first_alias
{TEXT + 0x100:x} T last_alias
{TEXT + 0x200:x} T _etext
{MODULE + 0x40:x} t pcm_write\t[snd_pcm]
{MODULE:x} t pcm_open\t[snd_pcm]
"""


def kernel(start=TEXT, identity=None, release="0.1-elsewhere", anchor="_text"):
    return Placed(release=release).map(f"[kernel.kallsyms]{anchor}", start, 1 << 28, start, identity, KERNEL)


@pytest.mark.parametrize("save", [
    str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
    lambda text: text.replace("ffffffff", "FFFFFFFF").strip(), lambda text: text.replace("\n", "\r"),
])
def test_a_copy_of_kallsyms_however_it_was_saved(perch, save):
    Path("kallsyms").write_bytes(save(LISTING).encode())
    placed = kernel().map("/lib/modules/0.1/snd-pcm.ko.xz", MODULE, 4096, mode=KERNEL)
    placed.sample(TEXT + 1, TEXT + 0x1ff, MODULE + 2, MODULE + 0x41, TEXT + 0x100000, mode=KERNEL)
    assert names(perch, placed.write(), "--kallsyms", "kallsyms", fields="ip,sym,symoff")[0] == [
        "_text+0x1", "last_alias+0xff", "pcm_open+0x2", "pcm_write+0x1", "[unknown]"]


def test_the_kernel_of_another_boot_is_relocated_but_its_modules_are_not_guessed(perch):
    Path("kallsyms").write_text(LISTING)
    placed = kernel(TEXT + 0x200000).map("[snd_pcm]", MODULE, 4096, mode=KERNEL)
    placed.sample(TEXT + 0x200104, MODULE, mode=KERNEL)
    assert names(perch, placed.write(), "--kallsyms", "kallsyms", fields="ip,sym,symoff")[0] == [
        "last_alias+0x4", "[unknown]"]


@pytest.mark.parametrize("text, cause", [
    ("0000000000000000 T _text\n0000000000000000 T _stext\n", "kptr_restrict"),
    ("", "lists no symbols"), ("\0\1\2", "not a copy"), (f"{TEXT:x} T other\n", "lacks the symbol"),
])
def test_a_useless_kallsyms_is_explained(perch, text, cause):
    Path("kallsyms").write_text(text)
    found, errors = names(perch, kernel().sample(TEXT, mode=KERNEL).write(), "--kallsyms", "kallsyms")
    assert found == ["[unknown]"] and cause in errors


@pytest.fixture(scope="module")
def running():
    """The addresses of _stext and schedule in the running kernel."""
    listed = {row[2]: int(row[0], 16) for row in map(str.split, Path("/proc/kallsyms").read_text().splitlines())}
    if not listed["_stext"]:
        pytest.skip("kallsyms is hidden from this user")
    return listed["_stext"], listed["schedule"]


def test_the_running_kernel_is_used_only_for_its_own_recordings(perch, running):
    start, schedule = running

    def named(shift=0, **how):
        return names(perch, kernel(start + shift, anchor="_stext", **how).sample(schedule + shift, mode=KERNEL).write())

    assert named(release=os.uname().release) == (["schedule"], "")
    assert named(release=os.uname().release, shift=1 << 21) == (["schedule"], "")
    for found, errors in named(), named(release=os.uname().release, identity="22" * 20):
        assert found == ["[unknown]"] and "another kernel" in errors and "--kallsyms" in errors


def test_vmlinux_gives_names_and_lines(perch, build):
    vmlinux = build("inlines.c", "-O2", "-g", "-no-pie", "-Wl,--build-id")
    known = functions(vmlinux)
    leaf = TEXT + known["leaf"][0] - known["main"][0]
    recording = kernel(identity=build_id(vmlinux), anchor="main").sample(leaf, mode=KERNEL).write()
    function, line = places(perch, recording, "--vmlinux", vmlinux)[0][0][-1]
    assert function == "leaf" and line.startswith("inlines.c:")
    found, errors = names(perch, recording, "--vmlinux", build("inlines.c", "-O1", "-no-pie", "-Wl,--build-id"))
    assert found == ["[unknown]"] and "build id" in errors


@pytest.mark.parametrize("packer, suffix", [(None, ""), ("xz", ".xz"), ("gzip", ".gz"), ("zstd", ".zst")])
def test_a_module_is_named_from_its_file(perch, build, packer, suffix):
    os.makedirs("root/lib")
    run("ld", "-r", "--build-id", build("inlines.c", "-O1", "-c"), "-o", "root/lib/m.ko")
    address, identity = functions("root/lib/m.ko")["main"][0], build_id("root/lib/m.ko")
    if packer:
        run(packer, "-q", "root/lib/m.ko")
    placed = kernel().map(f"/lib/m.ko{suffix}", MODULE, 1 << 20, 0, identity, KERNEL)
    recording = placed.sample(MODULE + address + 1, mode=KERNEL).write()
    assert names(perch, recording, "--symfs", "root", fields="ip,sym,symoff") == (["main+0x1"], "")
