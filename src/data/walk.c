/* data/walk.c: splitting bytes into records, unpacking containers, and telling why they end. */
#include "data/walk.h"

#include <inttypes.h>

#include "abi/tool_record.h"

static uint64_t stored_offset(const struct walk *walk)
{
	return walk->source->next - feed_size(&walk->stored);
}

static void end_at_damage(struct walk *walk, uint64_t offset, const char *what)
{
	note(walk->notes, NOTE_WARNING,
	     "%s is damaged at byte %" PRIu64 " (%s); only the records before it are read",
	     walk->source->name, offset, what);
	walk->has_ended = true;
}

static void end_too_soon(struct walk *walk, uint64_t offset)
{
	if (!walk->is_known_short)
		note(walk->notes, NOTE_WARNING,
		     "%s is cut short: there is no whole record from byte %" PRIu64
		     " on; all before it are read",
		     walk->source->name, offset);
	walk->has_ended = true;
}

static struct perch_error *fetch(struct walk *walk)
{
	struct source *source = walk->source;
	uint64_t before = source->next;

	TRY(source_feed(source, &walk->stored));
	if (source->next != before)
		return NULL;
	if (feed_size(&walk->stored) || (source->is_file && source->next < source->end))
		end_too_soon(walk, stored_offset(walk));
	else if (feed_size(&walk->unpacked))
		end_too_soon(walk, walk->container_offset);
	walk->has_ended = true;
	return NULL;
}

static struct perch_error *unpack(struct walk *walk)
{
	ZSTD_outBuffer room;
	size_t result;

	TRY(feed_make_room(&walk->unpacked, walk->source->pool));
	room = (ZSTD_outBuffer){ walk->unpacked.end, feed_room(&walk->unpacked) };
	result = ZSTD_decompressStream(walk->zstd, &room, &walk->packed);
	if (ZSTD_isError(result)) {
		end_at_damage(walk, walk->container_offset,
			      "its compressed data cannot be unpacked");
		return NULL;
	}
	walk->unpacked.end += room.pos;
	walk->may_unpack_more = walk->packed.pos < walk->packed.size || room.pos == room.size;
	return NULL;
}

/* Whether @feed starts with a whole record. */
static bool has_record(struct walk *walk, struct feed *feed, uint64_t offset, struct window *window)
{
	size_t size;

	if (walk->has_ended || feed_size(feed) < RECORD_HEADER_SIZE)
		return false;
	size = record_header_at(feed->pos, walk->swap).size;
	if (size < RECORD_HEADER_SIZE)
		end_at_damage(walk, offset, "a record is smaller than its header");
	if (walk->has_ended || size > feed_size(feed))
		return false;
	walk->current = feed;
	*window = (struct window){ feed->block, feed->pos, feed->end, offset,
				   feed == &walk->unpacked };
	return true;
}

struct perch_error *walk_look(struct walk *walk, struct window *window)
{
	while (!walk->has_ended) {
		if (has_record(walk, &walk->unpacked, walk->container_offset, window))
			return NULL;
		if (walk->may_unpack_more && !walk->has_ended)
			TRY(unpack(walk));
		else if (has_record(walk, &walk->stored, stored_offset(walk), window))
			return NULL;
		else if (!walk->has_ended)
			TRY(fetch(walk));
	}
	*window = (struct window){};
	return NULL;
}

void walk_skip(struct walk *walk, size_t size)
{
	walk->current->pos += size;
}

/* The container stays in its block, as no more is fetched until it is used up. */
static struct perch_error *open_container(struct walk *walk, uint32_t type,
					  const struct raw_record *record)
{
	struct cursor c = cursor_over(record->bytes.data, record->bytes.size, walk->swap);
	size_t size;
	const void *packed;

	cursor_take(&c, RECORD_HEADER_SIZE, 1);
	size = type == PERF_RECORD_COMPRESSED2 ? cursor_u64(&c) : cursor_left(&c);
	packed = cursor_take(&c, size, 1);
	if (c.overrun) {
		end_at_damage(walk, record->offset, "compressed data overruns its record");
		return NULL;
	}
	if (!walk->zstd)
		walk->zstd = NEED(ZSTD_createDStream());
	walk->packed = (ZSTD_inBuffer){ packed, size };
	walk->may_unpack_more = size > 0;
	walk->container_offset = record->offset;
	return NULL;
}

/* Memory grows as the bytes come, whatever size is claimed. */
static struct perch_error *take_payload(struct walk *walk, uint64_t size, struct raw_record *record)
{
	struct bytes *copy = &walk->payload;

	copy->size = 0;
	bytes_put(copy, record->bytes.data, record->bytes.size);
	for (uint64_t left = size; left;) {
		size_t part = MIN(left, feed_size(&walk->stored));

		bytes_put(copy, walk->stored.pos, part);
		TRY(bytes_check(copy));
		walk->stored.pos += part;
		left -= part;
		if (left)
			TRY(source_feed(walk->source, &walk->stored));
		if (left && !feed_size(&walk->stored)) {
			end_too_soon(walk, record->offset);
			*record = (struct raw_record){};
			return NULL;
		}
	}
	record->bytes.data = copy->data;
	record->payload = (struct span){ copy->data + record->bytes.size, size };
	return NULL;
}

struct perch_error *walk_take(struct walk *walk, const struct window *window,
			      struct raw_record *record)
{
	struct perf_event_header header = record_header_at(window->pos, walk->swap);
	bool is_container =
		header.type == PERF_RECORD_COMPRESSED || header.type == PERF_RECORD_COMPRESSED2;
	uint64_t payload_size;

	*record = (struct raw_record){ { window->pos, header.size }, .offset = window->offset };
	walk_skip(walk, header.size);
	if (header.type < PERF_RECORD_TOOL_FIRST)
		return NULL;
	payload_size = tool_record_payload_size(record->bytes, walk->swap);
	if (window->is_unpacked && (is_container || payload_size)) {
		end_at_damage(walk, window->offset, "a record is compressed that never should be");
		*record = (struct raw_record){};
		return NULL;
	}
	if (is_container)
		return open_container(walk, header.type, record);
	return payload_size ? take_payload(walk, payload_size, record) : NULL;
}

void walk_release(struct walk *walk)
{
	block_drop(walk->source->pool, walk->stored.block);
	block_drop(walk->source->pool, walk->unpacked.block);
	ZSTD_freeDStream(walk->zstd);
	bytes_release(&walk->payload);
}
