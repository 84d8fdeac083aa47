#include "event/tracepoint.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/mount.h>

#include "base/file.h"
#include "base/text.h"

#define USUAL_MOUNT_POINT "/sys/kernel/tracing"

static struct perch_error *no_access(int os_code, const char *path)
{
	return error_os(os_code,
			"run as root, or open it to a group of yours with "
			"'sudo mount -o remount,mode=750,gid=GROUP " USUAL_MOUNT_POINT "'",
			"tracepoints need tracefs, but '%s' cannot be read", path);
}

/* Takes @folder if tracefs is there. A tracefs that is closed to us is an error. */
static struct perch_error *try_folder(struct pmu_set *set, const char *folder)
{
	const char *events = NEED(arena_printf(&set->arena, "%s/events", folder));

	if (eaccess(events, R_OK | X_OK) < 0)
		return errno == EACCES ? no_access(errno, folder) : NULL;
	set->tracefs = NEED(arena_strdup(&set->arena, folder));
	return NULL;
}

static struct perch_error *try_mounted(struct pmu_set *set, bool through_debugfs)
{
	AUTO(mounts_release) FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[4096];

	while (mounts && !set->tracefs && getmntent_r(mounts, &mount, line, sizeof(line))) {
		if (text_equals(mount.mnt_type, "tracefs"))
			TRY(try_folder(set, mount.mnt_dir));
		else if (through_debugfs && text_equals(mount.mnt_type, "debugfs"))
			TRY(error_pass_over(try_folder(
				set,
				NEED(arena_printf(&set->arena, "%s/tracing", mount.mnt_dir)))));
	}
	return NULL;
}

static struct perch_error *find(struct pmu_set *set, bool may_mount, bool through_debugfs,
				const struct notes *notes)
{
	const char *chosen = getenv("TRACEFS_PATH");

	if (set->tracefs)
		return NULL;
	if (chosen && *chosen) {
		TRY(try_folder(set, chosen));
		return set->tracefs
			       ? NULL
			       : error_new(NULL, "TRACEFS_PATH is '%s', which has no events folder",
					   chosen);
	}
	TRY(try_folder(set, USUAL_MOUNT_POINT));
	if (!set->tracefs)
		TRY(try_mounted(set, through_debugfs));
	if (set->tracefs)
		return NULL;
	if (may_mount && mount("tracefs", USUAL_MOUNT_POINT, "tracefs",
			       MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0) {
		note(notes, NOTE_INFO, "mounted tracefs on " USUAL_MOUNT_POINT);
		set->tracefs = USUAL_MOUNT_POINT;
		return NULL;
	}
	return error_new("run 'sudo mount -t tracefs tracefs " USUAL_MOUNT_POINT "'",
			 "tracepoints need tracefs, which is not mounted");
}

struct perch_error *tracefs_find(struct pmu_set *set, bool may_mount, const struct notes *notes)
{
	return find(set, may_mount, true, notes);
}

struct perch_error *tracefs_find_mounted(struct pmu_set *set)
{
	return find(set, false, false, NULL);
}

const char *tracepoint_path(struct pmu_set *set, const char *tracepoint, const char *file)
{
	int system_length = strcspn(tracepoint, ":");

	return arena_printf(&set->arena, "%s/events/%.*s/%s/%s", set->tracefs, system_length,
			    tracepoint, tracepoint + system_length + 1, file);
}

/* Files such as "enable" lie among the tracepoints, and some of ftrace's own have no id. */
static struct perch_error *add_if_present(struct pmu_set *set, const char *system, const char *name,
					  name_list *names)
{
	const char *tracepoint = NEED(arena_printf(&set->arena, "%s:%s", system, name));

	if (eaccess(NEED(tracepoint_path(set, tracepoint, "id")), F_OK) == 0)
		return vec_push(names, tracepoint);
	return errno == EACCES ? no_access(errno, set->tracefs) : NULL;
}

struct perch_error *tracepoint_names(struct pmu_set *set, const char *system, const char *name,
				     name_list *names)
{
	AUTO(vec_release) name_list systems = {};

	TRY(names_in_folder(&set->arena, &systems, "%s/events", set->tracefs));
	vec_for_each(folder, &systems) {
		AUTO(vec_release) name_list members = {};

		if (fnmatch(system, *folder, FNM_CASEFOLD) != 0)
			continue;
		TRY(names_in_folder(&set->arena, &members, "%s/events/%s", set->tracefs, *folder));
		vec_for_each(member, &members)
			if (fnmatch(name, *member, FNM_CASEFOLD) == 0)
				TRY(add_if_present(set, *folder, *member, names));
	}
	return NULL;
}

static struct perch_error *define(struct pmu_set *set, const char *tracepoint,
				  definition_list *found)
{
	struct definition definition = { .tracepoint = tracepoint, .is_generic = true };
	const char *path = NEED(tracepoint_path(set, tracepoint, "id"));
	AUTO(memory_release) char *id = NULL;
	struct perch_error *error = file_read_text(&id, "%s", path);

	if (error && error->os_code == EACCES) {
		error_free(error);
		return no_access(EACCES, path);
	}
	TRY(error);
	if (!text_to_u64(text_trim(id), &definition.config))
		return error_new(NULL, "'%s' does not hold a number", path);
	TRY(pmu_find(set, "tracepoint", &definition.pmu));
	return vec_push(found, definition);
}

struct perch_error *tracepoint_find(struct pmu_set *set, const char *system, const char *name,
				    definition_list *found)
{
	AUTO(vec_release) name_list names = {};

	if (system[0] != '.' && name[0] != '.')
		TRY(add_if_present(set, system, name, &names));
	if (!names.count)
		TRY(tracepoint_names(set, system, name, &names));
	vec_for_each(tracepoint, &names)
		TRY(define(set, *tracepoint, found));
	return NULL;
}
