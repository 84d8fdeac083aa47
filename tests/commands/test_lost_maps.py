"""When the kernel drops records of threads and maps, no sample is named from what was there before."""
import re

import pytest
from perf_file import LOST
from placed_samples import BASE, Placed, functions, names
from plugins import LIBRARY, PROGRAM, hundreds, plugin, recorded_host
from recorded import script_lines

pytestmark = pytest.mark.threaded


@pytest.fixture
def first(build):
    return plugin(build, "work_a", *LIBRARY)


@pytest.fixture
def second(build):
    return plugin(build, "work_b", *LIBRARY)


@pytest.mark.parametrize("flags, as_stream", [((), False), ((), True), (("--call-graph=dwarf,1024",), False)])
def test_samples_in_the_gap_have_no_name_and_later_ones_the_right_one(perch, build, first, second, flags, as_stream):
    with recorded_host(perch, build, *flags, as_stream=as_stream) as host:
        host.do(f"load {first}", "run 100")
        with host.unwatched():
            host.do("flood", f"load {second}", "run 200")
        host.settle()
        host.do("run 300")
    found, errors = hundreds(perch)
    assert found == {"work_a": 1, "work_b": 3}
    assert "records of threads and maps were lost" in errors and "samples were lost" not in errors


def test_a_loss_that_the_kernel_never_announces(perch, each_perf, build, first, second):
    with recorded_host(perch, build) as host:
        host.do(f"load {first}", "run 100")
        with host.unwatched():
            host.do("flood", f"load {second}", "run 200")
            host.end()
    assert hundreds(perch)[0] == {"work_a": 1} and "records of threads and maps" in host.said
    assert re.search(r"^Samples lost +0\b", perch("report", "-i", "r.data", "--health").stdout, re.M)
    assert len(script_lines(each_perf, "event")) == len(script_lines(perch, "event"))
    perch("inject", "-i", "r.data", "-o", "swapped.data", "--byte-order", "big", "--jit")
    assert hundreds(perch, "swapped.data")[0] == {"work_a": 1}


def test_a_lost_exec_leaves_neither_the_old_name_nor_the_old_program(perch, build):
    with recorded_host(perch, build) as host:
        with host.unwatched():
            host.do("flood", f"exec {plugin(build, 'work_b', *PROGRAM)}", 200)
        host.settle()
        host.do(300)
    rows = script_lines(perch, "comm,ip,sym,dso")
    assert sum(row[0] == "plugin" and row[2] == "work_b" for row in rows) == 300
    assert sum(row[0].startswith(":") and row[2] == "[unknown]" for row in rows) >= 200
    assert sum("plugin_host" in " ".join(row) for row in rows) < 100


def test_a_child_whose_fork_was_lost_is_found_by_its_samples(perch, build, second):
    with recorded_host(perch, build) as host:
        with host.unwatched():
            host.do("flood", "fork", f"load {second}")
        host.settle()
        host.do("run 300")
        host.settle()
    assert hundreds(perch)[0] == {"work_b": 3}


def test_lost_samples_cost_no_names(perch, build, first):
    with recorded_host(perch, build, "-m", 4) as host:
        host.do(f"load {first}")
        with host.unwatched():
            host.do("run 2000")
        host.settle()
        host.do("run 100")
    found, errors = hundreds(perch)
    assert found["work_a"] and "samples were lost" in errors and "maps" not in errors


@pytest.mark.parametrize("maps, expected", [(2000, "[unknown]"), (100, "work_a")])
def test_in_perfs_recording_a_loss_costs_the_maps_of_a_process_that_floods(perch, first, maps, expected):
    work = functions(first)["work_a"][0]
    placed = Placed().load(first).sample(work, base=BASE)
    for _ in range(maps):
        placed.map("//anon", 1 << 32, 4096)
    placed.add(LOST, lost=5000)
    found, errors = names(perch, placed.sample(work, base=BASE).write())
    assert found == ["work_a", expected] and ("maps were lost" in errors) == (expected == "[unknown]")
