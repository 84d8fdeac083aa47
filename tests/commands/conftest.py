"""Fixtures for tests of whole commands. Each test runs in a folder of its own."""
import fcntl
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from library_support import Library
from mixed_samples import Mixed
from report_support import FRAME_POINTERS
from support import PERCH, PROGRAMS, ROOT, SHARED, Guest, Tool, lacks, needs_tracepoint


def pytest_configure():
    """A shell's background job and nohup ignore these signals, and so would every program that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "guest" in item.fixturenames:
            item.add_marker("guest")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def perch():
    tool = Tool(PERCH)
    tool("list", "--encode", "sched:sched_switch", status=None)  # as root it mounts tracefs, so no test is the first
    return tool


@pytest.fixture(scope="session")
def shared():
    """The folder of recordings and mock machines that are not part of the project."""
    if not SHARED.is_dir():
        lacks(f"{SHARED} is absent")
    return SHARED


@pytest.fixture(scope="session")
def perf_home(tmp_path_factory):
    """Keeps perf's cache of binaries out of the user's home."""
    return {"HOME": str(tmp_path_factory.mktemp("home"))}


@pytest.fixture(scope="session")
def old_perf(perf_home):
    """The system's perf: 6.1 on Debian 12."""
    path = shutil.which("perf")
    if not path or subprocess.run([path, "--version"], capture_output=True).returncode:
        lacks("perf is not installed")
    return Tool(path, perf_home)


@pytest.fixture(scope="session")
def new_perf(perf_home):
    """perf 7.3, whose output is the reference."""
    path = os.environ.get("PERCH_TEST_NEW_PERF")
    if not path:
        lacks("PERCH_TEST_NEW_PERF does not name a perf 7.3")
    return Tool(path, perf_home)


@pytest.fixture(scope="session", params=["old_perf", "new_perf"])
def each_perf(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("spin.c", "-O2") compiles a file of tests/programs, or any path, once, and gives the binary's path."""
    built = {}

    def compile_once(source, *flags, compiler="gcc"):
        if not shutil.which(compiler):
            pytest.skip(f"{compiler} is not installed")
        key = (str(source), flags, compiler)
        if key not in built:
            binary = tmp_path_factory.mktemp("built") / Path(source).stem
            subprocess.run([compiler, PROGRAMS / source, *flags, "-o", binary], check=True, cwd=binary.parent)
            built[key] = binary
        return built[key]

    return compile_once


@pytest.fixture(scope="session")
def privileged():
    """For tracepoints, kernel samples and CPU-wide counters."""
    if os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture(scope="session")
def unprivileged_perch(perch):
    """perch with no capabilities, on a kernel that then keeps it to user space."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("needs kernel.perf_event_paranoid = 2")
    if os.geteuid() != 0:
        return perch
    return Tool(PERCH, prefix=["setpriv", "--bounding-set=-all", "--inh-caps=-all"])


@pytest.fixture(scope="session")
def arm64_sysroot(shared):
    """The headers and libraries of the emulated arm64 machine."""
    if os.environ.get("PERCH_TEST_GUEST", "1") == "0":
        pytest.skip("PERCH_TEST_GUEST is 0")
    sysroot = Tool(shared / "tools/arm64-guest", {"GUEST_KERNEL": ""})("--sysroot", status=None, timeout=None)
    if sysroot.returncode:
        lacks(f"the arm64 machine cannot be set up: {sysroot.stderr}")
    return sysroot.stdout.strip()


@pytest.fixture(scope="session")
def arm64_perch(arm64_sysroot):
    """perch, cross-built for that machine."""
    folder = ROOT / "build-arm64"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([ROOT / "scripts/cross-arm64", arm64_sysroot, folder, "-Db_lto=false"], check=True)
    return folder / "perch"


@pytest.fixture(params=os.environ.get("GUEST_KERNEL", "6.1").split())
def guest(request, shared, arm64_perch, tmp_path):
    """An emulated arm64 machine with a hardware PMU, once for each kernel in GUEST_KERNEL."""
    return Guest(shared / "tools/arm64-guest", request.param, arm64_perch, tmp_path)


@pytest.fixture
def add_packages(guest, arm64_perch):
    """add_packages("libbpf1") unpacks those of Debian's packages in that machine's /dir/root."""
    def add(*packages):
        root = arm64_perch.parent / packages[0]
        with open(arm64_perch.parent / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (root / "usr/share/doc" / packages[0]).exists():
                subprocess.run([ROOT / "scripts/fetch-debian", "bookworm", "arm64", root, *packages], check=True)
        shutil.copytree(root, guest.dir / "root", symlinks=True)

    return add


@pytest.fixture(scope="module")
def browser():
    from flame_browser import start_chromium  # only these tests need selenium
    started = start_chromium()
    yield started
    started.quit()


@pytest.fixture
def mixed(build):
    """A synthetic recording with the frames of runtimes."""
    return Mixed(build("fault_paths.c", *FRAME_POINTERS))


@pytest.fixture
def usual(mixed):
    mixed.usual_stacks().write()
    return mixed


@pytest.fixture(scope="session")
def counted(build):
    """A program that does an exactly known amount of work."""
    return build("counted.c", "-O1", "-no-pie", "-pthread")


@pytest.fixture(scope="session")
def getppid(perch, privileged):
    """That system call's tracepoint. It is held open, as the kernel is slow to close a tracepoint's last use."""
    name = "syscalls:sys_enter_getppid"
    needs_tracepoint(name)
    holder = perch.start("stat", "-q", "-e", name, "cat", stdin=subprocess.PIPE)
    yield name
    holder.communicate()


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """libperch, installed from the build under test."""
    return Library(PERCH.parent, tmp_path_factory.mktemp("stage"))
