/* abi/record.h: every record's header, and the bodies of the kernel's records. */
#pragma once

#include "abi/sample.h"
#include "base/build_id.h"

/* perch's own bits of a header's misc, which the kernel leaves clear and perf ignores. */
enum {
	/* MMAP2: its spare bytes hold a stamp, a short hash of the mapped file's contents. */
	MISC_STAMPED = 1 << 9,
	/* MMAP2: read from /proc after a gap. It counts only where nothing else is mapped. */
	MISC_RECOVERED = 1 << 10,
	/* LOST: a gap. Task and map records were lost from its time to the time in its id. */
	MISC_MAP_GAP = 1 << 11
};

struct record_mmap { /* MMAP and MMAP2 */
	int32_t pid, tid;
	uint64_t start, size, file_offset;
	/* With MISC_MMAP_BUILD_ID, build_id replaces major, minor, inode and inode_generation. */
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	struct build_id build_id;
	uint32_t protection, flags;
	bool lacks_protection; /* an old MMAP2: the protection is then guessed from misc */
	uint32_t stamp;	       /* see identity_stamp(); 0 without MISC_STAMPED */
	const char *path;
	/* The build id's field as it was parsed, so that its spare bytes are written back. */
	uint8_t build_id_field[24];
};

struct record_comm {
	int32_t pid, tid;
	const char *name;
};

struct record_task { /* FORK and EXIT */
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct record_lost { /* LOST and, with no id, LOST_SAMPLES */
	uint64_t id, count;
};

struct record_throttle { /* THROTTLE and UNTHROTTLE */
	uint64_t time, id, stream_id;
};

struct record_read {
	int32_t pid, tid;
	struct reading reading;
};

struct record_thread { /* ITRACE_START, and the other thread of a SWITCH_CPU_WIDE */
	int32_t pid, tid;
};

struct record_aux {
	uint64_t offset, size, flags;
};

struct record_namespaces {
	int32_t pid, tid;
	struct words links; /* a device and an inode for each namespace */
};

struct record_ksymbol {
	uint64_t start;
	uint32_t size;
	uint16_t type, flags;
	const char *name;
};

struct record_bpf_event {
	uint16_t type, flags;
	uint32_t id;
	struct span tag;
};

struct record_cgroup {
	uint64_t id;
	const char *path;
};

struct record_text_poke {
	uint64_t address;
	uint16_t old_size, new_size;
	struct span bytes;
};

struct record_deferred {
	uint64_t cookie;
	struct words callchain;
};

struct recorded_event;

/* Strings and arrays point into the bytes that were parsed. What most samples use comes first. */
struct record {
	uint32_t type;
	uint16_t misc;
	struct span bytes; /* all of it, header included; emitting does not need it */
	struct span rest;  /* the body's unparsed end: padding, or all of a tool's record */

	/* What the source of the record adds. record_parse() leaves these alone. */
	const struct recorded_event *event; /* NULL for a tool's record */
	uint64_t offset;       /* in the file; for a compressed record, that of its container */
	struct span payload;   /* what follows TRACING_DATA and AUXTRACE outside their size */
	bool is_still_foreign; /* a body of unknown layout, from a foreign recording */

	struct sample sample; /* a SAMPLE's body, or another kernel record's trailer */
	union {
		struct record_mmap mmap;
		struct record_comm comm;
		struct record_task task;
		struct record_lost lost;
		struct record_throttle throttle;
		struct record_read read;
		struct record_thread thread;
		struct record_aux aux;
		struct record_namespaces namespaces;
		struct record_ksymbol ksymbol;
		struct record_bpf_event bpf_event;
		struct record_cgroup cgroup;
		struct record_text_poke text_poke;
		struct record_deferred deferred;
		uint64_t aux_hardware_id;
	};
};

/* These two take a header's fields, so that they also serve for a record that is not parsed. */
static inline bool record_maps_code(uint32_t type, uint16_t misc)
{
	return (type == PERF_RECORD_MMAP2 || type == PERF_RECORD_MMAP) &&
	       !(misc & PERF_RECORD_MISC_MMAP_DATA);
}

static inline bool record_maps_user_code(uint32_t type, uint16_t misc)
{
	return record_maps_code(type, misc) &&
	       (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

static inline bool record_is_switch(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static inline unsigned record_cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Decodes the header at @bytes, which must have RECORD_HEADER_SIZE bytes. */
static inline struct perf_event_header record_header_at(const uint8_t *bytes, bool swap)
{
	struct cursor c = cursor_over(bytes, RECORD_HEADER_SIZE, swap);
	struct perf_event_header header;

	header.type = cursor_u32(&c);
	header.misc = cursor_u16(&c);
	header.size = cursor_u16(&c);
	return header;
}

/* The size of the record at @bytes; 0 if it passes @left bytes or is smaller than a header. */
static inline size_t whole_record_size(const uint8_t *bytes, size_t left, bool swap)
{
	size_t size = left >= RECORD_HEADER_SIZE ? record_header_at(bytes, swap).size : 0;

	return size >= RECORD_HEADER_SIZE && size <= left ? size : 0;
}

static inline void record_header_emit(struct bytes *out, uint32_t type, uint16_t misc, size_t size)
{
	bytes_put_u32(out, type);
	bytes_put_u16(out, misc);
	bytes_put_u16(out, size);
}

/*
 * Parses @bytes, one whole record of the event @attr, which may be NULL for a tool record. False if
 * it is too short for its type. For an unknown type, the whole body goes to record->rest.
 */
MUST_USE bool record_parse(struct span bytes, bool swap, const struct attr *attr,
			   struct record *record);
/*
 * The exact inverse of record_parse(). If record->rest.data is NULL, as in a synthesized record,
 * the body is padded to 8 bytes. A record larger than RECORD_MAX_SIZE makes @out fail.
 */
void record_emit(struct bytes *out, const struct attr *attr, const struct record *record);

/* Puts @stamp, of 24 bits, in an MMAP2 record that has its build id or inode already. */
void record_set_stamp(struct record *record, uint32_t stamp);

/* Whether it can end with a sample_id trailer: any known kernel record but SAMPLE. */
bool record_type_has_trailer(uint32_t type);
/* "MMAP2", "FINISHED_ROUND"...; NULL for a type that we do not know. */
const char *record_type_name(uint32_t type);
