"""Installs libperch from a build folder, and builds programs against that copy alone."""
import fcntl
import json
import os
import subprocess
from pathlib import Path

import pytest
from support import PROGRAMS, ROOT, Tool

EXAMPLES = ROOT / "examples"


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class Library:
    def __init__(self, build, stage, compiler=("gcc",)):
        described = build / "meson-info/intro-buildoptions.json"
        if not described.exists():
            pytest.skip(f"{build} is not a build folder")
        options = {option["name"]: option["value"] for option in json.loads(described.read_text())}
        if options["static"]:
            pytest.skip("the static build makes no library")
        with open(build / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            output_of("ninja", "-C", build, "libraries")
            output_of("meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir", stage)
        sanitizers = options["b_sanitize"]
        sanitizers = sanitizers if isinstance(sanitizers, str) else ",".join(sanitizers)
        self.sanitizing = [] if sanitizers in ("", "none") else [f"-fsanitize={sanitizers}"]
        self.stage, self.compiler = stage, compiler
        self.folder = next(stage.rglob("libperch.pc")).parents[1]
        self.headers = next(stage.rglob("include/perch"))

    def flags(self, *which):
        env = {"PKG_CONFIG_SYSROOT_DIR": str(self.stage), "PKG_CONFIG_LIBDIR": str(self.folder / "pkgconfig"),
               "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1", "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1", "PKG_CONFIG_PATH": ""}
        return output_of("pkg-config", *which, "libperch", env={**os.environ, **env}).split()

    def link_flags(self, linkage):
        if linkage == "shared":
            return [*self.flags("--libs"), f"-Wl,-rpath,{self.folder}"]
        if self.sanitizing:  # whose runtimes need a dynamic program
            return ["-l:libperch.a" if flag == "-lperch" else flag for flag in self.flags("--static", "--libs")]
        return ["-static", *self.flags("--static", "--libs")]

    def program(self, source, linkage="shared"):
        """Compiles a file of tests/programs, or any path, once."""
        binary = self.stage / f"{Path(source).stem}-{linkage}"
        if not binary.exists():
            output_of(*self.compiler, "-O1", "-g", "-Wall", "-Werror", "-pthread", "-fno-lto", *self.sanitizing,
                      *self.flags("--cflags"), PROGRAMS / source, *self.link_flags(linkage), "-o", binary)
        return Tool(binary)
