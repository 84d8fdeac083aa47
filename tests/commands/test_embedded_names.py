"""A recording keeps its names when its programs are rebuilt, deleted, or were in a container."""
import collections
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from perf_file import PERCH_NAMES, PerfFile
from placed_samples import names, places, run
from support import PROGRAMS

LOOPS = 100000000
pytestmark = pytest.mark.threaded


def hottest(perch, recording="perf.data", *flags):
    found = names(perch, recording, *flags, fields="ip,sym,dso")[0]
    return collections.Counter(name.split(" (")[0] for name in found if "program" in name).most_common(1)[0][0]


@pytest.fixture(params=["-Wl,--build-id", "-Wl,--build-id=none"])
def builds(request, build):
    """./program, and another build of it, in which leaf() is other()."""
    shutil.copy(build("inlines.c", "-O2", "-g", request.param), "program")
    return build("inlines.c", "-O2", "-g", request.param, "-DLEAF=other")


def inlined(perch):
    return {name for stack in places(perch, "perf.data")[0] for name, _ in stack[:-1]} & {"inlined_loop"}


def test_a_rebuild_changes_no_name_and_gives_no_wrong_line(perch, builds):
    perch("record", "-o", "perf.data", "-g", "./program", LOOPS)
    os.replace(shutil.copy("program", "copy"), "program")
    assert inlined(perch)
    shutil.copy(builds, "program")
    assert hottest(perch) == "leaf" and not inlined(perch)
    os.remove("program")
    assert hottest(perch) == "leaf"


def test_embed_lines(perch, builds):
    perch("record", "-o", "perf.data", "-g", "--embed-lines", "./program", LOOPS)
    before = places(perch, "perf.data")[0]
    os.remove("program")
    assert inlined(perch) and places(perch, "perf.data")[0] == before


def test_two_builds_at_one_path_in_one_recording(perch, builds):
    perch("record", "-o", "perf.data", "sh", "-c",
          f"./program {LOOPS}; cp {builds} next; mv next program; ./program {LOOPS}; rm program")
    assert {"leaf", "other"} <= set(names(perch, "perf.data")[0])


def test_a_program_that_is_deleted_while_it_runs(perch, builds):
    with subprocess.Popen(["./program", str(10**12)]) as child:
        try:
            os.remove("program")
            perch("record", "-o", "perf.data", "-p", child.pid, "sleep", "0.5")
        finally:
            child.kill()
    assert hottest(perch) == "leaf"


@pytest.fixture
def contained(privileged):
    """The start of a command line that runs a script with its own pids and its own /tmp."""
    command = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-ec"]
    if subprocess.run([*command, "true"]).returncode:
        pytest.skip("cannot make namespaces")
    return command


def test_a_container_that_is_gone(perch, builds, contained):
    os.mkdir("inside")
    perch("record", "-o", "perf.data", *contained,
          f"mount -t tmpfs none inside; cp program inside; inside/program {5 * LOOPS}")
    os.remove("program")
    assert hottest(perch) == "leaf"


@pytest.mark.parametrize("flag", ["--perf-prof", "--perf-basic-prof"])
def test_generated_code_in_a_container(perch, contained, flag):
    run("node", "--version")
    script = f"exec 3< {PROGRAMS}/hot.js; mount -t tmpfs none /tmp; cd /tmp; cat <&3 > hot.js; " \
             f"echo 'setTimeout(() => 0, 1500)' >> hot.js; node {flag} hot.js"
    perch("record", "-o", "perf.data", "-F", "1000", *contained, script)
    assert any("hot.js" in name for name in names(perch, "perf.data")[0])


def test_the_kernel_is_named_on_a_machine_that_hides_it(perch, unprivileged_perch, privileged):
    perch("record", "-o", "perf.data", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000")
    stored = names(unprivileged_perch, "perf.data", fields="ip,sym,symoff,dso")[0]
    bare = PerfFile("perf.data")
    del bare.features[PERCH_NAMES]
    assert stored == names(perch, bare.write("bare.data"), fields="ip,sym,symoff,dso")[0]
    assert any("[kernel" in name and "[unknown]" not in name for name in stored)


def test_a_damaged_or_newer_section_gets_a_warning(perch, build):
    shutil.copy(build("inlines.c", "-O2", "-g"), "program")
    perch("record", "-o", "perf.data", "-g", "--embed-lines", "./program", LOOPS // 4)
    file, chance = PerfFile("perf.data"), random.Random(5)
    whole = file.features[PERCH_NAMES]
    for section, cause in [(whole[:-5], "damaged"), (whole[:40] + b"\xff" * 4 + whole[44:], "damaged"),
                           (whole[:4] + b"\xff" * 4 + whole[8:], "damaged"), (b"\2" + whole[1:], "newer perch")]:
        file.features[PERCH_NAMES] = section
        found, errors = names(perch, file.write("changed.data"))
        assert "leaf" in found and cause in errors

    if not shutil.which("zstd"):
        pytest.skip("zstd is not installed")
    plain = subprocess.run(["zstd", "-d"], input=whole[12:], stdout=subprocess.PIPE, check=True).stdout
    for _ in range(25):
        damaged = bytearray(plain)
        for _ in range(4):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 5, 6, 0xff])
        packed = subprocess.run(["zstd"], input=damaged, stdout=subprocess.PIPE, check=True).stdout
        file.set_sections({PERCH_NAMES: (1, len(damaged), packed)})
        assert places(perch, file.write("changed.data"))[0]


@pytest.mark.every_kernel
def test_an_old_kernel_on_another_machine(perch, guest):
    guest.build("inlines.c", "-O2", "-g")
    guest("perch record -g -o $OUT/perf.data sh -c './inlines 30000000; dd if=/dev/zero of=/dev/null count=20000'")
    found = names(perch, Path(guest.out, "perf.data"), fields="ip,sym,dso")[0]
    assert "leaf (/dir/inlines)" in found
    in_kernel = [name for name in found if "[kernel" in name]
    assert in_kernel and not any("[unknown]" in name for name in in_kernel)
