#include "cli/code_options.h"

#include "base/text.h"

#define ARGS struct annotator_options

static struct perch_error *set_syntax(void *args, const char *value, UNUSED bool negated)
{
	((ARGS *)args)->intel_syntax = text_equals(value, "intel");
	if (text_equals(value, "intel") || text_equals(value, "att"))
		return NULL;
	return error_new(NULL, "--disassembler-style is att or intel, not '%s'", value);
}

const struct option code_options[] = {
	{ 0, "source", OPPOSITE(without_source),
	  .help = "annotate with source as well as instructions (default)" },
	{ 0, "prefix", FIELD(roots.prefix), .value_name = "DIR",
	  .help = "look for source files under DIR" },
	{ 0, "prefix-strip", FIELD(roots.prefix_strip), .value_name = "N",
	  .help = "with --prefix, first take N folders off their paths" },
	{ 'M', "disassembler-style", CALL(set_syntax), .value_name = "STYLE",
	  .choices = "att intel", .help = "x86's syntax: att (default) or intel" },
	{},
};

struct perch_error *code_options_complete(struct annotator_options *options,
					  const struct naming_args *naming, bool is_forced)
{
	options->roots.symfs = naming->symfs;
	options->shows_changed_source = is_forced;
	if (options->roots.prefix_strip && !options->roots.prefix)
		return error_new(NULL, "--prefix-strip needs --prefix");
	return NULL;
}
