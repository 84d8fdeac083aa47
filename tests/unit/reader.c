/* The reader on streams that are made here with a known order, and on other people's recordings. */
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <zstd.h>

#include "abi/tool_record.h"
#include "base/file.h"
#include "data/reader.h"
#include "reading.h"
#include "unit.h"

enum {
	CPUS = 5,
	SAMPLE_SIZE = 48, /* with an empty call chain */
};

/* The second event's time lies further in. A sample's ip is its place in the file. */
static const struct attr attrs[] = {
#define COMMON (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)
	{ .sample_type = COMMON | PERF_SAMPLE_CPU, .sample_id_all = true },
	{ .sample_type = COMMON | PERF_SAMPLE_TID, .sample_id_all = true },
};

struct stream {
	struct bytes header, records;
	uint64_t samples;
	int fd;
	struct reader *reader;
	struct batch rest;
	struct notes notes;
	unsigned warnings;
	char last_warning[400];
};

static void stream_release(struct stream *s)
{
	reader_close(s->reader);
	fd_release(&s->fd);
	bytes_release(&s->header);
	bytes_release(&s->records);
}

static void put_header(struct bytes *out, uint32_t type, size_t body_size)
{
	bytes_put_u32(out, type);
	bytes_put_u16(out, 0);
	bytes_put_u16(out, RECORD_HEADER_SIZE + body_size);
}

static struct stream new_stream(bool swap)
{
	struct stream s = { { .swap = swap }, { .swap = swap }, .fd = -1 };

	bytes_put(&s.header, swap != HOST_IS_BIG_ENDIAN ? "2ELIFREP" : "PERFILE2", 8);
	bytes_put_u64(&s.header, 16);
	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		put_header(&s.header, PERF_RECORD_HEADER_ATTR, ATTR_SIZE_PORTABLE + 8);
		attr_emit(&s.header, &attrs[i]);
		bytes_put_u64(&s.header, 100 + i);
	}
	return s;
}

static void add_sample(struct stream *s, size_t event, uint64_t time, size_t depth)
{
	static const uint64_t chain[8000];
	struct sample sample = { .ip = s->samples++, .time = time, .id = 100 + event };

	sample.callchain = (struct words){ chain, depth };
	record_emit(&s->records, &attrs[event],
		    &(struct record){ PERF_RECORD_SAMPLE, .sample = sample });
}

/* As a recorder does: each CPU's buffer in turn, up to the present time. Many times are equal. */
static void add_rounds(struct stream *s, uint64_t seed, int rounds, size_t max_depth)
{
	uint64_t now = 1, reached[CPUS] = { 1, 1, 1, 1, 1 };

	while (rounds--) {
		for (size_t cpu = 0; cpu < CPUS; cpu++) {
			now += random_next(&seed) % 20;
			for (; reached[cpu] < now; reached[cpu] += random_next(&seed) % 4)
				add_sample(s, random_next(&seed) % 4 == 0, reached[cpu],
					   random_next(&seed) % (max_depth + 1));
		}
		put_header(&s->records, PERF_RECORD_FINISHED_ROUND, 0);
	}
}

/* In containers of both kinds, which end anywhere in a record. */
static void compress(struct stream *s, uint64_t seed)
{
	struct bytes packed = { .swap = s->records.swap };
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	static uint8_t piece[60000];

	for (size_t done = 0, size; done < s->records.size; done += size) {
		ZSTD_outBuffer out = { piece, sizeof(piece) };
		bool is_second_kind = random_next(&seed) & 1;

		size = 1 + random_next(&seed) % (seed & 1 ? 100 : 50000);
		size = MIN(size, s->records.size - done);
		assert_int_equal(
			ZSTD_compressStream2(zstd, &out,
					     &(ZSTD_inBuffer){ s->records.data + done, size },
					     ZSTD_e_flush),
			0);
		put_header(&packed,
			   is_second_kind ? PERF_RECORD_COMPRESSED2 : PERF_RECORD_COMPRESSED,
			   is_second_kind ? 8 + ROUND_UP(out.pos, 8) : out.pos);
		if (is_second_kind)
			bytes_put_u64(&packed, out.pos);
		bytes_put(&packed, piece, out.pos);
		bytes_put_zeros(&packed, is_second_kind ? -out.pos % 8 : 0);
	}
	ZSTD_freeCCtx(zstd);
	bytes_release(&s->records);
	s->records = packed;
}

