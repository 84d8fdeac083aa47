/* Reads and rewrites recordings with libperch: CHECK INPUT [OUTPUT]. */
#include <perch/reader.h>

#include "library_check.h"

static unsigned char data[PERCH_DATA_MAX];

static uint64_t field(const struct perch_sample *sample, enum perch_field which)
{
	uint64_t value;

	EXPECT(perch_sample_get(sample, which, &value));
	return value;
}

static void run(char **paths, perch_sample_fn *on_sample)
{
	struct perch_reader_opts opts = { sizeof(opts), print_warning, stderr };
	struct perch_reader *reader;
	long count = 0;

	SUCCEEDS(perch_reader_open(paths[0], &opts, &reader));
	SUCCEEDS(paths[1] ? perch_reader_rewrite(reader, paths[1], on_sample, &count)
			  : perch_reader_walk(reader, on_sample, &count));
	FAILS(perch_reader_walk(reader, on_sample, &count), EALREADY, "open it again");
	perch_reader_close(reader);
}

#define FOR_EACH_SAMPLE(name) \
	static struct perch_error *name##_one(void *count, struct perch_sample *sample); \
	static void name(char **paths) \
	{ \
		run(paths, name##_one); \
	} \
	static struct perch_error *name##_one(void *count UNUSED, struct perch_sample *sample)

FOR_EACH_SAMPLE(list)
{
	printf("%s %" PRIu64 "/%" PRIu64 " %" PRIu64 " %" PRIu64 " %s: %" PRIx64 "\n",
	       perch_sample_thread_name(sample), field(sample, PERCH_FIELD_PID),
	       field(sample, PERCH_FIELD_TID), field(sample, PERCH_FIELD_TIME),
	       field(sample, PERCH_FIELD_PERIOD), perch_sample_event(sample),
	       field(sample, PERCH_FIELD_IP));
	return NULL;
}

/* Sets whatever is there to what it was. */
FOR_EACH_SAMPLE(same)
{
	uint64_t value;
	size_t size;

	for (int i = PERCH_FIELD_IP; i <= PERCH_FIELD_DATA_SOURCE; i++)
		if (i != PERCH_FIELD_PERIOD && perch_sample_get(sample, i, &value))
			SUCCEEDS(perch_sample_set(sample, i, value));
	for (int i = PERCH_DATA_CALLCHAIN; i <= PERCH_DATA_RAW; i++)
		if (perch_sample_get_data(sample, i, data, sizeof(data), &size))
			SUCCEEDS(perch_sample_set_data(sample, i, data, size));
	return NULL;
}

FOR_EACH_SAMPLE(weigh)
{
	FAILS(perch_sample_set(sample, PERCH_FIELD_WEIGHT, 1ULL << 32), ERANGE, "32 bits");
	return perch_sample_set(sample, PERCH_FIELD_WEIGHT, field(sample, PERCH_FIELD_WEIGHT) / 2);
}

FOR_EACH_SAMPLE(halve)
{
	return ++*(long *)count % 2 ? NULL : perch_sample_drop(sample);
}

/* Keeps a chain's mark and its first two addresses. */
FOR_EACH_SAMPLE(change)
{
	uint64_t value = 1;
	size_t size;

	SUCCEEDS(perch_sample_set(sample, PERCH_FIELD_CPU, 77));
	SUCCEEDS(perch_sample_set(sample, PERCH_FIELD_ADDRESS, ++*(long *)count));
	SUCCEEDS(perch_sample_set(sample, PERCH_FIELD_PERIOD, 3));
	EXPECT(perch_sample_get_data(sample, PERCH_DATA_CALLCHAIN, data, 24, &size));
	SUCCEEDS(perch_sample_set_data(sample, PERCH_DATA_CALLCHAIN, data, size < 24 ? size : 24));

	FAILS(perch_sample_set(sample, PERCH_FIELD_CPU, 1ULL << 32), ERANGE, "32 bits");
	FAILS(perch_sample_set(sample, PERCH_FIELD_WEIGHT, 1), ENODATA, "does not record");
	FAILS(perch_sample_set(sample, 1000, 1), ENODATA, "does not record");
	FAILS(perch_sample_set_data(sample, PERCH_DATA_CALLCHAIN, data, 12), ERANGE, "multiple");
	FAILS(perch_sample_set_data(sample, PERCH_DATA_CALLCHAIN, data, 65528), ERANGE, "larger");
	FAILS(perch_sample_set_data(sample, PERCH_DATA_RAW, data, 4), ENODATA, "does not record");
	EXPECT(!perch_sample_get(sample, PERCH_FIELD_WEIGHT, &value) && !value);
	EXPECT(!perch_sample_get_data(sample, 1000, NULL, 0, &size) && !size);
	EXPECT(field(sample, PERCH_FIELD_CPU) == 77);
	return NULL;
}

FOR_EACH_SAMPLE(scrub)
{
	SUCCEEDS(perch_sample_set_data(sample, PERCH_DATA_RAW, "redacted", 8));
	return perch_sample_set_data(sample, PERCH_DATA_USER_STACK, NULL, 0);
}

static struct perch_error *give_up(void *context UNUSED, struct perch_sample *sample UNUSED)
{
	return perch_error_new(ECANCELED, "100% enough");
}

static struct perch_error *go_on(void *context UNUSED, struct perch_sample *sample UNUSED)
{
	return NULL;
}

static void failures(char **paths)
{
	struct perch_reader *reader = NULL;

	FAILS(perch_reader_open("absent", NULL, &reader), ENOENT, "absent");
	EXPECT(!reader);
	SUCCEEDS(perch_reader_open(paths[0], NULL, &reader));
	FAILS(perch_reader_rewrite(reader, paths[1], give_up, NULL), ECANCELED, "100% enough");
	perch_reader_close(reader);
	SUCCEEDS(perch_reader_open(paths[0], NULL, &reader));
	FAILS(perch_reader_rewrite(reader, paths[0], go_on, NULL), 0, "same file");
	perch_reader_close(reader);
}

/* With nobody to hear warnings. Prints the error. */
static void unheard(char **paths)
{
	struct perch_reader *reader = NULL;
	struct perch_error *error = perch_reader_open(paths[0], NULL, &reader);

	if (!error)
		error = perch_reader_walk(reader, go_on, NULL);
	if (error)
		puts(perch_error_message(error));
	perch_error_free(error);
	perch_reader_close(reader);
}

int main(int argc, char **argv)
{
	CHECK(list);
	CHECK(same);
	CHECK(weigh);
	CHECK(halve);
	CHECK(change);
	CHECK(scrub);
	CHECK(failures);
	CHECK(unheard);
	return 2;
}
