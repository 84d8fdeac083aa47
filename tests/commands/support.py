"""Where things are, and how tests run perch and perf."""
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
PERCH = Path(os.environ.get("PERCH", ROOT / "build/perch")).resolve()
SHARED = Path(os.environ.get("PERCH_TEST_SHARED", ROOT.parent / "shared"))
# Such a build holds on to freed memory, and cannot run within a limit on it.
SANITIZED = PERCH.exists() and b"san_" in PERCH.read_bytes()
SHIM = ("-shared", "-fPIC")


def lacks(reason):
    """Ends a test that has no perf, browser or guest: a skip, but a failure in CI, which provides them."""
    if os.environ.get("PERCH_TEST_STRICT") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def needs_linux(major, minor):
    """A skip goes by the machine. One that went by perch's own answer would hide a fault."""
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (major, minor):
        pytest.skip(f"needs Linux {major}.{minor}")


def needs_tracepoint(name):
    if not os.path.exists(f"/sys/kernel/tracing/events/{name.replace(':', '/')}/id"):
        pytest.skip(f"tracefs has no {name}")


def preloading(shim, **env):
    return {"LD_PRELOAD": str(shim), "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            **env}


def within_address_space():
    """For preexec_fn: `ulimit -v 2000000`, unless a sanitizer needs more."""
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2000000 << 10,) * 2)


class Tool:
    """tool("report", "-i", path) runs it, checks the status (None takes any) and gives the finished process."""

    def __init__(self, path, env=None, prefix=()):
        self.path = str(path)
        self.env = env or {}
        self.prefix = list(prefix)

    def command(self, *args):
        return [*self.prefix, self.path, *map(str, args)]

    def environment(self, extra=None):
        return {**os.environ, "LC_ALL": "C", "DEBUGINFOD_URLS": "", **self.env, **(extra or {})}

    def __call__(self, *args, status=0, env=None, binary=False, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300, **options}
        done = subprocess.run(self.command(*args), env=self.environment(env),
                              errors=None if binary else "surrogateescape", **options)
        assert status is None or done.returncode == status, f"{done.args} gave {done.returncode}:\n{done.stderr}"
        return done

    def start(self, *args, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen(self.command(*args), env=self.environment(env), **options)


class Guest:
    """guest("perch stat ./spin") boots the machine and runs the shell script there, as root, in /dir.

    perch and perf 6.1 are on its PATH. What the script leaves in $OUT appears in guest.out.
    """

    def __init__(self, emulator, kernel, perch, folder):
        self.emulator = Tool(emulator, {"GUEST_KERNEL": kernel})
        self.kernel = kernel
        self.dir = folder / "guest"
        self.out = folder / "guest-out"
        self.dir.mkdir()
        subprocess.run(["aarch64-linux-gnu-strip", "-o", self.dir / "perch", perch], check=True)

    def is_at_least(self, *version):
        """is_at_least(6, 12): whether its Linux is."""
        return self.kernel == "newest" or tuple(map(int, self.kernel.split("."))) >= version

    def build(self, source, *flags):
        """Compiles a file of tests/programs, or any path, into /dir."""
        binary = self.dir / Path(source).stem
        subprocess.run(["aarch64-linux-gnu-gcc", PROGRAMS / source, *flags, "-o", binary], check=True)
        return binary

    def add(self, path):
        shutil.copy(path, self.dir)

    def __call__(self, script, status=0, smp=""):
        """smp is "cores" or "threads" for four CPUs in two sockets."""
        env = {"GUEST_SMP": smp, "GUEST_OUT": str(self.out), "GUEST_TIMEOUT": "900"}
        return self.emulator(self.dir, "sh", "-ec", "PATH=/dir:$PATH\n" + script, status=status, env=env, timeout=1000)