static void keep_warning(void *context, enum note_level level UNUSED, const char *text)
{
	struct stream *s = context;

	s->warnings++;
	snprintf(s->last_warning, sizeof(s->last_warning), "%s", text);
}

static void open_stream(struct stream *s, bool in_file_order)
{
	char path[32];

	reader_close(s->reader);
	fd_release(&s->fd);
	s->fd = memfd_create("stream", 0);
	assert_true(fd_write_all(s->fd, s->header.data, s->header.size));
	assert_true(fd_write_all(s->fd, s->records.data, s->records.size));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", s->fd);
	s->notes = (struct notes){ NOTE_WARNING, keep_warning, s };
	s->warnings = 0;
	assert_ok(reader_open(&(struct reader_options){ path, in_file_order, &s->notes },
			      &s->reader));
}

static const struct record *next_of_type(struct stream *s, uint32_t type)
{
	const struct record *record;

	do
		record = next_record(s->reader, &s->rest);
	while (record && record->type != type);
	return record;
}

/* Each must be later than the last in time or else in the file, so none can come twice. */
static uint64_t count_in_order(struct stream *s)
{
	uint64_t count = 0, time = 0, place = 0;

	for (const struct record *record; (record = next_of_type(s, PERF_RECORD_SAMPLE)); count++) {
		const struct sample *sample = &record->sample;

		assert_true(sample->time > time || (sample->time == time && sample->ip > place));
		assert_int_equal(record->event->index, sample->id - 100);
		assert_int_equal(sample->cpu, record->event->index ? -1 : 0);
		time = sample->time;
		place = sample->ip;
	}
	return count;
}

TEST(samples_come_in_time_order_and_equal_times_in_file_order)
{
	for (uint64_t seed = 0; seed < 24; seed++) {
		AUTO(stream_release) struct stream s = new_stream(seed & 1);

		/* The first are large enough to be read ahead, with records across the blocks. */
		add_rounds(&s, seed, seed < 4 ? 4 : 30, seed < 4 ? 8000 : 30);
		if (seed & 2)
			compress(&s, seed);
		open_stream(&s, false);
		assert_int_equal(count_in_order(&s), s.samples);
		assert_int_equal(s.warnings, 0);
	}
}

TEST(file_order_is_kept_when_asked_for)
{
	AUTO(stream_release) struct stream s = new_stream(false);

	add_rounds(&s, 1, 10, 3);
	open_stream(&s, true);
	for (uint64_t place = 0; place < s.samples; place++)
		assert_int_equal(next_of_type(&s, PERF_RECORD_SAMPLE)->sample.ip, place);
	assert_null(next_of_type(&s, PERF_RECORD_SAMPLE));
}

TEST(a_record_that_comes_too_late_is_kept_and_reported)
{
	AUTO(stream_release) struct stream s = new_stream(false);
	uint64_t count = 0;

	add_rounds(&s, 1, 10, 0);
	add_sample(&s, 0, 2, 0);
	open_stream(&s, false);
	while (next_of_type(&s, PERF_RECORD_SAMPLE))
		count++;
	assert_int_equal(count, s.samples);
	assert_int_equal(s.warnings, 1);
	assert_non_null(strstr(s.last_warning, "time order"));
}

TEST(a_stream_cut_at_any_byte_gives_every_whole_record)
{
	AUTO(stream_release) struct stream s = new_stream(false);

	for (uint64_t time = 5; time; time--)
		add_sample(&s, 0, time, 0);
	for (; s.records.size; s.records.size--) {
		open_stream(&s, false);
		assert_int_equal(count_in_order(&s), s.records.size / SAMPLE_SIZE);
		assert_int_equal(s.warnings, s.records.size % SAMPLE_SIZE != 0);
	}
}

TEST(a_file_that_shrinks_while_it_is_read_ends_with_a_warning)
{
	AUTO(stream_release) struct stream s = new_stream(false);

	add_rounds(&s, 1, 6, 8000);
	open_stream(&s, false);
	assert_int_equal(ftruncate(s.fd, 0), 0);
	assert_in_range(count_in_order(&s), 1, s.samples - 1);
	assert_int_equal(s.warnings, 1);
	assert_non_null(strstr(s.last_warning, "cut short"));
}

