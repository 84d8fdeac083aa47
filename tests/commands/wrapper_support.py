"""perch under the name perf, and parsers as strict as those of the tools that run it."""
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from recorded import wait_for_recording

HEADING = re.compile(r"(?P<comm>\S.*?) +(?:(?P<pid>\d+)/)?(?P<tid>\d+) +(?:\[(?P<cpu>\d+)\] +)?(?P<time>\d+\.\d+): +"
                     r"(?:(?P<period>\d+) +)?(?P<event>\S+): *")
FRAME = re.compile(r"\s+[0-9a-f]+ (?P<name>.+?)(?:\+0x[0-9a-f]+)? \((?P<object>\S*)\)")
SOURCE_LINE = re.compile(r"  \S.*")
MAPPING = re.compile(r"PERF_RECORD_MMAP2 (\d+)/\d+: \[0x[0-9a-f]+\(0x[0-9a-f]+\) "
                     r"@ (?:0x[0-9a-f]+|0) .*\]: [-a-z]+ (.*)")
BRANCH = re.compile(r"0x[0-9a-f]+/0x[0-9a-f]+/[MP-]/[X-]/[A-]/\d+/\S*")


class Shell:
    """shell("perf stat true") runs the line as written, with perch first on the PATH as perf."""

    def __init__(self, perch, folder):
        folder.mkdir()
        (folder / "perf").symlink_to(perch.path)
        self.env = perch.environment()
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def start(self, line):
        """The output goes to files, as a recording would otherwise go down the pipe."""
        with open("stdout", "w") as out, open("stderr", "w") as errors:
            return subprocess.Popen(["sh", "-c", "exec env " + line], env=self.env, stdin=subprocess.DEVNULL,
                                    stdout=out, stderr=errors)

    def finish(self, child, statuses):
        child.wait(300)
        said = SimpleNamespace(**{name: Path(name).read_text(errors="replace") for name in ("stdout", "stderr")})
        assert child.returncode in statuses, f"{child.args} gave {child.returncode}:\n{said.stderr}"
        return said

    def __call__(self, line, status=0):
        return self.finish(self.start(line), [status])

    @contextmanager
    def recording(self, line, path="perf.data", stop=None):
        """Runs a `perf record` that has no command for as long as the block, and then sends it the signal."""
        child = self.start(line)
        try:
            wait_for_recording(path)
            yield child
            if stop:
                child.send_signal(stop)
            self.finish(child, [0, -(stop or 0)])
        finally:
            child.kill()


def samples_in(text):
    """Samples with stacks end at a blank line. Any line that such a tool would skip is an error."""
    samples = []
    text = re.sub(r"(\n  \S.*)( \(inlined\))$", r"\2\1", text, flags=re.M)  # with srcline, that mark comes late
    for block in filter(str.strip, text.split("\n\n")):
        heading, *lines = block.strip("\n").split("\n")
        if heading.startswith("[unsampled]"):  # no sample: a busy machine can add it to any recording
            continue
        sample = SimpleNamespace(**HEADING.fullmatch(heading).groupdict(), stack=[], lines=[])
        for line in lines:
            if SOURCE_LINE.fullmatch(line):
                sample.lines.append(line.strip())
            else:
                sample.stack.append(FRAME.fullmatch(line)["name"])
        samples.append(sample)
    return samples


def has_both_callers(samples):
    """Of two_callers.c."""
    return {("spin", "often", "main"), ("spin", "seldom", "main")} <= {tuple(sample.stack[:3]) for sample in samples}


def count_rows(text, separator):
    return [[field.strip() for field in line.split(separator)] for line in text.splitlines() if separator in line]


def is_count(text):
    return bool(re.fullmatch(r"\d+(\.\d+)?|<not (supported|counted)>", text))
