/*
 * Keeps the samples that were taken under one function, and merges each process's threads:
 * trim_recording FUNCTION INPUT OUTPUT
 */
#include <perch/reader.h>
#include <stdio.h>
#include <string.h>

static void warn(void *program, const char *text)
{
	fprintf(stderr, "%s: %s\n", (const char *)program, text);
}

static struct perch_error *trim(void *function, struct perch_sample *sample)
{
	const struct perch_frame *const *frames;
	size_t depth;
	uint64_t pid;
	struct perch_error *error = perch_sample_stack(sample, &frames, &depth);

	if (error)
		return error;
	perch_sample_get(sample, PERCH_FIELD_PID, &pid);
	for (size_t i = 0; i < depth; i++)
		if (frames[i]->function && strcmp(frames[i]->function, function) == 0)
			return perch_sample_set(sample, PERCH_FIELD_TID, pid);
	return perch_sample_drop(sample);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	struct perch_reader_opts opts = { .size = sizeof(opts),
					  .on_warning = warn,
					  .warning_context = argv[0] };
	struct perch_reader *reader = NULL;
	struct perch_error *error = perch_reader_open(argv[2], &opts, &reader);

	if (!error)
		error = perch_reader_rewrite(reader, argv[3], trim, argv[1]);
	perch_reader_close(reader);
	if (!error)
		return 0;
	warn(argv[0], perch_error_message(error));
	perch_error_free(error);
	return 1;
}
