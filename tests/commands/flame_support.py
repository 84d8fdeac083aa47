"""What the tests of `perch flame` share: recordings with known counts, and readers of the picture and the page."""
import os
import shutil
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


def start_chromium(webdriver):
    """None if it is not installed. It resolves no names, so it reaches only local files."""
    from selenium.webdriver.chrome.service import Service

    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        return None
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1400,1000",
                 "disable-background-networking", "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument("--" + flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    """A page in the browser, used as a person would. Its script is asked only where boxes are drawn."""

    def __init__(self, browser, path):
        self.browser = browser
        browser.get(Path(path).absolute().as_uri())
        self.settle()

    def settle(self):
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.browser.execute_script("return document.querySelector(arguments[0]).textContent", selector)

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.browser, duration=0)

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def click_text(self, text):
        self.browser.find_element("xpath", f"//*[text()='{text}']").click()
        self.settle()

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def boxes(self):
        """Each drawn box's names from the root, joined by " > ", to its weight, width, middle and colour."""
        return self.browser.execute_script("""
            const canvas = document.getElementById("graph"), corner = canvas.getBoundingClientRect(), boxes = {};
            const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
            for (const {box, x, width} of page.graph.rows.flat().filter(placed => placed.box)) {
                const path = [page.boxes.root.fn, ...box.path()].map(fn => page.profile.functions[fn].name);
                const top = page.graph.topOf(box.depth), at = 4 * ((top + 2) * canvas.width + Math.floor(x) + 3);
                boxes[path.join(" > ")] = {weight: box.amount.bothWeights, share: width / canvas.clientWidth,
                    x: corner.x + x + width / 2, y: corner.y + top + 8, colour: [...pixels.slice(at, at + 3)]};
            }
            return boxes;""")

    def box(self, end):
        found, = (box for path, box in self.boxes().items() if path == end or path.endswith(" > " + end))
        return found

    def over(self, end):
        box, actions = self.box(end), self.actions()
        actions.w3c_actions.pointer_action.move_to_location(int(box["x"]), int(box["y"]))
        return actions

    def rows(self, field="value"):
        """The table, in order: for each row, what each column sorts by, or its text."""
        return self.browser.execute_script("""
            const headings = [...document.querySelectorAll("th")].map(cell => cell.textContent);
            return [...document.querySelectorAll("#rows tr")].map(row => Object.fromEntries([...row.cells].map(
                (cell, i) => [headings[i], arguments[0] === "text" ? cell.textContent : cell.dataset.value])));""",
                                           field)

    def column(self, heading):
        """Each function's number there, if it is not 0."""
        sums = {}
        for row in self.rows():
            sums[row["Function"]] = sums.get(row["Function"], 0) + int(row[heading])
        return {name: value for name, value in sums.items() if value}
