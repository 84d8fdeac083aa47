/* output/record_counts.c: the count of records by type and by event, and the frame of a dump. */
#include "output/record_counts.h"

#include <inttypes.h>

#include "output/record_text.h"

enum {
	UNKNOWN_TYPE = 128, /* stands for all that have no name */
	BYTES_PER_LINE = 16,
};

struct event_counts {
	uint64_t samples, lost_samples;
};

struct type_counts {
	const struct machine *machine;
	struct output *dump; /* NULL without -D */
	uint64_t total, of_type[UNKNOWN_TYPE + 1];
	VEC(struct event_counts) of_event;
};

static void counts_release(struct type_counts *counts)
{
	vec_release(&counts->of_event);
}

static struct perch_error *count_record(struct type_counts *counts,
					const struct recording *recording,
					const struct record *record)
{
	counts->total++;
	counts->of_type[record_type_name(record->type) ? record->type : UNKNOWN_TYPE]++;
	while (counts->of_event.count < recording->events.count)
		TRY(vec_push(&counts->of_event, (struct event_counts){}));
	if (record->type == PERF_RECORD_LOST_SAMPLES && record->event &&
	    record->event->index < counts->of_event.count)
		counts->of_event.items[record->event->index].lost_samples += record->lost.count;
	return NULL;
}

static void dump_place(struct output *out, const struct task *task, const struct frame *leaf)
{
	output_text(out, " ... thread: ");
	output_name(out, task->comm, 0);
	output_printf(out, ":%d\n ...... dso: ", task->tid);
	output_name(out, leaf->dso ? leaf->dso->long_name : "<not found>", 0);
	output_char(out, '\n');
}

/* A record that reads counters comes here for each one that has moved. */
static struct perch_error *count_sample(void *context, const struct resolved_sample *sample)
{
	struct type_counts *counts = context;

	counts->of_event.items[sample->event->index].samples++;
	if (counts->dump)
		dump_place(counts->dump, sample->task,
			   machine_frame(counts->machine, sample->leaf));
	return NULL;
}

static void print_count(struct output *out, const char *name, uint64_t count)
{
	output_printf(out, "%20s events: %10" PRIu64, name, count);
}

static void print_event(struct output *out, const char *name, const struct event_counts *counts)
{
	if (!counts->samples && !counts->lost_samples)
		return;
	output_name(out, name, 0);
	output_text(out, " stats:\n");
	if (counts->samples) {
		print_count(out, "SAMPLE", counts->samples);
		output_char(out, '\n');
	}
	if (counts->lost_samples) {
		print_count(out, "LOST_SAMPLES", counts->lost_samples);
		output_char(out, '\n');
	}
}

static void print_counts(struct output *out, const struct type_counts *counts,
			 const struct recording *recording)
{
	output_text(out, "\nAggregated stats:\n");
	print_count(out, "TOTAL", counts->total);
	output_char(out, '\n');
	for (uint32_t type = 0; type <= UNKNOWN_TYPE; type++) {
		if (!counts->of_type[type])
			continue;
		print_count(out, record_type_name(type) ?: "UNKNOWN", counts->of_type[type]);
		output_printf(out, "  (%4.1f%%)\n",
			      100.0 * (double)counts->of_type[type] / (double)counts->total);
	}
	for (size_t i = 0; i < counts->of_event.count; i++)
		print_event(out, recording->events.items[i]->name, &counts->of_event.items[i]);
}

static void dump_line(struct output *out, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		output_char(out, ' ');
		output_hex(out, bytes[i], 2, '0');
	}
	output_repeat(out, ' ', 3 * (BYTES_PER_LINE - size) + 2);
	for (size_t i = 0; i < size; i++)
		output_char(out, bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
	output_repeat(out, ' ', BYTES_PER_LINE - size);
	output_char(out, '\n');
}

static void dump_bytes(struct output *out, const char *path, const struct record *record)
{
	struct span bytes = record->bytes;

	output_printf(out, "\n%#" PRIx64 "@", record->offset);
	output_name(out, path, 0);
	output_printf(out, " [%#zx]: event: %" PRIu32 "\n.\n. ... raw event: size %zu bytes\n",
		      bytes.size, record->type, bytes.size);
	for (size_t at = 0; at < bytes.size; at += BYTES_PER_LINE) {
		output_text(out, ".  ");
		output_hex(out, at, 4, '0');
		output_text(out, ": ");
		dump_line(out, bytes.data + at, MIN(bytes.size - at, BYTES_PER_LINE));
	}
	output_char(out, '\n');
}

static void dump_record(struct output *out, struct reader *reader, const struct record *record)
{
	const struct recording *recording = reader_recording(reader);
	const struct attr *attr = &(record->event ?: recording->events.items[0])->attr;
	const struct sample *sample = &record->sample;

	dump_bytes(out, reader_path(reader), record);
	if (record->type != PERF_RECORD_SAMPLE && !attr->sample_id_all) {
		output_text(out, "-1 -1 ");
	} else {
		if (attr->sample_type & PERF_SAMPLE_CPU)
			output_printf(out, "%d ", record->event ? sample->cpu : 0);
		if (attr->sample_type & PERF_SAMPLE_TIME)
			output_printf(out, "%" PRIu64 " ", sample->time);
	}
	output_printf(out, "%#" PRIx64 " [%#zx]: ", record->offset, record->bytes.size);
	record_text_dump(out, record, recording);
}

struct perch_error *record_counts_print(struct output *out, struct reader *reader,
					struct machine *machine, bool dump)
{
	AUTO(counts_release)
	struct type_counts counts = { .machine = machine, .dump = dump ? out : NULL };
	const struct machine_sink sink = { .sample = count_sample, .context = &counts };
	const struct recording *recording = reader_recording(reader);

	while (!out->os_code) {
		const struct record *record;

		TRY(reader_next(reader, &record));
		if (!record)
			break;
		TRY(count_record(&counts, recording, record));
		if (dump)
			dump_record(out, reader, record);
		TRY(machine_feed(machine, record, &sink));
	}
	print_counts(out, &counts, recording);
	return NULL;
}
