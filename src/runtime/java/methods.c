#include "runtime/java/methods.h"

#include "base/text.h"

enum {
	LONGEST_SYMBOL = 1024,
	/* A byte that is not UTF-8 becomes three. */
	LONGEST_TEXT = 3 * LONGEST_SYMBOL + 1,
	REPLACEMENT_CHARACTER = 0xfffd,
	HAS_LINES = 1,
	LONG_PAIR = 0xff,
	LARGEST_LINE_TABLE = 16 << 10
};

/* The JVM writes a character beyond 16 bits as two surrogates of three bytes each. Else 0. */
static uint32_t surrogate_pair(const uint8_t *at, size_t left)
{
	if (left < 6 || at[0] != 0xed || at[1] >> 4 != 0xa || at[3] != 0xed || at[4] >> 4 != 0xb)
		return 0;
	return 0x10000 +
	       ((at[1] & 15) << 16 | (at[2] & 63) << 10 | (at[4] & 15) << 6 | (at[5] & 63));
}

/* As UTF-8; empty if it cannot be read. */
static char *read_symbol(const struct jvm_layout *layout, uint64_t symbol, char text[LONGEST_TEXT])
{
	size_t length = MIN(jvm_get(layout, symbol, JVM_SYMBOL_LENGTH), LONGEST_SYMBOL);
	char raw[LONGEST_SYMBOL], *to = text;

	memory_read(layout->memory, symbol + jvm_offset(layout, JVM_SYMBOL_BODY), raw, length);
	for (size_t at = 0, size; at < length && raw[at]; at += size) {
		uint32_t paired = surrogate_pair((const uint8_t *)raw + at, length - at);

		size = text_utf8_length(raw + at, length - at);
		if (size && !paired) {
			to = mempcpy(to, raw + at, size);
		} else {
			to = text_put_utf8(to, paired ?: REPLACEMENT_CHARACTER);
			size = paired ? 6 : 1;
		}
	}
	*to = '\0';
	return text;
}

static char *read_constant(const struct jvm_layout *layout, uint64_t pool, uint64_t index,
			   char text[LONGEST_TEXT])
{
	uint64_t slot = pool + jvm_offset(layout, JVM_POOL_SIZE) + index * JVM_WORD;

	return read_symbol(layout, index ? memory_u64(layout->memory, slot) : 0, text);
}

/* A hidden class's name ends with its address, as in A$$Lambda$14+0x7f01, and a serial number. */
static void drop_what_varies(char *class)
{
	char *address = strrchr(class, '+');

	if (!address || !text_after(address, "+0x"))
		return;
	*address = '\0';

	char *serial = strstr(class, "$$Lambda$");

	if (serial)
		serial[strlen("$$Lambda")] = '\0';
}

static struct perch_error *read_names(struct jvm *jvm, uint64_t constant,
				      struct java_method *method)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t pool = jvm_get(layout, constant, JVM_CONST_POOL);
	uint64_t holder = jvm_get(layout, pool, JVM_POOL_CLASS);
	char class[LONGEST_TEXT], name[LONGEST_TEXT], file[LONGEST_TEXT];

	if (!*read_symbol(layout, jvm_get(layout, holder, JVM_CLASS_NAME), class) ||
	    !*read_constant(layout, pool, jvm_get(layout, constant, JVM_CONST_NAME), name))
		return NULL;
	drop_what_varies(class);

	const char *slash = strrchr(class, '/');

	if (*read_constant(layout, pool, jvm_get(layout, pool, JVM_POOL_FILE), file))
		method->file = NEED(arena_printf(
			&jvm->arena, "%.*s%s", slash ? (int)(slash + 1 - class) : 0, class, file));
	for (char *at = class; (at = strchr(at, '/'));)
		*at = '.';
	method->name = NEED(arena_printf(&jvm->arena, "%s.%s", class, name));
	return NULL;
}

/* The table follows the bytecode. Its size is not kept, so other tables are copied with it. */
static struct perch_error *read_lines(struct jvm *jvm, uint64_t constant,
				      struct java_method *method)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t start = method->code + method->code_size;
	uint64_t end = constant + jvm_get(layout, constant, JVM_CONST_WORDS) * JVM_WORD;
	uint64_t flags = jvm_get(layout, constant, JVM_CONST_FLAGS) |
			 jvm_get(layout, constant, JVM_CONST_OLD_FLAGS);

	return flags & HAS_LINES
		       ? jvm_copy(jvm, start, MIN(end - start, LARGEST_LINE_TABLE), &method->lines)
		       : NULL;
}

/*
 * A number that no other class loader of this JVM has had; or 0. The flight recorder keeps it in
 * the last word of a ClassLoaderData, above 16 bits of flags that are 0 while it is off. Anything
 * else there is not trusted: the loader may have been freed, or the JVM built with no recorder. A
 * hidden class that can be unloaded by itself has 0.
 */
