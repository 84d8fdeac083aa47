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
	field_set fields; /* of FRAME_FIELDS */
	bool as_stack;	  /* a line for each frame, or else the leaf on the sample's own line */
	/* Private. */
	VEC(struct frame_text) of_frame;
	VEC(char) store;
};

MUST_USE struct perch_error *frame_texts_print(struct frame_texts *texts, struct output *out,
					       const struct resolved_sample *sample);

/* A sample's frames in few bytes, to be printed later. */
typedef VEC(uint32_t) frame_codes;

/*
 * frame_texts_print() in two steps, for held lines: encoding needs no kernel symbols. Whatever was
 * encoded must be printed, in order, before frame_texts_print() is used again.
 */
MUST_USE struct perch_error *frame_texts_encode(struct frame_texts *texts, frame_codes *codes,
						const struct resolved_sample *sample);
MUST_USE struct perch_error *frame_texts_print_codes(struct frame_texts *texts, struct output *out,
						     const uint32_t *codes, size_t count);
void frame_texts_release(struct frame_texts *texts);
