/* Takes as many page faults in first(), second(), third() and fourth() as its four arguments say.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FAULTS_IN(name) \
	__attribute__((noinline)) static void name(volatile char *memory, long bytes, long step) \
	{ \
		for (long at = 0; at < bytes; at += step) \
			memory[at] = 1; \
	}

FAULTS_IN(first)
FAULTS_IN(second)
FAULTS_IN(third)
FAULTS_IN(fourth)

int main(int argc, char **argv)
{
	void (*const functions[])(volatile char *, long, long) = { first, second, third, fourth };
	long page = sysconf(_SC_PAGESIZE);

	for (int i = 1; i < argc && i <= 4; i++) {
		long bytes = strtol(argv[i], NULL, 10) * page;
		char *memory = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (memory == MAP_FAILED)
			return 1;
		madvise(memory, bytes, MADV_NOHUGEPAGE);
		functions[i - 1](memory, bytes, page);
	}
	return 0;
}
