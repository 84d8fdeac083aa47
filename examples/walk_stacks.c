/* Prints each sample with its stack, inlined functions and lines: walk_stacks FILE */
#include <inttypes.h>
#include <perch/reader.h>
#include <stdio.h>

static void warn(void *program, const char *text)
{
	fprintf(stderr, "%s: %s\n", (const char *)program, text);
}

static struct perch_error *print_sample(void *out, struct perch_sample *sample)
{
	const struct perch_frame *const *frames;
	size_t depth;
	uint64_t tid;
	struct perch_error *error = perch_sample_stack(sample, &frames, &depth);

	if (error)
		return error;
	perch_sample_get(sample, PERCH_FIELD_TID, &tid);
	fprintf(out, "%s %" PRIu64 " %s\n", perch_sample_thread_name(sample), tid,
		perch_sample_event(sample));
	for (size_t i = 0; i < depth; i++) {
		const struct perch_frame *frame = frames[i];

		fprintf(out, "\t%s %s:%" PRIu32 "%s\n", frame->function ? frame->function : "?",
			frame->file ? frame->file : "?", frame->line,
			frame->flags & PERCH_FRAME_INLINED ? " (inlined)" : "");
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct perch_reader_opts opts = { .size = sizeof(opts),
					  .on_warning = warn,
					  .warning_context = argv[0],
					  .flags = PERCH_WITH_LINES };
	struct perch_reader *reader = NULL;
	struct perch_error *error =
		perch_reader_open(argc > 1 ? argv[1] : "perf.data", &opts, &reader);

	if (!error)
		error = perch_reader_walk(reader, print_sample, stdout);
	perch_reader_close(reader);
	if (!error)
		return 0;
	warn(argv[0], perch_error_message(error));
	perch_error_free(error);
	return 1;
}
