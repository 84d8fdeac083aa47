/*
 * abi/sample.h: a sample, and the sample_id trailer of the other records.
 *
 * Parsing allocates nothing: arrays point into the parsed bytes and keep their byte order. The
 * reader hands out records in the host's order only, so its callers may index them directly.
 */
#pragma once

#include "abi/attr.h"
#include "abi/reading.h"

enum {
	RECORD_HEADER_SIZE = 8,
	RECORD_MAX_SIZE = UINT16_MAX
};

struct branch_stack {
	uint64_t hardware_index;
	bool has_hardware_index;
	size_t count;
	struct words entries; /* see branch_at() */
	struct words counters;
};

struct branch {
	uint64_t from, to;
	bool mispredicted, predicted, in_transaction, aborted;
	uint16_t cycles;
	uint8_t type, speculation, new_type, privilege;
	uint32_t reserved;
};

/* Entry 0 is the most recent branch. */
struct branch branch_at(const struct branch_stack *stack, size_t i);

struct registers {
	uint64_t abi;	      /* PERF_SAMPLE_REGS_ABI_NONE if there are none */
	uint64_t mask;	      /* the attr's */
	struct words values;  /* one for each bit of the mask */
	struct words vectors; /* the SIMD block, counts included */
};

/* False if register @number was not sampled. */
bool registers_get(const struct registers *registers, unsigned number, uint64_t *value);

struct user_stack {
	struct span copy; /* from the stack pointer up */
	uint64_t used;	  /* how much of the copy the kernel filled */
};

/*
 * Fields that the attr does not ask for are zero, except that pid, tid and cpu are -1 and the
 * period is the attr's. IDENTIFIER and ID both fill id.
 */
struct sample {
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time, addr, id, stream_id;
	int32_t cpu;
	uint32_t cpu_reserved;
	uint64_t period;
	struct words callchain;
	/* perch's own last word, which perf passes over: see machine/runtime_stacks.h. 0 for none.
	 */
	uint32_t runtime_stack;
	struct span rest; /* bytes after the last field that we know */
	struct reading reading;
	struct span raw; /* padding included; always in the recording's byte order */
	struct branch_stack branches;
	struct registers user_registers;
	struct user_stack user_stack;
	uint64_t weight; /* with WEIGHT_STRUCT: 32, 16 and 16 bits from the low end */
	uint64_t data_src, transaction;
	struct registers interrupt_registers;
	uint64_t phys_addr, cgroup, data_page_size, code_page_size;
	struct span aux;
};

/* A sample with no fields. @attr may be NULL. */
void sample_clear(const struct attr *attr, struct sample *sample);

/* The body of a SAMPLE record. Emitting is the exact inverse of parsing. Check c->overrun. */
void sample_parse(struct cursor *c, const struct attr *attr, struct sample *sample);
/* A quicker sample_parse(), for a @sample that was last cleared or parsed with the same attr. */
void sample_parse_again(struct cursor *c, const struct attr *attr, struct sample *sample);
/*
 * Most samples are plain: they have only numbers, a call chain and a payload. This gives the bytes
 * that the numbers take, or 0 for any other kind.
 */
size_t sample_plain_size(const struct attr *attr);
/* Quicker still, for a plain one in the host's byte order. False unless it fills @body exactly. */
bool sample_parse_plain(struct span body, uint64_t type, size_t plain_size, struct sample *sample);
void sample_emit(struct bytes *out, const struct attr *attr, const struct sample *sample);
size_t sample_size(const struct attr *attr, const struct sample *sample);
/* The bits of sample_type that sample_parse() understands. */
uint64_t sample_known_fields(void);

/* The trailer of the kernel's other records: empty without sample_id_all. */
void sample_id_parse(struct cursor *c, const struct attr *attr, struct sample *sample);
void sample_id_emit(struct bytes *out, const struct attr *attr, const struct sample *sample);
size_t sample_id_size(const struct attr *attr);
/* The bits of sample_type that a trailer can hold. */
uint64_t sample_trailer_fields(void);

/*
 * The byte offset of the field with the sample_type bit @wanted; 0 if it is absent. Only for PERIOD
 * and the fields before it, which have fixed sizes. In a SAMPLE it counts from the record's start.
 * In a trailer it counts back from the record's end, and so is negative.
 */
int sample_field_offset(const struct attr *attr, uint64_t wanted);
int sample_id_field_offset(const struct attr *attr, uint64_t wanted);
