/* perch test */
#include "base/text.h"
#include "cli/command.h"
#include "doctor/self_test.h"
#include "output/findings.h"

struct test_args {
	bool json;
};

#define ARGS struct test_args
static const struct option test_options[] = {
	{ 'j', "json", FIELD(json), .help = "print JSON" },
	{},
};

static bool is_chosen(const struct self_test *test, char **words)
{
	for (char **word = words; *word; word++)
		if (strcasestr(test->name, *word))
			return true;
	return !*words;
}

static struct perch_error *check_words(char **words)
{
	for (; *words; words++) {
		const struct self_test *test = self_tests;

		while (test->name && !is_chosen(test, (char *[]){ *words, NULL }))
			test++;
		if (!test->name)
			return error_new("'perch test list' shows them",
					 "no check has '%s' in its name", *words);
	}
	return NULL;
}

static struct perch_error *run_chosen(struct invocation *invocation, char **words, bool as_json)
{
	AUTO(findings_release) struct findings findings = {};
	const struct findings_style style = {
		{ [FINDING_WORKS] = "pass", [FINDING_FAILS] = "fail", [FINDING_SKIPPED] = "skip" },
		command_may_colour(invocation),
	};
	struct output *out = &invocation->out;

	for (const struct self_test *test = self_tests; test->name; test++) {
		if (!is_chosen(test, words))
			continue;
		TRY(self_test_run(test, &findings));
		if (!as_json)
			finding_print(out, &findings.all.items[findings.all.count - 1], &style);
		TRY(output_flush(out));
	}
	size_t failures = findings_count(&findings, FINDING_FAILS);

	if (as_json)
		findings_print_json(out, &findings, &style);
	else
		output_printf(out, "\n%zu passed, %zu failed, %zu skipped\n",
			      findings_count(&findings, FINDING_WORKS), failures,
			      findings_count(&findings, FINDING_SKIPPED));
	invocation->status = failures ? STATUS_FAILURE : 0;
	return NULL;
}

static struct perch_error *run_test(struct invocation *invocation)
{
	struct test_args args = {};

	TRY(command_parse(invocation, &args));
	bool lists = *invocation->argv && text_equals(*invocation->argv, "list");
	char **words = invocation->argv + lists;

	if (lists && args.json)
		return command_misused(invocation, error_new(NULL, "-j does not go with 'list'"));
	TRY(command_misused(invocation, check_words(words)));
	if (!lists)
		return run_chosen(invocation, words, args.json);
	for (const struct self_test *test = self_tests; test->name; test++)
		if (is_chosen(test, words))
			finding_print(&invocation->out,
				      &(struct finding){ .name = test->name,
							 .status = FINDING_FACT,
							 .detail = test->promise },
				      &(struct findings_style){});
	return NULL;
}

const struct command test_command = {
	.name = "test",
	.summary = "check perch against the running kernel",
	.usage = "[-j] [list] [PART_OF_NAME...]",
	.examples = "perch test\n"
		    "perch test list\n"
		    "perch test count group\n",
	.options = test_options,
	.takes_operands = true,
	.run = run_test,
};
