#include "event/libpfm.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>

#include "base/optional.h"
#include "event/libpfm_errata.h"
#include "event/names.h"

/* libpfm's header for this function cannot be included beside the kernel's. */
pfm_err_t pfm_get_perf_event_encoding(const char *name, int levels, struct perf_event_attr *attr,
				      char **full_name, int *index);

#define FUNCTIONS(X) \
	X(initialize) \
	X(get_pmu_info) \
	X(get_event_next) \
	X(get_event_info) \
	X(get_event_attr_info) \
	X(get_perf_event_encoding)

enum {
	MOST_MODELS = 4096 /* the installed library may know more than our header does */
};

/* Intel's usual names for its fixed counters, which the library has for only some models. */
static const struct {
	const char *name, *in_library, *description;
} fixed_counters[] = {
	{ "inst_retired.any", "instruction_retired", "Instructions that completed" },
	{ "cpu_clk_unhalted.thread", "unhalted_core_cycles", "Cycles in which the thread ran" },
	{ "cpu_clk_unhalted.ref_tsc", "unhalted_reference_cycles",
	  "Ticks of the TSC in which the core ran" },
};

struct libpfm {
	bool is_installed;
	VEC(pfm_pmu_info_t) models; /* of this machine's PMUs */
#define DECLARE(name) __typeof__(pfm_##name) *name;
	FUNCTIONS(DECLARE)
};

/* Any failure of the library's means that it has no such thing, unless memory ran out. */
#define SUCCEEDS(call) \
	({ \
		errno = 0; \
		pfm_err_t status_ = (call); \
		if (status_ == PFM_ERR_NOMEM || (status_ != PFM_SUCCESS && errno == ENOMEM)) \
			return error_no_memory(); \
		status_ == PFM_SUCCESS; \
	})

static bool bind_functions(struct libpfm *pfm)
{
	void *library = optional_open(OPTIONAL_LIBPFM);
	bool complete = library;

#define BIND(name) complete = complete && (pfm->name = OPTIONAL_FUNCTION(library, pfm_##name));
	FUNCTIONS(BIND)
	return complete;
}

/* The library sets up its own globals, which two threads must not do at once. */
static pfm_err_t initialize(const struct libpfm *pfm)
{
	static pthread_mutex_t libpfm_lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&libpfm_lock);
	pfm_err_t status = pfm->initialize();

	pthread_mutex_unlock(&libpfm_lock);
	return status;
}

static struct perch_error *load(struct pmu_set *set)
{
	if (set->libpfm)
		return NULL;
	struct libpfm *pfm = set->libpfm = NEED(calloc(1, sizeof(*pfm)));

	pfm->is_installed = bind_functions(pfm);
	if (!pfm->is_installed) {
		AUTO(error_release)
		struct perch_error *why = optional_missing(OPTIONAL_LIBPFM, "a vendor's name");

		return why->os_code == ENOENT ? NULL : TAKE(why);
	}
	if (!SUCCEEDS(initialize(pfm)))
		return NULL;
	for (int i = 0; i < MOST_MODELS; i++) {
		pfm_pmu_info_t model = { .size = sizeof(model) };

		if (pfm->get_pmu_info(i, &model) == PFM_SUCCESS && model.is_present &&
		    (model.type == PFM_PMU_TYPE_CORE || model.type == PFM_PMU_TYPE_UNCORE))
			TRY(vec_push(&pfm->models, model));
	}
	return NULL;
}

bool libpfm_is_installed(const struct pmu_set *set)
{
	return set->libpfm && set->libpfm->is_installed;
}

void libpfm_free(struct libpfm *libpfm)
{
	if (libpfm)
		vec_release(&libpfm->models);
	free(libpfm);
}

/* The library gives only the PMU's number. *@found is NULL if sysfs has no such PMU. */
static struct perch_error *pmu_of_type(struct pmu_set *set, const pfm_pmu_info_t *model,
				       uint32_t type, struct pmu **found)
{
	bool is_core = model->type == PFM_PMU_TYPE_CORE;

	*found = NULL;
	TRY(pmu_find_cores(set));
	if (is_core && set->cores.count == 1) {
		*found = set->cores.items[0];
		return NULL;
	}
	TRY(pmu_find_all(set));
	vec_for_each(pmu, is_core ? &set->cores : &set->all) {
		/* A PMU that cannot be loaded is an error only for the events that name it. */
		TRY(error_pass_over(pmu_load(set, *pmu)));
		if ((*pmu)->is_loaded && (*pmu)->type == type && (*pmu)->is_core == is_core) {
			*found = *pmu;
			break;
		}
	}
	return NULL;
}

