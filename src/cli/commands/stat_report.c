/* perch stat report */
#include "cli/stat_display.h"
#include "data/same_host.h"
#include "stat/saved.h"

static const struct command report_form = {
	.name = "stat report",
	.summary = "show the counts that 'stat record' saved",
	.usage = "[OPTIONS]",
	.examples = "  perch stat report --per-socket -i perf.data\n",
	.options = stat_report_options,
};

/* What the command line says wins over how it was recorded. */
static struct sums_options choose_options(const struct display_args *args,
					  const struct saved_reader *saved)
{
	struct sums_options options = saved->options;

	if (args->has_mode) {
		options.mode = args->sums.mode;
		options.no_merge = false;
	}
	if (args->scale.given)
		options.no_scale = args->sums.no_scale;
	options.no_merge |= args->sums.no_merge || options.mode.scope == SCOPE_CPU;
	options.core_for_threads |= args->sums.core_for_threads;
	return options;
}

static struct perch_error *describe_target(const struct recording *recording, struct output *text)
{
	struct cursor words = features_cursor(&recording->features, FEATURE_CMDLINE);
	uint32_t count = cursor_u32(&words);

	output_text(text, count ? "'" : "'pipe");
	for (uint32_t i = 0; i < count && !words.overrun; i++)
		output_printf(text, "%s%s", i ? " " : "", feature_string_parse(&words));
	output_bytes(text, "'", sizeof("'"));
	return output_flush(text);
}

static struct perch_error *show_rounds(struct stat_display *display, struct saved_reader *saved)
{
	AUTO(output_release) struct output target = output_to(OUTPUT_TO_MEMORY);

	for (bool has_round = true; has_round && !saved->is_final;) {
		TRY(stat_display_interval(display, &saved->readings));
		TRY(saved_reader_next(saved, &has_round));
	}
	sums_end(&display->sums, &saved->readings);
	TRY(describe_target(reader_recording(saved->reader), &target));
	return stat_display_total(display, &(struct counts_run){ .target = target.data });
}

static struct perch_error *parse(struct invocation *invocation, struct stat_args *args)
{
	struct parsed_options before;

	invocation->command = &report_form;
	TRY(command_misused(invocation,
			    options_parse(stat_report_options, args, invocation->argv, &before)));
	invocation->argv = before.operands + (*before.operands != NULL);
	TRY(command_parse(invocation, args));
	return command_misused(invocation, display_args_check(&args->display));
}

struct perch_error *stat_report(struct invocation *invocation)
{
	AUTO(stat_args_release) struct stat_args args = { .display = display_defaults };
	AUTO(input_release) struct input input = {};
	AUTO(saved_reader_release) struct saved_reader saved = { .notes = &invocation->notes };
	AUTO(stat_display_release)
	struct stat_display display = { .args = &args.display, .notes = &invocation->notes };
	const struct readings *readings = &saved.readings;
	bool has_round;

	TRY(parse(invocation, &args));
	TRY(input_open(&input, invocation, &args.input, true));
	saved.reader = input.file.reader;
	TRY(saved_reader_next(&saved, &has_round));
	bool is_cpu_wide = readings->meters.count && readings->meters.items[0].thread < 0;

	if (args.display.metrics.texts.count)
		TRY(host_differs(&reader_recording(saved.reader)->features,
				 &display.metrics.is_foreign));
	TRY(command_misused(invocation, stat_display_choose_metrics(&display, is_cpu_wide)));
	TRY(stat_display_open(&display, &(struct output_inputs){ .paths = { input.path } }));
	display.sums.options = choose_options(&args.display, &saved);
	TRY(stat_display_begin(&display, readings, true));
	return show_rounds(&display, &saved);
}
