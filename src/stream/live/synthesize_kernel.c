/* stream/live/synthesize_kernel.c: records for where the kernel and its modules lie. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/proc.h"
#include "stream/live/synthesize.h"
#include "symbol/identity.h"

enum {
	/* Its true end is last in kallsyms, which takes longer to read than a short run. */
	ASSUMED_KERNEL_SIZE = 128 << 20,
	LINES_BETWEEN_ANCHORS = 32,
};

DEFINE_RELEASE(file_release, FILE *, fclose)

/* _text or, where the kernel does not list that, _stext. Both are near the start of the list. */
static struct perch_error *find_anchor(struct record_mmap *kernel)
{
	AUTO(file_release) FILE *symbols = fopen("/proc/kallsyms", "re");
	size_t lines_left = SIZE_MAX;
	char line[256];

	kernel->path = "[kernel.kallsyms]_text";
	if (!symbols)
		return proc_unless_absent(error_os(errno, NULL, "cannot open '/proc/kallsyms'"));
	while (lines_left-- && fgets(line, sizeof(line), symbols)) {
		if (text_ends_with(line, " _text\n")) {
			kernel->start = strtoull(line, NULL, 16);
			kernel->path = "[kernel.kallsyms]_text";
			break;
		}
		if (text_ends_with(line, " _stext\n")) {
			kernel->start = strtoull(line, NULL, 16);
			kernel->path = "[kernel.kallsyms]_stext";
			lines_left = LINES_BETWEEN_ANCHORS;
		}
	}
	return NULL;
}

struct module {
	char name[64];
	uint64_t start, size;
};

typedef VEC(struct module) modules;

static struct perch_error *read_modules(modules *found)
{
	AUTO(memory_release) char *text = NULL;
	struct module module;

	TRY(proc_unless_absent(file_read_text(&text, "/proc/modules")));
	for (char *rest = text, *line; text && (line = text_next_line(&rest));)
		if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, module.name, &module.size,
			   &module.start) == 3 &&
		    module.start)
			TRY(vec_push(found, module));
	return NULL;
}

/* A module's size includes its data, which may lie elsewhere, so it can overlap the next. */
static struct perch_error *add_map(struct synthesizer *synthesizer, struct record_mmap map,
				   const modules *neighbours)
{
	vec_for_each(module, neighbours)
		if (module->start > map.start)
			map.size = MIN(map.size, module->start - map.start);
	map.pid = -1;
	return synthesize_add(synthesizer, (struct record){ .type = synthesizer->attr->build_id
									    ? PERF_RECORD_MMAP2
									    : PERF_RECORD_MMAP,
							    .misc = PERF_RECORD_MISC_KERNEL,
							    .mmap = map });
}

struct perch_error *synthesize_kernel(struct synthesizer *synthesizer, bool *is_hidden)
{
	struct record_mmap kernel = { .build_id = identity_of_kernel() };
	AUTO(vec_release) modules loaded = {};
	AUTO(synthesizer_release) struct synthesizer programs = { .attr = synthesizer->attr };

	TRY(find_anchor(&kernel));
	*is_hidden = !kernel.start;
	kernel.file_offset = kernel.start;
	kernel.size = *is_hidden ? 0 : ASSUMED_KERNEL_SIZE;
	TRY(read_modules(&loaded));
	if (!synthesizer->attr->exclude_kernel)
		TRY(synthesize_bpf(&programs, &kernel));
	TRY(add_map(synthesizer, kernel, &loaded));
	vec_for_each(module, &loaded) {
		struct record_mmap map = {
			.start = module->start,
			.size = module->size,
			.build_id = identity_of_module(module->name),
			.path = NEED(arena_printf(&synthesizer->arena, "[%s]", module->name)),
		};

		TRY(add_map(synthesizer, map, &loaded));
	}
	bytes_put(&synthesizer->records, programs.records.data, programs.records.size);
	return bytes_check(&synthesizer->records);
}
