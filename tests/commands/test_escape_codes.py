"""Every string of a recording holds control codes, and no command that reads it lets one through."""
import os
import re
import shlex
import struct
from pathlib import Path

import pytest
from perf_file import PerfFile
from placed_samples import BASE, KERNEL, USER, Placed, functions, padded
from terminal import Terminal

# A title, a forged line, CSI in UTF-8 and as one byte, DEL and a backspace.
CODES = b"\x1b]0;T\x07\r\nFORGED\xc2\x9b\x9b\x7f\x08."
LEAK = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\udc80-\udc9f]|^\\W*FORGED", re.M)
PID, TEXT, MODULE, PROGRAM, JIT, DATA = 4000000, *(0xffffffff80000000 + (i << 24) for i in (1, 2, 3)), 1 << 20, 1 << 21
TRACEPOINT_ID, CGROUP_ID = 77, 5
# IP, TID, TIME, ADDR, CALLCHAIN, CPU, PERIOD, RAW, BRANCH_STACK, WEIGHT, DATA_SRC, IDENTIFIER, CGROUP.
SAMPLE_TYPE = 0x2f | 0x180 | 0xc00 | 0x1c000 | 1 << 21


def odd(label):
    return label.encode() + CODES


def string(label):
    return struct.pack("=I", len(padded(odd(label)))) + padded(odd(label))


def u32(*values):
    return struct.pack(f"={len(values)}I", *values)


def u64(*values):
    return struct.pack(f"={len(values)}Q", *values)


def tracing_data():
    def file(text):
        return u64(len(text)) + text

    def format_of(name, number, field, words):
        return file(b"name: %s\nID: %d\nformat:\n" % (name, number)
                    + b"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                    + b"\tfield:char %s[32];\toffset:8;\tsize:32;\tsigned:0;\n" % field
                    + b"\tfield:unsigned long place;\toffset:40;\tsize:8;\tsigned:0;\n"
                    + b"\tfield:char letter;\toffset:48;\tsize:1;\tsigned:0;\n\n"
                    + b'print fmt: "%s %%s %%ps %%c %%s", REC->%s, REC->place, REC->letter, REC->place\n'
                    % (words, field))

    constants = b'0x%x : "%s"\n' % (TEXT, odd("constant").replace(b"\r\n", b""))
    return (b"\x17\x08\x44tracing0.6\0" + struct.pack("=BBI", struct.pack("=H", 1)[1], 8, 4096)
            + b"header_page\0" + file(b"") + b"header_event\0" + file(b"") + u32(0, 1) + odd("system") + b"\0" + u32(3)
            + format_of(b"plain", TRACEPOINT_ID, b"text", b"words")
            + format_of(b"worded", TRACEPOINT_ID + 1, b"text", odd("format").replace(b"\r\n", b""))
            + format_of(odd("tracepoint"), TRACEPOINT_ID + 2, odd("field"), odd("format"))
            + u32(0, len(constants)) + constants + file(b""))


def features(attrs):
    events = b"".join(attr + u32(1) + string("event") + u64(i + 1) for i, attr in enumerate(attrs))
    build_id = struct.pack("=i24s", -1, b"\1" * 20) + padded(b"/" + odd("listed"))
    capabilities = u32(1) + string("capability") + string("value")
    program = struct.pack("=II56x16s24xI124x", 0, 1, odd("bpf")[:15], 1)
    return {
        1: tracing_data(), 2: struct.pack("=IHH", 0, USER, 8 + len(build_id)) + build_id,
        3: string("host"), 4: string("release"), 5: string("version"), 6: string("arch"), 7: u32(1, 1),
        8: string("cpudesc"), 9: string("cpuid"), 11: u32(1) + string("argument"),
        12: u32(len(attrs), len(attrs[0])) + events,
        13: u32(1) + string("sockets") + u32(1) + string("threads") + u32(0, 0, 1) + string("dies") + u32(0),
        14: u32(1, 0) + u64(1, 1) + string("node"), 16: u32(1, 4) + string("pmu"),
        17: u32(1) + string("group") + u32(0, 2),
        20: u32(1, 1, 1, 64, 1, 1) + string("cache") + string("size") + string("sharers"),
        25: u32(1, len(program), 8) + u64(0) + program + u64(0), 28: capabilities, 29: u32(1, 1) + u64(0, 0),
        30: u32(1) + string("hybrid") + string("cpus"), 31: u32(1) + capabilities + string("pmu"),
    }


