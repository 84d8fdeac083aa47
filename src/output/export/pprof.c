/* output/export/pprof.c: the message perftools.profiles.Profile, which pprof reads. */
#include "analysis/export/functions.h"
#include "output/export/entries.h"
#include "output/export/formats.h"
#include "output/export/protobuf.h"

/* The fields of each message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE,

	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER,

	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,

	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE,

	LINE_FUNCTION = 1,
	LINE_NUMBER,

	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4,
};

/* All processes share a frame, so each dso gets a made-up address range of this many bits. */
enum {
	MAPPING_BITS = 40
};

/*
 * Each sample must have a value for every sample type, so a pair of types for each event would make
 * the size quadratic. With more events than this, all but the main one share a pair.
 */
enum {
	MOST_TYPED_EVENTS = 128
};

#define OTHER_EVENTS "other_events"

static bool shares_types(const struct export_samples *samples)
{
	return samples->events.count > MOST_TYPED_EVENTS;
}

struct pprof_mapping {
	const struct dso *dso;
	uint64_t start, limit;
	bool has_lines;
};

struct encoder {
	const struct export_samples *samples;
	struct output *out;
	struct output message, part, text; /* in memory */
	struct export_functions functions;
	struct string_pool texts;
	struct map strings;	    /* by pointer into texts, in the order of the table */
	struct map mapping_numbers; /* by dso */
	VEC(struct pprof_mapping) mappings;
	VEC(uint32_t) locations; /* by site, for one that is the innermost of its frame */
	uint32_t location_count;
};

static void encoder_release(struct encoder *encoder)
{
	output_release(&encoder->message);
	output_release(&encoder->part);
	output_release(&encoder->text);
	export_functions_release(&encoder->functions);
	string_pool_release(&encoder->texts);
	map_release(&encoder->strings);
	map_release(&encoder->mapping_numbers);
	vec_release(&encoder->mappings);
	vec_release(&encoder->locations);
}

/* Fields may come in any order, so a new string goes straight into the profile's table. */
static struct perch_error *put_string(struct encoder *encoder, struct output *message,
				      unsigned field, const char *string)
{
	const char *text = NEED(string_pool_intern(&encoder->texts, string, SIZE_MAX));
	size_t known = encoder->strings.entries.count;
	struct map_entry *entry = NEED(map_entry(&encoder->strings, (uintptr_t)text));

	if (encoder->strings.entries.count > known) {
		export_print_plain(&encoder->text, text);
		protobuf_enclose(encoder->out, PROFILE_STRING, &encoder->text);
	}
	protobuf_number(message, field, entry - encoder->strings.entries.items);
	return NULL;
}

static struct perch_error *put_value_type(struct encoder *encoder, unsigned field, const char *name,
					  bool is_time)
{
	TRY(put_string(encoder, &encoder->message, VALUE_TYPE_NAME, name));
	TRY(put_string(encoder, &encoder->message, VALUE_TYPE_UNIT,
		       is_time ? "nanoseconds" : "count"));
	protobuf_enclose(encoder->out, field, &encoder->message);
	return NULL;
}

/* An event has two values: its samples, and their weight. */
static struct perch_error *put_type_pair(struct encoder *encoder, const char *event, bool is_time)
{
	const char *name = "samples";

	if (encoder->samples->events.count > 1)
		name = NEED(arena_printf(&encoder->texts.arena, "%s_samples", event));
	TRY(put_value_type(encoder, PROFILE_SAMPLE_TYPE, name, false));
	return put_value_type(encoder, PROFILE_SAMPLE_TYPE, event, is_time);
}

static struct perch_error *put_sample_types(struct encoder *encoder)
{
	const struct export_samples *samples = encoder->samples;

	if (!samples->events.count)
		return put_value_type(encoder, PROFILE_SAMPLE_TYPE, "samples", false);
	const struct export_event *shown = &samples->events.items[samples->main_event];

	if (shares_types(samples)) {
		TRY(put_type_pair(encoder, shown->name, shown->is_time));
		TRY(put_type_pair(encoder, OTHER_EVENTS, false));
		TRY(put_string(encoder, encoder->out, PROFILE_COMMENT,
			       "The sample type " OTHER_EVENTS " adds up unlike events; "
			       "pick one with -tagfocus 'event=^NAME$'"));
	} else {
		vec_for_each(event, &samples->events)
			TRY(put_type_pair(encoder, event->name, event->is_time));
	}
	TRY(put_value_type(encoder, PROFILE_PERIOD_TYPE, shown->name, shown->is_time));
	protobuf_number(encoder->out, PROFILE_PERIOD, shown->weight / shown->samples);
	return put_string(encoder, encoder->out, PROFILE_DEFAULT_SAMPLE_TYPE, shown->name);
}

