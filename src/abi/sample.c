/* abi/sample.c: parsing, emitting and sizing of samples and trailers, from one table each. */
#include "abi/sample.h"

#include "abi/bit_fields.h"
#include "abi/wire.h"
#include "base/memory.h"

/* X(sample_type bit, kind, member), in wire order, which is not the order of the bits. */
#define SAMPLE_NUMBERS(X) \
	X(IDENTIFIER, u64, id) \
	X(IP, u64, ip) \
	X(TID, i32, pid) \
	X(TID, i32, tid) \
	X(TIME, u64, time) \
	X(ADDR, u64, addr) \
	X(ID, u64, id) \
	X(STREAM_ID, u64, stream_id) \
	X(CPU, i32, cpu) \
	X(CPU, u32, cpu_reserved) \
	X(PERIOD, u64, period)
#define SAMPLE_FIELDS(X) \
	SAMPLE_NUMBERS(X) \
	X(READ, reading, reading) \
	X(CALLCHAIN, callchain, callchain) \
	X(RAW, raw, raw) \
	X(BRANCH_STACK, branches, branches) \
	X(REGS_USER, user_registers, user_registers) \
	X(STACK_USER, stack, user_stack) \
	X(WEIGHT_TYPE, u64, weight) \
	X(DATA_SRC, u64, data_src) \
	X(TRANSACTION, u64, transaction) \
	X(REGS_INTR, interrupt_registers, interrupt_registers) \
	X(PHYS_ADDR, u64, phys_addr) \
	X(CGROUP, u64, cgroup) \
	X(DATA_PAGE_SIZE, u64, data_page_size) \
	X(CODE_PAGE_SIZE, u64, code_page_size) \
	X(AUX, blob, aux)

#define TRAILER_FIELDS(X) \
	X(TID, i32, pid) \
	X(TID, i32, tid) \
	X(TIME, u64, time) \
	X(ID, u64, id) \
	X(STREAM_ID, u64, stream_id) \
	X(CPU, i32, cpu) \
	X(CPU, u32, cpu_reserved) \
	X(IDENTIFIER, u64, id)

#define OR_BIT(bit, kind, name) | PERF_SAMPLE_##bit

uint64_t sample_known_fields(void)
{
	return 0 SAMPLE_FIELDS(OR_BIT);
}

uint64_t sample_trailer_fields(void)
{
	return 0 TRAILER_FIELDS(OR_BIT);
}

/* X(member, width): the third word of a branch entry. */
#define BRANCH_FLAGS(X) \
	X(mispredicted, 1) \
	X(predicted, 1) \
	X(in_transaction, 1) \
	X(aborted, 1) \
	X(cycles, 16) \
	X(type, 4) \
	X(speculation, 2) \
	X(new_type, 4) \
	X(privilege, 3) \
	X(reserved, 31)

enum {
	WORD = sizeof(uint64_t),
	BRANCH_WORDS = 3,
	REGISTERS_HAVE_VECTORS = 4, /* a bit of the ABI word */
};

/* In the high half of the word that holds a runtime stack. No record's header looks like it. */
#define RUNTIME_STACK_TAG 0xfff3524cULL

static inline void get_rest(struct cursor *c, struct sample *sample)
{
	struct cursor ahead = *c;
	uint64_t word = cursor_left(c) == WORD ? cursor_u64(&ahead) : 0;

	sample->runtime_stack = word >> 32 == RUNTIME_STACK_TAG ? word : 0;
	if (sample->runtime_stack)
		*c = ahead;
	sample->rest = cursor_span(c, cursor_left(c));
}

static size_t size_reading(const struct attr *attr UNUSED, const struct reading *reading)
{
	return reading_size(reading->format, reading->count);
}

static size_t size_callchain(const struct attr *attr UNUSED, const struct words *callchain)
{
	return (1 + callchain->count) * WORD;
}

#define SIZED_BYTES(kind, bits) \
	static inline void get_##kind(struct cursor *c, const struct attr *attr UNUSED, \
				      struct span *span) \
	{ \
		*span = cursor_span(c, cursor_u##bits(c)); \
	} \
	static void put_##kind(struct bytes *out, const struct attr *attr UNUSED, \
			       const struct span *span) \
	{ \
		bytes_put_u##bits(out, span->size); \
		bytes_put(out, span->data, span->size); \
	} \
	static size_t size_##kind(const struct attr *attr UNUSED, const struct span *span) \
	{ \
		return (bits) / 8 + span->size; \
	}
SIZED_BYTES(raw, 32)
SIZED_BYTES(blob, 64)

struct branch branch_at(const struct branch_stack *stack, size_t i)
{
	const struct words *entries = &stack->entries;
	struct bit_fields flags = { .word = words_at(entries, i * BRANCH_WORDS + 2),
				    .from_top = HOST_IS_BIG_ENDIAN != entries->swapped };
	struct branch branch = { .from = words_at(entries, i * BRANCH_WORDS),
				 .to = words_at(entries, i * BRANCH_WORDS + 1) };

#define GET_FLAG(member, width) branch.member = bit_fields_get(&flags, width);
	BRANCH_FLAGS(GET_FLAG)
	return branch;
}