class Odd(Placed):
    def add(self, kind, misc, body):
        body += b"" if kind == 9 or kind >= 64 else u32(PID, PID) + u64(self.time, 0, 1)
        self.records.append(struct.pack("=IHH", kind, misc, 8 + len(body)) + body)

    def hit(self, number, address, caller):
        self.time += 1
        mode = KERNEL if address >= TEXT else USER
        payload = struct.pack("=H6x32sQB3x", TRACEPOINT_ID + number - 3, odd("payload"), TEXT, 0x1b)
        chain = [2**64 - 128, address, 2**64 - 512] if mode == KERNEL else [2**64 - 512, address]
        self.add(9, mode, u64(number, address) + u32(PID, PID) + u64(self.time, DATA, 0, 1)
                 + u64(len(chain) + 1, *chain, caller) + u32(len(payload)) + payload
                 + u64(1, address, caller, 0) + u64(1, 0, CGROUP_ID))


@pytest.fixture(scope="module")
def folder(build, tmp_path_factory):
    """Holds perf.data and kallsyms."""
    folder = tmp_path_factory.mktemp("odd")
    built = build("odd_names.c", "-O1", "-g")
    binary = folder / os.fsdecode(odd("binary"))
    binary.write_bytes(built.read_bytes().replace(b"Z" * len(CODES), CODES))
    code = {name.rstrip("Z"): BASE + address for name, (address, _) in functions(built).items()}
    (folder / "kallsyms").write_bytes(b"%x T _text\n%x T %s\n%x T end\n" % (
        TEXT - 64, TEXT, odd("kernel").replace(b"\r\n", b""), TEXT + 64))

    recording = Odd(PID).load(built, path=binary)
    recording.add(3, 0, u32(PID, PID) + padded(odd("comm")))
    recording.map("[kernel.kallsyms]_text", TEXT - 64, 4096, TEXT - 64, mode=KERNEL)
    recording.map(b"/" + odd("module") + b".ko", MODULE, 4096, mode=KERNEL)
    recording.map(b"/" + odd("missing"), JIT, 4096).map(b"/" + odd("data"), DATA, 4096)
    recording.add(16, 0, u32(PID, PID) + u64(1, 2, 3))
    recording.add(17, 0, u64(PROGRAM) + struct.pack("=IHH", 64, 1, 0) + padded(odd("ksymbol")))
    recording.add(19, 0, u64(CGROUP_ID) + padded(odd("cgroup")))
    recording.add(8, 0, u32(PID, PID) + u64(9))
    recording.add(78, 0, u64(0, 1) + padded(odd("unit")))
    recording.add(73, 0, u64(1, PID) + odd("map")[:15] + b"\0")
    for number in range(1, 6):
        for address in code["function"], code["function"], code["function"], TEXT, MODULE, PROGRAM, JIT:
            recording.hit(number, address, code["main"] + 5)

    file = PerfFile(recording.write(folder / "perf.data"))
    file.attrs = [struct.pack("=IIQQQQQ80x", kind, 128, config, 1, SAMPLE_TYPE, 0, 1 << 18 | 1 << 23)
                  for kind, config in ((1, 2), (1, 0), *((2, TRACEPOINT_ID + i) for i in range(3)))]
    file.ids = [u64(i + 1) for i in range(len(file.attrs))]
    file.features = features(file.attrs)
    file.write(folder / "perf.data")
    return folder


@pytest.fixture(autouse=True)
def inputs(own_folder, folder):
    for name in "perf.data", "kallsyms":
        Path(name).symlink_to(folder / name)


