"""The vendors' event names, from JSON tables and from libpfm4."""
import csv
import ctypes.util
import json
import os
import platform
import re

import pytest
from mock_machine import Machine, encode, refusal
from stat_support import stat


@pytest.fixture
def machine():
    return Machine().pmu("cpu", 4)


@pytest.fixture(params=["tigerlake", "amdzen3"])
def real(shared, request):
    """The environment of a real CPU's tables, and the encodings that perf gives them."""
    folder = shared / "machines" / request.param
    env = {"SYSFS_PATH": str(folder / "sys"), "PERCH_EVENTS_DIR": str(folder / "events"),
           "PERF_CPUID": (folder / "cpuid").read_text().strip()}
    rows = [line.split("\t") for line in (folder / "encodings.tsv").read_text().splitlines()[1:]]
    return env, {name: ("cpu", int(number), int(config, 16), int(config1, 16), 0)
                 for name, number, config, config1 in rows}


def test_real_tables_encode_as_in_perf(perch, real):
    env, expected = real
    assert len(expected) > 200
    assert dict(zip(expected, encode(perch, *expected, env=env))) == expected
    assert encode(perch, *(f"cpu/{name.upper()}/" for name in expected), env=env) == list(expected.values())


def test_the_full_list_of_real_tables_agrees(perch, real):
    env, expected = real
    listed = json.loads(perch("list", "--json", "--deprecated", "pmu", env=env).stdout)
    terms = {event["EventName"]: event.get("Encoding") for event in listed}
    assert encode(perch, *(terms[name] for name in expected), env=env) == list(expected.values())


@pytest.mark.parametrize("fields, config, config1", [
    ({"EventCode": "0x3C", "UMask": "0x1", "AnyThread": "1"}, 0x20013c, 0),
    ({"EventCode": "0xA3", "UMask": "0x4", "CounterMask": "12", "Invert": "1", "EdgeDetect": "1"}, 0xc8404a3, 0),
    ({"EventCode": "0x10", "Invert": "0", "AnyThread": "0", "MSRIndex": "0x00", "MSRValue": "0"}, 0x10, 0),
    ({"EventCode": 16, "UMask": 2}, 0x210, 0),
    ({"EventCode": "0xB7, 0xBB", "UMask": "0x1", "MSRIndex": "0x1a6, 0x1a7", "MSRValue": "0x3FBC008FFF"},
     0x1b7, 0x3fbc008fff),
    ({"EventCode": "0xB7", "UMask": "0x01,0x02", "MSRIndex": "0x1A7", "MSRValue": "0x10"}, 0x1b7, 0x10),
    ({"EventCode": "0xCD", "UMask": "0x1", "MSRIndex": "0x3F6", "MSRValue": "0x80"}, 0x1cd, 0x80),
    ({"EventCode": "0xC6", "UMask": "0x1", "MSRIndex": "0x3F7", "MSRValue": "0x11"}, 0x1c6, 0x11),
    ({"EventCode": "0x35", "Filter": "config1=0x40433"}, 0x35, 0x40433),
    ({"ConfigCode": "0x1234567"}, 0x1234567, 0),
    ({"EventName": "INST_RETIRED.ANY", "UMask": "0x1", "Counter": "Fixed counter 0"}, 0xc0, 0),
    ({"EventName": "INST_RETIRED.ANY", "Counter": "Fixed counter 1"}, 0xc0, 0),
    ({"EventName": "INST_RETIRED.PREC_DIST", "UMask": "0x1", "Counter": "Fixed counter 0"}, 0x100, 0),
    ({"EventName": "CPU_CLK_UNHALTED.THREAD_ANY", "UMask": "0x2", "AnyThread": "1"}, 0x20003c, 0),
    ({"EventName": "CPU_CLK_UNHALTED.OTHER", "UMask": "0x2", "CounterMask": "1", "Counter": "Fixed counter 1"},
     0x100003c, 0),
    ({"EventName": "CPU_CLK_UNHALTED.REF", "Counter": "Fixed counter 3"}, 0x300, 0),
    ({"EventName": "CPU_CLK_UNHALTED.REF_TSC", "UMask": "0x3", "Counter": "Fixed counter 2"}, 0x300, 0)])
def test_each_field_of_a_table_becomes_its_term(perch, machine, fields, config, config1):
    entry = {"EventName": "SOME.EVENT", **fields}
    machine.intel_table([entry])
    assert encode(perch, entry["EventName"].lower(), env=machine.env) == [("cpu", 4, config, config1, 0)]


