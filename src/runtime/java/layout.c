/* runtime/java/layout.c: C++ constructors fill the tables, so they are read from the process. */
#include "runtime/java/layout.h"

#include "base/text.h"
#include "elf/exports.h"

enum {
	OLDEST_VERSION = 17,
	NEWEST_VERSION = 25,
	MOST_ROWS = 4096
};

enum {
	FIELD_STRIDE,
	FIELD_TYPE,
	FIELD_NAME,
	FIELD_C_TYPE,
	FIELD_IS_STATIC,
	FIELD_OFFSET,
	FIELD_ADDRESS,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE,
	COLUMNS
};

static const char *const column_symbols[COLUMNS] = {
	[FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[FIELD_C_TYPE] = "gHotSpotVMStructEntryTypeStringOffset",
	[FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

_Static_assert(COUNT_OF(((struct jvm_build *)0)->columns) == COLUMNS, "one for each symbol");

static const struct {
	const char *type, *name;
	uint8_t first_version, last_version;
} wanted[] = {
#define FIELD_ROW(name, ...) { __VA_ARGS__ },
	JVM_FIELDS(FIELD_ROW)
};

struct perch_error *jvm_study(struct runtime_binary *binary)
{
	struct jvm_build *build = binary->layout;

	TRY(elf_export(binary->file, "gHotSpotVMStructs", &build->fields));
	TRY(elf_export(binary->file, "gHotSpotVMTypes", &build->types));
	for (size_t i = 0; i < COLUMNS; i++) {
		TRY(elf_export(binary->file, column_symbols[i], &build->columns[i]));
		if (!build->columns[i] || !build->types)
			binary->why_not = "it does not export its layout as HotSpot 17 to 25 do";
	}
	return elf_definition(binary->file, "_ZN12StubCodeDesc5_listE", &build->stub_list);
}

const char *jvm_string(const struct jvm_layout *layout, uint64_t address,
		       char text[JVM_LONGEST_NAME])
{
	size_t size = JVM_LONGEST_NAME - 1;
	size_t in_page = MIN(size, CACHED_PAGE_SIZE - address % CACHED_PAGE_SIZE);

	text[size] = '\0';
	memory_read(layout->memory, address, text, in_page);
	if (!memchr(text, '\0', in_page))
		memory_read(layout->memory, address + in_page, text + in_page, size - in_page);
	return text;
}

static const char *string_at(const struct jvm_layout *layout, uint64_t pointer,
			     char text[JVM_LONGEST_NAME])
{
	return jvm_string(layout, memory_u64(layout->memory, pointer), text);
}

/* Fields have narrowed from one version to the next. */
static uint8_t size_of(const char *c_type)
{
	if (text_equals(c_type, "bool"))
		return 1;
	if (text_equals(c_type, "u2") || strstr(c_type, "int16_t") || strstr(c_type, "short"))
		return 2;
	return strchr(c_type, '*') || text_equals(c_type, "address") || !*c_type ? JVM_WORD : 4;
}

static void keep(struct jvm_layout *layout, const char *type, const char *name, uint64_t at,
		 uint8_t size)
{
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (text_equals(wanted[i].type, type) && text_equals(wanted[i].name, name)) {
			layout->fields[i].at = at;
			layout->fields[i].size = size;
		}
}

static void read_tables(struct jvm_layout *layout, const struct runtime *runtime)
{
	const struct jvm_build *build = runtime->binary->layout;
	struct target_memory *memory = layout->memory;
	char type[JVM_LONGEST_NAME], name[JVM_LONGEST_NAME], c_type[JVM_LONGEST_NAME];
	uint64_t column[COLUMNS], row = memory_u64(memory, runtime->bias + build->fields);

	for (size_t i = 0; i < COLUMNS; i++)
		column[i] = memory_u64(memory, runtime->bias + build->columns[i]);
	for (size_t i = 0; i < MOST_ROWS && *string_at(layout, row + column[FIELD_TYPE], type);
	     i++, row += column[FIELD_STRIDE]) {
		bool is_static = memory_u32(memory, row + column[FIELD_IS_STATIC]);

		keep(layout, type, string_at(layout, row + column[FIELD_NAME], name),
		     memory_u64(memory, row + column[is_static ? FIELD_ADDRESS : FIELD_OFFSET]),
		     size_of(string_at(layout, row + column[FIELD_C_TYPE], c_type)));
	}
	row = memory_u64(memory, runtime->bias + build->types);
	for (size_t i = 0; i < MOST_ROWS && *string_at(layout, row + column[TYPE_NAME], type);
	     i++, row += column[TYPE_STRIDE])
		keep(layout, type, "", memory_u64(memory, row + column[TYPE_SIZE]), 1);
}

static void read_flags(struct jvm_layout *layout)
{
	uint64_t flag = jvm_get(layout, 0, JVM_FLAGS);
	char name[JVM_LONGEST_NAME];

	for (size_t left = MIN(jvm_get(layout, 0, JVM_FLAG_COUNT), MOST_ROWS); left--;
	     flag += jvm_offset(layout, JVM_FLAG_SIZE)) {
		bool *is_on = NULL;

		jvm_string(layout, jvm_get(layout, flag, JVM_FLAG_NAME), name);
		if (text_equals(name, "PreserveFramePointer"))
			is_on = &layout->keeps_frame_pointer;
		else if (text_equals(name, "DebugNonSafepoints"))
			is_on = &layout->describes_every_pc;
		else if (text_equals(name, "UseShenandoahGC"))
			is_on = &layout->uses_shenandoah;
		if (is_on)
			*is_on = memory_u8(layout->memory, jvm_get(layout, flag, JVM_FLAG_VALUE));
	}
}

/* A collector frees code in its full collections and concurrent cycles, but not in young ones. */
static void find_counters(struct jvm_layout *layout)
{
	uint64_t all = jvm_get(layout, 0, JVM_COUNTERS);
	uint64_t counter = all + jvm_get(layout, all, JVM_COUNTERS_FIRST);
	uint64_t *code = layout->purge_counters[PURGE_CODE];
	size_t code_count = 0;
	char name[JVM_LONGEST_NAME];

	for (size_t left = MIN(jvm_get(layout, all, JVM_COUNTERS_COUNT), MOST_ROWS); left--;
	     counter += jvm_get(layout, counter, JVM_COUNTER_SIZE)) {
		uint64_t value = counter + jvm_get(layout, counter, JVM_COUNTER_VALUE);
		const char *collector = text_after(
			jvm_string(layout, counter + jvm_get(layout, counter, JVM_COUNTER_NAME),
				   name),
			"sun.gc.collector.");

		if (text_equals(name, "java.cls.unloadedClasses"))
			layout->purge_counters[PURGE_CLASSES][0] = value;
		else if (collector && text_ends_with(collector, ".invocations") &&
			 (*collector != '0' || layout->uses_shenandoah) &&
			 code_count + 1 < COUNT_OF(layout->purge_counters[PURGE_CODE]))
			code[code_count++] = value;
	}
}

/* Sets *@why unless perch knows this layout. */
static struct perch_error *check(const struct jvm_layout *layout, struct arena *arena,
				 const char **why)
{
	*why = NULL;
	if (layout->version < OLDEST_VERSION || layout->version > NEWEST_VERSION)
		*why = "perch knows HotSpot 17 to 25";
	for (size_t i = 0; !*why && i < COUNT_OF(wanted); i++)
		if (!layout->fields[i].size && wanted[i].first_version <= layout->version &&
		    layout->version <= wanted[i].last_version)
			*why = NEED(arena_printf(arena, "its layout is unknown, as it lacks %s::%s",
						 wanted[i].type, wanted[i].name));
	return NULL;
}

/* The tables may be half filled until the JVM has a code cache. Then they are read again. */
static struct perch_error *read_fields(struct jvm_layout *layout, struct runtime *runtime)
{
	struct runtime_binary *binary = runtime->binary;
	struct jvm_build *build = binary->layout;
	const char *why;

	if (!jvm_get(layout, 0, JVM_VERSION) || !jvm_offset(layout, JVM_CODE_HIGH))
		read_tables(layout, runtime);
	layout->version = jvm_get(layout, 0, JVM_VERSION);
	if (!layout->version ||
	    (layout->fields[JVM_CODE_HIGH].size && !jvm_get(layout, 0, JVM_CODE_HIGH)))
		return NULL;
	read_tables(layout, runtime);
	if (runtime->memory.is_gone)
		return NULL;
	if (binary->version == binary->type->name)
		binary->version = NEED(arena_printf(&binary->arena, "HotSpot %u", layout->version));
	TRY(check(layout, &binary->arena, &why));
	if (!why) {
		read_flags(layout);
		layout->stub_list = build->stub_list ? runtime->bias + build->stub_list : 0;
		layout->code_low = jvm_get(layout, 0, JVM_CODE_LOW);
		layout->code_high = jvm_get(layout, 0, JVM_CODE_HIGH);
		return NULL;
	}
	if (!build->has_warned)
		note(runtime->host->notes, NOTE_WARNING, "%s (%s) will have only native frames: %s",
		     binary->version, binary->dso->key.path, why);
	layout->is_final = build->has_warned = true;
	return NULL;
}

struct perch_error *jvm_layout_read(struct jvm_layout *layout, struct runtime *runtime)
{
	layout->memory = &runtime->memory;
	if (!layout->code_high)
		TRY(read_fields(layout, runtime));
	/* The JVM makes its interpreter after these, and before it runs any Java. */
	if (layout->code_high && jvm_get(layout, 0, JVM_INTERPRETER)) {
		memory_read_now(layout->memory, jvm_offset(layout, JVM_CALL_STUB_RETURN),
				&layout->call_stub_return, sizeof(layout->call_stub_return));
		find_counters(layout);
		layout->is_final = true;
	}
	return NULL;
}
