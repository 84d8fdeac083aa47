#include "event/syntax.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"

enum {
	LONGEST_TOKEN = 1024,
	MOST_TERMS = 64,
	SHOWN_AROUND_ERROR = 36,
};

struct scanner {
	const char *text;
	size_t at;
	struct arena *arena;
};

struct perch_error *syntax_point(struct perch_error *error, const char *text, size_t at)
{
	if (!error || error->os_code == ENOMEM)
		return error;
	AUTO(error_release) struct perch_error *cause = error;
	size_t start = at > 2 * SHOWN_AROUND_ERROR ? at - SHOWN_AROUND_ERROR : 0;
	size_t length = strnlen(text + start, at - start + SHOWN_AROUND_ERROR);
	const char *lead = start ? "..." : "";
	AUTO(memory_release) char *shown = NEED(strndup(text + start, length));

	text_mask_controls(shown, length);
	error = error_new(NULL, "bad event at column %zu: %s\n    %s%s%s\n    %*s^", at + 1,
			  cause->message, lead, shown, text[start + length] ? "..." : "",
			  (int)(strlen(lead) + at - start), "");
	return error_with_code(cause->os_code ?: EINVAL, error);
}

bool syntax_error_is_in_text(const struct perch_error *error)
{
	return error && (error->os_code == EINVAL || error->os_code == ENOENT);
}

static char peek(struct scanner *s)
{
	while (isspace((uint8_t)s->text[s->at]))
		s->at++;
	return s->text[s->at];
}

static bool take(struct scanner *s, char wanted)
{
	bool found = peek(s) == wanted;

	s->at += found;
	return found;
}

static struct perch_error *expected(struct scanner *s, const char *what)
{
	char found = peek(s);

	return syntax_point(!found ? error_new(NULL, "expected %s before the end", what)
			    : isgraph((uint8_t)found)
				    ? error_new(NULL, "expected %s, not '%c'", what, found)
				    : error_new(NULL, "expected %s", what),
			    s->text, s->at);
}

static struct perch_error *cut(struct scanner *s, size_t length, struct event_token *token)
{
	if (length > LONGEST_TOKEN)
		return syntax_point(error_new(NULL, "a word is longer than the limit of %d bytes",
					      LONGEST_TOKEN),
				    s->text, s->at);
	*token = (struct event_token){
		.text = NEED(arena_strndup(s->arena, s->text + s->at, length)), .at = s->at
	};
	s->at += length;
	return NULL;
}

static bool is_in_name(char c)
{
	return isalnum((uint8_t)c) || (c && strchr("_.-*?[]!", c));
}

/* If there is no name, @what says what was expected; with NULL the token is then empty. */
static struct perch_error *scan_name(struct scanner *s, const char *what, struct event_token *token)
{
	size_t length = 0;

	*token = (struct event_token){ .text = "", .at = s->at };
	if (what && !is_in_name(peek(s)))
		return expected(s, what);
	while (is_in_name(s->text[s->at + length]))
		length++;
	return cut(s, length, token);
}

static struct perch_error *scan_value(struct scanner *s, struct event_token *value)
{
	bool quoted = take(s, '\'');
	size_t length = strcspn(s->text + s->at, quoted ? "'" : ",/{}' \t\r\n");

	if (!length)
		return expected(s, "a value");
	TRY(cut(s, length, value));
	return quoted && !take(s, '\'') ? expected(s, "a closing quote") : NULL;
}

/* Stops before @end. */
static struct perch_error *scan_terms(struct scanner *s, char end, struct event_terms *terms)
{
	struct event_term found[MOST_TERMS];
	size_t count = 0;

	if (peek(s) == end)
		return NULL;
	do {
		if (count == MOST_TERMS)
			return syntax_point(
				error_new(NULL, "more terms than the limit of %d", MOST_TERMS),
				s->text, s->at);
		struct event_term *term = &found[count++];

		*term = (struct event_term){};
		TRY(scan_name(s, "a term", &term->name));
		if (take(s, '='))
			TRY(scan_value(s, &term->value));
	} while (take(s, ','));
	if (peek(s) != end)
		return expected(s, end ? "',' or the closing '/'" : "','");
	*terms = (struct event_terms){
		.items = NEED(arena_copy(s->arena, found, count * sizeof(*found))), .count = count
	};
	return NULL;
}

