#include "output/script/heading.h"

#include <stdio.h>
#include <time.h>

struct perch_error *heading_wall_clock_offset(const struct features *features, uint64_t *offset)
{
	struct clock_reference reference;

	if (!features_clock(features, &reference))
		return error_new("record with -k monotonic",
				 "this recording does not tell the time of day");
	*offset = reference.wall_ns - reference.clock_ns;
	tzset();
	return NULL;
}

static void print_thread(struct output *out, const struct heading *heading, bool narrow)
{
	field_set ids = heading->fields & (SHOW(PID) | SHOW(TID));

	if (heading->fields & SHOW(COMM)) {
		char cut[8 + 1];

		snprintf(cut, sizeof(cut), "%s", heading->comm);
		if (narrow)
			output_name(out, cut, 8);
		else
			output_name(out, heading->comm, heading->above_stack ? 0 : 16);
		output_char(out, ' ');
	}
	if (ids == (SHOW(PID) | SHOW(TID)))
		output_printf(out, "%7d/%-7d ", heading->pid, heading->tid);
	else if (ids)
		output_printf(out, "%7d ", ids == SHOW(PID) ? heading->pid : heading->tid);
}

static struct perch_error *copy_thread(struct headings *headings, struct output *out,
				       const struct heading *heading)
{
	struct thread_text *slot =
		&headings->recent[(uint32_t)heading->tid % COUNT_OF(headings->recent)];

	if (unlikely(slot->of.comm != heading->comm || slot->of.tid != heading->tid ||
		     slot->of.pid != heading->pid || slot->of.fields != heading->fields ||
		     slot->of.above_stack != heading->above_stack)) {
		slot->of = *heading;
		slot->text.fd = OUTPUT_TO_MEMORY;
		slot->text.size = 0;
		print_thread(&slot->text, heading, headings->options.narrow);
		TRY(output_flush(&slot->text));
	}
	output_excerpt(out, &slot->text, 0, slot->text.size, 32);
	return NULL;
}

static void print_cpu(struct output *out, int32_t cpu, bool narrow)
{
	if (narrow || cpu < 0) {
		output_printf(out, narrow ? "%3d " : "[%03d] ", cpu);
		return;
	}
	output_char(out, '[');
	output_short_decimal(out, cpu, 3, '0');
	output_text(out, "] ");
}

/* One bit of misc means something else for each type of record. */
static const char *flag_letters(const struct record *record)
{
	if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA))
		return "";
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return "M";
	case PERF_RECORD_COMM:
		return "E";
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	default:
		return "";
	}
}

static void print_misc(struct output *out, const struct record *record)
{
	static const char modes[PERF_RECORD_MISC_CPUMODE_MASK + 1][2] = { "",  "K", "U",
									  "H", "G", "g" };
	const char *mode = modes[record_cpumode(record)];

	output_text(out, mode);
	output_name(out, flag_letters(record), (int)strlen(mode) - 6);
}

static inline void print_fraction(struct output *out, uint64_t time, bool nanoseconds)
{
	output_char(out, '.');
	if (nanoseconds)
		output_decimal(out, time % NS_PER_SEC, 9, '0');
	else
		output_short_decimal(out, time % NS_PER_SEC / NS_PER_US, 6, '0');
}

static void print_time_of_day(const struct headings *headings, struct output *out, uint64_t time)
{
	uint64_t wall_time = time + headings->wall_clock_offset;
	time_t seconds = (time_t)(wall_time / NS_PER_SEC);
	struct tm parts = {};
	char date[64];

	localtime_r(&seconds, &parts);
	output_bytes(out, date, strftime(date, sizeof(date), "%F %T", &parts));
	print_fraction(out, wall_time, headings->options.nanoseconds);
	output_char(out, ' ');
}

static void print_time(struct headings *headings, struct output *out, uint64_t time)
{
	const struct heading_options *options = &headings->options;
	bool is_negative = false;

	if ((options->since_first || options->since_previous) && time) {
		uint64_t origin = headings->origin ?: time;

		headings->origin = options->since_previous ? time : origin;
		/* A sample that waited for its user frames comes after later ones. */
		is_negative = time < origin;
		time = is_negative ? origin - time : time - origin;
	}
	if (unlikely(is_negative))
		output_printf(out, "%4s%llu", "-", time / NS_PER_SEC);
	else
		output_short_decimal(out, time / NS_PER_SEC, 5, ' ');
	print_fraction(out, time, options->nanoseconds);
	output_text(out, ": ");
}

struct perch_error *heading_print(struct headings *headings, struct output *out,
				  const struct heading *heading)
{
	TRY(copy_thread(headings, out, heading));
	if (heading->fields & SHOW(CPU))
		print_cpu(out, heading->cpu, headings->options.narrow);
	if (heading->fields & SHOW(MISC))
		print_misc(out, heading->record);
	if (heading->fields & SHOW(TOD))
		print_time_of_day(headings, out, heading->time);
	if (heading->fields & SHOW(TIME))
		print_time(headings, out, heading->time);
	return NULL;
}

void headings_release(struct headings *headings)
{
	for (size_t i = 0; i < COUNT_OF(headings->recent); i++)
		output_release(&headings->recent[i].text);
}
