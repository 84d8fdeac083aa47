/* Faults on a few pages in an inlined function. Link it static, with main as its entry. */
#include <unistd.h>

enum {
	PAGES = 6,
	LARGEST_PAGE = 64 << 10
};

static volatile char pages[PAGES + 1][LARGEST_PAGE];

static inline __attribute__((always_inline)) void touch(int page)
{
	pages[page][0] = 1;
}

/* To a demangler it is faults::touch_all(int, int). */
void touch_all(int first, int last) __asm__("_ZN6faults9touch_allEii");

__attribute__((noinline)) void touch_all(int first, int last)
{
	for (int page = first; page <= last; page++)
		touch(page);
}

static __attribute__((noinline)) void in_between(void)
{
	touch_all(3, PAGES);
	getppid();
}

/* Where the stack starts is random, and a fault on it must not come among the others. */
static __attribute__((noinline)) void touch_stack(void)
{
	volatile char room[256];

	room[0] = room[sizeof(room) - 1] = 1;
}

int main(void)
{
	touch_stack();
	touch_all(1, 2);
	in_between();
	_exit(0);
}
