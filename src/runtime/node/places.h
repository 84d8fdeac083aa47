/* runtime/node/places.h: the functions and lines at one place in V8's bytecode or machine code. */
#pragma once

#include "runtime/node/code.h"

struct v8_place {
	bool hides_callees; /* it may be in inlined functions that are not listed */
	uint32_t count;
	struct v8_call {
		const struct v8_function *function; /* NULL if it could not be read */
		uint32_t line;
	} calls[]; /* the innermost first: all but the last were inlined */
};

/* Each *@place lasts as long as what is in @codes. @offset may be wild. */
MUST_USE struct perch_error *v8_interpreted_place(struct v8_codes *codes,
						  const struct v8_bytecode *bytecode,
						  uint64_t offset, const struct v8_place **place);
/* @bytecode is NULL unless @code is baseline code. @is_return says that a call ends at @pc. */
MUST_USE struct perch_error *v8_compiled_place(struct v8_codes *codes, const struct v8_code *code,
					       const struct v8_bytecode *bytecode, uint64_t pc,
					       bool is_return, const struct v8_place **place);
