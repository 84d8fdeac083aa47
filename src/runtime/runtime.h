/*
 * runtime/runtime.h: what perch needs to know of a language's runtime, to name its frames.
 *
 * Samples get here in time order, some 10 ms after they were taken, or later if the recorder is
 * behind. So whatever is read from the process is newer than the sample, whose own registers and
 * copy of the stack must bear it out. Nothing here pauses, signals or writes to the process.
 */
#pragma once

#include "base/clock.h"
#include "capture/sample_hook.h"
#include "elf/file.h"
#include "machine/runtime_reader.h"
#include "runtime/memory.h"

#define RUNTIMES(X) X(python) X(java) X(node)

/* One file that holds a runtime. It lasts as long as any process that has it. */
struct runtime_binary {
	const struct runtime_type *type;
	struct dso *dso;
	struct elf_file *file;
	struct arena arena;
	void *layout;	     /* type->layout_size bytes, zeroed at first */
	const char *version; /* for messages, as in "CPython 3.12"; type->name at first */
	const char
		*why_not; /* set if its frames cannot be read; with the remedy, if there is one */
};

/* What all runtimes of a session share. */
struct runtime_host {
	const struct notes *notes;
	struct sample_hook *hook;
	struct python_bpf *python_bpf;	      /* once a process has needed it */
	uint64_t clock_offset, offset_expiry; /* for runtime_now() */
	struct page_cache cache;
};

/* One runtime in one process, from its mapping to the process's next exec or its end. */
struct runtime {
	struct runtime_binary *binary;
	struct runtime_host *host;
	uint64_t bias; /* from the binary's addresses to the process's */
	struct target_memory memory;
	bool is_patient; /* begin() sets it if the sample needed no read of the process */
	void *state;	 /* type->state_size bytes, zeroed at first */
};

/* Only study() and describe() are required. */
struct runtime_type {
	const char *name;
	const char *versions; /* those that it reads, with the name */
	enum language language;
	const char *telltale; /* a symbol that only its binary exports */
	/* It stands back in a process that lists its generated code in a map or jitdump. */
	bool yields_to_jit_files;
	size_t layout_size, state_size;
	/* Once for each binary. The process may not have relocated or initialized it yet. */
	struct perch_error *(*study)(struct runtime_binary *binary);
	/* Likewise for each process. Most are never sampled, so leave slow work for begin(). */
	struct perch_error *(*open)(struct runtime *runtime);
	/* The next three are as in struct runtime_reader. *@need is NEEDS_STACK at first. */
	struct perch_error *(*begin)(struct runtime *runtime, const struct record *record,
				     enum runtime_need *need);
	struct perch_error *(*step)(struct runtime *runtime, const struct native_frame *frame,
				    struct unwind_state *state, enum step_result *step,
				    bool *is_own);
	/* Calls runtime_add_frame() for each frame, innermost first. */
	struct perch_error *(*describe)(struct runtime *runtime, struct mixed_stack *stack);
	/* @tid is asleep. Its next sample with no time is of this moment. */
	struct perch_error *(*look)(struct runtime *runtime, int32_t tid);
	void (*close)(struct runtime *runtime); /* even if open() failed */
};

#define DECLARE_RUNTIME(name) extern const struct runtime_type name##_runtime;
RUNTIMES(DECLARE_RUNTIME)

/* The time by the samples' clock, to date a read of the process. */
static inline uint64_t runtime_now(const struct runtime *runtime)
{
	struct runtime_host *host = runtime->host;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now >= host->offset_expiry) {
		sample_hook_clock_offset(host->hook, &host->clock_offset);
		host->offset_expiry = now + NS_PER_SEC;
	}
	return now + host->clock_offset;
}

MUST_USE static inline struct perch_error *runtime_add_frame(const struct runtime *runtime,
							     struct mixed_stack *stack,
							     struct runtime_frame frame)
{
	frame.language = runtime->binary->type->language;
	frame.interpreter = runtime->binary->dso->key.path;
	return vec_push(&stack->frames, frame);
}

/*
 * Says that frames are missing, as callees of the native frame at @position. Views show
 * "[cut: @label]" there, and health counts the stack as cut, with @explanation: "cause; remedy".
 * Position 0 would make it the leaf, so do not use that.
 */
MUST_USE static inline struct perch_error *runtime_add_gap(const struct runtime *runtime,
							   struct mixed_stack *stack,
							   uint32_t position, const char *label,
							   const char *explanation)
{
	return runtime_add_frame(runtime, stack,
				 (struct runtime_frame){ .position = position,
							 .is_gap = true,
							 .function = label,
							 .file = explanation });
}
