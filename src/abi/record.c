/* abi/record.c: parsing and emitting of records, from one table for each type. */
#include "abi/record.h"

#include <sys/mman.h>

#include "abi/wire.h"
#include "base/memory.h"
#include "base/text.h"

/* X(kind, member), in wire order. */
#define MAPPING(X) \
	X(i32, mmap.pid) \
	X(i32, mmap.tid) \
	X(u64, mmap.start) \
	X(u64, mmap.size) \
	X(u64, mmap.file_offset)
#define MMAP_BODY(X) MAPPING(X) X(text, mmap.path)
#define FILE_IDENTITY(X) \
	X(u32, mmap.major) \
	X(u32, mmap.minor) \
	X(u64, mmap.inode) \
	X(u64, mmap.inode_generation)
#define MMAP2_END(X) X(protection, mmap) X(text, mmap.path)
#define MMAP2_BODY(X) MAPPING(X) FILE_IDENTITY(X) MMAP2_END(X)
#define MMAP2_BUILD_ID_BODY(X) MAPPING(X) X(build_id, mmap) MMAP2_END(X)
#define COMM_BODY(X) X(i32, comm.pid) X(i32, comm.tid) X(text, comm.name)
#define TASK_BODY(X) \
	X(i32, task.pid) \
	X(i32, task.parent_pid) \
	X(i32, task.tid) \
	X(i32, task.parent_tid) \
	X(u64, task.time)
#define LOST_BODY(X) X(u64, lost.id) X(u64, lost.count)
#define LOST_SAMPLES_BODY(X) X(u64, lost.count)
#define THROTTLE_BODY(X) X(u64, throttle.time) X(u64, throttle.id) X(u64, throttle.stream_id)
#define READ_BODY(X) X(i32, read.pid) X(i32, read.tid) X(reading, read.reading)
#define THREAD_BODY(X) X(i32, thread.pid) X(i32, thread.tid)
#define AUX_BODY(X) X(u64, aux.offset) X(u64, aux.size) X(u64, aux.flags)
#define NAMESPACES_BODY(X) X(i32, namespaces.pid) X(i32, namespaces.tid) X(pairs, namespaces.links)
#define KSYMBOL_BODY(X) \
	X(u64, ksymbol.start) \
	X(u32, ksymbol.size) \
	X(u16, ksymbol.type) \
	X(u16, ksymbol.flags) \
	X(text, ksymbol.name)
#define BPF_EVENT_BODY(X) \
	X(u16, bpf_event.type) \
	X(u16, bpf_event.flags) \
	X(u32, bpf_event.id) \
	X(tag, bpf_event.tag)
#define CGROUP_BODY(X) X(u64, cgroup.id) X(text, cgroup.path)
#define TEXT_POKE_BODY(X) \
	X(u64, text_poke.address) \
	X(u16, text_poke.old_size) \
	X(u16, text_poke.new_size) \
	X(code, text_poke)
#define HARDWARE_ID_BODY(X) X(u64, aux_hardware_id)
#define DEFERRED_BODY(X) X(u64, deferred.cookie) X(callchain, deferred.callchain)
#define EMPTY_BODY(X)

/* X(type, body): the kernel's records, but for SAMPLE. A trailer follows each body. */
#define KERNEL_RECORDS(X) \
	X(MMAP, MMAP_BODY) \
	X(LOST, LOST_BODY) \
	X(COMM, COMM_BODY) \
	X(EXIT, TASK_BODY) \
	X(THROTTLE, THROTTLE_BODY) \
	X(UNTHROTTLE, THROTTLE_BODY) \
	X(FORK, TASK_BODY) \
	X(READ, READ_BODY) \
	X(MMAP2, MMAP2_BODY) \
	X(AUX, AUX_BODY) \
	X(ITRACE_START, THREAD_BODY) \
	X(LOST_SAMPLES, LOST_SAMPLES_BODY) \
	X(SWITCH, EMPTY_BODY) \
	X(SWITCH_CPU_WIDE, THREAD_BODY) \
	X(NAMESPACES, NAMESPACES_BODY) \
	X(KSYMBOL, KSYMBOL_BODY) \
	X(BPF_EVENT, BPF_EVENT_BODY) \
	X(CGROUP, CGROUP_BODY) \
	X(TEXT_POKE, TEXT_POKE_BODY) \
	X(AUX_OUTPUT_HW_ID, HARDWARE_ID_BODY) \
	X(CALLCHAIN_DEFERRED, DEFERRED_BODY)

