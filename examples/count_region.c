/* Counts events around a piece of this program: count_region [EVENTS] */
#include <inttypes.h>
#include <perch/counters.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void check(struct perch_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "count_region: %s\n", perch_error_message(error));
	perch_error_free(error);
	exit(1);
}

int main(int argc, char **argv)
{
	const size_t pages = 100, page_size = getpagesize();
	volatile char *memory = mmap(NULL, pages * page_size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct perch_counters *counters;
	const struct perch_count *count;

	if (memory == MAP_FAILED)
		return 1;
	/* With no options, a count that is incomplete is an error. */
	check(perch_counters_open(argc > 1 ? argv[1] : "page-faults:u,task-clock", NULL,
				  &counters));

	check(perch_counters_begin(counters));
	for (size_t i = 0; i < pages; i++)
		memory[i * page_size] = 1;
	check(perch_counters_end(counters));

	for (size_t i = 0; (count = perch_counters_get(counters, i)); i++)
		printf("%12" PRIu64 " %s (%s)\n", count->value, count->name,
		       count->flags & PERCH_COUNT_DIRECT ? "register" : "system call");
	perch_counters_close(counters);
	return 0;
}
