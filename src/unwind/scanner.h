/* unwind/scanner.h: the scanners behind scan_row(), one for each architecture, and their guard. */
#pragma once

#include "unwind/scan.h"

typedef bool row_scanner(const struct machine_code *code, uint64_t offset, bool is_caller,
			 struct cfi_row *row);
row_scanner x86_scan_row, arm64_scan_row;

enum {
	MOST_JUMPS = 512,
	MOST_INSTRUCTIONS = 8192
};

/* Where a scan has been, over all its paths. */
struct visits {
	uint64_t jumps[MOST_JUMPS];
	size_t jump_count, instruction_count;
};

/* False if the scan has come round to this instruction again, or has gone on for too long. */
static inline bool visits_add(struct visits *visits, uint64_t offset, enum flow flow)
{
	if (!flow_is_jump(flow))
		return ++visits->instruction_count < MOST_INSTRUCTIONS;
	for (size_t i = 0; i < visits->jump_count; i++)
		if (visits->jumps[i] == offset)
			return false;
	if (visits->jump_count == MOST_JUMPS)
		return false;
	visits->jumps[visits->jump_count++] = offset;
	return true;
}
