"""Events of simpleperf's recordings are named from its own feature section."""
import pytest
from perf_file import META_INFO, PerfFile
from placed_samples import Placed, clocked

TRACING_DATA_RECORD = 32777


def name_of(perch, kind, config, section):
    file = Placed(clocked(type=kind, config=config)).sample(1)
    file.features[META_INFO] = section
    return perch("evlist", "-i", file.write("named.data")).stdout.strip()


@pytest.mark.parametrize("kind, config, name", [
    (2, 7, "sched:sched_switch"), (2, 0, "first:one"), (2, 8, "unknown tracepoint"), (9, 17, "armv8_pmuv3/cpu_cycles/"),
    (9, 18, "unknown event PMU=9 config=12"), (8, 0x4000, "cs-etm"), (1, 0, "cpu-clock")])
def test_an_event_gets_the_name_listed_for_its_type_and_config(perch, kind, config, name):
    listed = b"first:one,2,0\nsched:sched_switch,2,7\narmv8_pmuv3/cpu_cycles/,9,17\ncs-etm,8,0\nother,1,0"
    assert name_of(perch, kind, config, b"key\0event_type_info\0event_type_info\0" + listed + b"\0") == name


@pytest.mark.parametrize("rest", [b"", b"\0", b"\0a:b,2,7", b"\0a:b,2\0", b"\0a:b\0", b"\0,2,7\0", b"\0a:b,2,x\0"])
def test_a_damaged_list_names_nothing(perch, rest):
    assert name_of(perch, 2, 7, b"event_type_info" + rest) == "unknown tracepoint"


def test_real_recordings(perch, shared):
    file = PerfFile(shared / "corpus/simpleperf-tracepoint-dynamic-field.data")
    file.records = [record for record, kind in zip(file.records, file.types()) if kind != TRACING_DATA_RECORD]
    assert perch("evlist", "-i", file.write("without-formats.data")).stdout == "kprobes:myopen\n"
    assert perch("evlist", "-i", shared / "corpus/simpleperf-arm64-etm.data").stdout == "cs-etm:u\n"
