/* data/walk.c: splitting bytes into records, unpacking containers, and telling why they end. */
#include "data/walk.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zstd_errors.h>

#include "abi/tool_record.h"

/* Samples with long, equal copies of a stack pack to a few thousandths. */
enum {
	MAX_COMPRESSION_RATIO = 10000,
	UNPACKED_AT_ANY_RATIO = 64 << 20,
	MAX_WINDOW_LOG = 27, /* that of zstd's highest level */
};

static void end_at_damage(struct record_walk *walk, uint64_t offset, const char *what)
{
	note(walk->notes, NOTE_WARNING,
	     "%s is damaged at byte %" PRIu64 " (%s); only the records before it are read",
	     walk->input->name, offset, what);
	recording_worsen(walk->recording, RECORDING_DAMAGED);
	walk->has_ended = walk->has_stopped_early = true;
}

static bool has_shrunk(const struct byte_stream *input)
{
	struct stat status;

	return input->is_file && fstat(input->fd, &status) == 0 &&
	       (uint64_t)status.st_size < input->size;
}

static void end_too_soon(struct record_walk *walk, uint64_t offset)
{
	const struct byte_stream *input = walk->input;
	bool is_news = has_shrunk(input);

	if (is_news || !walk->is_known_short) {
		note(walk->notes, NOTE_WARNING,
		     "%s %s: there is no whole record from byte %" PRIu64
		     " on; all before it are read",
		     input->name, is_news ? "was cut short while it was read" : "is cut short",
		     offset);
		recording_worsen(walk->recording, RECORDING_CUT);
	}
	walk->has_ended = walk->has_stopped_early = true;
}

static struct perch_error *fetch(struct record_walk *walk)
{
	struct byte_stream *input = walk->input;
	uint64_t before = input->next;

	TRY(byte_stream_feed(input, &walk->stored));
	if (input->next != before)
		return NULL;
	if (feed_size(&walk->stored) || (input->is_file && input->next < input->end))
		end_too_soon(walk, walk_offset(walk));
	else if (feed_size(&walk->unpacked))
		end_too_soon(walk, walk->container_offset);
	walk->has_ended = true;
	return NULL;
}

static struct perch_error *unpack(struct record_walk *walk)
{
	ZSTD_outBuffer room;
	size_t result;

	TRY(feed_make_room(&walk->unpacked, walk->input->pool));
	room = (ZSTD_outBuffer){ .dst = walk->unpacked.end, .size = feed_room(&walk->unpacked) };
	result = ZSTD_decompressStream(walk->zstd, &room, &walk->packed);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return error_no_memory();
	if (ZSTD_isError(result)) {
		end_at_damage(walk, walk->container_offset,
			      "its compressed data cannot be unpacked");
		return NULL;
	}
	walk->unpacked_size += room.pos;
	if (walk->unpacked_size > UNPACKED_AT_ANY_RATIO + walk->packed_size * MAX_COMPRESSION_RATIO)
		return error_new("if you trust it, 'perf inject' can unpack it",
				 "%s passes the limit on compression at byte %" PRIu64
				 ": it unpacks to more than %d times its size",
				 walk->input->name, walk->container_offset, MAX_COMPRESSION_RATIO);
	walk->unpacked.end += room.pos;
	walk->may_unpack_more = walk->packed.pos < walk->packed.size || room.pos == room.size;
	return NULL;
}

/* Whether @feed starts with a whole record. */
static bool has_record(struct record_walk *walk, struct feed *feed, uint64_t offset,
		       struct window *window)
{
	size_t size;

	if (walk->has_ended || feed_size(feed) < RECORD_HEADER_SIZE)
		return false;
	size = record_header_at(feed->pos, walk->recording->is_foreign).size;
	if (size < RECORD_HEADER_SIZE)
		end_at_damage(walk, offset, "a record is smaller than its header");
	if (walk->has_ended || size > feed_size(feed))
		return false;
	walk->current = feed;
	*window = (struct window){ .block = feed->block,
				   .pos = feed->pos,
				   .end = feed->end,
				   .offset = offset,
				   .is_unpacked = feed == &walk->unpacked };
	return true;
}

