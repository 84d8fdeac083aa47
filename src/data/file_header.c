/* data/file_header.c: the header, the events and the feature sections of perf.data. */
#include "data/file_header.h"

#include <inttypes.h>

#include "data/framing.h"

enum {
	MAGIC_SIZE = 8,
	EVENTS_EXTENT_AT = 24,
	DATA_EXTENT_AT = 40,
	SHORTEST_FILE_HEADER = 72, /* before there were features */
	FEATURE_WORDS = FEATURE_LIMIT / 64,
	MAX_EARLY_FEATURES = 64 << 20,
};

struct file_header {
	struct byte_stream *input;
	struct recording *recording;
	uint64_t size, event_size;
	struct extent events, data;
	uint64_t feature_bits[FEATURE_WORDS];
	/* Bytes that sections may still take: they overlap neither each other nor the records. */
	uint64_t budget;
	unsigned listed_features, lost_features;
	uint64_t first_lost_at; /* the file offset of its entry in the table */
	bool is_finished, has_early_features;
	/* Its table points at the early features, as after a full disk. */
	bool lists_early_features;
};

static struct extent get_extent(struct cursor *c)
{
	uint64_t offset = cursor_u64(c);

	return (struct extent){ offset, cursor_u64(c) };
}

static struct cursor over(const struct file_header *header, const struct bytes *bytes)
{
	return cursor_over(bytes->data, bytes->size, header->recording->is_foreign);
}

static bool is_in_file(const struct file_header *header, struct extent section)
{
	uint64_t size = header->input->size;

	return section.offset <= size && section.size <= size - section.offset;
}

static uint64_t after_data_offset(const struct file_header *header)
{
	return header->input->size - MIN(header->data.offset, header->input->size);
}

/* Leaves @bytes empty unless it can be read whole. */
static struct perch_error *read_section(struct file_header *header, struct extent section,
					struct bytes *bytes)
{
	bytes->size = 0;
	if (!is_in_file(header, section) || section.size > header->budget)
		return NULL;
	header->budget -= section.size;
	return byte_stream_read(header->input, section.offset, section.size, bytes);
}

static struct perch_error *unusable(const struct file_header *header, uint64_t offset,
				    const char *why)
{
	return error_new(NULL, "%s has an unusable header at byte %" PRIu64 ": %s",
			 header->input->name, offset, why);
}

static struct perch_error *identify(struct file_header *header, const struct bytes *start)
{
	const char *name = header->input->name;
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
		return unusable(header, start->size, "it is cut short");
	if (is_first_version) /* its magic is the same in both orders, but the size is not */
		is_big_endian = !start->data[MAGIC_SIZE];
	header->recording->is_first_version = is_first_version;
	header->recording->is_foreign = is_big_endian != HOST_IS_BIG_ENDIAN;
	c = over(header, start);
	cursor_take(&c, MAGIC_SIZE, 1);
	header->size = cursor_u64(&c);
	return NULL;
}

static bool has_feature(const struct file_header *header, unsigned feature)
{
	return header->feature_bits[feature / 64] >> feature % 64 & 1;
}

/*
 * The bitmap is an array of the writer's longs. HOSTNAME is always set, so where its bit lands
 * tells their size.
 */
static void get_feature_bits(struct file_header *header, struct cursor *c)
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

static struct perch_error *read_fields(struct file_header *header)
{
	AUTO(bytes_release) struct bytes bytes = {};
	struct cursor c;

	if (header->size < SHORTEST_FILE_HEADER)
		return unusable(header, MAGIC_SIZE, "its size is impossible");
	TRY(byte_stream_read(header->input, 0, FILE_HEADER_SIZE, &bytes));
	c = over(header, &bytes);
	cursor_take(&c, STREAM_HEADER_SIZE, 1);
	header->event_size = cursor_u64(&c);
	header->events = get_extent(&c);
	header->data = get_extent(&c);
	get_extent(&c); /* no longer used */
	if (header->size >= FILE_HEADER_SIZE)
		get_feature_bits(header, &c);
	if (c.overrun)
		return unusable(header, bytes.size, "it is cut short");
	if (header->event_size < PERF_ATTR_SIZE_VER0 + EXTENT_SIZE ||
	    header->event_size > ATTR_MAX_SIZE + EXTENT_SIZE)
		return unusable(header, STREAM_HEADER_SIZE,
				"an event's size is not between 64 and 4096 bytes");
	if (header->events.size < header->event_size)
		return unusable(header, EVENTS_EXTENT_AT, "it lists no events");
	if (header->data.offset < SHORTEST_FILE_HEADER)
		return unusable(header, DATA_EXTENT_AT, "it does not say where the records are");
	return NULL;
}

static struct perch_error *read_event(struct file_header *header, uint64_t offset)
{
	AUTO(bytes_release) struct bytes entry = {};
	AUTO(bytes_release) struct bytes ids = {};
	struct recorded_event *event;
	struct attr attr;

	TRY(read_section(header, (struct extent){ offset, header->event_size }, &entry));
	struct cursor c = over(header, &entry);
	struct cursor fields = cursor_split(&c, header->event_size - EXTENT_SIZE);
	struct extent section = get_extent(&c);

	attr_parse(&fields, &attr);
	if (fields.overrun || c.overrun)
		return unusable(header, offset, "an event is cut off, or its size is impossible");
	TRY(read_section(header, section, &ids));
	if (ids.size != section.size)
		return unusable(header, offset, "an event's ids are not in the file");
	TRY(recording_add_event(header->recording, &attr, NULL, &event));
	for (c = over(header, &ids); cursor_left(&c) >= sizeof(uint64_t);)
		TRY(recording_add_id(header->recording, event, cursor_u64(&c)));
	return NULL;
}

