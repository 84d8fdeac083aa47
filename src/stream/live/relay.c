/* stream/live/relay.c: a queue of a sink's calls, and the thread that makes them. */
#include "stream/live/relay.h"

/* In the queue, a call is one word. That of add() is the size of the records that follow it. */
#define CALL_PAUSE UINT64_MAX
#define CALL_END_ROUND (UINT64_MAX - 1)

enum {
	KEPT_CAPACITY = 8 << 20 /* a queue that a stall made larger is given back */
};

static struct perch_error *replay(const struct sink *slow, const struct bytes *calls,
				  enum sink_wish *wish)
{
	for (struct cursor c = cursor_over(calls->data, calls->size, false); cursor_left(&c);) {
		uint64_t call = cursor_u64(&c);

		if (call >= CALL_END_ROUND)
			TRY(slow->pause(slow->context, call == CALL_END_ROUND, wish));
		else
			TRY(slow->add(slow->context,
				      (struct span){ cursor_take(&c, call, 1), call }));
	}
	return NULL;
}

static void exchange(struct bytes *a, struct bytes *b)
{
	struct bytes first = *a;

	*a = *b;
	*b = first;
}

static struct perch_error *work(void *context)
{
	struct relay *relay = context;
	AUTO(bytes_release) struct bytes calls = {};
	struct perch_error *error = NULL;

	for (enum sink_wish wish = SINK_GO_ON;; wish = SINK_GO_ON) {
		error = replay(&relay->slow, &calls, &wish);
		calls.size = 0;
		if (calls.capacity > KEPT_CAPACITY)
			bytes_release(&calls);
		pthread_mutex_lock(&relay->lock);
		relay->wish = MAX(relay->wish, wish);
		relay->has_failed = error;
		while (!error && !relay->waiting.size && !relay->is_ending)
			pthread_cond_wait(&relay->changed, &relay->lock);
		exchange(&calls, &relay->waiting);
		pthread_cond_broadcast(&relay->changed);
		pthread_mutex_unlock(&relay->lock);
		if (error || !calls.size)
			return error;
	}
}

static struct perch_error *send_calls(struct relay *relay, bool is_ending, enum sink_wish *wish)
{
	TRY(bytes_check(&relay->unsent));
	pthread_mutex_lock(&relay->lock);
	while (relay->waiting.size > RELAY_BACKLOG_LIMIT && !relay->has_failed)
		pthread_cond_wait(&relay->changed, &relay->lock);
	if (relay->waiting.size)
		bytes_put(&relay->waiting, relay->unsent.data, relay->unsent.size);
	else
		exchange(&relay->waiting, &relay->unsent);
	relay->unsent.size = 0;
	relay->is_ending = is_ending;
	*wish = MAX(*wish, relay->wish);

	bool has_failed = relay->has_failed;
	struct perch_error *error = bytes_check(&relay->waiting);

	pthread_cond_broadcast(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
	return has_failed ? job_wait(&relay->job) : error;
}

static struct perch_error *begin(void *context, struct recording *recording)
{
	struct relay *relay = context;

	relay->is_ending = false;
	relay->wish = SINK_GO_ON;
	TRY(relay->slow.begin(relay->slow.context, recording));
	return job_start(&relay->job, work, relay);
}

static struct perch_error *add(void *context, struct span records)
{
	struct relay *relay = context;

	bytes_put_u64(&relay->unsent, records.size);
	bytes_put(&relay->unsent, records.data, records.size);
	return bytes_check(&relay->unsent);
}

static struct perch_error *pause_adding(void *context, bool ends_round, enum sink_wish *wish)
{
	struct relay *relay = context;

	bytes_put_u64(&relay->unsent, ends_round ? CALL_END_ROUND : CALL_PAUSE);
	return send_calls(relay, false, wish);
}

static struct perch_error *finish(void *context)
{
	struct relay *relay = context;

	TRY(send_calls(relay, true, &(enum sink_wish){ SINK_GO_ON }));
	TRY(job_wait(&relay->job));
	return relay->slow.finish(relay->slow.context);
}

void relay_open(struct relay *relay, const struct sink *slow, struct sink *sink)
{
	*relay = (struct relay){ .slow = *slow,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };
	*sink = (struct sink){ .begin = begin,
			       .add = add,
			       .pause = pause_adding,
			       .finish = finish,
			       .context = relay };
}

void relay_release(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	relay->is_ending = true;
	pthread_cond_broadcast(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
	error_free(job_wait(&relay->job));
	bytes_release(&relay->unsent);
	bytes_release(&relay->waiting);
}
