/*
 * What each release of libperch promised. This compiles only while the headers keep the promise.
 * Add a line for whatever is new, and never change or remove one. Layouts are those of 64 bits.
 */
#include <perch/counters.h>
#include <perch/reader.h>
#include <perch/sampler.h>

#define SAME(a, ...) _Static_assert(__builtin_types_compatible_p(__typeof__(a), __VA_ARGS__), #a)
#define FUNCTION(version, name, result, ...) SAME(name, result(__VA_ARGS__))
#define CALLBACK(name, result, ...) SAME(name, result(__VA_ARGS__))
#define CONSTANT(name, value) _Static_assert((name) == (value), #name)
#define MEMBER(tag, offset, name, type) \
	SAME(((struct tag *)0)->name, type); \
	_Static_assert(sizeof(void *) != 8 || offsetof(struct tag, name) == (offset), \
		       #tag "." #name)

typedef struct perch_error *error;
typedef struct perch_counters *counters;
typedef struct perch_reader *reader;
typedef struct perch_sampler *sampler;
typedef struct perch_sample *sample;
typedef const struct perch_sample *seen_sample;

/* clang-format off */
CALLBACK(perch_warning_fn, void, void *, const char *);
FUNCTION(PERCH_1.0, perch_error_message, const char *, const struct perch_error *);
FUNCTION(PERCH_1.0, perch_error_code, int, const struct perch_error *);
FUNCTION(PERCH_1.0, perch_error_free, void, error);
FUNCTION(PERCH_1.0, perch_error_new, error, int, const char *);

FUNCTION(PERCH_1.0, perch_counters_open, error, const char *, const struct perch_counters_opts *, counters *);
FUNCTION(PERCH_1.0, perch_counters_close, void, counters);
FUNCTION(PERCH_1.0, perch_counters_begin, error, counters);
FUNCTION(PERCH_1.0, perch_counters_end, error, counters);
FUNCTION(PERCH_1.0, perch_counters_get, const struct perch_count *, const struct perch_counters *, size_t);

CALLBACK(perch_sample_fn, error, void *, sample);
FUNCTION(PERCH_1.0, perch_sample_event, const char *, seen_sample);
FUNCTION(PERCH_1.0, perch_sample_thread_name, const char *, seen_sample);
FUNCTION(PERCH_1.0, perch_sample_stack, error, sample, const struct perch_frame *const **, size_t *);
FUNCTION(PERCH_1.0, perch_sample_get, bool, seen_sample, enum perch_field, uint64_t *);
FUNCTION(PERCH_1.0, perch_sample_get_data, bool, seen_sample, enum perch_data, void *, size_t, size_t *);
FUNCTION(PERCH_1.0, perch_sample_set, error, sample, enum perch_field, uint64_t);
FUNCTION(PERCH_1.0, perch_sample_set_data, error, sample, enum perch_data, const void *, size_t);
FUNCTION(PERCH_1.0, perch_sample_drop, error, sample);

FUNCTION(PERCH_1.0, perch_reader_open, error, const char *, const struct perch_reader_opts *, reader *);
FUNCTION(PERCH_1.0, perch_reader_close, void, reader);
FUNCTION(PERCH_1.0, perch_reader_walk, error, reader, perch_sample_fn *, void *);
FUNCTION(PERCH_1.0, perch_reader_rewrite, error, reader, const char *, perch_sample_fn *, void *);

FUNCTION(PERCH_1.0, perch_sampler_start, error, int, const struct perch_sampler_opts *, perch_sample_fn *, void *, sampler *);
FUNCTION(PERCH_1.0, perch_sampler_wait, bool, sampler, int);
FUNCTION(PERCH_1.0, perch_sampler_stop, error, sampler);
FUNCTION(PERCH_1.0, perch_sampler_close, void, sampler);
/* clang-format on */

#define OPTIONS(tag) \
	MEMBER(tag, 0, size, uint64_t); \
	MEMBER(tag, 8, on_warning, perch_warning_fn *); \
	MEMBER(tag, 16, warning_context, void *); \
	MEMBER(tag, 24, flags, uint64_t)

OPTIONS(perch_counters_opts);
OPTIONS(perch_reader_opts);
MEMBER(perch_reader_opts, 32, symfs, const char *);
OPTIONS(perch_sampler_opts);
MEMBER(perch_sampler_opts, 32, events, const char *);
MEMBER(perch_sampler_opts, 40, call_graph, const char *);
MEMBER(perch_sampler_opts, 48, frequency, uint64_t);
MEMBER(perch_sampler_opts, 56, period, uint64_t);
MEMBER(perch_sampler_opts, 64, buffer_size, uint64_t);

MEMBER(perch_count, 0, size, uint64_t);
MEMBER(perch_count, 8, name, const char *);
MEMBER(perch_count, 16, value, uint64_t);
MEMBER(perch_count, 24, missed_ns, uint64_t);
MEMBER(perch_count, 32, flags, uint64_t);

MEMBER(perch_frame, 0, size, uint64_t);
MEMBER(perch_frame, 8, function, const char *);
MEMBER(perch_frame, 16, object, const char *);
MEMBER(perch_frame, 24, file, const char *);
MEMBER(perch_frame, 32, offset, uint64_t);
MEMBER(perch_frame, 40, line, uint32_t);
MEMBER(perch_frame, 44, flags, uint32_t);

CONSTANT(PERCH_COUNTERS_INHERIT, 1);
CONSTANT(PERCH_COUNT_DIRECT, 1);
CONSTANT(PERCH_WITH_LINES, 1);
CONSTANT(PERCH_FRAME_KERNEL, 1);
CONSTANT(PERCH_FRAME_INLINED, 2);
CONSTANT(PERCH_FRAME_CUT, 4);
CONSTANT(sizeof(enum perch_field), 4);
CONSTANT(PERCH_FIELD_IP, 0);
CONSTANT(PERCH_FIELD_PID, 1);
CONSTANT(PERCH_FIELD_TID, 2);
CONSTANT(PERCH_FIELD_TIME, 3);
CONSTANT(PERCH_FIELD_CPU, 4);
CONSTANT(PERCH_FIELD_PERIOD, 5);
CONSTANT(PERCH_FIELD_ADDRESS, 6);
CONSTANT(PERCH_FIELD_WEIGHT, 7);
CONSTANT(PERCH_FIELD_DATA_SOURCE, 8);
CONSTANT(sizeof(enum perch_data), 4);
CONSTANT(PERCH_DATA_CALLCHAIN, 0);
CONSTANT(PERCH_DATA_RAW, 1);
CONSTANT(PERCH_DATA_USER_STACK, 2);
CONSTANT(PERCH_DATA_MAX, 65536);
