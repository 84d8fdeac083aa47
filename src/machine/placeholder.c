/* machine/placeholder.c: the name of time that could not be sampled, and the reasons for it. */
#include "machine/placeholder.h"

static const struct symbol symbol = { .name = PLACEHOLDER_NAME,
				      .start = PLACEHOLDER_ADDRESS,
				      .size = UNSAMPLED_CAUSES };

void placeholder_name(struct frame *frame)
{
	frame->symbol = &symbol;
	frame->is_named = frame->is_located = true;
}

void placeholder_name_kernel_time(struct frame *frame)
{
	static const struct symbol kernel_time = { .name = "[in kernel]",
						   .start = KERNEL_TIME_ADDRESS,
						   .size = 1 };

	*frame = (struct frame){ .symbol = &kernel_time,
				 .offset = KERNEL_TIME_ADDRESS,
				 .cpumode = PERF_RECORD_MISC_KERNEL,
				 .is_named = true,
				 .is_located = true };
}

const char *unsampled_explanation(uint64_t cause)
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

	return cause < UNSAMPLED_CAUSES ? explanations[cause] : "it could not be sampled";
}

const char *placeholder_explanation(const struct frame *frame)
{
	return frame->symbol == &symbol ? unsampled_explanation(frame->offset - PLACEHOLDER_ADDRESS)
					: NULL;
}

void omission_store(enum omission omission, struct record *record)
{
	record->type = PERF_RECORD_COMM;
	record->misc = 0;
	record->sample.pid = PLACEHOLDER_PID;
	record->sample.tid = OMISSION_FIRST_TID - (int32_t)omission;
	record->comm = (typeof(record->comm)){ .pid = PLACEHOLDER_PID,
					       .tid = record->sample.tid,
					       .name = "[omitted]" };
}

enum omission omission_of(const struct record *record)
{
	if (record->type != PERF_RECORD_COMM || record->comm.pid != PLACEHOLDER_PID)
		return OMISSIONS;
	return MIN((uint32_t)OMISSION_FIRST_TID - (uint32_t)record->comm.tid, (uint32_t)OMISSIONS);
}

const char *omission_explanation(enum omission omission)
{
	static const char *const explanations[OMISSIONS] = {
		[OMISSION_LET_GO] = "the kernel stopped sampling a process that ran a setuid or "
				    "unreadable program; record with -a, as root",
		[OMISSION_UNKNOWN_MODE] =
			"short processes ran, and what they did in user space is in no sample and "
			"cannot be told from their time in the kernel; record the kernel too, as "
			"root",
		[OMISSION_PLACEHOLDERS] =
			"the recording was cut by task, and its unsampled time shared out evenly "
			"among the tasks that ended; read the whole recording",
	};

	return explanations[omission];
}
