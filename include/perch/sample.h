/* perch/sample.h: one sample, live or recorded: its fields and its named stack. */
#ifndef PERCH_SAMPLE_H
#define PERCH_SAMPLE_H

#include <perch/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perch_sample; /* lasts until the callback that got it returns */

/*
 * Gets each sample, and returns NULL to go on. An error ends the work, and comes back to the
 * caller. It must not throw, jump out, or use the reader or sampler that calls it.
 */
typedef struct perch_error *perch_sample_fn(void *context, struct perch_sample *sample);

/* For the flags of a reader or a sampler: stacks have files, lines and inlined functions. */
#define PERCH_WITH_LINES 1U

#define PERCH_FRAME_KERNEL 1U
#define PERCH_FRAME_INLINED 2U /* into the next frame */
#define PERCH_FRAME_CUT 4U     /* no code, but it stands for callers that are missing */

struct perch_frame { /* the library's own; it may grow at the end */
	uint64_t size;
	const char *function; /* demangled; NULL if unknown. With PERCH_FRAME_CUT, the cause */
	const char *object;   /* the mapped file, "[kernel.kallsyms]"...; NULL if there is none */
	const char *file;     /* of the source; NULL if unknown */
	uint64_t offset;      /* in the mapped file; in the kernel or with no object, the address */
	uint32_t line;	      /* 0 if unknown. A caller's is that of its call */
	uint32_t flags;	      /* PERCH_FRAME_* */
};

/* Frames and names last until the reader or sampler is closed. */
const char *perch_sample_event(const struct perch_sample *sample);
const char *perch_sample_thread_name(const struct perch_sample *sample);
/*
 * Names the stack as it was sampled, innermost first; with no call chain it is just the sampled
 * place. The array lasts as long as the sample. Frames of the same place are the same pointer.
 */
PERCH_MUST_USE struct perch_error *perch_sample_stack(struct perch_sample *sample,
						      const struct perch_frame *const **frames,
						      size_t *depth);

enum perch_field {
	PERCH_FIELD_IP = 0,
	PERCH_FIELD_PID = 1,
	PERCH_FIELD_TID = 2,
	PERCH_FIELD_TIME = 3, /* nanoseconds */
	PERCH_FIELD_CPU = 4,
	PERCH_FIELD_PERIOD = 5, /* how many events the sample stands for */
	PERCH_FIELD_ADDRESS = 6,
	PERCH_FIELD_WEIGHT = 7,	    /* where a sample has three, the first */
	PERCH_FIELD_DATA_SOURCE = 8 /* a union perf_mem_data_src */
};

enum perch_data {
	PERCH_DATA_CALLCHAIN = 0, /* uint64_t addresses, with the kernel's PERF_CONTEXT_* marks */
	PERCH_DATA_RAW = 1,	  /* a tracepoint's fields, in the recording's byte order */
	PERCH_DATA_USER_STACK = 2 /* the copy of the stack, from the stack pointer up */
};

/* No field of data is larger. */
#define PERCH_DATA_MAX 65536

/* False, with *@value 0, if the event does not record @field. */
bool perch_sample_get(const struct perch_sample *sample, enum perch_field field, uint64_t *value);
/* Likewise. Sets *@size to the whole size in bytes, and copies no more than @capacity. */
bool perch_sample_get_data(const struct perch_sample *sample, enum perch_data field, void *buffer,
			   size_t capacity, size_t *size);

/*
 * These work within perch_reader_rewrite() only. One that fails changes nothing: the code is
 * ENODATA if the event does not record @field, and ERANGE if the value does not fit.
 */
PERCH_MUST_USE struct perch_error *perch_sample_set(struct perch_sample *sample,
						    enum perch_field field, uint64_t value);
/* Copies @data, and pads it with zeros as the format requires. */
PERCH_MUST_USE struct perch_error *perch_sample_set_data(struct perch_sample *sample,
							 enum perch_data field, const void *data,
							 size_t size);
PERCH_MUST_USE struct perch_error *perch_sample_drop(struct perch_sample *sample);

#ifdef __cplusplus
}
#endif
#endif
