/* perch doctor */
#include "doctor/doctor.h"

#include "cli/command.h"
#include "output/findings.h"

struct doctor_args {
	bool json;
};

#define ARGS struct doctor_args
static const struct option doctor_options[] = {
	{ 'j', "json", FIELD(json), .help = "print JSON" },
	{},
};

static struct perch_error *run_doctor(struct invocation *invocation)
{
	AUTO(findings_release) struct findings findings = {};
	const struct findings_style style = {
		{ [FINDING_FACT] = "fact",
		  [FINDING_WORKS] = "yes",
		  [FINDING_LIMITED] = "limited",
		  [FINDING_FAILS] = "no",
		  [FINDING_SKIPPED] = "untried" },
		command_may_colour(invocation),
	};
	struct doctor_args args = {};

	TRY(command_parse(invocation, &args));
	TRY(doctor_describe(&findings));
	size_t fact_count = findings.all.count;

	TRY(doctor_try(&findings));
	TRY(doctor_try_runtimes(&findings));
	if (args.json) {
		findings_print_json(&invocation->out, &findings, &style);
		return NULL;
	}
	for (size_t i = 0; i < findings.all.count; i++) {
		output_text(&invocation->out, i == fact_count ? "\n" : "");
		finding_print(&invocation->out, &findings.all.items[i], &style);
	}
	return NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "show what you can measure here, and how to get the rest",
	.usage = "[-j]",
	.examples = "perch doctor\n"
		    "perch doctor -j\n",
	.options = doctor_options,
	.run = run_doctor,
};
