"""Code with no symbols is grouped by function. The truth is the binary before it was stripped."""
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from annotate_support import annotate
from export_support import read_export, totals
from placed_samples import BASE, Placed, functions, names, run, sampled
from report_support import EVERY_FAULT, cells, report

LIBRARY = ("-O1", "-fno-toplevel-reorder", "-shared", "-fPIC", "-Wl,--build-id")
HIDDEN = ("first", "second", "third")
FAULTS = {"first": 500, "second": 300, "third": 200}


def strip(twin, name, *flags):
    Path(name).parent.mkdir(exist_ok=True)
    run("llvm-objcopy", *(flags or ["--strip-all"]), twin, name)
    return Path(name).resolve()


def made_up(twin, function, binary="lib.so"):
    return f"{binary}+{functions(twin)[function][0]:#x}"


def rows(perch, path, *flags):
    text = report(perch, path, "--no-children", "-g", "none", "-F", "sample,sym", *flags)
    return {name.removeprefix("[.] "): int(count) for count, name in cells(text)}


def every_byte(twin, *wanted):
    known = functions(twin)
    return [at for name in wanted for at in range(known[name][0], sum(known[name]))]


@pytest.fixture
def twin(build):
    return build("stripped.c", *LIBRARY)


@pytest.mark.parametrize("compiler, flags, how", [
    ("gcc", (), "--strip-all"), ("gcc", (), "--discard-all"), ("gcc", ("-Wl,--no-eh-frame-hdr",), "--strip-all"),
    ("gcc", ("-Wl,-Ttext-segment=0x400000",), "--strip-all"), ("gcc", ("-m32", "-nostdlib"), "--strip-all"),
    ("aarch64-linux-gnu-gcc", (), "--strip-all")])
def test_each_byte_is_in_its_own_function(perch, build, compiler, flags, how):
    if "-m32" in flags and "x86_64" not in run("gcc", "-dumpmachine"):
        pytest.skip("needs x86-64")
    twin = build("stripped.c", *LIBRARY, *flags, compiler=compiler)
    known = functions(twin)
    labels = {name: int(at, 16) for at, name in re.findall(r"(\w+) T (sizeless\w*)", run("nm", twin))}
    places = every_byte(twin, *HIDDEN, "exported", "bare") + [at + 1 for at in labels.values()]
    path = Placed().load(strip(twin, "lib.so", how), base=1 << 28).sample(*places, base=1 << 28).write()
    found = rows(perch, path)
    assert [found.pop(name) for name in list(found) if name.startswith("0x")] == [1] * known["bare"][1]
    assert found == {**{made_up(twin, name): known[name][1] for name in HIDDEN}, "exported": known["exported"][1],
                     "sizeless": 1, "sizeless_bare": 1}


def test_sections_are_not_needed(perch, twin):
    path = sampled(strip(twin, "lib.so", "--strip-sections"), every_byte(twin, "second"))
    assert list(rows(perch, path)) == [made_up(twin, "second")]


def test_a_return_address_is_in_the_function_of_its_call(perch, twin):
    known = functions(twin)
    path = Placed().load(strip(twin, "lib.so")).stack(BASE + known["last"][0], BASE + sum(known["first"])).write()
    assert perch("export", "--format", "folded", "-i", path).stdout.split()[0].endswith(
        f";{made_up(twin, 'first')};last")


def test_it_still_counts_as_having_no_name(perch, twin):
    path = sampled(strip(twin, "lib.so"), every_byte(twin, "first", "exported"))
    known = functions(twin)
    for view in ("report", "--stdio"), ("flame", "-o", "out.svg"), ("script",):
        assert re.search(rf"{known['first'][1]} of \d+ frames have no name.*lib.so: it is stripped; install",
                         perch(*view, "-i", path).stderr)
    assert list(rows(perch, path, "-U")) == ["exported"]
    for flags in (), ("-S", made_up(twin, "first")):
        assert Counter(names(perch, path, *flags, fields="ip,sym,symoff")[0])["[unknown]"] == known["first"][1]


