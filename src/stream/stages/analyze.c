#include "stream/stages/analyze.h"

#include "machine/lanes.h"

struct analyze_state {
	const struct analysis *first; /* the selection, or else the analysis */
};

static const struct analysis *analysis_of(const struct analyzer *analyzer)
{
	return analyzer->analysis.type ? &analyzer->analysis : NULL;
}

static bool all_take_stored(const struct stage *stage)
{
	while (stage && stage->type->feed_stored)
		stage = stage->next;
	return !stage;
}

static struct perch_error *start(struct stage *stage)
{
	struct stream *stream = stage->stream;
	struct analyzer *analyzer = stage->context;
	struct analyze_state *state = stage->state;

	state->first = analysis_of(analyzer);
	if (analyzer->selection)
		TRY(selection_start(analyzer->selection, stream->input, stream->machine,
				    stream->notes, &state->first));
	if (!analyzer->reader || !state->first || !all_take_stored(stream->stages))
		return NULL;
	TRY(spread_new(analyzer->reader, stream->machine, state->first, &analyzer->analysis,
		       &analyzer->spread));
	stream->takes_stored = spread_is_possible(analyzer->spread);
	return NULL;
}

static struct perch_error *feed_stored(struct stage *stage, struct stored_batch batch)
{
	return spread_add(((struct analyzer *)stage->context)->spread, batch);
}

static struct perch_error *catch_up(struct stage *stage)
{
	const struct analyzer *analyzer = stage->context;

	return analyzer->spread ? spread_catch_up(analyzer->spread) : NULL;
}

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	const struct analyzer *analyzer = stage->context;
	const struct analyze_state *state = stage->state;
	struct stream *stream = stage->stream;

	if (stream->takes_stored) {
		stream->takes_stored = spread_is_possible(analyzer->spread);
		if (!stream->takes_stored || batch_has_samples(batch) ||
		    machine_must_catch_up(stream->machine, batch.records))
			TRY(catch_up(stage));
	}
	TRY(machine_feed(stream->machine, batch, state->first));
	return stage_pass(stage, batch);
}

static struct perch_error *finish(struct stage *stage)
{
	const struct analyze_state *state = stage->state;

	TRY(machine_finish(stage->stream->machine, state->first));
	return analysis_finish(analysis_of(stage->context));
}

const struct stage_type analyze_stage = {
	.state_size = sizeof(struct analyze_state),
	.start = start,
	.feed = feed,
	.feed_stored = feed_stored,
	.idle = catch_up,
	.finish = finish,
};