struct perch_error *syntax_parse_terms(const char *text, struct arena *arena,
				       struct event_terms *terms)
{
	*terms = (struct event_terms){};
	return scan_terms(&(struct scanner){ .text = text, .arena = arena }, '\0', terms);
}

static struct perch_error *scan_breakpoint(struct scanner *s, struct event_syntax *event)
{
	TRY(scan_name(s, "an address", &event->address));
	if (peek(s) == '/' && isdigit((uint8_t)s->text[s->at + 1])) {
		s->at++;
		TRY(scan_name(s, "a length", &event->length));
	}
	if (peek(s) == ':' && strspn(s->text + s->at + 1, "rwx")) {
		s->at++;
		TRY(scan_name(s, NULL, &event->access));
	}
	return NULL;
}

/* What follows the opening slash. */
static struct perch_error *scan_terms_and_modifiers(struct scanner *s, struct event_syntax *event)
{
	size_t start = s->at;

	TRY(scan_terms(s, '/', &event->terms));
	event->term_text = (struct event_token){
		.text = NEED(arena_strndup(s->arena, s->text + start, s->at - start)), .at = start
	};
	s->at++;
	if (peek(s) == ':' && !event->suffix.text && !event->address.text)
		return syntax_point(error_new("write PMU/EVENT/u",
					      "modifiers follow the closing '/' with no ':'"),
				    s->text, s->at);
	take(s, ':');
	return scan_name(s, NULL, &event->modifiers);
}

/* What follows the event's first name, which has been read. */
static struct perch_error *scan_event(struct scanner *s, struct event_token name,
				      struct syntax *syntax)
{
	struct event_syntax event = { .name = name };

	if (take(s, ':'))
		TRY(text_equals(name.text, "mem") ? scan_breakpoint(s, &event)
						  : scan_name(s, NULL, &event.suffix));
	if (take(s, '/'))
		TRY(scan_terms_and_modifiers(s, &event));
	else if (take(s, ':'))
		TRY(scan_name(s, NULL, &event.modifiers));
	event.text = text_trim(NEED(arena_strndup(s->arena, s->text + name.at, s->at - name.at)));
	return vec_push(&syntax->events, event);
}

/* What follows the opening brace. */
static struct perch_error *scan_members(struct scanner *s, struct syntax *syntax,
					struct event_token *modifiers)
{
	do {
		struct event_token name;

		if (peek(s) == '{')
			return syntax_point(error_new(NULL, "a group cannot hold a group"), s->text,
					    s->at);
		TRY(scan_name(s, "an event", &name));
		TRY(scan_event(s, name, syntax));
	} while (take(s, ','));
	if (!take(s, '}'))
		return expected(s, "',' or '}'");
	return take(s, ':') ? scan_name(s, NULL, modifiers) : NULL;
}

static struct perch_error *scan_group(struct scanner *s, struct syntax *syntax)
{
	struct group_syntax group = { .first = syntax->events.count };
	struct event_token name = {};

	if (peek(s) != '{')
		TRY(scan_name(s, "an event", &name));
	if (name.text && peek(s) != '{') {
		TRY(scan_event(s, name, syntax));
	} else {
		s->at++;
		group.name = name;
		group.has_braces = true;
		TRY(scan_members(s, syntax, &group.modifiers));
	}
	group.count = syntax->events.count - group.first;
	return vec_push(&syntax->groups, group);
}

struct perch_error *syntax_parse(const char *text, struct arena *arena, struct syntax *syntax)
{
	struct scanner s = { .text = text, .arena = arena };

	do
		TRY(scan_group(&s, syntax));
	while (take(&s, ','));
	return peek(&s) ? expected(&s, "','") : NULL;
}

void syntax_release(struct syntax *syntax)
{
	vec_release(&syntax->events);
	vec_release(&syntax->groups);
}
