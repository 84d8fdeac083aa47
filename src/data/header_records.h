/* data/header_records.h: the records that stand for a file's header in a stream. */
#pragma once

#include "data/reader.h"

/* Gives @recording what @record, a tool's record, says of events and features. */
MUST_USE struct perch_error *header_record_apply(struct recording *recording,
						 const struct record *record);
/* Names and groups the events from the features that have come. */
MUST_USE struct perch_error *header_name_events(struct recording *recording);
