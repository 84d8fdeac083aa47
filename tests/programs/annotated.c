/* Has a loop, an inlined function, a variable and calls, for an annotation to show. */
#include <stdio.h>
#include <stdlib.h>

long helper(long x);
long work(long rounds);

long total;

static inline __attribute__((always_inline)) long mix(long x)
{
	return x * 31 + (x >> 3); /* inlined line */
}

__attribute__((noinline)) long helper(long x)
{
	for (volatile int i = 0; i < 100; i++)
		x += i;
	return x;
}

__attribute__((noinline)) long work(long rounds)
{
	long sum = 0;

	for (long i = 0; i < rounds; i++) {
		sum ^= mix(sum % 1000 + i); /* calling line */
		if (i % 1000 == 0)
			total += helper(sum);
	}
	puts("done");
	return sum;
}

int main(int argc, char **argv)
{
	return work(argc > 1 ? strtol(argv[1], NULL, 10) : 0) == -1;
}
