#include "runtime/java/blobs.h"

#include "base/search.h"
#include "base/text.h"
#include "unwind/code.h"

enum {
	MOST_HEAPS = 8,
	MOST_HOPS = 2048,
	MOST_PARTS = 1024,
	MOST_COPIES = 4,
	FREE_SEGMENT = 0xff,
	LARGEST_FRAME_WORDS = 1 << 17
};

static const struct {
	const char *prefix;
	enum blob_kind kind;
} kinds[] = {
	{ "nmethod", BLOB_METHOD },
	{ "native nmethod", BLOB_METHOD },
	{ "Interpreter", BLOB_INTERPRETER },
	{ "I2C/C2I adapters", BLOB_ADAPTER },
	{ "vtable chunks", BLOB_DISPATCH },
	{ "InlineCacheBuffer", BLOB_DISPATCH },
	{ "MethodHandles adapters", BLOB_DISPATCH },
	{ "upcall_stub", BLOB_UPCALL },
	{ "jni_fast_Get", BLOB_JNI_GETTER },
};

/* A code heap has a byte for each segment, which leads back towards the first of its block. */
static uint64_t block_in_heap(const struct jvm_layout *layout, uint64_t heap, uint64_t address)
{
	uint64_t memory = heap + jvm_offset(layout, JVM_HEAP_MEMORY);
	uint64_t low = jvm_get(layout, memory, JVM_SPACE_LOW);
	uint64_t map = jvm_get(layout, heap + jvm_offset(layout, JVM_HEAP_SEGMENTS), JVM_SPACE_LOW);
	unsigned shift = jvm_get(layout, heap, JVM_HEAP_SHIFT) % 64;
	uint64_t segment = (address - low) >> shift;

	if (address < low || address >= jvm_get(layout, memory, JVM_SPACE_HIGH))
		return 0;
	for (size_t hops = 0; hops < MOST_HOPS; hops++) {
		uint8_t back = memory_u8(layout->memory, map + segment);

		if (!back)
			return low + (segment << shift);
		if (back == FREE_SEGMENT || back > segment)
			break;
		segment -= back;
	}
	return 0;
}

static uint64_t find_start(const struct jvm_layout *layout, uint64_t address)
{
	uint64_t heaps = jvm_get(layout, 0, JVM_HEAPS), block = 0;
	uint64_t items = jvm_get(layout, heaps, JVM_ARRAY_ITEMS);
	size_t count = MIN(jvm_get(layout, heaps, JVM_ARRAY_COUNT), MOST_HEAPS);

	for (size_t i = 0; !block && i < count; i++)
		block = block_in_heap(layout, memory_u64(layout->memory, items + i * JVM_WORD),
				      address);
	return block ? block + jvm_offset(layout, JVM_BLOCK_SIZE) : 0;
}

/* 0 if it is free. No two compilations have the same id. */
static uint64_t identity_of(const struct jvm_layout *layout, const struct code_blob *blob)
{
	uint64_t start = blob->start;

	if (!jvm_get(layout, start - jvm_offset(layout, JVM_BLOCK_SIZE), JVM_BLOCK_IS_USED))
		return 0;
	return hash_mix(hash_mix(jvm_get(layout, start, JVM_BLOB_NAME),
				 jvm_get(layout, start, JVM_BLOB_SIZE)),
			blob->kind == BLOB_METHOD ? jvm_get(layout, start, JVM_NMETHOD_ID) : 0);
}

static struct span span_between(struct span all, uint64_t from, uint64_t to)
{
	struct cursor c = cursor_at(all, from, false);

	return cursor_span(&c, to - from);
}

