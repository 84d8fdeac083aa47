"""Recordings of several events, with waits and context switches at the times that a test chooses."""
import struct

from perf_file import PerfFile
from placed_samples import USER, padded
from shaped_samples import CONTEXT_USER, EVENT_DESC, SAMPLE, WITH_PERIOD, Shaped

EXIT, FORK, SWITCH, FINISHED_ROUND = 4, 7, 14, 68
SAMPLE_TIME, GROUP_DESC = 21, 17
IDENTIFIER, SWITCH_OUT, CONTEXT_SWITCH = 1 << 16, 1 << 13, 1 << 26
CLOCK, FAULTS, WAITS = ("cpu-clock", 1, 0), ("page-faults", 1, 2), ("offcpu-time", 1, 3)
MS = 10**6


def string(text):
    return struct.pack("=I", len(padded(text))) + padded(text)


class Timed(Shaped):
    """Each event is (name, type, config). Add the records in time order."""

    def __init__(self, program, *events):
        super().__init__(program)
        self.events, self.groups, self.has_switches, self.times = events, [], False, []
        self.records = [self.identified(record, 0) for record in self.records]

    def identified(self, record, event):
        kind, misc, size = struct.unpack_from("=IHH", record)
        body, identifier = record[8:], struct.pack("=Q", event + 1)
        return struct.pack("=IHH", kind, misc, size + 8) + (identifier + body if kind == SAMPLE else body + identifier)

    def put(self, kind, misc, body, event=0):
        self.records.append(self.identified(struct.pack("=IHH", kind, misc, 8 + len(body)) + body, event))
        return self

    def trailer(self, tid, time):
        return struct.pack("=iiQ", self.pid, self.pid + tid, time)

    def hit(self, event, function, period=1, time=None, tid=0, times=1):
        """event is a position, and tid counts from the process's first thread."""
        for _ in range(times):
            self.time = self.time + 1000 if time is None else time
            self.times.append(self.time)
            address = self.addresses[function]
            self.put(SAMPLE, USER, struct.pack("=Q", address) + self.trailer(tid, self.time)
                     + struct.pack("=5Q", period, 3, CONTEXT_USER, address, self.addresses["main"]), event)
        return self

    def switch(self, time, out, tid=0):
        self.has_switches = True
        return self.put(SWITCH, SWITCH_OUT * out, self.trailer(tid, time))

    def task(self, kind, time, tid):
        body = struct.pack("=4iQ", self.pid, self.pid, self.pid + tid, self.pid, time)
        return self.put(kind, 0, body + self.trailer(0, time))

    def end_round(self):
        self.records.append(struct.pack("=IHH", FINISHED_ROUND, 0, 8))
        return self

    def write(self, path="timed.data"):
        file = PerfFile(super().write(path))
        model = file.attrs[0]
        flags = file.unpack("Q", model, 40)[0] | CONTEXT_SWITCH * self.has_switches
        file.attrs = [file.pack("II5Q", kind, len(model), config, 1000, WITH_PERIOD | IDENTIFIER, 0, flags) + model[48:]
                      for _, kind, config in self.events]
        file.ids = [file.pack("Q", number + 1) for number in range(len(self.events))]
        file.features[EVENT_DESC] = file.pack("II", len(self.events), len(model)) + b"".join(
            attr + file.pack("I", 1) + string(event[0]) + ids
            for event, attr, ids in zip(self.events, file.attrs, file.ids))
        file.features[SAMPLE_TIME] = file.pack("QQ", min(self.times), max(self.times))
        if self.groups:
            file.features[GROUP_DESC] = file.pack("I", len(self.groups)) + b"".join(
                string("{anon_group}") + file.pack("II", *group) for group in self.groups)
        return file.write(path)
