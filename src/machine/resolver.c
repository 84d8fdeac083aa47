#include "machine/resolver.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "machine/expiry.h"
#include "machine/languages.h"
#include "machine/placeholder.h"
#include "symbol/copied_text.h"
#include "symbol/identity.h"
#include "symbol/jit/jit.h"
#include "symbol/jit/jitdump.h"

#define KERNEL_NAME "[kernel.kallsyms]"
/* Modules and generated code lie within a branch's reach of the kernel. */
#define KERNEL_REACH (2ULL << 30)

struct perch_error *resolver_add_build_ids(struct resolver *resolver, struct cursor entries)
{
	for (struct recorded_build_id entry; build_id_entry_parse(&entries, &entry);) {
		if (entry.cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
		    entry.cpumode == PERF_RECORD_MISC_GUEST_USER)
			continue;
		/* The kernel's is filed under the path of its image, if the recorder found one. */
		bool is_kernel = entry.cpumode == PERF_RECORD_MISC_KERNEL &&
				 strstr(entry.path, "vmlinux") && !strstr(entry.path, ".ko");
		const char *name = is_kernel ? KERNEL_NAME : entry.path;
		const char *path = NEED(string_pool_intern(&resolver->paths, name, SIZE_MAX));
		void *id = NEED(arena_copy(&resolver->paths.arena, &entry.id, sizeof(entry.id)));

		NEED(map_entry(&resolver->build_ids, (uintptr_t)path))->pointer = id;
	}
	return NULL;
}

static struct perch_error *identify(struct resolver *resolver, const struct record *record,
				    struct dso_key *key)
{
	const struct record_mmap *mmap = &record->mmap;

	if (record->type == PERF_RECORD_MMAP2 && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		key->build_id = mmap->build_id;
	} else if (record->type == PERF_RECORD_MMAP2) {
		key->device = makedev(mmap->major, mmap->minor);
		key->inode = mmap->inode;
		key->generation = mmap->inode_generation;
	}
	key->stamp = mmap->stamp;
	if (key->build_id.size || key->stamp == STAMP_UNKNOWN || !resolver->build_ids.entries.count)
		return NULL;
	const char *path = NEED(string_pool_intern(&resolver->paths, key->path, SIZE_MAX));
	const struct map_entry *listed = map_find(&resolver->build_ids, (uintptr_t)path);

	key->id_is_listed = listed;
	if (listed)
		key->build_id = *(const struct build_id *)listed->pointer;
	return NULL;
}

/* A size of 0, which a recorder that may not see the kernel's addresses writes, has no end. */
static struct mapping range_of(uint64_t start, uint64_t size)
{
	bool is_endless = !size || size - 1 > UINT64_MAX - start;

	return (struct mapping){ .start = start,
				 .last = is_endless ? UINT64_MAX : start + size - 1 };
}

bool resolver_widens_addresses(const struct resolver *resolver, const struct record_mmap *mmap)
{
	uint64_t last = range_of(mmap->start, mmap->size).last;

	return !(last >> 63) && last > resolver->user_address_mask;
}

static struct perch_error *map_in_kernel(struct resolver *resolver, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;
	struct mapping mapping = range_of(mmap->start, mmap->size);
	struct dso_key key = { .kind = DSO_MODULE,
			       .path = mmap->path,
			       .anchor_address = mmap->start };
	const char *anchor = text_after(mmap->path, KERNEL_NAME);

	if (anchor)
		key = (struct dso_key){ .kind = DSO_KERNEL,
					.path = KERNEL_NAME,
					.anchor = anchor,
					.anchor_address = mmap->file_offset };
	else if (!mmap->size)
		return NULL;
	else if (mmap->path[0] != '/' && mmap->path[0] != '[')
		key.kind = DSO_NAMELESS;
	TRY(identify(resolver, record, &key));
	TRY(symbols_dso(resolver->symbols, &key, &mapping.dso));
	resolver->kernel_layout++;
	if (!anchor)
		return maps_insert(&resolver->kernel_extras, &mapping);
	resolver->kernel = mapping;
	return NULL;
}

static bool has_no_file(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
		"[anon",  "[stack",    "[heap]",	 "/memfd:doublemapper",
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (path[0] && path[1] == prefixes[i][1] && text_after(path, prefixes[i]))
			return true;
	return !*path;
}

