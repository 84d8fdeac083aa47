/* stream/stages/write_copy.c: writes the copy in its byte order, and keeps its features true. */
#include <sys/stat.h>

#include "abi/tool_record.h"
#include "base/path.h"
#include "data/framing.h"
#include "data/writer.h"
#include "stream/stages/feature_order.h"
#include "stream/stages/payload_order.h"
#include "stream/stages/rewriting.h"

struct copy_state {
	struct writer *writer;
	bool swap, changes_order;
	bool copies_bytes; /* no field of the kernel's records can have changed */
	bool input_is_folder;
	bool has_seen_attr, is_past_start;
	bool had_feature[FEATURE_LIMIT]; /* the input, when it was opened */
	struct payload_order payloads;
	struct map listed_build_ids; /* by a hash of the path and the id */
	VEC(uint64_t) trace_index;   /* the offset and size of each AUXTRACE record */
	uint64_t first_time, last_time;
};

static struct perch_error *list_build_id(struct copy_state *state,
					 const struct recorded_build_id *entry, bool *is_new)
{
	uint64_t hash = hash_mix(hash_bytes(entry->path, strlen(entry->path)),
				 hash_bytes(entry->id.bytes, BUILD_ID_MAX));
	struct map_entry *listed = NEED(map_entry(&state->listed_build_ids, hash));

	*is_new = !listed->number++;
	return NULL;
}

static struct perch_error *prepare_features(struct stage *stage)
{
	struct features *features = &stage->stream->output.features;
	struct cursor build_ids = features_cursor(features, FEATURE_BUILD_ID);
	struct copy_state *state = stage->state;
	bool is_new;

	for (int feature = 0; feature < FEATURE_LIMIT; feature++)
		state->had_feature[feature] =
			features_has(&stage->stream->input->features, feature);
	for (struct recorded_build_id entry; build_id_entry_parse(&build_ids, &entry);)
		TRY(list_build_id(state, &entry, &is_new));
	features_remove(features, FEATURE_AUXTRACE);
	/* perf 6.1 stops at a feature that it does not know in a stream, and skips it in a file. */
	if (writer_is_stream(state->writer) && rewrite_options_of(stage)->for_old_readers)
		for (int feature = FEATURE_FIRST_UNKNOWN; feature < FEATURE_PERCH; feature++)
			features_remove(features, feature);
	/* perf finds the byte order of a file's list of features by this one. */
	if (!writer_is_stream(state->writer) && (state->swap || state->changes_order) &&
	    !features_has(features, FEATURE_HOSTNAME))
		TRY(features_set_text(features, FEATURE_HOSTNAME, ""));
	return feature_order_set(features, state->swap, stage->stream->notes);
}

static struct perch_error *start(struct stage *stage)
{
	const struct rewrite_options *options = rewrite_options_of(stage);
	struct copy_state *state = stage->state;
	struct stat input;

	if (features_has(&stage->stream->input->features, FEATURE_DIR_FORMAT))
		return error_new("name its directory with -i",
				 "the input is only one file of a recording");
	state->swap = options->byte_order == REWRITE_SAME_ORDER
			      ? stage->stream->input->is_foreign
			      : (options->byte_order == REWRITE_BIG_ENDIAN) != HOST_IS_BIG_ENDIAN;
	state->changes_order = state->swap != stage->stream->input->is_foreign;
	state->copies_bytes =
		!state->swap && !state->changes_order && !rewrite_needs_time_order(options);
	state->input_is_folder = path_status(stage->stream->source->path, STDIN_FILENO, &input) &&
				 S_ISDIR(input.st_mode);
	state->first_time = UINT64_MAX;
	stage->scratch.swap = state->swap;

	struct writer_options writing = { .path = options->output_path,
					  .placement = WRITER_WHEN_WHOLE,
					  .swap = state->swap,
					  .compression_level = options->compression_level,
					  .features_as_given = true,
					  .notes = stage->stream->notes };

