/* output/script/fields.h: -F: which fields script shows for each event. */
#pragma once

#include "base/notes.h"
#include "data/recording.h"

/* X(ID, name, the sample_type bits that carry it, the flag of record that asks for them) */
#define SCRIPT_FIELDS(X) \
	X(COMM, "comm", 0, NULL) \
	X(PID, "pid", PERF_SAMPLE_TID, NULL) \
	X(TID, "tid", PERF_SAMPLE_TID, NULL) \
	X(CPU, "cpu", PERF_SAMPLE_CPU, "--sample-cpu") \
	X(MISC, "misc", 0, NULL) \
	X(TOD, "tod", PERF_SAMPLE_TIME, "-T") \
	X(TIME, "time", PERF_SAMPLE_TIME, "-T") \
	X(PERIOD, "period", 0, NULL) \
	X(EVENT, "event", 0, NULL) \
	X(TRACE, "trace", 0, NULL) \
	X(ADDR, "addr", PERF_SAMPLE_ADDR, "-d") \
	X(DATA_SRC, "data_src", PERF_SAMPLE_DATA_SRC, "-d") \
	X(WEIGHT, "weight", PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W") \
	X(INS_LAT, "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W") \
	X(RETIRE_LAT, "retire_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W") \
	X(CGROUP, "cgroup", PERF_SAMPLE_CGROUP, "--all-cgroups") \
	X(IP, "ip", PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN, NULL) \
	X(SYM, "sym", 0, NULL) \
	X(SYMOFF, "symoff", 0, NULL) \
	X(DSO, "dso", 0, NULL) \
	X(DSOFF, "dsoff", 0, NULL) \
	X(SRCLINE, "srcline", 0, NULL) \
	X(IREGS, "iregs", PERF_SAMPLE_REGS_INTR, "-I") \
	X(UREGS, "uregs", PERF_SAMPLE_REGS_USER, "--user-regs") \
	X(BRSTACK, "brstack", PERF_SAMPLE_BRANCH_STACK, "-b") \
	X(BRSTACKSYM, "brstacksym", PERF_SAMPLE_BRANCH_STACK, "-b") \
	X(BRSTACKOFF, "brstackoff", PERF_SAMPLE_BRANCH_STACK, "-b") \
	X(BPF_OUTPUT, "bpf-output", 0, NULL) \
	X(PHYS_ADDR, "phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data") \
	X(DATA_PAGE_SIZE, "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size") \
	X(CODE_PAGE_SIZE, "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size")

enum script_field {
#define FIELD_ID(id, ...) FIELD_##id,
	SCRIPT_FIELDS(FIELD_ID)
#undef FIELD_ID
};

typedef uint64_t field_set;
#define SHOW(id) ((field_set)1 << FIELD_##id)
#define BRANCH_FIELDS (SHOW(BRSTACK) | SHOW(BRSTACKSYM) | SHOW(BRSTACKOFF))

/* The KIND of -F KIND:FIELD,... */
enum event_kind {
	KIND_HARDWARE,
	KIND_SOFTWARE,
	KIND_TRACEPOINT,
	KIND_RAW,
	KIND_BREAKPOINT,
	KIND_SYNTHESIZED,
	KIND_COUNT
};

/* Zeroed, it leaves every event its defaults. */
struct field_choices {
	struct field_choice {
		bool drops_defaults;
		field_set added, removed;
	} of_kind[KIND_COUNT];
};

/* Applies one -F: "[KIND:]FIELD,..." or "[KIND:]+FIELD,-FIELD,...". */
MUST_USE struct perch_error *field_choices_parse(struct field_choices *choices, const char *text);
/* Whether some event might show one of @fields. */
bool field_choices_allow(const struct field_choices *choices, field_set fields);
/* Fails if a field that was asked for cannot be shown at all; warns if only some events lack it. */
MUST_USE struct perch_error *field_choices_check(const struct field_choices *choices,
						 const struct recording *recording,
						 const struct notes *notes);
/* The fields chosen for this event, less those that it did not record. */
field_set fields_of_event(const struct field_choices *choices, const struct attr *attr,
			  bool with_stacks);
