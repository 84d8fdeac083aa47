/* TRACING_DATA, packed from a made-up tracefs and read back. */
#include "tracefmt/tracing.h"

#include <stdio.h>
#include <sys/stat.h>

#include "tracefmt/pack.h"
#include "unit.h"

/* Folders have no text, and come before what is in them. */
static const struct {
	const char *path, *text;
} tracefs[] = {
	{ "printk_formats", "0xffff0010 : \"constant\"\n" },
	{ "events" },
	{ "events/header_page", "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n" },
	{ "events/header_event", "# nothing that is read\n" },
	{ "events/ftrace" },
	{ "events/ftrace/print" },
	{ "events/ftrace/print/format", "name: print\nID: 1\n" },
	{ "events/net" },
	{ "events/net/send" },
	{ "events/net/send/format", "name: send\nID: 2\n" },
	{ "events/net/take" },
	{ "events/net/take/format", "name: take\nID: 3\n" },
	{ "events/net/unused" },
	{ "events/net/unused/format", "name: unused\nID: 4\n" },
	{ "events/netlink" },
	{ "events/netlink/ack" },
	{ "events/netlink/ack/format", "name: ack\nID: 5\n" },
};

static char root[] = "/tmp/perch-tracefs-XXXXXX";

static int make_tracefs(void **state UNUSED)
{
	assert_non_null(mkdtemp(root));
	assert_int_equal(chdir(root), 0);
	for (size_t i = 0; i < COUNT_OF(tracefs); i++) {
		if (!tracefs[i].text) {
			assert_int_equal(mkdir(tracefs[i].path, 0700), 0);
			continue;
		}
		FILE *file = fopen(tracefs[i].path, "we");

		assert_non_null(file);
		fputs(tracefs[i].text, file);
		fclose(file);
	}
	return 0;
}

static int remove_tracefs(void **state UNUSED)
{
	for (size_t i = COUNT_OF(tracefs); i--;)
		remove(tracefs[i].path);
	return remove(root);
}

static void assert_format(const struct tracing *tracing, uint64_t id, const char *system,
			  const char *name)
{
	const struct trace_format *format = tracing_find(tracing, id);

	assert_string_equal(format ? format->system : "", system);
	assert_string_equal(format ? format->name : "", name);
}

TEST(each_named_tracepoint_is_packed_once_under_its_system)
{
	const char *names[] = { "net:take", "netlink:ack", "ftrace:print", "net:send", "net:take" };
	const char *distinct[] = { "ftrace:print", "net:send", "net:take", "netlink:ack" };
	AUTO(bytes_release) struct bytes packed = {};
	AUTO(bytes_release) struct bytes without_repeat = {};
	AUTO(tracing_release) struct tracing tracing = {};

	assert_ok(tracing_pack(root, names, COUNT_OF(names), NULL, &packed));
	assert_ok(tracing_pack(root, distinct, COUNT_OF(distinct), NULL, &without_repeat));
	assert_ok(tracing_load(&tracing, bytes_span(&packed)));

	assert_int_equal(packed.size, without_repeat.size);
	assert_format(&tracing, 1, "ftrace", "print");
	assert_format(&tracing, 2, "net", "send");
	assert_format(&tracing, 3, "net", "take");
	assert_format(&tracing, 5, "netlink", "ack");
	assert_null(tracing_find(&tracing, 4));
	assert_string_equal(tracing_string(&tracing, 0xffff0010), "constant");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_named_tracepoint_is_packed_once_under_its_system),
	};

	return cmocka_run_group_tests(tests, make_tracefs, remove_tracefs);
}
