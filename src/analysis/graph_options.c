#include "analysis/graph_options.h"
#include "base/text.h"

static const double default_threshold = 0.5;

/* Each is in the order of its enum. */
static const char *const styles[] = { "graph", "fractal", "flat", "folded", "none", NULL };
static const char *const orders[] = { "", "caller", "callee", NULL };
static const char *const details[] = { "function", "srcline", "address", NULL };
static const char *const values[] = { "percent", "period", "count", NULL };

/* A word may be cut short. */
static bool choose(const char *const *words, const char *typed, unsigned *choice)
{
	for (unsigned i = 0; words[i]; i++) {
		if (text_after(words[i], typed)) {
			*choice = i;
			return true;
		}
	}
	return false;
}

static struct perch_error *parse_number(struct graph_options *options, const char *word,
					size_t numbers_before)
{
	if (text_equals(word, "branch"))
		return error_new("'perch report -b' shows the branches",
				 "-g branch is not supported");
	if (numbers_before == 0 && text_to_double(word, &options->threshold) &&
	    options->threshold >= 0 && options->threshold <= 100) {
		options->has_threshold = true;
		return NULL;
	}
	if (numbers_before == 1 && text_to_u64(word, &options->print_limit))
		return NULL;
	return error_new(
		"it takes graph, fractal, flat, folded or none; a percentage, then a limit; "
		"caller or callee; function, srcline or address; percent, period or count",
		"-g does not understand '%s'", word);
}

struct perch_error *graph_options_parse(struct graph_options *options, const char *text)
{
	AUTO(memory_release) char *copy = NEED(strdup(text));
	size_t numbers = 0;

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (*word && !choose(styles, word, &options->style) &&
		    !choose(orders, word, &options->order) &&
		    !choose(details, word, &options->detail) &&
		    !choose(values, word, &options->value))
			TRY(parse_number(options, word, numbers++));
	}
	return NULL;
}

struct call_threshold graph_threshold(const struct graph_options *options, uint64_t total)
{
	double percent = options->has_threshold ? options->threshold : default_threshold;
	double period = (double)total * (percent / 100);

	if (options->style == GRAPH_FRACTAL)
		return (struct call_threshold){ .percent_of_siblings = percent };
	return (struct call_threshold){ .period = period < 0x1p64 ? (uint64_t)period : UINT64_MAX };
}