/* @whole is the blob. Versions 23 and 25 each moved some of this out of it. */
static struct perch_error *read_nmethod(struct jvm *jvm, struct code_blob *blob, struct span whole)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t start = blob->start, pcs = jvm_get(layout, start, JVM_NMETHOD_PCS);
	uint64_t metadata = jvm_get(layout, start, JVM_NMETHOD_METADATA), scopes;
	struct span apart;

	blob->stubs_start = start + jvm_get(layout, start, JVM_NMETHOD_STUBS);
	blob->stubs_end = start + jvm_get(layout, start, JVM_NMETHOD_HANDLER);
	blob->original_pc = jvm_get(layout, start, JVM_NMETHOD_ORIGINAL_PC);
	if (layout->version < 23) {
		scopes = jvm_get(layout, start, JVM_COMPILED_SCOPES) - start;
		blob->method = jvm_get(layout, start, JVM_COMPILED_METHOD);
		blob->deopt_handlers[0] = jvm_get(layout, start, JVM_COMPILED_DEOPT);
		blob->deopt_handlers[1] = jvm_get(layout, start, JVM_COMPILED_HANDLE_DEOPT);
		blob->metadata = span_between(whole, metadata, scopes);
		blob->scopes = span_between(whole, scopes, pcs);
		blob->pcs = span_between(whole, pcs, jvm_get(layout, start, JVM_NMETHOD_PCS_END));
		return NULL;
	}
	TRY(jvm_copy(jvm, jvm_get(layout, start, JVM_NMETHOD_IMMUTABLE),
		     jvm_get(layout, start, JVM_NMETHOD_IMMUTABLE_SIZE), &apart));
	scopes = jvm_get(layout, start, JVM_NMETHOD_SCOPES);
	blob->method = jvm_get(layout, start, JVM_NMETHOD_METHOD);
	blob->deopt_handlers[0] = start + jvm_get(layout, start, JVM_NMETHOD_DEOPT);
	blob->deopt_handlers[1] = start + jvm_get(layout, start, JVM_NMETHOD_HANDLE_DEOPT);
	blob->pcs = span_between(apart, pcs, scopes);
	blob->scopes = span_between(apart, scopes, apart.size);
	if (layout->version < 25) {
		metadata += jvm_get(layout, start, JVM_BLOB_DATA_OFFSET);
		blob->metadata = span_between(whole, metadata, whole.size);
		return NULL;
	}
	metadata = jvm_get(layout, start, JVM_BLOB_RELOCATION_SIZE);
	return jvm_copy(jvm, jvm_get(layout, start, JVM_BLOB_MUTABLE) + metadata,
			jvm_get(layout, start, JVM_BLOB_MUTABLE_SIZE) - metadata, &blob->metadata);
}

static struct perch_error *read_name(struct jvm *jvm, uint64_t address, const char **name)
{
	char text[JVM_LONGEST_NAME];

	jvm_string(&jvm->layout, address, text);
	for (char *at = text; *at; at++)
		if (*at < ' ' || *at > '~')
			*at = '?';
	*name = NEED(arena_strdup(&jvm->arena, text));
	return NULL;
}

static struct perch_error *add_part(struct jvm *jvm, struct code_blob *blob, uint64_t start,
				    uint64_t end, uint64_t name)
{
	if (start < blob->start || end <= start || end > blob->end)
		return NULL;
	blob->parts = blob->parts ?: NEED(arena_new(&jvm->arena, struct blob_part, MOST_PARTS));
	blob->parts[blob->part_count] = (struct blob_part){ .start = start, .end = end };
	return read_name(jvm, name, &blob->parts[blob->part_count++].name);
}

static struct perch_error *read_codelets(struct jvm *jvm, struct code_blob *blob)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t queue = jvm_get(layout, 0, JVM_INTERPRETER);
	uint64_t at = jvm_get(layout, queue, JVM_QUEUE_BUFFER);
	uint64_t end = at + jvm_get(layout, queue, JVM_QUEUE_END);

	for (size_t i = 0; at < end && i < MOST_PARTS; i++) {
		uint64_t size = jvm_get(layout, at, JVM_CODELET_SIZE);

		TRY(add_part(jvm, blob, at, at + size, jvm_get(layout, at, JVM_CODELET_NAME)));
		at += size;
	}
	return NULL;
}

static int compare_parts(const void *a, const void *b)
{
	uint64_t first = ((const struct blob_part *)a)->start;
	uint64_t second = ((const struct blob_part *)b)->start;

	return (first > second) - (first < second);
}

/* The layout of a StubCodeDesc is not exported, so one counts only if it lies within the blob. */
static struct perch_error *read_stubs(struct jvm *jvm, struct code_blob *blob)
{
	struct {
		uint64_t next, group, name, start, end;
	} stub = { .next = memory_u64(jvm->layout.memory, jvm->layout.stub_list) };

	for (size_t i = 0;
	     i < MOST_PARTS && memory_read(jvm->layout.memory, stub.next, &stub, sizeof(stub)); i++)
		TRY(add_part(jvm, blob, stub.start, stub.end, stub.name));
	if (blob->part_count)
		qsort(blob->parts, blob->part_count, sizeof(*blob->parts), compare_parts);
	return NULL;
}

