/* data/reader.c: from stored bytes, through data/order.h, to batches of parsed records. */
#include "data/reader.h"

#include <inttypes.h>

#include "abi/tool_record.h"
#include "data/framing.h"
#include "data/header_records.h"
#include "data/order.h"
#include "data/parts.h"

enum {
	MAX_LEADING_BYTES = 64 << 20,
	FIRST_PRIVATE_TYPE = 32768, /* simpleperf's and hiperf's own records start here */
};

/* What the user is told of at the end. */
struct reader_losses {
	struct left_out {
		uint64_t count, first_offset;
	} damaged, orphaned, swallowed;
	uint64_t unknown, ambiguous, trace_bytes;
};

struct reader {
	struct batch_buffer batch; /* any record but an ordinary sample is parsed into the first */
	struct order order;
	struct locator locator;
	struct parts parts;
	struct pool *workers;
	struct perch_error *(*catch_up)(void *context);
	void *context;
	struct bytes converted;
	bool keeps_file_order, has_ended, has_warned;
	bool awaits_end_mark;
	const char *path;
	const struct notes *notes;
	struct reader_losses losses;

	/* The records that were applied when opening, until they are handed out. */
	VEC(struct record) leading;
	size_t leading_given;
	struct arena leading_bytes;

	struct recording recording;
};

static bool is_kernel_type(uint32_t type)
{
	return type == PERF_RECORD_SAMPLE || record_type_has_trailer(type);
}

/* Before a stream has events, other numbers are private: one tool used them for its header. */
static bool has_usual_meaning(const struct reader *reader, uint32_t type)
{
	return reader->recording.events.count || type <= PERF_RECORD_FINISHED_ROUND ||
	       type == PERF_RECORD_HEADER_FEATURE;
}

/* Gives the record in the host's order; nothing if it is damaged. */
static struct perch_error *convert(struct reader *reader, uint32_t type, struct span *bytes,
				   struct record *record)
{
	struct bytes *out = &reader->converted;

	out->size = 0;
	if (is_kernel_type(type)) {
		if (record_parse(*bytes, true, &record->event->attr, record))
			record_emit(out, &record->event->attr, record);
	} else if (has_usual_meaning(reader, type)) {
		record->is_still_foreign = !tool_record_convert(*bytes, true, out);
	} else {
		record_convert_header(*bytes, true, out);
		record->is_still_foreign = true;
	}
	*bytes = bytes_span(out);
	return bytes_check(out);
}

static const char *name_of(const struct reader *reader)
{
	return reader->parts.list.items[0]->input.name;
}

static struct perch_error *leave_out(struct reader *reader, struct left_out *kind, uint64_t offset)
{
	kind->first_offset = kind->count++ ? MIN(kind->first_offset, offset) : offset;
	recording_worsen(&reader->recording, RECORDING_DAMAGED);
	return NULL;
}

static bool only_frames_others(uint32_t type)
{
	return type == PERF_RECORD_FINISHED_ROUND || type == PERF_RECORD_COMPRESSED ||
	       type == PERF_RECORD_COMPRESSED2;
}

static struct perch_error *apply(struct reader *reader, const struct record *record)
{
	uint32_t type = record->type;

	if (framing_runtime_parse(record, &(struct span){}))
		return NULL;
	if (reader->catch_up && !only_frames_others(type))
		TRY(reader->catch_up(reader->context));
	/* A round of one file says nothing of the others. */
	if (type == PERF_RECORD_FINISHED_ROUND && reader->parts.list.count == 1)
		order_end_round(&reader->order);
	if (type == PERF_RECORD_AUXTRACE)
		reader->losses.trace_bytes += record->payload.size;
	if (reader->recording.is_stream && framing_promises_end(record))
		reader->awaits_end_mark = true;
	if (framing_is_end(record))
		reader->awaits_end_mark = false;
	reader->losses.unknown += type < FIRST_PRIVATE_TYPE && !record_type_name(type);
	struct perch_error *error = header_record_apply(&reader->recording, record);

