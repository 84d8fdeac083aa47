/*
 * machine/machine.h: the recorded machine over time.
 *
 * It is fed records in time order. Most of them change its threads and maps; with those it resolves
 * each sample to a task, a frame and a call chain, and hands that to an analysis.
 */
#pragma once

#include "machine/analysis.h"

struct machine;
struct runtime_reader;
struct runtime_stacks;

enum callchain_form {
	CALLCHAIN_NONE,	       /* every depth is 0, which is much faster */
	CALLCHAIN_AS_RECORDED, /* unwound if need be, but not corrected */
	CALLCHAIN_MARKED,      /* skid is undone, and a cut chain gets the root "[cut: CAUSE]" */
	/* As well, a chain that is missing, or lacks the sampled mode's frames, gets the leaf. */
	CALLCHAIN_FROM_LEAF,
};

struct machine_options {
	enum callchain_form callchains;
	size_t max_stack;	       /* frames in a call chain; 0 for no limit */
	struct symbols_options naming; /* the user's choices; what the recording says is added */
	bool is_live;	    /* it is this machine, now. The live source warns of lost samples. */
	bool without_names; /* no frame will be named, so no symbols are loaded ahead */
	bool without_embedded_names; /* those that the recording carries are ignored */
	bool shows_lines; /* the user asked for them, so their lack is always worth a warning */
	bool loads_lines_ahead; /* they will be looked up at the end, so start on that meanwhile */
	bool merges_unmapped;	/* one frame stands for all addresses that are in no code */
	bool with_scheduler;	/* follow context switches: see machine/scheduler.h */
	bool hides_interpreter; /* stacks with a runtime's frames lose those of its own binary */
	bool is_native_only;	/* the frames of runtimes are left out */
	struct runtime_reader *runtimes; /* for a live one; or NULL */
	const struct notes *notes;
};

/* What a recording stores in place of a copy of the stack. */
struct unwound {
	struct words callchain;
	uint32_t runtime_stack; /* live, a node of machine_runtime_stacks() */
};

/* @recording must outlive the machine. */
MUST_USE struct perch_error *machine_new(const struct machine_options *options,
					 const struct recording *recording,
					 struct machine **machine);
void machine_free(struct machine *machine);
DEFINE_RELEASE(machine_release, struct machine *, machine_free)

/* @analysis may be NULL, to gather only the frames that were hit. */
MUST_USE struct perch_error *machine_feed(struct machine *machine, struct batch batch,
					  const struct analysis *analysis);
/* After the last record: hands on the samples that still waited for their user frames. */
MUST_USE struct perch_error *machine_finish(struct machine *machine,
					    const struct analysis *analysis);
/*
 * In place of machine_feed(), for a sample with a copy of the stack, or one for which
 * machine_has_runtime() holds. The result lasts until the next sample.
 */
MUST_USE struct perch_error *machine_unwind(struct machine *machine, const struct record *record,
					    struct unwound *unwound);
bool machine_has_runtime(const struct machine *machine, const struct record *sample);
const struct runtime_stacks *machine_runtime_stacks(const struct machine *machine);
/* Whether @frame is in the binary of a runtime that has named frames. Only once those are met. */
bool machine_is_interpreter(const struct machine *machine, const struct frame *frame);
/* Live: gives @fd, the open file of an MMAP record that is yet to be fed, to its dso. */
MUST_USE struct perch_error *machine_adopt_file(struct machine *machine,
						const struct record *record, int fd);

/* The frame at any other address of @task's process: a branch's end, a data address. */
MUST_USE struct perch_error *machine_frame_at(struct machine *machine, const struct task *task,
					      uint64_t address, frame_id *id);
/* The same frame, named but not kept, for addresses that are too many to keep. */
MUST_USE struct perch_error *machine_peek(struct machine *machine, const struct task *task,
					  uint64_t address, struct frame *named);
/* The last name of a task's tid or pid, good until the next record; NULL if it had none. */
const char *machine_last_name(const struct machine *machine, int32_t tid);
/* NULL if no CGROUP record gave it. */
const char *machine_cgroup_path(const struct machine *machine, uint64_t id);
const struct scheduler *machine_scheduler(const struct machine *machine);

uint64_t machine_sample_count(const struct machine *machine); /* SAMPLE records */
size_t machine_task_count(const struct machine *machine);
size_t machine_dso_count(const struct machine *machine); /* kept only when live */
size_t machine_frame_count(const struct machine *machine);
/* The frame moves when more are added. */
const struct frame *machine_frame(const struct machine *machine, frame_id id);
/*
 * After machine_finish(): whether chains of frame pointers skip this frame's caller. If so, *@mark
 * is the "[cut: CAUSE]" frame to show in its place.
 */
bool machine_gap_above(const struct machine *machine, frame_id id, frame_id *mark);

/* Looks one frame up now, for an output that prints as it goes. */
MUST_USE struct perch_error *machine_name_frame(struct machine *machine, frame_id id,
						enum frame_detail detail);
/* Looks up every frame so far, in parallel. */
MUST_USE struct perch_error *machine_name_frames(struct machine *machine, enum frame_detail detail);
/* The same for @count distinct frames. */
MUST_USE struct perch_error *machine_name_these(struct machine *machine, const frame_id *ids,
						size_t count, enum frame_detail detail);
/* Looks up every frame, and puts the answers in @features, where a later machine finds them. */
MUST_USE struct perch_error *machine_store_names(struct machine *machine, enum frame_detail detail,
						 struct features *features);