def test_units_name_uncore_and_hybrid_pmus(perch):
    machine = Machine().pmu("cpu_core", 4, cpus="0-1").pmu("cpu_atom", 8, cpus="2-3")
    for number, name in enumerate(["uncore_cbox_0", "uncore_cbox_1", "amd_l3", "uncore_m2m_0", "hisi_sccl1_ddrc2"], 20):
        machine.pmu(name, number, {"event": "config:0-7,21"}, cpumask=0)
    units = [("a", "cpu_core"), ("a", "cpu_atom"), ("b", "CBO"), ("c", "L3PMC"), ("d", "M2M"), ("e", "hisi_sccl,ddrc"),
             ("f", "PCU")]
    machine.intel_table([{"EventName": name, "Unit": unit, "EventCode": str(code), "ExtSel": str(int(name == "d"))}
                         for code, (name, unit) in enumerate(units)])
    assert [row[1:3] for row in encode(perch, "a,b,c,d,e,cbox_1/b/", env=machine.env)] == [
        (4, 0), (8, 1), (20, 2), (21, 2), (22, 3), (23, 0x200004), (24, 5), (21, 2)]
    assert "without the pcu PMU" in refusal(perch, "f", machine.env)


@pytest.mark.parametrize("cpu, folder", [
    ("GenuineIntel-6-55-4", 1), ("GenuineIntel-6-55-7", 2), ("GenuineIntel-6-8E-C", 3), ("genuineintel-6-9e", 3),
    ("AuthenticAMD-25-21-0", 4), ("AuthenticAMD-25-1-1", 4), ("AuthenticAMD-25-11-1", 5),
    ("GenuineIntel-6-8E0-1", None), ("GenuineIntel-6-55", None),
    ("0x00000000410fd0c0", 6), ("0x00000000413fd0c1", 6), ("0x00000000410fd491", 8),
    ("0x00000000410fd493", 7), ("0x00000000411fd490", 7), ("0x00000000410fd0d0", None)])
def test_the_first_matching_row_of_a_mapfile_is_used(perch, machine, cpu, folder):
    machine.mapfile("x86", ("GenuineIntel-6-55-[01234]", 1), ("GenuineIntel-6-55-[56789ABCDEF]", 2),
                    ("GenuineIntel-6-(4E|8E|9E)", 3), ("AuthenticAMD-25-([245][[:xdigit:]]|[[:xdigit:]])", 4),
                    ("AuthenticAMD-25-[[:xdigit:]]+", 5))
    machine.mapfile("arm64", ("0x00000000410fd0c0", 6), ("0x00000000410fd493", 7), ("0x00000000410fd490", 8))
    for number in range(1, 9):
        arch = "x86" if number < 6 else "arm64"
        machine.table(f"{arch}/{number}/a.json", [{"EventName": "a.b", "EventCode": number}])
    env = {**machine.env, "PERF_CPUID": cpu}
    if folder:
        assert encode(perch, "a.b", env=env)[0][2] == folder
    else:
        assert f"has a row for CPU {cpu}" in refusal(perch, "a.b", env)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")
def test_this_cpus_identifier_is_the_kernels(perch, machine):
    fields = dict(map(str.strip, line.split(":", 1)) for line in open("/proc/cpuinfo") if ":" in line)
    cpu = f"{fields['vendor_id']}-{fields['cpu family']}-{int(fields['model']):X}-{int(fields['stepping']):X}"
    machine.mapfile("x86", (cpu, "here"))
    machine.table("x86/here/a.json", [{"EventName": "a.b", "EventCode": "7"}])
    assert encode(perch, "a.b", env=machine.env)[0][2] == 7


