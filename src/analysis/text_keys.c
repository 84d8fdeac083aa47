#include "analysis/text_keys.h"

#include "abi/sample_text.h"
#include "analysis/payload.h"

/* One lasting copy of what was printed to @text; NULL when memory runs out. */
static const char *keep(struct key_scope *scope, struct output *text)
{
	output_char(text, '\0');
	return text->os_code ? NULL : string_pool_intern(&scope->names, text->data, text->size);
}

union text_number {
	uint64_t number;
	const char *text;
};

struct perch_error *text_key_number(struct key_scope *scope, struct output *text, uint64_t *number)
{
	union text_number kept = {};

	kept.text = NEED(keep(scope, text));
	*number = kept.number;
	return NULL;
}

struct perch_error *text_key_identify(UNUSED struct key_scope *scope,
				      const struct key_subject *subject,
				      struct key_identity *identity)
{
	identity->name = (union text_number){ .number = subject->number }.text;
	return NULL;
}

static struct perch_error *read_payload(struct key_scope *scope, const struct key_sample *from,
					uint64_t *number)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	if (from->sample->event->attr.type == PERF_TYPE_TRACEPOINT)
		TRY(payload_print(scope->options.context, &text, from->sample));
	else
		output_text(&text, "N/A");
	return text_key_number(scope, &text, number);
}

KEY_READER(read_data_page, sample->data_page_size)
KEY_READER(read_code_page, sample->code_page_size)
KEY_READER(read_source, sample->data_src)

static const char *describe_page(struct key_scope *scope, UNUSED const struct key_subject *subject,
				 const struct key_identity *identity)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	page_size_print(&text, identity->number);
	return keep(scope, &text);
}

static struct perch_error *identify_part(struct key_scope *scope, uint64_t source,
					 enum data_source_part part, struct key_identity *identity)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	data_source_part_print(&text, source, part);
	identity->name = NEED(keep(scope, &text));
	return NULL;
}

#define PART(name, part) \
	static struct perch_error *name(struct key_scope *scope, \
					const struct key_subject *subject, \
					struct key_identity *identity) \
	{ \
		return identify_part(scope, subject->number, part, identity); \
	}
PART(identify_operation, DATA_OPERATION)
PART(identify_level, DATA_LEVEL)
PART(identify_snoop, DATA_SNOOP)
PART(identify_tlb, DATA_TLB)
PART(identify_lock, DATA_LOCK)
PART(identify_block, DATA_BLOCKED)

#define SOURCE KEY_OF_NUMBER, PERF_SAMPLE_DATA_SRC, read_source

const struct key text_keys[] = {
	{ "trace", "Trace output", KEY_OF_NUMBER, PERF_SAMPLE_RAW, read_payload, text_key_identify,
	  .is_ragged = true },
	{ "data_page_size", "Data Page Size", KEY_OF_NUMBER, PERF_SAMPLE_DATA_PAGE_SIZE,
	  read_data_page, .describe = describe_page },
	{ "code_page_size", "Code Page Size", KEY_OF_NUMBER, PERF_SAMPLE_CODE_PAGE_SIZE,
	  read_code_page, .describe = describe_page },
	{ "op", "Memory operation", SOURCE, identify_operation },
	{ "mem", "Memory access", SOURCE, identify_level, .least_width = 39 },
	{ "snoop", "Snoop", SOURCE, identify_snoop, .least_width = 12 },
	{ "tlb", "TLB access", SOURCE, identify_tlb, .least_width = 22 },
	{ "locked", "Locked", SOURCE, identify_lock },
	{ "blocked", "Blocked", SOURCE, identify_block, .least_width = 10 },
	{},
};
