/* Samples known amounts of work with libperch, mostly its own. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dirent.h>
#include <perch/sampler.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "library_check.h"

static volatile long watched;

/* Names that libperch has inside, and that a program must be free to use. */
int note, map_entry, error_new, cplus_demangle, xmalloc;

__attribute__((noinline, no_sanitize("thread"))) static void *write_watched(void *times)
{
	for (long i = 0; i < (long)times; i++)
		watched = i;
	return NULL;
}

struct tally {
	long samples, of_main_thread, fail_at;
	uint64_t last_time;
	const struct perch_frame *leaf;
};

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static struct perch_error *add_up(void *context, struct perch_sample *sample)
{
	const struct perch_frame *const *frames;
	struct tally *tally = context;
	uint64_t time, tid, period;
	size_t depth;

	SUCCEEDS(perch_sample_stack(sample, &frames, &depth));
	EXPECT(depth && (!tally->leaf || tally->leaf == frames[0]));
	tally->leaf = frames[0];
	EXPECT(perch_sample_get(sample, PERCH_FIELD_TIME, &time));
	EXPECT(time >= tally->last_time && time <= now_ns());
	tally->last_time = time;
	EXPECT(perch_sample_get(sample, PERCH_FIELD_PERIOD, &period) && period == 1);
	EXPECT(perch_sample_get(sample, PERCH_FIELD_TID, &tid));
	tally->of_main_thread += tid == (uint64_t)getpid();
	FAILS(perch_sample_drop(sample), EROFS, "perch_reader_rewrite");
	return ++tally->samples == tally->fail_at ? perch_error_new(ECANCELED, "enough") : NULL;
}

static struct perch_sampler *sample_writes(pid_t pid, struct perch_sampler_opts opts,
					   perch_sample_fn *on_sample, struct tally *tally)
{
	struct perch_sampler *sampler;
	char event[64];

	snprintf(event, sizeof(event), "mem:%p/8:w:u", (void *)&watched);
	opts.size = sizeof(opts);
	opts.events = event;
	tally->last_time = now_ns();
	SUCCEEDS(perch_sampler_start(pid, &opts, on_sample, tally, &sampler));
	return sampler;
}

static int open_files(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (folder && readdir(folder))
		count++;
	EXPECT(folder && closedir(folder) == 0);
	return count;
}

static void own_process(char **arguments UNUSED)
{
	struct perch_sampler_opts opts = { .call_graph = "fp", .flags = PERCH_WITH_LINES };
	struct tally tally = {};
	int files = open_files();
	sigset_t blocked;
	pthread_t thread;

	opts.on_warning = print_warning;
	opts.warning_context = stdout;
	signal(SIGCHLD, SIG_IGN);
	struct perch_sampler *sampler = sample_writes(0, opts, add_up, &tally);

	write_watched((void *)300);
	pthread_create(&thread, NULL, write_watched, (void *)45);
	pthread_join(thread, NULL);
	EXPECT(!perch_sampler_wait(sampler, 0));
	SUCCEEDS(perch_sampler_stop(sampler));
	write_watched((void *)10);
	SUCCEEDS(perch_sampler_stop(sampler));
	EXPECT(perch_sampler_wait(sampler, 0));
	EXPECT(tally.samples == 345 && tally.of_main_thread == 300);
	EXPECT(strcmp(tally.leaf->function, "write_watched") == 0);
	EXPECT(strstr(tally.leaf->file, "library_sampling.c") && tally.leaf->line);
	perch_sampler_close(sampler);
	EXPECT(open_files() == files && signal(SIGCHLD, SIG_DFL) == SIG_IGN);
	EXPECT(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigisemptyset(&blocked));
}

static struct perch_error *write_too(void *context, struct perch_sample *sample UNUSED)
{
	struct tally *tally = context;

	write_watched((void *)1);
	return ++tally->samples == tally->fail_at ? perch_error_new(ECANCELED, "enough") : NULL;
}

static void callback_is_not_sampled(char **arguments UNUSED)
{
	struct tally tally = {};
	struct perch_sampler *sampler =
		sample_writes(0, (struct perch_sampler_opts){}, write_too, &tally);

	write_watched((void *)1);
	EXPECT(!perch_sampler_wait(sampler, 400));
	SUCCEEDS(perch_sampler_stop(sampler));
	EXPECT(tally.samples == 1);
	perch_sampler_close(sampler);
}

static pid_t stopped_writer(long times)
{
	pid_t child = fork();

	if (child == 0) {
		raise(SIGSTOP);
		write_watched((void *)times); /* NOLINT(performance-no-int-to-ptr) */
		_exit(0);
	}
	EXPECT(waitpid(child, NULL, WUNTRACED) == child);
	return child;
}

static void until_exit(char **arguments UNUSED)
{
	struct tally tally = {};
	pid_t child = stopped_writer(123);
	struct perch_sampler *sampler =
		sample_writes(child, (struct perch_sampler_opts){}, add_up, &tally);

	kill(child, SIGCONT);
	EXPECT(perch_sampler_wait(sampler, -1));
	SUCCEEDS(perch_sampler_stop(sampler));
	EXPECT(tally.samples == 123 && wait(NULL) == child);
	perch_sampler_close(sampler);
	FAILS(perch_sampler_start(child, NULL, add_up, NULL, &sampler), ESRCH, "cannot attach");
}

static void callback_fails(char **arguments UNUSED)
{
	struct tally tally = { .fail_at = 5 };
	struct perch_sampler *sampler =
		sample_writes(0, (struct perch_sampler_opts){}, add_up, &tally);

	write_watched((void *)50);
	EXPECT(perch_sampler_wait(sampler, -1));
	FAILS(perch_sampler_stop(sampler), ECANCELED, "enough");
	EXPECT(tally.samples == 5);
	perch_sampler_close(sampler);
	perch_sampler_close(sample_writes(0, (struct perch_sampler_opts){}, add_up, &tally));
}

/* In a child that stops its parent meanwhile, so that nothing drains the buffer. */
static void overflow(char **arguments UNUSED)
{
	struct tally tally = {};
	struct perch_sampler *sampler =
		sample_writes(0, (struct perch_sampler_opts){ .buffer_size = 1 }, add_up, &tally);

	if (fork() == 0) {
		kill(getppid(), SIGSTOP);
		write_watched((void *)20000);
		_exit(kill(getppid(), SIGCONT));
	}
	wait(NULL);
	struct perch_error *error = perch_sampler_stop(sampler);

	EXPECT(error != NULL);
	printf("%ld %s\n", tally.samples, perch_error_message(error));
	perch_error_free(error);
	perch_sampler_close(sampler);
}

static void refusals(char **arguments UNUSED)
{
	struct perch_sampler_opts opts = { sizeof(opts), .events = "cpu-clock:u" };
	struct perch_sampler *sampler = NULL;

	FAILS(perch_sampler_start(0, &opts, NULL, NULL, &sampler), EINVAL, "no callback");
	FAILS(perch_sampler_start(-1, &opts, add_up, NULL, &sampler), EINVAL, "process -1");
	opts.frequency = 1000000000;
	FAILS(perch_sampler_start(0, &opts, add_up, NULL, &sampler), 0, "max_sample_rate");
	opts.period = 1;
	FAILS(perch_sampler_start(0, &opts, add_up, NULL, &sampler), 0, "how often");
	EXPECT(!sampler);
}

int main(int argc, char **argv)
{
	CHECK(own_process);
	CHECK(callback_is_not_sampled);
	CHECK(until_exit);
	CHECK(callback_fails);
	CHECK(overflow);
	CHECK(refusals);
	return 2;
}
