#include "stream/stages/analyze.h"

struct analyze_state {
	const struct analysis *first; /* the selection, or else the analysis */
};

static const struct analysis *analysis_of(const struct analyzer *analyzer)
{
	return analyzer->analysis.type ? &analyzer->analysis : NULL;
}

static struct perch_error *start(struct stage *stage)
{
	const struct stream *stream = stage->stream;
	struct analyzer *analyzer = stage->context;
	struct analyze_state *state = stage->state;

	state->first = analysis_of(analyzer);
	if (!analyzer->selection)
		return NULL;
	return selection_start(analyzer->selection, stream->input, stream->machine, stream->notes,
			       &state->first);
}

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	const struct analyze_state *state = stage->state;

	TRY(machine_feed(stage->stream->machine, batch, state->first));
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
	.finish = finish,
};
