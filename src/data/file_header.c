/* data/file_header.c: the header, the events and the feature sections of perf.data. */
#include "data/file_header.h"

#include <inttypes.h>

#include "data/framing.h"

enum {
	MAGIC_SIZE = 8,
	SHORTEST_FILE_HEADER = 72, /* before there were features */
	FEATURE_WORDS = FEATURE_LIMIT / 64,
	MAX_EARLY_FEATURES = 64 << 20,
};

struct header {
	struct source *source;
	struct recording *recording;
	uint64_t size, event_size;
	struct extent events, data;
	uint64_t feature_bits[FEATURE_WORDS];
	uint64_t budget; /* sections do not overlap, so together they fit in the file */
	bool has_early_features;
	bool lists_early_features; /* in its table, as a file does that a full disk closed off */
};

static struct extent get_section(struct cursor *c)
{
	uint64_t offset = cursor_u64(c);

	return (struct extent){ offset, cursor_u64(c) };
}

static struct cursor over(const struct header *header, const struct bytes *bytes)
{
	return cursor_over(bytes->data, bytes->size, header->recording->is_foreign);
}

static bool is_in_file(const struct header *header, struct extent section)
{
	uint64_t size = header->source->size;

	return section.offset <= size && section.size <= size - section.offset;
}

/* Leaves @bytes empty unless it can be read whole. */
static struct perch_error *read_section(struct header *header, struct extent section,
					struct bytes *bytes)
{
	bytes->size = 0;
	if (!is_in_file(header, section) || section.size > header->budget)
		return NULL;
	header->budget -= section.size;
	return source_read(header->source, section.offset, section.size, bytes);
}

static struct perch_error *unusable(const struct header *header, const char *why)
{
	return error_new(NULL, "%s has an unusable header: %s", header->source->name, why);
}

static struct perch_error *identify(struct header *header, const struct bytes *start)
{
	const char *name = header->source->name;
	size_t compared = MIN(start->size, MAGIC_SIZE);
	bool is_first_version, is_big_endian;
	struct cursor c;

	if (!start->size)
		return error_new("make a recording with 'perch record'", "%s is empty", name);
	is_first_version = memcmp(start->data, "PERFFILE", compared) == 0;
	is_big_endian = memcmp(start->data, "2ELIFREP", compared) == 0;
	if (!is_first_version && !is_big_endian && memcmp(start->data, "PERFILE2", compared) != 0)
		return error_new("make one with 'perch record'", "%s is not a perf.data recording",
				 name);
	if (start->size < STREAM_HEADER_SIZE)
		return unusable(header, "it is cut short");
	if (is_first_version) /* its magic is the same in both orders, but the size is not */
		is_big_endian = !start->data[MAGIC_SIZE];
	header->recording->is_first_version = is_first_version;
	header->recording->is_foreign = is_big_endian != HOST_IS_BIG_ENDIAN;
	c = over(header, start);
	cursor_take(&c, MAGIC_SIZE, 1);
	header->size = cursor_u64(&c);
	return NULL;
}

static bool has_feature(const struct header *header, unsigned feature)
{
	return header->feature_bits[feature / 64] >> feature % 64 & 1;
}

/* The bitmap is made of the writer's longs. The host's name, always there, tells their size. */
static void get_feature_bits(struct header *header, struct cursor *c)
{
	bool is_big_endian = HOST_IS_BIG_ENDIAN != c->swap;

	for (size_t i = 0; i < FEATURE_WORDS; i++)
		header->feature_bits[i] = cursor_u64(c);
	if (!is_big_endian || has_feature(header, FEATURE_HOSTNAME) ||
	    !has_feature(header, FEATURE_HOSTNAME + 32))
		return;
	for (size_t i = 0; i < FEATURE_WORDS; i++)
		header->feature_bits[i] =
			header->feature_bits[i] << 32 | header->feature_bits[i] >> 32;
}

static struct perch_error *read_fields(struct header *header)
{
	AUTO(bytes_release) struct bytes bytes = {};
	struct cursor c;

	if (header->size < SHORTEST_FILE_HEADER)
		return unusable(header, "its size is impossible");
	TRY(source_read(header->source, 0, FILE_HEADER_SIZE, &bytes));
	c = over(header, &bytes);
	cursor_take(&c, STREAM_HEADER_SIZE, 1);
	header->event_size = cursor_u64(&c);
	header->events = get_section(&c);
	header->data = get_section(&c);
	get_section(&c); /* no longer used */
	if (header->size >= FILE_HEADER_SIZE)
		get_feature_bits(header, &c);
	if (c.overrun)
		return unusable(header, "it is cut short");
	if (header->event_size < PERF_ATTR_SIZE_VER0 + EXTENT_SIZE ||
	    header->events.size < header->event_size)
		return unusable(header, "it lists no events");
	if (header->data.offset < SHORTEST_FILE_HEADER)
		return unusable(header, "it does not say where the records are");
	return NULL;
}

static struct perch_error *read_event(struct header *header, struct cursor *c)
{
	AUTO(bytes_release) struct bytes bytes = {};
	struct cursor fields = cursor_split(c, header->event_size - EXTENT_SIZE), ids;
	struct extent section = get_section(c);
	struct recorded_event *event;
	struct attr attr;

