"""scripts/check-layers.py finds each kind of fault that is planted in a small tree."""
import json
import os
import subprocess

import pytest
from support import ROOT

TABLE = """\
| `src/base/` | job | |
| `src/data/` | job | base |
| `src/output/` | job | data |
| `src/api/` | job | all but cli |
| `src/cli/` | job | all but api |
"""
HEADERS = {f"{folder}/{folder}.h": "" for folder in ("base", "data", "output", "api", "cli")}


def function(name, calls, prefix=""):
    return f"int {calls}(void);\n{prefix}int {name}(void)\n{{\n\treturn {calls}() + 1;\n}}\n"


def run_check(root):
    done = subprocess.run([ROOT / "scripts/check-layers.py", root, "--root", root], text=True, capture_output=True)
    assert done.returncode == (1 if done.stderr else 0)
    return done.stderr.splitlines()


@pytest.fixture(params=["-fno-lto", "-flto"])
def faults(request, tmp_path):
    def build_and_check(files):
        files = {f"src/{name}": text for name, text in (HEADERS | files).items()}
        for name, text in {**files, "docs/architecture.md": TABLE}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / "src/cli/main.c").write_text("int main;\n")
        commands = [{"directory": str(tmp_path), "file": name, "output": f"{name}.o"}
                    for name in [*files, "src/cli/main.c"] if name.endswith(".c")]
        for each in commands:
            subprocess.run(["gcc", "-O2", request.param, "-Isrc", "-c", each["file"], "-o", each["output"]],
                           cwd=tmp_path, check=True)
        (tmp_path / "compile_commands.json").write_text(json.dumps(commands))
        return run_check(tmp_path)
    return build_and_check


def test_a_folder_includes_only_what_the_table_allows(faults):
    assert faults({
        "output/through_data.h": '#include "base/base.h"\n',
        "data/up.h": '#include "output/output.h"\n',
        "api/api.h": '#include "output/output.h"\n#include "cli/cli.h"\n',
        "cli/cli.h": '#include "output/output.h"\n#include "api/api.h"\n',
        "new/new.h": "",
    }) == ["src/new/ has no row in the table", "src/api/api.h may not include cli/cli.h",
           "src/cli/cli.h may not include api/api.h", "src/data/up.h may not include output/output.h"]


def test_a_circle_through_a_macro_and_a_table_is_found(faults):
    assert faults({
        "data/a.c": "#define TABLE(x) x##_table\nextern int TABLE(b)[];\nint a(void)\n{\n\treturn *TABLE(b);\n}\n",
        "data/b.c": "int a(void);\nint (*b_table[])(void) = { a };\n",
    }) == ["these files call each other in a circle:", "  src/data/a -> src/data/b: b_table",
           "  src/data/b -> src/data/a: a"]


def test_a_longer_circle_through_an_inline_function_is_found(faults):
    assert faults({
        "data/a.c": function("a", calls="b"),
        "data/b.c": '#include "data/c.h"\nint b(void)\n{\n\treturn sizeof(&c);\n}\n',
        "data/c.h": function("c", calls="a", prefix="static inline "),
        "data/outside.c": function("outside", calls="a"),
    }) == ["these files call each other in a circle:", "  src/data/a -> src/data/b: b",
           "  src/data/b -> src/data/c: c", "  src/data/c -> src/data/a: a"]


def test_a_header_a_comment_a_field_and_a_static_namesake_make_no_circle(faults):
    assert faults({
        "data/a.h": function("a_inline", calls="a", prefix="static inline "),
        "data/a.c": '#include "data/a.h"\n' + function("a", calls="b") + "void *a_pointer = a_inline;\n",
        "data/b.c": "/* a_inline() */\n" + function("b", calls="c"),
        "data/c.c": function("a_inline", calls="getpid", prefix="static ") + function("c", calls="getpid"),
        "data/c.h": "struct s {\n\tint a;\n};\nstatic inline int get(struct s *s)\n{\n\treturn s->a;\n}\n",
    }) == []


def test_a_tag_is_defined_once(faults):
    assert faults({
        "base/a.h": "struct row {\n\tint a;\n};\nstruct once;\n/* struct once { */\n",
        "cli/b.c": "enum row { ROW };\nstruct once {\n\tint a;\n} b;\n",
    }) == ["the tag row is defined more than once: src/base/a.h, src/cli/b.c"]


def test_a_stale_build_is_refused(faults, tmp_path):
    assert faults({}) == []
    os.utime(tmp_path / "src/cli/main.c.o", (0, 0))
    assert run_check(tmp_path) == [f"{tmp_path} has no up-to-date object file for src/cli/main.c: build first"]
