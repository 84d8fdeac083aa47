#include "output/flame/paints.h"

const struct flame_paint flame_paints[PAINTS] = {
	[FLAME_ROOT] = { "root", NULL, { 220, 10, 84 }, { 220, 10, 28 } },
	[FLAME_THREAD] = { "thread", NULL, { 220, 14, 78 }, { 220, 14, 34 } },
	[FLAME_USER] = { "user", "user", { 20, 92, 70 }, { 18, 66, 40 } },
	[FLAME_INLINED] = { "inlined", "inlined", { 46, 88, 70 }, { 43, 72, 31 } },
	[FLAME_KERNEL] = { "kernel", "kernel", { 268, 62, 79 }, { 266, 40, 48 } },
	[FLAME_JIT] = { "jit", "JIT", { 130, 45, 66 }, { 140, 42, 32 } },
	[FLAME_PYTHON] = { "python", "Python", { 166, 62, 58 }, { 170, 80, 22 } },
	[FLAME_JAVA] = { "java", "Java", { 232, 88, 76 }, { 230, 62, 50 } },
	[FLAME_JAVASCRIPT] = { "javascript", "JavaScript", { 74, 66, 56 }, { 80, 80, 22 } },
	[FLAME_GO] = { "go", "Go", { 186, 84, 60 }, { 192, 90, 25 } },
	[FLAME_UNKNOWN] = { "unknown", "no name", { 30, 14, 72 }, { 30, 9, 37 } },
	[FLAME_CUT] = { "cut", "cut stack", { 350, 90, 72 }, { 348, 66, 45 } },
	[FLAME_MERGED] = { "merged", "merged", { 180, 16, 76 }, { 180, 16, 30 } },
	[PAINT_OFF_CPU] = { "offCpu", "off CPU", { 205, 76, 71 }, { 207, 60, 39 } },
	[PAINT_MORE] = { "more", "more", { 4, 86, 66 }, { 4, 70, 46 } },
	[PAINT_LESS] = { "less", "less", { 212, 84, 66 }, { 212, 72, 45 } },
	[PAINT_SAME] = { "same", "within noise", { 220, 8, 86 }, { 220, 8, 26 } },
	[PAINT_MATCH] = { "match", NULL, { 312, 88, 70 }, { 312, 68, 46 } },
};

struct flame_colour flame_shade_of(const struct flame_function *function)
{
	uint64_t hash = hash_bytes(function->name, strlen(function->name));

	return (struct flame_colour){ .hue = (int)(hash % 7) - 3,
				      .saturation = 0,
				      .lightness = (int)(hash / 7 % 9) - 4 };
}
