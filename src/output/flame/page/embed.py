#!/usr/bin/env python3
"""Turns page.html, with the styles and scripts that it names, into the two C strings of page.h.

usage: embed.py PAGE.html OUT.c OUT.d
"""
import re
import sys
from pathlib import Path

PROFILE_MARK = "<!-- the profile -->"


def c_array(name: str, text: str) -> str:
    lines = ("".join(f"\\{byte:03o}" for byte in line) for line in text.encode().splitlines(keepends=True))
    return f"const char {name}[] =\n" + "".join(f'"{line}"\n' for line in lines) + ";\n"


def main() -> None:
    page, output, dependencies = map(Path, sys.argv[1:])
    used = [page]

    def inline(html: str, pattern: str, element: str) -> str:
        def contents(match: "re.Match[str]") -> str:
            used.append(page.parent / match[1])
            return f"<{element}>\n{used[-1].read_text(encoding='utf-8')}</{element}>"
        return re.sub(pattern, contents, html)

    html = inline(page.read_text(encoding="utf-8"), r'<link rel="stylesheet" href="(.+?)">', "style")
    head, tail = inline(html, r'<script src="(.+?)"></script>', "script").split(PROFILE_MARK)
    output.write_text('#include "output/flame/page.h"\n' + c_array("flame_page_head", head)
                      + c_array("flame_page_tail", tail))
    dependencies.write_text(f"{output}: " + " ".join(str(path).replace(" ", "\\ ") for path in used) + "\n")


if __name__ == "__main__":
    main()
