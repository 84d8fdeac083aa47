"""--header, evlist and buildid-list print what perf 7.3 does, and perf understands the header that perch writes."""
import os
import random
import re

import pytest
from perf_file import HOSTNAME, NUMA_TOPOLOGY, PerfFile


@pytest.fixture(scope="module")
def recording(new_perf, privileged, tmp_path_factory):
    path = tmp_path_factory.mktemp("header") / "perf.data"
    new_perf("record", "-o", path, "-z", "-k", "mono", "-d", "-I", "--no-buildid-mmap",
             "-e", "{cpu-clock,page-faults}", "-e", "sched:sched_process_exec", "-e", "pair{cs,minor-faults}",
             "ls", "-R", "/usr/include")
    return path


def header(tool, path, *options):
    text = tool("report", "-f", "--header-only", "-i", path, *options).stdout
    return [line for line in text.splitlines() if "AMD systems" not in line]


@pytest.mark.parametrize("options", [[], ["-I"]])
def test_the_header_is_perfs(perch, new_perf, recording, options):
    assert header(perch, recording, *options) == header(new_perf, recording, *options)


@pytest.mark.parametrize("name", ["corpus/lpd-arm64-zstd-6.5", "corpus/quipper-hybrid-5.15", "corpus/quipper-numa-3.3",
                                  "corpus/lnt-segments-dyn", "corpus/quipper-pipe-features-aligned-6.12",
                                  "corpus/simpleperf-2events", "corpus/eclipse-attr72-3.3",
                                  "guest-recordings/s390x-group"])
def test_other_machines_headers_are_perfs(perch, new_perf, shared, name):
    def without_attrs(tool):  # perf names their PMUs and tracepoints after this machine's
        return [line.split(", type =")[0] for line in header(tool, shared / f"{name}.data", "-I")]
    assert without_attrs(perch) == without_attrs(new_perf)


def test_perf_sees_the_same_machine_in_perchs_header(perch, each_perf):
    def machine(recorder):
        recorder("record", "-o", "perf.data", "-e", "{cpu-clock:u,page-faults:u}", "-k", "mono", "true")
        about = "hostname|os release|arch|nrcpus|cpudesc|cpuid|total memory|sibling|CPU \\d|node\\d+ cpu|group|clockid"
        return [line for line in header(each_perf, "perf.data", "-I") if re.match(f"# ({about})", line)]
    assert machine(perch) == machine(each_perf) != []


def test_names_in_the_header_cannot_drive_a_terminal(perch, recording):
    file = PerfFile(recording).set_sections({HOSTNAME: "a\x1b[2J\nb"})
    assert "# hostname : a?[2J?b" in header(perch, file.write("odd"))


def test_damaged_sections_are_named_and_the_rest_is_shown(perch, recording):
    file = PerfFile(recording)
    file.features[NUMA_TOPOLOGY] = b"\xff" * 40
    shown = header(perch, file.write("damaged"), "-I")
    assert "# NUMA_TOPOLOGY is damaged" in shown and "# group: {cpu-clock,page-faults}" in shown

    chance = random.Random(1)
    for _ in range(30):
        file = PerfFile(recording)
        for bit, section in file.features.items():
            at = chance.randrange(len(section) or 1) & ~3
            file.features[bit] = (section[:at] + chance.choice([b"\xff" * 4, b"\0" * 4, b""]) + section[at + 4:])
        assert header(perch, file.write("damaged"), "-I")[-2:] == ["# ========", "#"]
        assert perch("inject", "-i", "damaged", "-o", "/dev/null", "--byte-order", "big",
                     status=None).returncode in (0, 1)


@pytest.mark.parametrize("options", ["", "-v", "-F", "-g", "--trace-fields", "-F --trace-fields", "-v --trace-fields"])
def test_evlist_is_perfs(perch, new_perf, recording, options):
    ours, theirs = (tool("evlist", "-i", recording, *options.split()).stdout for tool in (perch, new_perf))
    assert ours.splitlines() == [line for line in theirs.splitlines() if not line.startswith("# Tip")] != []


def test_evlist_refuses_groups_with_details(perch, recording):
    assert "-g" in perch("evlist", "-g", "-v", "-i", recording, status=129).stderr


@pytest.mark.parametrize("options", [[], ["-H"], ["-k"], ["-i", os.path.realpath("/bin/sh")]])
def test_buildid_list_is_perfs(perch, new_perf, recording, options):
    ours, theirs = (tool("buildid-list", "-i", recording, *options).stdout for tool in (perch, new_perf))
    assert ours == theirs != ""


def test_buildid_list_gives_the_kernels_range(perch, new_perf, privileged):
    ours, theirs = (tool("buildid-list", "-m").stdout.splitlines() for tool in (perch, new_perf))
    assert ours[0] in theirs and len(ours) == len(theirs)


@pytest.mark.parametrize("name", ["quipper-group-4.14", "osp-hybrid-mmap-buildid-6.18", "quipper-pipe-throttled-3.4"])
def test_buildid_list_of_other_machines(perch, new_perf, shared, name):
    for options in [], ["-H"]:
        ours, theirs = (tool("buildid-list", "-f", "-i", shared / f"corpus/{name}.data", *options).stdout
                        for tool in (perch, new_perf))
        assert ours == theirs != ""


def test_a_binary_without_a_build_id_is_an_error(perch, build):
    binary = build("counted_calls.c", "-pthread", "-Wl,--build-id=none")
    assert "has no build id" in perch("buildid-list", "-i", binary, status=1).stderr
