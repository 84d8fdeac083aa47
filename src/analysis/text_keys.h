/* analysis/text_keys.h: the sort keys whose values are the words that script prints. */
#pragma once

#include "analysis/keys.h"
#include "base/output.h"

/* Ends with {}. The scope's context is a struct payloads. */
extern const struct key text_keys[];

/* For a key whose value is any text: read() gives its number, and identify() takes it back. */
MUST_USE struct perch_error *text_key_number(struct key_scope *scope, struct output *text,
					     uint64_t *number);
MUST_USE struct perch_error *text_key_identify(struct key_scope *scope,
					       const struct key_subject *subject,
					       struct key_identity *identity);
