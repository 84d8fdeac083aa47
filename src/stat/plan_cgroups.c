/* --for-each-cgroup: repeats the events for each cgroup that is named or matched. */
#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <sys/stat.h>

#include "base/text.h"
#include "capture/target.h"
#include "event/names.h"
#include "stat/plan.h"

static struct perch_error *add_name(struct arena *arena, name_list *names, const char *name)
{
	vec_for_each(known, names)
		if (text_equals(*known, name))
			return NULL;
	return vec_push(names, NEED(arena_strdup(arena, name)));
}

static int is_cgroup(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && !text_equals(entry->d_name, ".") &&
	       !text_equals(entry->d_name, "..");
}

/* Tries the cgroup at @path, and then those below it, in the order of their names. */
static struct perch_error *add_matches(struct arena *arena, name_list *names, const char *root,
				       const char *path, const regex_t *pattern, bool *found)
{
	const char *name = path == root ? "/" : path + strlen(root) + 1;
	AUTO(memory_release) struct dirent **children = NULL;
	struct perch_error *error = NULL;

	if (regexec(pattern, name, 0, NULL, 0) == 0) {
		TRY(add_name(arena, names, name));
		*found = true;
	}
	int count = scandir(path, &children, is_cgroup, alphasort);

	if (count < 0 && errno == ENOMEM)
		return error_no_memory();
	for (int i = 0; i < count; i++) {
		const char *child = arena_printf(arena, "%s/%s", path, children[i]->d_name);

		free(children[i]);
		if (!error)
			error = child ? add_matches(arena, names, root, child, pattern, found)
				      : error_no_memory();
	}
	return error;
}

static struct perch_error *add_cgroups(struct arena *arena, name_list *names, char *root,
				       const char *text)
{
	struct stat status;
	bool found = false;
	regex_t pattern;

	if (*text && stat(NEED(arena_printf(arena, "%s/%s", root, text)), &status) == 0)
		return add_name(arena, names, text);
	if (strpbrk(text, "{}[]()|*+?^$")) {
		if (regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB))
			return error_new(NULL, "'%s' is neither a cgroup nor a regular expression",
					 text);
		struct perch_error *error = add_matches(arena, names, root, root, &pattern, &found);

		regfree(&pattern);
		TRY(error);
	}
	return found ? NULL : error_new(NULL, "no cgroup in %s matches '%s'", root, text);
}

static struct perch_error *add_copy(struct event_list *list, size_t original, size_t shift)
{
	struct event copy = list->events.items[original];

	copy.leader += shift;
	copy.first_match += shift;
	copy.cpus = (id_list){};
	TRY(vec_push(&list->events, copy));
	vec_for_each(cpu, &list->events.items[original].cpus)
		TRY(id_list_add(&list->events.items[original + shift].cpus, *cpu));
	return NULL;
}

struct perch_error *plan_each_cgroup(struct event_list *list, const char *patterns)
{
	AUTO(vec_release) name_list names = {};
	AUTO(memory_release) char *root = NULL;
	size_t count = list->events.count;

	TRY(target_cgroup_root(&root));
	for (char *rest = NEED(arena_strdup(&list->arena, patterns)); rest;)
		TRY(add_cgroups(&list->arena, &names, root, strsep(&rest, ",")));
	vec_for_each(event, &list->events)
		if (event->cgroup)
			return error_new("use one", "-G and --for-each-cgroup exclude each other");
	if (names.count * count > MOST_LISTED_EVENTS)
		return error_new("name fewer cgroups or events",
				 "%zu events in each of %zu cgroups are more than the limit of %d",
				 count, names.count, MOST_LISTED_EVENTS);
	for (size_t k = 0; k < names.count; k++) {
		for (size_t i = 0; i < count; i++) {
			if (k)
				TRY(add_copy(list, i, k * count));
			list->events.items[k * count + i].cgroup = names.items[k];
		}
	}
	return NULL;
}