static void put_times(struct encoder *encoder)
{
	const struct export_samples *samples = encoder->samples;
	struct clock_reference clock;

	if (samples->first_time && features_clock(&samples->recording->features, &clock))
		protobuf_number(encoder->out, PROFILE_TIME,
				clock.wall_ns + samples->first_time - clock.clock_ns);
	protobuf_number(encoder->out, PROFILE_DURATION,
			MIN(samples->last_time - samples->first_time, INT64_MAX));
}

static bool is_file(const struct dso *dso)
{
	return dso->key.kind == DSO_FILE || dso->key.kind == DSO_VDSO;
}

static struct perch_error *find_mapping(struct encoder *encoder, const struct dso *dso,
					uint64_t *id)
{
	struct map_entry *entry = NEED(map_entry(&encoder->mapping_numbers, dso->number));

	*id = entry - encoder->mapping_numbers.entries.items + 1;
	if (*id <= encoder->mappings.count)
		return NULL;
	return vec_push(&encoder->mappings,
			(struct pprof_mapping){ .dso = dso, .start = UINT64_MAX });
}

static bool is_program(const struct dso *dso)
{
	return dso && dso->key.kind == DSO_FILE && !strstr(dso->short_name, ".so");
}

/* pprof takes the first mapping for the program: here, the first that the main track was in. */
static struct perch_error *put_program_first(struct encoder *encoder)
{
	const struct export_samples *samples = encoder->samples;
	uint64_t id;

	if (!samples->tracks.count)
		return NULL;
	vec_for_each(entry, &samples->tracks.items[export_main_track(samples)].entries) {
		const struct site_path *path = &samples->sites.paths.items[entry->stack];

		for (size_t i = path->depth; i--;) {
			const struct frame *frame = samples->sites.all.items[path->sites[i]].frame;

			if (is_program(frame->dso))
				return find_mapping(encoder, frame->dso, &id);
		}
	}
	return NULL;
}

static struct perch_error *put_address(struct encoder *encoder, const struct frame *frame)
{
	uint64_t address = frame->offset - (frame->is_return && frame->offset);

	if (frame->dso) {
		uint64_t id;

		TRY(find_mapping(encoder, frame->dso, &id));
		struct pprof_mapping *mapping = &encoder->mappings.items[id - 1];
		uint64_t base = is_file(frame->dso) ? id << MAPPING_BITS : 0;

		address += base;
		mapping->start = base ?: MIN(mapping->start, address);
		mapping->limit = MAX(mapping->limit, address + 1);
		mapping->has_lines |= frame->source.count;
		protobuf_number(&encoder->message, LOCATION_MAPPING, id);
	}
	protobuf_number(&encoder->message, LOCATION_ADDRESS, address);
	return NULL;
}

/* One frame: the sites from @innermost to the first that is not inlined. */
static struct perch_error *put_location(struct encoder *encoder, site_id innermost)
{
	const struct site *sites = encoder->samples->sites.all.items;

	encoder->locations.items[innermost] = ++encoder->location_count;
	protobuf_number(&encoder->message, LOCATION_ID, encoder->location_count);
	TRY(put_address(encoder, sites[innermost].frame));
	for (site_id id = innermost; id == innermost || sites[id - 1].is_inlined; id++) {
		const struct source_location *location = export_location(&sites[id]);

		protobuf_number(&encoder->part, LINE_FUNCTION,
				encoder->functions.of_site.items[id] + 1ULL);
		protobuf_number(&encoder->part, LINE_NUMBER, location ? location->line : 0);
		protobuf_enclose(&encoder->message, LOCATION_LINE, &encoder->part);
	}
	protobuf_enclose(encoder->out, PROFILE_LOCATION, &encoder->message);
	return NULL;
}

static struct perch_error *put_locations(struct encoder *encoder)
{
	const struct sites *sites = &encoder->samples->sites;

	TRY(vec_resize(&encoder->locations, sites->all.count));
	for (site_id id = 0; id < sites->all.count; id++)
		if (encoder->functions.of_site.items[id] != EXPORT_UNUSED &&
		    !(id && sites->all.items[id - 1].is_inlined))
			TRY(put_location(encoder, id));
	return NULL;
}

/* Every mapping claims its functions, so that pprof takes no names from another build. */
static struct perch_error *put_mappings(struct encoder *encoder)
{
	struct output *message = &encoder->message;

