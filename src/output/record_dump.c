/* What -D adds to a record's line: a sample's fields, and the bodies of the tools' records. */
#include "output/record_text.h"

#include <inttypes.h>

#include "abi/sample_text.h"
#include "arch/arch.h"

static const char *context_text(uint64_t word)
{
	switch (word) {
#define CONTEXT(name) \
	case PERF_CONTEXT_##name: \
		return " (PERF_CONTEXT_" #name ")"
		CONTEXT(HV);
		CONTEXT(KERNEL);
		CONTEXT(USER);
		CONTEXT(GUEST);
		CONTEXT(GUEST_KERNEL);
		CONTEXT(GUEST_USER);
		CONTEXT(USER_DEFERRED);
#undef CONTEXT
	default:
		return "";
	}
}

static void dump_chain(struct output *out, const struct words *chain)
{
	output_printf(out, "... FP chain: nr:%zu\n", chain->count);
	for (size_t i = 0; i < chain->count; i++)
		output_printf(out, "..... %2zu: %016" PRIx64 "%s\n", i, words_at(chain, i),
			      context_text(words_at(chain, i)));
}

static void dump_branches(struct output *out, const struct branch_stack *stack)
{
	output_printf(out, "... branch stack: nr:%zu\n", stack->count);
	for (size_t i = 0; i < stack->count; i++) {
		struct branch branch = branch_at(stack, i);

		output_printf(out,
			      "..... %2zu: %016" PRIx64 " -> %016" PRIx64
			      " %u cycles %c%c%c%c %x %s %s\n",
			      i, branch.from, branch.to, branch.cycles,
			      branch.mispredicted ? 'M' : ' ', branch.predicted ? 'P' : ' ',
			      branch.aborted ? 'A' : ' ', branch.in_transaction ? 'T' : ' ',
			      branch.reserved, branch_type_text(&branch),
			      branch_speculation_text(&branch) ?: "");
	}
}

/* The innermost call's target, then where each call was made. */
static void dump_calls(struct output *out, const struct branch_stack *calls)
{
	output_printf(out, "... branch callstack: nr:%zu\n", calls->count + 1);
	for (size_t i = 0; calls->count && i <= calls->count; i++)
		output_printf(out, "..... %2zu: %016" PRIx64 "\n", i,
			      i ? branch_at(calls, i - 1).from : branch_at(calls, 0).to);
}

static void dump_user_stack(struct output *out, const struct record *record)
{
	const struct user_stack *stack = &record->sample.user_stack;

	output_printf(out, "... ustack: size %" PRIu64, stack->used);
	if (stack->copy.size) /* the offset is that of the size before the copy */
		output_printf(out, ", offset 0x%zx",
			      stack->copy.data - record->bytes.data - sizeof(uint64_t));
	output_char(out, '\n');
}

static void dump_registers(struct output *out, const char *kind, const struct registers *registers,
			   const struct arch *arch)
{
	uint64_t value;

	if (registers->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	output_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %d-bit\n", kind, registers->mask,
		      registers->abi & PERF_SAMPLE_REGS_ABI_32 ? 32 : 64);
	for (unsigned number = 0; number < 64; number++)
		if (registers_get(registers, number, &value))
			output_printf(out, ".... %-5s 0x%016" PRIx64 "\n",
				      arch_register_name(arch, number) ?: "unknown", value);
}

