/* abi/tool_record.h: byte-swapping of tool records: those that perf writes, not the kernel. */
#pragma once

#include "abi/record.h"

/* The first word of an EVENT_UPDATE. The event's id follows, and then the value. */
enum event_update {
	EVENT_UPDATE_UNIT,
	EVENT_UPDATE_SCALE,
	EVENT_UPDATE_NAME,
	EVENT_UPDATE_CPUS,
};

/*
 * Appends @record to @out, in the byte order of @out. @swap says that @record is not in the host's
 * order. False if its layout is unknown: then only its header is converted. The section inside a
 * FEATURE record, and any payload, are left as they are.
 */
bool tool_record_convert(struct span record, bool swap, struct bytes *out);
/* The same, but converts only the header. */
void record_convert_header(struct span record, bool swap, struct bytes *out);
/*
 * The bytes of payload that follow a TRACING_DATA or AUXTRACE @record, which the size in its header
 * leaves out. 0 for other records.
 */
uint64_t tool_record_payload_size(struct span record, bool swap);
