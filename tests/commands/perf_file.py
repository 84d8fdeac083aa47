"""Takes a finished perf.data file apart and puts it together, without perch's help."""
import struct
from pathlib import Path

SAMPLE, DEFERRED, AUXTRACE, COMPRESSED = 9, 22, 71, 81
BUILD_ID, HOSTNAME, AUX_INDEX, SAMPLE_TIME, COMPRESSION = 2, 3, 18, 21, 27


class PerfFile:
    """attrs and ids are lists of bytes, records one of whole records, and features maps numbers to sections."""

    def __init__(self, path):
        self.raw = raw = Path(path).read_bytes()
        self.order = {b"PERFILE2": "<", b"2ELIFREP": ">"}[raw[:8]]
        entry, attrs_at, attrs_size, self.data_at, data_size = self.unpack("5Q", raw, 16)
        entries = range(attrs_at, attrs_at + attrs_size, entry)
        self.attrs = [raw[at:at + entry - 16] for at in entries]
        self.ids = [self.section(at + entry - 16) for at in entries]
        self.records, at = [], self.data_at
        while at < self.data_at + data_size:
            kind, _, size = self.unpack("IHH", raw, at)
            size += self.unpack("Q", raw, at + 8)[0] if kind == AUXTRACE else 0
            self.records.append(raw[at:at + size])
            at += size
        bitmap = self.unpack("4Q", raw, 72)
        present = [bit for bit in range(256) if bitmap[bit // 64] >> bit % 64 & 1]
        self.features = {bit: self.section(at + 16 * i) for i, bit in enumerate(present)}

    def unpack(self, layout, data, at=0):
        return struct.unpack_from(self.order + layout, data, at)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def section(self, at):
        offset, size = self.unpack("QQ", self.raw, at)
        return self.raw[offset:offset + size]

    def types(self):
        return [self.unpack("I", record)[0] for record in self.records]

    def contents(self):
        return self.order, self.attrs, self.ids, self.records, self.features

    def write(self, path):
        at, attrs = 104, b""
        for attr, ids in zip(self.attrs, self.ids):
            attrs += attr[:4] + self.pack("I", len(attr)) + attr[8:] + self.pack("QQ", at, len(ids))
            at += len(ids)
        data = b"".join(self.records)
        bits = sum(1 << bit for bit in self.features)
        header = self.raw[:8] + self.pack("12Q", 104, len(self.attrs[0]) + 16, at, len(attrs), at + len(attrs),
                                          len(data), 0, 0, *(bits >> 64 * i & (2**64 - 1) for i in range(4)))
        at += len(attrs) + len(data) + 16 * len(self.features)
        sections, table = [self.features[bit] for bit in sorted(self.features)], b""
        for section in sections:
            table += self.pack("QQ", at, len(section))
            at += len(section)
        Path(path).write_bytes(b"".join([header, *self.ids, attrs, data, table, *sections]))
        return path