static struct perch_error *read_events(struct file_header *header)
{
	if (!is_in_file(header, header->events))
		return unusable(header, EVENTS_EXTENT_AT, "its list of events is not in the file");
	for (uint64_t at = 0; at + header->event_size <= header->events.size;
	     at += header->event_size)
		TRY(read_event(header, header->events.offset + at));
	return NULL;
}

/* The table of feature sections follows the records. */
static struct perch_error *read_features(struct file_header *header)
{
	AUTO(bytes_release) struct bytes table = {};
	AUTO(bytes_release) struct bytes bytes = {};
	uint64_t offset = header->data.offset + header->data.size;
	struct cursor c;

	TRY(byte_stream_read(header->input, offset, FEATURE_LIMIT * EXTENT_SIZE, &table));
	c = over(header, &table);
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		struct extent section;

		if (!has_feature(header, feature))
			continue;
		section = get_extent(&c);
		TRY(read_section(header, section, &bytes));
		header->lists_early_features |=
			section.size && section.offset < header->data.offset;
		bytes.swap = c.swap;
		if (!c.overrun && bytes.size == section.size)
			TRY(features_take(&header->recording->features, feature, &bytes));
		else if (!header->lost_features++)
			header->first_lost_at = offset + header->listed_features * EXTENT_SIZE;
		header->listed_features++;
	}
	return NULL;
}

/* The size of the records is written last. If it is truly 0, the features' table comes at once. */
static struct perch_error *check_finished(struct file_header *header)
{
	AUTO(bytes_release) struct bytes bytes = {};
	struct extent first;
	struct cursor c;

	TRY(byte_stream_read(header->input, header->data.offset, EXTENT_SIZE, &bytes));
	c = over(header, &bytes);
	first = get_extent(&c);
	header->is_finished = header->data.size ||
			      (first.offset > header->data.offset && is_in_file(header, first));
	return NULL;
}

/* Falls back on the early features: see data/features.h. */
static struct perch_error *recover_features(struct file_header *header, const char **still_lost)
{
	AUTO(bytes_release) struct bytes gap = {};
	struct features *features = &header->recording->features;
	uint64_t start = header->events.offset + header->events.size;

	if (start < header->data.offset)
		TRY(byte_stream_read(header->input, start,
				     MIN(header->data.offset - start, MAX_EARLY_FEATURES), &gap));
	TRY(features_load_early(features, over(header, &gap), &header->has_early_features));
	*still_lost = features_has(features, FEATURE_EVENT_DESC)
			      ? "build ids and other facts that are written last"
			      : "event names, build ids, tracepoint formats and the machine's "
				"description";
	return NULL;
}

static struct perch_error *find_records(struct file_header *header, const struct notes *notes)
{
	struct byte_stream *input = header->input;
	struct extent *data = &header->data;
	uint64_t there = after_data_offset(header);
	const char *lost_facts = NULL;
	bool is_finished = header->is_finished, is_short = !is_finished || data->size > there;

	if (!is_short)
		TRY(read_features(header));
	if (is_short || header->lost_features || header->lists_early_features)
		TRY(recover_features(header, &lost_facts));
	if (!is_finished)
		note(notes, NOTE_WARNING,
		     "%s is unfinished: its recorder was killed or is still running. Every whole "
		     "record is read, but the feature sections at its end are missing (%s)",
		     input->name, lost_facts);
	else if (is_short)
		note(notes, NOTE_WARNING,
		     "%s is cut short at byte %" PRIu64 ": %" PRIu64 " of its %" PRIu64
		     " bytes of records are there. Every whole record is read, but the feature "
		     "sections at its end are lost (%s)",
		     input->name, input->size, there, data->size, lost_facts);
	else if (header->lost_features)
		note(notes, NOTE_WARNING,
		     "%s is cut short or damaged (see byte %" PRIu64 "). Its records are read to "
		     "byte %" PRIu64 ", where its header ends them, but %u of its %u feature "
		     "sections are lost",
		     input->name, header->first_lost_at, data->offset + data->size,
		     header->lost_features, header->listed_features);
	else if (header->has_early_features)
		note(notes, NOTE_WARNING,
		     "%s ends early: its recorder could write no more, as on a full disk. Every "
		     "record that fitted is read, but it lacks %s",
		     input->name, lost_facts);
	*data = (struct extent){ MIN(data->offset, input->size), is_short ? there : data->size };
	if (!is_finished || header->has_early_features)
		recording_worsen(header->recording, RECORDING_UNFINISHED);
	if (is_finished && (is_short || header->lost_features))
		recording_worsen(header->recording, RECORDING_CUT);
	header->recording->data_offset = data->offset;
	header->recording->data_size = data->size;
	byte_stream_select(input, data->offset, data->offset + data->size);
	return NULL;
}

struct perch_error *file_header_read(struct byte_stream *input, const struct notes *notes,
				     struct recording *recording)
{
	AUTO(bytes_release) struct bytes start = {};
	struct file_header header = { .input = input, .recording = recording };

	TRY(byte_stream_read(input, 0, STREAM_HEADER_SIZE, &start));
	TRY(identify(&header, &start));
	recording->modified = input->modified;
	if (header.size == STREAM_HEADER_SIZE) {
		recording->is_stream = true;
		byte_stream_select(input, STREAM_HEADER_SIZE,
				   input->is_file ? MAX(input->size, header.size) : UINT64_MAX);
		return NULL;
	}
	if (!input->is_file)
		TRY(byte_stream_spool(input, bytes_span(&start)));
	TRY(read_fields(&header));
	TRY(check_finished(&header));
	header.budget = input->size - MIN(header.is_finished ? header.data.size : UINT64_MAX,
					  after_data_offset(&header));
	TRY(read_events(&header));
	return find_records(&header, notes);
}
