/* abi/sample_text.h: perf's names for branch types, page sizes and the parts of data_src. */
#pragma once

#include "abi/sample.h"
#include "base/output.h"

/* "COND", "RET"...; "" if it is not known. */
const char *branch_type_text(const struct branch *branch);
/* NULL if it is not known. */
const char *branch_speculation_text(const struct branch *branch);

/* "4K", "2M"; "N/A" for 0. */
void page_size_print(struct output *out, uint64_t bytes);

enum data_source_part {
	DATA_OPERATION,
	DATA_LEVEL,
	DATA_SNOOP,
	DATA_TLB,
	DATA_LOCK,
	DATA_BLOCKED,
	DATA_SOURCE_PART_COUNT
};

/* "LOAD", "L1 hit"... */
void data_source_part_print(struct output *out, uint64_t data_src, enum data_source_part part);
/* "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A" */
void data_source_print(struct output *out, uint64_t data_src);
