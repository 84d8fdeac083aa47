/* perch/sampler.h: samples a running process, and hands each sample to a callback. */
#ifndef PERCH_SAMPLER_H
#define PERCH_SAMPLER_H

#include <perch/sample.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perch_sampler; /* one thread at a time, in the process that started it */

struct perch_sampler_opts { /* zero means the default */
	uint64_t size;	    /* sizeof this struct */
	perch_warning_fn *on_warning;
	void *warning_context;
	uint64_t flags;		/* PERCH_WITH_LINES */
	const char *events;	/* as for `perch record -e`; cycles, or else a software clock */
	const char *call_graph; /* as for --call-graph: "fp", "dwarf"...; none */
	uint64_t frequency;	/* samples a second; 4000 */
	uint64_t period;	/* or one sample for this many events */
	uint64_t buffer_size;	/* bytes of the kernel's buffer for each CPU; to suit the events */
};

/*
 * Samples every thread of process @pid, or for 0 of this one, and all that they start from now on.
 * @on_sample runs on a thread of the library, which takes no signals and is not sampled: one
 * call at a time, in time order. @opts may be NULL. On success only, sets *@sampler.
 */
PERCH_MUST_USE struct perch_error *perch_sampler_start(pid_t pid,
						       const struct perch_sampler_opts *opts,
						       perch_sample_fn *on_sample, void *context,
						       struct perch_sampler **sampler);
/*
 * True once sampling is over: all that was sampled has exited, or there was an error. False after
 * @timeout_ms, which is negative for no limit, or when a signal is caught.
 */
bool perch_sampler_wait(struct perch_sampler *sampler, int timeout_ms);
/* Ends sampling, and returns after the last callback, with the warnings and any error. */
PERCH_MUST_USE struct perch_error *perch_sampler_stop(struct perch_sampler *sampler);
/* Stops it if need be, and then discards what the stop would have said. @sampler may be NULL. */
void perch_sampler_close(struct perch_sampler *sampler);

#ifdef __cplusplus
}
#endif
#endif
