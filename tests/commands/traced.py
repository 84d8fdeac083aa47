"""Streams of tracepoint samples, with formats and payloads that a test chooses."""
import struct

from perf_file import HEADER_TRACING_DATA, NATIVE, SAMPLE, TRACEPOINT, USER, Event, Recording, padded, tracing_data

COMMON = ("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
          "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n")


def format_of(number, fields, printed):
    """fields has (declaration, offset, size, signed)."""
    lines = "".join("\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n".format(*field) for field in fields)
    return f"name: t{number}\nID: {number}\nformat:\n{COMMON}{lines}\nprint fmt: {printed}\n"


def traced(formats, samples, strings="", system=b"test"):
    """formats maps ids to the text of their files; samples has an id and the payload after its first 8 bytes."""
    page = b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n" \
           b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
    tracing = padded(tracing_data(NATIVE, {"header_page": page, "strings": strings.encode(),
                                           "systems": [(system, [text.encode() for text in formats.values()])]}))
    made = Recording(*(Event("identifier tid time cpu period raw", id=number, type=TRACEPOINT, config=number, size=64)
                       for number in formats), pid=1)
    made.add(HEADER_TRACING_DATA, size=len(tracing)).records.append(tracing)
    for time, (number, rest) in enumerate(samples, 1):
        made.add(SAMPLE, USER, identifier=number, time=time, period=1, raw=struct.pack("=HHi", number, 0, 1) + rest)
    return made.stream()


FIELDS = [("int n", 8, 4, 1), ("unsigned int zero", 12, 4, 0), ("const char * pointer", 16, 8, 0),
          ("char word[8]", 24, 8, 1), ("u8 bytes[16]", 32, 16, 0), ("__data_loc char[] name", 48, 4, 0),
          ("__rel_loc unsigned long[] mask", 52, 4, 0), ("__u8 peer[sizeof(struct sockaddr_in6)]", 56, 28, 0)]
PAYLOAD = (struct.pack("=iIQ8s", -2, 0, 0xffffffff82000000, b"eight ch") + bytes(range(16))
           + struct.pack("=4H", 92, 4, 28, 8) + struct.pack("=H", 10) + struct.pack(">HI", 80, 0)
           + bytes(15) + b"\1" + bytes(4) + struct.pack("=Q", 0x10000010f) + b"dyn\0")
STRINGS = '0xffffffff82000000 : "constant\\n"\n'
# Each print format, and what the kernel's rules make of PAYLOAD by it.
EXAMPLES = [
    ('"%d %u %hhx %ld|%5d|%-5d|%05d|%#x|%o 100%%", REC->n, REC->n, REC->n, (long)REC->n, 1, 2, REC->n, 255, 8',
     "-2 4294967294 fe -2|    1|2    |-0002|0xff|10 100%"),
    ('"%d %d %d %d %d", 1 + 2 * 3 - 4, REC->n / 2, 7 % 4 << 1 | 1, REC->n >> 1, ~REC->n ^ !REC->zero', "3 -1 7 -1 0"),
    ('"%d%d%d%d", REC->n < 0, REC->n < 0U, REC->n >= -2 && REC->n != 1, REC->zero || (u8)256', "1010"),
    ('"%s %.3s|%6s|%-6s|%.*s", REC->word, REC->word, __get_str(name), "a" "b", 2, REC->pointer',
     "eight ch eig|   dyn|ab    |co"),
    ('"%s%c %u", REC->zero ? "a" : REC->n ? "b" : "c", \'!\', REC->zero ? 1 / REC->zero : REC->bytes[3]', "b! 3"),
    ('"%s", __print_flags(REC->n & 0xff, "|", { 1, "A" }, { (1 << 1), "B" }, { 0x00000c, "C" }, { UNKNOWN, "D" })',
     "B|C|0xf0"),
    ('"%s %s", __print_symbolic(REC->n, { -2, "ENOENT" }, { -1, (void *)0 }), __print_symbolic(REC->zero, { X, "x" })',
     "ENOENT 0x0"),
    ('"%p %s %d %d", (char *)vmemmap_base + REC->n, REC->zero == NAME ? "a" : "b", REC->zero ? NAME : 7, REC->n',
     "? ? 7 -2"),
    ('"%s", __print_symbolic(1, { HI_SOFTIRQ, "HI" }, { TIMER_SOFTIRQ, "TIMER" })', "TIMER"),
    ('"%s,%s,%s", __print_hex(REC->bytes, 2), __print_hex_str(REC->bytes, 3), __print_array(REC->bytes, 2, sizeof(u8))',
     "00 01,000102,0 1"),
    ('"%s %s %u", __get_rel_bitmask(mask), __get_rel_cpumask(mask), __get_dynamic_array_len(name)',
     "00000001,0000010f 0-3,8,32 4"),
    ('"%pI4 %pM %pI6c %pISpc", REC->bytes, REC->bytes, REC->bytes, REC->peer',
     "0.1.2.3 00:01:02:03:04:05 1:203:405:607:809:a0b:c0d:e0f [::1]:80"),
    ('"%pU %pUl %3phC", REC->bytes, REC->bytes, REC->bytes',
     "00010203-0405-0607-0809-0a0b0c0d0e0f 03020100-0504-0706-0809-0a0b0c0d0e0f 00:01:02"),
    ('"%p %p %ps", REC->pointer, (void *)REC->zero, (void *)4', "0xffffffff82000000 (nil) 0x4"),
]


def example_stream(examples):
    formats = {number: format_of(number, FIELDS, printed) for number, (printed, _) in enumerate(examples, 1)}
    return traced(formats, [(number, PAYLOAD) for number in formats], STRINGS)