static bool is_executable(const struct record *record)
{
	return record->type == PERF_RECORD_MMAP2 ? record->mmap.protection & PROT_EXEC
						 : !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
}

/* A memfd, or a file that was removed once it was open, to be used as memory. */
static bool may_be_scratch_file(const struct record *record)
{
	return text_ends_with(record->mmap.path, " (deleted)") && !record->mmap.build_id.size;
}

/* A JIT may share such a file between a writable and an executable map. Loaders share nothing. */
static bool is_dual_mapped(const struct record *record)
{
	return record->type == PERF_RECORD_MMAP2 && record->mmap.flags & MAP_SHARED &&
	       is_executable(record) && may_be_scratch_file(record);
}

static enum dso_kind user_dso_kind(const struct record *record)
{
	const char *path = record->mmap.path;

	if (has_no_file(path) || is_dual_mapped(record))
		return is_executable(record) ? DSO_JIT : DSO_NAMELESS;
	if (text_after(path, "[vdso"))
		return DSO_VDSO;
	return path[0] == '[' ? DSO_NAMELESS : DSO_FILE;
}

static struct dso_key user_key_of(const struct record *record)
{
	return (struct dso_key){ .kind = user_dso_kind(record),
				 .path = record->mmap.path,
				 .first_mapped = record->sample.time,
				 .code_offset = record->mmap.file_offset,
				 .code_size = is_executable(record) ? record->mmap.size : 0 };
}

struct perch_error *resolver_file_of(struct resolver *resolver, const struct record *record,
				     struct dso **dso)
{
	struct dso_key key = user_key_of(record);

	if (key.kind != DSO_FILE)
		return NULL;
	TRY(identify(resolver, record, &key));
	return symbols_dso(resolver->symbols, &key, dso);
}

/* A JIT maps its jitdump only so that recordings learn of it. */
static struct perch_error *add_jitdump(struct resolver *resolver, const struct process *process,
				       const struct dso_key *file)
{
	struct jitdump_sighting sighting = { .path = file->path,
					     .device = file->device,
					     .inode = file->inode,
					     .time = file->first_mapped,
					     .clock = resolver->jit_clock };
	struct dso *code;

	TRY(resolver_jit_dso(resolver, process, &code));
	resolver_forget_jit(resolver);
	return dso_add_jitdump(code, &sighting);
}

static bool has_code(const struct process *process)
{
	const struct mapping *mapping = maps_next(process->maps, 0);

	while (mapping && mapping->is_data && mapping->last != UINT64_MAX)
		mapping = maps_next(process->maps, mapping->last + 1);
	return mapping && !mapping->is_data;
}

/* A loader maps a whole file as its first segment. What is left above the data is to be the bss. */
static bool is_left_over(const struct process *process, const struct mapping *code)
{
	const struct mapping *first = maps_find(process->maps, -code->bias);

	return first && !first->is_data && first->start != code->start;
}

/* Maps memory with no binary behind it, but keeps a binary's mapping where it holds a copy. */
static struct perch_error *map_around_copies(struct resolver *resolver, struct process *process,
					     struct mapping rest)
{
	const struct mapping *next = maps_next(process->maps, rest.start);

	while (next && next->start <= rest.last) {
		struct mapping old = *next, before = rest;
		uint64_t start = MAX(old.start, rest.start);
		struct text_copy copy = { .pid = process->pid,
					  .address = start,
					  .size = MIN(old.last, rest.last) - start + 1,
					  .offset = start + old.bias };
		bool is_copied = false;

		if (!old.is_data && old.dso->key.kind == DSO_FILE &&
		    !text_equals(old.dso->key.path, rest.dso->key.path) &&
		    !(rest.is_data && is_left_over(process, &old)))
			TRY(dso_is_copied(old.dso, &copy, &is_copied));
		before.last = start - 1;
		if (is_copied && start > rest.start)
			TRY(threads_map(&resolver->threads, process, &before));
		if (old.last >= rest.last)
			return is_copied ? NULL : threads_map(&resolver->threads, process, &rest);
		if (is_copied)
			rest.start = old.last + 1;
		next = maps_next(process->maps, old.last + 1);
	}
	return threads_map(&resolver->threads, process, &rest);
}

