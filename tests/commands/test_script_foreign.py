"""perch script on what this machine cannot record: other machines' files, and samples made up bit by bit."""
import re
import struct

import pytest
from perf_file import (LOST, MMAP, PREEMPTED, SAMPLE, SWITCH, SWITCH_CPU_WIDE, SWITCH_OUT, TEXT_POKE, USER, Event,
                       Recording)

BPF_OUTPUT, ANY_BRANCH = 10, 8


def write_samples(field, values, **attr):
    """Writes a sample with each of these values of one field."""
    made = Recording(Event(f"ip tid {field}", **attr), pid=7)
    for value in values:
        made.add(SAMPLE, USER, ip=0x1000, **{field: value})
    made.write()


def assert_same(perch, perf, *options, least):
    ours = perch("script", *options).stdout.splitlines()
    assert ours == perf("script", *options).stdout.splitlines()
    assert len(ours) >= least


def test_every_data_source_has_perfs_words(perch, new_perf):
    values = [1 << bit for bit in range(48)] + [level << 33 | 2 << 5 for level in range(16)]
    values += [2 << 33 | 1 << 37 | hops << 43 | 4 << 5 for hops in range(5)]
    values += [0x1e, 0x3a << 5, 0x6 << 19 | 3 << 38, 0x1e << 26, 6 << 40, 3 << 24, 15 << 33 | 0xa << 5]
    write_samples("data_src", values)
    assert_same(perch, new_perf, "-F", "data_src", least=len(values))


def test_every_kind_of_branch_has_perfs_words(perch, new_perf):
    flags = [1, 2, 4, 8, 999 << 4] + [kind << 20 for kind in range(15)] + [outcome << 24 for outcome in range(4)]
    flags += [15 << 20 | kind << 26 for kind in range(8)]
    write_samples("branches", ([(0x10, 0x20, word)] for word in flags), branch_sample_type=ANY_BRANCH)
    assert_same(perch, new_perf, "-F", "ip,brstack", least=len(flags))


def test_branches_are_named(perch, new_perf, build):
    program = build("script_work.c", "-O2", "-no-pie", "-pthread")
    entry, = struct.unpack_from("<Q", program.read_bytes(), 24)
    base = entry & ~0xfffff
    made = Recording(Event("ip tid branches", branch_sample_type=ANY_BRANCH), pid=7)
    made.add(MMAP, USER, start=base, size=0x10000, path=program)
    made.add(SAMPLE, USER, ip=0x1000, branches=[(entry + 4, entry, 2)]).write()

    assert perch("script", "-F", "brstacksym").stdout.startswith("_start+0x4/_start+0x0/P/")
    assert perch("script", "-F", "brstackoff").stdout.startswith(f" {entry + 4 - base:#x}/{entry - base:#x}/P/")
    for fields in "brstacksym,dso", "brstack,dsoff":
        assert_same(perch, new_perf, "-F", fields, least=1)


def test_bpf_output_is_dumped(perch, new_perf):
    payloads = [b"hello, world".ljust(20, b"\0"), bytes(range(12))]
    write_samples("raw", payloads, config=BPF_OUTPUT)
    assert_same(perch, new_perf, "-F", "-event", least=8)


def test_rare_records_read_as_in_perf(perch, new_perf):
    made = Recording(Event("ip tid"), pid=7)
    made.add(TEXT_POKE, addr=0xffff1234, old_size=2, new_size=18, code=bytes(range(20)))
    made.add(SWITCH, SWITCH_OUT | PREEMPTED)
    made.add(SWITCH_CPU_WIDE, pid=4, tid=5).add(SWITCH_CPU_WIDE, SWITCH_OUT, pid=4, tid=5)
    made.add(LOST, lost=12).add(SAMPLE, USER, ip=0x1000).write()
    assert_same(perch, new_perf, "-F", "comm,misc", "--show-text-poke-events", "--show-switch-events",
                "--show-lost-events", least=9)


def words(text):
    """The guests' C libraries are not at hand, so their names do not count."""
    text = re.sub(r"\S+ (?=\(/usr/lib/|\(/lib/)", "", text)
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("name", ["plain", "callchain", "group", "tracepoint", "pipe", "stat"])
def test_big_endian_files_match_the_text_of_their_own_machine(perch, shared, name):
    folder = shared / "guest-recordings"
    done = perch("script", "--no-inline", "-i", folder / f"s390x-{name}.data", "--symfs", folder / "s390x",
                 "--kallsyms", folder / "s390x/kallsyms")
    assert words(done.stdout) == words((folder / f"s390x-{name}.script.txt").read_text())


@pytest.mark.parametrize("name, options", [
    ("autofdo-lbr-6.8", "--show-mmap-events --show-bpf-events -F ip,brstack"),
    ("quipper-arm64-branch-hw-index-5.15", "-F hw:ip,brstack"),
    ("quipper-mem-weight-struct-5.17", "-F -sym,-symoff,-dso"),
    ("quipper-switch-namespaces-4.14", "-F comm,tid,time --show-switch-events --show-namespace-events"),
    ("simpleperf-arm64-lost", "-F comm,tid,cpu,time,uregs --show-lost-events"),
    ("damo-tracepoint-5.12", ""),
    ("mstracepoints-pipe-user-events-6.6", "-F time,trace"),
    ("perfparser-probe-4.9", ""),
])
def test_other_machines_files_read_as_in_perf(perch, new_perf, shared, name, options):
    assert_same(perch, new_perf, "-i", shared / "corpus" / f"{name}.data", *options.split(), least=1)


def test_counter_readings_read_as_in_perf(perch, old_perf):
    old_perf("stat", "record", "-o", "perf.data", "-I", 20, "-e", "task-clock,page-faults", "sh", "-c", "sleep .05; ls")
    assert_same(perch, old_perf, least=3)
