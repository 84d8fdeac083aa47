"""Every name that libpfm4 shares with a vendor's table is encoded as that table says."""
import ctypes.util
import json
import platform

import pytest
from mock_machine import Machine, encode, refusal

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64" or not ctypes.util.find_library("pfm"),
                                reason="needs libpfm4 for x86")

# libpfm4's name for a model, and its family, model and stepping.
INTEL = {"nhm": "1A-1", "nhm_ex": "2E-1", "wsm": "25-1", "wsm_dp": "2C-1", "snb": "2A-1", "snb_ep": "2D-1",
         "ivb": "3A-1", "ivb_ep": "3E-1", "hsw": "3C-1", "hsw_ep": "3F-1", "bdw": "3D-1", "bdw_ep": "4F-1",
         "skl": "5E-1", "skx": "55-4", "clx": "55-7", "icl": "7E-1", "icx": "6A-1", "spr": "8F-1", "slm": "37-1",
         "glm": "5C-1", "tmt": "86-1", "knl": "57-1"}


def libpfm_encodings(perch, env):
    names = perch("list", "--raw-dump", "pfm", env=env).stdout.split()
    return {name: row[2:4] for name, row in zip(names, encode(perch, *names, env=env), strict=True)}


def disagreements(ours, true):
    return {name: (ours[name], true[name]) for name in ours.keys() & true.keys() if ours[name] != true[name]}


@pytest.mark.parametrize("folder, model, shared_names", [
    ("tigerlake", "icl", 200), ("amdzen3", "amd64_fam19h_zen3", 3)])
def test_libpfm_agrees_with_the_true_encodings(perch, shared, folder, model, shared_names):
    folder = shared / "machines" / folder
    rows = [line.split("\t") for line in (folder / "encodings.tsv").read_text().splitlines()[1:]]
    true = {name: (int(config, 16), int(config1, 16)) for name, _, config, config1 in rows}
    ours = libpfm_encodings(perch, {"SYSFS_PATH": str(folder / "sys"), "PERCH_EVENTS_DIR": "",
                                    "LIBPFM_FORCE_PMU": model})
    assert len(ours.keys() & true.keys()) >= shared_names and not disagreements(ours, true)


@pytest.mark.parametrize("model", INTEL)
def test_libpfm_agrees_with_intels_tables_in_perf(perch, new_perf, model):
    env = {**Machine().pmu("cpu", 4).env, "LIBPFM_FORCE_PMU": model}
    ours = libpfm_encodings(perch, env)
    listed = json.loads(new_perf("list", "-j", "--deprecated", "--unit", "cpu", "pmu",
                                 env={**env, "PERF_CPUID": f"GenuineIntel-6-{INTEL[model]}"}).stdout)
    terms = {event["EventName"]: event["Encoding"] for event in listed
             if event.get("EventName") in ours and event.get("Encoding", "").startswith("cpu/event=")}
    true = {name: row[2:4] for name, row in zip(terms, encode(perch, *terms.values(), env=env), strict=True)}
    assert len(true) > 20 and not disagreements(ours, true)
    # With no event code, only a fixed counter counts anything: instructions, reference cycles or slots.
    assert {config for config, _ in ours.values() if not config & 0xff} <= {0x100, 0x300, 0x400}


def test_a_wrong_mask_is_corrected_alone_and_refused_among_others(perch):
    env = {**Machine().pmu("cpu", 4).env, "LIBPFM_FORCE_PMU": "spr"}
    assert [row[2] for row in encode(perch, "TOPDOWN.BAD_SPEC_SLOTS:u,cpu/topdown.memory_bound_slots,cmask=1/",
                                     env=env)] == [0x4a4, 0x10010a4]
    assert "unknown event" in refusal(perch, "move_elimination.simd_eliminated.int_eliminated",
                                      {**env, "LIBPFM_FORCE_PMU": "ivb"})
    assert "unknown event" in refusal(perch, "bus_trans_any.self", {**env, "LIBPFM_FORCE_PMU": "atom"})


def test_an_architectural_event_counts_on_every_kind_of_core(perch):
    machine = Machine().pmu("cpu_core", 4, cpus="0-1").pmu("cpu_atom", 10, cpus="2-3")
    assert sorted(encode(perch, "inst_retired.any", env={**machine.env, "LIBPFM_FORCE_PMU": "ix86arch"})) == [
        ("cpu_atom", 10, 0xc0, 0, 0), ("cpu_core", 4, 0xc0, 0, 0)]
