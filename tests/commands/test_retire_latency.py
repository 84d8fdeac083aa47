"""The modifier :R, which asks for a latency that only some hardware's samples carry."""
import pytest
from stat_support import metrics, report, stat, values

ABSENT = "<not supported>"


@pytest.mark.parametrize("events", ["faults:R,minor-faults", "{faults:R,minor-faults}", "{faults:uR,minor-faults}:D",
                                    "cycles:pR,minor-faults"])
def test_stat_shows_no_count_in_its_place_and_counts_the_rest(perch, events):
    latency, count = values(stat(perch, "-e", events, "true"))
    assert latency == ABSENT and count > 0


def test_stat_says_why_and_saves_no_value(perch):
    said = perch("stat", "record", "-o", "counts.data", "-e", "{minor-faults,faults:R}", "true").stderr
    assert "faults:R has no value" in said and "perch record" in said
    count, latency = values(report(perch, "counts.data"))
    assert latency == ABSENT and count > 0


def test_only_the_metrics_that_use_it_are_absent(perch):
    rows = stat(perch, "-e", "faults:R,faults", "-M", r"stall=faults * faults\:R", "-M", "one=faults / faults", "true")
    shown = metrics(rows)
    assert shown["one"] == 1 and "stall" not in shown


def test_record_asks_for_weights_as_perf_does(perch, new_perf):
    new_perf("record", "-N", "-e", "faults:uR", "-o", "theirs.data", "true")
    assert "will be 0" in perch("record", "-e", "faults:uR", "-o", "ours.data", "true").stderr
    for path in "ours.data", "theirs.data":
        assert "sample_type: IP|TID|TIME|PERIOD|WEIGHT_STRUCT," in new_perf("evlist", "-v", "-i", path).stdout