	if (error)
		return error_wrap(error, "cannot read %s at byte %" PRIu64, name_of(reader),
				  record->offset);
	if (reader->locator.times.count != reader->recording.events.count)
		TRY(locator_update(&reader->locator, &reader->recording));
	return NULL;
}

/* A record whose size is too large hides the next ones, and nothing else would show it. */
static bool has_swallowed_records(const struct reader *reader, const struct record *record)
{
	return record->sample.rest.size >= RECORD_HEADER_SIZE && !reader->locator.is_ambiguous &&
	       !(record->event->attr.sample_type & ~sample_known_fields());
}

/* Leaves *@is_usable alone if it has to be left out. */
static struct perch_error *parse_into(struct reader *reader, const struct raw_record *raw,
				      struct record *record, bool *is_usable)
{
	struct span bytes = raw->bytes;
	uint32_t type = record_header_at(bytes.data, reader->recording.is_foreign).type;
	bool is_sample = type == PERF_RECORD_SAMPLE;

	record->type = 0; /* so that batch_add_sample() trusts nothing in it */
	record->event = NULL;
	record->payload = raw->payload;
	record->offset = raw->offset;
	record->is_still_foreign = false;
	if (type < PERF_RECORD_TOOL_FIRST) {
		record->event = locator_event(&reader->locator, type, bytes);
		if (!record->event)
			return leave_out(reader, &reader->losses.orphaned, raw->offset);
	}
	if (reader->recording.is_foreign)
		TRY(convert(reader, type, &bytes, record));
	if (!record_parse(bytes, false, record->event ? &record->event->attr : NULL, record))
		return leave_out(reader, &reader->losses.damaged, raw->offset);
	if (is_sample && has_swallowed_records(reader, record))
		TRY(leave_out(reader, &reader->losses.swallowed, raw->offset));
	reader->losses.ambiguous += is_sample && reader->locator.is_ambiguous;
	reader->losses.trace_bytes += record->sample.aux.size;
	*is_usable = true;
	return is_kernel_type(type) ? NULL : apply(reader, record);
}

/* Makes it a batch of its own, unless it has to be left out. */
static NEVER_INLINE struct perch_error *parse(struct reader *reader, const struct raw_record *raw)
{
	bool is_usable = false;

	TRY(parse_into(reader, raw, reader->batch.records, &is_usable));
	reader->batch.count = is_usable;
	return NULL;
}

struct perch_error *reader_parse_sample(struct reader *reader, struct span bytes, uint64_t offset,
					struct record *record, bool *is_usable)
{
	*is_usable = false;
	return parse_into(reader, &(struct raw_record){ .bytes = bytes, .offset = offset }, record,
			  is_usable);
}

static void warn_of_left_out(const struct reader *reader, struct left_out kind, const char *what)
{
	if (kind.count)
		note(reader->notes, NOTE_WARNING,
		     "%s is damaged at byte %" PRIu64 ": %s are left out (%" PRIu64 " in all)",
		     name_of(reader), kind.first_offset, what, kind.count);
}

static void warn_of_losses(const struct reader *reader)
{
	const struct reader_losses *losses = &reader->losses;
	const struct {
		enum note_level level;
		uint64_t count;
		const char *unit, *what;
	} warnings[] = {
		{ NOTE_WARNING, losses->ambiguous, "sample",
		  "does not say which event a sample is of; they may count for the wrong one" },
		{ NOTE_WARNING, losses->trace_bytes, "byte",
		  "holds an AUX trace (Intel PT, CoreSight, SPE), which is not decoded; only "
		  "ordinary samples are shown" },
		{ NOTE_WARNING, reader->order.late, "record",
		  "has records that were stored too late to be put in time order" },
		{ NOTE_INFO, losses->unknown, "record",
		  "has records of types that perch does not know; they are not interpreted" },
	};

	warn_of_left_out(reader, losses->damaged, "records that are too short for their type");
	warn_of_left_out(reader, losses->swallowed,
			 "the ends of samples that are too long for their event");
	warn_of_left_out(reader, losses->orphaned, "samples of events that it does not list");
	for (size_t i = 0; i < COUNT_OF(warnings); i++)
		if (warnings[i].count)
			note(reader->notes, warnings[i].level, "%s %s (%" PRIu64 " %s%s)",
			     name_of(reader), warnings[i].what, warnings[i].count, warnings[i].unit,
			     warnings[i].count == 1 ? "" : "s");
}

