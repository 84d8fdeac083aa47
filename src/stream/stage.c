#include "stream/stage.h"

#include <inttypes.h>

struct perch_error *stage_feed_each(struct stage *stage, struct batch batch)
{
	batch_for_each(record, batch)
		TRY(stage->type->take(stage, record));
	return NULL;
}

struct perch_error *stage_pass_changed(struct stage *stage, struct record *record)
{
	stage->scratch.size = 0;
	record_emit(&stage->scratch, &record->event->attr, record);
	if (stage->scratch.size > RECORD_MAX_SIZE)
		return error_new(NULL,
				 "the record at byte %" PRIu64 " would pass the limit of %d bytes",
				 record->offset, RECORD_MAX_SIZE);
	TRY(bytes_check(&stage->scratch));
	record->bytes = bytes_span(&stage->scratch);
	return stage_pass_one(stage, record);
}
