#include "machine/filter.h"

#include <ctype.h>
#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/folded.h"
#include "symbol/stem.h"

static struct perch_error *add_lines(struct name_list *list, const char *path)
{
	AUTO(memory_release) char *text = NULL;

	TRY(file_read_text(&text, "%s", path));
	for (char *rest = text, *line; (line = text_next_line(&rest));)
		NEED(string_pool_intern(&list->names, line, strlen(line)));
	return NULL;
}

/* The commas of a C++ name's arguments do not end it. */
static size_t name_length(const char *text)
{
	size_t length = 0;

	for (int depth = 0; text[length]; length++) {
		depth += !!strchr("<(", text[length]) - !!strchr(">)", text[length]);
		if (text[length] == ',' && (depth <= 0 || text[length + 1] != ' '))
			break;
	}
	return length;
}

struct perch_error *name_list_parse(struct name_list *list, const char *text)
{
	for (const char *rest = text; *rest; rest += *rest == ',') {
		AUTO(memory_release) char *name = NEED(strndup(rest, name_length(rest)));
		const char *path = text_after(name, "file://");

		if (path)
			TRY(add_lines(list, path));
		else if (*name)
			NEED(string_pool_intern(&list->names, name, strlen(name)));
		rest += strlen(name);
	}
	if (!list->names.strings.count)
		return error_new("separate names with commas", "'%s' holds no name", text);
	return NULL;
}

static bool has_text(const struct name_list *list, const char *text, size_t length)
{
	struct hash_search search = hash_search_start(&list->names.index, hash_bytes(text, length));

	for (uint32_t i; hash_search_next(&search, &i);) {
		const char *listed = list->names.strings.items[i];

		if (strncmp(listed, text, length) == 0 && !listed[length])
			return true;
	}
	return false;
}

static bool name_list_has(const struct name_list *list, const char *name)
{
	return has_text(list, name, strlen(name));
}

/* Where the last parentheses of a C++ name open; 0 if it has none. */
static size_t length_before_parameters(const char *name, size_t length)
{
	const char *at = memrchr(name, ')', length);

	for (int depth = 0; at && at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at - name;
	}
	return 0;
}

static bool has_one_of(const struct name_list *list, const char *folded)
{
	size_t length;

	for (const char *start = folded; (length = folded_next(&folded)); start = folded) {
		size_t short_length = length_before_parameters(start, length);

		if (has_text(list, start, length) ||
		    (short_length && has_text(list, start, short_length)))
			return true;
	}
	return false;
}

bool name_list_has_function(const struct name_list *list, const char *name)
{
	if (is_folded_name(name))
		return name_list_has(list, name) || has_one_of(list, name);
	size_t length = length_before_parameters(name, strlen(name));

	/* In "Type::(anonymous namespace)::x" and Go's "pkg.(*T).x" they are no parameters. */
	return name_list_has(list, name) ||
	       (length && !strpbrk(strrchr(name, ')'), ":.") && has_text(list, name, length));
}

static bool name_list_admits(const struct name_list *list, const char *name)
{
	return !list->names.strings.count || name_list_has(list, name);
}

void name_list_release(struct name_list *list)
{
	string_pool_release(&list->names);
}

static struct perch_error *collect_addresses(struct filter *filter)
{
	vec_for_each(name, &filter->symbols.names.strings) {
		char *end;

		errno = 0;
		uint64_t address = strtoull(*name, &end, 16);
		if (isxdigit((uint8_t)(*name)[0]) && !*end && !errno)
			TRY(vec_push(&filter->addresses, address));
	}
	return NULL;
}

static struct perch_error *require(const struct recording *recording, uint64_t field,
				   const char *what, const char *remedy)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.sample_type & field)
			return NULL;
	if (!recording->events.count)
		return NULL;
	return error_new(remedy, "cannot choose samples by %s, which this recording lacks", what);
}

