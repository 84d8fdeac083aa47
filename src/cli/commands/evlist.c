/* perch evlist */
#include "cli/input.h"
#include "output/event_list.h"

struct evlist_args {
	struct input_args input;
	struct event_list_style style;
};

#define ARGS struct evlist_args
static const struct option evlist_options[] = {
	{ 'i', "input", BORROW(input, input_options) },
	{ 'v', "verbose", FIELD(style.with_attrs), .help = "show each event's whole attr" },
	{ 'F', "freq", FIELD(style.with_rate), .help = "show its sampling frequency or period" },
	{ 0, "trace-fields", FIELD(style.with_trace_fields),
	  .help = "show the fields of each tracepoint" },
	{ 'g', "group", FIELD(style.as_groups), .help = "show each group on one line" },
	{ 'f', "force", BORROW(input, input_options) },
	{},
};

static struct perch_error *run_evlist(struct invocation *invocation)
{
	AUTO(input_release) struct input input = {};
	struct evlist_args args = {};

	TRY(command_parse(invocation, &args));
	if (args.style.as_groups &&
	    (args.style.with_attrs || args.style.with_rate || args.style.with_trace_fields))
		return command_misused(
			invocation,
			error_new(NULL, "-g does not go with -v, -F or --trace-fields"));
	TRY(input_open(&input, invocation, &args.input, true));
	TRY(command_page(invocation));
	return event_list_print(&invocation->out, input.recording, &args.style);
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "list the events of a recording",
	.usage = "[OPTIONS]",
	.examples = "perch evlist -v -i perf.data\n",
	.options = evlist_options,
	.run = run_evlist,
};
