/* Prints a recording's header in perf's layout: the frame, and the sections about the run. */
#include "output/header.h"

#include <inttypes.h>
#include <linux/bpf.h>
#include <sys/stat.h>
#include <time.h>

#include "base/path.h"
#include "base/text.h"
#include "data/event_features.h"
#include "output/event_list.h"
#include "output/header_section.h"

static void print_mark(struct header_section *section)
{
	header_line(section, "%s", section->label);
}

static void print_text(struct header_section *section)
{
	header_line(section, "%s : %s", section->label, feature_string_parse(&section->c));
}

static void print_command_line(struct header_section *section)
{
	header_line(section, "cmdline : ");
	header_for_each(i, section)
		for (const char *rest = feature_string_parse(&section->c);; rest++) {
			int length = strcspn(rest, "'");

			header_append(section, "%.*s%s", length, rest, rest[length] ? "\\'" : " ");
			if (!*(rest += length))
				break;
		}
}

static void print_events(struct header_section *section)
{
	vec_for_each(each, &section->recording->events) {
		const struct recorded_event *event = *each;

		header_line(section, "event : name = %s, ", event->name);
		for (size_t i = 0; i < event->ids.count; i++)
			header_append(section, "%s %" PRIu64, i ? "," : ", id = {",
				      event->ids.items[i]);
		header_append(section, "%s, ", event->ids.count ? " }" : "");
		event_list_print_attr(&section->text, section->recording, event, " = ");
	}
}

static void print_groups(struct header_section *section)
{
	for (size_t i = 0; i < section->recording->events.count; i++) {
		if (event_group_size(section->recording, i) < 2)
			continue;
		header_line(section, "group: ");
		event_list_print_group(&section->text, section->recording, i);
	}
}

static void append_seconds(struct header_section *section, uint64_t ns)
{
	header_append(section, "%llu.%06llu", ns / NS_PER_SEC, ns % NS_PER_SEC / NS_PER_US);
}

static void print_sample_times(struct header_section *section)
{
	uint64_t first = cursor_u64(&section->c), last = cursor_u64(&section->c);

	header_line(section, "time of first sample : ");
	append_seconds(section, first);
	header_line(section, "time of last sample : ");
	append_seconds(section, last);
	header_line(section, "sample duration : %10.3f ms", (double)(last - first) / NS_PER_MS);
}

static void print_clock_frequency(struct header_section *section)
{
	uint64_t resolution_ns = cursor_u64(&section->c);

	header_line(section, "clockid frequency: %g MHz", resolution_ns ? 1e3 / resolution_ns : 0);
}

