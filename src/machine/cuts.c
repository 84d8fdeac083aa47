#include "machine/cuts.h"

#include "abi/kernel.h"

static const struct {
	const char *label, *explanation;
	bool blames_dso;
} causes[CUT_CAUSES] = {
	[CUT_COPY_TOO_SMALL] = { "copy too small",
				 "the copy of the stack was too small; record with --call-graph "
				 "dwarf,65528, or build with -fno-omit-frame-pointer and use -g" },
	[CUT_NO_INFORMATION] = { "no unwind information",
				 "the code has no unwind information; build it with "
				 "-fasynchronous-unwind-tables or -fno-omit-frame-pointer",
				 .blames_dso = true },
	[CUT_NO_BINARY] = { "no unwind information",
			    "the binary that ran, with its unwind information, was out of reach; "
			    "put it back or give --symfs",
			    .blames_dso = true },
	[CUT_NOT_COPIED] = { "stack not copied",
			     "the kernel could not copy the stack, as during an exec, an exit or a "
			     "page fault on the stack itself, or the code keeps its caller below "
			     "the stack pointer" },
	[CUT_OTHER_STACK] = { "on another stack",
			      "they go on in another stack, as from sigaltstack(), a coroutine or "
			      "Go's runtime; record with -g, which follows frame pointers there" },
	[CUT_ARCHITECTURE] = { "unsupported architecture",
			       "only x86-64 and arm64 stacks can be unwound; record with -g, or "
			       "with --raw-stacks for perf to read" },
	[CUT_DEPTH_LIMIT] = { "kernel depth limit", "they reached the kernel's depth limit; record "
						    "with --call-graph dwarf, "
						    "or raise kernel.perf_event_max_stack" },
	[CUT_NEVER_SENT] = { "user frames never sent", "the kernel never sent their deferred user "
						       "frames; record without 'defer'" },
	[CUT_SKID] = { "stack taken late",
		       "a precise event's stack is taken after the thread has moved "
		       "on; record one that is not precise, as with -e cycles" },
	[CUT_FRAMELESS] = { "caller of frameless code",
			    "functions there set no frame pointer, so their callers are missing; "
			    "record with --call-graph dwarf",
			    .blames_dso = true },
	[CUT_GO_TOO_DEEP] = { "copy too small",
			      "the goroutine's stack goes beyond both the copy and the kernel's "
			      "chain; record with --call-graph dwarf,65528, or raise "
			      "kernel.perf_event_max_stack" },
	[CUT_GO_NO_INFORMATION] = { "no unwind information",
				    "perch finds no frame sizes for that part of a Go program; "
				    "record with -g, which follows Go's frame pointers",
				    .blames_dso = true },
	[CUT_GO_SWITCH] = { "on another stack",
			    "no frame pointers led back to the goroutine, as while its stack grows "
			    "or in C code that does not keep them" },
};

static struct perch_error *find(struct cuts *cuts, struct frames *frames, uint64_t key,
				const char *label, const struct cut *wanted, struct cut **cut)
{
	const struct dso *dso = wanted->dso;

	*cut = map_pointer(&cuts->all, key);
	if (*cut)
		return NULL;
	TRY(frames_check_thawed(frames));

	struct symbol *symbol = NEED(arena_new(&cuts->arena, struct symbol, 1));
	struct frame mark = {
		.symbol = symbol,
		.cpumode = PERF_RECORD_MISC_USER,
		.is_named = true,
		.is_located = true,
		.marks_cut = true,
	};

	symbol->name = NEED(arena_printf(&cuts->arena, "[cut: %s%s%s]", label, dso ? " in " : "",
					 dso ? dso->short_name : ""));
	*cut = NEED(arena_copy(&cuts->arena, wanted, sizeof(*wanted)));
	TRY(frames_add(frames, &mark, &(*cut)->frame));
	NEED(map_entry(&cuts->all, key))->pointer = *cut;
	return NULL;
}

struct perch_error *cuts_find(struct cuts *cuts, struct frames *frames, enum cut_cause cause,
			      struct dso *last_dso, struct cut **cut)
{
	struct dso *dso = causes[cause].blames_dso ? last_dso : NULL;
	struct cut wanted = { .cause = cause,
			      .dso = dso,
			      .explanation = causes[cause].explanation };

	if (causes[cause].blames_dso && !dso)
		wanted.explanation =
			"they lead to an address that the recording has no mapping for";
	return find(cuts, frames, (dso ? dso->number + 1ULL : 0) * CUT_CAUSES + cause,
		    causes[cause].label, &wanted, cut);
}

struct perch_error *cuts_find_told(struct cuts *cuts, struct frames *frames, const char *label,
				   const char *explanation, struct cut **cut)
{
	return find(cuts, frames, ~(uint64_t)(uintptr_t)explanation, label,
		    &(struct cut){ .cause = CUT_TOLD, .explanation = explanation }, cut);
}

uint64_t cuts_total(const struct cuts *cuts)
{
	uint64_t total = 0;

	vec_for_each(entry, &cuts->all.entries)
		total += ((const struct cut *)entry->pointer)->count;
	return total;
}

void cuts_release(struct cuts *cuts)
{
	map_release(&cuts->all);
	arena_release(&cuts->arena);
}