static void put_branch(struct bytes *out, struct branch branch)
{
	struct bit_fields flags = { .from_top = HOST_IS_BIG_ENDIAN != out->swap };

#define PUT_FLAG(member, width) bit_fields_put(&flags, width, branch.member);
	BRANCH_FLAGS(PUT_FLAG)
	bytes_put_u64(out, branch.from);
	bytes_put_u64(out, branch.to);
	bytes_put_u64(out, flags.word);
}

static void get_branches(struct cursor *c, const struct attr *attr, struct branch_stack *stack)
{
	uint64_t count = cursor_u64(c);
	bool has_counters = attr->branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS;

	stack->has_hardware_index = attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
	stack->hardware_index = stack->has_hardware_index ? cursor_u64(c) : 0;
	stack->entries = words_take(c, count, BRANCH_WORDS);
	stack->count = stack->entries.count / BRANCH_WORDS;
	stack->counters = words_take(c, has_counters ? count : 0, 1);
}

static void put_branches(struct bytes *out, const struct attr *attr UNUSED,
			 const struct branch_stack *stack)
{
	bytes_put_u64(out, stack->count);
	if (stack->has_hardware_index)
		bytes_put_u64(out, stack->hardware_index);
	for (size_t i = 0; i < stack->count; i++)
		put_branch(out, branch_at(stack, i));
	words_put(out, &stack->counters);
}

static size_t size_branches(const struct attr *attr UNUSED, const struct branch_stack *stack)
{
	return (1 + stack->has_hardware_index + stack->entries.count + stack->counters.count) *
	       WORD;
}

/* The number and width in words of vector registers, the same of predicates, then all of them. */
static struct words take_vectors(struct cursor *c)
{
	struct cursor counts = *c;
	uint64_t words = 4;

	for (int kind = 0; kind < 2; kind++) {
		uint64_t count = cursor_u64(&counts), width = cursor_u64(&counts);

		if (count > UINT16_MAX || width > UINT16_MAX)
			cursor_fail(c);
		words += count * width;
	}
	return words_take(c, words, 1);
}

static void get_registers(struct cursor *c, uint64_t mask, struct registers *registers)
{
	*registers = (struct registers){ .abi = cursor_u64(c), .mask = mask };
	if (registers->abi != PERF_SAMPLE_REGS_ABI_NONE)
		registers->values = words_take(c, __builtin_popcountll(mask), 1);
	if (registers->abi & REGISTERS_HAVE_VECTORS)
		registers->vectors = take_vectors(c);
}

#define REGISTERS(kind, mask) \
	static void get_##kind(struct cursor *c, const struct attr *attr, \
			       struct registers *registers) \
	{ \
		get_registers(c, attr->mask, registers); \
	} \
	static void put_##kind(struct bytes *out, const struct attr *attr UNUSED, \
			       const struct registers *registers) \
	{ \
		bytes_put_u64(out, registers->abi); \
		words_put(out, &registers->values); \
		words_put(out, &registers->vectors); \
	} \
	static size_t size_##kind(const struct attr *attr UNUSED, \
				  const struct registers *registers) \
	{ \
		return (1 + registers->values.count + registers->vectors.count) * WORD; \
	}
REGISTERS(user_registers, sample_regs_user)
REGISTERS(interrupt_registers, sample_regs_intr)

bool registers_get(const struct registers *registers, unsigned number, uint64_t *value)
{
	size_t position;

	if (number >= 64 || !(registers->mask >> number & 1))
		return false;
	position = __builtin_popcountll(registers->mask & ((1ULL << number) - 1));
	if (position >= registers->values.count)
		return false;
	*value = words_at(&registers->values, position);
	return true;
}

static void get_stack(struct cursor *c, const struct attr *attr, struct user_stack *stack)
{
	get_blob(c, attr, &stack->copy);
	stack->used = stack->copy.size ? cursor_u64(c) : 0;
	if (stack->used > stack->copy.size)
		cursor_fail(c);
}

static void put_stack(struct bytes *out, const struct attr *attr, const struct user_stack *stack)
{
	put_blob(out, attr, &stack->copy);
	if (stack->copy.size)
		bytes_put_u64(out, stack->used);
}

static size_t size_stack(const struct attr *attr, const struct user_stack *stack)
{
	return size_blob(attr, &stack->copy) + (stack->copy.size ? WORD : 0);
}

