#!/usr/bin/env python3
"""Holds src/ to the rules of docs/architecture.md.

1. A folder includes only what the table of folders lets it use.
2. No files call each other in a circle. A .c and its .h are one file, and taking the address of a function or
   reading a table counts as a call.
3. Each struct, union and enum tag is defined once.
"""
import argparse
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
# clang-format puts a function's braces, and no others, alone in the first column.
FUNCTION = re.compile(r"^\w[^;{}\n]*?\b(\w+)\([^;{}]*\)\n\{\n(.*?)^\}", re.M | re.S)
NAME = re.compile(r"(?<![.\w])(?<!->)(?<!struct )(?<!union )(?<!enum )[A-Za-z_]\w*")
TAG = re.compile(r"\b(?:struct|union|enum)\s+(?:__attribute__\S+\s+)?(\w+)\s*\{")

Sources = dict[Path, str]  # by the path below src/
Calls = dict[Path, dict[Path, set[str]]]  # caller, callee, the names called; the paths have no suffix


def allowed_folders(page: str) -> dict[str, set[str]]:
    """What each folder may use, directly or through another. A row names only rows above it."""
    allowed: dict[str, set[str]] = {}
    rows = re.findall(r"^\| `src/(\w+)/` \|.*\|(.*)\|$", page, re.M)
    for folder, uses in rows:
        if uses.strip().startswith("all but "):
            allowed[folder] = {name for name, _ in rows} - {uses.split()[-1]}
        else:
            allowed[folder] = {folder}.union(*(allowed[name] for name in re.findall(r"\w+", uses)))
    return allowed


def include_faults(sources: Sources, allowed: dict[str, set[str]]) -> Iterator[str]:
    folders = {path.parts[0] for path in sources}
    for folder in sorted(folders ^ allowed.keys()):
        yield f"src/{folder}/ " + ("has no row in the table" if folder in folders else "has a row, but no sources")
    for path, text in sources.items():
        for header, folder in re.findall(r'^#\s*include "(([^/"]+)/.*)"', text, re.M):
            if folder not in allowed.get(path.parts[0], {folder}):
                yield f"src/{path} may not include {header}"


def object_files(src: Path, code: Sources, build: Path) -> dict[str, Path]:
    """The source of each object file. A source that is compiled in several ways needs only one of them."""
    built = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, output = (Path(entry["directory"], entry[key]).resolve() for key in ("file", "output"))
        if source.is_relative_to(src) and output.exists() and output.stat().st_mtime >= source.stat().st_mtime:
            built[source.relative_to(src)] = str(output)
    for path in code:
        if path.suffixes == [".c"] and path not in built:
            sys.exit(f"{build} has no up-to-date object file for src/{path}: build first")
    return {output: source for source, output in built.items()}


def find_calls(code: Sources, objects: dict[str, Path]) -> Calls:
    """Object files show what macros hide, and the text shows the inline functions, which leave no symbol."""
    homes: dict[str, set[Path]] = defaultdict(set)
    used: dict[Path, set[str]] = defaultdict(set)
    # Unlike nm, gcc-nm always reads the objects of a build with link-time optimization.
    symbols = subprocess.check_output(["gcc-nm", "--portability", "--print-file-name", "--extern-only", *objects],
                                      text=True)
    for output, name, kind in re.findall(r"^(.*): (\w+) (\w)", symbols, re.M):
        if kind == "U":
            used[objects[output]].add(name)
        else:
            homes[name].add(objects[output])

    functions = {path: dict(FUNCTION.findall(text)) for path, text in code.items()}
    inline = set()
    for header in (path for path in code if path.suffix == ".h"):
        for name, body in functions[header].items():
            inline.add(name)
            homes[name].add(header)
            used[header].update(NAME.findall(body))
    for path in objects.values():
        used[path] |= inline.intersection(NAME.findall(code[path]))

    calls: Calls = defaultdict(lambda: defaultdict(set))
    for path, names in used.items():
        for name in names - functions[path].keys():
            for home in homes[name]:
                if home.with_suffix("") != path.with_suffix(""):
                    calls[path.with_suffix("")][home.with_suffix("")].add(name)
    return calls


def shortest_circle(calls: Calls, start: Path) -> list[Path]:
    """The files on the shortest way from `start` back to itself, if there is one."""
    ways, seen = [[start]], {start}
    for way in ways:  # breadth first, as it grows
        if start in calls[way[-1]]:
            return way
        for callee in sorted(calls[way[-1]].keys() - seen):
            seen.add(callee)
            ways.append([*way, callee])
    return []


def circle_faults(calls: Calls) -> Iterator[str]:
    shown: set[Path] = set()
    for start in sorted(calls):
        if start not in shown and (circle := shortest_circle(calls, start)):
            shown.update(circle)
            yield "these files call each other in a circle:" + "".join(
                f"\n  src/{caller} -> src/{callee}: {', '.join(sorted(calls[caller][callee]))}"
                for caller, callee in zip(circle, [*circle[1:], start]))


def tag_faults(code: Sources) -> Iterator[str]:
    homes = defaultdict(list)
    for path, text in code.items():
        for tag in TAG.findall(text):
            homes[tag].append(f"src/{path}")
    for tag, paths in sorted(homes.items()):
        if len(paths) > 1:
            yield f"the tag {tag} is defined more than once: {', '.join(paths)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help="an up-to-date build folder")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the tree to check")
    args = parser.parse_args()

    src = args.root.resolve() / "src"
    sources = {path.relative_to(src): path.read_text() for path in sorted(src.rglob("*.[ch]"))}
    code = {path: COMMENT_OR_LITERAL.sub(" ", text) for path, text in sources.items()}
    faults = [*include_faults(sources, allowed_folders((args.root / "docs/architecture.md").read_text())),
              *circle_faults(find_calls(code, object_files(src, code, args.build))),
              *tag_faults(code)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
