"""The figures, source and options of `annotate`."""
import os
import re
import shutil
from pathlib import Path

import pytest
from annotate_support import annotate, listings_in, objdump
from placed_samples import functions, run, sampled
from support import PROGRAMS
from terminal import Terminal

SOURCE = (PROGRAMS / "annotated.c").read_text()


def line_with(text):
    return SOURCE[:SOURCE.index(text)].count("\n") + 1


@pytest.fixture(scope="module")
def program(build):
    return build("annotated.c", "-O2", "-g")


@pytest.fixture(scope="module")
def recordings(perch, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    events = {"one": "cpu-clock:u", "two": "cpu-clock:u,task-clock:u", "group": "{cpu-clock,task-clock}:u"}
    for name, event in events.items():
        perch("record", "-e", event, "-o", folder / name, program, 30_000_000)
    return folder


def instructions_of(binary, function="work"):
    start, size = functions(binary)[function]
    return [at for at in objdump(binary) if start <= at < start + size]


@pytest.fixture
def own_source():
    """A recording of a program whose source a test may change, with a sample at each instruction of work()."""
    Path("src").mkdir()
    shutil.copy2(PROGRAMS / "annotated.c", "src")
    run("gcc", "-O2", "-g", Path("src/annotated.c").resolve(), "-o", "program")
    return sampled("program", instructions_of("program"))


def shows_source(listing):
    return any("calling line" in text for text in listing.source.values())


def rewrite_source(content):
    """As if it had been compiled so."""
    Path("src/annotated.c").write_bytes(content)
    os.utime("src/annotated.c", (1, 1))
    os.utime("program")


def test_totals_equal_reports(perch, recordings):
    text = perch("report", "-i", recordings / "one", "-q", "-t", ";", "-F", "overhead,sample,period,dso,sym").stdout
    rows = [[cell.strip() for cell in line.split(";")] for line in text.splitlines() if "[.] 0x" not in line and line]
    samples, periods = (annotate(perch, recordings / "one", flag) for flag in ("-n", "--show-total-period"))

    def total(listing):
        return sum(figure for figure, in listing.figures.values())

    assert samples[0].name == "work" and [total(each) for each in periods] == [int(row[2]) for row in rows]
    assert {(each.binary, each.name): (each.shares[0], each.samples, total(each)) for each in samples} == {
        (dso, sym[4:]): (float(share[:-1]), int(count), int(count)) for share, count, _, dso, sym in rows}


@pytest.mark.parametrize("name, flags", [("one", []), ("one", ["-n"]), ("group", ["--show-total-period"]),
                                         ("one", ["--percent-type", "local-hits"]), ("two", ["--group"])])
def test_figures_and_title_are_perfs(perch, new_perf, recordings, name, flags):
    (ours,), (theirs,) = (annotate(tool, recordings / name, *flags, "work") for tool in (perch, new_perf))
    assert ours.sampled() == theirs.sampled() and ours.binary == theirs.binary
    assert name == "two" or ours.events == theirs.events


def test_events_are_apart_unless_they_are_a_group(perch, recordings):
    apart = annotate(perch, recordings / "two", "-n", "work")
    together, = annotate(perch, recordings / "two", "-n", "--group", "work")
    assert [listing.events for listing in apart] == ["cpu-clock:u", "task-clock:u"]
    assert together.figures == {at: apart[0].figures[at] + apart[1].figures[at] for at in together.figures}
    assert len(annotate(perch, recordings / "group", "work")) == 1
    assert len(annotate(perch, recordings / "group", "--no-group", "work")) == 2


def test_shares_limits_and_filters(perch, program):
    work, helper = instructions_of(program), instructions_of(program, "helper")
    recording = sampled(program, [helper[0], helper[0], work[1], *[work[4]] * 4, 1 << 30])
    done = perch("annotate", "-i", recording)
    first, second = listings_in(done.stdout)
    assert (first.name, first.shares, first.sampled()) == ("work", [62.5], {work[1]: [20], work[4]: [80]})
    assert (second.name, second.sampled()) == ("helper", {helper[0]: [100]})
    assert "left out: 1 sample in no named function" in done.stderr
    listing, = annotate(perch, recording, "--percent-type", "global-period", "--percent-limit", 30)
    assert listing.sampled() == {work[1]: [12.5], work[4]: [50]}
    assert [each.name for each in annotate(perch, recording, "-s", "helper", "-d", program.name)] == ["helper"]
    assert "pass the filters" in perch("annotate", "-i", recording, "-d", "other").stderr


def test_context_folds_what_is_cold(perch, program):
    work = instructions_of(program)
    text = perch("annotate", "-i", sampled(program, [work[5], work[15]]), "--context", 1).stdout
    assert list(listings_in(text)[0].code) == work[4:7] + work[14:17]
    assert re.findall(r"\.\.\. (\d+) instructions", text) == ["4", "7", str(len(work) - 17)]


def test_raw_bytes_are_the_files(perch, program):
    listing, = annotate(perch, sampled(program, instructions_of(program)), "--asm-raw", "--no-source")
    run("objcopy", "-O", "binary", "-j", ".text", program, "text")
    shown = bytes.fromhex("".join(re.match(r"(?:[0-9a-f]{2} )+", text)[0] for text in listing.code.values()))
    assert len(shown) == functions(program)["work"][1] and shown in Path("text").read_bytes()
    assert not any(listing.source.values())


def test_each_instruction_is_under_addr2lines_line(perch, program):
    work = instructions_of(program)
    listing, = annotate(perch, sampled(program, work))
    numbers = [int(line) for line in re.findall(r":(\d+)", run("addr2line", "-e", program, *map(hex, work)))]
    for address, number in zip(work, numbers, strict=True):
        assert listing.source[address].startswith(f"{number:<4} {SOURCE.splitlines()[number - 1].strip()}")
    inlined = listing.source[work[numbers.index(line_with("inlined line"))]]
    assert inlined.endswith(f"// in mix, inlined at annotated.c:{line_with('calling line')}")


def test_the_summary_has_reports_lines_and_then_the_calls(perch, own_source):
    text = perch("annotate", "-i", own_source, "-l", "-n").stdout
    lines, calls = ({place: int(count) for count, place in re.findall(r"^ +(\d+) (\S+:\d+)", part, re.M)}
                    for part in text.split("|")[0].split("at its call"))
    rows = perch("report", "-i", own_source, "-q", "-g", "none", "--no-children", "-F", "sample,srcline").stdout.split()
    assert lines == dict(zip(rows[1::2], map(int, rows[::2])))
    assert list(lines.values()) == sorted(lines.values(), reverse=True)
    lines[f"annotated.c:{line_with('calling line')}"] += lines.pop(f"annotated.c:{line_with('inlined line')}")
    assert calls == lines
    assert f"{Path.cwd()}/src/annotated.c:" in perch("annotate", "-i", own_source, "-lP").stdout


def test_source_that_is_newer_than_the_binary_needs_force(perch, own_source):
    later = Path("program").stat().st_mtime + 1
    os.utime("src/annotated.c", (later, later))
    done = perch("annotate", "-q", "-i", own_source)
    (hidden,), (forced,) = listings_in(done.stdout), annotate(perch, own_source, "--force")
    assert not shows_source(hidden) and "newer than the binary" in hidden.caveats and "caveats" in done.stderr
    assert f"annotated.c:{line_with('calling line')}" in hidden.source.values()
    assert shows_source(forced) and "newer than the binary" in forced.caveats


def test_source_that_is_too_short_is_not_shown(perch, own_source):
    rewrite_source(SOURCE[:SOURCE.index("if (i % 1000")].encode())
    listing, = annotate(perch, own_source, "--force")
    assert not shows_source(listing) and "fewer lines" in listing.caveats


def test_source_that_moved_is_found_by_prefix(perch, own_source):
    os.rename("src", "moved")
    listing, = annotate(perch, own_source)
    assert not shows_source(listing) and "No such file" in listing.caveats and "--prefix" in listing.caveats
    listing, = annotate(perch, own_source, "--prefix", "moved", "--prefix-strip", len(Path.cwd().parts))
    assert shows_source(listing) and not listing.caveats


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("/dev/zero", path)])
@pytest.mark.parametrize("flags", [[], ["--prefix", "/"]])
def test_source_must_be_a_regular_file(perch, own_source, make, flags):
    os.remove("src/annotated.c")
    make("src/annotated.c")
    assert "not a regular file" in annotate(perch, own_source, *flags)[0].caveats