static uint64_t loader_serial(const struct jvm_layout *layout, uint64_t pool)
{
	uint64_t loader = jvm_get(layout, jvm_get(layout, pool, JVM_POOL_CLASS), JVM_CLASS_LOADER);
	uint64_t word =
		memory_u64(layout->memory, loader + jvm_offset(layout, JVM_LOADER_SIZE) - JVM_WORD);

	return word & ~0xffff0000ULL ? 0 : word >> 16;
}

static uint64_t identity_of(const struct jvm_layout *layout, uint64_t constant, uint64_t pool,
			    uint64_t serial)
{
	uint64_t shape = jvm_get(layout, constant, JVM_CONST_NAME) << 32 |
			 jvm_get(layout, constant, JVM_CONST_CODE_SIZE);

	return hash_mix(hash_mix(hash_mix(constant, shape), pool), serial);
}

/* Renews the lease of *@method, or puts the present Method in its place, if there is one. */
static struct perch_error *read_method(struct jvm *jvm, uint64_t address,
				       struct java_method **method)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t constant = jvm_get(layout, address, JVM_METHOD_CONST);
	uint64_t pool = constant ? jvm_get(layout, constant, JVM_CONST_POOL) : 0;

	if (!pool || (pool | constant) % JVM_WORD || jvm_is_full(jvm))
		return NULL;

	uint64_t serial = loader_serial(layout, pool);
	struct java_method found = { .identity = identity_of(layout, constant, pool, serial) };
	struct java_method *old = *method;
	bool is_same = old && old->identity == found.identity;

	/*
	 * A class with the shape of an unloaded one may get all of its addresses. Even its name may
	 * be the same, with a third class there in between. Only the serial number rules that out.
	 */
	if (!is_same || !serial || !old->is_sound) {
		TRY(read_names(jvm, constant, &found));
		if (!found.name)
			return NULL;
		is_same = is_same && text_equals(old->name, found.name) &&
			  (serial || jvm_last_purge(jvm, PURGE_CLASSES) <= old->lease.start);
	}
	if (is_same) {
		old->lease.end = jvm->round_time;
		old->is_sound = true;
	} else {
		found.code = constant + jvm_offset(layout, JVM_CONST_SIZE);
		found.code_size = jvm_get(layout, constant, JVM_CONST_CODE_SIZE);
		TRY(read_lines(jvm, constant, &found));
		found.lease = lease_new(jvm, PURGE_CLASSES, old ? &old->lease : NULL);
		found.is_sound = found.lease.start <= jvm->sample_time;
		*method = NEED(arena_copy(&jvm->arena, &found, sizeof(found)));
		NEED(map_entry(&jvm->methods, address))->pointer = *method;
	}
	(*method)->read_time = jvm->round_time;
	(*method)->seen_time = jvm->sample_time;
	return NULL;
}

/*
 * A Method goes with its class or, once it is redefined, some time after a collection. It can still
 * be read until its place is taken, which no counter shows. So a sample must have shown it alive.
 */
static bool is_undisturbed(const struct jvm *jvm, const struct java_method *method)
{
	return jvm->purges[PURGE_CLASSES].has_count && jvm->change_time < method->seen_time &&
	       jvm->round_time - method->read_time < NS_PER_SEC;
}

struct perch_error *java_method_at(struct jvm *jvm, uint64_t address, uint64_t alive_since,
				   const struct java_method **method)
{
	struct java_method *known = map_pointer(&jvm->methods, address);
	uint64_t time = MIN(alive_since, jvm->sample_time);

	if (known && is_undisturbed(jvm, known))
		known->lease.end = jvm->round_time;
	if ((!known || known->lease.end < time) && address && address % JVM_WORD == 0)
		TRY(read_method(jvm, address, &known));
	*method = known && lease_holds(jvm, known->lease, time) ? known : NULL;
	return NULL;
}

static uint32_t signed_number(const struct jvm *jvm, struct cursor *c)
{
	uint32_t number = jvm_number(&jvm->layout, c);

	return number >> 1 ^ -(number & 1);
}

/* Each entry has the changes of index and line: in five bits and three, or in two numbers. */
uint32_t java_method_line(const struct jvm *jvm, const struct java_method *method, uint32_t index)
{
	struct cursor c = cursor_at(method->lines, 0, false);
	uint32_t at = 0, line = 0, best_at = 0, best_line = 0;

	for (uint8_t pair; (pair = cursor_u8(&c));) {
		at += pair == LONG_PAIR ? signed_number(jvm, &c) : pair >> 3U;
		line += pair == LONG_PAIR ? signed_number(jvm, &c) : pair & 7U;
		if (at == index)
			return line;
		if (at < index && at >= best_at) {
			best_at = at;
			best_line = line;
		}
	}
	return best_line;
}
