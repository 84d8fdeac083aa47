"""What export and flame leave at -o when the disk fills, when they are killed, and when it is no ordinary file."""
import gzip
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from report_support import FRAME_POINTERS
from shaped_samples import Shaped
from support import Tool

WRITERS = {f"out.{form}": ("export", "--format", form) for form in ("folded", "pprof", "firefox", "speedscope")}
WRITERS |= {"out.gz": ("export", "--format", "speedscope"), "out.html": ("flame",), "out.svg": ("flame",)}
each_writer = pytest.mark.parametrize("name", WRITERS)
each_command = pytest.mark.parametrize("name", ["out.folded", "out.html"])


@pytest.fixture(scope="module")
def recording(build, tmp_path_factory):
    """Every result of it takes several writes."""
    shaped = Shaped(build("fault_paths.c", *FRAME_POINTERS)).random_stacks(12000, 40)
    for _ in range(6):
        shaped.stack("work", *["descend"] * 1000, period=2000)
    return shaped.write(tmp_path_factory.mktemp("shaped") / "perf.data")


@pytest.fixture
def words(recording, name):
    return (*WRITERS[name], "-i", recording)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def traced(perch, log, *flags):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    return Tool(perch.path, {"ASAN_OPTIONS": "detect_leaks=0"}, ["strace", "-fy", "-o", str(log), *flags])


@each_writer
def test_a_full_disk_keeps_the_older_file_and_leaves_no_other(perch, words, name):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk")
    script = f"""mkdir small; mount -t tmpfs -o size=32k none small; cd small; echo older >{name}
                 "$@" -o {name}; echo $?; "$@" -o new.{name}; echo $?; ls -A; cat {name}"""
    done = Tool(perch.path, prefix=["unshare", "-m", "sh", "-c", script, "sh"])(*words)
    assert done.stdout.split() == ["1", "1", name, "older"]
    assert f"cannot write '{name}': No space left" in done.stderr and "wrote" not in done.stderr


@each_writer
def test_a_file_that_lacks_only_its_last_byte_is_not_kept(perch, words, name):
    perch(*words, "-o", name)
    size = Path(name).stat().st_size - 1
    Path(name).write_text("older")
    done = perch(*words, "-o", name, status=1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    assert f"cannot write '{name}': File too large" in done.stderr and files() == {name: b"older"}


@each_writer
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_halfway_keeps_the_older_file_and_leaves_no_other(perch, words, name, sent, tmp_path_factory):
    log = tmp_path_factory.mktemp("traced") / "log"
    Path(name).write_text("older")
    traced(perch, log, "-e", "trace=write")(*words, "-o", f"first.{name}")
    os.remove(f"first.{name}")
    lines = log.read_text().splitlines()
    count = sum(line.split()[0] == lines[-1].split()[0] and " write(" in line for line in lines)
    spoken = sum("wrote" in line for line in lines)
    traced(perch, log, "-e", "trace=write", "-e", f"inject=write:signal={int(sent)}:when={count - spoken - 1}")(
        *words, "-o", name, status=-sent)
    assert re.search(r"write\(([3-9]|\d\d)<", log.read_text())
    assert files() == {name: b"older"}


@each_command
def test_a_file_system_need_not_have_nameless_files(perch, words, name, tmp_path_factory):
    log = tmp_path_factory.mktemp("traced") / "log"
    lacking = traced(perch, log, "-P", ".", "-e", "inject=openat:error=EOPNOTSUPP")
    lacking(*words, "-o", name, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert files() == {}
    lacking(*words, "-o", name)
    assert "O_TMPFILE" in log.read_text()
    assert files() == {name: perch(*words, "-o", "-", binary=True).stdout}


@each_command
def test_no_name_for_the_recording_overwrites_it(perch, recording, name):
    shutil.copy(recording, "perf.data")
    os.symlink("perf.data", "soft")
    os.link("perf.data", "hard")
    with open("perf.data", "r+b") as same:
        ways = [(("-o", other), {}) for other in ("perf.data", "./perf.data", "soft", "hard")]
        ways += [(("-i", "-", "-o", "perf.data"), {"stdin": same}), (("-o", "-"), {"stdout": same}),
                 (("-o", "/dev/stdout"), {"stdout": same})]
        for flags, options in ways:
            assert "would destroy the recording" in perch(*WRITERS[name], *flags, status=1, **options).stderr
    assert set(files().values()) == {recording.read_bytes()}


@each_writer
def test_a_device_is_written_as_it_is(perch, words, name):
    os.symlink("/dev/full", name)
    assert f"cannot write '{name}': No space left" in perch(*words, "-o", name, status=1).stderr
    with open(name, "w") as full:
        assert "standard output: No space left" in perch(*words, "-o", "-", status=1, stdout=full).stderr
    assert Path(name).is_symlink() and Path(name).is_char_device()


@each_writer
def test_a_fifo_gets_all_of_it_or_that_is_an_error(perch, words, name):
    perch(*words, "-o", f"file.{name}")
    os.mkfifo(name)
    writer = perch.start(*words, "-o", name)
    assert Path(name).read_bytes() == Path(f"file.{name}").read_bytes()
    writer.communicate()
    assert writer.returncode == 0 and Path(name).is_fifo()
    writer = perch.start(*words, "-o", name)
    open(name).close()
    assert f"cannot write '{name}': Broken pipe" in writer.communicate()[1] and writer.returncode == 1


@each_command
def test_a_link_and_a_mode_are_kept(perch, words, name):
    Path("real").touch(0o640)
    os.symlink("real", name)
    perch(*words, "-o", name, umask=0o077)
    assert Path(name).is_symlink() and Path("real").stat().st_mode & 0o777 == 0o640 and Path("real").stat().st_size
    perch(*words, "-o", "n" * 255, umask=0o027)
    assert Path("n" * 255).stat().st_mode & 0o777 == 0o640 and len(files()) == 3


@pytest.mark.parametrize("words", [("export", "--format", "folded"), ("inject",)])
@pytest.mark.parametrize("pattern", ["/dev/fd/{}", "/proc/self/fd/{}"])
def test_a_descriptor_is_written_to_and_not_replaced(perch, recording, words, pattern):
    Path("log").write_text("older")
    with open("log", "a") as log:
        perch(*words, "-i", recording, "-o", pattern.format(log.fileno()), pass_fds=[log.fileno()])
    assert files() == {"log": b"older" + perch(*words, "-i", recording, "-o", "-", binary=True).stdout}


@each_command
def test_a_folder_is_refused(perch, words, name):
    os.mkdir(name)
    assert "Is a directory" in perch(*words, "-o", name, status=1).stderr
    assert "No such file" in perch(*words, "-o", "absent/", status=1).stderr


@pytest.mark.threaded
def test_a_long_result_is_gzipped_whole(perch, recording):
    words = ("export", "--format", "speedscope", "-i", recording)
    perch(*words, "-o", "out.gz")
    assert gzip.decompress(Path("out.gz").read_bytes()) == perch(*words, binary=True).stdout
