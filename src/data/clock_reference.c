/* data/clock_reference.c: FEATURE_PERCH_CLOCK holds wall, sample and monotonic time, as u64 ns. */
#include "data/clock_reference.h"

#include "base/clock.h"

struct perch_error *features_set_default_clock(struct features *features, uint64_t sample_ns,
					       uint64_t wall_ns)
{
	uint64_t monotonic_ns = wall_ns - clock_ns(CLOCK_REALTIME) + clock_ns(CLOCK_MONOTONIC);
	uint64_t section[] = { htole64(wall_ns), htole64(sample_ns), htole64(monotonic_ns) };

	return features_set(features, FEATURE_PERCH_CLOCK,
			    (struct span){ (const uint8_t *)section, sizeof(section) }, false);
}

static struct cursor own_section(const struct features *features)
{
	return cursor_at(features_span(features, FEATURE_PERCH_CLOCK), 0, HOST_IS_BIG_ENDIAN);
}

void features_monotonic_clock(const struct features *features, uint64_t *sample_ns,
			      uint64_t *monotonic_ns)
{
	struct cursor c = own_section(features);

	cursor_u64(&c);
	*sample_ns = cursor_u64(&c);
	*monotonic_ns = cursor_u64(&c);
}

void features_any_clock(const struct features *features, uint64_t *sample_ns, uint64_t *wall_ns)
{
	struct cursor c = own_section(features);
	struct clock_reference named;
	bool is_named = features_clock(features, &named);

	*wall_ns = is_named ? named.wall_ns : cursor_u64(&c);
	*sample_ns = is_named ? named.clock_ns : cursor_u64(&c);
}
