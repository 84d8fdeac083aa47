/* analysis/frame_keys.c: the keys that look at a frame: its dso, function, address or line. */
#include <inttypes.h>

#include "analysis/keys.h"

static struct perch_error *set_name(struct key_scope *scope, const char *name,
				    struct key_identity *identity)
{
	identity->name = NEED(string_pool_intern(&scope->names, name, SIZE_MAX));
	return NULL;
}

static struct perch_error *identify_dso(struct key_scope *scope, const struct key_subject *subject,
					struct key_identity *identity)
{
	const struct dso *dso = subject->site->frame->dso;

	if (!dso)
		return NULL;
	return set_name(scope, scope->options.shows_dso_paths ? dso->long_name : dso->short_name,
			identity);
}

static const char *describe_dso(UNUSED struct key_scope *scope,
				UNUSED const struct key_subject *subject,
				const struct key_identity *identity)
{
	return identity->name ?: "[unknown]";
}

/* A function that is inlined into several others is several, as in perf. */
static struct perch_error *identify_function(struct key_scope *scope,
					     const struct key_subject *subject,
					     struct key_identity *identity)
{
	static const char unmapped[PERF_RECORD_MISC_CPUMODE_MASK + 1]; /* an owner for each mode */
	const struct site *site = subject->site;
	const struct frame *frame = site->frame;

	if (frame->symbol)
		*identity = (struct key_identity){ .owner = frame->symbol,
						   .name = frame->symbol->name };
	else
		*identity = (struct key_identity){ .owner = (const void *)frame->dso
								    ?: &unmapped[frame->cpumode],
						   .name = NULL,
						   .number = frame->offset };
	return site->is_inlined ? set_name(scope, site_function(site), identity) : NULL;
}

static char mode_letter(const struct frame *frame)
{
	switch (frame->cpumode) {
	case PERF_RECORD_MISC_KERNEL:
		return 'k';
	case PERF_RECORD_MISC_USER:
		return '.';
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return 'g';
	case PERF_RECORD_MISC_GUEST_USER:
		return 'u';
	default:
		return 'H';
	}
}

static const char *inline_mark(const struct site *site)
{
	return site->is_inlined ? " (inlined)" : "";
}

static const char *describe_function(struct key_scope *scope, const struct key_subject *subject,
				     UNUSED const struct key_identity *identity)
{
	const struct site *site = subject->site;
	const char *name = site_function(site), *mark = inline_mark(site);
	const char mode[] = { '[', mode_letter(site->frame), ']', ' ', '\0' };

	if (!name)
		return arena_printf(&scope->arena, "%s%#.16" PRIx64, mode, site->frame->offset);
	char *text = arena_alloc(&scope->arena, sizeof(mode) + strlen(name) + strlen(mark), 1);
	if (text)
		stpcpy(stpcpy(stpcpy(text, mode), name), mark);
	return text;
}

static uint64_t offset_in_symbol(const struct frame *frame)
{
	return frame->offset - (frame->symbol ? frame->symbol->start : 0);
}

/* A runtime's frame has no machine code, so its line stands for its address. */
static struct perch_error *identify_address(struct key_scope *scope,
					    const struct key_subject *subject,
					    struct key_identity *identity)
{
	const struct frame *frame = subject->site->frame;

	TRY(identify_function(scope, subject, identity));
	identity->number = frame->language ? frame->source.items->line : frame->offset;
	return NULL;
}

static const char *describe_address(struct key_scope *scope, const struct key_subject *subject,
				    const struct key_identity *identity)
{
	const struct site *site = subject->site;

	if (!site->frame->symbol)
		return describe_function(scope, subject, identity);
	if (site->frame->language)
		return arena_printf(&scope->arena, "[.] %s:%" PRIu64, identity->name,
				    identity->number);
	return arena_printf(&scope->arena, "[%c] %s+0x%" PRIx64 "%s", mode_letter(site->frame),
			    site_function(site), offset_in_symbol(site->frame), inline_mark(site));
}

