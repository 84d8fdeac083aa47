/* output/script/details.h: script's rarer fields: data addresses, weights, registers, branches. */
#pragma once

#include "arch/arch.h"
#include "output/script/frames.h"

struct details {
	struct machine *machine;
	const struct frame_options *frames;
	const struct arch *arch;
	size_t data_source_width; /* the widest so far: later ones are padded to it */
};

#define DETAILS_BEFORE_FRAMES \
	(SHOW(ADDR) | SHOW(DATA_SRC) | SHOW(WEIGHT) | SHOW(INS_LAT) | SHOW(RETIRE_LAT) | \
	 SHOW(CGROUP))
#define DETAILS_AFTER_FRAMES \
	(SHOW(IREGS) | SHOW(UREGS) | BRANCH_FIELDS | SHOW(BPF_OUTPUT) | SHOW(PHYS_ADDR) | \
	 SHOW(DATA_PAGE_SIZE) | SHOW(CODE_PAGE_SIZE))

MUST_USE struct perch_error *details_print_before_frames(struct details *details,
							 struct output *out, field_set fields,
							 const struct resolved_sample *sample);
MUST_USE struct perch_error *details_print_after_frames(const struct details *details,
							struct output *out, field_set fields,
							const struct resolved_sample *sample);
