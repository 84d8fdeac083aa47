"""Streams of tracepoint samples, with formats and payloads that a test chooses."""
import struct

COMMON = ("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
          "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n")


def record(kind, body):
    return struct.pack("=IHH", kind, 2 * (kind == 9), 8 + len(body)) + body


def sized(layout, data):
    return struct.pack(layout, len(data)) + data


def format_of(number, fields, printed):
    """fields has (declaration, offset, size, signed)."""
    lines = "".join("\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n".format(*field) for field in fields)
    return f"name: t{number}\nID: {number}\nformat:\n{COMMON}{lines}\nprint fmt: {printed}\n"


def traced(formats, samples, strings=""):
    """formats maps ids to the text of their files; samples has an id and the payload after its first 8 bytes."""
    page = b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n" \
           b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
    tracing = (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" + sized("<Q", page)
               + b"header_event\0" + struct.pack("<QII", 0, 0, 1) + b"test\0" + struct.pack("<I", len(formats))
               + b"".join(sized("<Q", text.encode()) for text in formats.values())
               + bytes(4) + sized("<I", strings.encode()) + bytes(8))
    tracing += bytes(-len(tracing) % 8)
    parts = [struct.pack("=QQ", 0x32454c4946524550, 16)]
    for number in formats:  # samples have an identifier, a tid, a time, a CPU and raw data
        parts.append(record(64, struct.pack("=IIQQQ", 2, 64, number, 1, 0x10486).ljust(64, b"\0")
                            + struct.pack("=Q", number)))
    parts.append(record(66, struct.pack("=II", len(tracing), 0)) + tracing)
    for time, (number, rest) in enumerate(samples, 1):
        payload = struct.pack("=HHi", number, 0, 1) + rest
        payload += bytes(-(len(payload) + 4) % 8)
        parts.append(record(9, struct.pack("=QiiQQ", number, 1, 1, time, 0) + sized("=I", payload)))
    return b"".join(parts)
