/* Spins with the frame pointer on two words that look like a frame, but return into data. */
#include <time.h>

static long data = 1;

int main(void)
{
	const void *words[2] = { NULL, &data };

	while (clock() < CLOCKS_PER_SEC / 10) {
		long turns = 1000000;

		__asm__ volatile(
			"xchg %[words], %%rbp\n1: dec %[turns]\njnz 1b\nxchg %[words], %%rbp"
			: [turns] "+a"(turns)
			: [words] "d"(words)
			: "cc", "memory");
	}
	return 0;
}
