/* Runs the commands of a comparison. */
#include "stat/compare.h"

#include <stdio.h>

#include "base/clock.h"
#include "stat/bare_exec.h"
#include "stat/gaps.h"

/* After this long, a gate that cannot tell does not double the runs again. */
static const uint64_t gate_patience_ns = 300 * NS_PER_SEC;

static const char shell_characters[] = "|&;<>()$`\\\"'*?[]#~{}!\n";

static bool needs_shell(const char *command)
{
	char words[PATH_MAX], path[PATH_MAX], *rest;

	snprintf(words, sizeof(words), "%s", command);
	const char *name = strtok_r(words, " \t", &rest);

	return !name || strpbrk(command, shell_characters) || !program_find(name, path);
}

static struct perch_error *make_argv(struct arena *arena, struct contender *contender,
				     bool uses_shell)
{
	char *rest = NEED(arena_strdup(arena, contender->command));
	char **argv = NEED(arena_new(arena, char *, strlen(rest) + 4));

	contender->argv = argv;
	if (uses_shell) {
		memcpy(argv, (char *[]){ "/bin/sh", "-c", rest }, 3 * sizeof(*argv));
		return NULL;
	}
	while ((*argv = strtok_r(rest, " \t", &rest)))
		argv++;
	return NULL;
}

/* A shell costs more than many commands do, so all get one or none does. */
static struct perch_error *add_commands(struct comparison *comparison, char *const *commands,
					struct sums_options options)
{
	bool uses_shell = false;

	for (; *commands; commands++) {
		if (!(*commands)[strspn(*commands, " \t\n")])
			return error_new(NULL, "a command to compare is empty");
		uses_shell |= needs_shell(*commands);
		TRY(vec_push(&comparison->contenders,
			     (struct contender){ .command = *commands, .sums.options = options }));
	}
	vec_for_each(contender, &comparison->contenders)
		TRY(make_argv(&comparison->arena, contender, uses_shell));
	return NULL;
}

static struct perch_error *run_once(struct contender *contender, struct count_session *session,
				    bool is_kept)
{
	const struct workload *workload = &session->workload;

	session->options.command = contender->argv;
	TRY(count_session_run(session, &(struct count_callbacks){}));
	TRY(count_session_clean_up(session));
	if (session->is_finished)
		return error_new(NULL, "the comparison was interrupted");
	if (session->status && session->has_timed_out)
		return error_new("raise it", "'%s' was stopped by --timeout", contender->command);
	if (session->status)
		return error_new("add '|| true' if that is as it should be",
				 "'%s' failed with status %d", contender->command, session->status);
	if (session->offspring.outlives && !contender->is_outlived)
		note(session->options.notes, NOTE_WARNING,
		     "'%s' left a process running, whose further work is not measured; make the "
		     "command wait for it, or start it with --pre",
		     contender->command);
	contender->is_outlived |= session->offspring.outlives;
	contender->has_escaped |= session->has_escaped;
	if (!is_kept)
		return NULL;
	if (!contender->sums.series.count)
		TRY(sums_read_topology(&contender->sums, &session->readings));
	TRY(sums_begin(&contender->sums, &session->readings));
	sums_end(&contender->sums, &session->readings);
	if (session->options.exec)
		statistic_add(&contender->memory_kb, workload->usage.ru_maxrss);
	return NULL;
}

static struct perch_error *run_until(struct comparison *comparison, size_t rounds,
				     struct count_session *session)
{
	for (; comparison->rounds < rounds; comparison->rounds++)
		vec_for_each(contender, &comparison->contenders)
			TRY(run_once(contender, session, true));
	return comparison_conclude(comparison);
}

struct perch_error *comparison_run(struct comparison *comparison, char *const *commands,
				   size_t rounds, struct count_session *session,
				   struct sums_options options)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + gate_patience_ns;
	bool adds_runs = !rounds && comparison->gates.count;

	/* The kind of core that ran a command is the scheduler's choice, not a cost. */
	options.hybrid_merge |= !options.no_merge;
	TRY(add_commands(comparison, commands, options));
	comparison->confidence = adds_runs ? GATE_CONFIDENCE_OF_LOOK : USUAL_CONFIDENCE;
	session->options.exec = bare_exec_works() ? bare_exec : NULL;
	session->options.command_count = comparison->contenders.count;
	vec_for_each(contender, &comparison->contenders)
		TRY(run_once(contender, session, false));
	TRY(run_until(comparison, rounds ?: GATE_FIRST_RUNS, session));
	while (adds_runs && comparison->result == GATE_INCONCLUSIVE &&
	       comparison->rounds < GATE_MOST_RUNS && clock_ns(CLOCK_MONOTONIC) < deadline) {
		note(session->options.notes, NOTE_INFO,
		     "%zu runs cannot tell whether --fail-above holds; running as many again",
		     comparison->rounds);
		TRY(run_until(comparison, 2 * comparison->rounds, session));
	}
	vec_for_each(contender, &comparison->contenders)
		gaps_explain_means(&contender->sums, session->options.notes);
	return NULL;
}

void comparison_release(struct comparison *comparison)
{
	vec_for_each(contender, &comparison->contenders) {
		sums_release(&contender->sums);
		vec_release(&contender->measures);
	}
	vec_release(&comparison->contenders);
	vec_for_each(gate, &comparison->gates)
		vec_release(&gate->events);
	vec_release(&comparison->gates);
	arena_release(&comparison->arena);
}
