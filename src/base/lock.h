/* base/lock.h: holding a mutex until the end of the scope. */
#pragma once

#include <pthread.h>

#include "base/macros.h"

DEFINE_RELEASE(lock_release, pthread_mutex_t *, pthread_mutex_unlock)

static inline pthread_mutex_t *lock_acquire(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

#define HOLD(mutex) AUTO(lock_release) UNUSED pthread_mutex_t *held_ = lock_acquire(mutex)
