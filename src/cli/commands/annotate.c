/* perch annotate */
#include <inttypes.h>

#include "analysis/annotate/choice.h"
#include "cli/annotate_options.h"
#include "output/percent.h"
#include "symbol/demangle.h"

/* In the order in which they are made. */
struct annotate_run {
	struct annotate_args args;
	char *demangled; /* the function's name, if it was typed mangled */
	struct journal journal;
	struct input input;
	struct annotator *annotator;
	struct report report;
	VEC(struct hits) hits; /* for each of the report's tables */
	enum fit fit;	       /* that a function needs to be chosen */
	struct map explained;  /* the reasons for having no code that were given */
	size_t chosen, with_code, with_caveats;
};

static void run_release(struct annotate_run *run)
{
	map_release(&run->explained);
	vec_for_each(hits, &run->hits)
		hits_release(hits);
	vec_release(&run->hits);
	report_release(&run->report);
	annotator_release(&run->annotator);
	input_release(&run->input);
	journal_release(&run->journal);
	free(run->demangled);
	report_args_release(&run->args.report);
}

static struct perch_error *check_args(struct annotate_args *args, char **operands)
{
	if (operands[0] && (operands[1] || args->function))
		return error_new("name one function", "'%s' is one word too many",
				 operands[1] ?: operands[0]);
	if (operands[0])
		args->function = operands[0];
	if (args->function && !*args->function)
		return error_new("leave it out to see each function",
				 "the function's name is empty");
	if (args->style.shows_samples && args->style.shows_period)
		return error_new("give one of them",
				 "-n and --show-total-period use the same column");
	if (args->style.with_summary && args->annotator.without_source)
		return error_new("give one of them",
				 "-l needs the lines that --no-source leaves out");
	return code_options_complete(&args->annotator, &args->naming, args->input.force);
}

static bool needs_text(const struct annotate_args *args)
{
	const struct annotation_style *style = &args->style;

	return style->with_summary || style->folds || style->with_bytes || style->with_folders ||
	       style->shows_samples || style->shows_period || style->is_global ||
	       style->counts_samples || args->skips_missing;
}

static struct perch_error *read_hits(struct annotate_run *run)
{
	struct report_args *args = &run->args.report;

	args->report.columns.sort = "dso,sym";
	args->report.graph.style = GRAPH_NONE;
	args->children = args->branches = (struct toggle){ .given = true };
	run->args.naming.is_native_only = true;
	TRY(report_open(&run->report, args, &run->input, &run->args.naming));
	run->args.style.in_colour = args->style.in_colour;
	TRY(input_analyze(&run->input, histogram_analysis(&run->report.histogram)));
	TRY(report_name(&run->report));
	TRY(vec_resize(&run->hits, run->report.tables.count));
	for (size_t i = 0; i < run->hits.count; i++) {
		const struct report_table *table = &run->report.tables.items[i];
		struct hits_options options = { .events = table->events,
						.event_count = table->event_count };

		TRY(hits_collect(&run->hits.items[i], &options, &run->report.histogram));
	}
	return NULL;
}

static void find_fit(struct annotate_run *run)
{
	vec_for_each(hits, &run->hits) {
		enum fit fit = choice_best_fit(run->args.function, hits);

		run->fit = MAX(run->fit, fit);
	}
}

/* The name may be right for --no-demangle, or for a function whose name only looks mangled. */
static struct perch_error *choose_function(struct annotate_run *run)
{
	const char *typed = run->args.function, *meant = NULL;

	vec_for_each(hits, &run->hits)
		TRY(choice_prepare(typed, hits));
	find_fit(run);
	if (!run->fit)
		TRY(demangle_or_fail(typed, &run->demangled));
	if (run->demangled) {
		run->args.function = run->demangled;
		find_fit(run);
	}
	if (run->fit)
		return NULL;
	input_warn(&run->input);
	vec_for_each(hits, &run->hits)
		meant = meant ?: choice_suggest(typed, hits);
	if (meant)
		return error_new(NULL, "no sample is in a function '%s'; did you mean '%s'?", typed,
				 meant);
	return error_new("'perch report --no-children' lists those that have some, and an inlined "
			 "function's are its caller's. One of Python, Java or JavaScript has no "
			 "machine code, but "
			 "'report --hide-interpreter --sort srcline' gives its lines",
			 "no sample is in a function '%s'", typed);
}

static bool is_chosen(const struct annotate_run *run, const struct hits *hits,
		      const struct hit_function *function)
{
	double share = 0;

	for (size_t i = 0; i < hits->event_count; i++)
		share = MAX(share, percent_of(function->counts[i].period, hits->totals[i].period));
	return share >= run->args.report.style.percent_limit &&
	       (!run->args.function || choice_fit(run->args.function, function) == run->fit);
}

