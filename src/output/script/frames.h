/* output/script/frames.h: a frame as script shows it. Its text is made once, and then copied. */
#pragma once

#include "base/output.h"
#include "machine/filter.h"
#include "output/script/fields.h"

struct frame_options {
	bool without_inlines, full_source_paths, module_paths;
	const char *kernel_path;       /* shown in place of the kernel's name; or NULL */
	struct name_list last_symbols; /* --stop-bt: a stack ends at any of these */
};

/* Whether the frame's offset is one in a file. */
static inline bool frame_is_in_file(const struct frame *frame)
{
	return frame->dso && (frame->dso->key.kind == DSO_FILE || frame->dso->key.kind == DSO_VDSO);
}

/* "name+0x10" or "[unknown]". @frame's symbol has been looked up. */
void frame_print_symbol(struct output *out, const struct frame *frame, bool with_offset);
/* " (/bin/ls)", if @fields has DSO. */
void frame_print_dso(struct output *out, const struct frame *frame, field_set fields,
		     const struct frame_options *options);

#define FRAME_FIELDS (SHOW(SYM) | SHOW(SYMOFF) | SHOW(DSO) | SHOW(DSOFF) | SHOW(SRCLINE))

/* A cache of the text of each frame met so far, for one choice of fields. */
struct frame_texts {
	struct machine *machine;
	const struct frame_options *options;
	field_set fields;    /* of FRAME_FIELDS */
	bool as_stack;	     /* a line for each frame, or else the leaf on the sample's own line */
	struct output store; /* to memory */
	/* Private. */
	VEC(struct frame_text) of_frame;
	VEC(frame_id) wanted, wanted_in_kernel; /* whose texts are still to be made */
};

/* Frames in few bytes, to be printed later. */
struct frame_codes {
	VEC(uint32_t) all;
	VEC(struct frame_wish) wishes; /* for texts that did not exist */
};

/* Appends the frames of @sample. It needs no names, and does not change @texts. */
MUST_USE struct perch_error *frame_texts_encode(struct frame_texts *texts,
						struct frame_codes *codes,
						const struct resolved_sample *sample);
/* Makes each text that @codes need wanted by its frame_texts. */
MUST_USE struct perch_error *frame_codes_want(struct frame_codes *codes);
/* Whether a text is wanted whose symbols are still loading on another thread. */
bool frame_texts_await_kernel(const struct frame_texts *texts);
/* Makes the texts that are wanted; the kernel's only @with_kernel. */
MUST_USE struct perch_error *frame_texts_make(struct frame_texts *texts, bool with_kernel);
/* For a leaf, as there are too many to stay in the cache. @code may be the frame's id. */
void frame_texts_prefetch(const struct frame_texts *texts, uint32_t code, bool with_text);
/* One sample's @count codes, once their texts are made. */
void frame_texts_print(const struct frame_texts *texts, struct output *out, const uint32_t *codes,
		       size_t count);
void frame_texts_release(struct frame_texts *texts);
