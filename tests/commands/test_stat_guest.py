"""stat on the emulated arm64 machine, which has a hardware PMU, sockets and NUMA nodes."""
from collections import Counter

import pytest
from stat_support import IPC, rows_of, value, values

LOOPS = 100_000_000
INSTRUCTIONS = 2 * LOOPS + 4


def run_all(guest, lines, smp=""):
    """Boots once, and gives each line's output by its name."""
    guest.build("known_instructions.S", "-nostdlib", "-static", f"-DLOOPS={LOOPS}")
    guest("\n".join(f"{line} > $OUT/{name} 2>&1" for name, line in lines.items()), smp=smp)
    return {name: (guest.out / name).read_text() for name in lines}


def test_hardware_counts_are_exact_and_scale(guest):
    twelve, seven = (",".join(["instructions:u"] * count) for count in (12, 7))
    pinned = ",".join(["instructions:uD"] * 5)
    hog = f"perch stat -a -o /dev/null -e {pinned},instructions:uD ./known_instructions"
    out = run_all(guest, {
        "put-off": f"perch stat -j -e instructions:uD sh -c '{hog}; true'",
        "put-off-once": f"perch stat -j -r 3 -e instructions:uD sh -c '[ -e ran ] || {hog}; touch ran'",
        "kept": "perch stat -j -I 30 --summary -e instructions:uD ./known_instructions",
        "exact": "perch stat -j -e instructions:u,cycles:u ./known_instructions",
        "multiplexed": f"perch stat -j -e {twelve} ./known_instructions",
        "unscaled": f"perch stat -j --no-scale -e {twelve} ./known_instructions",
        "weak": f"perch stat -j -e '{{{seven}}}:W' ./known_instructions",
        "large": f"perch stat -j -e '{{{seven}}}' true",
        "starved": f"perch stat -j -e '{pinned},{{instructions:u,instructions:u}}' true",
        "overpinned": f"perch stat -j -e '{pinned},{pinned}' true",
        "metric": "perch stat -j --all-user -M 'insn_per_cycle,loops=(instructions - 4) / 2' ./known_instructions",
        "threads": "perch stat -j -a --per-thread --hide-zero-events -e instructions:u ./known_instructions",
    })
    rows = {name: rows_of(text) for name, text in out.items()}
    assert values(rows["exact"]) == [INSTRUCTIONS] * 2
    assert (rows["exact"][0]["metric-value"], rows["exact"][0]["metric-unit"]) == ("1.000000", IPC)
    assert values(rows["multiplexed"]) == pytest.approx([INSTRUCTIONS] * 12, rel=.01)
    assert all(40 < row["pcnt-running"] < 60 for row in rows["multiplexed"] + rows["unscaled"])
    assert sum(values(rows["unscaled"])) == pytest.approx(6 * INSTRUCTIONS, rel=.01)
    assert values(rows["weak"]) == pytest.approx([INSTRUCTIONS] * 7, rel=.01)
    assert value(rows["large"][6]) == "<not counted>" and "too large for the PMU" in out["large"]
    assert values(rows["starved"])[5:] == ["<not counted>"] * 2 and "never scheduled" in out["starved"]
    assert values(rows["overpinned"]).count("<not counted>") == 4 and "pinned" in out["overpinned"]
    assert values(rows["put-off"]) == ["<not counted>"] and "pinned" in out["put-off"]
    assert "leaves out 1 of the runs" in out["put-off-once"]
    assert sum(values(rows["kept"])[:-1]) == value(rows["kept"][-1]) == pytest.approx(INSTRUCTIONS, rel=.001)
    assert [float(row["metric-value"]) for row in rows["metric"] if "metric-value" in row] == [1, LOOPS]
    assert INSTRUCTIONS <= max(values(rows["threads"])) < INSTRUCTIONS * 1.001