	vec_for_each(mapping, &encoder->mappings) {
		char id[BUILD_ID_TEXT_SIZE];

		protobuf_number(message, MAPPING_ID, mapping - encoder->mappings.items + 1);
		protobuf_number(message, MAPPING_START, mapping->start);
		protobuf_number(message, MAPPING_LIMIT, mapping->limit);
		TRY(put_string(encoder, message, MAPPING_FILE, mapping->dso->long_name));
		TRY(put_string(encoder, message, MAPPING_BUILD_ID,
			       build_id_text(&mapping->dso->key.build_id, id)));
		protobuf_number(message, MAPPING_HAS_FUNCTIONS, true);
		protobuf_number(message, MAPPING_HAS_FILES, mapping->has_lines);
		protobuf_number(message, MAPPING_HAS_LINES, mapping->has_lines);
		protobuf_number(message, MAPPING_HAS_INLINES,
				mapping->has_lines && encoder->samples->options.with_inlines);
		protobuf_enclose(encoder->out, PROFILE_MAPPING, message);
	}
	return NULL;
}

static struct perch_error *put_functions(struct encoder *encoder)
{
	struct output *message = &encoder->message;

	vec_for_each(function, &encoder->functions.all) {
		protobuf_number(message, FUNCTION_ID, function - encoder->functions.all.items + 1);
		TRY(put_string(encoder, message, FUNCTION_NAME, function->name));
		TRY(put_string(encoder, message, FUNCTION_FILE, function->file ?: ""));
		protobuf_enclose(encoder->out, PROFILE_FUNCTION, message);
	}
	return NULL;
}

/* With no @text, the label is @number. */
static struct perch_error *put_label(struct encoder *encoder, struct output *labels,
				     const char *key, const char *text, int64_t number)
{
	TRY(put_string(encoder, &encoder->part, LABEL_KEY, key));
	TRY(put_string(encoder, &encoder->part, LABEL_TEXT, text ?: ""));
	protobuf_number(&encoder->part, LABEL_NUMBER, number);
	protobuf_enclose(labels, SAMPLE_LABEL, &encoder->part);
	return output_flush(labels);
}

static struct perch_error *put_samples(struct encoder *encoder, const struct export_track *track)
{
	AUTO(output_release) struct output labels = output_to(OUTPUT_TO_MEMORY);
	const struct export_samples *samples = encoder->samples;
	struct output *message = &encoder->message, *part = &encoder->part;
	size_t pair = track->event, pair_count = samples->events.count;

	if (shares_types(samples)) {
		pair = track->event != samples->main_event;
		pair_count = 2;
		TRY(put_label(encoder, &labels, "event", samples->events.items[track->event].name,
			      0));
	}
	TRY(put_label(encoder, &labels, "comm", track->task->comm, 0));
	TRY(put_label(encoder, &labels, "pid", NULL, track->task->pid));
	TRY(put_label(encoder, &labels, "tid", NULL, track->task->tid));
	vec_for_each(entry, &track->entries) {
		const struct site_path *path = &samples->sites.paths.items[entry->stack];

		export_prefetch_path(samples, track, entry - track->entries.items);
		for (uint32_t i = 0; i < path->depth; i++)
			if (encoder->locations.items[path->sites[i]])
				protobuf_varint(part, encoder->locations.items[path->sites[i]]);
		protobuf_enclose(message, SAMPLE_LOCATIONS, part);
		output_repeat(part, 0, 2 * pair);
		protobuf_varint(part, entry->samples);
		protobuf_varint(part, entry->weight);
		output_repeat(part, 0, 2 * (pair_count - pair - 1));
		protobuf_enclose(message, SAMPLE_VALUES, part);
		output_bytes(message, labels.data, labels.size);
		protobuf_enclose(encoder->out, PROFILE_SAMPLE, message);
	}
	return NULL;
}

struct perch_error *export_pprof(struct output *out, const struct export_samples *samples)
{
	struct output empty = output_to(OUTPUT_TO_MEMORY);
	AUTO(encoder_release)
	struct encoder encoder = {
		.samples = samples, .out = out, .message = empty, .part = empty, .text = empty
	};

	TRY(export_functions_build(&encoder.functions, &samples->sites, FUNCTION_BY_FILE));
	TRY(put_string(&encoder, out, 0, "")); /* must be the table's first */
	TRY(put_sample_types(&encoder));
	put_times(&encoder);
	TRY(put_program_first(&encoder));
	TRY(put_locations(&encoder));
	TRY(put_mappings(&encoder));
	TRY(put_functions(&encoder));
	vec_for_each(track, &samples->tracks)
		TRY(put_samples(&encoder, track));
	return NULL;
}