struct perch_error *filter_init(struct filter *filter, const struct filter_args *args,
				const struct recording *recording)
{
	*filter = (struct filter){ .address_range = MAX(args->address_range, 1) };
	if (args->comms)
		TRY(name_list_parse(&filter->comms, args->comms));
	if (args->dsos)
		TRY(name_list_parse(&filter->dsos, args->dsos));
	if (args->symbols)
		TRY(name_list_parse(&filter->symbols, args->symbols));
	filter->takes_copies = args->takes_copies;
	TRY(collect_addresses(filter));
	TRY(id_list_parse(&filter->pids, args->pids ?: ""));
	TRY(id_list_parse(&filter->tids, args->tids ?: ""));
	TRY(id_list_parse(&filter->cpus, args->cpus ?: ""));
	if (filter->cpus.count)
		TRY(require(recording, PERF_SAMPLE_CPU, "CPU", "record with --sample-cpu"));
	if (args->times) {
		TRY(require(recording, PERF_SAMPLE_TIME, "time", "record with -T"));
		TRY(time_ranges_parse(&filter->times, args->times, &recording->features));
	}
	return NULL;
}

void filter_release(struct filter *filter)
{
	name_list_release(&filter->comms);
	name_list_release(&filter->dsos);
	name_list_release(&filter->symbols);
	vec_release(&filter->pids);
	vec_release(&filter->tids);
	vec_release(&filter->cpus);
	time_ranges_release(&filter->times);
	vec_release(&filter->addresses);
}

static bool ids_admit(const id_list *list, int id)
{
	return !list->count || id_list_find(list, id) >= 0;
}

bool filter_admits_moment(const struct filter *filter, const struct sample *sample)
{
	return ids_admit(&filter->cpus, sample->cpu) &&
	       time_ranges_admit(&filter->times, sample->time);
}

bool filter_admits_task(const struct filter *filter, const struct task *task)
{
	return ids_admit(&filter->pids, task->pid) && ids_admit(&filter->tids, task->tid) &&
	       name_list_admits(&filter->comms, task->comm);
}

static bool admits_dso(const struct filter *filter, const struct dso *dso)
{
	if (!filter->dsos.names.strings.count)
		return true;
	return dso && (name_list_has(&filter->dsos, dso->short_name) ||
		       name_list_has(&filter->dsos, dso->long_name));
}

static bool admits_function(const struct filter *filter, const char *name)
{
	return name && (name_list_has_function(&filter->symbols, name) ||
			(filter->takes_copies &&
			 has_text(&filter->symbols, name, symbol_stem_length(name))));
}

bool filter_admits_frame(const struct filter *filter, const struct frame *frame, uint64_t address)
{
	if (!admits_dso(filter, frame->dso))
		return false;
	if (!filter_needs_symbols(filter))
		return true;
	vec_for_each(start, &filter->addresses)
		if (address && address - *start < filter->address_range)
			return true;
	return frame->symbol && (admits_function(filter, frame->symbol->name) ||
				 admits_function(filter, frame->symbol->exact_name));
}

bool filter_goes_by_names(const struct filter *filter)
{
	return filter->pids.count || filter->tids.count || filter->comms.names.strings.count ||
	       filter->dsos.names.strings.count || filter_needs_symbols(filter);
}

struct perch_error *filter_sample(const struct filter *filter, struct machine *machine,
				  const struct resolved_sample *sample, bool *admitted)
{
	const struct sample *fields = &sample->record->sample;

	*admitted = false;
	if (!filter_admits_moment(filter, fields) || !filter_admits_task(filter, sample->task))
		return NULL;
	*admitted = !filter_needs_symbols(filter) && !filter->dsos.names.strings.count;
	if (*admitted)
		return NULL;
	if (filter_needs_symbols(filter))
		TRY(machine_name_frame(machine, sample->leaf, FRAME_SYMBOL));
	*admitted = filter_admits_frame(filter, machine_frame(machine, sample->leaf), fields->ip);
	return NULL;
}

bool filter_asks_for_python(const struct filter *filter)
{
	vec_for_each(name, &filter->symbols.names.strings)
		if (text_after(*name, "py::"))
			return true;
	return name_list_has(&filter->dsos, language_dso_name(LANGUAGE_PYTHON));
}

void filter_warn_none_passed(const struct filter *filter, const struct notes *notes)
{
	note(notes, NOTE_WARNING, "no sample passed the filters%s",
	     filter && filter_asks_for_python(filter)
		     ? "; they go by the innermost frame, which is "
		       "Python's only with --hide-interpreter"
		     : "");
}
