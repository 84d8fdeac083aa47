/* abi/attr.h: perf_event_attr as plain fields, whatever its size and byte order on the wire. */
#pragma once

#include "abi/kernel.h"
#include "base/bytes.h"

/* X(name, width in bits): perf_event_attr's word of bit-fields, from its first bit. */
#define ATTR_FLAGS(X) \
	X(disabled, 1) \
	X(inherit, 1) \
	X(pinned, 1) \
	X(exclusive, 1) \
	X(exclude_user, 1) \
	X(exclude_kernel, 1) \
	X(exclude_hv, 1) \
	X(exclude_idle, 1) \
	X(mmap, 1) \
	X(comm, 1) \
	X(freq, 1) \
	X(inherit_stat, 1) \
	X(enable_on_exec, 1) \
	X(task, 1) \
	X(watermark, 1) \
	X(precise_ip, 2) \
	X(mmap_data, 1) \
	X(sample_id_all, 1) \
	X(exclude_host, 1) \
	X(exclude_guest, 1) \
	X(exclude_callchain_kernel, 1) \
	X(exclude_callchain_user, 1) \
	X(mmap2, 1) \
	X(comm_exec, 1) \
	X(use_clockid, 1) \
	X(context_switch, 1) \
	X(write_backward, 1) \
	X(namespaces, 1) \
	X(ksymbol, 1) \
	X(bpf_event, 1) \
	X(aux_output, 1) \
	X(cgroup, 1) \
	X(text_poke, 1) \
	X(build_id, 1) \
	X(inherit_thread, 1) \
	X(remove_on_exec, 1) \
	X(sigtrap, 1) \
	X(defer_callchain, 1) \
	X(defer_output, 1) \
	X(reserved_flags, 24)

/* X(name, bits), in wire order. The word of flags lies between the two lists. */
#define ATTR_FIELDS_BEFORE_FLAGS(X) \
	X(type, 32) \
	X(size, 32) \
	X(config, 64) \
	X(sample_period, 64) /* the frequency, with freq */ \
	X(sample_type, 64) \
	X(read_format, 64)
#define ATTR_FIELDS_AFTER_FLAGS(X) \
	X(wakeup_events, 32) /* bytes, with watermark */ \
	X(bp_type, 32) \
	X(config1, 64) /* a breakpoint's address */ \
	X(config2, 64) /* a breakpoint's length */ \
	X(branch_sample_type, 64) \
	X(sample_regs_user, 64) \
	X(sample_stack_user, 32) \
	X(clockid, 32) \
	X(sample_regs_intr, 64) \
	X(aux_watermark, 32) \
	X(sample_max_stack, 16) \
	X(reserved_2, 16) \
	X(aux_sample_size, 32) \
	X(aux_action, 32) \
	X(sig_data, 64) \
	X(config3, 64) \
	X(config4, 64)

enum {
	ATTR_SIZE_PORTABLE = 128, /* the most that perf 6.1 reads */
	ATTR_MAX_SIZE = 4096,	  /* the kernel takes no more than a page */
	ATTR_HIGHEST_PRECISION = 3,
};

struct attr {
#define ATTR_FIELD(name, bits) uint##bits##_t name;
#define ATTR_FLAG(name, width) uint32_t name : width;
	ATTR_FIELDS_BEFORE_FLAGS(ATTR_FIELD)
	ATTR_FLAGS(ATTR_FLAG)
	ATTR_FIELDS_AFTER_FLAGS(ATTR_FIELD)
#undef ATTR_FIELD
#undef ATTR_FLAG
	/* The bytes of fields newer than perch, unchanged. Points into the parsed bytes. */
	struct span tail;
};

/* Reads one attr, of the size that it states. Check c->overrun. */
void attr_parse(struct cursor *c, struct attr *attr);
/*
 * Writes attr->size bytes or, if that is 0, attr_needed_size(). perf_event_open() takes the result
 * as it is.
 */
void attr_emit(struct bytes *out, const struct attr *attr);
/* ATTR_SIZE_PORTABLE, unless a later field is in use. */
uint32_t attr_needed_size(const struct attr *attr);

/* Calls show() for each field that is not zero, with the name and text that `evlist -v` has. */
void attr_describe(const struct attr *attr,
		   void (*show)(void *context, const char *field, const char *value),
		   void *context);

/* Whether it is cpu-clock or task-clock, which count nanoseconds on a CPU. */
static inline bool attr_is_clock(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Whether it is the dummy event, which only carries records such as MMAP and COMM. */
static inline bool attr_is_dummy(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}
