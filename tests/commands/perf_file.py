"""perf.data without perch's help: each layout, the one builder of recordings, and a reader of finished files.

    made = Recording(Event("ip tid time", "sample_id_all", config=2), pid=7)
    made.add(COMM, name="worker").add(SAMPLE, USER, ip=0x1000, time=5)
    made.set_sections({HOSTNAME: "far"}).write("perf.data")  # or made.stream()
"""
from __future__ import annotations

import functools
import os
import struct
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Callable, Iterator, NamedTuple

if TYPE_CHECKING:
    from typing import Self  # Python 3.11

NATIVE = {"little": "<", "big": ">"}[sys.byteorder]
OTHER_ORDER = {"little": "big", "big": "little"}[sys.byteorder]  # for --byte-order
Encoder = Callable[[str, Any], bytes]  # takes the byte order and a value


class Layout:
    """Fields in wire order, each a struct code or an encoder. One that is given no value is zero or empty."""

    def __init__(self, **fields: str | Encoder) -> None:
        self.fields = {name: "%ds" if callable(kind) else kind for name, kind in fields.items()}
        self.encoders = [(name, kind) for name, kind in fields.items() if callable(kind)]
        self.blank = {name: b"" if code.endswith("s") else 0 for name, code in self.fields.items()}
        self.codes = "".join(self.fields.values())
        self.fixed = self.codes.split("%")[0]  # up to the first field of varying size
        self.size = struct.calcsize("=" + self.fixed)

    def __call__(self, order: str, values: Any) -> bytes:
        """A layout is an encoder too, of a dict, or of a tuple in the fields' order."""
        row: dict[str, Any] = self.blank | (values if isinstance(values, dict) else dict(zip(self.fields, values)))
        sizes = []
        for name, encode in self.encoders:
            row[name] = encode(order, row[name])
            sizes.append(len(row[name]))
        return struct.pack(order + self.codes % tuple(sizes), *row.values())  # an unknown name is one value too many

    def unpack(self, data: bytes, at: int = 0, order: str = NATIVE) -> SimpleNamespace:
        return SimpleNamespace(**dict(zip(self.fields, struct.unpack_from(order + self.fixed, data, at))))

    def offset(self, name: str) -> int:
        return struct.calcsize("=" + "".join(list(self.fields.values())[:list(self.fields).index(name)]))

    def setter(self, *names: str, at: int = 0, order: str = NATIVE) -> Callable[..., bytes]:
        """Gives a quick function of packed bytes and new values for these adjacent fields."""
        fields = struct.Struct(order + "".join(self.fields[name] for name in names))
        start = at + self.offset(names[0])
        end = start + fields.size
        return lambda data, *values: data[:start] + fields.pack(*values) + data[end:]

    def patch(self, data: bytes, at: int = 0, order: str = NATIVE, **values: Any) -> bytes:
        for name, value in values.items():
            data = self.setter(name, at=at, order=order)(data, value)
        return data


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def verbatim(order: str, data: bytes) -> bytes:
    return data


def terminated(order: str, value: str | bytes | Path) -> bytes:
    return os.fsencode(value) + b"\0"


def text(order: str, value: str | bytes | Path) -> bytes:
    return padded(terminated(order, value))


def sized(size: str, encode: Encoder = verbatim) -> Encoder:
    """Its size in bytes comes first."""
    return lambda order, value: struct.pack(order + size, len(data := encode(order, value))) + data


def array(item: str | Encoder) -> Encoder:
    if isinstance(item, str):
        return lambda order, values: struct.pack(f"{order}{len(values)}{item}", *values)
    encode = item
    return lambda order, values: b"".join(encode(order, value) for value in values)


def counted(count: str, item: str | Encoder) -> Encoder:
    """The number of items comes first."""
    items = array(item)
    return lambda order, values: struct.pack(order + count, len(values)) + items(order, values)


string, words = sized("I", text), array("Q")

# Framing

MAGIC = 0x32454c4946524550
PIPE_HEADER = Layout(magic="Q", size="Q")
FILE_HEADER = Layout(**PIPE_HEADER.fields, attr_size="Q", attrs_at="Q", attrs_size="Q", data_at="Q", data_size="Q",
                     types_at="Q", types_size="Q", features="32s")
