"""Recordings of a few KB that between them hold every kind of record, field and section."""
import struct
import subprocess
import sys
from pathlib import Path

from perf_file import COMPRESSED, SAMPLE, PerfFile
from traced import EXAMPLES, example_stream, format_of, record, sized, traced

OTHER_ORDER = {"little": "big", "big": "little"}[sys.byteorder]
KSYMBOL, TRACING_DATA, NAMES = 17, 1, 240
NEEDED_SECTIONS = {TRACING_DATA, 2, 3, 4, 6, 7, 12, 13, 17, 19, NAMES, 241}
KERNEL_CONTEXT, USER_CONTEXT, DEFERRED_CONTEXT = (2**64 - n for n in (128, 512, 640))
CODE, KERNEL_CODE = 0x400000, 0xffffffff81000000


def words(*values):
    return struct.pack(f"={len(values)}Q", *values)


def zstd_frame(data):
    """Not compressed, so that a change to its bytes is one to the data."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def every_field():
    """A stream with two events, whose samples have all but AUX data, and each of the kernel's other records."""
    task, records = struct.pack("=ii", 7, 7), []

    def add(kind, body, misc=2):
        trailer = b"" if kind == SAMPLE else task + words(len(records) + 1, 1, 1, 0, 1)
        body += bytes(-len(body) % 8) + trailer
        records.append(struct.pack("=IHH", kind, misc, 8 + len(body)) + body)

    def sample(*chain):
        now = len(records) + 1
        add(SAMPLE, words(1, CODE + 8) + task + words(now, CODE, 1, 1, 0, 100)
            + words(2, now, now, 5 * now, 1, 0, 3 * now, 2, 0) + words(len(chain), *chain) + struct.pack("=II", 4, 0)
            + words(1, CODE, CODE + 32, 1) + words(2, 0x7010, 0x7000, CODE + 8) + words(0)
            + words(9, 0x142, 1) + words(2, 5) + words(0x1000, 3, 4096, 4096))

    add(3, task + b"made up\0")
    add(1, struct.pack("=ii", -1, 0) + words(KERNEL_CODE, 1 << 24, KERNEL_CODE) + b"[kernel.kallsyms]_text\0", 1)
    add(10, task + words(CODE, 4096, 0, 8, 1, 0) + struct.pack("=II", 5, 2) + b"/absent\0")
    add(10, task + words(CODE + 4096, 4096, 0, 20, 1, 1) + struct.pack("=II", 5, 2) + b"//anon\0", 2 | 1 << 14)
    add(19, words(3) + b"/group\0")
    add(17, words(KERNEL_CODE - 64) + struct.pack("=IHH", 64, 1, 0) + b"bpf_prog\0", 1)
    sample(KERNEL_CONTEXT, KERNEL_CODE - 8, KERNEL_CODE + 8, USER_CONTEXT, CODE + 8, CODE + 4100)
    sample(KERNEL_CONTEXT, KERNEL_CODE + 8, DEFERRED_CONTEXT, 99)
    add(22, words(99, 2, CODE + 8, CODE + 64))
    records.append(record(68, b""))
    for kind, body in [(7, struct.pack("=4iQ", 8, 7, 8, 7, 1)), (2, words(1, 5)), (5, words(1, 1, 1)),
                       (6, words(2, 1, 1)), (8, task + words(2, 9, 9, 5, 1, 0, 3, 2, 0)), (11, words(0, 8, 1)),
                       (12, task), (13, words(4)), (14, b""), (15, task), (16, task + words(1, 4, 5)),
                       (18, words(1, 2)), (20, words(KERNEL_CODE) + b"\1\0\1\0ab"), (21, words(1)),
                       (4, struct.pack("=4iQ", 8, 7, 8, 7, 1))]:
        add(kind, body)
    sample(USER_CONTEXT, CODE + 8, CODE + 64, CODE + 8)
    attrs = (struct.pack("=IIQQQQQ24xQQIIQ", 1, 128, config, 100, 0xefffff, 31, 1 << 18 | 2, 8, 0x1c0, 64, 0, 1)
             .ljust(128, b"\0") + words(config + 1) for config in (0, 1))
    return words(0x32454c4946524550, 16) + b"".join(record(64, attr) for attr in attrs) + b"".join(records)


def sleeps():
    formats = {number: format_of(number, [("pid_t pid", 8, 4, 1)], '"%d", REC->pid').replace(f"t{number}", name, 1)
               for number, name in enumerate(["sched_switch", "sched_stat_sleep", "sched_process_exit"], 1)}
    return traced(formats, [(number, struct.pack("=i", 1)) for number in formats], system=b"sched")


def rare_sections():
    """Of BPF programs and their types, capabilities, a hybrid CPU and the ELF machine."""
    one, text = struct.pack("=I", 1), sized("=I", b"cpu\0")
    program = bytes(104) + one + bytes(124)  # it has one function
    return {25: one + struct.pack("=IIQ", len(program), 8, 0) + program + words(KERNEL_CODE), 26: one * 2 + text,
            28: one + text * 2, 30: one + text * 2, 31: one * 2 + text * 3, 33: one * 2, 34: one}


def thin(path, keeps_sections=False):
    file = PerfFile(path)
    kinds = file.types()
    file.records = [each for i, each in enumerate(file.records)
                    if kinds[i] not in (SAMPLE, KSYMBOL) or kinds[i] == SAMPLE and kinds[:i].count(SAMPLE) < 6]
    if not keeps_sections:
        file.features = {bit: section for bit, section in file.features.items() if bit in NEEDED_SECTIONS}
    if NAMES in file.features:
        section = file.features[NAMES]
        frame = zstd_frame(subprocess.run(["zstd", "-d"], input=section[12:], capture_output=True, check=True).stdout)
        file.features[NAMES] = section[:8] + struct.pack("<I", len(frame)) + frame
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
    for name, stream in ("fields", every_field()), ("traced", example_stream(EXAMPLES[4::6])), ("sleeps", sleeps()):
        perch("inject", "-o", folder / name, input=stream, binary=True)
    packed = PerfFile(folder / "fields")
    frame = zstd_frame(b"".join(packed.records))
    packed.records = [record(COMPRESSED, frame[:200]), record(83, words(len(frame) - 200) + frame[200:])]
    Path(folder / "packed.stream").write_bytes(every_field()[:16 + 2 * 144] + b"".join(packed.records))

    for name in "fields", "traced", "sections":
        perch("inject", "-i", folder / name, "-o", folder / f"{name}-swapped", "--byte-order", OTHER_ORDER)
    rare = PerfFile(folder / "fields")
    rare.features.update(rare_sections())
    rare.write(folder / "fields")
    perch("inject", "-i", folder / "chains", "-o", folder / "compressed", "-z")
    for path in [path for path in folder.iterdir() if not path.suffix]:
        path.with_suffix(".stream").write_bytes(perch("inject", "-i", path, binary=True).stdout)
    packed.write(folder / "packed")
    perch("record", "-o", folder / "cut", "-e", "page-faults:u", "-c", 12, *run)
    cut = PerfFile(folder / "cut")  # what is left of its sections is their early copy
    (folder / "cut").write_bytes(cut.raw[:cut.data_at + sum(map(len, cut.records)) - 4])
    return sorted(folder.iterdir())
