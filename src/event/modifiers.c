#include "event/modifiers.h"

static const char letters[] = "ukhIGHpPSDWeXbR";

static unsigned bit_of(char letter)
{
	return 1U << (strchr(letters, letter) - letters);
}

static bool has(struct modifiers modifiers, char letter)
{
	return modifiers.letters & bit_of(letter);
}

bool modifiers_are_letters(const char *text)
{
	return !text[strspn(text, letters)];
}

static struct perch_error *add_letter(struct modifiers *modifiers, char letter, bool is_repeat)
{
	if (!strchr(letters, letter))
		return error_new("use u, k, h, I, G, H, p, P, S, D, W, e, R or X",
				 "unknown modifier '%c'", letter);
	if (letter == 'b')
		return error_new("leave it out for the same counts",
				 "modifier 'b' counts through BPF, which perch does not use");
	if (letter == 'p' && ++modifiers->precision > ATTR_HIGHEST_PRECISION)
		return error_new(NULL, "'ppp' is the most precision that can be asked for");
	if (letter != 'p' && is_repeat)
		return error_new(NULL, "modifier '%c' is repeated", letter);
	modifiers->letters |= bit_of(letter);
	return NULL;
}

struct perch_error *modifiers_add(struct modifiers *modifiers, const char *text,
				  struct event_token token)
{
	for (size_t i = 0; token.text && token.text[i]; i++)
		TRY(syntax_point(
			add_letter(modifiers, token.text[i], memchr(token.text, token.text[i], i)),
			text, token.at + i));
	return NULL;
}

struct modifiers modifiers_for_member(struct modifiers modifiers)
{
	modifiers.letters &= ~(bit_of('D') | bit_of('e'));
	return modifiers;
}

bool modifiers_forbid_regrouping(struct modifiers modifiers)
{
	return has(modifiers, 'X');
}

void modifiers_apply(struct modifiers m, struct event *event)
{
	struct attr *attr = &event->attr;

	event->levels_given = has(m, 'u') || has(m, 'k') || has(m, 'h');
	attr->exclude_user = event->levels_given && !has(m, 'u');
	attr->exclude_kernel = event->levels_given && !has(m, 'k');
	attr->exclude_hv = event->levels_given && !has(m, 'h');
	attr->exclude_host = has(m, 'G') && !has(m, 'H');
	attr->exclude_guest = has(m, 'H') && !has(m, 'G');
	attr->exclude_idle = has(m, 'I');
	attr->precise_ip = m.precision;
	attr->pinned = has(m, 'D');
	attr->exclusive = has(m, 'e');
	event->most_precise = has(m, 'P');
	event->sample_read = has(m, 'S');
	event->weak_group = has(m, 'W');
	event->retire_latency = has(m, 'R');
}