enum {
	BPF_TAG_SIZE = 8,
	BUILD_ID_AT = 4, /* after its size and three spare bytes */
};

static void get_text(struct cursor *c, const struct attr *attr UNUSED, const char **text)
{
	*text = cursor_string(c);
}

static void put_text(struct bytes *out, const struct attr *attr UNUSED, const char *const *text)
{
	bytes_put(out, *text, strlen(*text) + 1);
}

static void get_build_id(struct cursor *c, const struct attr *attr UNUSED, struct record_mmap *mmap)
{
	const uint8_t *field = cursor_take(c, 1, sizeof(mmap->build_id_field));

	if (!field)
		return;
	memcpy(mmap->build_id_field, field, sizeof(mmap->build_id_field));
	mmap->build_id = build_id_of(field + BUILD_ID_AT, MIN(field[0], BUILD_ID_FIELD));
}

static void put_build_id(struct bytes *out, const struct attr *attr UNUSED,
			 const struct record_mmap *mmap)
{
	uint8_t *field = bytes_extend(out, sizeof(mmap->build_id_field));

	if (!field)
		return;
	memcpy(field, mmap->build_id_field, sizeof(mmap->build_id_field));
	field[0] = MIN(mmap->build_id.size, BUILD_ID_FIELD);
	memcpy(field + BUILD_ID_AT, mmap->build_id.bytes, field[0]);
}

/* The first kernels with MMAP2, RHEL 7's among them, go straight on to the path. */
static void get_protection(struct cursor *c, const struct attr *attr UNUSED,
			   struct record_mmap *mmap)
{
	struct cursor ahead = *c;

	mmap->lacks_protection = cursor_u32(&ahead) > UINT8_MAX;
	if (mmap->lacks_protection)
		return;
	mmap->protection = cursor_u32(c);
	mmap->flags = cursor_u32(c);
}

static void put_protection(struct bytes *out, const struct attr *attr UNUSED,
			   const struct record_mmap *mmap)
{
	if (mmap->lacks_protection)
		return;
	bytes_put_u32(out, mmap->protection);
	bytes_put_u32(out, mmap->flags);
}

static void get_pairs(struct cursor *c, const struct attr *attr UNUSED, struct words *pairs)
{
	*pairs = words_take(c, cursor_u64(c), 2);
}

static void put_pairs(struct bytes *out, const struct attr *attr UNUSED, const struct words *pairs)
{
	bytes_put_u64(out, pairs->count / 2);
	words_put(out, pairs);
}

static void get_tag(struct cursor *c, const struct attr *attr UNUSED, struct span *tag)
{
	*tag = cursor_span(c, BPF_TAG_SIZE);
}

static void put_tag(struct bytes *out, const struct attr *attr UNUSED, const struct span *tag)
{
	bytes_put(out, tag->data, tag->size);
}

static void get_code(struct cursor *c, const struct attr *attr UNUSED,
		     struct record_text_poke *poke)
{
	poke->bytes = cursor_span(c, poke->old_size + poke->new_size);
}

static void put_code(struct bytes *out, const struct attr *attr UNUSED,
		     const struct record_text_poke *poke)
{
	bytes_put(out, poke->bytes.data, poke->bytes.size);
}