EXTENT = Layout(at="Q", size="Q")
HEADER = Layout(type="I", misc="H", size="H")
KERNEL, USER, GUEST_USER = 1, 2, 5  # in misc, as are the next
COMM_EXEC = SWITCH_OUT = 1 << 13
MMAP_BUILD_ID = PREEMPTED = 1 << 14
BUILD_ID_SIZE = 1 << 15

# Events and their samples

ATTR = Layout(type="I", size="I", config="Q", period="Q", sample_type="Q", read_format="Q", flags="Q", wakeup="I",
              bp_type="I", config1="Q", config2="Q", branch_sample_type="Q", sample_regs_user="Q",
              sample_stack_user="I", clockid="i", sample_regs_intr="Q", aux_watermark="I",
              sample_max_stack="H")
FLAGS = {"inherit": 1 << 1, "exclude_user": 1 << 4, "exclude_kernel": 1 << 5, "exclude_hv": 1 << 6,
         "precise_ip": 3 << 15, "sample_id_all": 1 << 18, "mmap2": 1 << 23, "use_clockid": 1 << 25,
         "context_switch": 1 << 26}
HARDWARE, SOFTWARE, TRACEPOINT, RAW = 0, 1, 2, 4
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - n for n in (128, 512, 640))
TASK, CALLCHAIN = {"pid": "i", "tid": "i"}, counted("Q", "Q")
REGISTERS = Layout(abi="Q", values=words)
WEIGHTS = Layout(first="I", second="H", third="H")


def payload(order: str, data: bytes) -> bytes:
    """The kernel pads it so that it and its size fill whole words."""
    return sized("I")(order, data + bytes(-(len(data) + 4) % 8))


