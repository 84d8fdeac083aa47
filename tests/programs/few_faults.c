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

int main(void)
{
	touch_all(1, 2);
	in_between();
	_exit(0);
}
