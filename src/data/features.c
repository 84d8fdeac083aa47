/* The set of feature sections, and the small ones that many commands read or write. */
#include "data/features.h"

#include <errno.h>
#include <limits.h>

#include "abi/record.h"
#include "base/clock.h"

enum {
	STRING_ALIGNMENT = 64,
	CLOCK_DATA_VERSION = 1,
	BUILD_ID_ENTRY_FIXED_SIZE = 36,	   /* a record's header, the pid, the id and its size */
	BUILD_ID_ENTRY_HAS_SIZE = 1 << 15, /* in misc */
	BUILD_ID_ENTRY_RESERVED = 2,
};

static const char early_magic[8] = { 'P', 'E', 'R', 'C', 'H', 'P', 'R', 'E' };

const char *feature_name(enum feature feature)
{
#define NAME(name) [FEATURE_##name] = #name,
	static const char *const names[] = { FEATURES(NAME) };

	return feature < COUNT_OF(names) ? names[feature] : NULL;
}

struct perch_error *features_take(struct features *features, enum feature feature,
				  struct bytes *built)
{
	if (built->failed) {
		bytes_release(built);
		return error_no_memory();
	}
	features_remove(features, feature);
	features->sections[feature] = (struct feature_section){ .present = true, .bytes = *built };
	*built = (struct bytes){ .swap = built->swap };
	return NULL;
}

struct perch_error *features_set(struct features *features, enum feature feature, struct span bytes,
				 bool swap)
{
	struct bytes copy = { .swap = swap };

	bytes_put(&copy, bytes.data, bytes.size);
	return features_take(features, feature, &copy);
}

struct perch_error *features_copy(struct features *to, const struct features *from,
				  enum feature feature)
{
	return features_set(to, feature, features_span(from, feature),
			    from->sections[feature].bytes.swap);
}

void features_remove(struct features *features, enum feature feature)
{
	bytes_release(&features->sections[feature].bytes);
	features->sections[feature] = (struct feature_section){};
}

void features_release(struct features *features)
{
	for (int feature = 0; feature < FEATURE_LIMIT; feature++)
		features_remove(features, feature);
}

const char *feature_string_parse(struct cursor *c)
{
	struct cursor field = cursor_split(c, cursor_u32(c));

	if (!cursor_left(&field))
		return "";
	const char *text = cursor_string(&field);
	if (field.overrun)
		cursor_fail(c);
	return text;
}

void feature_string_emit(struct bytes *out, const char *text)
{
	size_t length = strlen(text), size = ROUND_UP(length + 1, STRING_ALIGNMENT);

	bytes_put_u32(out, size);
	bytes_put(out, text, length);
	bytes_put_zeros(out, size - length);
}

struct bytes *feature_list_add(struct bytes *list)
{
	struct cursor count = cursor_at(bytes_span(list), 0, list->swap);
	uint32_t before = cursor_u32(&count);

	if (!before)
		bytes_put_u32(list, 0);
	bytes_set_u32(list, 0, before + 1);
	return list;
}

struct perch_error *features_take_list(struct features *features, enum feature feature,
				       struct bytes *list)
{
	return list->size ? features_take(features, feature, list) : bytes_check(list);
}

const char *features_text(const struct features *features, enum feature feature)
{
	struct cursor c = features_cursor(features, feature);
	const char *text = feature_string_parse(&c);

	return c.overrun ? NULL : text;
}

struct perch_error *features_set_text(struct features *features, enum feature feature,
				      const char *text)
{
	struct bytes section = {};

	feature_string_emit(&section, text);
	return features_take(features, feature, &section);
}

bool features_sample_times(const struct features *features, uint64_t *first, uint64_t *last)
{
	struct cursor c = features_cursor(features, FEATURE_SAMPLE_TIME);

	*first = cursor_u64(&c);
	*last = cursor_u64(&c);
	return !c.overrun && *last && *first <= *last; /* perf leaves zeros if it did not look */
}

struct perch_error *features_set_sample_times(struct features *features, uint64_t first,
					      uint64_t last)
{
	struct bytes section = {};

	bytes_put_u64(&section, first);
	bytes_put_u64(&section, last);
	return features_take(features, FEATURE_SAMPLE_TIME, &section);
}

struct perch_error *features_set_clock(struct features *features, int clock_id)
{
	struct bytes section = {};
	struct timespec resolution;

	if (clock_getres(clock_id, &resolution) < 0)
		return error_os(errno, NULL, "cannot use clock %d", clock_id);
	bytes_put_u64(&section, resolution.tv_sec * NS_PER_SEC + resolution.tv_nsec);
	TRY(features_take(features, FEATURE_CLOCKID, &section));

	bytes_put_u32(&section, CLOCK_DATA_VERSION);
	bytes_put_u32(&section, clock_id);
	bytes_put_u64(&section, clock_ns(CLOCK_REALTIME));
	bytes_put_u64(&section, clock_ns(clock_id));
	return features_take(features, FEATURE_CLOCK_DATA, &section);
}

bool features_clock(const struct features *features, struct clock_reference *reference)
{
	struct cursor c = features_cursor(features, FEATURE_CLOCK_DATA);
	uint32_t version = cursor_u32(&c);

	reference->clock_id = cursor_u32(&c);
	reference->wall_ns = cursor_u64(&c);
	reference->clock_ns = cursor_u64(&c);
	return !c.overrun && version == CLOCK_DATA_VERSION;
}

static struct cursor take_strings(struct cursor *c)
{
	struct cursor start = *c;

	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--)
		feature_string_parse(c);
	return start;
}