def user_stack(order: str, value: tuple[int, list[int]]) -> bytes:
    """value is the room for the copy in bytes, and the words that were copied."""
    if not value:
        return bytes(8)
    room, copied = value
    return words(order, [room, *copied, *[0] * (room // 8 - len(copied)), 8 * len(copied)])


# In wire order: each one's bit in sample_type, and what it adds.
SAMPLE_FIELDS: dict[str, tuple[int, Any]] = {
    "identifier": (16, "Q"), "ip": (0, "Q"), "tid": (1, TASK), "time": (2, "Q"), "addr": (3, "Q"), "id": (6, "Q"),
    "stream_id": (9, "Q"), "cpu": (7, "I4x"), "period": (8, "Q"), "read": (4, words), "callchain": (5, CALLCHAIN),
    "raw": (10, payload), "branches": (11, counted("Q", Layout(source="Q", target="Q", flags="Q"))),
    "regs_user": (12, REGISTERS), "stack_user": (13, user_stack), "weight": (14, "Q"), "data_src": (15, "Q"),
    "transaction": (17, "Q"), "regs_intr": (18, REGISTERS), "phys_addr": (19, "Q"), "cgroup": (21, "Q"),
    "data_page_size": (22, "Q"), "code_page_size": (23, "Q"),
}
SAMPLE_ID = ("tid", "time", "id", "stream_id", "cpu", "identifier")


@functools.cache
def layout_of(*names: str) -> Layout:
    fields = {}
    for name in names:
        kind = SAMPLE_FIELDS[name][1]
        fields.update(kind if isinstance(kind, dict) else {name: kind})
    return Layout(**fields)


class Event:
    """fields has names from SAMPLE_FIELDS and flags from FLAGS. The other keywords are ATTR's."""

    def __init__(self, fields: str = "", flags: str = "", id: int | None = None, **attr: int) -> None:
        names, self.ids = fields.split(), [] if id is None else [id]
        self.sample = layout_of(*(name for name in SAMPLE_FIELDS if name in names))
        self.trailer = layout_of(*(name for name in SAMPLE_ID if name in names and "sample_id_all" in flags))
        self.values = {"type": SOFTWARE, "size": 128, "period": 1, "flags": sum(FLAGS[name] for name in flags.split()),
                       "sample_type": sum(1 << SAMPLE_FIELDS[name][0] for name in names), **attr}

    def attr(self, order: str) -> bytes:
        size, flags = self.values["size"], self.values["flags"]
        if order == ">":  # bit-fields then start at the top
            flags = int(f"{flags:064b}"[::-1], 2)
        return ATTR(order, self.values | {"flags": flags}).ljust(size, b"\0")[:size]


# The other records

RECORDS: dict[int, Layout] = {}


def record_type(number: int, /, **fields: str | Encoder) -> int:
    RECORDS[number] = Layout(**fields)
    return number


MAPPING = {**TASK, "start": "Q", "size": "Q", "offset": "Q"}
BY_INODE, BY_BUILD_ID = Layout(major="I", minor="I", inode="Q", generation="Q"), Layout(size="B3x", id="20s")
UNKNOWN = Layout(body=verbatim)
SAMPLE, FIRST_USER_TYPE = 9, 64
MMAP = record_type(1, **MAPPING, path=text)
LOST = record_type(2, id="Q", lost="Q")
COMM = record_type(3, **TASK, name=text)
EXIT, FORK = (record_type(number, pid="i", ppid="i", tid="i", ptid="i", time="Q") for number in (4, 7))
THROTTLE, UNTHROTTLE = (record_type(number, time="Q", id="Q", stream_id="Q") for number in (5, 6))
READ = record_type(8, **TASK, read=words)
MMAP2 = record_type(10, **MAPPING, identity="24s", prot="I", flags="I", path=text)
AUX = record_type(11, offset="Q", size="Q", flags="Q")
ITRACE_START = record_type(12, **TASK)
LOST_SAMPLES = record_type(13, lost="Q")
SWITCH = record_type(14)
SWITCH_CPU_WIDE = record_type(15, **TASK)
NAMESPACES = record_type(16, **TASK, links=counted("Q", Layout(device="Q", inode="Q")))
KSYMBOL = record_type(17, start="Q", size="I", type="H", flags="H", name=text)
BPF_EVENT = record_type(18, type="H", flags="H", program="I", tag="Q")
CGROUP = record_type(19, cgroup="Q", path=text)
TEXT_POKE = record_type(20, addr="Q", old_size="H", new_size="H", code=verbatim)
AUX_OUTPUT_HW_ID = record_type(21, hw_id="Q")
DEFERRED = record_type(22, cookie="Q", callchain=CALLCHAIN)
HEADER_ATTR = record_type(64, attr=verbatim, ids=verbatim)
HEADER_TRACING_DATA = record_type(66, size="I")  # that many bytes follow the record
HEADER_BUILD_ID = record_type(67, pid="i", build_id="20s", size="B3x", path=text)
FINISHED_ROUND = record_type(68)
AUXTRACE = record_type(71, size="Q")  # likewise
THREAD_MAP = record_type(73, threads=counted("Q", Layout(tid="q", name="16s")))
STAT = record_type(76, id="Q", cpu="i", thread="I", value="Q", enabled="Q", running="Q")
STAT_ROUND = record_type(77, is_final="Q", time="Q")
EVENT_UPDATE, UPDATE_UNIT, UPDATE_NAME = record_type(78, what="Q", id="Q", text=text), 0, 2
COMPRESSED, COMPRESSED2 = 81, 83  # unpadded zstd, in the second after its size

# Frames of language runtimes. An EVENT_UPDATE defines stacks, and a word after a sample's fields names one.

UPDATE_RUNTIME, RUNTIME_STACK_TAG = 0x5045524348000300, 0xfff3524c
PYTHON, JAVA, JAVASCRIPT, GAP = 1, 2, 3, 0x80  # a gap's name is its cause, and its file the remedy
DEFINES_FUNCTION, DEFINES_INTERPRETER, DEFINES_STACK = 1, 2, 3


def leb128(*numbers: int) -> bytes:
    return b"".join(bytes([n]) if n < 128 else bytes([n % 128 + 128]) + leb128(n // 128) for n in numbers)


class RuntimeCall(NamedTuple):
    language: int
    name: str | bytes
    file: str | bytes = ""
    line: int = 0
    replaces: bool = False  # the native frame that is next inward
    height: int = 0  # how many native frames lie between it and the root


def framed(kind: int, body: bytes = b"", misc: int = 0, order: str = NATIVE) -> bytes:
    """Any bytes as a record, with no padding or trailer."""
    return struct.pack(order + HEADER.codes, kind, misc, HEADER.size + len(body)) + body


def records_in(data: bytes, at: int, end: int, order: str = NATIVE) -> Iterator[tuple[int, int, int]]:
    """Each one's type, start and end. The last may be cut short."""
    while at + HEADER.size <= end:
        kind, _, size = struct.unpack_from(order + HEADER.codes, data, at)
        assert size
        size += RECORDS[kind].unpack(data, at + HEADER.size, order).size if kind == AUXTRACE else 0
        yield kind, at, at + size
        at += size


# Feature sections

SECTIONS: dict[int, Encoder] = {}


def section_type(number: int, encode: Encoder) -> int:
    SECTIONS[number] = encode
    return number


def tracing_data(order: str, values: dict[str, Any]) -> bytes:
    file = sized("Q")
    layout = Layout(magic=terminated, is_big_endian="B", long_size="B", page_size="I", page_tag=terminated,
                    header_page=file, event_tag=terminated, header_event=file, ftrace=counted("I", file),
                    systems=counted("I", Layout(name=terminated, formats=counted("I", file))),
                    kallsyms=sized("I"), strings=sized("I"), commands=file)
    return layout(order, {"magic": b"\x17\x08\x44tracing0.6", "is_big_endian": order == ">", "long_size": 8,
                          "page_size": 4096, "page_tag": "header_page", "event_tag": "header_event", **values})


def build_ids(order: str, entries: list[dict[str, Any]]) -> bytes:
    return b"".join(framed(0, RECORDS[HEADER_BUILD_ID](order, entry), USER, order) for entry in entries)


def bpf_program(order: str, values: dict[str, Any]) -> bytes:
    """It has one function, whose address is given."""
    info = Layout(type="I", id="I56x", name="16s", ids="24s", functions="I124x")
    return Layout(info_size="I", data_size="I", arrays="Q", info=info, address="Q")(
        order, (info.size, 8, 0, {**values["info"], "functions": 1}, values["address"]))


STRINGS, CAPABILITIES = counted("I", string), counted("I", Layout(name=string, value=string))
TRACING_DATA = section_type(1, tracing_data)
BUILD_ID = section_type(2, build_ids)
HOSTNAME, RELEASE, VERSION, ARCH, CPUDESC, CPUID = (section_type(number, string) for number in (3, 4, 5, 6, 8, 9))
NRCPUS = section_type(7, Layout(available="I", online="I"))
CMDLINE = section_type(11, STRINGS)
EVENT_DESC = section_type(12, Layout(count="I", attr_size="I", events=array(
    Layout(attr=verbatim, id_count="I", name=string, ids=verbatim))))
CPU_TOPOLOGY = section_type(13, Layout(sockets=STRINGS, threads=STRINGS, cpus=array(Layout(core="I", socket="I")),
                                       dies=STRINGS, die_ids=array("I")))
NUMA_TOPOLOGY = section_type(14, counted("I", Layout(node="I", total="Q", free="Q", cpus=string)))
PMU_MAPPINGS = section_type(16, counted("I", Layout(type="I", name=string)))
GROUP_DESC = section_type(17, counted("I", Layout(name=string, leader="I", members="I")))
CACHE = section_type(20, Layout(version="I", caches=counted("I", Layout(
    level="I", line_size="I", sets="I", ways="I", type=string, size=string, cpus=string))))
SAMPLE_TIME = section_type(21, Layout(first="Q", last="Q"))
BPF_PROG_INFO = section_type(25, counted("I", bpf_program))
BPF_BTF = section_type(26, counted("I", Layout(id="I", data=sized("I"))))
CPU_PMU_CAPS = section_type(28, CAPABILITIES)
CLOCK_DATA = section_type(29, Layout(version="I", clockid="I", wall_ns="Q", clock_ns="Q"))
HYBRID_TOPOLOGY = section_type(30, counted("I", Layout(pmu=string, cpus=string)))
PMU_CAPS = section_type(31, counted("I", Layout(capabilities=CAPABILITIES, pmu=string)))
E_MACHINE = section_type(33, Layout(machine="I", flags="I"))
CACHE_LINE_SIZE = section_type(34, Layout(size="I"))
NAMES = Layout(version="I", plain_size="I", packed=sized("I"))
PERCH_NAMES = section_type(240, lambda order, values: NAMES("<", values))
AUX_INDEX, STAT_MARK, COMPRESSION, META_INFO, PERCH_STAT = 18, 19, 27, 129, 241


class PerfFile:
    """attrs and ids are lists of bytes, records one of whole records, and features maps numbers to sections."""

    default_path = "perf.data"

    def __init__(self, path: str | Path) -> None:
        def extent(at: int) -> bytes:
            found = EXTENT.unpack(raw, at, order)
            return raw[found.at:found.at + found.size]

        self.raw = raw = Path(path).read_bytes()
        self.order = order = {b"PERFILE2": "<", b"2ELIFREP": ">"}[raw[:8]]
        header = FILE_HEADER.unpack(raw, 0, order)
        entries = range(header.attrs_at, header.attrs_at + header.attrs_size, header.attr_size)
        self.attrs = [raw[at:at + header.attr_size - EXTENT.size] for at in entries]
        self.ids = [extent(at + header.attr_size - EXTENT.size) for at in entries]
        self.data_at, data_end = header.data_at, header.data_at + header.data_size
        self.records = [raw[start:end] for _, start, end in records_in(raw, self.data_at, data_end, order)]
        bitmap = self.unpack("4Q", header.features)
        present = [bit for bit in range(256) if bitmap[bit // 64] >> bit % 64 & 1]
        self.features = {bit: extent(data_end + EXTENT.size * i) for i, bit in enumerate(present)}

    def unpack(self, codes: str, data: bytes, at: int = 0) -> tuple[Any, ...]:
        return struct.unpack_from(self.order + codes, data, at)

    def types(self) -> list[int]:
        return [HEADER.unpack(each, 0, self.order).type for each in self.records]

    def contents(self) -> tuple[Any, ...]:
        return self.order, self.attrs, self.ids, self.records, self.features

    def set_sections(self, values: dict[int, Any]) -> Self:
        self.features.update({bit: SECTIONS[bit](self.order, value) for bit, value in values.items()})
        return self

    def before_data(self, data_size: int) -> bytes:
        at, attrs = FILE_HEADER.size, b""
        for attr, ids in zip(self.attrs, self.ids):
            attrs += ATTR.patch(attr, 0, self.order, size=len(attr)) + EXTENT(self.order, (at if ids else 0, len(ids)))
            at += len(ids)
        bitmap = [sum(1 << bit % 64 for bit in self.features if bit // 64 == i) for i in range(4)]
        header = {"magic": MAGIC, "size": FILE_HEADER.size, "attr_size": len(self.attrs[0]) + EXTENT.size,
                  "attrs_at": at, "attrs_size": len(attrs), "data_at": at + len(attrs), "data_size": data_size,
                  "features": words(self.order, bitmap)}
        return b"".join([FILE_HEADER(self.order, header), *self.ids, attrs])

    def write(self, path: str | Path | None = None) -> str | Path:
        data, sections = b"".join(self.records), [self.features[bit] for bit in sorted(self.features)]
        parts = [self.before_data(len(data)), data]
        at = len(parts[0]) + len(data) + EXTENT.size * len(sections)
        for section in sections:
            parts.append(EXTENT(self.order, (at, len(section))))
            at += len(section)
        Path(path or self.default_path).write_bytes(b"".join(parts + sections))
        return path or self.default_path

    def stream(self, records: list[bytes] | None = None) -> bytes:
        """A pipe's bytes, with these records in place of its own if given. It has no feature sections."""
        events = [framed(HEADER_ATTR, RECORDS[HEADER_ATTR](self.order, pair), 0, self.order)
                  for pair in zip(self.attrs, self.ids)]
        return b"".join([PIPE_HEADER(self.order, (MAGIC, PIPE_HEADER.size)), *events,
                         *(self.records if records is None else records)])


class Recording(PerfFile):
    """The builder. Unless a record says otherwise, it has this pid and time, the main thread and its event's id."""

    def __init__(self, *events: Event, pid: int = 0, time: int = 0, order: str = NATIVE) -> None:
        self.events, self.pid, self.time, self.order = events, pid, time, order
        self.attrs, self.ids = [event.attr(order) for event in events], [words(order, event.ids) for event in events]
        self.records, self.features = [], {}
        self.runtime_functions: dict[Any, int] = {}
        self.runtime_stacks: dict[Any, int] = {}  # by its parent's number and its last call

    def encode(self, kind: int, misc: int = 0, /, event: int = 0, trailer: dict[str, int] | None = None,
               runtime_stack: int = 0, **fields: Any) -> bytes:
        """event is a position. The keywords fill the record's layout, and trailer its sample_id."""
        def filled(layout: Layout, values: dict[str, Any]) -> bytes:
            return layout(self.order, {name: usual[name] for name in usual if name in layout.fields} | values)

        source = self.events[event]
        number = source.ids[0] if source.ids else 0
        usual = {"pid": self.pid, "tid": self.pid, "time": self.time, "id": number, "stream_id": number,
                 "identifier": number}
        body = padded(filled(source.sample if kind == SAMPLE else RECORDS.get(kind, UNKNOWN), fields))
        if runtime_stack:
            body += words(self.order, [RUNTIME_STACK_TAG << 32 | runtime_stack])
        if kind != SAMPLE and kind < FIRST_USER_TYPE:
            body += filled(source.trailer, trailer or {})
        return framed(kind, body, misc, self.order)

    def add(self, kind: int, misc: int = 0, /, **fields: Any) -> Self:
        self.records.append(self.encode(kind, misc, **fields))
        return self

    def map(self, path: str | bytes | Path, start: int, size: int, offset: int = 0,
            identity: str | os.stat_result | None = None, mode: int = USER, time: int = 0, **fields: Any) -> Self:
        """Private code, unless prot or flags say otherwise. identity is a build id, or what os.stat() gives."""
        self.time = time or self.time
        pid = self.pid if mode == USER else -1
        if isinstance(identity, str):
            mode |= MMAP_BUILD_ID
            fields["identity"] = BY_BUILD_ID(self.order, (len(identity) // 2, bytes.fromhex(identity)))
        elif identity:
            device = identity.st_dev
            fields["identity"] = BY_INODE(self.order, (os.major(device), os.minor(device), identity.st_ino))
        return self.add(MMAP2, mode, pid=pid, tid=pid, start=start, size=size, offset=offset, path=path,
                        **{"prot": 5, "flags": 2, **fields})

    def define(self, definitions: bytes, counts: tuple[int, int] | None = None) -> Self:
        """counts are those of the runtime functions and stacks that earlier records defined."""
        counts = counts or (len(self.runtime_functions), len(self.runtime_stacks))
        return self.add(EVENT_UPDATE, what=UPDATE_RUNTIME, id=0, text=leb128(*counts) + definitions)

    def interpreter(self, path: str | Path) -> Self:
        return self.define(leb128(DEFINES_INTERPRETER) + terminated(self.order, path))

    def runtime_stack(self, *calls: RuntimeCall) -> int:
        """Defines what is new of it, from the root on, and gives the number for its samples."""
        functions, stacks = self.runtime_functions, self.runtime_stacks
        counts, new, number = (len(functions), len(stacks)), b"", 0
        for call in calls:
            if call[:3] not in functions:
                functions[call[:3]] = len(functions) + 1
                new += leb128(DEFINES_FUNCTION) + bytes([call.language]) + array(terminated)(self.order, call[1:3])
            if (number, call) not in stacks:
                new += leb128(DEFINES_STACK + len(stacks) - number, functions[call[:3]], call.line,
                              2 * call.height + call.replaces)
                stacks[number, call] = len(stacks) + 1
            number = stacks[number, call]
        if new:
            self.define(new, counts)
        return number

    def end_round(self) -> Self:
        return self.add(FINISHED_ROUND)

    def name_events(self, *names: str | bytes) -> Self:
        events = [(attr, len(ids) // 8, name, ids) for attr, ids, name in zip(self.attrs, self.ids, names)]
        return self.set_sections({EVENT_DESC: (len(events), len(self.attrs[0]), events)})
