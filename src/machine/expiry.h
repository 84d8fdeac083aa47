/* machine/expiry.h: drops the resolver's cached answers when they cease to hold. */
#pragma once

#include "machine/resolver.h"

static inline void resolver_forget_all(struct resolver *resolver)
{
	memset(resolver->cache, 0, sizeof(resolver->cache));
	resolver->expiring.count = resolver->last_jit_time = 0;
	resolver->caches_jit = false;
	resolver->cache_version++;
}

/* When news of generated code may have changed what was found of it. */
static inline void resolver_forget_jit(struct resolver *resolver)
{
	if (resolver->caches_jit)
		resolver_forget_all(resolver);
}

static inline void resolver_forget_expiring(struct resolver *resolver)
{
	vec_for_each(set, &resolver->expiring)
		(*set)[0] = (*set)[1] = (struct cached_frame){};
	resolver->expiring.count = 0;
	resolver->cache_version++;
}

/* Call it before asking for a sample's frames. */
MUST_USE static inline struct perch_error *resolver_set_time(struct resolver *resolver,
							     uint64_t time)
{
	if (unlikely(resolver->expiring.count) && time >= resolver->first_expiry) {
		TRY(frames_check_thawed(&resolver->frames));
		resolver_forget_expiring(resolver);
	}
	if (unlikely(time < resolver->last_jit_time)) {
		TRY(frames_check_thawed(&resolver->frames));
		resolver_forget_all(resolver);
	}
	if (!resolver->frames.is_frozen)
		resolver->time = time;
	return NULL;
}