static struct perch_error *identify_size(UNUSED struct key_scope *scope,
					 const struct key_subject *subject,
					 struct key_identity *identity)
{
	const struct frame *frame = subject->site->frame;
	const struct symbol *symbol = frame->language ? NULL : frame->symbol;

	identity->name = symbol ? NULL : "unknown";
	identity->number = symbol ? symbol->size : 0;
	return NULL;
}

/* NULL if unknown. */
static const char *shown_file(const struct key_scope *scope, const struct site *site)
{
	const char *path = site->location ? site->location->file : NULL;

	return path && !scope->options.shows_source_paths ? basename(path) : path;
}

static struct perch_error *identify_file(struct key_scope *scope, const struct key_subject *subject,
					 struct key_identity *identity)
{
	return set_name(scope, shown_file(scope, subject->site) ?: "", identity);
}

static struct perch_error *identify_line(struct key_scope *scope, const struct key_subject *subject,
					 struct key_identity *identity)
{
	if (!shown_file(scope, subject->site))
		return identify_address(scope, subject, identity);
	identity->number = subject->site->location->line;
	return identify_file(scope, subject, identity);
}

static const char *describe_line(struct key_scope *scope, const struct key_subject *subject,
				 const struct key_identity *identity)
{
	const struct frame *frame = subject->site->frame;

	if (shown_file(scope, subject->site))
		return arena_printf(&scope->arena, "%s:%" PRIu64, identity->name, identity->number);
	if (frame->language)
		return arena_printf(&scope->arena, "%s:%" PRIu64, identity->name, identity->number);
	if (symbol_is_named(frame->symbol))
		return arena_printf(&scope->arena, "%s+%" PRIu64, frame->symbol->name,
				    offset_in_symbol(frame));
	return arena_printf(&scope->arena, "%s[%" PRIx64 "]",
			    frame->dso ? frame->dso->short_name : "", frame->offset);
}

static struct perch_error *identify_parent(struct key_scope *scope,
					   const struct key_subject *subject,
					   struct key_identity *identity)
{
	return set_name(scope, subject->site ? site_function(subject->site) : "[other]", identity);
}

static struct perch_error *read_frame(struct key_scope *scope, const struct key_sample *from,
				      uint64_t address, uint64_t *number)
{
	frame_id id;

	TRY(machine_frame_at(scope->machine, from->sample->task, address, &id));
	*number = id;
	return NULL;
}

static struct perch_error *read_source(struct key_scope *scope, const struct key_sample *from,
				       uint64_t *number)
{
	return read_frame(scope, from, from->branch->from, number);
}

static struct perch_error *read_target(struct key_scope *scope, const struct key_sample *from,
				       uint64_t *number)
{
	return read_frame(scope, from, from->branch->to, number);
}

static struct perch_error *read_data(struct key_scope *scope, const struct key_sample *from,
				     uint64_t *number)
{
	return read_frame(scope, from, from->sample->record->sample.addr, number);
}

KEY_READER(read_leaf, from->sample->leaf)

#define DSO .identify = identify_dso, .describe = describe_dso
#define NAMED(identifier, describer) \
	.identify = (identifier), .describe = (describer), .needs_symbols = true, .is_ragged = true
#define FUNCTION NAMED(identify_function, describe_function)
#define ADDRESS NAMED(identify_address, describe_address)
#define LINE NAMED(identify_line, describe_line), .needs_lines = true
#define SOURCE KEY_OF_FRAME, PERF_SAMPLE_BRANCH_STACK, read_source
#define TARGET KEY_OF_FRAME, PERF_SAMPLE_BRANCH_STACK, read_target
#define DATA KEY_OF_FRAME, PERF_SAMPLE_ADDR, read_data

