/* Nested inline functions, calls through the PLT, aliases, and code for the linker to drop. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

volatile unsigned long sink;

static inline __attribute__((always_inline)) void innermost(long step)
{
	sink += step;
}

static inline __attribute__((always_inline)) void inlined_loop(long loops)
{
	for (long i = 0; i < loops; i++)
		innermost(i);
}

#ifndef LEAF
#define LEAF leaf
#endif

static __attribute__((noinline)) void LEAF(long loops)
{
	inlined_loop(loops);
	sink++;
}

__attribute__((noinline)) void work(long loops)
{
	LEAF(loops);
	if (loops < 0)
		abort();
}

void _weak_alias_of_work(long loops) __attribute__((weak, alias("work")));
void __underscored_alias_of_work(long loops) __attribute__((alias("work")));

#define TIMES_8(code) code code code code code code code code

/* Dropped, it lands at address 0, and is long enough to cover the real code from there. */
void never_called(long step)
{
	TIMES_8(TIMES_8(TIMES_8(innermost(step);)))
}

int main(int argc, char **argv)
{
	work(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
	return argc > 2 && puts(strchr(argv[2], '=')) < 0;
}
