/* Attrs, samples and records against bytes that are written here, field by field, in both orders.
 */
#include <sys/mman.h>

#include "abi/tool_record.h"
#include "arch/arch.h"
#include "unit.h"

enum {
	CASES = 3000,
	GUARDED_SIZE = 1 << 16
};

/* Random fields. The same seed gives the same values in either order. */
struct wire {
	struct bytes bytes;
	uint64_t seed;
	struct sample expected;
	struct reading_value last_value;
	uint64_t last_caller, last_branch_flags, last_register;
};

static void wire_release(struct wire *w)
{
	bytes_release(&w->bytes);
}

static uint64_t below(struct wire *w, uint64_t limit)
{
	return random_next(&w->seed) % limit;
}

static uint64_t fixed(struct wire *w, uint64_t value)
{
	bytes_put_u64(&w->bytes, value);
	return value;
}

static uint64_t word(struct wire *w, bool is_present)
{
	return is_present ? fixed(w, random_next(&w->seed)) : 0;
}

static uint32_t half(struct wire *w)
{
	uint32_t value = random_next(&w->seed);

	bytes_put_u32(&w->bytes, value);
	return value;
}

static void noise(struct wire *w, size_t size)
{
	while (size--)
		bytes_put_u8(&w->bytes, random_next(&w->seed));
}

