/* output/export/firefox_columns.h: prints one thread's tables, for firefox.c. */
#pragma once

#include "output/export/firefox_tables.h"
#include "output/export/pieces.h"
#include "output/json.h"

/* Adds them, from "samples" to "stringArray", to the thread's open object. */
void firefox_put_tables(struct json *json, struct pieces *pieces,
			const struct firefox_tables *tables);
/* With six decimals, so that no nanosecond is lost. */
void firefox_put_milliseconds(struct json *json, const char *key, uint64_t ns);