def test_source_past_the_limit_is_not_read(perch, own_source):
    os.truncate("src/annotated.c", (64 << 20) + 1)
    assert "larger than 64 MiB" in annotate(perch, own_source)[0].caveats


def test_source_reads_the_same_however_it_was_saved(perch, own_source):
    clean = perch("annotate", "-i", own_source, "-l", binary=True).stdout
    rewrite_source(("\ufeff" + SOURCE.rstrip().replace("\n", " \r\n")).encode())
    assert perch("annotate", "-i", own_source, "-l", binary=True).stdout == clean


def test_source_cannot_drive_the_terminal(perch, own_source):
    rewrite_source(SOURCE.encode().replace(b"calling line", b"\x1b[2J \xc2\x9b \x9b \0 \xc3\xa9 " + b"x" * 100000))
    text = perch("annotate", "-i", own_source, "-l", binary=True).stdout.decode()
    assert "?[2J ? ? ? \xe9 xxx" in text and "x ..." in text and max(map(len, text.splitlines())) < 500
    assert "\x1b" not in text and "\x1b[" in perch("annotate", "-i", own_source, "--stdio-color").stdout


@pytest.mark.parametrize("flags", [["-l", "-P"], ["-l", "--prefix", "nowhere"], ["--no-source", "-v"]])
def test_names_and_paths_cannot_drive_the_terminal(perch, flags):
    """Each name of the program is given an escape and a newline, in its symbols and in its debug information."""
    folder = Path("folder\x1b[2J\nforged")
    folder.mkdir()
    run("gcc", "-O2", "-g", "-o", folder / "program", shutil.copy2(PROGRAMS / "annotated.c", folder))
    addresses, image = instructions_of(folder / "program"), (folder / "program").read_bytes()
    for name in (b"work", b"helper", b"total", b"mix", b"puts"):
        image = image.replace(name + b"\0", name[:-2] + b"\x1b\n\0")
    (folder / "program").write_bytes(image)
    if "--prefix" in flags:
        (folder / "annotated.c").unlink()
    done = perch("annotate", "-i", sampled(folder / "program", addresses), *flags)
    assert "<wo??>:" in done.stdout and "<help??>" in done.stdout and "<tot??>" in done.stdout
    assert ("in m??, inlined" in done.stdout and "folder?[2J?forged" in done.stdout) == ("-l" in flags)
    assert not re.search(r"\x1b|^forged", done.stdout + done.stderr, re.M)


