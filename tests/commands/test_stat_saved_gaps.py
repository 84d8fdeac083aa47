"""A report of saved counts says all that the live run said, and takes no facts from the wrong machine."""
import os

import pytest
from mock_machine import Machine
from perf_file import NRCPUS, PerfFile
from stat_support import metrics, report, rows_of, stat, values


@pytest.mark.parametrize("flags", [[], ["-I", 10]], ids=["whole", "intervals"])
@pytest.mark.parametrize("to_pipe", [False, True], ids=["file", "stream"])
def test_a_report_repeats_the_warnings_of_the_run(perch, old_perf, privileged, flags, to_pipe):
    machine = Machine()
    cpus = machine.write("sys/devices/system/cpu/online", "0").parent
    machine.write("sys/devices/system/cpu/cpu0/topology/core_id", 0)
    machine.write("sys/devices/system/cpu/next", "0-1")
    stream = perch("stat", "record", "-o", "-" if to_pipe else "c.data", "-a", *flags, "-e", "cpu-clock", "sh", "-c",
                   f"cd {cpus}; mv cpu0/topology old; mv next online", env=machine.env, binary=True).stdout
    line, options = ["stat", "report", "-i", "-" if to_pipe else "c.data"], {"input": stream, "binary": True}
    messages = perch(*line, **options).stderr
    assert messages.count(b"recorded: CPU 0 went offline") == messages.count(b"recorded: CPU 1 came online") == 1
    assert b"cpu-clock" in old_perf(*line, **options).stderr


def test_a_report_has_the_time_for_which_the_counters_were_on(perch):
    """The command turns them on, and waits until they are."""
    os.mkfifo("ctl")
    os.mkfifo("ack")
    live = stat(perch, "record", "-o", "c.data", "-D", -1, "--control", "fifo:ctl,ack", "-e", "task-clock", "sh", "-c",
                "sleep .05; echo enable > ctl; read line < ack; cat /dev/null")
    assert values(live)[0] > 0 and report(perch, "c.data") == live


@pytest.mark.parametrize("command", [["stat", "record"], ["record"]], ids=["stat", "record"])
@pytest.mark.parametrize("fact", ["#num_cpus_online", "has_event(cs)"])
def test_a_metric_takes_no_facts_from_another_machine(perch, command, fact):
    perch(*command, "-o", "here.data", "-e", "page-faults", "true")
    file = PerfFile("here.data").set_sections({NRCPUS: (4096, 4096)})
    line = [*command[:-1], "report", "-M", f"x=page-faults * {fact}", "-i"]
    perch(*line, "here.data")
    assert "other CPUs" in perch(*line, file.write("there.data"), status=129).stderr
    if "stat" in command:
        rows = rows_of(perch("stat", "report", "-j", "-M", "x=page-faults + #target_cpu", "-i", "there.data").stderr)
        assert metrics(rows) == {"x": values(rows)[0]}