static struct perch_error *map_in_process(struct resolver *resolver, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;
	struct mapping mapping = range_of(mmap->start, mmap->size);
	struct dso_key key = user_key_of(record);
	struct thread *thread;

	if (!mmap->size)
		return NULL;
	mapping.is_data = !is_executable(record);
	if (resolver_widens_addresses(resolver, mmap))
		resolver->user_address_mask = UINT64_MAX >> __builtin_clzll(mapping.last);
	/* A 32-bit process has another vdso under the same name. */
	if (key.kind == DSO_VDSO && resolver->is_64_bit && mapping.last <= UINT32_MAX)
		key.path = "[vdso32]";
	if (key.kind == DSO_FILE || key.kind == DSO_VDSO) {
		mapping.bias = (key.kind == DSO_FILE ? mmap->file_offset : 0) - mmap->start;
		TRY(identify(resolver, record, &key));
	}
	TRY(threads_get(&resolver->threads, mmap->pid, mmap->tid, &thread));
	if (key.kind == DSO_FILE && jitdump_is_path(key.path))
		TRY(add_jitdump(resolver, thread->process, &key));
	TRY(key.kind == DSO_JIT ? resolver_jit_dso(resolver, thread->process, &mapping.dso)
				: symbols_dso(resolver->symbols, &key, &mapping.dso));
	thread->process->has_generated_code |= key.kind == DSO_JIT;
	if (key.kind == DSO_FILE && !mapping.is_data && !thread->process->language)
		thread->process->language = language_of_binary(key.path);
	resolver->last_mapped = mapping.dso;
	if (threads_is_in_gap(&resolver->threads, record))
		return NULL;
	if (record->misc & MISC_RECOVERED)
		return threads_recover_map(&resolver->threads, thread->process, &mapping);
	resolver->marks_gaps |= mmap->stamp != 0;
	if (!resolver->marks_gaps && !mapping.is_data && record->sample.time)
		TRY(threads_count_map(&resolver->threads, thread->process, record->sample.time));
	/* execve() maps the program first. */
	if (key.kind == DSO_FILE && !mapping.is_data && !has_code(thread->process) &&
	    !strstr(key.path, ".so"))
		dso_mark_program(mapping.dso);
	if ((key.kind != DSO_FILE && has_no_file(mmap->path)) || may_be_scratch_file(record))
		return map_around_copies(resolver, thread->process, mapping);
	return threads_map(&resolver->threads, thread->process, &mapping);
}

struct perch_error *resolver_map(struct resolver *resolver, const struct record *record)
{
	resolver->last_mapped = NULL;
	switch (record_cpumode(record)) {
	case PERF_RECORD_MISC_KERNEL:
		return map_in_kernel(resolver, record);
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		return NULL;
	default:
		return map_in_process(resolver, record);
	}
}

struct perch_error *resolver_ksymbol(struct resolver *resolver,
				     const struct record_ksymbol *ksymbol)
{
	struct mapping mapping = range_of(ksymbol->start, ksymbol->size);
	struct dso_key key = { .kind = DSO_MODULE,
			       .path = ksymbol->name,
			       .anchor_address = ksymbol->start };
	struct symbol symbol = { .name = ksymbol->name,
				 .start = ksymbol->start,
				 .size = ksymbol->size };

	if (!ksymbol->size)
		return NULL;
	if (!(ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)) {
		TRY(symbols_dso(resolver->symbols, &key, &mapping.dso));
		TRY(dso_add_symbol(mapping.dso, &symbol));
	}
	resolver->kernel_layout++;
	return maps_insert(&resolver->kernel_extras, &mapping);
}

const struct mapping *resolver_mapping(const struct resolver *resolver,
				       const struct process *process, unsigned cpumode,
				       uint64_t address)
{
	const struct mapping *kernel = &resolver->kernel;

	if (cpumode == PERF_RECORD_MISC_USER)
		return maps_find(process->maps, address)
			       ?: maps_find(process->maps_before_exec, address)
?: maps_find(process->recovered_maps, address);
	if (cpumode != PERF_RECORD_MISC_KERNEL)
		return NULL;
	/* Only kallsyms tells of older trampolines, and of modules that were loaded later. */
	bool is_near = kernel->start &&
		       address - (kernel->start - KERNEL_REACH) < 2 * KERNEL_REACH &&
		       (address ^ kernel->start) >> 63 == 0;

	if (!kernel->dso || (!is_near && (address < kernel->start || address > kernel->last)))
		kernel = NULL;
	return maps_find(resolver->kernel_extras, address) ?: kernel;
}

