/*
 * base/libc_gaps.h: stand-ins for what perch takes from a recent glibc, for musl and older glibc.
 *
 * No file includes this: meson.build force-includes it where the C library needs it.
 */
#pragma once

/* glibc's other headers bring in the first two. The rest must come before the macros below. */
#include <endian.h>
#include <limits.h>

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define gettid() ((pid_t)syscall(SYS_gettid))

#ifndef R_AARCH64_IRELATIVE
#define R_AARCH64_IRELATIVE 1032
#endif

/* The kernel's layout. Before Linux 5.8's headers, it has no id of the mount. */
#define statx perch_statx
struct statx {
	uint32_t stx_mask, stx_blksize;
	uint64_t stx_attributes;
	uint32_t stx_nlink, stx_uid, stx_gid;
	uint16_t stx_mode;
	uint64_t stx_ino, stx_size, stx_blocks, stx_attributes_mask;
	struct {
		int64_t tv_sec;
		uint32_t tv_nsec, reserved;
	} stx_atime, stx_btime, stx_ctime, stx_mtime;
	uint32_t stx_rdev_major, stx_rdev_minor, stx_dev_major, stx_dev_minor;
	uint64_t stx_mnt_id, reserved[13];
};
_Static_assert(sizeof(struct statx) == 256, "the kernel fills all of it");

#ifndef STATX_INO
#define STATX_INO 0x100U
#define STATX_BTIME 0x800U
#endif
#ifndef STATX_MNT_ID
#define STATX_MNT_ID 0x1000U
#endif

static inline int statx(int folder, const char *path, int flags, unsigned mask,
			struct statx *status)
{
	return (int)syscall(SYS_statx, folder, path, flags, mask, status);
}

#ifndef __GLIBC__
#define TEMP_FAILURE_RETRY(call) \
	({ \
		long result_; \
		do \
			result_ = (call); \
		while (result_ == -1 && errno == EINTR); \
		result_; \
	})

/* musl's malloc has nothing to tune. */
#define mallopt(option, value) ((void)0)
#define malloc_trim(kept) ((void)0)

/* GNU's gives the text. musl's texts are constants, so any thread may ask. */
#define strerror_r(code, buffer, size) ((void)(buffer), strerror(code))

/* GNU's, unlike POSIX's, does not write to its argument. */
#define basename perch_basename
#define HAVE_DECL_BASENAME 1 /* for libiberty.h */
static inline char *basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return (char *)(slash ? slash + 1 : path);
}
#endif
