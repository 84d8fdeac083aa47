/* The writer, on a disk that fills at every possible byte. */
#include "data/writer.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "data/reader.h"
#include "reading.h"
#include "unit.h"

enum {
	SAMPLES = 600,
	SAMPLES_PER_FLUSH = 70,
	SAMPLE_SIZE = 16,
	ROOM_FOR_TABLE = 2 * 16,
};

static struct perch_error *write_samples(const char *path, uint64_t *data_offset)
{
	AUTO(recording_release) struct recording recording = {};
	AUTO(writer_release) struct writer *writer = NULL;
	struct recorded_event *event;

	TRY(recording_add_event(&recording, &(struct attr){ .sample_type = PERF_SAMPLE_IP },
				"named", &event));
	TRY(features_set_text(&recording.features, FEATURE_HOSTNAME, "host"));
	TRY(writer_open(&(struct writer_options){ .path = path }, &writer));
	TRY(writer_begin(writer, &recording));
	*data_offset = writer_sizes(writer).file;
	for (uint64_t ip = 0; ip < SAMPLES; ip++) {
		struct {
			struct perf_event_header header;
			uint64_t ip;
		} sample = { { PERF_RECORD_SAMPLE, 0, SAMPLE_SIZE }, ip };

		TRY(writer_add(writer, (struct span){ (const uint8_t *)&sample, SAMPLE_SIZE }));
		if (ip % SAMPLES_PER_FLUSH == 0)
			TRY(writer_flush(writer));
	}
	return writer_finish(writer);
}

static struct perch_error *write_within(rlim_t room, const char *path, uint64_t *data_offset)
{
	struct rlimit usual;

	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ room, usual.rlim_max });
	struct perch_error *error = write_samples(path, data_offset);

	setrlimit(RLIMIT_FSIZE, &usual);
	return error;
}

static uint64_t count_samples(const char *path)
{
	AUTO(reader_release) struct reader *reader = NULL;
	struct batch rest = {};

	assert_ok(reader_open(&(struct reader_options){ .path = path }, &reader));
	assert_true(reader_recording(reader)->state <= RECORDING_UNFINISHED);
	for (uint64_t count = 0;; count++) {
		const struct record *record = next_record(reader, &rest);

		if (!record)
			return count;
		assert_int_equal(record->sample.ip, count);
		assert_string_equal(record->event->name, "named");
	}
}

TEST(a_full_disk_leaves_a_finished_file_of_all_that_fits)
{
	uint64_t data_offset = 0;

	signal(SIGXFSZ, SIG_IGN);
	for (rlim_t room = 1024;; room += 7) {
		AUTO(fd_release) int fd = memfd_create("recording", 0);
		char path[32];

		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		AUTO(error_release)
		struct perch_error *error = write_within(room, path, &data_offset);
		uint64_t fitting = (room - data_offset - ROOM_FOR_TABLE) / SAMPLE_SIZE;

		assert_int_equal(count_samples(path), MIN(fitting, SAMPLES));
		if (!error) {
			assert_true(fitting > SAMPLES);
			return;
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_disk_leaves_a_finished_file_of_all_that_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