	TRY(writer_open(&writing, &state->writer));
	TRY(prepare_features(stage));
	return writer_begin(state->writer, &stage->stream->output);
}

static struct perch_error *write_kernel_record(struct stage *stage, const struct record *record)
{
	struct copy_state *state = stage->state;
	uint64_t time = record->sample.time;

	state->is_past_start = true;
	if (record->type == PERF_RECORD_SAMPLE && time) {
		state->first_time = MIN(state->first_time, time);
		state->last_time = MAX(state->last_time, time);
	}
	if (state->copies_bytes)
		return writer_add(state->writer, record->bytes);
	const struct attr *attr = &stage->stream->output.events.items[record->event->index]->attr;
	struct record copy = *record;

	if (state->changes_order && record->type == PERF_RECORD_SAMPLE)
		TRY(payload_order_swap(&state->payloads, stage->stream->input, &copy));
	if (!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS))
		copy.sample.branches.counters = (struct words){};
	stage->scratch.size = 0;
	record_emit(&stage->scratch, attr, &copy);
	TRY(bytes_check(&stage->scratch));
	return writer_add(state->writer, bytes_span(&stage->scratch));
}

static struct perch_error *refuse_order(uint32_t type)
{
	if (type == PERF_RECORD_AUXTRACE)
		return error_new("keep the byte order",
				 "cannot change the byte order of an AUX trace (AUXTRACE records)");
	return error_new("--compat leaves them out",
			 "cannot change the byte order of records of type %u (%s)", type,
			 record_type_name(type) ?: "unknown");
}

static struct perch_error *write_other_record(struct stage *stage, const struct record *record)
{
	struct copy_state *state = stage->state;
	struct bytes *out = &stage->scratch;
	uint32_t type = record->type;
	bool is_converted = false;

	out->size = 0;
	if (record->is_still_foreign)
		record_convert_header(record->bytes, false, out);
	else
		is_converted = tool_record_convert(record->bytes, false, out);
	if (state->changes_order && (record->payload.size || (!is_converted && record->rest.size)))
		return refuse_order(type);
	TRY(bytes_check(out));

	struct span bytes = state->swap ? bytes_span(out) : record->bytes;

	state->is_past_start |= type == PERF_RECORD_FINISHED_ROUND || type == PERF_RECORD_STAT;
	if (type != PERF_RECORD_AUXTRACE && !record->payload.size && state->is_past_start)
		return writer_add(state->writer, bytes);
	TRY(writer_add_uncompressed(state->writer, bytes, record->payload));
	if (type != PERF_RECORD_AUXTRACE)
		return NULL;
	TRY(vec_push(&state->trace_index,
		     writer_sizes(state->writer).file - record->payload.size - bytes.size));
	return vec_push(&state->trace_index, bytes.size);
}

static struct perch_error *write_build_id(struct stage *stage, const struct record *record)
{
	struct cursor c = cursor_over(record->bytes.data, record->bytes.size, false);
	struct copy_state *state = stage->state;
	struct recorded_build_id entry;
	bool is_new = true;

	if (build_id_entry_parse(&c, &entry)) {
		TRY(list_build_id(state, &entry, &is_new));
		if (is_new)
			TRY(features_add_build_id(&stage->stream->output.features, &entry));
	}
	/* A stream starts with all that were listed by then. */
	return is_new || !writer_is_stream(state->writer) ? write_other_record(stage, record)
							  : NULL;
}

static struct perch_error *take(struct stage *stage, const struct record *record)
{
	struct copy_state *state = stage->state;
	uint32_t type = record->type;

