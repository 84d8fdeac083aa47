/* abi/tool_record.h: the byte order of the records that tools make up. */
#pragma once

#include "abi/record.h"

enum event_update { /* what an EVENT_UPDATE carries after this number and the event's id */
	EVENT_UPDATE_UNIT,
	EVENT_UPDATE_SCALE,
	EVENT_UPDATE_NAME,
	EVENT_UPDATE_CPUS,
};

/*
 * Appends one whole record, which is in the host's order unless @swap, in the order of @out. False
 * if its layout is unknown: then only its header is converted. What a FEATURE holds after its
 * number, and any payload, is left as it is.
 */
bool tool_record_convert(struct span record, bool swap, struct bytes *out);
/* The same, taking the layout to be unknown. */
void record_convert_header(struct span record, bool swap, struct bytes *out);
/* How many bytes follow this whole record, outside its size. */
uint64_t tool_record_payload_size(struct span record, bool swap);