static bool has_build_id(const struct record *record)
{
	return record->type == PERF_RECORD_MMAP2 && (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
}

/* The stamp goes in the spare bytes beside a build id, or above an inode's 32-bit generation. */
void record_set_stamp(struct record *record, uint32_t stamp)
{
	struct record_mmap *mmap = &record->mmap;

	record->misc |= MISC_STAMPED;
	mmap->stamp = stamp;
	mmap->inode_generation = (uint64_t)stamp << 32 | (uint32_t)mmap->inode_generation;
	for (size_t i = 1; i < BUILD_ID_AT; i++, stamp >>= 8)
		mmap->build_id_field[i] = stamp;
}

static uint32_t get_stamp(const struct record *record)
{
	const uint8_t *field = record->mmap.build_id_field;

	return has_build_id(record) ? field[1] | field[2] << 8 | (uint32_t)field[3] << 16
				    : record->mmap.inode_generation >> 32;
}

#define GET(kind, member) get_##kind(c, attr, &record->member);
#define PUT(kind, member) put_##kind(out, attr, &record->member);
#define GET_BODY(name, BODY) \
	if (record->type == PERF_RECORD_##name) { \
		BODY(GET) \
	}
#define PUT_BODY(name, BODY) \
	if (record->type == PERF_RECORD_##name) { \
		BODY(PUT) \
	}

static void get_body(struct cursor *c, const struct attr *attr, struct record *record)
{
	if (has_build_id(record)) {
		MMAP2_BUILD_ID_BODY(GET)
	} else {
		KERNEL_RECORDS(GET_BODY)
	}
	if (record->type == PERF_RECORD_MMAP2 && record->misc & MISC_STAMPED)
		record->mmap.stamp = get_stamp(record);
	if (record->type == PERF_RECORD_MMAP2 && record->mmap.lacks_protection)
		record->mmap.protection =
			PROT_READ | (record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
}

static void put_body(struct bytes *out, const struct attr *attr, const struct record *record)
{
	if (has_build_id(record)) {
		MMAP2_BUILD_ID_BODY(PUT)
	} else {
		KERNEL_RECORDS(PUT_BODY)
	}
}

bool record_type_has_trailer(uint32_t type)
{
#define OR_BIT(name, BODY) | 1ULL << PERF_RECORD_##name
	return type < 64 && (0 KERNEL_RECORDS(OR_BIT)) >> type & 1;
}

bool record_parse(struct span bytes, bool swap, const struct attr *attr, struct record *record)
{
	static const struct attr no_attr;
	struct cursor c = cursor_over(bytes.data, bytes.size, swap), body;
	size_t trailer_size;

	record->type = cursor_u32(&c);
	record->misc = cursor_u16(&c);
	record->bytes = bytes;
	cursor_u16(&c);
	attr = attr ? attr : &no_attr;
	if (record->type == PERF_RECORD_SAMPLE) {
		sample_parse(&c, attr, &record->sample);
		record->rest = (struct span){ .data = c.pos };
		return !c.overrun;
	}
	memory_clear(&record->mmap, sizeof(*record) - offsetof(struct record, mmap));
	if (!record_type_has_trailer(record->type))
		attr = &no_attr;
	trailer_size = sample_id_size(attr);
	body = cursor_split(&c, cursor_left(&c) - MIN(trailer_size, cursor_left(&c)));
	get_body(&body, attr, record);
	record->rest = cursor_span(&body, cursor_left(&body));
	sample_id_parse(&c, attr, &record->sample);
	return !body.overrun && !c.overrun;
}

void record_emit(struct bytes *out, const struct attr *attr, const struct record *record)
{
	size_t start = out->size;

	record_header_emit(out, record->type, record->misc, 0);
	if (record->type == PERF_RECORD_SAMPLE)
		sample_emit(out, attr, &record->sample);
	else
		put_body(out, attr, record);
	if (record->rest.data)
		bytes_put(out, record->rest.data, record->rest.size);
	else
		bytes_put_zeros(out, (start - out->size) % sizeof(uint64_t));
	if (record_type_has_trailer(record->type))
		sample_id_emit(out, attr, &record->sample);
	out->failed |= out->size - start > RECORD_MAX_SIZE;
	bytes_set_u16(out, start + offsetof(struct perf_event_header, size), out->size - start);
}

const char *record_type_name(uint32_t type)
{
#define NAME(name, ...) [PERF_RECORD_##name] = #name,
	static const char *const names[] = { KERNEL_RECORDS(NAME) NAME(SAMPLE) TOOL_RECORDS(NAME) };
	const char *name = type < COUNT_OF(names) ? names[type] : NULL;

	return name && type >= PERF_RECORD_TOOL_FIRST ? text_after(name, "HEADER_") ?: name : name;
}
