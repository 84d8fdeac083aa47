/* Identical functions, of which only one runs by default, and a function with aliases. Valid as C++
 * too. */
#include <sys/mman.h>

#ifndef LINKAGE
#define LINKAGE
#endif

#define TWIN(name) \
	static inline void inside_##name(volatile char *page) \
	{ \
		for (int i = 0; i < 8; i++) \
			page[i * 65536] = 1; \
	} \
	LINKAGE __attribute__((noinline)) void name(volatile char *page) \
	{ \
		inside_##name(page); \
	}

TWIN(never_called)
TWIN(busy)
#ifdef MANY
TWIN(busy2)
TWIN(spare_one)
TWIN(spare_other)
#endif

#ifndef __cplusplus
__attribute__((noinline)) void __own_allocate(volatile char *page)
{
	*page = 2;
}
void allocate(volatile char *page) __attribute__((alias("__own_allocate")));
void reserve(volatile char *page) __attribute__((weak, alias("__own_allocate")));
#endif

int main(int argc, char **argv)
{
	char *pages = (char *)mmap(0, 32 * 65536, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, 32 * 65536, MADV_NOHUGEPAGE);

	if (argc > 5) {
		never_called(argv[1]);
#ifdef MANY
		busy2(argv[2]);
		spare_one(argv[3]);
		spare_other(argv[4]);
#endif
	}
#ifdef BOTH /* the other runs too, and a call through a pointer says nothing of either */
	void (*volatile pointer)(volatile char *) = busy;

	never_called(pages + 8 * 65536);
	busy(pages + 16 * 65536);
	pointer(pages + 24 * 65536);
#endif
	busy(pages);
	return 0;
}
