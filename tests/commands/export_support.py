"""Readers of the exported formats. Each checks its format's rules, and gives a list of Entry."""
import gzip
import importlib.util
import json
import re
import shutil
import subprocess
from collections import Counter, namedtuple
from pathlib import Path

import pytest

PPROF_SCHEMA = Path("/usr/share/gocode/src/github.com/google/pprof/proto/profile.proto")

# names and places run from the root. What a format lacks is None.
Entry = namedtuple("Entry", "event comm tid names places samples weight time", defaults=[None])


def totals(entries, key, value=lambda entry: entry.weight):
    found = Counter()
    for entry in entries:
        found[key(entry)] += value(entry)
    return found


def read_folded(data, has_events=False):
    entries = []
    for line in data.decode().splitlines():
        stack, weight = re.fullmatch(r"([^\x00-\x1f]*) (\d+)", line).groups()
        names = stack.split(";")
        event = names.pop(0) if has_events else None
        entries.append(Entry(event, names[0], None, tuple(names[1:]), None, None, int(weight)))
    assert len({(entry.event, entry.comm, entry.names) for entry in entries}) == len(entries)
    return entries


def read_speedscope(data):
    whole, entries = json.loads(data.decode()), []
    frames = whole["shared"]["frames"]
    for profile in whole["profiles"]:
        comm, tid, event = re.fullmatch(r"(.*) -?\d+/(-?\d+) \((.*)\)", profile["name"], re.S).groups()
        assert len(profile["samples"]) == len(profile["weights"])
        assert profile["endValue"] - profile["startValue"] == sum(profile["weights"])
        for stack, weight in zip(profile["samples"], profile["weights"]):
            entries.append(Entry(event, comm, int(tid), tuple(frames[i]["name"] for i in stack), None, 1, weight))
    return entries


def firefox_stack(thread, row):
    stacks, frames, functions, strings = (thread[key] for key in ("stackTable", "frameTable", "funcTable",
                                                                  "stringArray"))
    names, places = [], []
    while row is not None:
        frame, caller = stacks["frame"][row], stacks["prefix"][row]
        function = frames["func"][frame]
        file = functions["fileName"][function]
        names.insert(0, strings[functions["name"][function]])
        places.insert(0, (None if file is None else strings[file], frames["line"][frame]))
        assert caller is None or caller < row
        depth = frames["inlineDepth"][frame]
        assert not depth or frames["inlineDepth"][stacks["frame"][caller]] == depth - 1
        row = caller
    return tuple(names), tuple(places)


def read_firefox(data, has_events=False):
    whole, entries = json.loads(data.decode()), []
    assert len({thread["tid"] for thread in whole["threads"]}) == len(whole["threads"])
    assert set(Counter(thread["pid"] for thread in whole["threads"] if thread["isMainThread"]).values()) <= {1}
    for thread in whole["threads"]:
        for table in (value for value in thread.values() if isinstance(value, dict)):
            assert {len(column) for column in table.values() if isinstance(column, list)} == {table["length"]}
        assert all(0 <= lib < len(whole["libs"]) for lib in thread["resourceTable"]["lib"])
        comm, event = re.fullmatch(r"(.*) \((.*)\)", thread["name"]).groups() if has_events else (thread["name"], None)
        samples = thread["samples"]
        assert samples["time"] == sorted(samples["time"])
        for row, time, weight in zip(samples["stack"], samples["time"], samples["weight"] or [1] * samples["length"]):
            entries.append(Entry(event, comm, int(str(thread["tid"]).split(".")[0]), *firefox_stack(thread, row), 1,
                                 weight, time))
    return entries


def pprof_class(folder):
    """The Profile message, as Google's compiler makes it from pprof's own schema."""
    pytest.importorskip("google.protobuf", reason="python3-protobuf is not installed")
    if not shutil.which("protoc") or not PPROF_SCHEMA.exists():
        pytest.skip("protobuf-compiler or golang-github-google-pprof-dev is not installed")
    subprocess.run(["protoc", f"-I{PPROF_SCHEMA.parent}", f"--python_out={folder}", PPROF_SCHEMA], check=True)
    spec = importlib.util.spec_from_file_location("profile_pb2", folder / "profile_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Profile


def read_pprof(data, profile_class):
    profile, entries = profile_class.FromString(gzip.decompress(data)), []
    text = profile.string_table
    locations, functions, mappings = ({each.id: each for each in table}
                                      for table in (profile.location, profile.function, profile.mapping))
    assert text[0] == "" and 0 not in {*locations, *functions, *mappings}
    for location in locations.values():
        if location.mapping_id:
            mapping = mappings[location.mapping_id]
            assert mapping.memory_start <= location.address < mapping.memory_limit
    for sample in profile.sample:
        labels = {text[label.key]: text[label.str] or label.num for label in sample.label}
        lines = [line for each in sample.location_id for line in locations[each].line][::-1]
        names = tuple(text[functions[line.function_id].name] for line in lines)
        places = tuple((text[functions[line.function_id].filename], line.line) for line in lines)
        assert len(sample.value) == len(profile.sample_type)
        at, = (i for i in range(0, len(sample.value), 2) if sample.value[i])
        event = labels.get("event", text[profile.sample_type[at + 1].type])
        entries.append(Entry(event, labels.get("comm"), labels.get("tid", 0), names, places, *sample.value[at:at + 2]))
    return entries


def read_export(perch, request, form, path, *flags, has_events=False):
    """For pprof, the test's module has the fixture profile_message."""
    data = perch("export", "--format", form, "-i", path, *flags, binary=True).stdout
    if form == "pprof":
        return read_pprof(data, request.getfixturevalue("profile_message"))
    if form == "speedscope":
        return read_speedscope(data)
    return (read_folded if form == "folded" else read_firefox)(data, has_events)
