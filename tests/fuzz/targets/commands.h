/* Runs the commands that read recordings, in this process, on standard input. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <sched.h>

#include "base/text.h"
#include "cli/command_list.h"
#include "cli/registry.h"
#include "data/reader.h"

enum {
	MOST_WORDS = 24,
	/* Compression lets a small input hold more records than can be shown in time. */
	MOST_UNPACKED = 256 << 10,
};

#define SHOW_ALL \
	" --show-task-events --show-mmap-events --show-switch-events --show-lost-events" \
	" --show-namespace-events --show-cgroup-events --show-bpf-events --show-text-poke-events"

static const char *const command_lines[] = {
	"report --stdio --header -I -T -i -",
	("report --stdio --no-children --no-branch-stack --group -g callee -i - -s "
	 "pid,comm_nodigit,symoff,srcline,parent,cpu,socket,time,cgroup,mem,symbol_daddr,weight"),
	"report --stdio -H -s trace,trace_fields -i -",
	"report --health -i -",
	"report -D -i -",
	("script -i -" SHOW_ALL),
	"stat report -i - --log-fd 1",
	"inject -i - -o - --byte-order big",
	"inject -i - -o - --sched-stat -z",
	"inject -o /dev/null --compat --unwind -j -b --time 0, -i -",
};

static bool is_sealed;

/* In place of libc's, so that a recording cannot have this machine's kernel and binaries read. */
int open(const char *file, int oflag, ...)
{
	if (!is_sealed || text_equals(file, "/dev/null") || (oflag & O_TMPFILE) == O_TMPFILE)
		return openat(AT_FDCWD, file, oflag, 0600);
	errno = ENOENT;
	return -1;
}

/* With one CPU no threads start, so a run is quick and repeats exactly. */
int sched_getaffinity(pid_t pid UNUSED, size_t size, cpu_set_t *set)
{
	CPU_ZERO_S(size, set);
	CPU_SET_S(0, size, set);
	return 0;
}

static inline void drop_note(void *context UNUSED, enum note_level level UNUSED,
			     const char *text UNUSED)
{
}

static inline struct perch_error *run_line(const char *line)
{
	AUTO(memory_release) char *copy = NEED(strdup(line));
	char *words[MOST_WORDS] = {}, *rest = copy;
	struct invocation invocation = { .whole_argv = words,
					 .argv = words + 1,
					 .out = output_to(STDOUT_FILENO),
					 .notes = { NOTE_INFO, drop_note } };

	for (size_t i = 0; rest; i++)
		words[i] = strsep(&rest, " ");
	TRY(registry_find(command_list, words[0], &invocation.command));
	struct perch_error *error = invocation.command->run(&invocation);

	output_release(&invocation.out);
	return error;
}

static inline struct perch_error *check_worth(void)
{
	AUTO(reader_release) struct reader *reader = NULL;
	struct batch batch;

	TRY(reader_open(&(struct reader_options){ "-" }, &reader));
	for (size_t size = 0; size < MOST_UNPACKED;) {
		TRY(reader_next(reader, &batch));
		if (!batch.count)
			return NULL;
		batch_for_each(record, batch)
			size += record->bytes.size;
	}
	return error_new(NULL, "too long");
}

static inline void replace_descriptor(int standard, int fd)
{
	if (dup2(fd, standard) < 0)
		abort();
	close(fd);
}

/* open_input() gives a new descriptor that holds @input. */
static inline void run_commands(int (*open_input)(struct span input), struct span input)
{
	replace_descriptor(STDOUT_FILENO, open("/dev/null", O_WRONLY | O_CLOEXEC));
	replace_descriptor(STDIN_FILENO, open_input(input));
	AUTO(error_release) struct perch_error *refusal = check_worth();

	unsetenv("DEBUGINFOD_URLS");
	is_sealed = true;
	for (size_t i = 0; i < COUNT_OF(command_lines) && !refusal; i++) {
		replace_descriptor(STDIN_FILENO, open_input(input));
		error_free(run_line(command_lines[i]));
	}
	is_sealed = false;
}