#define GET(bit, kind, member) \
	if (type & PERF_SAMPLE_##bit) \
		get_##kind(c, attr, &sample->member);
#define PUT(bit, kind, member) \
	if (type & PERF_SAMPLE_##bit) \
		put_##kind(out, attr, &sample->member);
#define PLUS_SIZE(bit, kind, member) \
	+(type & PERF_SAMPLE_##bit ? size_##kind(attr, &sample->member) : 0)

void sample_clear(const struct attr *attr, struct sample *sample)
{
	memory_clear(sample, sizeof(*sample));
	sample->pid = sample->tid = sample->cpu = -1;
	sample->period = attr ? attr->sample_period : 0;
}

static void get_fields(struct cursor *c, const struct attr *attr, struct sample *sample)
{
	uint64_t type = attr->sample_type;

	SAMPLE_FIELDS(GET)
	get_rest(c, sample);
}

static bool fits_exactly(const struct cursor *c, const struct sample *sample)
{
	return !c->overrun && !sample->rest.size;
}

/* When the PMU gave no branch stack, the kernel leaves out its index too: only the size tells. */
static void retry_without_index(struct cursor *c, struct cursor start, const struct attr *attr,
				struct sample *sample)
{
	struct attr plain = *attr;
	struct sample other = *sample;

	plain.branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
	get_fields(&start, &plain, &other);
	if (fits_exactly(&start, &other) && !other.branches.count) {
		*sample = other;
		*c = start;
	}
}

void sample_parse_again(struct cursor *c, const struct attr *attr, struct sample *sample)
{
	struct cursor start = *c;

	get_fields(c, attr, sample);
	if (sample->branches.has_hardware_index && !sample->branches.count &&
	    !fits_exactly(c, sample))
		retry_without_index(c, start, attr, sample);
}

size_t sample_plain_size(const struct attr *attr)
{
	static const struct sample any;
	const struct sample *sample = &any;
	uint64_t type = attr->sample_type;

	if (type & ~(uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW SAMPLE_NUMBERS(OR_BIT)))
		return 0;
	return 0 SAMPLE_NUMBERS(PLUS_SIZE);
}

#define COPY(bit, kind, member) \
	if (type & PERF_SAMPLE_##bit) { \
		memcpy(&sample->member, next, sizeof(sample->member)); \
		next += sizeof(sample->member); \
	}

/* Inlined, it would run out of registers. */
NEVER_INLINE bool sample_parse_plain(struct span body, uint64_t type, size_t plain_size,
				     struct sample *sample)
{
	const uint8_t *next = body.data;

	if (unlikely(body.size < plain_size))
		return false;
	SAMPLE_NUMBERS(COPY)
	struct cursor c = { .pos = next, .end = body.data + body.size };

	if (type & PERF_SAMPLE_CALLCHAIN)
		get_callchain(&c, NULL, &sample->callchain);
	if (type & PERF_SAMPLE_RAW)
		get_raw(&c, NULL, &sample->raw);
	get_rest(&c, sample);
	return fits_exactly(&c, sample);
}

void sample_parse(struct cursor *c, const struct attr *attr, struct sample *sample)
{
	sample_clear(attr, sample);
	sample_parse_again(c, attr, sample);
}

void sample_emit(struct bytes *out, const struct attr *attr, const struct sample *sample)
{
	uint64_t type = attr->sample_type;

	SAMPLE_FIELDS(PUT)
	if (sample->runtime_stack)
		bytes_put_u64(out, RUNTIME_STACK_TAG << 32 | sample->runtime_stack);
	bytes_put(out, sample->rest.data, sample->rest.size);
}

size_t sample_size(const struct attr *attr, const struct sample *sample)
{
	uint64_t type = attr->sample_type;

	return (sample->runtime_stack ? WORD : 0) + sample->rest.size SAMPLE_FIELDS(PLUS_SIZE);
}

static uint64_t trailer_type(const struct attr *attr)
{
	return attr && attr->sample_id_all ? attr->sample_type : 0;
}

void sample_id_parse(struct cursor *c, const struct attr *attr, struct sample *sample)
{
	uint64_t type = trailer_type(attr);

	sample_clear(attr, sample);
	TRAILER_FIELDS(GET)
}

void sample_id_emit(struct bytes *out, const struct attr *attr, const struct sample *sample)
{
	uint64_t type = trailer_type(attr);

	TRAILER_FIELDS(PUT)
}

size_t sample_id_size(const struct attr *attr)
{
	static const struct sample any;
	const struct sample *sample = &any;
	uint64_t type = trailer_type(attr);

	return 0 TRAILER_FIELDS(PLUS_SIZE);
}

/* Only fields of a fixed size come before the time and the id. */
#define LOCATE(bit, kind, member) \
	if (type & PERF_SAMPLE_##bit) { \
		if (PERF_SAMPLE_##bit & wanted) \
			return at; \
		at += size_##kind(attr, &any.member); \
	}

int sample_field_offset(const struct attr *attr, uint64_t wanted)
{
	static const struct sample any;
	uint64_t type = attr->sample_type;
	int at = RECORD_HEADER_SIZE;

	SAMPLE_FIELDS(LOCATE)
	return 0;
}

int sample_id_field_offset(const struct attr *attr, uint64_t wanted)
{
	static const struct sample any;
	uint64_t type = trailer_type(attr);
	int at = -(int)sample_id_size(attr);

	TRAILER_FIELDS(LOCATE)
	return 0;
}