static void dump_reading(struct output *out, const struct reading *reading)
{
	if (reading->format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		output_printf(out, "...... time enabled %016" PRIx64 "\n", reading->enabled_ns);
	if (reading->format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		output_printf(out, "...... time running %016" PRIx64 "\n", reading->running_ns);
	if (reading->format & PERF_FORMAT_GROUP)
		output_printf(out, ".... group nr %zu\n", reading->count);
	for (size_t i = 0; i < reading->count; i++) {
		struct reading_value value = reading_value(reading, i);

		output_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64, value.id,
			      value.value);
		if (reading->format & PERF_FORMAT_LOST)
			output_printf(out, ", lost %" PRIu64, value.lost);
		output_char(out, '\n');
	}
}

static void dump_page_size(struct output *out, const char *kind, uint64_t bytes)
{
	output_printf(out, " .. %s page size: ", kind);
	page_size_print(out, bytes);
	output_char(out, '\n');
}

static void dump_memory_access(struct output *out, const struct sample *sample, uint64_t type)
{
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		output_printf(out, "... weight: %u,0x%x,0x%x\n", (uint32_t)sample->weight,
			      (uint16_t)(sample->weight >> 32), (uint16_t)(sample->weight >> 48));
	else if (type & PERF_SAMPLE_WEIGHT)
		output_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		output_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_src);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		output_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->phys_addr);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		dump_page_size(out, "data", sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		dump_page_size(out, "code", sample->code_page_size);
}

