/* cli/command.h: what each command is, and what all of them share. */
#pragma once

#include "base/notes.h"
#include "cli/options.h"
#include "cli/pager.h"

/* Exit statuses. */
enum {
	STATUS_FAILURE = 1,
	STATUS_USAGE = 129
};

/* One run of a command. */
struct invocation {
	const struct command *command;
	/* All of them, for help and completion. Ends with NULL. */
	const struct command *const *commands;
	char **whole_argv;  /* as main() got it */
	char **argv;	    /* after the command's name; once they are parsed, the operands */
	struct output out;  /* standard output, which main() flushes */
	struct notes notes; /* to standard error */
	int status;	    /* to exit with; after an error, STATUS_FAILURE if it is still 0 */
	bool no_pager;
	struct pager pager;
};

struct command {
	const char *name;
	const char *summary;  /* for the list of commands */
	const char *usage;    /* what follows "perch NAME" */
	const char *examples; /* lines that open the help */
	const struct option *options;
	bool takes_operands; /* and options may follow them */
	bool runs_operands;  /* or else: they are a command to run, and end the options */
	/* main() prints the error, unless it is a closed pipe. */
	struct perch_error *(*run)(struct invocation *invocation);
};

/*
 * On a terminal, sends standard output through the pager from now on, and holds back standard error
 * until the user leaves it. Call it after any slow work, so that the progress bar shows.
 */
MUST_USE struct perch_error *command_page(struct invocation *invocation);
/* Whether standard output is read on a terminal whose user wants colour. */
bool command_may_colour(const struct invocation *invocation);
/* "-" if @standard_fd is a pipe, so that `record | script` works as in perf; else perf.data. */
const char *command_default_recording(int standard_fd);
/* Fills @args, which holds the defaults, from invocation->argv. Exits after --help. */
MUST_USE struct perch_error *command_parse(struct invocation *invocation, void *args);
/* Returns @error. Unless it is NULL, blames the command line: the exit status will be 129. */
MUST_USE struct perch_error *command_misused(struct invocation *invocation,
					     struct perch_error *error);

/* -q and -v. */
struct verbosity_args {
	bool quiet;
	struct level verbose;
};

extern const struct option verbosity_options[];
void command_set_verbosity(struct invocation *invocation, const struct verbosity_args *args);
