/*
 * capture/sample_hook.h: runs a BPF program at each sample, in the thread that is sampled.
 *
 * Children inherit only the program that an event had when they were forked, and loading a real
 * one takes milliseconds. So events get a stub, which jumps to whatever is set later.
 */
#pragma once

#include "abi/attr.h"
#include "base/error.h"

/* A zeroed one is closed. */
struct sample_hook {
	bool is_open;
	int stub, slot; /* the program, and the array of one that it jumps through */
	int os_code;	/* why it could not be opened */
	bool is_cpu_wide;
	_Atomic bool is_wanted;	      /* a runtime has a use for it */
	_Atomic uint64_t attached_ns; /* by CLOCK_MONOTONIC, since when events have it; or 0 */
	bool has_clock;
	int clock; /* of the samples, if they do not have the kernel's default */
};

/* A refusal is no error: it stays closed. @attr gives the clock. */
void sample_hook_open(struct sample_hook *hook, const struct attr *attr);
/* Does nothing if @hook is NULL, or has no attached_ns. */
void sample_hook_attach(const struct sample_hook *hook, const struct attr *attr, int counter);
/* @program is of BPF_PROG_TYPE_PERF_EVENT, and must return 1, or the sample is dropped. */
MUST_USE struct perch_error *sample_hook_set(const struct sample_hook *hook, int program);
/* The samples' clock less CLOCK_MONOTONIC, which BPF reads. Left alone if it cannot be had. */
void sample_hook_clock_offset(const struct sample_hook *hook, uint64_t *offset_ns);
void sample_hook_release(struct sample_hook *hook);
