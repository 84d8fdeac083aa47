/* Takes one page fault in touch() at the end of each of the 4096 paths of 12 calls to left() or
 * right(). */
#include <sys/mman.h>
#include <unistd.h>

enum {
	LEVELS = 12
};

static volatile char *next_page;
static long page_size;

static void right(int levels);

static void touch(void)
{
	*next_page = 1;
	next_page += page_size;
}

static void left(int levels)
{
	if (!levels) {
		touch();
		return;
	}
	left(levels - 1);
	right(levels - 1);
}

static void right(int levels)
{
	if (!levels) {
		touch();
		return;
	}
	right(levels - 1);
	left(levels - 1);
}

int main(void)
{
	page_size = sysconf(_SC_PAGESIZE);

	void *pages =
		mmap(NULL, page_size << LEVELS, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return 1;
	madvise(pages, page_size << LEVELS, MADV_NOHUGEPAGE);
	next_page = pages;
	left(LEVELS - 1);
	right(LEVELS - 1);
	return 0;
}
