#include "event/vendor_tables.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "event/cpu_id.h"
#include "event/names.h"
#include "event/vendor_entry.h"

enum {
	LARGEST_TABLE_MIB = 32
};

DEFINE_RELEASE(json_release, json_t *, json_decref)

/* Reads the tables of one CPU. */
struct loader {
	struct entry_context context;
	const char *architecture; /* the folder of the mapfile */
	json_t *standard; /* the entries that ArchStdEvent refers to, by name in lower case */
};

static void loader_release(struct loader *loader)
{
	json_decref(loader->standard);
}

typedef struct perch_error *table_visitor(struct loader *loader, json_t *table);

static struct perch_error *check_size(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 &&
	    (!S_ISREG(status.st_mode) || status.st_size > LARGEST_TABLE_MIB << 20))
		return error_new(NULL, "table '%s' is not a file within the limit of %d MiB", path,
				 LARGEST_TABLE_MIB);
	return NULL;
}

static struct perch_error *read_table(struct loader *loader, const char *path, table_visitor *visit)
{
	AUTO(memory_release) char *text = NULL;
	json_error_t failure;

	TRY(check_size(path));
	TRY(file_read_text(&text, "%s", path));
	errno = 0; /* for want of memory, jansson may even drop a character and succeed */
	AUTO(json_release) json_t *table = json_loads(text, 0, &failure);
	if (errno == ENOMEM)
		return error_no_memory();
	if (!table)
		return error_new(NULL, "'%s' is not JSON at line %d, column %d: %s", path,
				 failure.line, failure.column, failure.text);
	struct perch_error *error = visit(loader, table);

	return error ? error_wrap(error, "cannot use '%s'", path) : NULL;
}

static struct perch_error *read_folder(struct loader *loader, const char *folder,
				       table_visitor *visit)
{
	struct arena *arena = loader->context.arena;
	AUTO(vec_release) name_list files = {};

	TRY(names_in_folder(arena, &files, "%s", folder));
	names_sort(&files);
	vec_for_each(file, &files) {
		char *topic = NEED(name_in_case(arena, *file, tolower));

		if (!text_ends_with(topic, ".json"))
			continue;
		*strrchr(topic, '.') = '\0';
		for (char *dash; (dash = strchr(topic, '-'));)
			*dash = ' ';
		loader->context.topic = topic;
		TRY(read_table(loader, NEED(arena_printf(arena, "%s/%s", folder, *file)), visit));
	}
	return NULL;
}

static struct perch_error *keep_standard(struct loader *loader, json_t *table)
{
	for (size_t i = 0; i < json_array_size(table); i++) {
		json_t *entry = json_array_get(table, i);
		const char *name =
			json_string_value(vendor_entry_field(entry, "EventName")
						  ?: vendor_entry_field(entry, "MetricName"));

		if (name &&
		    json_object_set(loader->standard,
				    NEED(name_in_case(loader->context.arena, name, tolower)),
				    entry) < 0)
			return error_no_memory();
	}
	return NULL;
}

/* An entry may stand for one of the architecture's, and give only the fields that differ. */
static struct perch_error *find_standard(struct loader *loader, json_t *entry, json_t **standard)
{
	const char *name = json_string_value(vendor_entry_field(entry, "ArchStdEvent"));

	if (!name)
		return NULL;
	if (!loader->standard) {
		const char *topic = loader->context.topic;

		loader->standard = NEED(json_object());
		TRY(read_folder(loader, loader->architecture, keep_standard));
		loader->context.topic = topic;
	}
	*standard = json_object_get(loader->standard,
				    NEED(name_in_case(loader->context.arena, name, tolower)));
	if (!*standard)
		return error_new(NULL, "no table in '%s' has its ArchStdEvent '%s'",
				 loader->architecture, name);
	return NULL;
}

static struct perch_error *add_groups(const struct entry_context *context, json_t *table)
{
	const char *name;
	json_t *description;

	json_object_foreach(table, name, description)
	{
		if (!json_is_string(description))
			return error_new(NULL,
					 "it is neither a list of entries nor of metric groups");
		TRY(vec_push(&context->tables->groups,
			     (struct vendor_metric_group){
				     NEED(arena_strdup(context->arena, name)),
				     NEED(arena_strdup(context->arena,
						       json_string_value(description))) }));
	}
	return NULL;
}

static struct perch_error *add_table(struct loader *loader, json_t *table)
{
	if (json_is_object(table))
		return add_groups(&loader->context, table);
	for (size_t i = 0; i < json_array_size(table); i++) {
		json_t *entry = json_array_get(table, i), *standard = NULL;

		if (!json_is_object(entry))
			return error_new(NULL, "entry %zu is not an object", i + 1);
		TRY(find_standard(loader, entry, &standard));
		TRY(vendor_entry_add(&loader->context, entry, standard));
	}
	return NULL;
}

