#include "event/arm_generic.h"

#include "event/pmu.h"

/* PMUv3's common events. A core has a file in sysfs for each one that it implements. */
static const struct {
	uint32_t generic;
	const char *file;
	uint16_t code;
} common_events[] = {
	{ PERF_COUNT_HW_CPU_CYCLES, "cpu_cycles", 0x11 },
	{ PERF_COUNT_HW_INSTRUCTIONS, "inst_retired", 0x08 },
	{ PERF_COUNT_HW_CACHE_REFERENCES, "l1d_cache", 0x04 },
	{ PERF_COUNT_HW_CACHE_MISSES, "l1d_cache_refill", 0x03 },
	{ PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "br_retired", 0x21 },
	{ PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "pc_write_retired", 0x0c },
	{ PERF_COUNT_HW_BRANCH_MISSES, "br_mis_pred", 0x10 },
	{ PERF_COUNT_HW_BUS_CYCLES, "bus_cycles", 0x1d },
	{ PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "stall_frontend", 0x23 },
	{ PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "stall_backend", 0x24 },
};

struct perch_error *arm_generic_to_raw(struct event_list *list, struct event *event, bool *changed)
{
	struct attr *attr = &event->attr;
	uint32_t pmu_type = attr->config >> PERF_PMU_TYPE_SHIFT;
	struct pmu *pmu = NULL;

	*changed = false;
	if (attr->type == PERF_TYPE_HARDWARE && pmu_type && event->pmu)
		TRY(pmu_find(list->pmus, event->pmu, &pmu));
	for (size_t i = 0; pmu && !*changed && i < COUNT_OF(common_events); i++) {
		*changed = common_events[i].generic == (uint32_t)attr->config &&
			   pmu_has_file(pmu, "events/", common_events[i].file, "");
		if (*changed) {
			attr->type = pmu_type;
			attr->config = common_events[i].code;
		}
	}
	return NULL;
}