@pytest.mark.parametrize("typed, chosen", [
    ("get", ["get"]), ("box::get", ["ns::box<int>::get(long) const"]), ("put", ["ns::put(char)", "ns::put(int)"]),
    ("ns::put(int)", ["ns::put(int)"]), ("_ZN2ns3putEi", ["ns::put(int)"]), ("copy", ["copy.cold", "copy.isra.0"])])
def test_a_function_may_be_named_in_short(perch, typed, chosen):
    names = ["get", "forget", "_ZNK2ns3boxIiE3getEl", "_ZN2ns3putEi", "_ZN2ns3putEc", "copy.isra.0", "copy.cold"]
    Path("names.s").write_text("".join(f".type {name}, %function\n{name}: ret\n.size {name}, . - {name}\n"
                                       for name in names))
    run("gcc", "-shared", "-nostdlib", "names.s", "-o", "names.so")
    recording = sampled("names.so", [address for address, _ in functions("names.so").values()])
    assert [listing.name for listing in annotate(perch, recording, typed)] == chosen


@pytest.mark.parametrize("args, status, said", [
    (["wrok"], 1, "did you mean 'work'"), (["nothing_like_it"], 1, "perch report"), ([""], 129, "empty"),
    (["work", "helper"], 129, "'helper' is one word too many"), (["-M", "masm"], 129, "att or intel"),
    (["--percent-type", "local"], 129, "global-hits"), (["--prefix-strip", "1"], 129, "needs --prefix"),
    (["--context", "x"], 129, "number"), (["--tui", "-l"], 129, "--tui"), (["--data-type"], 129, "types of data")])
def test_mistakes_are_explained(perch, recordings, args, status, said):
    done = perch("annotate", "-i", recordings / "one", *args, status=status)
    assert said in done.stderr and not done.stdout


@pytest.mark.parametrize("args, shown", [(["-M", "intel", "work"], r"(?s)samples: work in annotated.*\[r"),
                                         ([], r"(?s)\[\.] work.*a annotate")])
def test_a_terminal_gets_the_browser(perch, recordings, args, shown):
    with Terminal() as terminal:
        terminal.run(perch, "annotate", "-i", recordings / "one", *args, width=120, height=90)
        terminal.wait(shown)
        terminal.press("q", until="status 0, tty restored")
