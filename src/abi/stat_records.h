/* abi/stat_records.h: the records of `stat record`. Each reads a record's body; check overrun. */
#pragma once

#include "base/cursor.h"

/* STAT: one counter's running totals. */
struct record_stat {
	uint64_t id;
	int32_t cpu;	 /* -1 for any */
	uint32_t thread; /* its position in the THREAD_MAP */
	uint64_t value, enabled_ns, running_ns;
};

static inline void record_stat_parse(struct cursor *c, struct record_stat *stat)
{
	stat->id = cursor_u64(c);
	stat->cpu = (int32_t)cursor_u32(c);
	stat->thread = cursor_u32(c);
	stat->value = cursor_u64(c);
	stat->enabled_ns = cursor_u64(c);
	stat->running_ns = cursor_u64(c);
}

/* STAT_ROUND: ends the STAT records of one reading of all counters. */
struct record_stat_round {
	bool is_final;
	uint64_t elapsed_ns;
};

static inline void record_stat_round_parse(struct cursor *c, struct record_stat_round *round)
{
	round->is_final = cursor_u64(c);
	round->elapsed_ns = cursor_u64(c);
}

/* THREAD_MAP holds a 64-bit count, then these. */
struct thread_map_entry {
	int32_t tid;
	char comm[16 + 1];
};

static inline void thread_map_entry_parse(struct cursor *c, struct thread_map_entry *entry)
{
	*entry = (struct thread_map_entry){ .tid = (int32_t)cursor_u64(c) };
	const char *comm = cursor_take(c, sizeof(entry->comm) - 1, 1);

	if (comm)
		memcpy(entry->comm, comm, sizeof(entry->comm) - 1);
}
