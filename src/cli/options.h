/* cli/options.h: one table for each command gives its parser and its help. */
#pragma once

#include "base/output.h"
#include "base/vec.h"

/*
 * A field's type picks its parser: bool, uint64_t, int64_t, double, const char *, or one of these
 * three structs.
 */
struct toggle { /* a flag whose default depends on something else */
	bool given, on;
};
struct level { /* counts repeats: -vv */
	int count;
};
struct text_list { /* keeps repeats. The command vec_release()s it. */
	VEC(const char *) texts;
};

enum option_kind {
	OPTION_END,
	OPTION_FLAG,
	OPTION_OPPOSITE,
	OPTION_TOGGLE,
	OPTION_LEVEL,
	OPTION_UNSIGNED,
	OPTION_SIGNED,
	OPTION_REAL,
	OPTION_TEXT,
	OPTION_TEXT_LIST,
	OPTION_CALL,
	OPTION_GROUP,
	OPTION_BORROWED,
	OPTION_REFUSED,
};

/* @args is the struct of the option's table, or the field of CALL_ON(). @value may be NULL. */
typedef struct perch_error *option_handler(void *args, const char *value, bool negated);

/*
 * A row of an option table. An option that needs no value can be undone with --no-NAME or, if its
 * name starts with "no-", with the rest of the name.
 */
struct option {
	char letter;	  /* or 0 */
	const char *name; /* or NULL */
	enum option_kind kind;
	size_t offset;
	option_handler *call;
	const struct option *group;
	const char *value_name; /* set if it takes a value */
	const char *choices;	/* words that a shell may offer as the value, with spaces between */
	/* The value if none is given. A value must then be attached: -xVALUE or --name=VALUE. */
	const char *implied;
	/* With @implied: also take the next argument as the value, unless it starts with '-'. */
	bool takes_next;
	const char *help;
};

static inline bool option_needs_value(const struct option *option)
{
	return option->value_name && !option->implied;
}

/* For the rows of a table. Define ARGS as the struct that it fills, and end the table with {}. */
/* clang-format off */
#define FIELD(field) \
	.offset = offsetof(ARGS, field), \
	.kind = _Generic(((ARGS *)0)->field, \
		bool: OPTION_FLAG, struct toggle: OPTION_TOGGLE, struct level: OPTION_LEVEL, \
		uint64_t: OPTION_UNSIGNED, int64_t: OPTION_SIGNED, double: OPTION_REAL, \
		const char *: OPTION_TEXT, struct text_list: OPTION_TEXT_LIST)
/* clang-format on */
/* A flag that is on by default: --no-NAME sets the bool @field. */
#define OPPOSITE(field) .kind = OPTION_OPPOSITE, .offset = offsetof(ARGS, field)
#define CALL(function) .kind = OPTION_CALL, .call = (function)
/* Gives @function only @field, so that several options or tables can share it. */
#define CALL_ON(field, function) CALL(function), .offset = offsetof(ARGS, field)
/* Takes in the options of @table, which fill the struct @field. The earlier of two letters wins. */
#define GROUP(field, table) .kind = OPTION_GROUP, .offset = offsetof(ARGS, field), .group = (table)
/*
 * Takes in one option of @table, which fills the struct @field: the one with this row's name or, if
 * the row has none, its letter. The letter is this row's, and so is the help if it gives any.
 */
#define BORROW(field, table) \
	.kind = OPTION_BORROWED, .offset = offsetof(ARGS, field), .group = (table)
/* A flag of perf's that perch lacks: using it is an error that gives @instead. */
#define REFUSED(instead) .kind = OPTION_REFUSED, .help = (instead)
#define BUILT_IN REFUSED("perch does this itself, and needs no other tool")
/* A flag of perf's that is accepted, as it only tunes what perch does not have. */
#define NO_EFFECT(reason) CALL(NULL), .help = "changes nothing: " reason

struct parsed_options {
	/* Ends with NULL. Starts at the first argument that is not an option, or after "--". */
	char **operands;
	bool wants_help;
	bool met_dashes; /* "--", after which nothing is an option */
};

/* @argv is NULL-ended, and starts after the command's name. */
MUST_USE struct perch_error *options_parse(const struct option *table, void *args, char **argv,
					   struct parsed_options *parsed);

typedef VEC(struct option) option_list;

/*
 * Lists the options of @table that work or, with @refused, those that do not. Groups are expanded.
 * A letter or name that an earlier option has taken is removed from the later one.
 */
MUST_USE struct perch_error *options_list(const struct option *table, bool refused,
					  option_list *list);