NAMED = "--kallsyms kallsyms"
FIELDS = "comm,pid,tid,cpu,misc,tod,time,period,event,trace,addr,data_src,weight,cgroup,ip,sym,symoff,dso,dsoff,srcline"
SHOWN = " ".join(f"--show-{kind}-events" for kind in "task mmap switch lost namespace cgroup bpf text-poke".split())
KEYS = {"comm": "comm", "comm_nodigit": "", "pid": "comm", "tgid": "comm", "dso": "binary missing module",
        "sym": "function inlined kernel ksymbol", "symoff": "function", "srcline": "source", "srcfile": "source",
        "parent -p function": "function", "cgroup": "cgroup", "trace": "format constant payload kernel",
        "trace_fields": "payload", "dso_daddr": "data", "symbol_daddr,symbol_iaddr": "function",
        "dso_from,dso_to -b": "binary", "symbol_from,symbol_to -b": "function", "addr_from,addr_to -b": "function",
        "srcline_from,srcline_to -b": "source"}
HEADER = "host release version arch cpudesc cpuid argument event pmu group capability value"
# Each command, and the strings that it must have shown.
COMMANDS = {
    **{f"report {NAMED} {layout} --sort {key}": labels for key, labels in KEYS.items() for layout in ("", "-H", "-t;")},
    **{f"report -g {style}": "function inlined" for style in ("fractal", "flat", "folded", "address")},
    "report -g srcline --full-source-path": "source", "report -v": "binary module", "report --mem-mode": "data",
    "report -w 0,0,6,9": "", "report -T": "event", "report -T --pretty raw": "event", "report --no-group": "event",
    "report --header": HEADER,
    "report --header-only -I": "sockets threads dies node cache size sharers hybrid cpus bpf",
    "report -D": "comm binary cgroup ksymbol", "report --stats": "event", "report --health": "missing",
    "report --health -j": "missing", "report -M insn_per_cycle": "", "report --switch-on none": "",
    f"script {NAMED}": "comm event function inlined binary kernel ksymbol module payload",
    f"script -F {FIELDS} --full-source-path --show-kernel-path": "cgroup source data", "script -L -G": "comm",
    "script -F brstacksym,dso": "function binary", "script -F uregs": "event", "script -D": "comm",
    f"script {SHOWN}": "comm binary cgroup ksymbol", "script --header -I": HEADER, "script --per-event-dump": "event",
    "evlist": "event", "evlist -v": "event", "evlist -g": "group", "evlist -F": "event",
    "evlist --trace-fields": "event",
    "buildid-list": "listed", "buildid-list -H": "binary", "buildid-list -k": "",
    "diff perf.data perf.data": "function binary", "diff -t; --sort comm,srcline perf.data perf.data": "comm source",
    "export --format folded -o -": "comm function", "export --format speedscope -o -": "function",
    "export --format firefox -o -": "function", "flame -o flame.svg": "event",
    "inject -v -b -o injected.data": "binary ksymbol",
    "annotate --stdio": "function inlined source", "stat report": "",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_text(perch, command):
    words = command.split()
    done = perch(*words, *(["-i", "perf.data"] if words[0] == "inject" else []), status=None)
    text = done.stdout + done.stderr
    assert done.returncode in (0, 1, 129) and (done.returncode != 129 or not COMMANDS[command]), done.stderr
    assert not [line for line in text.split("\n") if LEAK.search(line)]
    assert not [label for label in COMMANDS[command].split() if not re.search(label + r"(\?|\\u001b)]0", text)], text


def test_the_browser(perch):
    with Terminal() as terminal:
        terminal.start("read line", width=250, height=80)
        terminal.tmux("pipe-pane", "cat >bytes")
        terminal.tmux("respawn-pane", "-k", f"{shlex.join(perch.command('report', *NAMED.split()))}; "
                      "echo the end; read line")
        terminal.wait(r"(?s)event\?.*comm\?.*binary\?")
        for key, label in ("E", "inlined"), ("T", r"% +\d+ +comm"), ("i", "cpudesc"), ("v", "missing"):
            terminal.press(key, until=label + r"\?]0;T")
            terminal.press("Escape", until=r"Nothing is zoomed|q quit")
        terminal.press("/", "function", "Enter", "t", "d", until=r"Only command comm\?.*object binary\?")
        terminal.press("P", until="saved")
        terminal.press("a", until=r"samples: function\?")
        terminal.press("q", "q", until="the end")
    assert not LEAK.search(Path("perf.hist.0").read_bytes().decode(errors="surrogateescape"))
    assert not re.search(rb"\x1b]0|\x07|\x9b|\x7f|\nFORGED", Path("bytes").read_bytes())
