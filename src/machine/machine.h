/* machine/machine.h: turns records, in time order, into samples with their thread and frames. */
#pragma once

#include "arch/arch.h"
#include "data/reader.h"
#include "machine/frame.h"

struct machine;

/* On a wait, it makes the sample's leaf "[runnable]". */
#define MISC_RUNNABLE PERF_RECORD_MISC_SWITCH_OUT_PREEMPT

/* A thread under one name: a rename makes another. It lasts as long as the profile. */
struct task {
	int32_t pid, tid;
	const char *comm; /* ":TID" if unknown. Equal names are equal pointers. */
	uint32_t number;  /* from 0, as they are met */
};

/* Lasts for the call that it is passed to. */
struct resolved_sample {
	const struct record
		*record; /* the record: its sample has the time, CPU and all other fields */
	const struct recorded_event *event; /* with :S, a record gives one sample for each member */
	uint64_t period;		    /* with :S, the member's delta */
	const struct task *task;
	frame_id leaf; /* at the sampled ip */
	/* The call chain, innermost first, with no context markers; empty if none was recorded. */
	size_t depth;
	const frame_id *frames;
	const uint64_t *addresses;
	bool lacks_callers; /* frame pointers led nowhere from its first user frame */
};

struct machine_sink {
	struct perch_error *(*sample)(void *context, const struct resolved_sample *sample);
	/* Each other record, once it has taken effect; may be NULL. @task is NULL if it has none.
	 */
	struct perch_error *(*record)(void *context, const struct record *record,
				      const struct task *task);
	void *context;
};

/* For a profile that is made only for its frames. It makes no tasks. */
extern const struct machine_sink machine_only_frames;

struct machine_options {
	bool is_live;	      /* its session tells of lost samples */
	bool with_stacks;     /* otherwise every depth is 0, which is much faster */
	bool without_names;   /* no frame will be named, so no symbols are loaded ahead */
	bool merges_unmapped; /* one frame stands for all addresses that are in no code */
	bool marks_cuts;      /* a chain that stops short gets the root frame "[cut: CAUSE]" */
	bool shows_lines;     /* the user asked for them, so their lack is always worth a warning */
	bool loads_lines_ahead; /* frames will be located at the end, so open debug files meanwhile
				 */
	size_t max_stack;	/* 0 for no limit */
	const struct notes *notes;
};

/* What @recording says of where its names are to be found. */
struct symbols_options machine_naming(const struct recording *recording, const struct notes *notes);

/* @recording and @symbols must outlive the profile. */
MUST_USE struct perch_error *machine_new(const struct machine_options *options,
					 const struct recording *recording, struct symbols *symbols,
					 struct machine **machine);
void machine_free(struct machine *machine);
DEFINE_RELEASE(machine_release, struct machine *, machine_free)

MUST_USE struct perch_error *machine_feed(struct machine *machine, const struct record *record,
					  const struct machine_sink *sink);
/* After the last record: hands out the samples that still waited for their user frames. */
MUST_USE struct perch_error *machine_finish(struct machine *machine,
					    const struct machine_sink *sink);

/*
 * In place of machine_feed(), for a sample with a copy of the stack: gives the call chain to store
 * instead, which lasts until the next sample.
 */
MUST_USE struct perch_error *machine_unwind(struct machine *machine, const struct record *record,
					    struct words *callchain);
/* Makes @attr describe samples that have such chains, and no copy. */
void machine_mark_unwound(struct attr *attr, bool keeps_registers);
bool machine_can_unwind(const struct attr *attr);

/* The frame at any other address of the sample's process: a branch's end, a data address. */
MUST_USE struct perch_error *machine_frame_at(struct machine *machine,
					      const struct resolved_sample *sample,
					      uint64_t address, frame_id *id);
/* The same frame, named, for addresses that are too many to keep. */
MUST_USE struct perch_error *machine_peek(struct machine *machine,
					  const struct resolved_sample *sample, uint64_t address,
					  struct frame *named);
/* The dso of the last MMAP record, if that was a process's; otherwise NULL. */
struct dso *machine_last_mapped(const struct machine *machine);
/* The dso of a user MMAP record that is yet to be fed; left alone if that maps no file. */
MUST_USE struct perch_error *machine_file_of(struct machine *machine, const struct record *record,
					     struct dso **dso);
/* The thread's present task, or a nameless one. */
MUST_USE struct perch_error *machine_task(struct machine *machine, int32_t pid, int32_t tid,
					  const struct task **task);
/* The last name of the thread that a task's tid or pid gives; NULL if it had none. */
const char *machine_last_name(const struct machine *machine, int32_t tid);
/* NULL if no CGROUP record gave it. */
const char *machine_cgroup_path(const struct machine *machine, uint64_t id);

size_t machine_task_count(const struct machine *machine);
size_t machine_frame_count(const struct machine *machine);
/* It moves when frames are added. */
const struct frame *machine_frame(const struct machine *machine, frame_id id);
/* After machine_finish(): whether frame pointers pass over the frame's caller, and the mark for
 * that. */
bool machine_gap_above(const struct machine *machine, frame_id id, frame_id *mark);

/* Looks one frame up now, for a view that prints as it goes. */
MUST_USE struct perch_error *machine_name_frame(struct machine *machine, frame_id id,
						enum frame_detail detail);
/* Looks up every frame so far, dsos in parallel. */
MUST_USE struct perch_error *machine_name_frames(struct machine *machine, enum frame_detail detail);

/* Looks up every frame, and puts the answers in the section that machine_naming() reads. */
MUST_USE struct perch_error *machine_store_names(struct machine *machine, enum frame_detail detail,
						 struct features *features);

/* How many samples the kernel dropped. */
uint64_t machine_lost_samples(const struct machine *machine);
/* Warns of no samples, of lost or throttled ones, and of each dso that could not be named. */
void machine_warn(const struct machine *machine);