static void dump_sample(struct output *out, const struct record *record, const struct arch *arch)
{
	const struct sample *sample = &record->sample;
	uint64_t type = record->event ? record->event->attr.sample_type : 0;

	output_printf(out,
		      "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
		      " addr: %#" PRIx64 "\n",
		      record->misc, sample->pid, sample->tid, sample->ip, sample->period,
		      sample->addr);
	if (type & PERF_SAMPLE_CALLCHAIN)
		dump_chain(out, &sample->callchain);
	if (type & PERF_SAMPLE_BRANCH_STACK &&
	    record->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		dump_calls(out, &sample->branches);
	else if (type & PERF_SAMPLE_BRANCH_STACK)
		dump_branches(out, &sample->branches);
	dump_registers(out, "user", &sample->user_registers, arch);
	dump_registers(out, "intr", &sample->interrupt_registers, arch);
	if (type & PERF_SAMPLE_STACK_USER)
		dump_user_stack(out, record);
	dump_memory_access(out, sample, type);
	if (type & PERF_SAMPLE_TRANSACTION)
		output_printf(out, "... transaction: %" PRIx64 "\n", sample->transaction);
	if (type & PERF_SAMPLE_READ) {
		output_text(out, "... sample_read:\n");
		dump_reading(out, &sample->reading);
	}
}

/* A field of a record that perf itself writes: its size in bytes, and its format if shown. */
struct number {
	size_t size;
	const char *format;
};

#define NUMBERS(...) ((const struct number[]){ __VA_ARGS__, {} })

/* @head opens the record. Its first field counts the entries that follow, each like @entry. */
static const struct tool_layout {
	uint32_t type;
	const struct number *head, *entry;
} tool_layouts[] = {
	{ PERF_RECORD_ID_INDEX, NUMBERS({ 8, " nr: %llu" }),
	  NUMBERS({ 8, "\n ... id: %llu" }, { 8, "  idx: %llu" }, { 8, "  cpu: %lld" },
		  { 8, "  tid: %lld" }) },
	{ PERF_RECORD_THREAD_MAP, NUMBERS({ 8, " nr: %llu thread:" }),
	  NUMBERS({ 8, " %lld" }, { 8 }, { 8 }) },
	{ PERF_RECORD_AUXTRACE_INFO, NUMBERS({ 4, " type: %llu" }) },
	{ PERF_RECORD_AUXTRACE,
	  NUMBERS({ 8, " size: %#llx" }, { 8, "  offset: %#llx" }, { 8, "  ref: %#llx" },
		  { 4, "  idx: %lld" }, { 4, "  tid: %lld" }, { 4, "  cpu: %lld" }) },
	{ PERF_RECORD_TIME_CONV,
	  NUMBERS({ 8, "\n... Time Shift      %llu" }, { 8, "\n... Time Multiplier %llu" },
		  { 8, "\n... Time Zero       %llu" }) },
	{ PERF_RECORD_EVENT_UPDATE, NUMBERS({ 8 }, { 8, "\n... id:    %llu" }) },
	{ PERF_RECORD_STAT_CONFIG, NUMBERS({ 8 }),
	  NUMBERS({ 8, "\n... term %llu" }, { 8, " = %llu" }) },
	{ PERF_RECORD_STAT,
	  NUMBERS({ 8, "\n... id %llu" }, { 4, ", cpu %lld" }, { 4, ", thread %lld" },
		  { 8, "\n... value %llu" }, { 8, ", enabled %llu" }, { 8, ", running %llu" }) },
	{ PERF_RECORD_STAT_ROUND, NUMBERS({ 8 }, { 8, "\n... time %llu" }) },
};

static void dump_numbers(struct output *out, struct cursor *c, const struct number *number)
{
	for (; number->size; number++) {
		long long value =
			number->size == 4 ? (int32_t)cursor_u32(c) : (long long)cursor_u64(c);

		if (number->format && !c->overrun)
			output_printf(out, number->format, value);
	}
}

static void dump_tool_record(struct output *out, const struct record *record,
			     const struct tool_layout *layout)
{
	const struct span *body = &record->rest;
	struct cursor c = cursor_over(body->data, body->size, record->is_still_foreign), first = c;

	output_printf(out, "PERF_RECORD_%s", record_type_name(layout->type));
	dump_numbers(out, &c, layout->head);
	for (uint64_t left = layout->entry ? cursor_u64(&first) : 0; left && !c.overrun; left--)
		dump_numbers(out, &c, layout->entry);
	output_char(out, '\n');
}

static void dump_other(struct output *out, const struct record *record)
{
	for (size_t i = 0; i < COUNT_OF(tool_layouts); i++) {
		if (tool_layouts[i].type == record->type) {
			dump_tool_record(out, record, &tool_layouts[i]);
			return;
		}
	}
	record_text_print(out, record);
}

static void dump_read(struct output *out, const struct record *record)
{
	const struct reading *reading = &record->read.reading;
	struct reading_value first =
		reading->count ? reading_value(reading, 0) : (struct reading_value){};

	output_line(out, "PERF_RECORD_READ: %d %d %s %" PRIu64, record->read.pid, record->read.tid,
		    record->event ? record->event->name : "unknown", first.value);
	if (reading->format & PERF_FORMAT_GROUP) {
		dump_reading(out, reading);
		return;
	}
	if (reading->format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		output_printf(out, "... time enabled : %" PRIu64 "\n", reading->enabled_ns);
	if (reading->format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		output_printf(out, "... time running : %" PRIu64 "\n", reading->running_ns);
	if (reading->format & PERF_FORMAT_ID)
		output_printf(out, "... id           : %" PRIu64 "\n", first.id);
	if (reading->format & PERF_FORMAT_LOST)
		output_printf(out, "... lost         : %" PRIu64 "\n", first.lost);
}

void record_text_dump(struct output *out, const struct record *record,
		      const struct recording *recording)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		dump_sample(out, record,
			    arch_from_name(features_text(&recording->features, FEATURE_ARCH)));
		break;
	case PERF_RECORD_LOST:
		output_printf(out, "PERF_RECORD_LOST: id:%" PRIu64 ": lost:%" PRIu64 "\n",
			      record->lost.id, record->lost.count);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		output_printf(out,
			      "PERF_RECORD_LOST_SAMPLES: id:%" PRIu64 ": lost samples :%" PRIu64
			      "\n",
			      record->sample.id, record->lost.count);
		break;
	case PERF_RECORD_READ:
		dump_read(out, record);
		break;
	case PERF_RECORD_CALLCHAIN_DEFERRED:
		output_printf(out,
			      "PERF_RECORD_CALLCHAIN_DEFERRED(IP, 0x%x): %d/%d: %#" PRIx64 "\n",
			      record->misc, record->sample.pid, record->sample.tid,
			      record->deferred.cookie);
		dump_chain(out, &record->deferred.callchain);
		break;
	default:
		dump_other(out, record);
	}
}
