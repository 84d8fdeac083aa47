/* Runs a command, and prints each sample as a folded stack: sample_command EVENT COMMAND... */
#include <inttypes.h>
#include <perch/sampler.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void warn(void *program, const char *text)
{
	fprintf(stderr, "%s: %s\n", (const char *)program, text);
}

static struct perch_error *print_stack(void *out, struct perch_sample *sample)
{
	const struct perch_frame *const *frames;
	size_t depth;
	uint64_t period;
	struct perch_error *error = perch_sample_stack(sample, &frames, &depth);

	if (error)
		return error;
	perch_sample_get(sample, PERCH_FIELD_PERIOD, &period);
	fputs(perch_sample_thread_name(sample), out);
	while (depth--)
		fprintf(out, ";%s",
			frames[depth]->function ? frames[depth]->function : "[unknown]");
	fprintf(out, " %" PRIu64 "\n", period);
	return NULL;
}

int main(int argc, char **argv)
{
	pid_t child = argc > 2 ? fork() : -1;

	if (child == 0) {
		raise(SIGSTOP); /* until it is being sampled */
		execvp(argv[2], argv + 2);
		perror(argv[2]);
		_exit(127);
	}
	if (child < 0 || waitpid(child, NULL, WUNTRACED) < 0)
		return 2;

	struct perch_sampler_opts opts = { .size = sizeof(opts),
					   .on_warning = warn,
					   .warning_context = argv[0],
					   .events = argv[1],
					   .call_graph = "dwarf" };
	struct perch_sampler *sampler = NULL;
	struct perch_error *error =
		perch_sampler_start(child, &opts, print_stack, stdout, &sampler);

	kill(child, error ? SIGKILL : SIGCONT);
	waitpid(child, NULL, 0);
	if (!error)
		error = perch_sampler_stop(sampler);
	perch_sampler_close(sampler);
	if (!error)
		return 0;
	warn(argv[0], perch_error_message(error));
	perch_error_free(error);
	return 1;
}
