/*
 * abi/stat_records.h: the records of `perf stat record`. The parsers take a record's body, without
 * its header; check c->overrun afterwards.
 */
#pragma once

#include "base/bytes.h"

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

static inline void record_stat_emit(struct bytes *out, const struct record_stat *stat)
{
	bytes_put_u64(out, stat->id);
	bytes_put_u32(out, stat->cpu);
	bytes_put_u32(out, stat->thread);
	bytes_put_u64(out, stat->value);
	bytes_put_u64(out, stat->enabled_ns);
	bytes_put_u64(out, stat->running_ns);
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

static inline void record_stat_round_emit(struct bytes *out, const struct record_stat_round *round)
{
	bytes_put_u64(out, round->is_final);
	bytes_put_u64(out, round->elapsed_ns);
}

/* STAT_CONFIG holds a 64-bit count, then that many pairs of one of these and its value. */
enum stat_setting {
	STAT_SETTING_MODE,
	STAT_SETTING_INTERVAL,
	STAT_SETTING_SCALE,
	STAT_SETTING_CACHE_LEVEL,
};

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

static inline void thread_map_entry_emit(struct bytes *out, const struct thread_map_entry *entry)
{
	bytes_put_u64(out, (int64_t)entry->tid);
	bytes_put(out, entry->comm, sizeof(entry->comm) - 1);
}
