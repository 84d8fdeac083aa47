/* profile/placeholder.c: the name of time that could not be sampled, and the reasons for it. */
#include "profile/placeholder.h"

static const struct symbol symbol = { .name = PLACEHOLDER_NAME,
				      .start = PLACEHOLDER_ADDRESS,
				      .size = UNSAMPLED_CAUSES };

void placeholder_name(struct frame *frame)
{
	frame->symbol = &symbol;
	frame->is_named = frame->is_located = true;
}

const char *placeholder_explanation(const struct frame *frame)
{
	static const char *const explanations[UNSAMPLED_CAUSES] = {
		[UNSAMPLED_SHORT_TASKS] = "many threads or processes ended, and none is sampled "
					  "after its last whole period; record with -a, as root",
		[UNSAMPLED_THROTTLED] = "the kernel throttled sampling; record with a lower -F",
		[UNSAMPLED_LET_GO] = "the kernel lets go of a process that runs a setuid or "
				     "unreadable program; record with -a, as root",
		[UNSAMPLED_UNCOUNTED] = "a task's events are off for part of each context switch, "
					"and of its exit; record with -a, as root",
	};
	uint64_t cause = frame->offset - PLACEHOLDER_ADDRESS;

	if (frame->symbol != &symbol)
		return NULL;
	return cause < UNSAMPLED_CAUSES ? explanations[cause] : "it could not be sampled";
}
