/* runtime/python/layout.h: which CPython a binary holds, and where its structs have what. */
#pragma once

#include "runtime/python/walk_types.h"
#include "runtime/runtime.h"

#define PYTHON_VERSIONS "CPython 3.9 to 3.15"

struct python_build {
	struct python_layout layout;
	uint64_t runtime; /* the link-time address of _PyRuntime */
};

/* runtime_type.study, for a binary whose layout is a struct python_build. */
MUST_USE struct perch_error *python_study(struct runtime_binary *binary);
