/* data/header_records.h: reads the records that stand for a file's header in pipe mode. */
#pragma once

#include "data/reader.h"

/* Adds to @recording any event, name or feature that the tool record @record carries. */
MUST_USE struct perch_error *header_record_apply(struct recording *recording,
						 const struct record *record);
/* Names and groups the events from the features that have been read so far. */
MUST_USE struct perch_error *header_name_events(struct recording *recording);
