/* runtime/python/bpf.h: loads walk.bpf.c, and finds the stack that it sent for each sample. */
#pragma once

#include "abi/sample.h"
#include "base/notes.h"
#include "capture/sample_hook.h"
#include "runtime/python/codes.h"

struct python_bpf;

/* If it cannot run, it follows nothing, and python_bpf_why_not() gives the remedy. */
MUST_USE struct perch_error *python_bpf_new(struct sample_hook *hook, const struct notes *notes,
					    struct python_bpf **bpf);
void python_bpf_free(struct python_bpf *bpf);
DEFINE_RELEASE(python_bpf_release, struct python_bpf *, python_bpf_free)
/* NULL if it runs. */
const char *python_bpf_why_not(const struct python_bpf *bpf);

/* Sets target->serial and ->pids. The code objects that it meets go to @codes. */
MUST_USE struct perch_error *python_bpf_follow(struct python_bpf *bpf, int32_t pid,
					       struct python_target *target,
					       struct python_codes *codes);
void python_bpf_unfollow(struct python_bpf *bpf, int32_t pid, const struct python_target *target);

/* Takes in all that has been sent. It is cheap, and the ring is small, so call it often. */
MUST_USE struct perch_error *python_bpf_drain(struct python_bpf *bpf);
/* That, and forgets the stacks that no sample can claim any more. @bpf may be NULL. */
MUST_USE struct perch_error *python_bpf_begin_round(struct python_bpf *bpf);
/* Samples must come in time order. NULL if none was sent; otherwise good until a drain. */
const struct python_stack *python_bpf_stack(struct python_bpf *bpf,
					    const struct python_target *target,
					    const struct sample *sample);
