"""Finds the runtimes that the tests profile, and reads the stacks of a recording."""
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest


def program_of(build, name):
    """`name` of a build that scripts/test-runtimes installs, such as "jdk21", or of "system"."""
    if build == "system":
        return shutil.which(name, path="/usr/bin:/usr/local/bin") or pytest.skip(f"{name} is not installed")
    root = os.environ.get("PERCH_TEST_RUNTIMES") or pytest.skip("PERCH_TEST_RUNTIMES is not set")
    path = Path(root, build, "bin", name)
    assert path.exists(), "run scripts/test-runtimes"
    return str(path)


def stacks_of(perch, *flags, data="r.data"):
    """The sum of the periods of each stack, which is a tuple of names from the root on."""
    lines = perch("export", "--format", "folded", "-i", data, *flags).stdout.splitlines()
    stacks = Counter()
    for text, _, period in (line.rpartition(" ") for line in lines):
        stacks[tuple(text.split(";")[1:])] += int(period)
    return stacks
