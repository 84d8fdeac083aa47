#include "runtime/python/layout.h"

#include "elf/exports.h"

enum {
	OLDEST = 9,
	FIRST_WITH_OFFSETS = 13, /* _PyRuntime then opens with a list of them, for debuggers */
	NEWEST = 15,
	FINAL_RELEASE = 0xc0 /* in PY_VERSION_HEX, from the first candidate on */
};

/*
 * X(field, 3.9, 3.10, 3.11, 3.12, 3.13, 3.14, 3.15). From 3.13 the number is where that list has
 * the offset, which then holds for free-threaded and debug builds too.
 */
#define OFFSETS(X) \
	X(interpreters, 32, 32, 40, 40, 40, 40, 40) \
	X(interpreter_next, 0, 0, 0, 0, 64, 64, 64) \
	X(threads, 8, 8, 16, 72, 72, 72, 72) \
	X(thread_next, 8, 8, 8, 8, 168, 192, 192) \
	X(thread_id, 176, 176, 152, 136, 192, 216, 240) \
	X(thread_frame, 24, 24, 0, 0, 184, 208, 208) \
	X(thread_cframe, 0, 48, 56, 56, 0, 0, 0) \
	X(cframe_frame, 0, 0, 8, 0, 0, 0, 0) \
	X(cframe_previous, 0, 8, 16, 8, 0, 0, 0) \
	X(frame_previous, 24, 24, 48, 8, 232, 256, 320) \
	X(frame_code, 32, 32, 32, 0, 240, 264, 328) \
	X(frame_instruction, 104, 96, 56, 56, 248, 272, 336) \
	X(frame_flag, 0, 0, 68, 70, 264, 288, 352) \
	X(frame_copy, 0, 0, 0, 0, 0, 304, 368) \
	X(code_name, 112, 112, 128, 128, 296, 336, 400) \
	X(code_file, 104, 104, 112, 112, 280, 320, 384) \
	X(code_first_line, 40, 40, 72, 68, 312, 352, 416) \
	X(code_lines, 120, 120, 136, 136, 304, 344, 408) \
	X(code_bytecode, 48, 48, 184, 192, 344, 384, 448) \
	X(code_copies, 0, 0, 0, 0, 0, 392, 456) \
	X(object_type, 8, 8, 8, 8, 360, 408, 472) \
	X(object_size, 16, 16, 16, 16, 520, 600, 696) \
	X(type_name, 24, 24, 24, 24, 376, 424, 488) \
	X(bytes_head, 32, 32, 32, 32, 528, 608, 704) \
	X(string_length, 16, 16, 16, 16, 552, 632, 728) \
	X(ascii_head, 48, 48, 48, 40, 560, 640, 736)

static uint64_t word_at(const struct elf_file *file, uint64_t address)
{
	struct cursor c = cursor_at(elf_file_bytes_at(file, address, sizeof(uint64_t)), 0, false);

	return cursor_u64(&c);
}

/* Older versions have no number, but each added to the API. 0 if it is older still. */
static struct perch_error *find_version(struct elf_file *file, uint32_t *version)
{
	uint64_t number, since_10, since_9;

	TRY(elf_definition(file, "PyCMethod_New", &since_9));
	TRY(elf_definition(file, "Py_NewRef", &since_10));
	TRY(elf_definition(file, "Py_Version", &number));
	*version = since_9 ? 3 << 24 | (since_10 ? 10 : 9) << 16 | FINAL_RELEASE : 0;
	if (number)
		*version = word_at(file, number);
	return NULL;
}

/* False if one does not fit its field. */
static bool fill_offsets(struct python_build *build, const struct elf_file *file)
{
	struct python_layout *layout = &build->layout;
	bool fits = true;

#define FILL(field, ...) \
	{ \
		uint64_t offset = (const uint16_t[]){ __VA_ARGS__ }[layout->minor - OLDEST]; \
\
		if (offset && layout->minor >= FIRST_WITH_OFFSETS) \
			offset = word_at(file, build->runtime + offset); \
		fits &= (layout->field = offset) == offset; \
	}
	OFFSETS(FILL)

	bool is_free_threaded =
		layout->minor >= FIRST_WITH_OFFSETS && word_at(file, build->runtime + 16);

	layout->code_version = layout->code_first_line + 24;
	layout->kind_shift = is_free_threaded && layout->minor >= 14 ? 8 : 2;
	layout->compact_head = layout->ascii_head + (layout->minor < 12 ? 24 : 16);
	layout->frame_size = MAX(MAX(layout->frame_instruction + 8, layout->frame_flag + 1),
				 layout->frame_copy + 4);
	layout->code_size = MAX(layout->code_lines + 8, layout->code_bytecode);
	layout->glibc_tid = file->machine == EM_X86_64 ? 720 : 208;
	layout->musl_tid = file->machine == EM_X86_64 ? 48 : 32;
	return fits;
}

struct perch_error *python_study(struct runtime_binary *binary)
{
	struct python_build *build = binary->layout;
	uint64_t traces_references, cookie;
	uint32_t version;

	TRY(find_version(binary->file, &version));
	TRY(elf_definition(binary->file, "_PyRuntime", &build->runtime));
	TRY(elf_export(binary->file, "_Py_ForgetReference", &traces_references));
	build->layout.minor = version >> 16;
	memcpy(&cookie, "xdebugpy", sizeof(cookie));
	if (version)
		binary->version = NEED(arena_printf(&binary->arena, "CPython %u.%u", version >> 24,
						    build->layout.minor));
	if (version >> 24 != 3 || build->layout.minor < OLDEST || build->layout.minor > NEWEST)
		binary->why_not = "perch knows " PYTHON_VERSIONS;
	else if ((version & 0xff) < FINAL_RELEASE)
		binary->why_not =
			"it is an alpha or beta, whose structs may differ from the release's";
	else if (!build->runtime || !fill_offsets(build, binary->file) ||
		 (build->layout.minor < FIRST_WITH_OFFSETS
			  ? traces_references
			  : word_at(binary->file, build->runtime) != cookie))
		binary->why_not = "it is built in a way that changes or hides its structs";
	return NULL;
}