struct perch_error *walk_look(struct record_walk *walk, struct window *window)
{
	while (!walk->has_ended) {
		if (has_record(walk, &walk->unpacked, walk->container_offset, window))
			return NULL;
		if (walk->may_unpack_more && !walk->has_ended)
			TRY(unpack(walk));
		else if (has_record(walk, &walk->stored, walk_offset(walk), window))
			return NULL;
		else if (!walk->has_ended)
			TRY(fetch(walk));
	}
	*window = (struct window){};
	return NULL;
}

void walk_skip(struct record_walk *walk, size_t size)
{
	walk->current->pos += size;
}

/* The container stays in its block, as no more is fetched until it is used up. */
static struct perch_error *open_container(struct record_walk *walk, uint32_t type,
					  const struct raw_record *record)
{
	struct cursor c = cursor_at(record->bytes, RECORD_HEADER_SIZE, walk->recording->is_foreign);
	size_t size = type == PERF_RECORD_COMPRESSED2 ? cursor_u64(&c) : cursor_left(&c);
	const void *packed = cursor_take(&c, size, 1);

	if (c.overrun) {
		end_at_damage(walk, record->offset, "compressed data overruns its record");
		return NULL;
	}
	if (!walk->zstd) {
		walk->zstd = NEED(ZSTD_createDStream());
		ZSTD_DCtx_setParameter(walk->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
	}
	walk->packed_size += size;
	walk->packed = (ZSTD_inBuffer){ .src = packed, .size = size };
	walk->may_unpack_more = size > 0;
	walk->container_offset = record->offset;
	return NULL;
}

static struct perch_error *end_in_payload(struct record_walk *walk, struct raw_record *record)
{
	end_too_soon(walk, record->offset);
	*record = (struct raw_record){};
	return NULL;
}

/* Memory grows as the bytes come, whatever size is claimed. */
static struct perch_error *take_payload(struct record_walk *walk, uint64_t size,
					struct raw_record *record)
{
	struct bytes *copy = &walk->payload;

	if (size > walk->input->end - walk_offset(walk))
		return end_in_payload(walk, record);
	copy->size = 0;
	bytes_put(copy, record->bytes.data, record->bytes.size);
	for (uint64_t left = size; left;) {
		size_t part = MIN(left, feed_size(&walk->stored));

		bytes_put(copy, walk->stored.pos, part);
		if (copy->failed)
			return error_os(ENOMEM, NULL,
					"cannot hold the %" PRIu64
					" bytes that %s announces at byte %" PRIu64,
					size, walk->input->name, record->offset);
		walk->stored.pos += part;
		left -= part;
		if (left)
			TRY(byte_stream_feed(walk->input, &walk->stored));
		if (left && !feed_size(&walk->stored))
			return end_in_payload(walk, record);
	}
	record->bytes.data = copy->data;
	record->payload = (struct span){ copy->data + record->bytes.size, size };
	return NULL;
}

struct perch_error *walk_take(struct record_walk *walk, const struct window *window,
			      struct raw_record *record)
{
	struct perf_event_header header =
		record_header_at(window->pos, walk->recording->is_foreign);
	bool is_container =
		header.type == PERF_RECORD_COMPRESSED || header.type == PERF_RECORD_COMPRESSED2;
	uint64_t payload_size;

	*record = (struct raw_record){ .bytes = { window->pos, header.size },
				       .offset = window->offset };
	walk_skip(walk, header.size);
	if (header.type < PERF_RECORD_TOOL_FIRST)
		return NULL;
	payload_size = tool_record_payload_size(record->bytes, walk->recording->is_foreign);
	if (window->is_unpacked && (is_container || payload_size)) {
		end_at_damage(walk, window->offset, "a record is compressed that never should be");
		*record = (struct raw_record){};
		return NULL;
	}
	if (is_container)
		return open_container(walk, header.type, record);
	return payload_size ? take_payload(walk, payload_size, record) : NULL;
}

void walk_release(struct record_walk *walk)
{
	block_drop(walk->input->pool, walk->stored.block);
	block_drop(walk->input->pool, walk->unpacked.block);
	ZSTD_freeDStream(walk->zstd);
	bytes_release(&walk->payload);
}