def test_each_kind_of_arm_core_has_its_tables_and_the_standard_events(perch):
    machine = Machine()
    machine.mapfile("arm64", ("0x00000000410fd030", "arm/little"), ("0x00000000410fd080", "arm/big"))
    machine.table("arm64/common.json", [{"EventName": "L1D_REFILL", "EventCode": "0x03", "BriefDescription": "Common"}])
    for cpu, name, midr in [(0, "little", "0x00000000410fd034"), (2, "big", "0x00000000410fd082")]:
        machine.pmu(f"armv8_{name}", 8 + cpu, {"event": "config:0-15"}, cpus=f"{cpu}-{cpu + 1}")
        machine.write(f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1", midr)
        machine.table(f"arm64/arm/{name}/cache.json", [{"ArchStdEvent": "L1D_REFILL", "BriefDescription": name},
                                                       {"EventName": "OWN", "EventCode": hex(0xc0 + cpu)}])
    assert [row[:3] for row in encode(perch, "l1d_refill,own", env=machine.env)] == [
        ("armv8_big", 10, 3), ("armv8_little", 8, 3), ("armv8_big", 10, 0xc2), ("armv8_little", 8, 0xc0)]
    listed = json.loads(perch("list", "--json", "l1d_refill", env=machine.env).stdout)
    assert [event["BriefDescription"] for event in listed] == ["big", "little"]


SAVED = {"crlf": lambda text: text.replace("\n", "\r\n"), "bom": lambda text: "\ufeff" + text, "upper": str.upper,
         "lower": str.lower, "blank-lines": lambda text: "\n\n" + text.replace("\n", "\n \n"),
         "no-last-newline": str.rstrip, "spaces": lambda text: text.replace(",", " , ")}


@pytest.mark.parametrize("way", SAVED)
def test_tables_and_sysfs_read_the_same_however_they_were_saved(perch, machine, way):
    machine.pmu("uncore_box", 9, {"bits": "config1:0-3,8-11"}, {"own": "bits=0xab,period=5", "own.scale": "2.5e-1"},
                cpumask="0,2-3", alias="7")
    machine.intel_table([
        {"EventName": "A.B", "EventCode": "0xb7", "UMask": "0x1", "MSRIndex": "0x1a6", "MSRValue": "0xf"},
        {"ArchStdEvent": "Shared", "UMask": "0x2"},
        {"MetricName": "Two", "MetricGroup": "Some;All", "MetricExpr": "min(2, 3) if #num_cpus > 1 else 0"},
        {"MetricName": "Eight", "MetricGroup": "All", "MetricExpr": "Two * #num_cpus_online", "ScaleUnit": "1e2%"}])
    machine.mapfile("x86", ("GenuineIntel-6-F[[:xdigit:]]", "madeup"))
    for path in machine.root.rglob("*"):
        if path.is_file():
            path.write_bytes(SAVED[way](path.read_text()).encode())
    machine.table("x86/standard.json", [{"EventName": "SHARED", "EventCode": "0x11", "UMask": "0xff"}])
    assert encode(perch, "a.b,shared,own,7/own/", env=machine.env) == [
        ("cpu", 4, 0x1b7, 0xf, 0), ("cpu", 4, 0x211, 0, 0), *[("uncore_box", 9, 0, 0xa0b, 0)] * 2]
    row, = stat(perch, "--metric-only", "-M", "all", "true", env=machine.env)
    assert {name.lower(): float(text) for name, text in row.items()} == {"two": 2, "%  eight": 800}


def test_the_files_of_tables_may_be_in_any_case(perch, machine):
    table = machine.intel_table([{"EventName": "a", "EventCode": 5.0}])
    table.rename(table.with_name("PIPELINE.JSON")).parent.rename(table.parent.with_name("MadeUp"))
    (table.parents[1] / "mapfile.csv").rename(table.parents[1] / "MAPFILE.CSV")
    assert encode(perch, "a", env=machine.env) == [("cpu", 4, 5, 0, 0)]


@pytest.mark.parametrize("pattern, cause", [
    ("a" * 257, "limit of 256"), ("a{32767}", "limit of 256"), ("a{0,99}b{,99}c{99}", "limit of 256"),
    ("(^|$)" * 50, "limit of 8"),
    ("(((a{9}){9}){9}){9}", "cannot have '){'"), ("a" + "+" * 200, "cannot have '++'"),
    ("(.*)(.*)(.*)\\1\\2\\3", "cannot have '\\1'"), ("a[", "not a regular")], ids=lambda text: text[:12])
def test_a_pattern_that_could_take_for_ever_is_refused(perch, machine, pattern, cause):
    machine.intel_table([])
    mapfile = machine.mapfile("x86", (f'"{pattern}"', "madeup"))
    message = refusal(perch, "a.b", machine.env, status=1)
    assert mapfile.name in message and cause in message


@pytest.mark.parametrize("pattern, cpu", [
    ("0x004[bcd][[:xdigit:]]{4}", "0x004c0100"), (r"^IBM.(85|86).*3\.6.[[:xdigit:]]+$", "IBM-85-703-3.6-2f"),
    ("GenuineIntel-6-55(-[0-4])?", "GenuineIntel-6-55-4")])
def test_the_patterns_of_other_architectures_are_within_the_limits(perch, machine, pattern, cpu):
    machine.intel_table([{"EventName": "a", "EventCode": 5}])
    machine.mapfile("x86", (pattern, "madeup"))
    assert encode(perch, "a", env={**machine.env, "PERF_CPUID": cpu}) == [("cpu", 4, 5, 0, 0)]


@pytest.mark.parametrize("name", ["mapfile.csv", "madeup/pipeline.json"])
def test_a_table_that_is_too_large_or_no_file_is_refused(perch, machine, name):
    path = machine.intel_table([]).parents[1] / name
    os.truncate(path, (32 << 20) + 1)
    assert "limit of 32 MiB" in refusal(perch, "a.b", machine.env, status=1)
    path.unlink()
    os.mkfifo(path)
    assert "not a file" in refusal(perch, "a.b", machine.env, status=1)


def test_a_tables_names_stay_text_in_counts_and_errors(perch, machine):
    odd = '"\x1b[2J,\n\x9b'
    machine.intel_table([{"MetricName": odd, "MetricGroup": "all", "MetricExpr": "7", "ScaleUnit": f"1{odd}"},
                         {"MetricName": f"{odd}bad", "MetricGroup": "bad", "MetricExpr": f"1 {odd}"},
                         {"EventName": f"abcdefgh{odd}"}])

    def shown(*args, status=0):
        text = perch("stat", *args, "true", env=machine.env, status=status, binary=True).stderr.decode()
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f]", text)
        return text

    assert "did you mean" in shown("-e", "abcdefgh", status=129) and "expected" in shown("-M", "bad", status=129)
    assert '"?[2J,???' in shown("-M", "all") and '"?[2J,???' in shown("-M", "all", "--metric-only")
    assert json.loads(shown("-j", "-M", "all"))["metric-unit"] == f"{odd}  {odd}"
    assert json.loads(shown("-j", "-M", "all", "--metric-only")) == {f"{odd}  {odd}": "7.000000"}
    row, = csv.reader(shown("-x,", "-M", "all").splitlines())
    assert row[5:] == ["7.000", '"?[2J,???  "?[2J,???']


