/* machine/filter.h: chooses samples by thread, CPU, time, dso and symbol. Zeroed admits all. */
#pragma once

#include "base/hash.h"
#include "base/id_list.h"
#include "data/time_ranges.h"
#include "machine/machine.h"

struct name_list {
	struct string_pool names;
};

/* Adds names separated by commas; "file://PATH" adds the file's lines. */
MUST_USE struct perch_error *name_list_parse(struct name_list *list, const char *text);
/* A C++ function may be listed without its parameters. */
bool name_list_has_function(const struct name_list *list, const char *name);
void name_list_release(struct name_list *list);

/* As the user wrote them; NULL admits everything. */
struct filter_args {
	const char *comms, *pids, *tids, *cpus, *times;
	const char *dsos, *symbols;
	uint64_t address_range; /* how many bytes an address among the symbols stands for */
	bool takes_copies;	/* a symbol stands for its compiler's copies too: parse.part.0 */
};

static inline bool filter_args_choose(const struct filter_args *args)
{
	return args->comms || args->pids || args->tids || args->cpus || args->times || args->dsos ||
	       args->symbols;
}

struct filter {
	struct name_list comms, dsos, symbols;
	id_list pids, tids, cpus;
	struct time_ranges times;
	VEC(uint64_t) addresses; /* the symbols that can be read as hexadecimal */
	uint64_t address_range;
	bool takes_copies;
};

/* Fails if the recording lacks what a filter goes by. Release @filter even then. */
MUST_USE struct perch_error *filter_init(struct filter *filter, const struct filter_args *args,
					 const struct recording *recording);
void filter_release(struct filter *filter);

/* The three parts of filter_sample(), for an analysis that treats them differently. */
bool filter_admits_moment(const struct filter *filter, const struct sample *sample); /* and CPU */
bool filter_admits_task(const struct filter *filter, const struct task *task);
/* Where filter_needs_symbols(), @frame must be named. @address is the sampled one, or 0. */
bool filter_admits_frame(const struct filter *filter, const struct frame *frame, uint64_t address);

static inline bool filter_needs_symbols(const struct filter *filter)
{
	return filter->symbols.names.strings.count;
}

bool filter_goes_by_names(const struct filter *filter); /* of tasks or of frames */

/* The whole rule. Names the sample's leaf if it has to. */
MUST_USE struct perch_error *filter_sample(const struct filter *filter, struct machine *machine,
					   const struct resolved_sample *sample, bool *admitted);
/* For when there were samples and none passed, so that a mistyped name is noticed. */
/* @filter may be NULL. */
void filter_warn_none_passed(const struct filter *filter, const struct notes *notes);
/* Whether it names a function or the dso of Python, which are not the leaves of samples. */
bool filter_asks_for_python(const struct filter *filter);
