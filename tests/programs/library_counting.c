/* Counts known amounts of work with libperch. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <locale.h>
#include <perch/counters.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "library_check.h"

static volatile long watched;

static void *write_watched(void *times)
{
	for (long i = 0; i < (long)times; i++)
		watched = i;
	return NULL;
}

static struct perch_counters *count_writes(const struct perch_counters_opts *opts)
{
	struct perch_counters *counters;
	char events[96];

	snprintf(events, sizeof(events), "{task-clock,mem:%p/8:w:u}", (void *)&watched);
	SUCCEEDS(perch_counters_open(events, opts, &counters));
	return counters;
}

static uint64_t count_so_far(struct perch_counters *counters, size_t index)
{
	SUCCEEDS(perch_counters_end(counters));
	return perch_counters_get(counters, index)->value;
}

static void regions(char **arguments UNUSED)
{
	struct perch_counters *counters = count_writes(NULL);

	write_watched((void *)7);
	EXPECT(count_so_far(counters, 1) == 7);
	write_watched((void *)5);
	EXPECT(count_so_far(counters, 1) == 12);
	write_watched((void *)100);
	SUCCEEDS(perch_counters_begin(counters));
	write_watched((void *)3);
	EXPECT(count_so_far(counters, 1) == 3);
	EXPECT(perch_counters_get(counters, 0)->value > 0);
	EXPECT(perch_counters_get(counters, 1)->size == sizeof(struct perch_count));
	EXPECT(!perch_counters_get(counters, 1)->missed_ns && !perch_counters_get(counters, 2));
	perch_counters_close(counters);
	perch_counters_close(NULL);
}

static void threads(char **arguments UNUSED)
{
	struct perch_counters_opts opts = { sizeof(opts), .flags = PERCH_COUNTERS_INHERIT };
	struct perch_counters *own = count_writes(NULL), *all = count_writes(&opts);
	pthread_t thread;

	pthread_create(&thread, NULL, write_watched, (void *)40);
	pthread_join(thread, NULL);
	write_watched((void *)2);
	EXPECT(count_so_far(own, 1) == 2 && count_so_far(all, 1) == 42);
	perch_counters_close(own);
	perch_counters_close(all);
}

static void options(char **arguments UNUSED)
{
	struct {
		struct perch_counters_opts known;
		uint64_t later;
	} newer = { { sizeof(newer) } };
	struct perch_counters_opts older = { offsetof(struct perch_counters_opts, flags),
					     .flags = ~0ULL };
	struct perch_counters *counters = NULL;

	perch_counters_close(count_writes(&older));
	perch_counters_close(count_writes(&newer.known));
	newer.later = 1;
	FAILS(perch_counters_open("task-clock", &newer.known, &counters), E2BIG, "newer libperch");
	older.size = sizeof(older);
	FAILS(perch_counters_open("task-clock", &older, &counters), E2BIG, "newer libperch");
	older.size = 0;
	FAILS(perch_counters_open("task-clock", &older, &counters), EINVAL, "sizeof");
	FAILS(perch_counters_open("page-fautls", NULL, &counters), ENOENT, "page-faults");
	FAILS(perch_counters_open("duration_time", NULL, &counters), EINVAL, "one thread");
	FAILS(perch_counters_open(NULL, NULL, &counters), EINVAL, "no event");
	EXPECT(!counters);
}

static void file_limit(char **arguments UNUSED)
{
	struct perch_counters *counters;
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = 16;
	setrlimit(RLIMIT_NOFILE, &files);
	FAILS(perch_counters_open("cs:u,cs:u,cs:u,cs:u,cs:u,cs:u,cs:u,cs:u", NULL, &counters), 0,
	      "ulimit -n");
	EXPECT(getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur == 16);
}

static void spin(long turns)
{
#ifdef __aarch64__ /* two instructions a turn */
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	write_watched((void *)turns); /* NOLINT(performance-no-int-to-ptr) */
#endif
}

static void print_counts(const struct perch_counters *counters)
{
	const struct perch_count *count;

	for (size_t i = 0; (count = perch_counters_get(counters, i)); i++)
		printf("%s %" PRIu64 " %" PRIu64 " %s\n", count->name, count->value,
		       count->missed_ns, count->flags & PERCH_COUNT_DIRECT ? "direct" : "read");
}

/* EVENTS TURNS...: prints the counts of each loop. */
static void loops(char **arguments)
{
	struct perch_counters_opts opts = { sizeof(opts), print_warning, stdout };
	struct perch_counters *counters;

	SUCCEEDS(perch_counters_open(*arguments, &opts, &counters));
	while (*++arguments) {
		long turns = atol(*arguments);

		SUCCEEDS(perch_counters_begin(counters));
		spin(turns);
		SUCCEEDS(perch_counters_end(counters));
		print_counts(counters);
	}
	perch_counters_close(counters);
}

static void *end_elsewhere(void *counters)
{
	spin(5000000);
	EXPECT(count_so_far(counters, 0) < 1000000 && !perch_counters_get(counters, 0)->flags);
	return NULL;
}

/* Another thread or process gets the counted thread's count, and not what its own registers hold.
 */
static void strangers(char **arguments UNUSED)
{
	struct perch_counters *counters;
	pthread_t thread;
	int status;

	SUCCEEDS(perch_counters_open("instructions:u", NULL, &counters));
	pthread_create(&thread, NULL, end_elsewhere, counters);
	pthread_join(thread, NULL);
	if (fork() == 0) {
		end_elsewhere(counters);
		perch_counters_close(counters);
		_exit(0);
	}
	EXPECT(wait(&status) > 0 && status == 0);
	perch_counters_close(counters);
}

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* EVENT TIMES: prints the nanoseconds that one reading takes. */
static void cost(char **arguments)
{
	struct perch_counters *counters;
	long times = atol(arguments[1]);

	SUCCEEDS(perch_counters_open(arguments[0], NULL, &counters));
	double start = cpu_ns();

	for (long i = 0; i < times; i++)
		EXPECT(!perch_counters_begin(counters));
	printf("%.0f\n", (cpu_ns() - start) / times);
	perch_counters_close(counters);
}

static void abroad(char **events)
{
	struct perch_counters *counters;

	EXPECT(setlocale(LC_ALL, "") != NULL);
	SUCCEEDS(perch_counters_open(*events, NULL, &counters));
	perch_counters_close(counters);
	printf("%.1f\n", 0.5);
}

int main(int argc, char **argv)
{
	CHECK(regions);
	CHECK(threads);
	CHECK(options);
	CHECK(file_limit);
	CHECK(abroad);
	CHECK(loops);
	CHECK(strangers);
	CHECK(cost);
	return 2;
}
