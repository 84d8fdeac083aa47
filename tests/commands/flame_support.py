"""What the tests of `perch flame` share: recordings with known counts, and a reader of the picture."""
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from report_support import EVERY_FAULT, FRAME_POINTERS, cells, report

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE_FUNCTION = b"</script><script>document.title='owned'</script><!--;\"'&amp;]]>\\\x1b[31m\xff\xef\xbf\xbf"
HOSTILE_PROGRAM = b"<img src=x>;\"\xfe"


def record_faults(perch, program, path, *flags):
    perch("record", "-m", "512", *EVERY_FAULT, *flags, "-g", "-o", path, program)
    return path


def rebuilt(build, name, renames):
    """fault_paths under another name, with other names for its functions."""
    path = Path(os.fsdecode(name)).absolute()
    flags = [word for old, new in renames.items() for word in (b"--redefine-sym", old + b"=" + new)]
    subprocess.run(["objcopy", "--strip-debug", *flags, build("fault_paths.c", *FRAME_POINTERS), path], check=True)
    return path


def record_hostile(perch, build):
    return record_faults(perch, rebuilt(build, HOSTILE_PROGRAM, {b"alpha": HOSTILE_FUNCTION}), "hostile.data")


def record_two_builds(perch, build):
    """alpha vanishes, omega appears, and beta gets a compiler's suffix."""
    record_faults(perch, rebuilt(build, b"old", {}), "old.data")
    record_faults(perch, rebuilt(build, b"new", {b"alpha": b"omega", b"beta": b"beta.isra.0"}), "new.data")


def own_samples(perch, path, *flags):
    """By report: each named function's samples."""
    counts = {}
    for count, name in cells(report(perch, path, "--no-children", "-g", "none", "-F", "sample", "-s", "sym", *flags)):
        if not name[4:].startswith("0x"):
            counts[name[4:]] = counts.get(name[4:], 0) + int(count)
    return counts


class Picture:
    """paths maps each box's names from the root, joined by " > ", to what its title says of it."""

    def __init__(self, text):
        self.root = ElementTree.fromstring(text)
        self.notes = ["".join(each.itertext()) for each in self.root.iter(SVG + "text") if each.get("class")]
        self.paths, self.boxes, placed = {}, {}, []
        for box in self.root.iter(SVG + "rect"):
            if len(box):
                name, _, amounts = box[0].text.rpartition(": ")
                x, y, width = (float(box.get(key)) for key in ("x", "y", "width"))
                inward = 17 if not placed or y < placed[0][1] else -17
                parents = [each for each in placed if each[1] == y + inward and each[0] <= x]
                path = f"{max(parents)[2]} > {name}" if placed else name
                placed.append((x, y, path))
                self.paths[path], self.boxes[path] = amounts, (width, box.get("fill"))

    def path(self, end):
        found, = (path for path in self.paths if path == end or path.endswith(" > " + end))
        return found

    def amounts(self, end):
        return self.paths[self.path(end)]

    def weight(self, end):
        return int(self.amounts(end).split(",")[0])