/* Leaves @blob->code empty unless a blob has code at @address. */
static struct perch_error *read_blob(struct jvm *jvm, uint64_t address, struct code_blob *blob)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t start = blob->start = find_start(layout, address);
	uint64_t words = jvm_get(layout, start, JVM_BLOB_FRAME_WORDS);
	uint64_t code_end = start + jvm_get(layout, start, JVM_BLOB_DATA_OFFSET);
	struct span whole;

	blob->end = start + jvm_get(layout, start, JVM_BLOB_SIZE);
	blob->code_start = layout->version < 23
				   ? jvm_get(layout, start, JVM_BLOB_CODE)
				   : start + jvm_get(layout, start, JVM_BLOB_CODE_OFFSET);
	if (address < blob->code_start || address >= code_end || !identity_of(layout, blob) ||
	    jvm_is_full(jvm))
		return NULL;
	TRY(read_name(jvm, jvm_get(layout, start, JVM_BLOB_NAME), &blob->name));
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_after(blob->name, kinds[i].prefix))
			blob->kind = kinds[i].kind;
	blob->identity = identity_of(layout, blob);
	blob->frame_size = words < LARGEST_FRAME_WORDS ? words * JVM_WORD : 0;
	blob->frame_complete =
		blob->code_start + (int16_t)jvm_get(layout, start, JVM_BLOB_FRAME_COMPLETE);
	blob->copy_time = jvm->round_time;
	TRY(jvm_copy(jvm, start, blob->end - start, &whole));
	if (blob->kind == BLOB_METHOD)
		TRY(read_nmethod(jvm, blob, whole));
	else if (blob->kind == BLOB_INTERPRETER)
		TRY(read_codelets(jvm, blob));
	else if (text_after(blob->name, "StubRoutines") && layout->stub_list)
		TRY(read_stubs(jvm, blob));
	blob->copied_time = runtime_now(jvm->runtime);
	if (!layout->memory->is_gone && *blob->name)
		blob->code = span_between(whole, blob->code_start - start, code_end - start);
	return NULL;
}

/* Copies the blob that is at @address now, in place of the copies that it overlaps. */
static struct perch_error *add_blob(struct jvm *jvm, uint64_t address, struct code_blob **added)
{
	struct code_blob blob = { .arch = jvm->arch };
	const struct lease *replaced = NULL;

	TRY(read_blob(jvm, address, &blob));
	if (!blob.code.size)
		return NULL;

	size_t first = vec_count_leading(old, &jvm->blobs, (*old)->end <= blob.start);
	size_t end = vec_count_leading(old, &jvm->blobs, (*old)->start < blob.end);

	for (size_t i = first; i < end; i++) {
		const struct code_blob *old = jvm->blobs.items[i];

		if (old->identity == blob.identity && old->start == blob.start)
			blob.earlier_copies = old->earlier_copies + 1;
		else if (!replaced || replaced->end < old->lease.end)
			replaced = &old->lease;
	}
	/* Stubs are not freed, so one that takes no place has always been there. */
	blob.lease = blob.kind == BLOB_METHOD || replaced
			     ? lease_new(jvm, PURGE_CODE, replaced)
			     : (struct lease){ .end = jvm->round_time };
	*added = NEED(arena_copy(&jvm->arena, &blob, sizeof(blob)));
	TRY(vec_reserve(&jvm->blobs, jvm->blobs.count + 1));
	memmove(jvm->blobs.items + first + 1, jvm->blobs.items + end,
		(jvm->blobs.count - end) * sizeof(struct code_blob *));
	jvm->blobs.items[first] = *added;
	jvm->blobs.count += first + 1 - end;
	return NULL;
}

/* Stubs are added to their blob one by one, so an early copy may lack some. */
static bool lacks_stub(const struct jvm *jvm, const struct code_blob *blob, uint64_t address)
{
	return blob->part_count && blob->copy_time < jvm->sample_time &&
	       blob->earlier_copies < MOST_COPIES && !blob_part_at(blob, address);
}

struct perch_error *blob_at(struct jvm *jvm, uint64_t address, const struct code_blob **found)
{
	size_t index = vec_count_leading(blob, &jvm->blobs, (*blob)->end <= address);
	struct code_blob *blob = index < jvm->blobs.count ? jvm->blobs.items[index] : NULL;
	uint64_t time = jvm->sample_time;

	*found = NULL;
	if (!jvm_has_code_at(jvm, address))
		return NULL;
	if (blob && blob->start > address)
		blob = NULL;
	if (blob && blob->lease.end < time && identity_of(&jvm->layout, blob) == blob->identity)
		blob->lease.end = jvm->round_time;
	if (!blob || blob->lease.end < time || lacks_stub(jvm, blob, address))
		TRY(add_blob(jvm, address, &blob));
	if (blob && address - blob->code_start < blob->code.size &&
	    lease_holds(jvm, blob->lease, blob->kind == BLOB_METHOD ? time : 0))
		*found = blob;
	return NULL;
}

const struct blob_part *blob_part_at(const struct code_blob *blob, uint64_t address)
{
	size_t count = count_leading(i, blob->part_count, blob->parts[i].start <= address);

	return count && address < blob->parts[count - 1].end ? &blob->parts[count - 1] : NULL;
}

bool blob_follows_call(const struct code_blob *blob, uint64_t pc)
{
	const struct arch *arch = blob->arch;
	struct machine_code code = { .bytes = blob->code };

	for (const uint8_t *size = arch->call_sizes; *size; size++) {
		struct shape shape = shape_at(arch, &code, pc - blob->code_start - *size);

		if (shape.flow == FLOW_CALL && shape.size == *size)
			return true;
	}
	return false;
}
