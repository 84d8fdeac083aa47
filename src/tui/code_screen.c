#include "tui/code_screen.h"

#include "tui/code_view.h"
#include "tui/dialogs.h"
#include "tui/footer.h"
#include "tui/health_page.h"
#include "tui/keys.h"

enum {
	DEEPEST_CALL = 200
};

static void code_view_release(struct code_view *view)
{
	annotation_release(&view->annotation);
	vec_release(&view->shown);
}

static const struct annotation_line *line_at_cursor(const struct code_view *view)
{
	return view->scroll.cursor < view->shown.count ? view->shown.items[view->scroll.cursor]
						       : NULL;
}

static void jump_to(struct code_view *view, const struct annotation_line *line)
{
	scroll_jump(&view->scroll, code_view_position(view, line));
}

static struct perch_error *list_lines(struct code_view *view)
{
	view->shown.count = 0;
	vec_for_each(line, &view->annotation.lines)
		if (line->kind == ANNOTATION_INSTRUCTION || !view->session->hides_source)
			TRY(vec_push(&view->shown, line));
	return NULL;
}

static struct perch_error *build(struct code_view *view, struct dso *dso,
				 const struct symbol *symbol)
{
	struct code_session *session = view->session;

	view->refreshes = session->refreshes;
	view->shown.count = 0;
	annotation_release(&view->annotation);
	TRY(annotation_build(&view->annotation, session->annotator, &session->hits, dso, symbol));
	return list_lines(view);
}

static struct perch_error *collect_hits(struct code_session *session)
{
	const struct outline *outline = &session->browser->outline;
	const struct rows_options *rows = &outline->rows.options;

	session->refreshes++;
	hits_release(&session->hits);
	return hits_collect(&session->hits,
			    &(struct hits_options){ .events = rows->events,
						    .event_count = rows->event_count,
						    .admits = rows->admits,
						    .context = rows->context },
			    &outline->report->histogram);
}

static bool has_samples(const struct annotation_line *line)
{
	return line && line->kind == ANNOTATION_INSTRUCTION && line->counts;
}

/* Negative if @a is the hotter. */
static int compare_heat(const struct code_view *view, const struct annotation_line *a,
			const struct annotation_line *b)
{
	return hit_counts_compare(a->counts, b->counts, view->annotation.event_count)
		       ?: COMPARE(a, b);
}

/* The next after @from, towards the colder with a @direction of 1; with no @from, the first. */
static const struct annotation_line *next_by_heat(const struct code_view *view,
						  const struct annotation_line *from, int direction)
{
	const struct annotation_line *best = NULL;

	vec_for_each(line, &view->annotation.lines)
		if (has_samples(line) &&
		    (!from || direction * compare_heat(view, from, line) < 0) &&
		    (!best || direction * compare_heat(view, line, best) < 0))
			best = line;
	return best;
}

#define ACTION(name) static struct perch_error *name(void *context, int key UNUSED)

ACTION(go_by_heat)
{
	struct code_view *view = context;
	const struct annotation_line *from = line_at_cursor(view), *line = NULL;
	int direction = key == PRESS_BACK_TAB ? -1 : 1;

	if (key != 'H' && has_samples(from))
		line = next_by_heat(view, from, direction);
	line = line ?: next_by_heat(view, NULL, direction);
	if (line)
		jump_to(view, line);
	else
		browser_say(view->session->browser, "No sample hit this function itself");
	return NULL;
}

static struct perch_error *show_function(struct code_session *session, struct dso *dso,
					 const struct symbol *symbol);

ACTION(follow)
{
	struct code_view *view = context;
	struct code_session *session = view->session;
	const struct annotation_line *line = line_at_cursor(view);
	bool is_instruction = line && line->kind == ANNOTATION_INSTRUCTION;

	if (is_instruction && line->target_line >= 0) {
		jump_to(view, view->annotation.lines.items + line->target_line);
	} else if (is_instruction && line->target && session->depth == DEEPEST_CALL) {
		browser_say(session->browser, "The limit is %d calls; q goes back", DEEPEST_CALL);
	} else if (is_instruction && line->target) {
		size_t call = line - view->annotation.lines.items;

		session->depth++;
		TRY(show_function(session, view->annotation.dso, line->target));
		session->depth--;
		TRY(list_lines(view));
		jump_to(view, view->annotation.lines.items + call);
	} else if (is_instruction && line->flow == FLOW_RETURN) {
		view->is_done = true;
	} else {
		browser_say(session->browser, "This line is no jump or call to a known place");
	}
	return NULL;
}

ACTION(toggle_source)
{
	struct code_view *view = context;
	const struct annotation_line *line = line_at_cursor(view);

	view->session->hides_source = !view->session->hides_source;
	TRY(list_lines(view));
	if (line)
		jump_to(view, line);
	return NULL;
}

