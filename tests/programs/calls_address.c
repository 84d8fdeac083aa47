/* Calls the function of <string.h> that is at the address given, in hexadecimal. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	static char first[64], second[64];
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	void (*function)(char *, char *, long) = (void *)strtoul(argv[argc - 1], NULL, 16);

	function(first, second, 0);
	return first[0];
}
