/*
 * cli/source_args.h: the command line of a command that reads a recording or else samples live.
 *
 * Its option table has GROUP(source.input, input_options), and then GROUP(source.record,
 * record_options). Where two rows have the same letter, the first wins.
 */
#pragma once

#include "cli/input.h"

/* Start from a zeroed one. */
struct source_args {
	struct input_args input;
	struct record_args record;
	bool is_live; /* there is a command to run, or a target and no -i */
	char untouched[sizeof(struct record_args)]; /* @record before parsing */
};

/* command_parse() for @args, of which @source is a member. Also sets the verbosity and is_live. */
MUST_USE struct perch_error *source_args_parse(struct source_args *source, void *args,
					       struct invocation *invocation);
/* Refuses the options that do not go with the chosen source. */
MUST_USE struct perch_error *source_args_complete(struct source_args *source,
						  struct invocation *invocation);
/* Its error for an option that only makes sense live. */
MUST_USE struct perch_error *source_args_refuse_recording(void);
/*
 * Both of those, and then opens @input. Live samples have their CPU, and the command's own output
 * goes to standard error, so that it cannot spoil the result.
 */
MUST_USE struct perch_error *source_args_open(struct source_args *source, void *args,
					      struct invocation *invocation, struct input *input);
/* Also for AUTO, on a struct whose first member is a struct source_args. Release an input first. */
void source_args_release(void *source);
