#include "cli/annotate_options.h"

#include "base/text.h"

#define ARGS struct annotate_args

static struct perch_error *set_percent_type(void *args, const char *value, UNUSED bool negated)
{
	struct annotation_style *style = &((ARGS *)args)->style;
	const char *measure = text_after(value, "local-") ?: text_after(value, "global-") ?: "";

	style->is_global = text_after(value, "global-");
	style->counts_samples = text_equals(measure, "hits");
	if (style->counts_samples || text_equals(measure, "period"))
		return NULL;
	return error_new("give local-period, local-hits, global-period or global-hits",
			 "--percent-type cannot be '%s'", value);
}

static struct perch_error *set_context(void *args, const char *value, UNUSED bool negated)
{
	struct annotation_style *style = &((ARGS *)args)->style;

	style->folds = true;
	if (text_to_u64(value, &style->context))
		return NULL;
	return error_new(NULL, "--context needs a number of instructions, not '%s'", value);
}

#define NO_TYPES REFUSED("perch does not work out the types of data; perf does")

const struct option annotate_options[] = {
	{ GROUP(input, input_options) },
	{ 's', "symbol", FIELD(function), .value_name = "FUNCTION",
	  .help = "annotate this function (default: each that has samples)" },
	{ GROUP(interface, interface_options) },
	{ 'l', "print-line", FIELD(style.with_summary),
	  .help = "first list the lines of source that have samples, the hottest first" },
	{ 0, "context", CALL(set_context), .value_name = "N",
	  .help = "print only the instructions that have samples, and N around each" },
	{ 'n', "show-nr-samples", FIELD(style.shows_samples),
	  .help = "count samples, in place of shares" },
	{ 0, "show-total-period", FIELD(style.shows_period),
	  .help = "sum periods, in place of shares" },
	{ 0, "percent-type", CALL(set_percent_type), .value_name = "BASE",
	  .choices = "local-period local-hits global-period global-hits",
	  .help = "shares of the function or the recording, by period or by sample: local-period "
		  "(default), local-hits, global-period or global-hits" },
	{ GROUP(report, report_table_options) },
	{ 0, "skip-missing", FIELD(skips_missing),
	  .help = "leave out the functions whose code is out of reach" },
	{ GROUP(annotator, code_options) },
	{ 'P', "full-paths", FIELD(style.with_folders), .help = "show files with their folders" },
	{ 0, "asm-raw", FIELD(style.with_bytes), .help = "show each instruction's bytes" },
	{ GROUP(report.filter, filter_options) },
	{ GROUP(naming, code_naming_options) },
	{ 0, "stdio2", REFUSED("use --stdio, with --context to fold what is cold") },
	{ 'D', "dump-raw-trace", REFUSED("use 'perch report -D'") },
	{ 'm', "modules", REFUSED("kernel modules are named without it, but not disassembled") },
	{ 0, "ignore-vmlinux", REFUSED("the kernel's code comes only from vmlinux") },
	{ 0, "demangle-kernel", REFUSED("pipe the output through c++filt") },
	{ 0, "itrace", REFUSED("perch does not decode hardware traces; perf does") },
	{ 0, "code-with-type", NO_TYPES },
	{ 0, "data-type", NO_TYPES },
	{ 0, "insn-stat", NO_TYPES },
	{ 0, "type-stat", NO_TYPES },
	{ 0, "addr2line", BUILT_IN },
	{ 0, "objdump", BUILT_IN },
	{},
};
