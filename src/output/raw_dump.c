#include "output/raw_dump.h"

#include <inttypes.h>

#include "output/record_text.h"

enum {
	BYTES_PER_LINE = 16
};

void raw_dump_line(struct output *out, struct span all, size_t start, size_t per_line)
{
	const uint8_t *bytes = all.data + start;
	size_t size = MIN(all.size - start, per_line);

	for (size_t i = 0; i < size; i++) {
		output_char(out, ' ');
		output_hex(out, bytes[i], 2, '0');
	}
	output_repeat(out, ' ', 3 * (per_line - size) + 2);
	for (size_t i = 0; i < size; i++)
		output_char(out, bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
	output_repeat(out, ' ', per_line - size);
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
		raw_dump_line(out, bytes, at, BYTES_PER_LINE);
	}
	output_char(out, '\n');
}

static void dump_record(struct output *out, const struct source *source,
			const struct record *record)
{
	const struct recording *recording = source->recording;
	const struct attr *attr = &(record->event ?: recording->events.items[0])->attr;
	const struct sample *sample = &record->sample;

	dump_bytes(out, source->path, record);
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

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	struct output *out = ((struct raw_dump *)stage->context)->out;

	batch_for_each(record, batch) {
		dump_record(out, stage->stream->source, record);
		TRY(stage_pass_one(stage, record));
	}
	return out->os_code ? output_flush(out) : NULL;
}

const struct stage_type raw_dump_stage = { .feed = feed };

static void dump_resolved(struct output *out, const struct task *task, const struct frame *leaf)
{
	output_text(out, " ... thread: ");
	output_name(out, task->comm, 0);
	output_printf(out, ":%d\n ...... dso: ", task->tid);
	output_name(out, leaf->dso ? leaf->dso->long_name : "<not found>", 0);
	output_char(out, '\n');
}

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	const struct raw_dump *dump = state;

	resolved_for_each(sample, batch)
		dump_resolved(dump->out, sample->task, machine_frame(dump->machine, sample->leaf));
	return NULL;
}

struct analysis raw_dump_analysis(struct raw_dump *dump)
{
	static const struct analysis_type type = { .add = add };

	return (struct analysis){ .type = &type, .state = dump };
}
