"""A terminal of the test's own, in tmux."""
import os
import re
import shlex
import shutil
import subprocess
import time
import uuid
from pathlib import Path

import pytest

PATIENCE = 60


class Terminal:
    def __init__(self):
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        self.socket = f"perch-{uuid.uuid4().hex}"

    def __enter__(self):
        return self

    def __exit__(self, *unused):
        path = self.tmux("display", "-p", "#{socket_path}", check=False).strip()
        self.tmux("kill-server", check=False)
        if path:
            Path(path).unlink(missing_ok=True)

    def tmux(self, *args, check=True):
        env = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "TMUX")}
        return subprocess.run(["tmux", "-u", "-f", "/dev/null", "-L", self.socket, *map(str, args)], check=check,
                              env={**env, "LC_ALL": "C.UTF-8", "DEBUGINFOD_URLS": "", "SHELL": "/bin/sh",
                                   "ASAN_OPTIONS": env.get("ASAN_OPTIONS", "") + ":handle_segv=0:handle_sigbus=0"},
                              capture_output=True, encoding="utf-8").stdout

    def start(self, script, width=80, height=24):
        self.tmux("new-session", "-d", "-x", width, "-y", height, "-c", os.getcwd(), script)

    def run(self, tool, *args, env="", **size):
        """Afterwards the screen shows "status N", and whether the terminal's settings are as they were."""
        command = f"sh -c 'echo $$ >pid; exec \"$@\"' - env {env} {shlex.join(tool.command(*args))}"
        self.start(f"trap : INT QUIT; ulimit -c 0; before=$(stty -g); {command}; status=$?; "
                   "[ $(stty -g) = $before ] && tty=restored; echo status $status, tty $tty; read line", **size)

    def pid(self):
        return int(Path("pid").read_text())

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait(self, condition):
        """For a regular expression or a function of the screen to hold, once the screen is whole. Gives the screen."""
        holds = condition if callable(condition) else lambda text: re.search(condition, text, re.M)
        deadline, last = time.monotonic() + PATIENCE, None
        while True:
            text = self.screen()
            if holds(text) and text == last:
                return text
            assert time.monotonic() < deadline, f"waited for {condition}:\n{text}"
            last = text
            time.sleep(0.02)

    def press(self, *keys, until):
        self.keys(*keys)
        return self.wait(until)

    def is_taken(self):
        """Whether a program has the alternate screen, or has hidden the cursor."""
        return self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}").strip() != "01"

    def chosen(self):
        """The cursor's line: the first in reverse video, after the title."""
        line = next(line for line in self.screen("-e").splitlines()[2:] if re.search(r"\x1b\[(\d+;)*7(;\d+)*m", line))
        return re.sub(r"\x1b\[[\d;]*m", "", line)


class Subject:
    """A running faults_to_order."""

    def __init__(self, binary):
        self.process = subprocess.Popen([binary], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.pid = self.process.pid
        self("t 1")

    def __call__(self, *orders):
        self.process.stdin.write(b"".join(os.fsencode(order) + b"\n" for order in orders))
        for _ in orders:
            assert self.process.stdout.readline() == b"\n"

    def end(self):
        self.process.stdin.close()
        self.process.stdout.close()
        assert self.process.wait() == 0
