/* A program to profile: it counts the primes below a limit in two ways. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

enum {
	LIMIT = 3000000
};

static bool is_composite[LIMIT];
static int primes[LIMIT];

KEEP static bool divides(int divisor, int number)
{
	return number % divisor == 0;
}

KEEP static bool is_prime(int number)
{
	for (int divisor = 2; divisor * divisor <= number; divisor++)
		if (divides(divisor, number))
			return false;
	return true;
}

KEEP static int count_by_division(void)
{
	int count = 0;

	for (int number = 2; number < LIMIT; number++)
		count += is_prime(number);
	return count;
}

KEEP static void strike_multiples(int prime)
{
	for (long multiple = (long)prime * prime; multiple < LIMIT; multiple += prime)
		is_composite[multiple] = true;
}

KEEP static int count_by_sieve(void)
{
	int count = 0;

	for (int number = 2; number < LIMIT; number++) {
		if (is_composite[number])
			continue;
		primes[count++] = number;
		strike_multiples(number);
	}
	return count;
}

int main(void)
{
	int by_division = count_by_division(), by_sieve = count_by_sieve();

	printf("%d primes by division and %d by the sieve; the last is %d\n", by_division, by_sieve,
	       primes[by_sieve - 1]);
	return by_division == by_sieve ? EXIT_SUCCESS : EXIT_FAILURE;
}
