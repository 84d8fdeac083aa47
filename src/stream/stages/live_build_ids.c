#include "stream/stages/live_build_ids.h"

#include <stdio.h>

#include "base/text.h"
#include "data/features.h"
#include "stream/live/mapped_file.h"
#include "symbol/identity.h"

static const char kernel_name[] = "[kernel.kallsyms]";

static struct build_id identify(const struct record *record)
{
	const struct record_mmap *map = &record->mmap;
	char module[64];

	if (map->build_id.size)
		return map->build_id;
	if (text_after(map->path, kernel_name))
		return identity_of_kernel();
	if (record_cpumode(record) == PERF_RECORD_MISC_KERNEL &&
	    sscanf(map->path, "[%63[^]]", module) == 1)
		return identity_of_module(module);
	if (text_equals(map->path, "[vdso]") && map->start > UINT32_MAX) /* a 32-bit one differs */
		return identity_of_vdso();
	return map->inode ? mapped_file_identify(map).build_id : (struct build_id){};
}

struct perch_error *live_build_ids_add(struct live_build_ids *ids, const struct record *record)
{
	const struct record_mmap *map = &record->mmap;
	struct map_entry *seen = NEED(map_entry(&ids->seen, mapped_file_key(map)));

	if (seen->number++)
		return NULL;
	struct recorded_build_id entry = {
		.pid = -1,
		.cpumode = record_cpumode(record),
		.id = identify(record),
		.path = text_after(map->path, kernel_name) ? kernel_name : map->path,
	};

	if (entry.id.size)
		build_id_entry_emit(&ids->entries, &entry);
	return bytes_check(&ids->entries);
}

void live_build_ids_release(struct live_build_ids *ids)
{
	map_release(&ids->seen);
	bytes_release(&ids->entries);
}
