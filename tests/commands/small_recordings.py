"""Recordings of a few KB that between them hold every kind of record, field and section."""
import os
import struct
import subprocess
from types import SimpleNamespace

import perf_file as pf
from traced import EXAMPLES, example_stream, format_of, traced

NEEDED_SECTIONS = {pf.TRACING_DATA, pf.BUILD_ID, pf.HOSTNAME, pf.RELEASE, pf.ARCH, pf.NRCPUS, pf.EVENT_DESC,
                   pf.CPU_TOPOLOGY, pf.GROUP_DESC, pf.STAT_MARK, pf.PERCH_NAMES, pf.PERCH_STAT}
CODE, KERNEL_CODE = 0x400000, 0xffffffff81000000
RARE_SECTIONS = {pf.BPF_PROG_INFO: [{"info": {}, "address": KERNEL_CODE}], pf.BPF_BTF: [(1, b"cpu\0")],
                 pf.CPU_PMU_CAPS: [("cpu", "cpu")], pf.HYBRID_TOPOLOGY: [("cpu", "cpu")],
                 pf.PMU_CAPS: [([("cpu", "cpu")], "cpu")], pf.E_MACHINE: (1, 1), pf.CACHE_LINE_SIZE: (1,)}


def zstd_frame(data):
    """Not compressed, so that a change to its bytes is one to the data."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def every_field():
    """Two events, whose samples have all but AUX data, and each of the kernel's other records."""
    made = pf.Recording(*(pf.Event(" ".join(pf.SAMPLE_FIELDS), "sample_id_all inherit", id=config + 1, config=config,
                                   period=100, read_format=31, branch_sample_type=8, sample_regs_user=0x1c0,
                                   sample_stack_user=64, sample_regs_intr=1) for config in (0, 1)), pid=7)

    def add(kind, misc=pf.USER, **fields):
        made.time = len(made.records) + 1
        made.add(kind, misc, **fields)

    def sample(*chain):
        now = len(made.records) + 1
        add(pf.SAMPLE, ip=CODE + 8, addr=CODE, period=100, read=[2, now, now, 5 * now, 1, 0, 3 * now, 2, 0],
            callchain=chain, branches=[(CODE, CODE + 32, 1)], regs_user=(2, [0x7010, 0x7000, CODE + 8]), weight=9,
            data_src=0x142, transaction=1, regs_intr=(2, [5]), phys_addr=0x1000, cgroup=3, data_page_size=4096,
            code_page_size=4096)

    child = {"pid": 8, "ppid": 7, "tid": 8, "ptid": 7, "time": 1}
    add(pf.COMM, name="made up")
    add(pf.MMAP, pf.KERNEL, pid=-1, tid=0, start=KERNEL_CODE, size=1 << 24, offset=KERNEL_CODE,
        path="[kernel.kallsyms]_text")
    made.map("/absent", CODE, 4096, identity=SimpleNamespace(st_dev=os.makedev(8, 0), st_ino=1), time=3)
    made.map("//anon", CODE + 4096, 4096, identity="01" * 20, time=4)
    add(pf.CGROUP, cgroup=3, path="/group")
    add(pf.KSYMBOL, pf.KERNEL, start=KERNEL_CODE - 64, size=64, type=1, name="bpf_prog")
    sample(pf.CONTEXT_KERNEL, KERNEL_CODE - 8, KERNEL_CODE + 8, pf.CONTEXT_USER, CODE + 8, CODE + 4100)
    sample(pf.CONTEXT_KERNEL, KERNEL_CODE + 8, pf.CONTEXT_DEFERRED, 99)
    add(pf.DEFERRED, cookie=99, callchain=[CODE + 8, CODE + 64])
    made.end_round()
    for kind, fields in {
        pf.FORK: child, pf.LOST: {"lost": 5}, pf.THROTTLE: {"time": 1}, pf.UNTHROTTLE: {"time": 2},
        pf.READ: {"read": [2, 9, 9, 5, 1, 0, 3, 2, 0]}, pf.AUX: {"size": 8, "flags": 1}, pf.ITRACE_START: {},
        pf.LOST_SAMPLES: {"lost": 4}, pf.SWITCH: {}, pf.SWITCH_CPU_WIDE: {}, pf.NAMESPACES: {"links": [(4, 5)]},
        pf.BPF_EVENT: {"type": 1, "tag": 2},
        pf.TEXT_POKE: {"addr": KERNEL_CODE, "old_size": 1, "new_size": 1, "code": b"ab"},
        pf.AUX_OUTPUT_HW_ID: {"hw_id": 1}, pf.EXIT: child,
    }.items():
        add(kind, **fields)
    sample(pf.CONTEXT_USER, CODE + 8, CODE + 64, CODE + 8)
    return made