	if (unlikely(stage->stream->input->events.count != stage->stream->output.events.count))
		return error_new(NULL, "cannot rewrite a stream that adds events as it goes");
	if (likely(type == PERF_RECORD_SAMPLE) || record_type_has_trailer(type))
		return write_kernel_record(stage, record);
	state->has_seen_attr |= type == PERF_RECORD_HEADER_ATTR || !stage->stream->input->is_stream;
	/* One tool gave these numbers to its own header. After the attrs, they would be misread. */
	if (!state->has_seen_attr && type > PERF_RECORD_FINISHED_ROUND &&
	    type < PERF_RECORD_HEADER_FEATURE) {
		note(stage->stream->notes, NOTE_WARNING,
		     "a private record of type %u, before the stream's events, is left out", type);
		return NULL;
	}
	switch (type) {
	case PERF_RECORD_HEADER_ATTR:
	case PERF_RECORD_HEADER_FEATURE:
	case PERF_RECORD_HEADER_TRACING_DATA:
		/* The writer has its own way to say these. */
		return stage->stream->input->is_stream ? NULL : write_other_record(stage, record);
	case PERF_RECORD_EVENT_UPDATE:
		if (framing_is_end(record) ||
		    framing_own_section_parse(record, &(enum feature){ 0 }, &(struct span){}))
			return NULL;
		return write_other_record(stage, record);
	case PERF_RECORD_COMPRESSED:
	case PERF_RECORD_COMPRESSED2:
		return NULL;
	case PERF_RECORD_HEADER_BUILD_ID:
		return write_build_id(stage, record);
	case PERF_RECORD_FINISHED_ROUND:
		/* A round of one of the folder's files does not hold for their merger. */
		if (state->input_is_folder)
			return NULL;
		TRY(write_other_record(stage, record));
		return writer_is_stream(state->writer) ? writer_flush(state->writer) : NULL;
	default:
		return write_other_record(stage, record);
	}
}

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	batch_for_each(record, batch)
		TRY(take(stage, record));
	return NULL;
}

static struct perch_error *add_late_features(struct stage *stage)
{
	const struct copy_state *state = stage->state;

	for (int feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (state->had_feature[feature] || feature == FEATURE_BUILD_ID ||
		    !features_has(&stage->stream->input->features, feature))
			continue;
		if (writer_is_stream(state->writer))
			note(stage->stream->notes, NOTE_WARNING,
			     "feature section %d is left out: it came too late for a stream",
			     feature);
		TRY(features_copy(&stage->stream->output.features, &stage->stream->input->features,
				  feature));
	}
	return NULL;
}

static struct perch_error *index_trace(struct stage *stage)
{
	const struct copy_state *state = stage->state;
	struct bytes index = {};

	if (!state->had_feature[FEATURE_AUXTRACE] &&
	    !(stage->stream->input->is_stream && state->trace_index.count))
		return NULL;
	bytes_put_u64(&index, state->trace_index.count / 2);
	vec_for_each(word, &state->trace_index)
		bytes_put_u64(&index, *word);
	return features_take(&stage->stream->output.features, FEATURE_AUXTRACE, &index);
}

static struct perch_error *finish(struct stage *stage)
{
	struct features *features = &stage->stream->output.features;
	struct copy_state *state = stage->state;
	bool times_are_stale =
		stage->stream->input->is_stream || (state->had_feature[FEATURE_SAMPLE_TIME] &&
						    !features_has(features, FEATURE_SAMPLE_TIME));

	TRY(add_late_features(stage));
	/* With no end mark, the next reader in a pipeline learns that the recording stops short. */
	if (writer_is_stream(state->writer) &&
	    (stage->stream->input->state == RECORDING_UNFINISHED ||
	     stage->stream->input->state == RECORDING_CUT))
		return writer_flush(state->writer);
	TRY(index_trace(stage));
	if (times_are_stale && state->last_time)
		TRY(features_set_sample_times(features, state->first_time, state->last_time));
	TRY(feature_order_set(features, state->swap, stage->stream->notes));
	return writer_finish(state->writer);
}

static void release(struct stage *stage)
{
	struct copy_state *state = stage->state;

	writer_release(&state->writer);
	payload_order_release(&state->payloads);
	map_release(&state->listed_build_ids);
	vec_release(&state->trace_index);
}

const struct stage_type write_copy_stage = {
	.state_size = sizeof(struct copy_state),
	.start = start,
	.feed = feed,
	.finish = finish,
	.release = release,
};
