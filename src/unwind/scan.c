/* unwind/scan.c: which architecture has which scanner. */
#include "unwind/scanner.h"

static const struct {
	const struct arch *arch;
	row_scanner *scan;
} scanners[] = {
	{ .arch = &arch_x86_64, .scan = x86_scan_row },
	{ .arch = &arch_arm64, .scan = arm64_scan_row },
};

bool scan_row(const struct arch *arch, const struct machine_code *code, uint64_t offset,
	      bool is_caller, struct cfi_row *row)
{
	for (size_t i = 0; i < COUNT_OF(scanners); i++)
		if (scanners[i].arch == arch)
			return scanners[i].scan(code, offset, is_caller, row);
	return false;
}