	attr_parse(&fields, &attr);
	if (fields.overrun)
		return unusable(header, "an event's size is impossible");
	TRY(read_section(header, section, &bytes));
	if (bytes.size != section.size)
		return unusable(header, "an event's ids are cut off");
	TRY(recording_add_event(header->recording, &attr, NULL, &event));
	for (ids = over(header, &bytes); cursor_left(&ids) >= sizeof(uint64_t);)
		TRY(recording_add_id(header->recording, event, cursor_u64(&ids)));
	return NULL;
}

static struct perch_error *read_events(struct header *header)
{
	AUTO(bytes_release) struct bytes bytes = {};

	TRY(read_section(header, header->events, &bytes));
	if (bytes.size != header->events.size)
		return unusable(header, "its list of events is cut off");
	for (struct cursor c = over(header, &bytes); cursor_left(&c) >= header->event_size;)
		TRY(read_event(header, &c));
	return NULL;
}

/* Their table follows the records. */
static struct perch_error *read_features(struct header *header, unsigned *listed, unsigned *lost)
{
	AUTO(bytes_release) struct bytes table = {};
	AUTO(bytes_release) struct bytes bytes = {};
	struct cursor c;

	TRY(source_read(header->source, header->data.offset + header->data.size,
			FEATURE_LIMIT * EXTENT_SIZE, &table));
	c = over(header, &table);
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		struct extent section;

		if (!has_feature(header, feature))
			continue;
		section = get_section(&c);
		TRY(read_section(header, section, &bytes));
		++*listed;
		header->lists_early_features |=
			section.size && section.offset < header->data.offset;
		if (c.overrun || bytes.size != section.size)
			++*lost;
		else
			TRY(features_set(&header->recording->features, feature, bytes_span(&bytes),
					 c.swap));
	}
	return NULL;
}

/* The size of the records is written last. If it is truly 0, the features' table comes at once. */
static struct perch_error *check_finished(struct header *header, bool *is_finished)
{
	AUTO(bytes_release) struct bytes bytes = {};
	struct extent first;
	struct cursor c;

	TRY(source_read(header->source, header->data.offset, EXTENT_SIZE, &bytes));
	c = over(header, &bytes);
	first = get_section(&c);
	*is_finished = header->data.size ||
		       (first.offset > header->data.offset && is_in_file(header, first));
	return NULL;
}

/* perch keeps a copy of some between the events and the records. */
static struct perch_error *recover_features(struct header *header, const char **still_lost)
{
	AUTO(bytes_release) struct bytes gap = {};
	struct features *features = &header->recording->features;
	uint64_t start = header->events.offset + header->events.size;

	if (start < header->data.offset)
		TRY(source_read(header->source, start,
				MIN(header->data.offset - start, MAX_EARLY_FEATURES), &gap));
	TRY(features_load_early(features, over(header, &gap), &header->has_early_features));
	*still_lost = features_has(features, FEATURE_EVENT_DESC)
			      ? "build ids and other facts that are written last"
			      : "event names, build ids, tracepoint formats and the machine's "
				"description";
	return NULL;
}

static struct perch_error *find_records(struct header *header, const struct notes *notes)
{
	struct source *source = header->source;
	struct extent *data = &header->data;
	uint64_t there = source->size - MIN(data->offset, source->size);
	const char *lost_facts = NULL;
	unsigned listed = 0, lost = 0;
	bool is_finished, is_short;

	TRY(check_finished(header, &is_finished));
	is_short = !is_finished || data->size > there;
	if (!is_short)
		TRY(read_features(header, &listed, &lost));
	if (is_short || lost || header->lists_early_features)
		TRY(recover_features(header, &lost_facts));
	if (!is_finished)
		note(notes, NOTE_WARNING,
		     "%s is unfinished: its recorder was killed or is still running. Every whole "
		     "record is read, but the feature sections at its end are missing (%s)",
		     source->name, lost_facts);
	else if (is_short)
		note(notes, NOTE_WARNING,
		     "%s is cut short: %" PRIu64 " of its %" PRIu64 " bytes of records are there. "
		     "Every whole record is read, but the feature sections at its end are lost "
		     "(%s)",
		     source->name, there, data->size, lost_facts);
	else if (lost)
		note(notes, NOTE_WARNING,
		     "%s is cut short or damaged after its records. All of them are read, but "
		     "%u of its %u feature sections are lost",
		     source->name, lost, listed);
	else if (header->has_early_features)
		note(notes, NOTE_WARNING,
		     "%s ends early: its recorder could write no more, as on a full disk. Every "
		     "record that fitted is read, but it lacks %s",
		     source->name, lost_facts);
	*data = (struct extent){ MIN(data->offset, source->size), is_short ? there : data->size };
	header->recording->is_incomplete = is_short || lost;
	header->recording->data_offset = data->offset;
	header->recording->data_size = data->size;
	source_select(source, data->offset, data->offset + data->size);
	return NULL;
}

struct perch_error *file_header_read(struct source *source, const struct notes *notes,
				     struct recording *recording)
{
	AUTO(bytes_release) struct bytes start = {};
	struct header header = { source, recording };

	TRY(source_read(source, 0, STREAM_HEADER_SIZE, &start));
	TRY(identify(&header, &start));
	if (header.size == STREAM_HEADER_SIZE) {
		recording->is_stream = true;
		source_select(source, STREAM_HEADER_SIZE,
			      source->is_file ? MAX(source->size, header.size) : UINT64_MAX);
		return NULL;
	}
	if (!source->is_file)
		TRY(source_spool(source, bytes_span(&start)));
	header.budget = source->size;
	TRY(read_fields(&header));
	TRY(read_events(&header));
	return find_records(&header, notes);
}
