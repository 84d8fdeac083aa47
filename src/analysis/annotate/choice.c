#include "analysis/annotate/choice.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "symbol/binary.h"
#include "symbol/folded.h"
#include "symbol/stem.h"

enum {
	BARE_SIZE = 1024
};

/* "int ns::box<int>::get(long) const" is "int ns::box::get". */
static void strip_brackets(const char *name, char bare[BARE_SIZE])
{
	const char *end = name + symbol_stem_length(name);
	size_t depth = 0, used = 0;

	for (; name < end && used + 1 < BARE_SIZE; name++) {
		if (!depth && ((*name == '@' && !text_equals(name, "@plt")) ||
			       (used && name[-1] == ')' && *name == ' ')))
			break;
		if (strchr("(<[", *name))
			depth++;
		else if (depth)
			depth -= strchr(")>]", *name) != NULL;
		else
			bare[used++] = *name;
	}
	bare[used] = '\0';
}

static enum fit fit_of_function(const char *typed, const char *name)
{
	size_t length = strlen(typed);
	char bare[BARE_SIZE];

	if (text_equals(typed, name) ||
	    (text_after(name, typed) && symbol_stem_length(name) == length))
		return FIT_WHOLE;
	strip_brackets(name, bare);
	if (!text_ends_with(bare, typed))
		return FIT_NONE;
	size_t before = strlen(bare) - length;

	return !before || strchr(": .", bare[before - 1]) ? FIT_SHORT : FIT_NONE;
}

static enum fit fit_of_name(const char *typed, const char *name)
{
	if (!is_folded_name(name) || text_equals(typed, name))
		return fit_of_function(typed, name);
	enum fit best = FIT_NONE;
	char function[BARE_SIZE];
	size_t length;

	for (const char *start = name; (length = folded_next(&name)); start = name) {
		snprintf(function, sizeof(function), "%.*s", (int)length, start);
		enum fit fit = fit_of_function(typed, function);

		best = MAX(best, fit);
	}
	return best;
}

/* Gives where the address starts in "ADDRESS" or "BINARY+ADDRESS"; NULL if it is neither. */
static const char *parse_address(const char *typed, uint64_t *address)
{
	const char *plus = strrchr(typed, '+'), *digits = plus ? plus + 1 : typed;
	char *end;

	*address = strtoull(digits, &end, 16);
	return isxdigit((uint8_t)*digits) && !*end ? digits : NULL;
}

static bool holds_address(const char *typed, const struct hit_function *function)
{
	uint64_t address;
	const char *digits = parse_address(typed, &address), *binary = function->dso->short_name;

	if (!digits || address - function->address >= function->symbol->size)
		return false;
	/* Without 0x, "add" or "face" is more likely a function that has no samples. */
	if (digits == typed)
		return isdigit((uint8_t)*typed) || strlen(typed) >= 2 * sizeof(address);
	return text_after(typed, binary) == digits - 1;
}

struct perch_error *choice_prepare(const char *typed, struct hits *hits)
{
	uint64_t address;
	bool has_address;

	if (!parse_address(typed, &address))
		return NULL;
	vec_for_each(function, &hits->functions) {
		TRY(dso_address(function->dso, function->symbol->start, &address, &has_address));
		/* With no binary, a made-up name still tells its address. */
		if (!has_address && function->symbol->is_unnamed)
			has_address = parse_address(function->symbol->name, &address);
		function->address = has_address ? address : function->symbol->start;
	}
	return NULL;
}

enum fit choice_fit(const char *typed, const struct hit_function *function)
{
	const struct symbol *symbol = function->symbol;
	enum fit fit = symbol->is_unnamed ? FIT_NONE : fit_of_name(typed, symbol->name);
	enum fit exact = symbol->exact_name ? fit_of_name(typed, symbol->exact_name) : FIT_NONE;

	if (text_equals(typed, symbol->name))
		return FIT_WHOLE;
	return MAX(fit, exact) ?: holds_address(typed, function) ? FIT_ADDRESS : FIT_NONE;
}

enum fit choice_best_fit(const char *typed, const struct hits *hits)
{
	enum fit best = FIT_NONE;

	vec_for_each(function, &hits->functions) {
		enum fit fit = choice_fit(typed, function);

		best = MAX(best, fit);
	}
	return best;
}

const char *choice_suggest(const char *typed, const struct hits *hits)
{
	struct suggestion suggestion = { .typed = typed };

	vec_for_each(function, &hits->functions) {
		if (strcasestr(function->symbol->name, typed))
			return function->symbol->name;
		suggestion_offer(&suggestion, function->symbol->name);
	}
	return suggestion.best;
}

const char *choice_sure_part(const char *typed, enum fit fit)
{
	const char *colon = strrchr(typed, ':');

	return fit == FIT_SHORT && colon ? colon + 1 : typed;
}