def test_annotate_takes_the_name_or_an_address(perch, twin):
    known = functions(twin)
    path = sampled(strip(twin, "lib.so"), [known[name][0] for name in (*HIDDEN, "exported")])
    start, size = known["second"]
    truth, = annotate(perch, Placed().load(twin).sample(start, base=BASE).write("twin.data"), "second")
    for typed in made_up(twin, "second"), hex(start), hex(start + size - 1), f"lib.so+{start + 1:#x}":
        listing, = annotate(perch, path, typed)
        assert (listing.name, listing.figures) == (made_up(twin, "second"), truth.figures)
    caller, = annotate(perch, path, hex(known["exported"][0] + 1))
    assert caller.name == "exported" and f"<{made_up(twin, 'first')}>" in "".join(caller.code.values())
    for typed in "0x1", f"other.so+{start:#x}":
        assert "no sample is in" in perch("annotate", "--stdio", "-i", path, typed, status=1).stderr


@pytest.fixture
def record(perch, build):
    def make(folder, *flags, counts=FAULTS.values(), name="app"):
        twin = build("chosen_faults.c", "-O0", "-no-pie", *flags)
        path = f"{folder}.data"
        perch("record", *EVERY_FAULT, "-m", "512", "-o", path, strip(twin, f"{folder}/{name}"), *counts)
        return twin, path
    return make


def test_the_recording_carries_the_functions(perch, request, record):
    twin, path = record("one")
    shutil.rmtree("one")
    truth = {made_up(twin, name, "app"): count for name, count in FAULTS.items()}
    perch("inject", "-i", path, "-o", "copy.data")
    for each in path, "copy.data":
        assert truth.items() <= rows(perch, each).items()
    assert "it is stripped" in perch("report", "--stdio", "-i", path).stderr
    for form in "folded", "speedscope", "firefox":
        found = totals(read_export(perch, request, form, path), lambda entry: entry.names[-1])
        assert truth.items() <= found.items()
    picture = perch("flame", "-i", path, "--format", "svg", "-o", "-").stdout
    assert all(name in picture for name in truth)
    assert annotate(perch, path, hex(functions(twin)["third"][0] + 1), status=1)[0].samples == FAULTS["third"]


def test_symbols_that_come_later_win(perch, record):
    twin, path = record("one", "-Wl,--build-id")
    shutil.copy(twin, "app")
    assert FAULTS.items() <= rows(perch, path, "--symfs", ".,flat").items()


def changes(perch, *args):
    done = perch("diff", "-q", "-t", "|", "-s", "sym", *args)
    table = [[cell.strip() for cell in line.split("|")] for line in done.stdout.splitlines() if line]
    return {row[2].removeprefix("[.] "): int(row[3]) for row in table if abs(int(row[3])) > 40}


@pytest.mark.parametrize("name", ["app", "renamed"])
def test_diff_pairs_the_functions_of_one_build(perch, record, name):
    twin, before = record("one", "-Wl,--build-id")
    _, after = record("two", "-Wl,--build-id", counts=(400, 600, 200), name=name)
    assert changes(perch, before, after) == {made_up(twin, "first", "app"): -100, made_up(twin, "second", "app"): 300}
    assert "cannot be matched" not in perch("diff", before, after).stderr


@pytest.mark.parametrize("identity", ["sha1", "none", "0x" + "ab" * 20])
def test_no_comparison_pairs_two_builds_by_address(perch, record, identity):
    twin, before = record("one", f"-Wl,--build-id={identity}")
    other, after = record("two", f"-Wl,--build-id={identity}", "-Og", counts=(400, 600, 200))
    assert functions(twin)["first"][0] in (start for start, _ in functions(other).values()), "the trap is not set"
    assert changes(perch, before, after) == {"[unknown]": pytest.approx(200, abs=20)}
    for view in (("diff", before, after), ("diff", "-s", "symoff", before, after),
                 ("flame", "-i", after, "--diff", before, "--format", "svg", "-o", "-")):
        done = perch(*view)
        assert "cannot be matched" in done.stderr and "app+0x" not in done.stdout
    assert "app+0x" in perch("flame", "-i", after, "--diff", after, "--format", "svg", "-o", "-").stdout