bool features_cpu_topology(const struct features *features, struct cpu_topology *topology)
{
	struct cursor counts = features_cursor(features, FEATURE_NRCPUS);
	struct cursor c = features_cursor(features, FEATURE_CPU_TOPOLOGY);
	uint64_t cpu_count = cursor_u32(&counts);

	*topology = (struct cpu_topology){ .sockets = take_strings(&c) };
	topology->cores = take_strings(&c);
	if (cursor_left(&c) >= sizeof(uint64_t)) /* less is a stream's padding */
		topology->core_socket_ids = cursor_split(&c, cpu_count * 2 * sizeof(uint32_t));
	if (cursor_left(&c) >= sizeof(uint64_t) && cpu_count) {
		topology->dies = take_strings(&c);
		topology->die_ids = cursor_split(&c, cpu_count * sizeof(uint32_t));
	}
	return !c.overrun;
}

int32_t features_socket_of_cpu(const struct features *features, int32_t cpu)
{
	struct cpu_topology topology;

	if (cpu < 0 || !features_cpu_topology(features, &topology))
		return -1;
	cursor_take(&topology.core_socket_ids, 2ULL * cpu + 1, sizeof(uint32_t));
	int32_t socket = cursor_u32(&topology.core_socket_ids);

	return topology.core_socket_ids.overrun ? -1 : socket;
}

bool build_id_entry_parse(struct cursor *c, struct recorded_build_id *entry)
{
	if (!cursor_left(c))
		return false;
	cursor_u32(c); /* the type, which is often left 0 */
	uint16_t misc = cursor_u16(c), size = cursor_u16(c);

	*entry = (struct recorded_build_id){ .pid = cursor_u32(c),
					     .cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK };
	const uint8_t *id = cursor_take(c, BUILD_ID_FIELD, 1);
	uint8_t id_size = cursor_u8(c), more_size = cursor_u8(c);

	cursor_take(c, BUILD_ID_ENTRY_RESERVED, 1);
	struct cursor path = cursor_split(c, (uint64_t)size - BUILD_ID_ENTRY_FIXED_SIZE);
	entry->path = cursor_string(&path);
	if (!id || path.overrun) {
		cursor_fail(c);
		return false;
	}
	bool has_size = misc & BUILD_ID_ENTRY_HAS_SIZE;

	entry->id = build_id_of(id, has_size ? MIN(id_size, BUILD_ID_FIELD) : BUILD_ID_FIELD);
	if (has_size && id_size == BUILD_ID_FIELD &&
	    more_size <= MIN(cursor_left(&path), BUILD_ID_MAX - BUILD_ID_FIELD)) {
		memcpy(entry->id.bytes + BUILD_ID_FIELD, path.pos, more_size);
		entry->id.size += more_size;
	}
	return true;
}

/* The end of an id that overflows its field goes after the path, where perf does not look. */
void build_id_entry_emit(struct bytes *out, const struct recorded_build_id *entry)
{
	size_t length = strnlen(entry->path, PATH_MAX - 1);
	size_t id_size = MIN(entry->id.size, BUILD_ID_FIELD), more_size = entry->id.size - id_size;
	size_t used = BUILD_ID_ENTRY_FIXED_SIZE + length + 1 + more_size;
	size_t size = ROUND_UP(used, sizeof(uint64_t));

	record_header_emit(out, PERF_RECORD_HEADER_BUILD_ID,
			   entry->cpumode | BUILD_ID_ENTRY_HAS_SIZE, size);
	bytes_put_u32(out, entry->pid);
	bytes_put(out, entry->id.bytes, BUILD_ID_FIELD);
	bytes_put_u8(out, id_size);
	bytes_put_u8(out, more_size);
	bytes_put_zeros(out, BUILD_ID_ENTRY_RESERVED);
	bytes_put(out, entry->path, length);
	bytes_put_u8(out, '\0');
	bytes_put(out, entry->id.bytes + BUILD_ID_FIELD, more_size);
	bytes_put_zeros(out, size - used);
}

struct perch_error *features_add_build_id(struct features *features,
					  const struct recorded_build_id *entry)
{
	struct feature_section *section = &features->sections[FEATURE_BUILD_ID];

	section->present = true;
	build_id_entry_emit(&section->bytes, entry);
	return bytes_check(&section->bytes);
}

void features_emit_early(struct bytes *out, const struct features *features,
			 uint64_t offsets[FEATURE_LIMIT])
{
	bytes_put(out, early_magic, sizeof(early_magic));
	for (int feature = 0; feature < FEATURE_LIMIT; feature++) {
		const struct bytes *section = &features->sections[feature].bytes;

		if (!features_has(features, feature))
			continue;
		bytes_put_u64(out, feature);
		bytes_put_u64(out, section->size);
		offsets[feature] = out->size;
		bytes_put(out, section->data, section->size);
		bytes_put_zeros(out, -section->size % sizeof(uint64_t));
	}
}

struct perch_error *features_load_early(struct features *features, struct cursor gap, bool *found)
{
	const void *magic = cursor_take(&gap, 1, sizeof(early_magic));

	*found = magic && memcmp(magic, early_magic, sizeof(early_magic)) == 0;
	if (!*found)
		return NULL;
	for (;;) {
		uint64_t feature = cursor_u64(&gap), size = cursor_u64(&gap);
		struct span section = { cursor_take(&gap, size, 1), size };

		if (gap.overrun || feature >= FEATURE_LIMIT)
			return NULL;
		if (!features_has(features, feature))
			TRY(features_set(features, feature, section, gap.swap));
		cursor_take(&gap, -size % sizeof(uint64_t), 1);
	}
}