def check_unplugged(out):
    """CPU 2 went offline a third of the way through, and came back. cycles was in cpu-clock's group."""
    def counts(name, event, cpu=None):
        return values(row for row in rows_of(out[name]) if row["event"] == event and cpu in (None, row.get("cpu")))

    assert all(text.count("CPU 2 went offline") == 1 for name, text in out.items() if "unplugged" in name)
    clocks = counts("unplugged", "cpu-clock")
    assert 250 <= clocks[2] < clocks[3] - 400 and min(counts("unplugged", "instructions")) > 0
    assert counts("unplugged", "cycles", "2") == ["<not counted>"] and "cycles has no total" in out["unplugged"]
    for event in "cpu-clock", "instructions":
        own = counts("unplugged-intervals", event, "2")
        assert own[0] > 0 and own[-3:] == ["<not counted>"] * 3
        *intervals, total = counts("unplugged-sum", event)
        assert sum(intervals) == pytest.approx(total)
    *intervals, total = counts("unplugged-sum", "cycles")
    assert intervals.count("<not counted>") == 1 and intervals[-1] > 0 and total == "<not counted>"


@pytest.mark.parametrize("smp", ["cores", "threads"])
def test_each_bucket_has_its_own_cpus_counts_and_metrics(guest, smp):
    """Of the four CPUs, only the last runs the program."""
    # Linux 5.10 takes each of this machine's threads for a core.
    sizes = {"core": 2 if smp == "threads" and guest.is_at_least(6, 1) else 1, "socket": 2, "node": 2}
    count = "-j -a -e instructions:u,cycles:u,cpu-clock:u"
    work = "taskset 8 ./known_instructions"
    online = "/sys/devices/system/cpu/cpu2/online"
    unplug = ("-e '{cpu-clock,cycles},instructions' "
              f"sh -c 'sleep .25; echo 0 > {online}; sleep .1; echo 1 > {online}; sleep .4'")
    out = run_all(guest, {
        "cpus": f"perch stat record -o counts.data -A {count} {work}",
        **{mode: f"perch stat --per-{mode} {count} {work}" for mode in sizes},
        **{f"saved-{mode}": f"perch stat report -j -i counts.data --per-{mode}" for mode in sizes},
        **{f"perf-{mode}": f"perf stat -j report -i counts.data --per-{mode}" for mode in sizes},
        "unplugged": f"perch stat -j -a -A {unplug}",
        "unplugged-intervals": f"perch stat -j -a -A -I 100 {unplug}",
        "unplugged-sum": f"perch stat -j -a -I 100 --summary {unplug}",
        "revived": f"mkfifo hog own; perch stat -q -C 0 --control fifo:hog -e {','.join(['instructions:uD'] * 6)} "
                   "perch stat -j -C 0 --control fifo:own -e instructions:uD "
                   "sh -c 'echo disable > hog; sleep .1; echo enable > own; sleep .1'",
    }, smp)
    check_unplugged(out)
    # It was first enabled while others held every counter, and again once they were free.
    assert values(rows_of(out["revived"])) == ["<not counted>"] and "pinned" in out["revived"]
    of_cpu = values(row for row in rows_of(out["cpus"]) if row["event"] == "instructions:u")
    for mode, size in sizes.items():
        live, saved, perfs = ([row for row in rows_of(out[prefix + mode]) if row["event"] == "instructions:u"]
                              for prefix in ("", "saved-", "perf-"))
        assert [row[mode] for row in live] == [row[mode] for row in saved]
        # Linux 5.10 gives -1 for the die here, which perf 6.1 prints.
        assert [row[mode] for row in live] == [row[mode].replace("D-1", "D0") for row in perfs]
        assert Counter(row["counters"] for row in live) == {size: 4 // size}
        assert value(live[-1]) == pytest.approx(INSTRUCTIONS, rel=.05) and sum(values(live[:-1])) < INSTRUCTIONS / 20
        assert float(live[-1]["metric-value"]) == pytest.approx(1, rel=.01)
        assert values(saved) == values(perfs) == [sum(of_cpu[i:i + size]) for i in range(0, 4, size)]
        busy = [float(row["metric-value"]) for row in rows_of(out[mode]) if row["event"] == "cpu-clock:u"]
        assert busy == pytest.approx([size] * (4 // size), rel=.1)
