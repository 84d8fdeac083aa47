/* Gives a fuzz target each file that a pattern matches, with no need of libFuzzer. */
#include <glob.h>
#include <stdio.h>

#include "base/file.h"
#include "fuzz.h"

static struct perch_error *replay(const char *path)
{
	AUTO(bytes_release) struct bytes contents = {};
	/* No spare room after the input, so that a sanitizer sees a read past its end. */
	AUTO(memory_release) uint8_t *input = NULL;

	TRY(file_read(path, &contents));
	input = NEED(malloc(contents.size ?: 1));
	memcpy(input, contents.data, contents.size);
	fprintf(stderr, "%s\n", path);
	LLVMFuzzerTestOneInput(input, contents.size);
	return NULL;
}

int main(int argc, char **argv)
{
	const int skipped = 77; /* to Meson */
	AUTO(error_release) struct perch_error *error = NULL;
	AUTO(globfree) glob_t found = {};

	if (argc != 2 || glob(argv[1], 0, NULL, &found) != 0) {
		fprintf(stderr, "no finding to replay; give one pattern that matches files\n");
		return skipped;
	}
	for (size_t i = 0; i < found.gl_pathc && !error; i++)
		error = replay(found.gl_pathv[i]);
	if (error)
		fprintf(stderr, "%s\n", error->message);
	return error != NULL;
}