struct perch_error *resolver_locate(struct resolver *resolver,
				    const struct sampled_address *sampled, struct frame *frame,
				    uint64_t *expiry)
{
	const struct mapping *mapping =
		resolver_mapping(resolver, sampled->process, sampled->cpumode, sampled->address);

	*frame = (struct frame){
		.dso = mapping ? mapping->dso : NULL,
		.offset = sampled->address + (mapping ? mapping->bias : 0),
		.cpumode = sampled->cpumode,
		.is_return = sampled->is_return,
	};
	*expiry = UINT64_MAX;
	if (!mapping || mapping->dso->key.kind != DSO_JIT)
		return NULL;
	TRY(frames_check_thawed(&resolver->frames));
	resolver->caches_jit = true;
	resolver->last_jit_time = resolver->time;
	return resolver_locate_jit(resolver, sampled->process, frame, expiry);
}

void resolver_renumber_layouts(struct resolver *resolver)
{
	struct threads *threads = &resolver->threads;

	resolver_forget_all(resolver);
	resolver->kernel_layout = threads->last_layout = 0;
	vec_for_each(entry, &threads->processes.entries)
		if (entry->pointer)
			((struct process *)entry->pointer)->layout = ++threads->last_layout;
}

static void store(struct cached_frame *cached, struct cached_frame value)
{
	__atomic_store_n(&cached->tag_and_id, value.tag_and_id, __ATOMIC_RELAXED);
	__atomic_store_n(&cached->check, value.check, __ATOMIC_RELAXED);
}

struct perch_error *resolver_find_frame(struct resolver *resolver, const struct process *process,
					uint32_t tag, uint64_t address, frame_id *id)
{
	struct sampled_address sampled = { .process = process,
					   .address = address,
					   .cpumode = tag >> TAG_CPUMODE_SHIFT &
						      PERF_RECORD_MISC_CPUMODE_MASK,
					   .is_return = tag & TAG_RETURN };
	struct cached_frame *set = resolver_set(resolver, address, tag);
	struct frame frame;
	uint64_t expiry;

	TRY(resolver_locate(resolver, &sampled, &frame, &expiry));
	if (expiry != UINT64_MAX) {
		if (resolver->expiring.count == COUNT_OF(resolver->cache))
			resolver_forget_expiring(resolver);
		if (!resolver->expiring.count || expiry < resolver->first_expiry)
			resolver->first_expiry = expiry;
		TRY(vec_push(&resolver->expiring, set));
	}
	if (process && process->pid == PLACEHOLDER_PID)
		placeholder_name(&frame);
	else if (address == KERNEL_TIME_ADDRESS && sampled.cpumode == PERF_RECORD_MISC_KERNEL)
		placeholder_name_kernel_time(&frame);
	else if (resolver->merges_unmapped && (!frame.dso || frame.dso->key.kind == DSO_NAMELESS))
		frame.offset = 0;
	if (resolver->prefetches_kernel && frame.dso && frame.dso == resolver->kernel.dso) {
		TRY(frames_check_thawed(&resolver->frames));
		resolver->prefetches_kernel = false;
		TRY(dso_prefetch(frame.dso));
	}
	TRY(frames_intern(&resolver->frames, &frame, id));
	uint64_t tag_and_id = (uint64_t)tag << 32 | *id;

	store(&set[1], cached_frame_load(&set[0]));
	store(&set[0],
	      (struct cached_frame){ tag_and_id, address + tag_and_id * CACHE_CHECK_FACTOR });
	return NULL;
}

void resolver_release(struct resolver *resolver)
{
	threads_release(&resolver->threads);
	frames_release(&resolver->frames);
	maps_release(&resolver->kernel_extras);
	string_pool_release(&resolver->paths);
	map_release(&resolver->build_ids);
	map_release(&resolver->jits);
	vec_release(&resolver->expiring);
}
