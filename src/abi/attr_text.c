/* abi/attr_text.c: the fields of an attr as text. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "abi/attr.h"
#include "base/text.h"

/* Lists of the kernel's names, by number, separated by spaces. */
static const char types[] = "HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT";
static const char hardware_events[] =
	"CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS BRANCH_MISSES "
	"BUS_CYCLES STALLED_CYCLES_FRONTEND STALLED_CYCLES_BACKEND REF_CPU_CYCLES";
static const char software_events[] =
	"CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN "
	"PAGE_FAULTS_MAJ ALIGNMENT_FAULTS EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES";
static const char sample_bits[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_bits[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_bits[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";

/* Fields that are not shown in decimal under their own name. */
static const struct style {
	const char *field, *label;
	bool in_hex;
	const char *bits;
} styles[] = {
	{ "config", .in_hex = true },
	{ "sample_period", "{ sample_period, sample_freq }" },
	{ "sample_type", .bits = sample_bits },
	{ "read_format", .bits = read_bits },
	{ "wakeup_events", "{ wakeup_events, wakeup_watermark }" },
	{ "config1", "{ bp_addr, config1 }", true },
	{ "config2", "{ bp_len, config2 }", true },
	{ "branch_sample_type", .bits = branch_bits },
	{ "sample_regs_user", .in_hex = true },
	{ "sample_regs_intr", .in_hex = true },
	{ "config3", .in_hex = true },
	{ "config4", .in_hex = true },
};

struct text {
	char chars[512];
	size_t length;
};

PRINTF(2, 3) static void append(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text->chars + text->length, sizeof(text->chars) - text->length, format,
		  arguments);
	va_end(arguments);
	text->length = strlen(text->chars);
}

/* Gives the length of name @number of *@list, 0 if there is none, and moves *@list to it. */
static int find_name(const char **list, uint64_t number)
{
	for (; number && **list; number--) {
		*list += strcspn(*list, " ");
		*list += **list == ' ';
	}
	return strcspn(*list, " ");
}

static void append_constant(struct text *text, const char *prefix, const char *list,
			    uint64_t number)
{
	int length = find_name(&list, number);

	if (length)
		append(text, " (%s%.*s)", prefix, length, list);
}

/* perf shows five of a sample's bits out of their order. */
static unsigned bit_shown_at(const char *list, unsigned place)
{
	static const uint64_t moved[] = { PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_REGS_INTR,
					  PERF_SAMPLE_DATA_SRC, PERF_SAMPLE_WEIGHT,
					  PERF_SAMPLE_TRANSACTION };
	unsigned i = place - __builtin_ctzll(PERF_SAMPLE_WEIGHT);

	return list == sample_bits && i < COUNT_OF(moved) ? (unsigned)__builtin_ctzll(moved[i])
							  : place;
}

static void append_bits(struct text *text, const char *list, uint64_t bits)
{
	for (unsigned place = 0;; place++) {
		unsigned bit = bit_shown_at(list, place);
		const char *name = list, *bar = text->length ? "|" : "";
		int length = find_name(&name, bit);

		if (!length) {
			if (bits >> bit)
				append(text, "%s%#" PRIx64, bar, bits >> bit << bit);
			break;
		}
		if (bits >> bit & 1)
			append(text, "%s%.*s", bar, length, name);
	}
}

/* Gives the label, or NULL if the field is not worth showing. */
static const char *describe(const struct attr *attr, const char *field, uint64_t value,
			    struct text *text)
{
	struct style style = {};
	bool is_type = text_equals(field, "type"), is_config = text_equals(field, "config");

	if (!value && !is_type && !is_config)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(styles); i++)
		if (text_equals(styles[i].field, field))
			style = styles[i];
	text->length = 0;
	if (style.bits)
		append_bits(text, style.bits, value);
	else
		append(text, style.in_hex ? "%#" PRIx64 : "%" PRIu64, value);
	if (is_type)
		append_constant(text, "PERF_TYPE_", types, value);
	if (is_config && attr->type == PERF_TYPE_HARDWARE)
		append_constant(text, "PERF_COUNT_HW_", hardware_events, (uint32_t)value);
	if (is_config && attr->type == PERF_TYPE_SOFTWARE)
		append_constant(text, "PERF_COUNT_SW_", software_events, value);
	return style.label ? style.label : field;
}

void attr_describe(const struct attr *attr,
		   void (*show)(void *context, const char *field, const char *value), void *context)
{
	struct text text;
	const char *label;

#define SHOW(name, bits) \
	label = describe(attr, #name, attr->name, &text); \
	if (label) \
		show(context, label, text.chars);
	ATTR_FIELDS_BEFORE_FLAGS(SHOW)
	ATTR_FLAGS(SHOW)
	ATTR_FIELDS_AFTER_FLAGS(SHOW)
}