static struct perch_error *find_on_model(struct pmu_set *set, const pfm_pmu_info_t *model,
					 const char *name, definition_list *found)
{
	const char *in_library = name;

	for (size_t i = 0; i < COUNT_OF(fixed_counters); i++)
		if (strcasecmp(fixed_counters[i].name, name) == 0)
			in_library = fixed_counters[i].in_library;
	const char *qualified = NEED(arena_printf(&set->arena, "%s::%s", model->name, in_library));
	union {
		struct perf_event_attr attr;
		char room_for_newer_fields[512];
	} out = { .room_for_newer_fields = {} };

	if (!SUCCEEDS(set->libpfm->get_perf_event_encoding(qualified, PFM_PLM0 | PFM_PLM3,
							   &out.attr, NULL, NULL)))
		return NULL;
	/* A last part such as ".u" is a modifier to the library, and would be lost here. */
	if (out.attr.exclude_user || out.attr.exclude_kernel || out.attr.exclude_host)
		return NULL;
	uint64_t config = out.attr.config, config1 = out.attr.config1;

	if (!libpfm_correct(model->name, name, &config, &config1))
		return NULL;
	struct definition definition = {
		.has_type = true,
		.type = out.attr.type,
		.config = config,
		.terms = NEED(arena_printf(&set->arena, "config1=%#" PRIx64 ",config2=%#" PRIx64,
					   config1, (uint64_t)out.attr.config2)),
	};

	TRY(pmu_of_type(set, model, definition.type, &definition.pmu));
	if (!definition.pmu && model->type != PFM_PMU_TYPE_CORE)
		return NULL;
	if (model->pmu != PFM_PMU_INTEL_X86_ARCH || set->cores.count < 2)
		return definition_add_once(found, definition);
	/* Every kind of core has Intel's architectural events. The library knows of one kind. */
	vec_for_each(core, &set->cores) {
		TRY(pmu_load(set, *core));
		definition.pmu = *core;
		definition.type = (*core)->type;
		TRY(definition_add_once(found, definition));
	}
	return NULL;
}

struct perch_error *libpfm_find(struct pmu_set *set, const char *name, definition_list *found)
{
	TRY(load(set));
	vec_for_each(model, &set->libpfm->models)
		TRY(find_on_model(set, model, name, found));
	return NULL;
}

static struct perch_error *add_name(struct pmu_set *set, const pfm_pmu_info_t *model,
				    const char *name, const char *description, libpfm_names *names)
{
	AUTO(vec_release) definition_list found = {};

	TRY(find_on_model(set, model, name, &found));
	if (!found.count)
		return NULL;
	return vec_push(
		names, (struct libpfm_name){ .name = NEED(name_in_case(&set->arena, name, tolower)),
					     .model = model->name,
					     .description = description ?: "",
					     .pmu = found.items[0].pmu });
}

static struct perch_error *list_event(struct pmu_set *set, const pfm_pmu_info_t *model, int index,
				      libpfm_names *names)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	size_t before = names->count;

	if (!SUCCEEDS(set->libpfm->get_event_info(index, PFM_OS_NONE, &event)))
		return NULL;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (SUCCEEDS(set->libpfm->get_event_attr_info(index, i, PFM_OS_NONE, &mask)) &&
		    mask.type == PFM_ATTR_UMASK)
			TRY(add_name(
				set, model,
				NEED(arena_printf(&set->arena, "%s.%s", event.name, mask.name)),
				mask.desc, names));
	}
	return names->count > before ? NULL : add_name(set, model, event.name, event.desc, names);
}

struct perch_error *libpfm_list(struct pmu_set *set, libpfm_names *names)
{
	TRY(load(set));
	vec_for_each(model, &set->libpfm->models) {
		for (size_t i = 0; i < COUNT_OF(fixed_counters); i++)
			TRY(add_name(set, model, fixed_counters[i].name,
				     fixed_counters[i].description, names));
		for (int i = model->first_event; i >= 0; i = set->libpfm->get_event_next(i))
			TRY(list_event(set, model, i, names));
	}
	return NULL;
}
