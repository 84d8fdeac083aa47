/* What an event's text sets besides its encoding: modifiers, terms, groups and filters. */
#include "event/event.h"

#include <errno.h>

#include "abi/attr_name.h"
#include "base/text.h"
#include "unit.h"

#define LIST(name) AUTO(event_list_release) struct event_list name = {}

static void assert_fails(struct perch_error *error, const char *cause)
{
	assert_true(error && strstr(error->message, cause));
	error_free(error);
}

TEST(modifiers_set_their_flags)
{
	static const struct {
		const char *text;
		struct attr last; /* of the text's last event */
	} cases[] = {
		{ "cs", {} },
		{ "cs:u", { .exclude_kernel = 1, .exclude_hv = 1 } },
		{ "cs:kh", { .exclude_user = 1 } },
		{ "cs:ukh", {} },
		{ "cs:G", { .exclude_host = 1 } },
		{ "cs:H", { .exclude_guest = 1 } },
		{ "cs:GH", {} },
		{ "cs:IDe", { .exclude_idle = 1, .pinned = 1, .exclusive = 1 } },
		{ "software/config=3/pp", { .precise_ip = 2 } },
		{ "{faults,cs:k}:u", { .exclude_hv = 1 } },
		{ "{faults,cs:p}:pp", { .precise_ip = 3 } },
		{ "{faults,cs:G}:H", {} },
		{ "{cs}:De", { .pinned = 1, .exclusive = 1 } },
		{ "{faults,cs}:De", {} },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		LIST(list);

		assert_ok(event_list_parse(&list, cases[i].text));
		const struct attr *got = &list.events.items[list.events.count - 1].attr;
#define SAME_FLAG(name, width) assert_int_equal(got->name, cases[i].last.name);
		ATTR_FLAGS(SAME_FLAG)
	}
}

TEST(terms_become_overrides)
{
	LIST(list);

	assert_ok(event_list_parse(&list,
				   "cpu-clock/name='a,b',period=0x10,call-graph=dwarf,time=0,"
				   "stack-size=512,no-inherit,overwrite,percore,cpu=2-3/PWS"));
	const struct event *event = list.events.items;

	assert_string_equal(event->name, "a,b");
	assert_string_equal(event->overrides.call_graph, "dwarf");
	assert_int_equal(event->overrides.period, 16);
	assert_int_equal(event->overrides.stack_size, 512);
	assert_true(event->overrides.time < 0 && event->overrides.inherit < 0);
	assert_true(event->overrides.overwrite > 0 && event->per_core);
	assert_true(event->most_precise && event->weak_group && event->sample_read);
	assert_true(event->cpus.count == 2 && event->cpus.items[0] == 2);
	assert_string_equal(event->unit, "msec");
}

TEST(members_follow_their_leader_and_tool_events_stand_apart)
{
	static const struct {
		const char *name;
		size_t leader;
	} expected[] = { { "dummy", 0 },  { "user_time", 1 },	  { "cs:u", 2 },
			 { "faults", 2 }, { "duration_time", 4 }, { "cpu-clock", 5 } };
	LIST(list);

	assert_ok(event_list_parse(&list, "dummy"));
	assert_ok(
		event_list_parse(&list, "g{user_time, cs:u, duration_time, faults}:k, cpu-clock"));
	assert_int_equal(list.events.count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		assert_string_equal(list.events.items[i].name, expected[i].name);
		assert_int_equal(list.events.items[i].leader, expected[i].leader);
		assert_int_equal(list.events.items[i].first_match, i);
	}
	assert_string_equal(list.events.items[2].group_name, "g");
}

TEST(a_failed_text_adds_nothing)
{
	LIST(list);

	assert_ok(event_list_parse(&list, "cs"));
	struct perch_error *error = event_list_parse(&list, "faults/cpu=0/,no-such-event");

	assert_true(error && error->os_code == ENOENT);
	error_free(error);
	assert_int_equal(list.events.count, 1);
}

TEST(filters_add_up_on_the_latest_tracepoints)
{
	LIST(list);

	assert_fails(event_list_set_filter(&list, "a"), "no event");
	assert_ok(event_list_parse(&list, "tracepoint/config=1/,cs"));
	assert_fails(event_list_set_filter(&list, "a"), "'cs'");
	assert_ok(event_list_parse(&list, "tracepoint/config=2/,tracepoint/config=3/"));
	assert_ok(event_list_set_filter(&list, "b"));
	assert_ok(event_list_set_filter(&list, "c || d"));
	assert_null(list.events.items[1].filter);
	assert_string_equal(list.events.items[2].filter, "(b) && (c || d)");
	assert_string_equal(list.events.items[3].filter, "(b) && (c || d)");
}

TEST(a_name_made_from_an_attr_is_the_text_that_gave_it)
{
	static const char *const texts[] = { "cycles:u",	"instructions:kh", "task-clock",
					     "page-faults:ppH", "LLC-load-misses", "dTLB-stores:G",
					     "mem:0x1000:rw" };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		LIST(list);

		assert_ok(event_list_parse(&list, texts[i]));
		assert_string_equal(attr_name(&list.events.items[0].attr, &list.arena), texts[i]);
	}
}

TEST(any_run_of_tokens_gives_sound_groups_or_an_error)
{
	static const char *const tokens[] = { "cs",    "cs", "cs,", "{cs,", "cs}",     ":u",
					      "mem:8", "/",  "//",  ",",    "{",       "}",
					      ":",     "=",  "'",   " ",    "/name=a/" };
	uint64_t seed = 1;
	size_t accepted = 0;

	for (int round = 0; round < 1000; round++) {
		LIST(list);
		char text[128], *end = text;

		for (size_t left = 1 + random_next(&seed) % 6; left; left--)
			end = stpcpy(end, tokens[random_next(&seed) % COUNT_OF(tokens)]);
		if (strstr(text, "csc") || strstr(text, "csm"))
			continue; /* looking for near names is slow */
		AUTO(error_release) struct perch_error *error = event_list_parse(&list, text);

		assert_int_equal(error != NULL, list.events.count == 0);
		accepted += !error;
		for (size_t i = 0; i < list.events.count; i++) {
			size_t leader = list.events.items[i].leader;

			assert_true(leader == i ||
				    (i && leader == list.events.items[i - 1].leader));
		}
	}
	assert_true(accepted > 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(modifiers_set_their_flags),
		cmocka_unit_test(terms_become_overrides),
		cmocka_unit_test(members_follow_their_leader_and_tool_events_stand_apart),
		cmocka_unit_test(a_failed_text_adds_nothing),
		cmocka_unit_test(filters_add_up_on_the_latest_tracepoints),
		cmocka_unit_test(a_name_made_from_an_attr_is_the_text_that_gave_it),
		cmocka_unit_test(any_run_of_tokens_gives_sound_groups_or_an_error),
	};

	setenv("TRACEFS_PATH", "/nonexistent", 1); /* so that no stray "A:B" mounts the real one */
	return cmocka_run_group_tests(tests, NULL, NULL);
}