TEST(closing_early_stops_the_reading_ahead)
{
	AUTO(stream_release) struct stream s = new_stream(false);

	add_rounds(&s, 1, 6, 8000);
	open_stream(&s, false);
	assert_non_null(next_of_type(&s, PERF_RECORD_SAMPLE));
	assert_true(reader_progress(s.reader) < 1);
}

TEST(a_payload_comes_with_its_record_and_one_that_is_cut_ends_the_stream)
{
	AUTO(stream_release) struct stream s = new_stream(true);
	const uint64_t sizes[] = { 1000000, UINT64_MAX };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		put_header(&s.records, PERF_RECORD_AUXTRACE, 40);
		bytes_put_u64(&s.records, sizes[i]);
		bytes_put_zeros(&s.records, 32 + sizes[0]);
		add_sample(&s, 0, 1, 0);
	}
	open_stream(&s, false);
	assert_int_equal(next_of_type(&s, PERF_RECORD_AUXTRACE)->payload.size, sizes[0]);
	assert_int_equal(count_in_order(&s), 1);
	assert_int_equal(s.warnings, 2);
	assert_non_null(strstr(s.last_warning, "not decoded"));
}

static void convert(struct span bytes, bool swap, const struct record *record, struct bytes *out)
{
	const struct attr *attr = record->event ? &record->event->attr : NULL;
	struct record parsed;

	out->size = 0;
	assert_true(record_parse(bytes, swap, attr, &parsed));
	if (record->is_still_foreign)
		record_convert_header(bytes, swap, out);
	else if (!attr && swap != out->swap)
		tool_record_convert(bytes, swap, out);
	else
		record_emit(out, attr, &parsed);
	assert_int_equal(out->size, record->bytes.size);
}

static void assert_records_come_back(const char *path)
{
	AUTO(reader_release) struct reader *reader = NULL;
	AUTO(bytes_release) struct bytes file = {};
	AUTO(bytes_release) struct bytes other = { .swap = true };
	AUTO(bytes_release) struct bytes back = {};
	uint64_t last_offset = 0;
	const struct record *record;
	struct batch rest = {};

	assert_ok(file_read(path, &file));
	assert_ok(reader_open(&(struct reader_options){ path, true }, &reader));
	for (;; last_offset = record->offset) {
		const struct bytes *stored = reader_recording(reader)->is_foreign ? &other : &back;

		record = next_record(reader, &rest);
		if (!record)
			break;
		convert(record->bytes, false, record, &other);
		convert((struct span){ other.data, other.size }, true, record, &back);
		if (memcmp(back.data, record->bytes.data, back.size) != 0 ||
		    /* Unpacked records share their container's offset. */
		    (record->offset > last_offset &&
		     memcmp(stored->data, file.data + record->offset, stored->size) != 0))
			fail_msg("%s: type %u at %zu", path, record->type, (size_t)record->offset);
	}
	assert_true(last_offset > 0);
}

TEST(every_record_of_the_corpus_gives_back_the_same_bytes)
{
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/{corpus,guest-recordings}/*.data",
		 getenv("PERCH_TEST_SHARED") ?: PROJECT_ROOT "/../shared");
	if (glob(pattern, GLOB_BRACE, NULL, &found) != 0) {
		print_message("nothing matches %s\n", pattern);
		skip();
	}
	for (size_t i = 0; i < found.gl_pathc; i++)
		assert_records_come_back(found.gl_pathv[i]);
	globfree(&found);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_come_in_time_order_and_equal_times_in_file_order),
		cmocka_unit_test(file_order_is_kept_when_asked_for),
		cmocka_unit_test(a_record_that_comes_too_late_is_kept_and_reported),
		cmocka_unit_test(a_stream_cut_at_any_byte_gives_every_whole_record),
		cmocka_unit_test(a_file_that_shrinks_while_it_is_read_ends_with_a_warning),
		cmocka_unit_test(closing_early_stops_the_reading_ahead),
		cmocka_unit_test(
			a_payload_comes_with_its_record_and_one_that_is_cut_ends_the_stream),
		cmocka_unit_test(every_record_of_the_corpus_gives_back_the_same_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
