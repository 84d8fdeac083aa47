"""The tree that perch flame packs into its page, for more stacks than one worker takes, against what was planted."""
import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from report_support import FRAME_POINTERS
from shaped_samples import CLOCK, FAULTS, NAMES, Timed

pytestmark = pytest.mark.threaded


def unpack(path):
    """Gives the page's description, and its weights by (event, path, slice), as packing.h lays them out."""
    about, text = re.search(r'/json">(.*?)</script>\n<[^>]*>(.*?)</script>', Path(path).read_text(), re.S).groups()
    about, weights, names, nodes = json.loads(about), Counter(), [], set()
    numbers = (sum((ord(digit) - 63) % 32 << 5 * i for i, digit in enumerate(number))
               for number in re.findall(r"[_-~]*[?-^]", text))
    for head in numbers:
        names[next(numbers) if head & 1 else len(names):] = [about["functions"][head >> 2][0]]
        nodes.add(tuple(names))
        while head & 2:
            head = next(numbers)
            count = next(numbers) if head & 1 else 2
            number, series = divmod(head >> 2, len(about["series"]))
            event, _, _, usual = about["series"][series]
            weight = next(numbers) if count & 1 else count // 2 * usual
            weights[about["events"][event][0], tuple(names[1:]), number] += weight
    assert len(nodes) == about["trees"][0]["nodeCount"]
    return about, weights


@pytest.fixture(scope="module")
def planted(build, tmp_path_factory):
    """The recording, and each sample's (event, path, time, period). Two heavy samples make the rest narrow."""
    run, chance, samples = Timed(build("fault_paths.c", *FRAME_POINTERS), CLOCK, FAULTS), random.Random(1), []
    threads = {run.pid: "placed", run.thread("other"): "other"}
    for n in range(30000):
        names = "main", *chance.choices(NAMES[:4], k=chance.randint(0, 12))
        tid = chance.choice(list(threads))
        period = 2**60 + n if n < 2 else chance.choice((2**40, chance.getrandbits(41)))
        run.stack(*names, period=period, tid=tid, event=n % 2)
        run.times.append(run.time)
        samples.append(((CLOCK, FAULTS)[n % 2][0], (threads[tid], *names), run.time, period))
    return run.write(tmp_path_factory.mktemp("planted") / "perf.data"), samples


def sliced(samples, about, shown=lambda path: path):
    weights = Counter()
    for event, path, time, period in samples:
        weights[event, shown(path), (time - samples[0][2]) // about["sliceWidth"]] += period
    return weights


def test_each_sample_is_in_its_node_and_slice(perch, planted):
    recording, samples = planted
    perch("flame", "--no-inline", "-i", recording)
    about, weights = unpack("flame.html")
    assert about["sliceCount"] == 300 and not about["mergedShare"]
    assert weights == sliced(samples, about)


@pytest.mark.parametrize("limit", ["450K", "1K"])
def test_narrow_callers_are_merged_and_totals_kept(perch, planted, limit):
    recording, samples = planted
    perch("flame", "--no-inline", "-i", recording, "--page-limit", limit)
    about, weights = unpack("flame.html")
    wholes, shares, totals = Counter(), Counter(), Counter()
    for event, _, _, period in samples:
        wholes[event] += period
    for event, path, _, period in samples:
        shares.update({path[:depth + 1]: period / wholes[event] for depth in range(len(path))})
        totals.update({(event, name): period for name in path})

    def shown(path):
        wide = 1 + sum(shares[path[:depth + 1]] >= about["mergedShare"] for depth in range(1, len(path)))
        return path if wide + 1 >= len(path) else (*path[:wide], "[merged]", path[-1])

    assert about["mergedShare"] and weights == sliced(samples, about, shown)
    assert {(about["events"][event][0], about["functions"][function][0]): weight
            for event, function, _, weight, _ in about["trees"][0]["totals"]} == totals


@pytest.mark.parametrize("limit", ["9M", "450K"])
def test_the_page_is_the_same_for_any_number_of_workers(perch, planted, limit):
    pages = {perch("flame", "-i", planted[0], "--page-limit", limit, "-o", "-", env={"PERCH_WORKERS": workers}).stdout
             for workers in ("1", "2", "7", "64")}
    assert len(pages) == 1
