#include "data/record_index.h"

#include "abi/tool_record.h"

enum {
	/* Each record says where the next is, so the CPU cannot run ahead by itself. */
	PREFETCH_DISTANCE = 1024,
	RECORDS_TO_BELIEVE = 4,
	ALIGNMENT = 8,
};

static inline struct indexed_record describe(const struct record_index *index,
					     struct index_layout layout, const uint8_t *start)
{
	struct perf_event_header header = record_header_at(start, layout.swap);
	struct indexed_record record = { .at = start - index->base, .size = header.size };

	if (header.type != PERF_RECORD_SAMPLE || !layout.time ||
	    header.size < layout.time + sizeof(record.time))
		return record;
	record.is_sample = true;
	record.cpumode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	memcpy(&record.time, start + layout.time, sizeof(record.time));
	memcpy(&record.pid, start + layout.tid, sizeof(record.pid));
	memcpy(&record.tid, start + layout.tid + sizeof(record.pid), sizeof(record.tid));
	return record;
}

/* What follows a tool's record may be its payload, or be compressed. */
static bool leads_on(uint32_t type)
{
	return type < PERF_RECORD_TOOL_FIRST || type == PERF_RECORD_FINISHED_ROUND;
}

static struct perch_error *scan(struct record_index *index, struct index_layout layout,
				struct span bytes)
{
	const uint8_t *pos = bytes.data, *end = pos + bytes.size;
	size_t leader = index->records.count;
	uint64_t last_time = 0; /* 0 unless the record before is a sample with a time */

	for (size_t size; (size = whole_record_size(pos, end - pos, layout.swap)); pos += size) {
		struct indexed_record record = describe(index, layout, pos);
		uint64_t time = record.time == UINT64_MAX ? 0 : record.time;
		size_t distance = index->records.count - leader;

		PREFETCH(pos + PREFETCH_DISTANCE);
		if (likely(last_time && time >= last_time && distance <= UINT8_MAX))
			index->records.items[leader].followers = distance;
		else
			leader = index->records.count;
		last_time = time;
		TRY(vec_push(&index->records, record));
		if (!leads_on(record_header_at(pos, layout.swap).type))
			break;
	}
	return NULL;
}

static bool seems_to_start_records(struct span bytes, size_t at)
{
	for (int i = 0; i < RECORDS_TO_BELIEVE; i++) {
		size_t size = whole_record_size(bytes.data + at, bytes.size - at, false);
		uint32_t type = size ? record_header_at(bytes.data + at, false).type : 0;

		if (!type || !leads_on(type) || size % ALIGNMENT)
			return false;
		at += size;
	}
	return true;
}

struct perch_error *record_index_guess(struct record_index *index, struct index_layout layout,
				       struct span bytes)
{
	for (size_t at = 0; layout.time && at < MIN(bytes.size, RECORD_MAX_SIZE); at += ALIGNMENT) {
		if (seems_to_start_records(bytes, at)) {
			/* Room for the record that began in the block before. */
			TRY(vec_resize(&index->records, 1));
			return scan(index, layout,
				    (struct span){ bytes.data + at, bytes.size - at });
		}
	}
	return NULL;
}

struct perch_error *record_index_seek(struct record_index *index, struct index_layout layout,
				      struct span bytes)
{
	struct indexed_record *records = index->records.items;
	struct indexed_record first = describe(index, layout, bytes.data);
	size_t second = index->next;

	while (second < index->records.count && records[second].at < first.at + first.size)
		second++;
	if (second > index->next && second < index->records.count &&
	    records[second].at == first.at + first.size) {
		index->next = second - 1;
		records[index->next] = first;
		return NULL;
	}
	index->records.count = index->next;
	return scan(index, layout, bytes);
}