ACTION(change_display)
{
	struct code_session *session = ((struct code_view *)context)->session;

	session->shows_addresses ^= key == 'o';
	session->hides_jumps ^= key == 'j';
	session->shows_locations ^= key == 'k' || key == 'l';
	if (key == 'p')
		session->figure = session->figure ? CODE_SHARE_OF_FUNCTION : CODE_SHARE_OF_ALL;
	if (key == 't')
		session->figure = session->figure == CODE_PERIOD
					  ? CODE_SHARE_OF_FUNCTION
					  : MAX(session->figure + 1, CODE_SAMPLES);
	return NULL;
}

ACTION(search)
{
	struct code_view *view = context;
	struct code_session *session = view->session;
	size_t count = view->shown.count;
	bool is_accepted = true;

	if (key == '/' || !*session->search) {
		session->search[0] = '\0';
		TRY(dialog_prompt(session->browser, "Search:", session->search, NULL,
				  &is_accepted));
	}
	if (!is_accepted || !*session->search)
		return NULL;
	for (size_t step = 1; step <= count; step++) {
		size_t position =
			(view->scroll.cursor + (key == 'N' ? count - step : step)) % count;

		if (text_has_search(view->shown.items[position]->text, session->search)) {
			scroll_jump(&view->scroll, position);
			return NULL;
		}
	}
	browser_say(session->browser, "No line has '%s'", session->search);
	return NULL;
}

ACTION(show_health)
{
	const struct code_view *view = context;
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	if (view->annotation.why_no_code)
		health_page_add_warning(&text, view->annotation.why_no_code);
	vec_for_each(caveat, &view->annotation.caveats)
		health_page_add_warning(&text, *caveat);
	return health_page_show(view->session->browser, &text);
}

ACTION(leave)
{
	((struct code_view *)context)->is_done = true;
	return NULL;
}

ACTION(show_help);

static const struct binding bindings[] = {
	{ "Arrows", .text = "move; also PgUp, PgDn, Space, Home and End" },
	{ "H", { 'H' }, go_by_heat, "go to the hottest instruction" },
	{ "Tab", { PRESS_TAB, PRESS_BACK_TAB }, go_by_heat, "the next hottest; with Shift, back" },
	{ "Enter", { PRESS_ENTER }, follow, "follow a jump (v ^), a call (>) or a return (<)" },
	{ "/ n N", { '/', 'n', 'N' }, search, "search; the next match; the one before" },
	{ "s", { 's' }, toggle_source, "hide or show the source" },
	{ "k l", { 'k', 'l' }, change_display, "the file and line of each instruction" },
	{ "o", { 'o' }, change_display, "addresses or offsets" },
	{ "j", { 'j' }, change_display, "hide or show the arrow of a jump" },
	{ "t", { 't' }, change_display, "shares, samples or counts" },
	{ "p", { 'p' }, change_display, "shares of this function, or of all" },
	{ "v", { 'v' }, show_health, "what is missing, and why" },
	{ "? h F1", { '?', 'h', PRESS_HELP }, show_help, "this help" },
	{ "q Esc", { 'q', PRESS_ESCAPE }, leave, "go back" },
	{},
};

ACTION(show_help)
{
	return bindings_show(((struct code_view *)context)->session->browser, bindings);
}

static struct perch_error *take_refresh(struct code_view *view)
{
	struct code_session *session = view->session;
	bool has_refreshed;

	TRY(browser_tick(session->browser, true, &has_refreshed));
	if (has_refreshed)
		TRY(collect_hits(session));
	if (view->refreshes == session->refreshes)
		return NULL;
	return build(view, view->annotation.dso, view->annotation.symbol);
}

static struct perch_error *show_function(struct code_session *session, struct dso *dso,
					 const struct symbol *symbol)
{
	AUTO(code_view_release) struct code_view view = { .session = session };
	struct browser *browser = session->browser;

	TRY(build(&view, dso, symbol));
	code_view_draw(&view); /* which measures the window */
	TRY(go_by_heat(&view, 'H'));
	while (!view.is_done && !browser->is_done) {
		code_view_draw(&view);
		int key = browser_key(browser);

		if (key == PRESS_LEFT && !view.scroll.sideways)
			break;
		if (!scroll_move(&view.scroll, view.shown.count, key))
			TRY(bindings_run(browser, bindings, &view, key));
		TRY(take_refresh(&view));
	}
	return NULL;
}

static void code_session_release(struct code_session *session)
{
	hits_release(&session->hits);
	annotator_release(&session->annotator);
}

struct perch_error *code_screen_run(struct browser *browser, struct dso *dso,
				    const struct symbol *symbol)
{
	AUTO(code_session_release) struct code_session session = { .browser = browser };
	struct annotator_options options = browser->options.annotating;

	options.arch_name =
		features_text(&browser->outline.report->recording->features, FEATURE_ARCH);
	AUTO(error_release)
	struct perch_error *failure = annotator_new(&options, &session.annotator);

	if (failure && browser->options.only_symbol)
		return TAKE(failure);
	if (failure) {
		browser_say(browser, "%s", failure->message);
		return NULL;
	}
	show_busy(browser);
	TRY(collect_hits(&session));
	return show_function(&session, dso, symbol);
}
