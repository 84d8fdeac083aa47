#!/usr/bin/env python3
"""usage: embed_object.py OBJECT OUTPUT. Writes a BPF object as the C array that bpf.c loads."""
import sys
from pathlib import Path

contents = Path(sys.argv[1]).read_bytes()
numbers = ", ".join(map(str, contents))
Path(sys.argv[2]).write_text(f"const unsigned long python_object_size = {len(contents)};\n"
                             f"_Alignas(8) const unsigned char python_object[] = {{{numbers}}};\n")