/* Finds @name, which may have several parts, under @root in any case; else *@path is NULL. */
static struct perch_error *find_path(struct arena *arena, const char *root, const char *name,
				     const char **path)
{
	*path = NEED(arena_printf(arena, "%s/%s", root, name));
	if (access(*path, F_OK) == 0)
		return NULL;
	*path = root;
	for (char *rest = NEED(arena_strdup(arena, name)), *part;
	     *path && (part = strsep(&rest, "/"));) {
		AUTO(vec_release) name_list files = {};
		const char *folder = TAKE(*path);

		TRY(error_pass_over(names_in_folder(arena, &files, "%s", folder)));
		vec_for_each(file, &files)
			if (strcasecmp(*file, part) == 0)
				*path = NEED(arena_printf(arena, "%s/%s", folder, *file));
	}
	return NULL;
}

/* Leaves *@folder NULL if no mapfile.csv in @root or one level down has a row for @id. */
static struct perch_error *find_folder(struct loader *loader, const char *root, const char *id,
				       const char **folder)
{
	struct arena *arena = loader->context.arena;
	AUTO(vec_release) name_list candidates = {};
	bool has_mapfile = false;

	TRY(vec_push(&candidates, "."));
	TRY(names_in_folder(arena, &candidates, "%s", root));
	names_sort(&candidates);
	vec_for_each(candidate, &candidates) {
		const char *mapfile, *name;

		loader->architecture = NEED(arena_printf(arena, "%s/%s", root, *candidate));
		TRY(find_path(arena, loader->architecture, "mapfile.csv", &mapfile));
		if (!mapfile)
			continue;
		has_mapfile = true;
		TRY(check_size(mapfile));
		TRY(cpu_id_folder(arena, mapfile, id, &name));
		if (!name)
			continue;
		TRY(find_path(arena, loader->architecture, name, folder));
		if (!*folder)
			loader->context.tables->absence = NEED(arena_printf(
				arena, "the tables of CPU %s, '%s', are missing from '%s'", id,
				name, loader->architecture));
		return NULL;
	}
	if (!has_mapfile)
		return error_new("name a folder laid out like Linux's tools/perf/pmu-events/arch",
				 "PERCH_EVENTS_DIR is '%s', which has no ARCH/mapfile.csv", root);
	loader->context.tables->absence =
		NEED(arena_printf(arena, "no mapfile.csv in '%s' has a row for CPU %s", root, id));
	return NULL;
}

static struct perch_error *load_cpu(struct entry_context context, const char *root, const char *id)
{
	AUTO(loader_release) struct loader loader = { .context = context };
	const char *folder = NULL;

	if (!id) {
		context.tables->absence =
			"this CPU's identifier is unknown, and PERF_CPUID is not set";
		return NULL;
	}
	TRY(find_folder(&loader, root, id, &folder));
	return folder ? read_folder(&loader, folder, add_table) : NULL;
}

/* Intel's hybrid CPUs have one set of tables. Arm's have a set for each kind of core. */
static struct perch_error *load_all(struct pmu_set *set, const char *root,
				    struct vendor_tables *tables)
{
	struct entry_context context = { .arena = &set->arena, .tables = tables, .core_pmu = "" };
	const char *id;

	TRY(cpu_id_of(&set->arena, 0, &id));
	if (!id || strncasecmp(id, "0x", 2) != 0)
		return load_cpu(context, root, id);
	TRY(pmu_find_cores(set));
	if (set->cores.count <= 1)
		return load_cpu(context, root, id);
	vec_for_each(core, &set->cores) {
		TRY(pmu_load(set, *core));
		if (!(*core)->cpus.count)
			continue;
		context.core_pmu = (*core)->name;
		TRY(cpu_id_of(&set->arena, (*core)->cpus.items[0], &id));
		TRY(load_cpu(context, root, id));
	}
	return NULL;
}

void vendor_tables_free(struct vendor_tables *tables)
{
	if (!tables)
		return;
	vec_release(&tables->events);
	vec_release(&tables->metrics);
	vec_release(&tables->groups);
	free(tables);
}

DEFINE_RELEASE(tables_release, struct vendor_tables *, vendor_tables_free)

struct perch_error *vendor_tables_load(struct pmu_set *set)
{
	const char *root = getenv("PERCH_EVENTS_DIR");

	if (set->tables)
		return NULL;
	AUTO(tables_release) struct vendor_tables *tables = NEED(calloc(1, sizeof(*tables)));

	if (root && *root)
		TRY(load_all(set, root, tables));
	else
		tables->absence = "PERCH_EVENTS_DIR is not set";
	set->tables = TAKE(tables);
	return NULL;
}

struct perch_error *event_list_vendor_tables(struct event_list *list,
					     const struct vendor_tables **tables)
{
	struct pmu_set *set = NEED(pmu_set_of(list));

	TRY(vendor_tables_load(set));
	*tables = set->tables;
	return NULL;
}

struct perch_error *vendor_event_pmus(struct pmu_set *set, const struct vendor_event *event,
				      pmu_list *pmus)
{
	if (*event->pmu)
		return pmu_find_matching(set, event->pmu, pmus);
	TRY(pmu_find_cores(set));
	vec_for_each(core, &set->cores)
		TRY(vec_push(pmus, *core));
	return NULL;
}