static void write_reading(struct wire *w, uint64_t format)
{
	struct reading *reading = &w->expected.reading;
	bool is_group = format & PERF_FORMAT_GROUP;

	reading->count = is_group ? fixed(w, 1 + below(w, 4)) : 1;
	w->last_value.value = word(w, !is_group);
	reading->enabled_ns = word(w, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	reading->running_ns = word(w, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	for (size_t i = 0; i < reading->count; i++) {
		if (is_group)
			w->last_value.value = word(w, true);
		w->last_value.id = word(w, format & PERF_FORMAT_ID);
		w->last_value.lost = word(w, format & PERF_FORMAT_LOST);
	}
}

/* Moves each field to where a big-endian compiler puts it. */
static uint64_t big_endian_branch_flags(uint64_t flags)
{
	static const unsigned widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3, 31 };
	uint64_t moved = 0;

	for (size_t i = 0; i < COUNT_OF(widths); flags >>= widths[i++])
		moved = moved << widths[i] | (flags & ((1ULL << widths[i]) - 1));
	return moved;
}

static void write_branches(struct wire *w, uint64_t type)
{
	struct branch_stack *stack = &w->expected.branches;

	stack->count = fixed(w, 1 + below(w, 3));
	stack->hardware_index = word(w, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	for (size_t i = 0; i < stack->count; i++) {
		uint64_t flags = w->last_branch_flags = random_next(&w->seed);

		word(w, true);
		word(w, true);
		fixed(w,
		      HOST_IS_BIG_ENDIAN != w->bytes.swap ? big_endian_branch_flags(flags) : flags);
	}
	for (size_t i = 0; i < stack->count; i++)
		word(w, type & PERF_SAMPLE_BRANCH_COUNTERS);
}

static void write_registers(struct wire *w, uint64_t mask)
{
	const uint64_t with_vectors = PERF_SAMPLE_REGS_ABI_64 | 4;
	uint64_t abi = fixed(w, below(w, 4) ? below(w, 3) : with_vectors);

	w->last_register = 0;
	for (int i = 0; abi && i < __builtin_popcountll(mask); i++)
		w->last_register = word(w, true);
	if (abi != with_vectors)
		return;
	for (uint64_t count = 1; count <= 4; count++)
		fixed(w, count);
	for (int i = 0; i < 1 * 2 + 3 * 4; i++)
		word(w, true);
}

#define HAS(bit) (attr->sample_type & PERF_SAMPLE_##bit)

static void write_fixed_fields(struct wire *w, const struct attr *attr, bool is_trailer)
{
	struct sample *s = &w->expected;

	s->id = HAS(ID) || HAS(IDENTIFIER) ? random_next(&w->seed) : 0;
	if (HAS(IDENTIFIER) && !is_trailer)
		fixed(w, s->id);
	s->ip = word(w, HAS(IP) && !is_trailer);
	s->pid = HAS(TID) ? (int32_t)half(w) : -1;
	s->tid = HAS(TID) ? (int32_t)half(w) : -1;
	s->time = word(w, HAS(TIME));
	s->addr = word(w, HAS(ADDR) && !is_trailer);
	if (HAS(ID))
		fixed(w, s->id);
	s->stream_id = word(w, HAS(STREAM_ID));
	s->cpu = HAS(CPU) ? (int32_t)half(w) : -1;
	s->cpu_reserved = HAS(CPU) ? half(w) : 0;
	s->period = HAS(PERIOD) && !is_trailer ? word(w, true) : attr->sample_period;
	if (HAS(IDENTIFIER) && is_trailer)
		fixed(w, s->id);
}

static void write_sample(struct wire *w, const struct attr *attr)
{
	struct sample *s = &w->expected;

	write_fixed_fields(w, attr, false);
	if (HAS(READ))
		write_reading(w, attr->read_format);
	s->callchain.count = HAS(CALLCHAIN) ? fixed(w, below(w, 5)) : 0;
	for (size_t i = 0; i < s->callchain.count; i++)
		w->last_caller = word(w, true);
	if (HAS(RAW))
		bytes_put_u32(&w->bytes, s->raw.size = 4 + 8 * below(w, 3));
	noise(w, s->raw.size);
	if (HAS(BRANCH_STACK))
		write_branches(w, attr->branch_sample_type);
	if (HAS(REGS_USER))
		write_registers(w, attr->sample_regs_user);
	if (HAS(STACK_USER))
		noise(w, s->user_stack.copy.size = fixed(w, 8 * below(w, 4)));
	if (s->user_stack.copy.size)
		s->user_stack.used = fixed(w, below(w, s->user_stack.copy.size));
	s->weight = word(w, HAS(WEIGHT) || HAS(WEIGHT_STRUCT));
	s->data_src = word(w, HAS(DATA_SRC));
	s->transaction = word(w, HAS(TRANSACTION));
	if (HAS(REGS_INTR))
		write_registers(w, attr->sample_regs_intr);
	s->phys_addr = word(w, HAS(PHYS_ADDR));
	s->cgroup = word(w, HAS(CGROUP));
	s->data_page_size = word(w, HAS(DATA_PAGE_SIZE));
	s->code_page_size = word(w, HAS(CODE_PAGE_SIZE));
	if (HAS(AUX))
		noise(w, s->aux.size = fixed(w, 8 * below(w, 3)));
}

static struct attr random_attr(uint64_t seed)
{
	const uint64_t everyday = 0x105e7; /* the layouts that have a quicker path */
	struct attr attr = { .sample_id_all = true, .sample_period = 1000 };

	attr.sample_type = random_next(&seed) & (seed % 4 ? (1 << 25) - 1 : everyday);
	attr.read_format = random_next(&seed) % 32;
	attr.branch_sample_type = random_next(&seed);
	attr.sample_regs_user = random_next(&seed) & 0x80000000000000ff;
	attr.sample_regs_intr = (random_next(&seed) & 0xff) | 1ULL << 63;
	return attr;
}

static void assert_same_bytes(const struct bytes *got, const struct bytes *expected)
{
	assert_false(got->failed);
	assert_int_equal(got->size, expected->size);
	if (got->size)
		assert_memory_equal(got->data, expected->data, got->size);
}

static void assert_reading(const struct reading *got, const struct wire *w)
{
	struct reading_value last = reading_value(got, got->count - 1);

	assert_int_equal(got->count, w->expected.reading.count);
	assert_int_equal(got->enabled_ns, w->expected.reading.enabled_ns);
	assert_int_equal(got->running_ns, w->expected.reading.running_ns);
	assert_memory_equal(&last, &w->last_value, sizeof(last));
}

static void assert_sample(const struct sample *got, const struct wire *w)
{
	uint64_t value;

#define SAME(member) assert_int_equal(got->member, w->expected.member)
	assert_memory_equal(got, &w->expected, offsetof(struct sample, callchain));
	SAME(callchain.count);
	SAME(raw.size);
	SAME(branches.count);
	SAME(branches.hardware_index);
	SAME(user_stack.copy.size);
	SAME(user_stack.used);
	SAME(weight);
	SAME(data_src);
	SAME(transaction);
	SAME(phys_addr);
	SAME(cgroup);
	SAME(data_page_size);
	SAME(code_page_size);
	SAME(aux.size);
	SAME(rest.size);
	assert_reading(&got->reading, w);
	if (got->callchain.count)
		assert_int_equal(words_at(&got->callchain, got->callchain.count - 1),
				 w->last_caller);
	if (registers_get(&got->interrupt_registers, 63, &value))
		assert_int_equal(value, w->last_register);
	if (got->branches.count) {
		struct branch last = branch_at(&got->branches, got->branches.count - 1);

		assert_int_equal(last.mispredicted, w->last_branch_flags & 1);
		assert_int_equal(last.cycles, w->last_branch_flags >> 4 & 0xffff);
		assert_int_equal(last.privilege, w->last_branch_flags >> 30 & 7);
	}
}

typedef void writer(struct wire *w, const struct attr *attr);
/* Parses what was written, checks it, and emits it. */
typedef void copier(const struct wire *w, const struct attr *attr, struct bytes *out);

/* From each order to each, the copy must be what would have been written in that order. */
static void assert_copies(uint64_t seed, const struct attr *attr, writer *write, copier *copy)
{
	for (int orders = 0; orders < 4; orders++) {
		AUTO(wire_release) struct wire from = { { .swap = orders & 1 }, seed };
		AUTO(wire_release) struct wire to = { { .swap = orders >> 1 }, seed };
		AUTO(bytes_release) struct bytes out = { .swap = to.bytes.swap };

		write(&from, attr);
		write(&to, attr);
		copy(&from, attr, &out);
		assert_same_bytes(&out, &to.bytes);
	}
}

static struct cursor over(const struct wire *w)
{
	return cursor_over(w->bytes.data, w->bytes.size, w->bytes.swap);
}

static void copy_sample(const struct wire *w, const struct attr *attr, struct bytes *out)
{
	struct cursor c = over(w);
	struct sample got;

	sample_parse(&c, attr, &got);
	assert_false(c.overrun);
	assert_sample(&got, w);
	assert_int_equal(sample_size(attr, &got), w->bytes.size);
	sample_emit(out, attr, &got);
}

TEST(samples_of_any_fields_come_back_exactly_in_both_orders)
{
	for (uint64_t seed = 0; seed < CASES; seed++) {
		struct attr attr = random_attr(seed);

		assert_copies(seed, &attr, write_sample, copy_sample);
	}
}

TEST(every_read_format_comes_back_exactly)
{
	for (uint64_t format = 0; format < 32; format++) {
		struct attr attr = { .sample_type = PERF_SAMPLE_READ, .read_format = format };

		for (uint64_t seed = 0; seed < 8; seed++)
			assert_copies(seed, &attr, write_sample, copy_sample);
	}
}

/* Gives the address just past the readable bytes. */
static uint8_t *map_guarded(void)
{
	uint8_t *pages =
		mmap(NULL, 2 * GUARDED_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_int_equal(mprotect(pages, GUARDED_SIZE, PROT_READ | PROT_WRITE), 0);
	return pages + GUARDED_SIZE;
}

TEST(a_sample_cut_at_any_byte_is_rejected)
{
	uint8_t *guard = map_guarded();

	for (uint64_t seed = 0; seed < CASES / 10; seed++) {
		AUTO(wire_release) struct wire w = { { .swap = seed & 1 }, seed };
		struct attr attr = random_attr(seed);

		write_sample(&w, &attr);
		for (size_t size = 0; size < w.bytes.size; size++) {
			struct cursor c = cursor_over(memcpy(guard - size, w.bytes.data, size),
						      size, w.bytes.swap);
			struct sample got;

			sample_parse(&c, &attr, &got);
			assert_true(c.overrun);
		}
	}
	munmap(guard - GUARDED_SIZE, 2 * GUARDED_SIZE);
}

TEST(an_empty_branch_stack_may_lack_its_index)
{
	struct attr attr = { .sample_type = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT,
			     .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX };

	for (int has_index = 0; has_index < 2; has_index++) {
		AUTO(wire_release)
		struct wire w = { .expected = { .pid = -1, .tid = -1, .cpu = -1 } };
		AUTO(bytes_release) struct bytes out = {};

		fixed(&w, 0);
		w.expected.branches.hardware_index = word(&w, has_index);
		w.expected.weight = word(&w, true);
		copy_sample(&w, &attr, &out);
		assert_same_bytes(&out, &w.bytes);
	}
}

/* Each digit is a number of that many bytes; the letters are explained in write_body(). */
static const struct {
	uint32_t type;
	uint16_t misc;
	const char *body;
} records[] = {
	{ PERF_RECORD_MMAP, 0, "44888s" },
	{ PERF_RECORD_LOST, 0, "88" },
	{ PERF_RECORD_COMM, 0, "44s" },
	{ PERF_RECORD_EXIT, 0, "44448" },
	{ PERF_RECORD_THROTTLE, 0, "888" },
	{ PERF_RECORD_READ, 0, "44r" },
	{ PERF_RECORD_MMAP2, 0, "448884488p4s" },
	{ PERF_RECORD_MMAP2, 0, "448884488s" },
	{ PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID, "44888ip4s" },
	{ PERF_RECORD_AUX, 0, "888" },
	{ PERF_RECORD_ITRACE_START, 0, "44" },
	{ PERF_RECORD_LOST_SAMPLES, 0, "8" },
	{ PERF_RECORD_SWITCH, 0, "" },
	{ PERF_RECORD_SWITCH_CPU_WIDE, 0, "44" },
	{ PERF_RECORD_NAMESPACES, 0, "44n8888" },
	{ PERF_RECORD_KSYMBOL, 0, "8422s" },
	{ PERF_RECORD_BPF_EVENT, 0, "224b" },
	{ PERF_RECORD_CGROUP, 0, "8s" },
	{ PERF_RECORD_TEXT_POKE, 0, "8hh1111b" },
	{ PERF_RECORD_AUX_OUTPUT_HW_ID, 0, "8" },
	{ PERF_RECORD_CALLCHAIN_DEFERRED, 0, "8n88" },
	{ PERF_RECORD_ID_INDEX, 0, "n88888888" },
	{ PERF_RECORD_AUXTRACE, 0, "8884444" },
	{ PERF_RECORD_THREAD_MAP, 0, "n8bb8bb" },
	{ PERF_RECORD_CPU_MAP, 0, "h1122" },
	{ PERF_RECORD_STAT, 0, "844888" },
	{ PERF_RECORD_EVENT_UPDATE, 0, "n8s" },
	{ PERF_RECORD_TIME_CONV, 0, "88888b" },
	{ PERF_RECORD_HEADER_BUILD_ID, 0, "4bbbs" },
};

static void write_body(struct wire *w, const struct attr *attr, const char *body)
{
	static const char text[16] = "/some/name";

	for (; *body; body++) {
		if (*body == '8' || *body == 'n') /* n: the count 2 */
			fixed(w, *body == 'n' ? 2 : random_next(&w->seed));
		else if (*body == '4' || *body == 'p') /* p: a protection */
			bytes_put_u32(&w->bytes, below(w, *body == 'p' ? 8 : UINT32_MAX));
		else if (*body == '2' || *body == 'h') /* h: the count 2 */
			bytes_put_u16(&w->bytes, *body == 'h' ? 2 : below(w, UINT16_MAX));
		else if (*body == 's')
			bytes_put(&w->bytes, text, sizeof(text));
		else if (*body == 'r')
			write_reading(w, attr->read_format);
		else if (*body == 'i') /* a build id, after its size */
			bytes_put_u8(&w->bytes, below(w, BUILD_ID_FIELD + 1));
		noise(w, *body == 'i' ? 23 : *body == 'b' ? 8 : *body == '1');
	}
}

static void write_record(struct wire *w, const struct attr *attr)
{
	size_t i = below(w, COUNT_OF(records));

	bytes_put_u32(&w->bytes, records[i].type);
	bytes_put_u16(&w->bytes, records[i].misc);
	bytes_put_u16(&w->bytes, 0);
	write_body(w, attr, records[i].body);
	if (records[i].type < PERF_RECORD_TOOL_FIRST)
		write_fixed_fields(w, attr, true);
	bytes_set_u16(&w->bytes, 6, w->bytes.size);
}

static void copy_record(const struct wire *w, const struct attr *attr, struct bytes *out)
{
	struct span bytes = { w->bytes.data, w->bytes.size };
	struct record got;

	assert_true(record_parse(bytes, w->bytes.swap, attr, &got));
	if (got.type >= PERF_RECORD_TOOL_FIRST) {
		assert_true(tool_record_convert(bytes, w->bytes.swap, out));
		return;
	}
	assert_memory_equal(&got.sample, &w->expected, offsetof(struct sample, callchain));
	if (got.type == PERF_RECORD_MMAP || got.type == PERF_RECORD_MMAP2)
		assert_string_equal(got.mmap.path, "/some/name");
	record_emit(out, attr, &got);
}

TEST(other_records_and_their_trailers_come_back_exactly_in_both_orders)
{
	for (uint64_t seed = 0; seed < CASES; seed++) {
		struct attr attr = random_attr(seed + CASES);

		assert_copies(seed, &attr, write_record, copy_record);
	}
}

TEST(random_bytes_are_never_read_past_their_end)
{
	uint8_t *guard = map_guarded();

	for (uint64_t seed = 0, i = 0; i < 10 * CASES; i++) {
		AUTO(bytes_release) struct bytes out = { .swap = true };
		struct attr attr = random_attr(i);
		uint32_t type = random_next(&seed) % 90;
		size_t size = RECORD_HEADER_SIZE + random_next(&seed) % 200;
		struct span bytes = { guard - size, size };
		struct record got;

		for (size_t at = size; at; at--)
			*(guard - at) = random_next(&seed) % 8 ? 0 : random_next(&seed) % 5;
		memcpy(guard - size, &type, sizeof(type));
		if (record_parse(bytes, false, &attr, &got))
			record_emit(&out, &attr, &got);
		else
			tool_record_convert(bytes, false, &out);
		assert_int_equal(out.size, size);
	}
	munmap(guard - GUARDED_SIZE, 2 * GUARDED_SIZE);
}

TEST(a_made_up_record_is_padded_before_its_trailer)
{
	struct attr attr = { .sample_type = PERF_SAMPLE_TIME, .sample_id_all = true };
	struct record comm = { PERF_RECORD_COMM, .comm = { 1, 2, "ls" }, .sample.time = 7 }, got;
	AUTO(bytes_release) struct bytes out = {};

	record_emit(&out, &attr, &comm);
	assert_int_equal(out.size, 32);
	assert_true(record_parse((struct span){ out.data, out.size }, false, &attr, &got));
	assert_string_equal(got.comm.name, "ls");
	assert_int_equal(got.sample.time, 7);
}

TEST(an_attr_is_laid_out_as_the_kernels_header_has_it)
{
	struct perf_event_attr kernel = { .type = 1,
					  .size = PERF_ATTR_SIZE_VER5,
					  .config = 2,
					  .inherit = 1,
					  .precise_ip = 2,
					  .comm_exec = 1,
					  .config2 = 3,
					  .clockid = 4,
					  .sample_max_stack = 5 };
	struct attr ours = { .type = 1,
			     .size = PERF_ATTR_SIZE_VER5,
			     .config = 2,
			     .inherit = 1,
			     .precise_ip = 2,
			     .comm_exec = 1,
			     .config2 = 3,
			     .clockid = 4,
			     .sample_max_stack = 5 };
	AUTO(bytes_release) struct bytes out = {};

	attr_emit(&out, &ours);
	assert_int_equal(out.size, PERF_ATTR_SIZE_VER5);
	assert_memory_equal(out.data, &kernel, out.size);
}

TEST(big_endian_flags_start_at_the_top_and_keep_their_bit_order)
{
	AUTO(bytes_release) struct bytes out = { .swap = !HOST_IS_BIG_ENDIAN };

	attr_emit(&out, &(struct attr){ .disabled = 1, .precise_ip = 1 });
	assert_memory_equal(out.data + 40, "\x80\x00\x80\0\0\0\0", 8);
}

TEST(attrs_of_any_size_come_back_exactly_through_the_other_order)
{
	for (uint32_t size = PERF_ATTR_SIZE_VER0; size <= 200; size += 8) {
		AUTO(wire_release) struct wire w = { .seed = size };
		AUTO(bytes_release) struct bytes other = { .swap = true };
		AUTO(bytes_release) struct bytes back = {};
		struct cursor c;
		struct attr attr;

		noise(&w, size);
		bytes_set_u32(&w.bytes, 4, size);
		c = over(&w);
		attr_parse(&c, &attr);
		attr_emit(&other, &attr);
		c = cursor_over(other.data, other.size, true);
		attr_parse(&c, &attr);
		attr_emit(&back, &attr);
		assert_same_bytes(&back, &w.bytes);
	}
}

TEST(an_attr_is_no_longer_than_its_fields_need)
{
	assert_int_equal(attr_needed_size(&(struct attr){ .sig_data = 1 }), 128);
	assert_int_equal(attr_needed_size(&(struct attr){ .config3 = 1 }), 136);
	assert_int_equal(attr_needed_size(&(struct attr){ .config4 = 1 }), 144);
}

TEST(registers_have_the_kernels_numbers)
{
	assert_string_equal(arch_register_name(arch_from_name("i686"), 8), "IP");
	assert_string_equal(arch_register_name(arch_from_name("aarch64"), 29), "x29");
	assert_string_equal(arch_register_name(arch_from_name("armv7l"), 15), "pc");
	assert_string_equal(arch_register_name(arch_from_name("ppc64le"), 32), "nip");
	assert_string_equal(arch_register_name(arch_from_name("s390x"), 33), "PC");
	assert_null(arch_register_name(arch_from_name("vax"), 0));
	assert_int_equal(arch_x86_64.general_registers, 0xff0fff);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_of_any_fields_come_back_exactly_in_both_orders),
		cmocka_unit_test(every_read_format_comes_back_exactly),
		cmocka_unit_test(a_sample_cut_at_any_byte_is_rejected),
		cmocka_unit_test(an_empty_branch_stack_may_lack_its_index),
		cmocka_unit_test(other_records_and_their_trailers_come_back_exactly_in_both_orders),
		cmocka_unit_test(random_bytes_are_never_read_past_their_end),
		cmocka_unit_test(a_made_up_record_is_padded_before_its_trailer),
		cmocka_unit_test(an_attr_is_laid_out_as_the_kernels_header_has_it),
		cmocka_unit_test(big_endian_flags_start_at_the_top_and_keep_their_bit_order),
		cmocka_unit_test(attrs_of_any_size_come_back_exactly_through_the_other_order),
		cmocka_unit_test(an_attr_is_no_longer_than_its_fields_need),
		cmocka_unit_test(registers_have_the_kernels_numbers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
