/* output/flame/labels.h: what is left of a function's name in a box that is too narrow for it. */
#pragma once

#include "analysis/flame/graph.h"

enum {
	FLAME_LABEL_SIZE = 256
};

/*
 * The name, or a shorter text in @label, which may still need more than @room characters. From
 * "py::Job.run:/app/jobs.py" go the prefix and the folder, then the file, then the outer scopes.
 * The page's graph.js does the same.
 */
const char *flame_label(const struct flame_function *function, size_t room,
			char label[FLAME_LABEL_SIZE]);