def runtimes():
    """Frames of each language, one of them in place of a native frame, and a gap."""
    made = pf.Recording(pf.Event("ip tid time period callchain", "sample_id_all"), pid=7, time=1)
    made.map("/absent", CODE, 4096).interpreter("/absent")
    calls = [pf.RuntimeCall(pf.PYTHON, "py::f:/f.py", "/f.py", 300, height=1), pf.RuntimeCall(pf.GAP, "why", "how"),
             pf.RuntimeCall(pf.JAVA, "p.C.m", "C.java", 2, True, 1), pf.RuntimeCall(pf.JAVASCRIPT, "js::", height=2)]
    for made.time in range(2, 7):
        made.add(pf.SAMPLE, pf.USER, ip=CODE, period=1, callchain=[pf.CONTEXT_USER, CODE, CODE + 8, CODE + 64],
                 runtime_stack=made.runtime_stack(*calls[:made.time - 2]))
    return made


def sleeps():
    formats = {number: format_of(number, [("pid_t pid", 8, 4, 1)], '"%d", REC->pid').replace(f"t{number}", name, 1)
               for number, name in enumerate(["sched_switch", "sched_stat_sleep", "sched_process_exit"], 1)}
    return traced(formats, [(number, struct.pack("=i", 1)) for number in formats], system=b"sched")


def thin(path, keeps_sections=False):
    file = pf.PerfFile(path)
    kinds = file.types()
    file.records = [each for i, each in enumerate(file.records)
                    if kinds[i] not in (pf.SAMPLE, pf.KSYMBOL)
                    or kinds[i] == pf.SAMPLE and kinds[:i].count(pf.SAMPLE) < 6]
    if not keeps_sections:
        file.features = {bit: section for bit, section in file.features.items() if bit in NEEDED_SECTIONS}
    if pf.PERCH_NAMES in file.features:
        packed = file.features[pf.PERCH_NAMES][12:]
        plain = subprocess.run(["zstd", "-d"], input=packed, capture_output=True, check=True).stdout
        file.set_sections({pf.PERCH_NAMES: (1, len(plain), zstd_frame(plain))})
    file.write(path)


def make_all(perch, perf, program, folder):
    """Gives the paths of files and of streams."""
    run = [program, 20]
    for name, options in [("chains", ["-g", "--embed-lines"]), ("unwound", ["--call-graph", "dwarf", "-s"])]:
        perch("record", "-o", folder / name, "-e", "page-faults:u", "-c", 12, *options, *run)
        thin(folder / name)
    for name, options in [("stacks", ["-e", "page-faults:u", "--call-graph", "dwarf,256"]),
                          ("sections", ["-e", "{page-faults:u,cs:u}:S", "-k", "mono", "--switch-events"])]:
        perf("record", "-o", folder / name, "-N", "--no-bpf-event", "-c", 12, *options, *run)
        thin(folder / name, keeps_sections=name == "sections")
    perch("stat", "record", "-o", folder / "counts", "-e", "task-clock:u,page-faults:u", *run)
    thin(folder / "counts")
    made = every_field()
    for name, stream in [("fields", made.stream()), ("traced", example_stream(EXAMPLES[4::6])), ("sleeps", sleeps()),
                         ("runtimes", runtimes().stream())]:
        perch("inject", "-o", folder / name, input=stream, binary=True)
    packed = pf.PerfFile(folder / "fields")
    frame = zstd_frame(b"".join(packed.records))
    packed.records = [pf.framed(pf.COMPRESSED, frame[:200]),
                      pf.framed(pf.COMPRESSED2, pf.sized("Q")(pf.NATIVE, frame[200:]))]
    (folder / "packed.stream").write_bytes(made.stream(packed.records))

    for name in "fields", "traced", "sections":
        perch("inject", "-i", folder / name, "-o", folder / f"{name}-swapped", "--byte-order", pf.OTHER_ORDER)
    pf.PerfFile(folder / "fields").set_sections(RARE_SECTIONS).write(folder / "fields")
    perch("inject", "-i", folder / "chains", "-o", folder / "compressed", "-z")
    for path in [path for path in folder.iterdir() if not path.suffix]:
        path.with_suffix(".stream").write_bytes(perch("inject", "-i", path, binary=True).stdout)
    packed.write(folder / "packed")
    perch("record", "-o", folder / "cut", "-e", "page-faults:u", "-c", 12, *run)
    cut = pf.PerfFile(folder / "cut")  # what is left of its sections is their early copy
    (folder / "cut").write_bytes(cut.raw[:cut.data_at + sum(map(len, cut.records)) - 4])
    return sorted(folder.iterdir())