const struct key frame_keys[] = {
	{ "dso", "Shared Object", KEY_OF_SITE, DSO },
	{ "symbol", "Symbol", KEY_OF_SITE, FUNCTION },
	{ "symoff", "Symbol Offset", KEY_OF_SITE, ADDRESS },
	{ "symbol_size", "Symbol size", KEY_OF_SITE, .identify = identify_size,
	  .needs_symbols = true, .aligns_right = true },
	{ "srcline", "Source:Line", KEY_OF_SITE, LINE },
	{ "srcfile", "Source File", KEY_OF_SITE, NAMED(identify_file, NULL), .needs_lines = true },
	{ "parent", "Parent symbol", KEY_OF_PARENT, PERF_SAMPLE_CALLCHAIN,
	  .identify = identify_parent, .needs_symbols = true },
	{ "dso_from", "Source Shared Object", SOURCE, DSO },
	{ "dso_to", "Target Shared Object", TARGET, DSO },
	{ "symbol_from", "Source Symbol", SOURCE, FUNCTION },
	{ "symbol_to", "Target Symbol", TARGET, FUNCTION },
	{ "addr_from", "Source Address", SOURCE, ADDRESS },
	{ "addr_to", "Target Address", TARGET, ADDRESS },
	{ "srcline_from", "From Source:Line", SOURCE, LINE },
	{ "srcline_to", "To Source:Line", TARGET, LINE },
	{ "dso_daddr", "Data Object", DATA, DSO },
	{ "symbol_daddr", "Data Symbol", DATA, ADDRESS },
	{ "symbol_iaddr", "Code Symbol", KEY_OF_FRAME, 0, read_leaf, ADDRESS },
	{},
};

/* In a tree the caller is beside it, so an inlined function is one wherever it is. */
static struct perch_error *identify_step(struct key_scope *scope, const struct key_subject *subject,
					 struct key_identity *identity)
{
	if (subject->site->is_inlined)
		return set_name(scope, site_function(subject->site), identity);
	return identify_function(scope, subject, identity);
}

static const char *describe_step(struct key_scope *scope, const struct key_subject *subject,
				 const struct key_identity *identity)
{
	if (subject->site->is_inlined)
		return arena_printf(&scope->arena, "%s%s", identity->name,
				    inline_mark(subject->site));
	return identity->name ?: arena_printf(&scope->arena, "%#" PRIx64, identity->number);
}

static struct perch_error *identify_step_line(struct key_scope *scope,
					      const struct key_subject *subject,
					      struct key_identity *identity)
{
	struct key_identity function = {};

	if (!shown_file(scope, subject->site))
		return identify_step(scope, subject, identity);
	TRY(identify_line(scope, subject, identity));
	TRY(identify_step(scope, subject, &function));
	identity->owner = function.name ?: function.owner;
	return NULL;
}

static const char *describe_step_address(struct key_scope *scope, const struct key_subject *subject,
					 UNUSED const struct key_identity *identity)
{
	const struct site *site = subject->site;
	const char *name = site_function(site), *file = shown_file(scope, site);

	if (!name)
		return arena_printf(&scope->arena, "%#" PRIx64, site->frame->offset);
	if (site->frame->marks_cut)
		return name;
	if (file)
		return arena_printf(&scope->arena, "%s %s:%" PRIu32 "%s", name, file,
				    site->location->line, inline_mark(site));
	if (site->frame->language)
		return arena_printf(&scope->arena, "%s:%" PRIu32, name, site->location->line);
	return arena_printf(&scope->arena, "%s +%" PRIu64 "%s", name, offset_in_symbol(site->frame),
			    inline_mark(site));
}

static const char *describe_step_line(struct key_scope *scope, const struct key_subject *subject,
				      const struct key_identity *identity)
{
	if (shown_file(scope, subject->site))
		return describe_step_address(scope, subject, identity);
	return describe_step(scope, subject, identity);
}

const struct key step_keys[] = {
	[STEP_FUNCTION] = { "function", NULL, KEY_OF_SITE, NAMED(identify_step, describe_step) },
	[STEP_LINE] = { "srcline", NULL, KEY_OF_SITE, NAMED(identify_step_line, describe_step_line),
			.needs_lines = true },
	[STEP_ADDRESS] = { "address", NULL, KEY_OF_SITE,
			   NAMED(identify_address, describe_step_address), .needs_lines = true },
	{},
};
