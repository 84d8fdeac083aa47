/* stream/stages/feature_order.c: each section's layout, as far as swapping its numbers needs it. */
#include "stream/stages/feature_order.h"

#include "abi/attr.h"
#include "tracefmt/tracing.h"

/*
 * 4 and 8 are numbers of that size, and s is a string. (...) repeats as often as a 32-bit count
 * says, {...} for each CPU, and [...] to the end. After ? the section may end.
 */
static const char *const layouts[FEATURE_LIMIT] = {
	[FEATURE_HOSTNAME] = "s",
	[FEATURE_OSRELEASE] = "s",
	[FEATURE_VERSION] = "s",
	[FEATURE_ARCH] = "s",
	[FEATURE_NRCPUS] = "44",
	[FEATURE_CPUDESC] = "s",
	[FEATURE_CPUID] = "s",
	[FEATURE_TOTAL_MEM] = "8",
	[FEATURE_CMDLINE] = "(s)",
	[FEATURE_CPU_TOPOLOGY] = "(s)(s)?{44}?(s){4}",
	[FEATURE_NUMA_TOPOLOGY] = "(488s)",
	[FEATURE_PMU_MAPPINGS] = "(4s)",
	[FEATURE_GROUP_DESC] = "(s44)",
	[FEATURE_AUXTRACE] = "[8]",
	[FEATURE_CACHE] = "4(4444sss)",
	[FEATURE_SAMPLE_TIME] = "88",
	[FEATURE_MEM_TOPOLOGY] = "[8]",
	[FEATURE_CLOCKID] = "8",
	[FEATURE_COMPRESSED] = "44444",
	[FEATURE_CPU_PMU_CAPS] = "(ss)",
	[FEATURE_CLOCK_DATA] = "4488",
	[FEATURE_HYBRID_TOPOLOGY] = "(ss)",
	[FEATURE_PMU_CAPS] = "((ss)s)",
	[FEATURE_E_MACHINE] = "44",
	[FEATURE_CLN_SIZE] = "4",
};

struct copy {
	struct cursor c;
	struct bytes out;
	uint32_t cpu_count;
};

static uint32_t copy_u32(struct copy *copy)
{
	uint32_t value = cursor_u32(&copy->c);

	bytes_put_u32(&copy->out, value);
	return value;
}

static void copy_bytes(struct copy *copy, size_t size)
{
	const void *bytes = cursor_take(&copy->c, size, 1);

	bytes_put(&copy->out, bytes, bytes ? size : 0);
}

static void copy_layout(struct copy *copy, const char *layout);

/* Gives the bracket that closes the one at @layout. */
static const char *copy_repeats(struct copy *copy, const char *layout)
{
	uint64_t count = *layout == '('	  ? copy_u32(copy)
			 : *layout == '{' ? copy->cpu_count
					  : cursor_left(&copy->c) / sizeof(uint64_t);

	for (; count && !copy->c.overrun; count--)
		copy_layout(copy, layout + 1);
	for (int depth = 1; depth;) {
		layout++;
		depth += !!strchr("({[", *layout) - !!strchr(")}]", *layout);
	}
	return layout;
}

static void copy_layout(struct copy *copy, const char *layout)
{
	for (; !strchr(")}]", *layout); layout++) {
		if (*layout == '4')
			copy_u32(copy);
		else if (*layout == '8')
			bytes_put_u64(&copy->out, cursor_u64(&copy->c));
		else if (*layout == 's')
			copy_bytes(copy, copy_u32(copy));
		else if (*layout != '?')
			layout = copy_repeats(copy, layout);
		else if (cursor_left(&copy->c) < sizeof(uint64_t))
			return;
	}
}

static void copy_events(struct copy *copy)
{
	uint32_t count = copy_u32(copy), attr_size = copy_u32(copy);

	for (; count && !copy->c.overrun; count--) {
		struct cursor field = cursor_split(&copy->c, attr_size);
		struct attr attr;

		attr_parse(&field, &attr);
		if (field.overrun) {
			cursor_fail(&copy->c);
			return;
		}
		attr.size = attr_size;
		attr_emit(&copy->out, &attr);
		uint32_t id_count = copy_u32(copy);

		copy_layout(copy, "s");
		for (; id_count && !copy->c.overrun; id_count--)
			copy_layout(copy, "8");
	}
}

static struct perch_error *copy_section(struct copy *copy, enum feature feature)
{
	struct span whole = { copy->c.pos, cursor_left(&copy->c) };

	if (!whole.size)
		return NULL;
	if (feature == FEATURE_TRACING_DATA) {
		copy->c.pos = copy->c.end;
		return tracing_convert(whole, &copy->out);
	}
	if (feature >= FEATURE_PERCH) /* ours are little-endian in any recording */
		copy_bytes(copy, whole.size);
	else if (feature == FEATURE_BUILD_ID)
		for (struct recorded_build_id entry; build_id_entry_parse(&copy->c, &entry);)
			build_id_entry_emit(&copy->out, &entry);
	else if (feature == FEATURE_EVENT_DESC)
		copy_events(copy);
	else if (layouts[feature])
		copy_layout(copy, layouts[feature]);
	while (cursor_left(&copy->c)) { /* padding, or an empty list, reads the same both ways */
		if (cursor_u8(&copy->c))
			cursor_fail(&copy->c);
		bytes_put_u8(&copy->out, 0);
	}
	return NULL;
}

static void copy_release(struct copy *copy)
{
	bytes_release(&copy->out);
}

struct perch_error *feature_order_set(struct features *features, bool swap,
				      const struct notes *notes)
{
	struct cursor counts = features_cursor(features, FEATURE_NRCPUS);
	uint32_t cpu_count = cursor_u32(&counts);

	for (int feature = 0; feature < FEATURE_LIMIT; feature++) {
		AUTO(copy_release)
		struct copy copy = { .c = features_cursor(features, feature),
				     .out = { .swap = swap },
				     .cpu_count = cpu_count };

		if (!features_has(features, feature) || copy.c.swap == swap)
			continue;
		TRY(copy_section(&copy, feature));
		if (!copy.c.overrun) {
			TRY(features_take(features, feature, &copy.out));
			continue;
		}
		note(notes, NOTE_WARNING,
		     "feature section %d (%s) is left out: its byte order cannot be changed",
		     feature, feature_name(feature) ?: "unknown");
		features_remove(features, feature);
	}
	return NULL;
}