@pytest.mark.parametrize("text, cause", [
    ('[{"EventName": ', "not JSON at line 1"), ("[1]", "entry 1 is not an object"), ("[" * 100000, "not JSON"),
    ('[{"EventName": "a.b", "UMask": "lots"}]', "its UMask, 'lots', is not a number"),
    ('[{"EventName": "a.b", "EventCode": [1]}]', "its EventCode is neither"),
    ('[{"ArchStdEvent": "GONE"}]', "ArchStdEvent 'GONE'")], ids=["cut", "number", "deep", "mask", "list", "standard"])
def test_a_damaged_table_is_named(perch, machine, text, cause):
    table = machine.intel_table([])
    table.write_text(text)
    message = refusal(perch, "a.b", machine.env, status=1)
    assert str(table) in message and cause in message


def test_a_field_that_the_pmu_cannot_take_is_refused(perch):
    machine = Machine().pmu("cpu", 4, {"event": "config:0-7"})
    machine.intel_table([{"EventName": "a", "AnyThread": "1"}, {"EventName": "b", "MSRIndex": "0x999"}])
    assert "no term 'any'" in refusal(perch, "a", machine.env, status=1)
    assert "no term 'msr_0x999'" in refusal(perch, "b", machine.env, status=1)


def test_a_folder_without_tables_is_an_error(perch, machine):
    env = {**machine.env, "PERCH_EVENTS_DIR": "nowhere", "PERF_CPUID": "any"}
    assert "no ARCH/mapfile.csv" in refusal(perch, "a.b", env, status=1)


@pytest.fixture
def skylake(machine):
    if platform.machine() != "x86_64" or not ctypes.util.find_library("pfm"):
        pytest.skip("needs libpfm4 for x86")
    machine.env["LIBPFM_FORCE_PMU"] = "skl"
    return machine


def test_libpfm_knows_names_without_tables(perch, skylake):
    assert encode(perch, "L1D.REPLACEMENT:u", "cpu/uops_issued.any,cmask=1,inv/", "frontend_retired.dsb_miss",
                  env=skylake.env) == [("cpu", 4, 0x151, 0, 0), ("cpu", 4, 0x180010e, 0, 0), ("cpu", 4, 0x1c6, 0x11, 0)]
    assert "did you mean 'l1d.replacement'?" in refusal(perch, "l1d.replacment", skylake.env)
    names = perch("list", "--raw-dump", "pfm", env=skylake.env).stdout.split()
    assert "inst_retired.any_p" in names and len(encode(perch, *names, env=skylake.env)) == len(names)


@pytest.mark.parametrize("model", ["snb", "hsw", "skl", "icl"])
def test_the_fixed_counters_have_their_usual_names_without_tables(perch, skylake, model):
    names = "inst_retired.any,cpu_clk_unhalted.thread,cpu_clk_unhalted.ref_tsc"
    assert [row[2] for row in encode(perch, names, env={**skylake.env, "LIBPFM_FORCE_PMU": model})] == [
        0xc0, 0x3c, 0x300]


def test_tables_win_over_libpfm(perch, skylake):
    skylake.intel_table([{"EventName": "L1D.REPLACEMENT", "EventCode": "0x77"}])
    assert [row[2] for row in encode(perch, "l1d.replacement,uops_issued.any", env=skylake.env)] == [0x77, 0x10e]
    assert len(json.loads(perch("list", "--json", "l1d.replacement", env=skylake.env).stdout)) == 1
