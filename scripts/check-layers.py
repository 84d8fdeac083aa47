#!/usr/bin/env python3
"""Checks that each folder of src/ includes only what the table in docs/architecture.md lets it use."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def allowed_folders() -> dict[str, set[str]]:
    """What each folder may use, directly or through another. A row names only rows above it."""
    allowed: dict[str, set[str]] = {}
    rows = re.findall(r"^\| `src/(\w+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M)
    for folder, uses in rows:
        used = list(allowed) if uses.strip() == "all" else re.findall(r"\w+", uses)
        allowed[folder] = {folder}.union(*(allowed[name] for name in used))
    return allowed


def main() -> int:
    allowed = allowed_folders()
    faults = [f"{path.relative_to(ROOT)} may not include {used}/"
              for path in sorted((ROOT / "src").rglob("*.[ch]"))
              for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)
              if used not in allowed.get(path.relative_to(ROOT / "src").parts[0], set())]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
