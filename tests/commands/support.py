"""Where things are, and how tests run perch and perf."""
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
PERCH = Path(os.environ.get("PERCH", ROOT / "build/perch")).resolve()
SHARED = Path(os.environ.get("PERCH_TEST_SHARED", ROOT.parent / "shared"))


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
