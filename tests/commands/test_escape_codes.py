"""Every string of a recording holds control codes, and no command that reads it lets one through."""
import os
import re
import shlex
import struct
from pathlib import Path

import perf_file as pf
import pytest
from placed_samples import BASE, Placed, functions
from terminal import Terminal

# A title, a forged line, CSI in UTF-8 and as one byte, DEL and a backspace.
CODES = b"\x1b]0;T\x07\r\nFORGED\xc2\x9b\x9b\x7f\x08."
LEAK = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\udc80-\udc9f]|^\\W*FORGED", re.M)
PID, TEXT, MODULE, PROGRAM, JIT, DATA = 4000000, *(0xffffffff80000000 + (i << 24) for i in (1, 2, 3)), 1 << 20, 1 << 21
TRACEPOINT_ID, CGROUP_ID = 77, 5
SAMPLED = "identifier ip tid time addr cpu period callchain raw branches weight data_src cgroup"
EVENTS = [(pf.SOFTWARE, 2), (pf.SOFTWARE, 0), *((pf.TRACEPOINT, TRACEPOINT_ID + i) for i in range(3))]


def odd(label):
    return label.encode() + CODES


def tracing_data():
    def format_of(name, number, field, words):
        return (b"name: %s\nID: %d\nformat:\n" % (name, number)
                + b"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                + b"\tfield:char %s[32];\toffset:8;\tsize:32;\tsigned:0;\n" % field
                + b"\tfield:unsigned long place;\toffset:40;\tsize:8;\tsigned:0;\n"
                + b"\tfield:char letter;\toffset:48;\tsize:1;\tsigned:0;\n\n"
                + b'print fmt: "%s %%s %%ps %%c %%s", REC->%s, REC->place, REC->letter, REC->place\n' % (words, field))

    formats = [format_of(b"plain", TRACEPOINT_ID, b"text", b"words"),
               format_of(b"worded", TRACEPOINT_ID + 1, b"text", odd("format").replace(b"\r\n", b"")),
               format_of(odd("tracepoint"), TRACEPOINT_ID + 2, odd("field"), odd("format"))]
    return {"systems": [(odd("system"), formats)],
            "strings": b'0x%x : "%s"\n' % (TEXT, odd("constant").replace(b"\r\n", b""))}


CAPABILITIES = [(odd("capability"), odd("value"))]
SECTIONS = {
    pf.TRACING_DATA: tracing_data(), pf.BUILD_ID: [{"pid": -1, "build_id": b"\1" * 20, "path": b"/" + odd("listed")}],
    pf.HOSTNAME: odd("host"), pf.RELEASE: odd("release"), pf.VERSION: odd("version"), pf.ARCH: odd("arch"),
    pf.NRCPUS: (1, 1), pf.CPUDESC: odd("cpudesc"), pf.CPUID: odd("cpuid"), pf.CMDLINE: [odd("argument")],
    pf.CPU_TOPOLOGY: ([odd("sockets")], [odd("threads")], [(0, 0)], [odd("dies")], [0]),
    pf.NUMA_TOPOLOGY: [(0, 1, 1, odd("node"))], pf.PMU_MAPPINGS: [(4, odd("pmu"))],
    pf.GROUP_DESC: [(odd("group"), 0, 2)], pf.CACHE: (1, [(1, 64, 1, 1, odd("cache"), odd("size"), odd("sharers"))]),
    pf.BPF_PROG_INFO: [{"info": {"id": 1, "name": odd("bpf")[:15]}, "address": 0}], pf.CPU_PMU_CAPS: CAPABILITIES,
    pf.CLOCK_DATA: (1, 1), pf.HYBRID_TOPOLOGY: [(odd("hybrid"), odd("cpus"))],
    pf.PMU_CAPS: [(CAPABILITIES, odd("pmu"))],
}


def hit(recording, event, address, caller):
    recording.time += 1
    mode, chain = pf.USER, [pf.CONTEXT_USER, address, caller]
    if address >= TEXT:
        mode, chain = pf.KERNEL, [pf.CONTEXT_KERNEL, address, pf.CONTEXT_USER, caller]
    payload = struct.pack("=H6x32sQB", TRACEPOINT_ID + event - 2, odd("payload"), TEXT, 0x1b)
    recording.add(pf.SAMPLE, mode, event=event, ip=address, addr=DATA, period=1, callchain=chain, raw=payload,
                  branches=[(address, caller)], weight=1, cgroup=CGROUP_ID)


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

    recording = Placed(*(pf.Event(SAMPLED, "sample_id_all mmap2", id=number, type=kind, config=config)
                         for number, (kind, config) in enumerate(EVENTS, 1)), pid=PID)
    recording.load(built, path=binary).add(pf.COMM, name=odd("comm"))
    recording.map("[kernel.kallsyms]_text", TEXT - 64, 4096, TEXT - 64, mode=pf.KERNEL)
    recording.map(b"/" + odd("module") + b".ko", MODULE, 4096, mode=pf.KERNEL)
    recording.map(b"/" + odd("missing"), JIT, 4096).map(b"/" + odd("data"), DATA, 4096)
    recording.add(pf.NAMESPACES, links=[(2, 3)])
    recording.add(pf.KSYMBOL, start=PROGRAM, size=64, type=1, name=odd("ksymbol"))
    recording.add(pf.CGROUP, cgroup=CGROUP_ID, path=odd("cgroup"))
    recording.add(pf.READ, read=[9])
    recording.add(pf.EVENT_UPDATE, what=pf.UPDATE_UNIT, text=odd("unit"))
    recording.add(pf.THREAD_MAP, threads=[(PID, odd("map")[:15])])
    for event in range(len(EVENTS)):
        for address in code["function"], code["function"], code["function"], TEXT, MODULE, PROGRAM, JIT:
            hit(recording, event, address, code["main"] + 5)
    recording.name_events(*[odd("event")] * len(EVENTS)).set_sections(SECTIONS).write(folder / "perf.data")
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
