"""The manual's commands work, and its links lead somewhere."""
import os
import re
import subprocess

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("user", ["perch", "unprivileged_perch"])
def test_the_tutorial_finds_and_fixes_the_slowdown(request, user, tmp_path):
    perch = request.getfixturevalue(user)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    env = perch.environment({"PATH": f"{os.path.dirname(perch.path)}:{os.environ['PATH']}"})
    count, sample, _, locate, compare, diff = (
        subprocess.run([*perch.prefix, "sh", "-ec", block], env=env, text=True, check=True, stdin=subprocess.DEVNULL,
                       stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout for block in blocks)
    assert "CPUs_utilized" in count
    assert re.search(r"strlen.*\n *capitalise.*\n *main", sample)
    assert "headlines.c:23" in locate and "i < strlen(line)" in locate
    assert re.search(r"task-clock.* -[6-9]\d\.\d+%", compare)
    assert re.search(r"strlen.*(gone|-(9\d|100)\.\d%)", diff)
    assert "capitalise" in (tmp_path / "change.html").read_text()


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    assert {page.name for page in PAGES[1:]} <= set(re.findall(r"\(docs/([^)]+)\)", PAGES[0].read_text()))
