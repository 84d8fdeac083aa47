/* A C program with the table that Go 1.20 would give it: small enough to seed the fuzzers. */
#include <stddef.h>
#include <stdint.h>

enum {
	SIZE = 100 /* of the one function, which is all inlined but for its first byte */
};

static volatile char pages[1 << 16];

int main(void)
{
	pages[sizeof(pages) / 2] = 1;
	return 0;
}

struct table {
	uint32_t magic;
	uint8_t zero[2], pc_unit, word_size;
	uint64_t function_count, file_count, unused, offsets[5];
	char names[24];
	uint32_t units[1];
	char files[8];
	uint8_t values[20];
	uint32_t functions[3 + 11 + 3 + 4], tree[4];
};

#define AT(part) offsetof(struct table, part)
#define SLICE(part) &table.part, (char *)0 + sizeof(table.part), 0

/* clang-format off */
static const struct table table __attribute__((section(".gopclntab"))) = {
	.magic = 0xfffffff1, .pc_unit = 1, .word_size = 8, .function_count = 1, .file_count = 1,
	.offsets = { AT(names), AT(units), AT(files), AT(values), AT(functions) },
	.names = "main.outer\0main.inner",
	.files = "tiny.go",
	/* At 1: always 0. At 4: line 7, then 3. At 9: not inlined, then node 0. */
	.values = { 0, 2, SIZE, 0, 16, 1, 7, SIZE - 1, 0, 0, 1, 2, SIZE - 1, 0 },
	.functions = { 0, 12, SIZE,
		       0, 0, 0, 0, 1, 1, 4, 3, 0, 0, 4 << 24,
		       0, 0, 9,
		       -1, -1, -1, 0 },
	.tree = { 0, 11, 0, 0 },
};

const void *module[48] = {
	&table, SLICE(names), SLICE(units), SLICE(files), SLICE(values), SLICE(functions),
	[21] = (char *)main + SIZE, [22] = main, [40] = table.tree,
};
/* clang-format on */
