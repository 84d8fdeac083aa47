/* capture/own_counter.c: rdpmc and mrs, under the protocol of the counter's first page. */
#include "capture/own_counter.h"

#include <errno.h>
#include <sys/mman.h>

#include "abi/sample.h"
#include "arch/arch.h"
#include "base/text.h"

enum {
	READ_FORMAT = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	ARM64_USER_ACCESS = 1 << 1, /* in config1: the term "rdpmc" */
};

#if defined(__x86_64__)
static bool read_register(uint32_t number, uint64_t *value)
{
	/* Top-down metrics share one register, and the kernel resets it with that of the slots. */
	const uint32_t metrics = 1U << 29, slots = 1U << 30 | 3;
	uint32_t low, high;

	if (number & metrics || number == slots)
		return false;
	__asm__ volatile("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	*value = (uint64_t)high << 32 | low;
	return true;
}
#elif defined(__aarch64__)
/* The instruction holds the register's name, so each needs its own. */
#define READ(number, name) \
	case number: \
		__asm__ volatile("isb; mrs %0, " name : "=r"(*value) : : "memory"); \
		return true;
#define ONE(number) READ(number, "pmevcntr" #number "_el0")
#define FIVE(a, b, c, d, e) ONE(a) ONE(b) ONE(c) ONE(d) ONE(e)

static bool read_register(uint32_t number, uint64_t *value)
{
	switch (number) {
		FIVE(0, 1, 2, 3, 4)
		FIVE(5, 6, 7, 8, 9)
		FIVE(10, 11, 12, 13, 14)
		FIVE(15, 16, 17, 18, 19)
		FIVE(20, 21, 22, 23, 24)
		FIVE(25, 26, 27, 28, 29)
		ONE(30)
		READ(31, "pmccntr_el0")
	default:
		return false;
	}
}
#else
static bool read_register(uint32_t number UNUSED, uint64_t *value UNUSED)
{
	return false;
}
#endif

static bool may_have_register(const struct attr *attr)
{
	return !attr->inherit && attr->type != PERF_TYPE_SOFTWARE &&
	       attr->type != PERF_TYPE_TRACEPOINT && attr->type != PERF_TYPE_BREAKPOINT;
}

void own_counter_configure(struct event *event, bool inherit)
{
	struct attr *attr = &event->attr;

	attr->read_format = READ_FORMAT;
	attr->inherit = inherit;
	if (arch_of_host() == &arch_arm64 && may_have_register(attr) &&
	    (attr->type < PERF_TYPE_MAX || (event->pmu && text_after(event->pmu, "armv"))))
		attr->config1 |= ARM64_USER_ACCESS;
}

struct own_counter own_counter_map(int fd, const struct attr *attr)
{
	struct own_counter counter = { .fd = fd };
	void *page = may_have_register(attr)
			     ? mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0)
			     : MAP_FAILED;

	if (page == MAP_FAILED)
		return counter;
	counter.page = page;
	if (!counter.page->cap_user_rdpmc)
		own_counter_unmap(&counter);
	return counter;
}

void own_counter_unmap(struct own_counter *counter)
{
	if (counter->page)
		munmap((void *)TAKE(counter->page), getpagesize());
}

/* The kernel changes the page only while it has interrupted this thread, so no fence is needed. */
bool own_counter_read_directly(const struct own_counter *counter, struct own_reading *reading)
{
	const volatile struct perf_event_mmap_page *page = counter->page;
	uint32_t version;

	do {
		version = page->lock;
		uint32_t index = page->index, spare_bits = 64 - page->pmc_width;
		uint64_t raw;

		if (!index || !page->cap_user_rdpmc || spare_bits > 63 ||
		    !read_register(index - 1, &raw))
			return false;
		reading->value =
			page->offset + (uint64_t)((int64_t)(raw << spare_bits) >> spare_bits);
		/* Both times are stale, by the same amount. */
		reading->missed_ns = page->time_enabled - page->time_running;
	} while (unlikely(page->lock != version));
	reading->is_direct = true;
	return true;
}

struct perch_error *own_counter_read(const struct own_counter *counter, const char *name,
				     struct own_reading *reading)
{
	uint64_t words[3];
	ssize_t size = read(counter->fd, words, sizeof(words));
	struct reading parsed;

	if (size < 0)
		return error_os(errno, NULL, "cannot read %s", name);
	if (size != sizeof(words))
		return error_new("leave out :D, or pin fewer events",
				 "cannot read %s: it is pinned, and no counter was free", name);
	struct cursor c = cursor_over(words, sizeof(words), false);

	reading_parse(&c, READ_FORMAT, &parsed);
	*reading = (struct own_reading){ .value = reading_value(&parsed, 0).value,
					 .missed_ns = parsed.enabled_ns - parsed.running_ns };
	return NULL;
}
