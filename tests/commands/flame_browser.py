"""flame's page in Chromium, used as a person would: with the browser's own mouse and key events."""
import itertools
import shutil
from pathlib import Path

from support import lacks

try:
    from selenium import webdriver
except ImportError:
    lacks("needs 'scripts/packages browser'")
Keys = webdriver.Keys
ALT = 1  # among DevTools' modifiers
WINDOW = 1024, 768
VISITS = itertools.count()


def start_chromium():
    """It resolves no names, so it reaches only local files."""
    from selenium.webdriver.chrome.service import Service

    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        lacks("needs 'scripts/packages browser'")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1024,768",
                 "disable-smooth-scrolling", "disable-background-networking", "no-proxy-server",
                 "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument("--" + flag)
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    browser.set_script_timeout(120)
    return browser


class Page:
    """Scripts only read. Each action returns once the page has drawn its effects."""

    def __init__(self, browser, path, fragment=""):
        self.browser = browser
        self.mouse("mouseMoved", (0, 0))
        self.set_size(*WINDOW)
        # An address that differed from the last only after the # would not load the file again.
        browser.get(f"{Path(path).absolute().as_uri()}?{next(VISITS)}{fragment}")
        self.wait_until("performance.getEntriesByName('first-contentful-paint').length")

    def ask(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def wait_until(self, condition, *arguments):
        self.browser.execute_async_script(f"""
            const args = arguments, done = args[args.length - 1];
            const look = () => requestAnimationFrame(({condition}) ? () => requestAnimationFrame(done) : look);
            look();""", *arguments)

    def settle(self):
        self.wait_until("true")

    def set_size(self, width, height):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def resize(self, width, height=WINDOW[1]):
        self.set_size(width, height)
        self.wait_until("innerWidth === args[0] && innerHeight === args[1]", width, height)

    def travel(self, way):
        """way is "back", "forward" or "refresh"."""
        old = self.browser.current_url
        getattr(self.browser, way)()
        self.wait_until("args[0] || location.href !== args[1]", way == "refresh", old)

    def find(self, selector):
        """By CSS, or by XPath if it starts with a slash."""
        return self.browser.find_element("xpath" if selector.startswith("/") else "css selector", selector)

    def text(self, selector):
        return self.ask("return document.querySelector(arguments[0]).textContent", selector)

    def shows(self, selector):
        return self.ask("return arguments[0].checkVisibility()", self.find(selector))

    def has_focus(self, selector):
        return self.ask("return document.activeElement.matches(arguments[0])", selector)

    def spot(self, selector, across=0.5):
        """A point of an element, which is scrolled into sight, and which nothing may cover."""
        spot = self.ask("""
            const [element, across] = arguments;
            element.scrollIntoView({block: "nearest", inline: "nearest"});
            const {x, y, width, height} = element.getBoundingClientRect();
            const spot = [x + width * across, y + height / 2];
            return element.contains(document.elementFromPoint(...spot)) && spot;""", self.find(selector), across)
        assert spot, f"{selector} is out of the mouse's reach"
        return spot

    def mouse(self, kind, spot, **how):
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, "x": spot[0], "y": spot[1], **how})

    def point_at(self, spot):
        self.mouse("mouseMoved", spot)
        self.settle()

    def click_at(self, spot, times=1, modifiers=0):
        """The count is given, and not left to the time between clicks, which a busy machine would stretch."""
        self.point_at(spot)
        for count in range(1, times + 1):
            for kind in "mousePressed", "mouseReleased":
                self.mouse(kind, spot, button="left", clickCount=count, modifiers=modifiers)
            self.settle()

    def click(self, selector, times=1):
        self.click_at(self.spot(selector), times)

    def click_text(self, text, times=1):
        self.click(f"//*[self::button or self::bdi][.='{text}']", times)

    def drag(self, start, end):
        self.point_at(start)
        self.mouse("mousePressed", start, button="left", clickCount=1)
        for spot in ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2), end:
            self.mouse("mouseMoved", spot, button="left", buttons=1)
        self.mouse("mouseReleased", end, button="left", clickCount=1)
        self.settle()

    def wheel_down(self):
        """To the end. The wheel acts on the frame on the screen, which may lag, so it turns until it gets there."""
        for _ in range(50):
            self.mouse("mouseWheel", self.spot("#scroller"), deltaX=0, deltaY=10**5)
            self.settle()
            if self.ask("return scroller.scrollTop + 1 >= scroller.scrollHeight - scroller.clientHeight"):
                return self.settle()
        raise AssertionError(f"the graph stays at {self.text('#rows-in-sight')}")

    def press(self, *keys, holding=None):
        actions = webdriver.ActionChains(self.browser, duration=0)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()
        self.settle()

    def choose(self, selector, key):
        """Opens a native menu with the mouse. Its list is a window of its own, which only keys can reach."""
        self.click(selector)
        self.wait_until("document.querySelector(args[0] + ':open')", selector)
        self.press(key, Keys.ENTER)
        self.wait_until("!document.querySelector(args[0] + ':open')", selector)

    def search(self, text):
        self.click("#search")
        self.press("a", holding=Keys.CONTROL)
        self.press(text or Keys.BACKSPACE)

    def clipboard(self):
        """By pasting it into the search field, where it stays."""
        self.search("")
        self.press("v", holding=Keys.CONTROL)
        return self.find("#search").get_property("value")

    def boxes(self):
        """Each box in sight: its names from the root, joined by " > ", to its weight, width, middle and colour."""
        return self.ask("""
            const canvas = document.getElementById("graph"), corner = canvas.getBoundingClientRect(), boxes = {};
            const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
            const colourAt = (x, y) => [0, 1, 2].map(i => pixels[4 * (y * canvas.width + Math.floor(x)) + i]);
            for (const {box, x, width} of page.graph.rows.flat().filter(placed => placed.box)) {
                const top = page.graph.viewport.topOf(box.depth);
                if (top < 0 || top + 17 > canvas.height)
                    continue;
                const path = [page.boxes.root.fn, ...box.path()].map(fn => page.profile.functions[fn].name);
                boxes[path.join(" > ")] = {weight: box.amount.bothWeights, share: width / canvas.clientWidth,
                    spot: [corner.x + x + width / 2, corner.y + top + 8], colour: colourAt(x + 3, top + 2),
                    edge: colourAt(x + width / 2, top)};
            }
            return boxes;""")

    def box(self, end):
        found, = (box for path, box in self.boxes().items() if path == end or path.endswith(" > " + end))
        return found

    def names_in_sight(self):
        return {path.rpartition(" > ")[2] for path in self.boxes()}

    def hover(self, end):
        self.point_at(self.box(end)["spot"])

    def click_box(self, end, **how):
        self.click_at(self.box(end)["spot"], **how)

    def tooltip(self):
        """Each row's label to its other cells."""
        assert self.shows("#tooltip")
        rows = self.ask("return [...document.querySelectorAll('#tooltip tr')].map("
                        "row => [...row.cells].map(cell => cell.textContent))")
        return {label: rest for label, *rest in rows}

    def rows(self, field="value"):
        """The table, in order: for each row, what each column sorts by, or its text."""
        return self.ask("""
            const headings = [...document.querySelectorAll("th")].map(cell => cell.textContent);
            return [...document.querySelectorAll("#rows tr")].map(row => Object.fromEntries([...row.cells].map(
                (cell, i) => [headings[i], arguments[0] === "text" ? cell.textContent : cell.dataset.value])));""",
                        field)

    def row(self, name):
        found, = (row for row in self.rows("text") if row["Function"] == name)
        return found

    def column(self, heading):
        """Each function's number there, if it is not 0."""
        sums = {}
        for row in self.rows():
            sums[row["Function"]] = sums.get(row["Function"], 0) + int(row[heading])
        return {name: value for name, value in sums.items() if value}
