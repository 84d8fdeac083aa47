#include "runtime/memory.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/hash.h"

bool memory_read_now(struct target_memory *memory, uint64_t address, void *to, size_t size)
{
	struct iovec here = { to, size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
	struct iovec there = { (void *)(uintptr_t)address, size };
	ssize_t done = -1;

	if (!memory->is_gone && !memory->is_denied) {
		done = process_vm_readv(memory->tid, &here, 1, &there, 1, 0);
		if (done < 0 && errno == ESRCH)
			done = process_vm_readv(memory->pid, &here, 1, &there, 1, 0);
		memory->is_gone = done < 0 && errno == ESRCH;
		memory->is_denied = done < 0 && (errno == EPERM || errno == ENOSYS);
	}
	if (done != (ssize_t)size)
		memset(to, 0, size);
	return done == (ssize_t)size;
}

/* NULL if it cannot be read. */
static const uint8_t *page_at(struct target_memory *memory, uint64_t address)
{
	struct page_cache *cache = memory->cache;
	size_t slot = hash_mix(memory->pid, address) % CACHED_PAGES;
	struct cached_page *page = &cache->pages[slot];

	if (page->address != address || page->pid != memory->pid || page->round != cache->round)
		*page = (struct cached_page){
			.address = address,
			.round = cache->round,
			.pid = memory->pid,
			.is_readable =
				address && memory_read_now(memory, address, cache->bytes[slot],
							   CACHED_PAGE_SIZE),
		};
	return page->is_readable ? cache->bytes[slot] : NULL;
}

bool memory_read(struct target_memory *memory, uint64_t address, void *to, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t within = (address + done) % CACHED_PAGE_SIZE;
		const uint8_t *page = page_at(memory, address + done - within);

		if (!page) {
			memset(to, 0, size);
			return false;
		}
		part = MIN(size - done, CACHED_PAGE_SIZE - within);
		memcpy((uint8_t *)to + done, page + within, part);
	}
	return true;
}
