#include "cli/options.h"

#include <stdio.h>

#include "base/text.h"

/* An option, with the struct that its offset counts from. */
struct bound_option {
	const struct option *option;
	void *args;
	bool negated;
};

typedef VEC(struct bound_option) bound_options;

static const struct option help_option = { .letter = 'h', .name = "help", .kind = OPTION_FLAG };

/* Finds the option of @table that the BORROW() row @row means. @offset is that of its struct. */
static bool find_borrowed(const struct option *row, const struct option *table, size_t offset,
			  struct option *found)
{
	for (const struct option *option = table; option->kind != OPTION_END; option++) {
		if (option->kind == OPTION_GROUP &&
		    find_borrowed(row, option->group, offset + option->offset, found))
			return true;
		if (row->name ? text_equals(option->name ?: "", row->name)
			      : option->letter == row->letter) {
			*found = *option;
			found->offset += offset;
			found->letter = row->letter;
			found->help = row->help ?: option->help;
			return true;
		}
	}
	return false;
}

/* Expands GROUP() and BORROW(). Each offset in @list counts from the outermost struct. */
static struct perch_error *flatten(const struct option *table, size_t offset, option_list *list)
{
	for (const struct option *row = table; row->kind != OPTION_END; row++) {
		struct option option = *row;

		option.offset += offset;
		if (row->kind == OPTION_GROUP) {
			TRY(flatten(row->group, option.offset, list));
			continue;
		}
		if (row->kind == OPTION_BORROWED &&
		    !find_borrowed(row, row->group, option.offset, &option))
			return error_new(NULL, "an option table borrows --%s, which does not exist",
					 row->name ?: "");
		TRY(vec_push(list, option));
	}
	return NULL;
}

static const struct bound_option *find_letter(const bound_options *all, char letter)
{
	vec_for_each(bound, all)
		if (bound->option->letter == letter)
			return bound;
	return NULL;
}

enum match {
	MATCH_NONE,
	MATCH_START,
	MATCH_WHOLE
};

static enum match match_word(const char *name, const char *typed)
{
	const char *rest = name ? text_after(name, typed) : NULL;

	return !rest ? MATCH_NONE : *rest ? MATCH_START : MATCH_WHOLE;
}

static enum match match_option(const struct option *option, const char *typed, bool *negated)
{
	enum match plain = match_word(option->name, typed), opposite = MATCH_NONE;

	if (option->name && !option_needs_value(option)) {
		const char *positive = text_after(option->name, "no-");

		if (positive)
			opposite = match_word(positive, typed);
		else if (text_after(typed, "no-"))
			opposite = match_word(option->name, text_after(typed, "no-"));
	}
	*negated = opposite > plain;
	return MAX(plain, opposite);
}

static struct perch_error *unknown_name(const bound_options *all, const char *typed)
{
	const char *positive = text_after(typed, "no-");
	struct suggestion plain = { .typed = typed }, opposite = { .typed = positive };

	vec_for_each(bound, all) {
		if (bound->option->name)
			suggestion_offer(&plain, bound->option->name);
		if (bound->option->name && positive && !option_needs_value(bound->option))
			suggestion_offer(&opposite, bound->option->name);
	}
	if (!plain.best && !opposite.best)
		return error_new("--help lists the options", "unknown option --%s", typed);
	return error_new(NULL, "unknown option --%s; did you mean --%s%s?", typed,
			 opposite.best ? "no-" : "", opposite.best ?: plain.best);
}

/* A name may be cut short, as long as only one option starts so. */
static struct perch_error *find_name(const bound_options *all, const char *typed,
				     struct bound_option *found)
{
	const struct option *other = NULL;

	*found = (struct bound_option){};
	vec_for_each(bound, all) {
		struct bound_option candidate = *bound;
		enum match match = match_option(bound->option, typed, &candidate.negated);

		if (match == MATCH_WHOLE) {
			*found = candidate;
			return NULL;
		}
		if (match == MATCH_START && found->option)
			other = bound->option;
		else if (match == MATCH_START)
			*found = candidate;
	}
	if (other)
		return error_new("spell it out", "--%s could be --%s or --%s", typed,
				 found->option->name, other->name);
	return NULL;
}