static void check_end_mark(struct reader *reader)
{
	const struct record_walk *walk = &reader->parts.list.items[0]->walk;

	/* A walk that stopped early has said why. */
	if (!reader->awaits_end_mark || walk->has_stopped_early)
		return;
	note(reader->notes, NOTE_WARNING,
	     "%s is unfinished: the stream stops at byte %" PRIu64 " without its end mark, so its "
	     "writer was killed, failed or is still running. All records before that are read",
	     name_of(reader), walk_offset(walk));
	recording_worsen(&reader->recording, RECORDING_UNFINISHED);
}

/* Gives the next records to the order or, if the next is not to be sorted, sets *@raw to it. */
static NEVER_INLINE struct perch_error *advance(struct reader *reader, struct raw_record *raw)
{
	struct part *part = parts_next(&reader->parts);
	struct window window;
	size_t queued = 0;

	*raw = (struct raw_record){};
	if (!part) {
		reader->has_ended = true;
		order_end(&reader->order);
		return NULL;
	}
	TRY(walk_look(&part->walk, &window));
	if (!window.pos)
		return NULL;
	if (!reader->keeps_file_order)
		TRY(order_add(&reader->order, &window, &queued));
	if (!queued)
		return walk_take(&part->walk, &window, raw);
	walk_skip(&part->walk, queued);
	part->time_reached = reader->order.last_added;
	return NULL;
}

static struct stored_batch take_stored(struct order *order)
{
	const struct stored_record *first = order->batch + order->batch_given, *next = first;

	while (next < order->batch + order->batch_size && outline_is_sample(&next->outline))
		next++;
	order->batch_given = next - order->batch;
	return (struct stored_batch){ first, next - first };
}

static struct perch_error *fill_batch(struct reader *reader, struct stored_batch *stored)
{
	struct batch_buffer *batch = &reader->batch;
	struct raw_record raw;

	for (batch->count = 0;;) {
		const struct stored_record *next = order_peek(&reader->order);

		if (next && stored && outline_is_sample(&next->outline) && !batch->count &&
		    reader->locator.layout.time) {
			*stored = take_stored(&reader->order);
			return NULL;
		}
		if (next) {
			raw = (struct raw_record){ .bytes = stored_bytes(next),
						   .offset = next->offset };
		} else {
			/* Reading on may reuse the memory that the batch points into. */
			if (batch->count || reader->has_ended)
				return NULL;
			TRY(advance(reader, &raw));
			if (!raw.bytes.size)
				continue;
		}
		bool is_added = !reader->recording.is_foreign && !reader->locator.is_ambiguous &&
				batch_add_sample(batch, &reader->locator, raw.bytes, raw.offset);

		if (unlikely(!is_added) && batch->count)
			return NULL;
		reader->order.batch_given += !!next;
		if (likely(is_added))
			continue;
		TRY(parse(reader, &raw));
		if (batch->count)
			return NULL;
	}
}

struct perch_error *reader_next_stored(struct reader *reader, struct batch *batch,
				       struct stored_batch *stored)
{
	if (stored)
		stored->count = 0;
	if (unlikely(reader->leading_given < reader->leading.count)) {
		*batch = batch_of(&reader->leading.items[reader->leading_given++]);
		return NULL;
	}
	TRY(fill_batch(reader, stored));
	*batch = (struct batch){ reader->batch.records, reader->batch.count };
	if (likely(batch->count || (stored && stored->count)) || reader->has_warned)
		return NULL;
	if (reader->catch_up)
		TRY(reader->catch_up(reader->context));
	reader->has_warned = true;
	check_end_mark(reader);
	warn_of_losses(reader);
	block_pool_release(&reader->parts.pool);
	return NULL;
}

struct perch_error *reader_next(struct reader *reader, struct batch *batch)
{
	return reader_next_stored(reader, batch, NULL);
}

static struct perch_error *keep_span(struct arena *arena, struct span *span)
{
	if (span->size)
		span->data = NEED(arena_copy(arena, span->data, span->size));
	return NULL;
}