static struct perch_error *explain_no_code(struct annotate_run *run,
					   const struct annotation *annotation)
{
	uint64_t key = hash_mix(annotation->dso->number, (uintptr_t)annotation->why_no_code);

	if (!NEED(map_entry(&run->explained, key))->number++)
		note(&run->input.invocation->notes, NOTE_WARNING, "no instructions from %s: %s",
		     annotation->dso->short_name, annotation->why_no_code);
	return NULL;
}

static struct perch_error *print_function(struct annotate_run *run, size_t table,
					  const struct hit_function *function)
{
	AUTO(annotation_release) struct annotation annotation = {};
	const struct hits *hits = &run->hits.items[table];
	struct output *out = &run->input.invocation->out;

	TRY(annotation_build(&annotation, run->annotator, hits, function->dso, function->symbol));
	run->chosen++;
	run->with_code += !annotation.why_no_code;
	if (annotation.why_no_code)
		TRY(explain_no_code(run, &annotation));
	if (annotation.why_no_code && run->args.skips_missing)
		return NULL;
	run->with_caveats += annotation.caveats.count > 0;
	TRY(annotation_print(out, &annotation, hits, &run->report.tables.items[table],
			     &run->args.style));
	return output_flush(out);
}

static void warn_of_gaps(const struct annotate_run *run, const struct notes *notes)
{
	uint64_t nameless = 0;

	vec_for_each(hits, &run->hits)
		for (size_t i = 0; i < hits->event_count; i++)
			nameless += hits->nameless[i].samples;
	if (nameless && !run->args.function)
		note(notes, NOTE_WARNING, "left out: %" PRIu64 " sample%s in no named function",
		     nameless, nameless == 1 ? "" : "s");
	if (run->with_caveats)
		note(notes, NOTE_WARNING,
		     "%zu of %zu listings have caveats: see their lines marked '!'",
		     run->with_caveats, run->chosen);
	if (!run->chosen && run->report.histogram.sums.sample_count)
		note(notes, NOTE_WARNING,
		     "no named function has samples that pass the filters and --percent-limit");
	input_warn(&run->input);
}

static struct perch_error *print_functions(struct annotate_run *run, struct invocation *invocation)
{
	TRY(command_page(invocation));
	for (size_t i = 0; i < run->hits.count; i++)
		vec_for_each(function, &run->hits.items[i].functions)
			if (is_chosen(run, &run->hits.items[i], function))
				TRY(print_function(run, i, function));
	warn_of_gaps(run, &invocation->notes);
	if (run->args.function && run->chosen && !run->with_code && !run->args.skips_missing)
		invocation->status = STATUS_FAILURE;
	return NULL;
}

/* Where several functions or events fit, the user picks from the table. */
static struct perch_error *browse(struct annotate_run *run, struct screen *screen)
{
	struct browser_options options = { .report = &run->report,
					   .path = run->input.path,
					   .style = run->args.report.style,
					   .journal = &run->journal,
					   .annotating = run->args.annotator };
	const struct hit_function *only = NULL;
	size_t count = 0;

	vec_for_each(hits, &run->hits)
		vec_for_each(function, &hits->functions)
			if (is_chosen(run, hits, function) && !count++ &&
			    hits == &run->hits.items[report_main_table(&run->report)])
				only = function;
	if (run->args.function && count == 1 && only) {
		options.only_dso = only->dso;
		options.only_symbol = only->symbol;
	} else if (run->args.function && run->fit != FIT_ADDRESS) {
		run->report.options.function_part = choice_sure_part(run->args.function, run->fit);
	}
	journal_begin_health(&run->journal);
	input_warn(&run->input);
	journal_end_health(&run->journal);
	return browser_run(screen, &options);
}

static struct perch_error *run_annotate(struct invocation *invocation)
{
	AUTO(run_release) struct annotate_run run = { .args.report = REPORT_ARGS_DEFAULTS };
	AUTO(screen_release) struct screen *screen = NULL;
	struct annotate_args *args = &run.args;

	TRY(command_parse(invocation, args));
	TRY(command_misused(invocation, check_args(args, invocation->argv)));
	args->interface.needs_text = needs_text(args);
	TRY(interface_choose(&args->interface, invocation, &args->report));
	if (args->interface.wants_browser)
		journal_open(&run.journal, &invocation->notes);
	TRY(input_open(&run.input, invocation, &args->input, false));
	args->annotator.arch_name = features_text(&run.input.recording->features, FEATURE_ARCH);
	TRY(annotator_new(&args->annotator, &run.annotator));
	TRY(read_hits(&run));
	if (args->function)
		TRY(choose_function(&run));
	if (run.hits.count)
		TRY(interface_open(&args->interface, invocation, &screen));
	return screen ? browse(&run, screen) : print_functions(&run, invocation);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show which lines and instructions of a function were sampled",
	.usage = "[OPTION...] [FUNCTION | ADDRESS]",
	.examples = "perch annotate parse_line\n"
		    "perch annotate --stdio -l --context 3 parse_line\n"
		    "perch annotate --stdio --percent-limit 5 -M intel\n",
	.options = annotate_options,
	.takes_operands = true,
	.run = run_annotate,
};