static void print_clock_data(struct header_section *section)
{
	static const char *const names[] = { [CLOCK_REALTIME] = "realtime",
					     [CLOCK_MONOTONIC] = "monotonic",
					     [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
					     [CLOCK_BOOTTIME] = "boottime",
					     [CLOCK_TAI] = "tai" };
	struct clock_reference at;
	struct tm local;
	char date[64] = "";

	if (!features_clock(&section->recording->features, &at))
		cursor_fail(&section->c);
	const char *name = (at.clock_id < COUNT_OF(names) ? names[at.clock_id] : NULL) ?: "unknown";

	if (localtime_r(&(time_t){ at.wall_ns / NS_PER_SEC }, &local))
		strftime(date, sizeof(date), "%F %T", &local);
	header_line(section, "clockid: %s (%u)", name, at.clock_id);
	header_line(section, "reference time: %s.%06llu = ", date,
		    at.wall_ns % NS_PER_SEC / NS_PER_US);
	append_seconds(section, at.wall_ns);
	header_append(section, " (TOD) = %llu.%09llu (%s)", at.clock_ns / NS_PER_SEC,
		      at.clock_ns % NS_PER_SEC, name);
}

static void print_compression(struct header_section *section)
{
	struct cursor *c = &section->c;

	cursor_u32(c); /* the version */
	uint32_t type = cursor_u32(c), level = cursor_u32(c), ratio = cursor_u32(c);

	header_line(section, "compressed : %s, level = %u, ratio = %u",
		    type == 1 ? "Zstd" : "Unknown", level, ratio);
}

static void print_folder_version(struct header_section *section)
{
	header_line(section, "directory data version : %" PRIu64, cursor_u64(&section->c));
}

static void print_cache_line(struct header_section *section)
{
	header_line(section, "cacheline size: %u", cursor_u32(&section->c));
}

static struct cursor skip(struct cursor c, uint64_t size)
{
	cursor_take(&c, size, 1);
	return c;
}

/* @info is the kernel's bpf_prog_info, with offsets into @arrays in place of its pointers. */
static void print_bpf_program(struct header_section *section, struct cursor info,
			      struct cursor arrays)
{
#define AT(field) (&(struct cursor[]){ skip(info, offsetof(struct bpf_prog_info, field)) }[0])
	uint32_t count = cursor_u32(AT(nr_jited_ksyms));
	struct cursor addresses = skip(arrays, cursor_u64(AT(jited_ksyms)));
	struct cursor sizes = skip(arrays, cursor_u64(AT(jited_func_lens)));
	struct cursor tags = skip(arrays, cursor_u64(AT(prog_tags)));
	const char *name = cursor_string(AT(name));

	header_line(section, "bpf_prog_info %u:", cursor_u32(AT(id)));
#undef AT
	for (uint32_t i = 0; i < count && cursor_left(&addresses); i++) {
		if (count > 1)
			header_line(section, "  sub_prog %u:", i);
		header_append(section, " bpf_prog_");
		for (int byte = 0; byte < BPF_TAG_SIZE; byte++)
			header_append(section, "%02x", cursor_u8(&tags));
		if (*name && !i)
			header_append(section, "_%s", name);
		header_append(section, " addr 0x%" PRIx64, cursor_u64(&addresses));
		header_append(section, " size %u", cursor_u32(&sizes));
	}
}

static void print_bpf_programs(struct header_section *section)
{
	struct cursor *c = &section->c;

	header_for_each(i, section) {
		uint32_t info_size = cursor_u32(c), arrays_size = cursor_u32(c);

		cursor_u64(c); /* which arrays are there */
		struct cursor info = cursor_split(c, info_size);

		print_bpf_program(section, info, cursor_split(c, arrays_size));
	}
	if (!section->text.size)
		header_line(section, "bpf_prog_info empty");
}

static void print_bpf_types(struct header_section *section)
{
	header_for_each(i, section) {
		header_line(section, "btf info of id %u", cursor_u32(&section->c));
		cursor_take(&section->c, cursor_u32(&section->c), 1);
	}
	if (!section->text.size)
		header_line(section, "btf info empty");
}

static const struct section_printer {
	void (*print)(struct header_section *section);
	const char *label;
	bool only_in_full;
} printers[FEATURE_FIRST_UNKNOWN] = {
	[FEATURE_HOSTNAME] = { print_text, "hostname" },
	[FEATURE_OSRELEASE] = { print_text, "os release" },
	[FEATURE_VERSION] = { print_text, "perf version" },
	[FEATURE_ARCH] = { print_text, "arch" },
	[FEATURE_NRCPUS] = { header_print_cpu_counts },
	[FEATURE_CPUDESC] = { print_text, "cpudesc" },
	[FEATURE_CPUID] = { print_text, "cpuid" },
	[FEATURE_TOTAL_MEM] = { header_print_memory },
	[FEATURE_CMDLINE] = { print_command_line },
	[FEATURE_EVENT_DESC] = { print_events },
	[FEATURE_CPU_TOPOLOGY] = { header_print_cpu_topology, .only_in_full = true },
	[FEATURE_NUMA_TOPOLOGY] = { header_print_numa_topology, .only_in_full = true },
	[FEATURE_BRANCH_STACK] = { print_mark, "contains samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { header_print_pmu_types },
	[FEATURE_GROUP_DESC] = { print_groups },
	[FEATURE_AUXTRACE] = { print_mark, "contains AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { print_mark, "contains stat data" },
	[FEATURE_CACHE] = { header_print_caches, .only_in_full = true },
	[FEATURE_SAMPLE_TIME] = { print_sample_times },
	[FEATURE_MEM_TOPOLOGY] = { header_print_memory_topology, .only_in_full = true },
	[FEATURE_CLOCKID] = { print_clock_frequency },
	[FEATURE_DIR_FORMAT] = { print_folder_version },
	[FEATURE_BPF_PROG_INFO] = { print_bpf_programs },
	[FEATURE_BPF_BTF] = { print_bpf_types },
	[FEATURE_COMPRESSED] = { print_compression },
	[FEATURE_CPU_PMU_CAPS] = { header_print_core_capabilities },
	[FEATURE_CLOCK_DATA] = { print_clock_data },
	[FEATURE_HYBRID_TOPOLOGY] = { header_print_hybrid_topology, .only_in_full = true },
	[FEATURE_PMU_CAPS] = { header_print_pmu_capabilities },
	[FEATURE_CPU_DOMAIN_INFO] = { print_mark,
				      "contains scheduler domains, which are not shown" },
	[FEATURE_E_MACHINE] = { header_print_elf_machine },
	[FEATURE_CLN_SIZE] = { print_cache_line },
};

static struct perch_error *print_section(struct output *out, const struct recording *recording,
					 enum feature feature, bool in_full)
{
	const struct section_printer *printer = &printers[feature];
	struct header_section section = { .recording = recording,
					  .label = printer->label,
					  .c = features_cursor(&recording->features, feature),
					  .text = output_to(OUTPUT_TO_MEMORY) };

	if (!printer->print || !(cursor_left(&section.c) || feature_is_mark(feature)))
		return NULL;
	if (printer->only_in_full && !in_full)
		header_line(&section, "%s info available, use -I to display",
			    feature_name(feature));
	else
		printer->print(&section);
	if (section.c.overrun) {
		section.text.size = 0;
		header_line(&section, "%s is damaged", feature_name(feature));
	}
	struct perch_error *error = output_flush(&section.text);

	output_bytes(out, section.text.data, section.text.size);
	output_text(out, section.text.size ? "\n" : "");
	output_release(&section.text);
	return error;
}

static void print_frame(struct output *out, const struct recording *recording, const char *path)
{
	struct stat status = {};
	char date[64];

	path_status(path, STDIN_FILENO, &status);
	output_printf(out, "# ========\n# captured on    : %s",
		      ctime_r(&status.st_mtime, date) ?: "\n");
	output_printf(out, "# header version : %d\n", !recording->is_first_version);
	output_printf(out, "# data offset    : %" PRIu64 "\n", recording->data_offset);
	output_printf(out, "# data size      : %" PRIu64 "\n", recording->data_size);
	output_printf(out, "# feat offset    : %" PRIu64 "\n",
		      recording->data_offset + recording->data_size);
}

static void print_missing(struct output *out, const struct features *features)
{
	output_text(out, "# missing features: ");
	for (int feature = FEATURE_RESERVED + 1; feature < FEATURE_FIRST_UNKNOWN; feature++)
		if (!features_has(features, feature))
			output_printf(out, "%s ", feature_name(feature));
	output_char(out, '\n');
}

struct perch_error *header_print(struct output *out, const struct recording *recording,
				 const char *path, bool in_full)
{
	static const char ending[] = "# ========\n#\n";

	print_frame(out, recording, path);
	if (recording->is_stream)
		output_text(out, ending);
	for (int feature = 0; feature < FEATURE_FIRST_UNKNOWN; feature++)
		if (features_has(&recording->features, feature))
			TRY(print_section(out, recording, feature, in_full));
	if (!recording->is_stream) {
		print_missing(out, &recording->features);
		output_text(out, ending);
	}
	return NULL;
}