static struct perch_error *keep_leading(struct reader *reader, struct record record)
{
	TRY(keep_span(&reader->leading_bytes, &record.bytes));
	TRY(keep_span(&reader->leading_bytes, &record.payload));
	record.rest.data = record.bytes.data + RECORD_HEADER_SIZE;
	return vec_push(&reader->leading, record);
}

/* Whether it may describe the recording, as against being part of what was recorded. */
static bool may_lead(const struct reader *reader, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_FINISHED_ROUND:
	case PERF_RECORD_FINISHED_INIT:
	case PERF_RECORD_AUXTRACE:
	case PERF_RECORD_STAT:
	case PERF_RECORD_STAT_ROUND:
	case PERF_RECORD_COMPRESSED:
	case PERF_RECORD_COMPRESSED2:
		return !reader->recording.events.count;
	default:
		return type >= PERF_RECORD_TOOL_FIRST;
	}
}

static struct perch_error *read_leading(struct reader *reader, struct record_walk *walk)
{
	while (reader->leading_bytes.total_size + reader->leading.count * sizeof(struct record) <
	       MAX_LEADING_BYTES) {
		struct raw_record raw;
		struct window window;

		/* A stream with no event is an error, and needs no warning as well. */
		walk->notes = reader->recording.events.count ? reader->notes : NULL;
		TRY(walk_look(walk, &window));
		if (!window.pos ||
		    !may_lead(reader,
			      record_header_at(window.pos, reader->recording.is_foreign).type))
			break;
		TRY(walk_take(walk, &window, &raw));
		reader->batch.count = 0;
		if (raw.bytes.size)
			TRY(parse(reader, &raw));
		if (reader->batch.count)
			TRY(keep_leading(reader, reader->batch.records[0]));
	}
	walk->notes = reader->notes;
	return NULL;
}

struct perch_error *reader_open(const struct reader_options *options, struct reader **out)
{
	AUTO(reader_release) struct reader *reader = NEED(calloc(1, sizeof(*reader)));
	struct recording *recording = &reader->recording;
	struct part *first;

	reader->path = NEED(arena_strdup(&recording->arena, options->path));
	reader->notes = options->notes;
	reader->order = (struct order){ .locator = &reader->locator, .pool = &reader->parts.pool };
	TRY(parts_open(&reader->parts, options->path, options->notes, recording));
	first = reader->parts.list.items[0];
	TRY(read_leading(reader, &first->walk));
	first->input.before_wait = reader->catch_up = options->catch_up;
	first->input.context = reader->context = options->context;
	if (!recording->events.count)
		return error_new(
			NULL,
			"%s has an unusable header: it describes no event before byte %" PRIu64,
			name_of(reader), walk_offset(&first->walk));
	TRY(locator_update(&reader->locator, recording));
	TRY(header_name_events(recording));
	/* If only samples have times, sorting would part them from the names and maps they need. */
	reader->keeps_file_order = options->in_file_order || !reader->locator.time.in_trailer;
	TRY(pool_new(&reader->workers));
	if (reader->parts.list.count == 1)
		TRY(byte_stream_read_ahead(&first->input, reader->workers,
					   reader->keeps_file_order ? (struct index_layout){}
								    : reader->locator.layout));
	*out = TAKE(reader);
	return NULL;
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	order_release(&reader->order);
	parts_release(&reader->parts);
	pool_release(&reader->workers);
	vec_release(&reader->locator.times);
	bytes_release(&reader->converted);
	vec_release(&reader->leading);
	arena_release(&reader->leading_bytes);
	recording_release(&reader->recording);
	free(reader);
}

struct recording *reader_recording(struct reader *reader)
{
	return &reader->recording;
}

const char *reader_path(const struct reader *reader)
{
	return reader->path;
}

struct reader_tools reader_tools(struct reader *reader)
{
	return (struct reader_tools){ .locator = &reader->locator,
				      .blocks = &reader->parts.pool,
				      .workers = reader->workers };
}

double reader_progress(const struct reader *reader)
{
	return parts_progress(&reader->parts);
}
