"""perch report gives perf 7.3's text, whichever of them made the recording."""
import csv
import re

import pytest
from report_support import EVERY_FAULT, FRAME_POINTERS, IN_TOUCH, blocks, body, cells, comments, report


@pytest.fixture(scope="module")
def record(build, privileged, tmp_path_factory):
    made = {}

    def make(tool, *flags):
        if (tool, flags) not in made:
            made[tool, flags] = tmp_path_factory.mktemp("recorded") / "perf.data"
            tool("record", "-o", made[tool, flags], *flags, build("fault_paths.c", *FRAME_POINTERS))
        return made[tool, flags]

    return make


@pytest.fixture(scope="module")
def faults(record, new_perf):
    return record(new_perf, *EVERY_FAULT, "-g", "--sample-cpu")


# Two functions, so that perf keeps the column; the program's own, as the two name the loader's differently.
OWN = ("--symbols", "touch,main", "--no-inline")


def assert_alike(perch, perf, path, *args):
    ours, theirs = (report(tool, path, *args) for tool in (perch, perf))
    assert body(ours) and blocks(ours) == blocks(theirs)
    assert comments(ours) == comments(theirs)


@pytest.mark.parametrize("children", ["--children", "--no-children"])
@pytest.mark.parametrize("words", [
    "graph", "graph,callee", "graph,caller,15", "graph,0.5,1", "graph,period", "graph,count", "fractal",
    "fractal,callee,20", "folded", "folded,count,callee", "none"])
def test_call_graphs(perch, new_perf, faults, children, words):
    assert_alike(perch, new_perf, faults, *OWN, children, "-g", words)


@pytest.mark.parametrize("args", [
    "-g flat", "-s sym", "-s dso -G", "-s comm,pid -n --show-total-period", "-s tgid -w 0,30",
    "-s +cpu -g none", "-s sym,overhead", "-s time,socket --time-quantum 1s", "-F sample,comm -s dso",
    "-F +period", "-t , -n", "-w 0,4,5,7",
    "--comms fault_paths", "--dsos fault_paths --percentage relative -g none",
    "--symbol-filter ouc", "--percent-limit 20",
    "--show-cpu-utilization", "-p beta", "-p beta -x", "--ignore-callees descend -g none -s comm", "-U -s comm",
    "-H -g none -n", "--time 0%-100%", "-q", "--header"])
def test_rows_and_columns(perch, new_perf, faults, args):
    assert_alike(perch, new_perf, faults, *OWN, "--no-children", *args.split())


def test_inlined_functions(perch, new_perf, faults):
    assert_alike(perch, new_perf, faults, "--symbols", "touch,main", "--no-children", "-g", "folded")


@pytest.mark.parametrize("args", ["", "--group", "--group -n --show-total-period", "--group -t ,"])
def test_several_events(perch, new_perf, record, args):
    path = record(new_perf, "-e", "page-faults:u,minor-faults:u", "-c", "1")
    assert_alike(perch, new_perf, path, *OWN, *args.split())


def test_a_group_with_counter_values(perch, new_perf, record):
    assert_alike(perch, new_perf, record(new_perf, "-e", "{page-faults,minor-faults}:uS", "-c", "7"), *OWN, "-n")


@pytest.mark.parametrize("args", ["", "-s prev_comm,prev_state,sched_switch.next_pid", "--raw-trace"])
def test_tracepoints(perch, new_perf, privileged, args):
    new_perf("record", "-e", "sched:sched_switch", "-o", "perf.data", "sh", "-c", "sleep 0.01; sleep 0.01")
    assert_alike(perch, new_perf, "perf.data", *args.split())


def test_thread_counts(perch, new_perf, record):
    path = record(new_perf, "-e", "page-faults:u,minor-faults:u", "-s")
    ours, theirs = (report(tool, path, "-T").split("#\n")[-1] for tool in (perch, new_perf))
    assert "TID" in ours and ours == theirs


@pytest.mark.parametrize("recorder", ["perch", "old_perf"])
def test_others_recordings(request, perch, new_perf, record, recorder):
    path = record(request.getfixturevalue(recorder), *EVERY_FAULT, "-g")
    assert_alike(perch, new_perf, path, *OWN)


def test_each_perf_finds_the_true_counts_in_perchs_recording(perch, each_perf, record):
    text = report(each_perf, record(perch, *EVERY_FAULT, "-g"), "--no-children", "-g", "none", "-n", *IN_TOUCH)
    assert [row[1:3] for row in cells(text)] == [["700", "fault_paths"], ["120", "work;er"]]


@pytest.mark.parametrize("name, args", [
    ("autofdo-lbr-6.8", "-s mispredict,abort,in_tx,cycles"),
    ("quipper-branch-4.14", "-b -s comm,mispredict"),
    ("quipper-mem-weight-struct-5.17", "--mem-mode -s local_weight,mem,snoop,tlb"),
    ("quipper-mem-weight-struct-5.17", "-F overhead,weight1,weight2,comm"),
    ("quipper-group-4.14", "-s comm -n"),
    ("quipper-systemwide-6events-3.4", "-s comm,cpu")])
def test_recordings_from_other_machines(perch, new_perf, shared, name, args):
    ours, theirs = (report(tool, shared / f"corpus/{name}.data", *args.split()) for tool in (perch, new_perf))
    assert body(ours) and sorted(cells(ours)) == sorted(cells(theirs))


def test_branches_name_both_ends(perch, new_perf, shared):
    args = (shared / "corpus/autofdo-lbr-6.8.data", "-s", "symbol_from,symbol_to", "--percent-limit", "0.5")
    assert cells(report(perch, *args)) == [row[:3] for row in cells(report(new_perf, *args))]


def test_latency_weighs_by_the_threads_running(perch, shared):
    path = shared / "corpus/perfparser-offcpu-zstd-dwarf-5.18.data"
    text = report(perch, path, "--no-children", "-g", "none", "-F", "latency,period", "-s", "parallelism")
    rows = cells(text.split("# Samples:")[1].split("\n", 1)[1])
    busy = 100 - sum(float(row[0][:-1]) for row in rows if row[2] == "[idle]")
    rows = [row for row in rows if row[2] != "[idle]"]
    spans = [int(period) / int(level) for _, period, level in rows]
    assert len(rows) > 1
    assert [float(share[:-1]) for share, _, _ in rows] == pytest.approx([busy * s / sum(spans) for s in spans], abs=.02)


def test_every_corpus_file_gives_its_manifests_totals(perch, shared):
    with open(shared / "corpus/MANIFEST.tsv", newline="") as manifest:
        files = list(csv.DictReader(manifest, delimiter="\t"))
    assert len(files) >= 74
    for entry in files:
        text = report(perch, shared / "corpus" / entry["file"], "--no-group", "--no-branch-stack")
        expected = [event.rsplit(":", 1)[1] for event in entry["events"].split() if event != "-"]
        assert sorted(re.findall(r"# Event count \(approx.\): (\d+)", text)) == sorted(expected), entry["file"]
