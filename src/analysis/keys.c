#include "analysis/keys.h"

#include <inttypes.h>

static const struct task idle_task = { .comm = "[idle]" };

static bool same_identity(const struct key_identity *a, const struct key_identity *b)
{
	return a->owner == b->owner && a->name == b->name && a->number == b->number;
}

static const char *describe(struct key_scope *scope, const struct key_value *value)
{
	if (value->key->describe && value->identity.owner != &idle_task)
		return value->key->describe(scope, &value->first, &value->identity);
	return value->identity.name
		       ?: arena_printf(&scope->arena, "%" PRIu64, value->identity.number);
}

static uint64_t hash_of(const struct key *key, struct key_identity identity)
{
	uint64_t hash = hash_mix(hash_mix(0, (uintptr_t)key), (uintptr_t)identity.owner);

	return hash_mix(hash_mix(hash, (uintptr_t)identity.name), identity.number);
}

static struct perch_error *intern(struct key_scope *scope, const struct key *key,
				  const struct key_subject *subject, struct key_identity identity,
				  const struct key_value **value)
{
	uint64_t hash = hash_of(key, identity);
	struct hash_search search = hash_search_start(&scope->index, hash);

	for (uint32_t i; hash_search_next(&search, &i);) {
		*value = scope->values.items[i];
		if ((*value)->key == key && same_identity(&(*value)->identity, &identity))
			return NULL;
	}
	struct key_value *added = NEED(arena_new(&scope->arena, struct key_value, 1));

	*added = (struct key_value){
		.key = key, .identity = identity, .number = scope->values.count, .first = *subject
	};
	added->text = NEED(describe(scope, added));
	added->length = strlen(added->text);
	*value = added;
	TRY(vec_push(&scope->values, added));
	return hash_index_add(&scope->index, hash, added->number);
}

struct perch_error *key_value_of(struct key_scope *scope, const struct key *key,
				 const struct key_subject *subject, const struct key_value **value)
{
	struct key_identity identity = { .number = key->identify ? 0 : subject->number };

	if (key->identify)
		TRY(key->identify(scope, subject, &identity));
	return intern(scope, key, subject, identity, value);
}

struct perch_error *key_values_of_sites(struct key_scope *scope, const struct key *key,
					const struct site *const *sites, size_t count,
					const struct key_value **values)
{
	struct key_identity identities[BATCH_LIMIT] = {};

	for (size_t i = 0; key->needs_symbols && i < count; i++)
		PREFETCH(sites[i]->frame->symbol);
	for (size_t i = 0; i < count; i++) {
		TRY(key->identify(scope, &(struct key_subject){ .site = sites[i] },
				  &identities[i]));
		hash_index_prefetch(&scope->index, hash_of(key, identities[i]));
		PREFETCH(identities[i].name);
	}
	for (size_t i = 0; i < count; i++)
		TRY(intern(scope, key, &(struct key_subject){ .site = sites[i] }, identities[i],
			   &values[i]));
	return NULL;
}

struct perch_error *key_value_of_idle(struct key_scope *scope, const struct key *key,
				      const struct key_value **value)
{
	return intern(scope, key, &(struct key_subject){ .task = &idle_task },
		      (struct key_identity){ .owner = &idle_task, .name = idle_task.comm }, value);
}

int key_value_compare(const struct key_value *a, const struct key_value *b)
{
	const char *a_name = a->identity.name, *b_name = b->identity.name;

	if (a_name != b_name) {
		int order = a_name && b_name ? strcmp(a_name, b_name) : COMPARE(!a_name, !b_name);

		if (order)
			return order;
	}
	return COMPARE(a->identity.number, b->identity.number) ?: COMPARE(a->number, b->number);
}

void key_scope_release(struct key_scope *scope)
{
	vec_release(&scope->values);
	hash_index_release(&scope->index);
	string_pool_release(&scope->names);
	arena_release(&scope->arena);
}
