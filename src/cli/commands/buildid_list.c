/* perch buildid-list */
#include <elf.h>

#include "base/file.h"
#include "cli/input.h"
#include "output/build_id_list.h"
#include "symbol/identity.h"

struct buildid_list_args {
	struct input_args input;
	bool only_hit, of_kernel, of_kernel_and_modules;
};

#define ARGS struct buildid_list_args
static const struct option buildid_list_options[] = {
	{ 'H', "with-hits", FIELD(only_hit), .help = "list only the binaries that samples hit" },
	{ 'k', "kernel", FIELD(of_kernel), .help = "print the running kernel's build id" },
	{ 'm', "kernel-maps", FIELD(of_kernel_and_modules),
	  .help = "list the running kernel and its modules, with their addresses" },
	{ GROUP(input, input_options) },
	{},
};

static bool is_elf_file(const char *path)
{
	AUTO(fd_release) int fd = -1;
	char magic[SELFMAG];

	error_free(file_open_regular(path, &fd));
	return fd >= 0 && fd_read_all(fd, magic, SELFMAG) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static struct perch_error *run_buildid_list(struct invocation *invocation)
{
	AUTO(input_release) struct input input = {};
	struct output *out = &invocation->out;
	struct buildid_list_args args = {};

	TRY(command_parse(invocation, &args));
	if (args.of_kernel)
		return build_id_print(out, identity_of_kernel(), "the running kernel");
	if (args.of_kernel_and_modules)
		return build_id_list_print_kernel(out);
	if (args.input.path && is_elf_file(args.input.path))
		return build_id_print(out, identity_of_file(args.input.path), args.input.path);
	TRY(input_open(&input, invocation, &args.input, false));
	if (!args.only_hit && !input.recording->is_stream &&
	    features_has(&input.recording->features, FEATURE_BUILD_ID))
		return build_id_list_print(out, input.recording, NULL);

	AUTO(hit_dsos_release) struct hit_dsos hit = {};

	TRY(hit_dsos_open(&hit, input.recording, false));
	TRY(stream_add(&input.stream, &hit_dsos_stage, &hit));
	TRY(input_run(&input, NULL));
	return build_id_list_print(out, input.recording, &hit);
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "list the build ids in a recording, or print that of an ELF file",
	.usage = "[OPTIONS]",
	.examples = "perch buildid-list -H -i perf.data\n"
		    "perch buildid-list -i /bin/sh\n",
	.options = buildid_list_options,
	.run = run_buildid_list,
};
