"""stat's buckets on a made-up machine of 512 CPUs, whose counters give known counts."""
import os
import subprocess
import sys
from collections import defaultdict

import pytest
from mock_machine import Machine
from stat_support import report, stat, value
from support import SHIM, preloading

CPUS = 512
EVENTS = ["-e", "cycles,instructions"]


def places_of(cpu):
    """Four sockets of two dies. A core's second thread is 256 CPUs on, and the ids of cores and clusters repeat."""
    core = cpu % 256
    socket, die, node = core // 64, core // 32 % 2, core % 4 * 3
    prefix = f"S{socket}-D{die}"
    return {"cpu": str(cpu), "core": f"{prefix}-C{core % 32 * 2}", "cluster": f"{prefix}-CLS{core % 32 // 4}",
            "die": prefix, "socket": f"S{socket}", "node": f"N{node}",
            "cache=L1": f"{prefix}-L1-ID{core}", "cache=L2": f"{prefix}-L2-ID{core // 2 * 2}",
            "cache": f"{prefix}-L3-ID{core // 16 * 16}"}


def list_of(cpus):
    return ",".join(map(str, cpus))


@pytest.fixture(scope="module")
def mock_counters(build):
    return preloading(build("mock_counters.c", *SHIM))


@pytest.fixture(scope="module")
def online():
    return [cpu for cpu in range(CPUS) if cpu != 300]


@pytest.fixture(scope="module")
def env(tmp_path_factory, mock_counters, online):
    machine = Machine(tmp_path_factory.mktemp("large")).pmu("cpu", 4)
    members = defaultdict(list)
    for cpu in online:
        for label in places_of(cpu).values():
            members[label].append(cpu)
    files = {"cpu/online": list_of(online), "cpu/present": f"0-{CPUS - 1}", "cpu/possible": f"0-{CPUS - 1}"}
    for cpu in online:
        places = places_of(cpu)
        for file, mode in {"physical_package": "socket", "die": "die", "cluster": "cluster", "core": "core"}.items():
            files[f"cpu/cpu{cpu}/topology/{file}_id"] = places[mode].split("-")[-1].lstrip("SDCL")
        for index, mode in enumerate(["cache=L1", "cache=L2", "cache"]):
            files[f"cpu/cpu{cpu}/cache/index{index}/level"] = index + 1
            files[f"cpu/cpu{cpu}/cache/index{index}/shared_cpu_list"] = list_of(members[places[mode]])
        files[f"node/node{places['node'][1:]}/cpulist"] = list_of(members[places["node"]])
    for path, text in files.items():
        machine.write(f"sys/devices/system/{path}", text)
    return {**machine.env, **mock_counters}


@pytest.fixture(scope="module")
def recording(perch, env, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "counts.data"
    perch("stat", "record", "-q", "-o", path, "-a", *EVENTS, "true", env=env)
    return path


def assert_sums(rows, key, members):
    """members has the numbers of the CPUs or threads of each label."""
    truth = {(label, event): sum((n + 1) * (n + 1 + config) * (1 + n % 2) for n in numbers)
             for label, numbers in members.items() for config, event in enumerate(["cycles", "instructions"])}
    assert sorted(((row[key], row["event"]), value(row)) for row in rows) == sorted(truth.items())
    for row in rows:
        label = row[key]
        assert row.get("counters", 1) == len(members[label])
        assert row["event-runtime"] == sum(500 if n % 2 else 1000 for n in members[label])
        if row["event"] == "instructions":
            assert row["metric-value"] == f"{value(row) / truth[label, 'cycles']:.6f}"


@pytest.mark.parametrize("mode", places_of(0))
def test_each_bucket_sums_its_own_cpus(perch, env, online, recording, mode):
    flag = "-A" if mode == "cpu" else f"--per-{mode}"
    members = defaultdict(list)
    for cpu in online:
        members[places_of(cpu)[mode]].append(cpu)
    rows = stat(perch, "-a", flag, *EVENTS, "true", env=env)
    assert_sums(rows, mode.split("=")[0], members)
    assert report(perch, recording, flag) == rows


def test_the_facts_of_the_machine(perch, env):
    facts = {"num_cpus": 512, "num_cpus_online": 511, "num_cores": 256, "num_dies": 8, "num_packages": 4, "smt_on": 1}
    row, = stat(perch, "--metric-only", "-M", ",".join(f"{name}=#{name}" for name in facts), "true", env=env)
    assert {name: float(text) for name, text in row.items()} == facts


def test_each_thread_has_its_own_bucket(perch, mock_counters):
    script = f"""import threading
threading.stack_size(1 << 16)
for _ in range({CPUS - 1}):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print(open("/proc/self/comm").read().strip(), flush=True)
open(0).read()"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as target:
        name = target.stdout.readline().strip()
        members = {f"{name}-{tid}": [int(tid)] for tid in os.listdir(f"/proc/{target.pid}/task")}
        rows = stat(perch, "-p", target.pid, "--per-thread", *EVENTS, "true", env=mock_counters)
    assert len(members) == CPUS
    assert_sums(rows, "thread", members)
