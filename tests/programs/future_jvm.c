/* Exports HotSpot's tables, with only a version in them, and spins. Build with -rdynamic. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#ifndef VERSION
#define VERSION 99
#endif

struct row {
	const char *type, *name, *c_type;
	int32_t is_static;
	uint64_t offset;
	const void *address;
};

static const int version = VERSION;
static const struct row rows[] = {
	{ "Abstract_VM_Version", "_vm_major_version", "int", 1, 0, &version },
	{},
};

const struct row *gHotSpotVMStructs = rows, *gHotSpotVMTypes = rows + 1;
uint64_t gHotSpotVMStructEntryArrayStride = sizeof(struct row);
uint64_t gHotSpotVMStructEntryTypeNameOffset = offsetof(struct row, type);
uint64_t gHotSpotVMStructEntryFieldNameOffset = offsetof(struct row, name);
uint64_t gHotSpotVMStructEntryTypeStringOffset = offsetof(struct row, c_type);
uint64_t gHotSpotVMStructEntryIsStaticOffset = offsetof(struct row, is_static);
uint64_t gHotSpotVMStructEntryOffsetOffset = offsetof(struct row, offset);
uint64_t gHotSpotVMStructEntryAddressOffset = offsetof(struct row, address);
uint64_t gHotSpotVMTypeEntryArrayStride = sizeof(struct row);
uint64_t gHotSpotVMTypeEntryTypeNameOffset = offsetof(struct row, type);
uint64_t gHotSpotVMTypeEntrySizeOffset = offsetof(struct row, offset);

int main(void)
{
	puts("ready");
	fflush(NULL);
	getchar();
	while (clock() < CLOCKS_PER_SEC / 10)
		;
	puts("done");
	fflush(NULL);
	getchar();
	return 0;
}
