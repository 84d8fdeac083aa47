/* capture/witness.c: an idle event that times a pinned one. */
#include "capture/witness.h"

#include <sys/utsname.h>

enum {
	SLACK_NS = 20000,
	SLACK_ONE_IN = 10000,
	/* Before Linux 6.2, software and hardware events have clocks that drift a little apart. */
	OLD_SLACK_ONE_IN = 50,
};

struct attr witness_attr(const struct attr *pinned)
{
	return (struct attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.disabled = pinned->disabled,
		.inherit = pinned->inherit,
		.enable_on_exec = pinned->enable_on_exec,
		.exclude_kernel = 1,
	};
}

uint64_t witness_read(int witness)
{
	struct {
		uint64_t value, enabled_ns;
	} reading;

	if (witness < 0 || read(witness, &reading, sizeof(reading)) != sizeof(reading))
		return 0;
	return reading.enabled_ns;
}

bool witness_saw_more(uint64_t witness_ns, uint64_t enabled_ns)
{
	struct utsname here = {};

	if (witness_ns <= enabled_ns)
		return false;
	uname(&here);
	uint64_t one_in = strverscmp(here.release, "6.2") < 0 ? OLD_SLACK_ONE_IN : SLACK_ONE_IN;

	return witness_ns > enabled_ns + enabled_ns / one_in + SLACK_NS;
}
