"""A file that is meant to be passed around holds a program's name, and its arguments only when asked."""
import gzip
from pathlib import Path

import pytest

SECRET = "hunter2"
COMMAND = ("sh", "-c", f": {SECRET}", f"--password={SECRET}", f"/tmp/{SECRET}")
SAMPLING = ("-e", "page-faults:u", "-c", 1, "-g")
FORMS = [("flame", "--format", form) for form in ("html", "svg")]
FORMS += [("export", "--format", form) for form in ("folded", "pprof", "firefox", "speedscope")]


def text_of(path):
    data = Path(path).read_bytes()
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode(errors="replace")


@pytest.fixture(scope="module", params=["perch", "old_perf"])
def recording(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "perf.data"
    request.getfixturevalue(request.param)("record", *SAMPLING, "--no-bpf-event", "-o", path, *COMMAND)
    assert SECRET in text_of(path)
    return path


@pytest.mark.parametrize("form", FORMS)
def test_what_is_made_of_a_recording_has_no_arguments(perch, recording, form):
    perch(*form, "-i", recording, "-o", "out")
    assert SECRET not in text_of("out")


@pytest.mark.parametrize("form, title", [("html", '"title":"sh"'), ("svg", ">sh<")])
def test_a_graph_of_a_command_or_a_comparison_names_only_the_program(perch, recording, form, title):
    for more in (), ("--diff", recording):
        perch("flame", *SAMPLING, *more, "--format", form, "-o", "out", *COMMAND)
        assert title in text_of("out") and SECRET not in text_of("out")


def test_a_page_has_the_arguments_when_asked(perch, recording):
    perch("flame", "-i", recording, "--with-arguments")
    assert f"--password={SECRET}" in text_of("flame.html")
    assert "for a page" in perch("flame", "-i", recording, "--with-arguments", "-o", "out.svg", status=129).stderr
