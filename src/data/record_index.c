#include "data/record_index.h"

#include "abi/tool_record.h"

enum {
	/* Each record says where the next is, so the CPU cannot run ahead by itself. */
	PREFETCH_DISTANCE = 1024,
	MOST_FOLLOWERS = UINT8_MAX,
	RECORDS_TO_BELIEVE = 4,
	ALIGNMENT = 8,
};

/* Fills @record in place: a copy of one that was just made, piece by piece, would stall the CPU. */
static ALWAYS_INLINE void describe(struct indexed_record *record, const uint8_t *base,
				   struct index_layout layout, const uint8_t *start)
{
	struct perf_event_header header = record_header_at(start, layout.swap);
	struct record_outline *outline = &record->outline;

	outline->at = start - base;
	outline->size = header.size;
	outline->mode = outline->followers = 0;
	if (header.type != PERF_RECORD_SAMPLE || !layout.time ||
	    header.size < layout.time + sizeof(record->time))
		return;
	outline->mode = OUTLINE_SAMPLE | (header.misc & PERF_RECORD_MISC_CPUMODE_MASK);
	memcpy(&record->time, start + layout.time, sizeof(record->time));
	memcpy(outline, start + layout.tid, sizeof(outline->pid) + sizeof(outline->tid));
}

/* What follows a tool's record may be its payload, or be compressed. */
static bool leads_on(uint32_t type)
{
	return type < PERF_RECORD_TOOL_FIRST || type == PERF_RECORD_FINISHED_ROUND;
}

static inline bool has_time(const struct indexed_record *record)
{
	return outline_is_sample(&record->outline) && record->time && record->time != UINT64_MAX;
}

/* Indexes the samples from @pos on that follow @leader in time order, and gives where they end. */
static const uint8_t *scan_followers(struct indexed_record *leader, const uint8_t *base,
				     struct index_layout layout, const uint8_t *pos,
				     const uint8_t *end)
{
	struct indexed_record *next = leader + 1;
	uint64_t last_time = leader->time;

	layout.swap = false;
	for (size_t size;
	     next <= leader + MOST_FOLLOWERS && (size = whole_record_size(pos, end - pos, false));
	     pos += size, last_time = next++->time) {
		for (size_t line = 0; line < 3; line++)
			PREFETCH(pos + PREFETCH_DISTANCE + 64 * line);
		describe(next, base, layout, pos);
		if (unlikely(!outline_is_sample(&next->outline) || next->time < last_time ||
			     next->time == UINT64_MAX))
			break;
	}
	leader->outline.followers = next - leader - 1;
	return pos;
}

static struct perch_error *scan(struct record_index *index, struct index_layout layout,
				struct span bytes)
{
	const uint8_t *pos = bytes.data, *end = pos + bytes.size;

	for (size_t size; (size = whole_record_size(pos, end - pos, layout.swap));) {
		TRY(vec_reserve(&index->records, index->records.count + 1 + MOST_FOLLOWERS));
		struct indexed_record *leader = &index->records.items[index->records.count++];

		PREFETCH(pos + PREFETCH_DISTANCE);
		describe(leader, index->base, layout, pos);
		if (!leads_on(record_header_at(pos, layout.swap).type))
			break;
		pos += size;
		if (has_time(leader))
			pos = scan_followers(leader, index->base, layout, pos, end);
		index->records.count += leader->outline.followers;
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
	size_t second = index->next,
	       end = bytes.data - index->base + record_header_at(bytes.data, layout.swap).size;

	while (second < index->records.count && records[second].outline.at < end)
		second++;
	if (second > index->next && second < index->records.count &&
	    records[second].outline.at == end) {
		index->next = second - 1;
		describe(&records[index->next], index->base, layout, bytes.data);
		return NULL;
	}
	index->records.count = index->next;
	return scan(index, layout, bytes);
}
