"""Rows and their call trees, from enough stacks that several workers build them, and their order."""
import random
import re
from collections import Counter

import perf_file as pf
import pytest

pytestmark = pytest.mark.threaded

PAGE = 0x1000
WORKERS = pytest.mark.parametrize("workers", [1, 2, 7, 64])


def recording(event_count):
    return pf.Recording(*(pf.Event("identifier ip tid time period callchain", "sample_id_all", id=config + 1,
                                   config=config) for config in range(event_count)), pid=7, time=1)


def add_sample(made, chain, event=0, period=1):
    made.time += 1
    made.add(pf.SAMPLE, pf.USER, event=event, ip=chain[0], period=period, callchain=[pf.CONTEXT_USER, *chain])


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Three threads and two events. Functions recurse, a few are rare, and a few stacks are deep."""
    made, chance, truth = recording(2), random.Random(1), []
    for n in range(24000):
        made.pid = chance.choice([7, 7, 7, 7, 8, 9])
        chain = [PAGE + min(int(chance.paretovariate(0.8)), 60) for _ in range(chance.randint(4, 20))]
        chain += [PAGE] * (70 if n % 50 == 0 else 0)
        event, period = int(chance.random() < 0.2), chance.randint(1, 1000)
        add_sample(made, chain, event, period)
        truth.append((made.pid, event, period, chain))
    return made.write(tmp_path_factory.mktemp("crowd") / "perf.data"), truth


def rows_with_trees(perch, path, workers, *flags):
    """Each row's figures, thread and address, and the lines under it."""
    text = perch("report", "--stdio", "-i", path, "--group", "--children", "--sort", "tid,sym", *flags,
                 env={"PERCH_WORKERS": str(workers)}).stdout
    return [(figures.split(), int(tid), int(address, 16), lines.splitlines()) for figures, tid, address, lines
            in re.findall(r"^( [\d.% ]+) (\d+):\S* +\[.\] (\w+)\n((?:\d.*\n)*)", text, re.M)]


@WORKERS
def test_each_row_has_its_own_samples_and_those_of_its_callees(perch, crowd, workers):
    path, truth = crowd
    own, children, totals = Counter(), Counter(), Counter()
    for tid, event, period, chain in truth:
        totals[event] += period
        own[tid, chain[0], event] += period
        children.update({(tid, address, event): period for address in chain})
    rows = rows_with_trees(perch, path, workers, "-g", "none", "--show-total-period")
    assert sorted(row[1:3] for row in rows) == sorted({key[:2] for key in children})
    for figures, tid, address, _ in rows:
        assert figures[:2] == [f"{100 * children[tid, address, event] / totals[event]:.2f}%" for event in (0, 1)]
        assert figures[4:] == [str(own[tid, address, event]) for event in (0, 1)]
    shares = [children[tid, address, 0] for _, tid, address, _ in rows]
    assert shares == sorted(shares, reverse=True)


@WORKERS
@pytest.mark.parametrize("order, step, value", [("caller", -1, "count"), ("callee", 1, "period")])
def test_each_row_has_every_path_that_leads_through_it(perch, crowd, workers, order, step, value):
    path, truth = crowd
    expected = Counter()
    for tid, _, period, chain in (each for each in truth if each[1] == 0):
        steps = [hex(address) for address in chain[::step]]
        for address in set(chain):
            start = 0 if address == chain[0] else steps.index(hex(address))
            expected[tid, address, ";".join(steps[start:])] += period if value == "period" else 1
    rows = rows_with_trees(perch, path, workers, "-g", f"folded,0,{order},{value}")
    assert {(tid, address, line.split()[1]): int(line.split()[0])
            for _, tid, address, lines in rows for line in lines} == expected


def test_rows_that_tie_are_in_the_order_of_their_names(perch):
    made, chance = recording(1), random.Random(2)
    names = list({"x" * chance.choice([1, 6, 7, 13, 14, 40]) + "".join(chance.choices("aZé", k=chance.randrange(4)))
                  for _ in range(300)})
    for page, name in enumerate(names, 1):
        made.map(f"/absent/{name}", page * PAGE, PAGE)
        add_sample(made, [page * PAGE])
    text = perch("report", "--stdio", "-i", made.write(), "--no-children", "-g", "none", "--sort", "dso").stdout
    assert re.findall(r"% +(\S+)", text) == sorted(names, key=str.encode)