static struct perch_error *store(const struct bound_option *bound, const char *value,
				 const char *spelling)
{
	const struct option *option = bound->option;
	void *field = (char *)bound->args + option->offset;
	bool on = !bound->negated;
	const char *number = value ?: "0"; /* negated */

	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)field = on;
		return NULL;
	case OPTION_OPPOSITE:
		*(bool *)field = !on;
		return NULL;
	case OPTION_TOGGLE:
		*(struct toggle *)field = (struct toggle){ .given = true, .on = on };
		return NULL;
	case OPTION_LEVEL:
		((struct level *)field)->count = on ? ((struct level *)field)->count + 1 : 0;
		return NULL;
	case OPTION_UNSIGNED:
		if (text_to_u64(number, field))
			return NULL;
		return error_new(NULL, "%s needs a whole number from 0 up, not '%s'", spelling,
				 value);
	case OPTION_SIGNED:
		if (text_to_i64(number, field))
			return NULL;
		return error_new(NULL, "%s needs a whole number, not '%s'", spelling, value);
	case OPTION_REAL:
		if (text_to_double(number, field))
			return NULL;
		return error_new(NULL, "%s needs a number, not '%s'", spelling, value);
	case OPTION_TEXT:
		*(const char **)field = value;
		return NULL;
	case OPTION_TEXT_LIST:
		return vec_push(&((struct text_list *)field)->texts, value);
	default:
		return option->call ? option->call(field, value, bound->negated) : NULL;
	}
}

/* @attached is the value in the option's own argument, if any. May consume one of *@words. */
static struct perch_error *apply(const struct bound_option *bound, const char *attached,
				 bool by_letter, char ***words)
{
	const struct option *option = bound->option;
	const char *value = attached, *next = **words;
	char spelling[64];

	if (by_letter)
		snprintf(spelling, sizeof(spelling), "-%c", option->letter);
	else
		snprintf(spelling, sizeof(spelling), "--%s", option->name);
	if (option->kind == OPTION_REFUSED)
		return error_new(option->help, "%s is not supported", spelling);
	if (!option->value_name || bound->negated) {
		if (attached)
			return error_new(NULL, "%s takes no value", spelling);
		return store(bound, NULL, spelling);
	}
	if (!value && next &&
	    (option_needs_value(option) || (option->takes_next && next[0] != '-')))
		value = *(*words)++;
	if (!value && option_needs_value(option))
		return error_new(NULL, "%s needs a value: %s", spelling, option->value_name);
	return store(bound, value ?: option->implied, spelling);
}

static struct perch_error *parse_name(const bound_options *all, const char *word, char ***words)
{
	const char *equals = strchrnul(word, '=');
	AUTO(memory_release) char *typed = NEED(strndup(word, equals - word));
	struct bound_option bound;

	TRY(find_name(all, typed, &bound));
	if (!bound.option)
		return unknown_name(all, typed);
	return apply(&bound, *equals ? equals + 1 : NULL, false, words);
}

static struct perch_error *unknown_letter(const bound_options *all, const char *word, char letter)
{
	struct suggestion near = { .typed = word };

	vec_for_each(bound, all)
		if (bound->option->name && word[1])
			suggestion_offer(&near, bound->option->name);
	if (near.best)
		return error_new(NULL, "unknown option -%s; did you mean --%s?", word, near.best);
	return error_new("--help lists the options", "unknown option -%c", letter);
}

static struct perch_error *parse_letters(const bound_options *all, const char *word, char ***words)
{
	for (const char *letter = word; *letter; letter++) {
		const struct bound_option *bound = find_letter(all, *letter);

		if (!bound)
			return unknown_letter(all, word, *letter);
		if (!bound->option->value_name) {
			TRY(apply(bound, NULL, true, words));
			continue;
		}
		const char *rest = letter + 1;
		if (bound->option->implied && *rest == '=')
			rest++;
		return apply(bound, *rest ? rest : NULL, true, words);
	}
	return NULL;
}

struct perch_error *options_parse(const struct option *table, void *args, char **argv,
				  struct parsed_options *parsed)
{
	AUTO(vec_release) option_list options = {};
	AUTO(vec_release) bound_options all = {};

	*parsed = (struct parsed_options){};
	TRY(flatten(table, 0, &options));
	vec_for_each(option, &options)
		TRY(vec_push(&all, (struct bound_option){ .option = option, .args = args }));
	TRY(vec_push(&all,
		     (struct bound_option){ .option = &help_option, .args = &parsed->wants_help }));
	while (*argv && argv[0][0] == '-' && argv[0][1] && !parsed->wants_help) {
		const char *word = *argv++;

		parsed->met_dashes = text_equals(word, "--");
		if (parsed->met_dashes)
			break;
		if (word[1] == '-')
			TRY(parse_name(&all, word + 2, &argv));
		else
			TRY(parse_letters(&all, word + 1, &argv));
	}
	parsed->operands = argv;
	return NULL;
}

struct perch_error *options_list(const struct option *table, bool refused, option_list *list)
{
	AUTO(vec_release) option_list all = {};

	TRY(flatten(table, 0, &all));
	vec_for_each(option, &all) {
		for (const struct option *earlier = all.items; earlier < option; earlier++) {
			if (earlier->letter == option->letter)
				option->letter = 0;
			if (earlier->name && option->name &&
			    text_equals(earlier->name, option->name))
				option->name = NULL;
		}
		if ((option->letter || option->name) && refused == (option->kind == OPTION_REFUSED))
			TRY(vec_push(list, *option));
	}
	return NULL;
}
