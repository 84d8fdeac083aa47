#include "runtime/node/layout.h"

#include "elf/exports.h"

#define INTERNAL(name) "_ZN2v88internal" name
#define USE_PERF_PROF "run node with --perf-prof, which leaves files in the current folder"

/* Each was checked on a real build. A major version of Node stays with one release of V8. */
static const struct v8_release releases[] = {
	{ 20, 11, 3, 16, 24, 48, 56, 32, 3, 198, 1 }, { 22, 12, 4, 8, 16, 48, 52, 24, 3, 203, 1 },
	{ 24, 13, 6, 8, 16, 52, 56, 24, 3, 208, 1 },  { 25, 14, 1, 8, 16, 52, 56, 24, 3, 212, 2 },
	{ 26, 14, 6, 8, 16, 52, 56, 24, 4, 212, 2 },
};

/* A zero may be in .bss, which has no bytes in the file. */
static uint32_t number_at(const struct elf_file *file, uint64_t address)
{
	struct cursor c = cursor_at(elf_file_bytes_at(file, address, sizeof(uint32_t)), 0, false);

	return cursor_u32(&c);
}

/* Takes the first of @names that is exported. They end with NULL. */
static struct perch_error *read_constant(struct elf_file *file, const char *const *names,
					 int32_t *value, bool *has_all)
{
	uint64_t address = 0;
	char name[128];

	for (; *names && !address; names++) {
		snprintf(name, sizeof(name), "v8dbg_%s", *names);
		TRY(elf_export(file, name, &address));
	}
	*value = (int32_t)number_at(file, address);
	*has_all &= address != 0;
	return NULL;
}

static struct perch_error *read_constants(struct elf_file *file, struct v8_layout *layout,
					  bool *has_all)
{
	static const struct {
		size_t offset;
		const char *names[4];
	} constants[] = {
#define ROW(field, ...) { offsetof(struct v8_layout, field), { __VA_ARGS__ } },
		V8_CONSTANTS(ROW)
	};

	*has_all = true;
	for (size_t i = 0; i < COUNT_OF(constants); i++)
		TRY(read_constant(file, constants[i].names,
				  (int32_t *)((char *)layout + constants[i].offset), has_all));
	return NULL;
}

/* A stripped binary lacks @name, but may export a @getter, whose code refers to it at once. */
static struct perch_error *find_private(struct elf_file *file, const char *name, const char *getter,
					uint64_t *address)
{
	enum {
		MOV_TO_EAX = 0xb8,
		FIRST_INSTRUCTIONS = 4
	};
	uint64_t at;

	TRY(elf_definition(file, name, address));
	TRY(elf_export(file, getter, &at));
	for (int i = 0; i < FIRST_INSTRUCTIONS && !*address && at && file->machine == EM_X86_64;
	     i++) {
		struct span code = elf_file_bytes_at(file, at, ARCH_LONGEST_INSTRUCTION);
		struct shape shape = arch_x86_64.shape(code);

		if (shape.flow != FLOW_NEXT)
			break;
		if (shape.reference == REFERS_TO_DATA)
			*address = at + shape.distance;
		else if (code.data[0] == MOV_TO_EAX)
			*address = number_at(file, at + 1);
		at += shape.size;
	}
	return NULL;
}

static struct perch_error *find_tables(struct elf_file *file, struct v8_layout *layout)
{
	uint64_t code, size, sizes;

	TRY(find_private(file, "v8_Default_embedded_blob_code_",
			 INTERNAL("23DefaultEmbeddedBlobCodeEv"), &code));
	TRY(find_private(file, "v8_Default_embedded_blob_code_size_",
			 INTERNAL("27DefaultEmbeddedBlobCodeSizeEv"), &size));
	if (code && size && elf_file_offset_of(file, code, &layout->builtins_offset))
		layout->builtins = elf_file_bytes_at(file, code, number_at(file, size));
	TRY(elf_definition(file, INTERNAL("11interpreter9Bytecodes14kBytecodeSizesE"), &sizes));
	if (sizes)
		layout->bytecode_sizes =
			elf_file_bytes_at(file, sizes, 3ULL * layout->release.bytecode_count);
	return NULL;
}

struct perch_error *v8_study(struct runtime_binary *binary)
{
	struct v8_layout *layout = binary->layout;
	struct elf_file *file = binary->file;
	uint64_t major, minor;
	bool has_all;

	TRY(elf_definition(file, INTERNAL("7Version6major_E"), &major));
	TRY(elf_definition(file, INTERNAL("7Version6minor_E"), &minor));
	if (major && minor) {
		major = number_at(file, major);
		minor = number_at(file, minor);
		binary->version = NEED(arena_printf(&binary->arena, "Node with V8 %u.%u",
						    (unsigned)major, (unsigned)minor));
	}
	for (size_t i = 0; i < COUNT_OF(releases); i++)
		if (releases[i].major == major && releases[i].minor == minor)
			layout->release = releases[i];
	if (!layout->release.node) {
		binary->why_not = "perch knows " NODE_VERSIONS "; " USE_PERF_PROF;
		return NULL;
	}
	binary->version = NEED(arena_printf(&binary->arena, "Node %u", layout->release.node));
	layout->arch = arch_from_elf(file->machine);
	layout->registers = file->machine == EM_X86_64 ? (struct v8_registers){ 13, 5, 12, 9 }
						       : (struct v8_registers){ 26, 1, 20, 19 };
	TRY(read_constants(file, layout, &has_all));
	TRY(find_tables(file, layout));
	if (!has_all || layout->tagged_size != V8_WORD)
		binary->why_not =
			"it is built in a way that changes or hides V8's objects; " USE_PERF_PROF;
	else if (!layout->builtins.size)
		binary->why_not = "it is stripped of the symbols of V8's builtins; " USE_PERF_PROF;
	return NULL;
}
