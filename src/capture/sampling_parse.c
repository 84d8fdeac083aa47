/* capture/sampling_parse.c: parses call graphs, branch filters, registers and clocks. */
#include "capture/sampling_parse.h"

#include <inttypes.h>
#include <time.h>

#include "abi/kernel.h"
#include "arch/arch.h"
#include "base/output.h"
#include "base/text.h"

enum {
	LARGEST_STACK_SIZE = 65528, /* a record's size has 16 bits */
	REGISTER_LIMIT = 64,
};

struct named_value {
	const char *name;
	uint64_t value;
};

/* @words ends with {}. An unknown word's error lists them all. */
static struct perch_error *look_up(const struct named_value *words, const char *what,
				   const char *typed, uint64_t *value)
{
	AUTO(output_release) struct output choices = output_to(OUTPUT_TO_MEMORY);

	for (const struct named_value *word = words; word->name; word++) {
		*value = word->value;
		if (strcasecmp(word->name, typed) == 0)
			return NULL;
	}
	for (const struct named_value *word = words; word->name; word++)
		output_printf(&choices, "%s%s", word == words ? "choose from " : ", ", word->name);
	output_char(&choices, '\0');
	return error_new(choices.os_code ? NULL : choices.data, "unknown %s '%s'", what, typed);
}

static struct perch_error *look_up_bits(const struct named_value *words, const char *what,
					const char *list, uint64_t *bits)
{
	AUTO(memory_release) char *copy = NEED(strdup(list));
	uint64_t bit = 0;

	*bits = 0;
	for (char *rest = copy, *typed; (typed = strsep(&rest, ","));) {
		TRY(look_up(words, what, text_trim(typed), &bit));
		*bits |= bit;
	}
	return NULL;
}

struct perch_error *call_graph_set_stack_size(struct call_graph *graph, uint64_t bytes)
{
	if (!bytes || bytes > LARGEST_STACK_SIZE)
		return error_new(NULL, "a stack copy has from 1 to %d bytes, not %" PRIu64,
				 LARGEST_STACK_SIZE, bytes);
	graph->stack_size = ROUND_UP(bytes, sizeof(uint64_t));
	return NULL;
}

struct perch_error *call_graph_set_depth(struct call_graph *graph, uint64_t frames)
{
	if (!frames || frames > UINT16_MAX)
		return error_new(NULL, "a call chain's depth is from 1 to %d, not %" PRIu64,
				 UINT16_MAX, frames);
	graph->depth = frames;
	return NULL;
}

struct perch_error *call_graph_parse(const char *text, struct call_graph *graph)
{
	static const struct named_value methods[] = {
		{ "fp", CALL_GRAPH_FRAME_POINTERS },
		{ "dwarf", CALL_GRAPH_DWARF },
		{ "lbr", CALL_GRAPH_LBR },
		{ "no", CALL_GRAPH_NONE },
		{},
	};
	AUTO(memory_release) char *copy = NEED(strdup(text));
	uint64_t method = 0, number;
	char *rest = copy;

	TRY(look_up(methods, "kind of call graph", strsep(&rest, ","), &method));
	*graph = (struct call_graph){ .method = method };
	for (const char *detail; (detail = strsep(&rest, ","));) {
		if (method == CALL_GRAPH_DWARF && text_to_u64(detail, &number))
			TRY(call_graph_set_stack_size(graph, number));
		else if (method == CALL_GRAPH_FRAME_POINTERS && text_to_u64(detail, &number))
			TRY(call_graph_set_depth(graph, number));
		else if (method == CALL_GRAPH_FRAME_POINTERS && text_equals(detail, "defer"))
			graph->defer = true;
		else
			return error_new("write fp[,DEPTH][,defer], dwarf[,BYTES] or lbr",
					 "cannot make sense of the call graph '%s'", text);
	}
	return NULL;
}

struct perch_error *branch_filter_parse(const char *text, uint64_t *filter)
{
#define BRANCH(name, bit) \
	{ \
		name, PERF_SAMPLE_BRANCH_##bit \
	}
	static const struct named_value filters[] = {
		BRANCH("any", ANY),
		BRANCH("any_call", ANY_CALL),
		BRANCH("any_ret", ANY_RETURN),
		BRANCH("call", CALL),
		BRANCH("cond", COND),
		BRANCH("ind_call", IND_CALL),
		BRANCH("ind_jmp", IND_JUMP),
		BRANCH("stack", CALL_STACK),
		BRANCH("u", USER),
		BRANCH("k", KERNEL),
		BRANCH("hv", HV),
		BRANCH("abort_tx", ABORT_TX),
		BRANCH("in_tx", IN_TX),
		BRANCH("no_tx", NO_TX),
		BRANCH("no_cycles", NO_CYCLES),
		BRANCH("no_flags", NO_FLAGS),
		BRANCH("save_type", TYPE_SAVE),
		BRANCH("hw_index", HW_INDEX),
		BRANCH("priv", PRIV_SAVE),
		BRANCH("counter", COUNTERS),
		{ "no", 0 },
		{},
	};

	TRY(look_up_bits(filters, "branch filter", text, filter));
	if (*filter && !(*filter & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*filter |= PERF_SAMPLE_BRANCH_ANY; /* levels alone name no kind of branch */
	return NULL;
}

struct perch_error *register_list_parse(const char *text, uint64_t *mask)
{
	struct named_value registers[REGISTER_LIMIT + 1] = {}, *next = registers;
	const struct arch *host = arch_of_host();
	uint64_t general = host->general_registers;

	if (!general)
		return error_new(NULL, "the registers of this architecture are not known");
	for (unsigned number = 0; number < REGISTER_LIMIT; number++)
		if (general >> number & 1)
			*next++ = (struct named_value){ arch_register_name(host, number),
							1ULL << number };
	*mask = general;
	return *text ? look_up_bits(registers, "register", text, mask) : NULL;
}

struct perch_error *clock_name_parse(const char *text, int *clock)
{
	static const struct named_value clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{},
	};
	static const char prefix[] = "clock_";
	uint64_t id = 0;

	if (strncasecmp(text, prefix, strlen(prefix)) == 0)
		text += strlen(prefix);
	if (text_to_u64(text, &id))
		for (const struct named_value *word = clocks; word->name; word++)
			if (word->value == id)
				text = word->name;
	TRY(look_up(clocks, "clock", text, &id));
	*clock = (int)id;
	return NULL;
}
