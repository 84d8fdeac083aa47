/* data/contents.h: what a file holds, told from its first bytes. */
#pragma once

enum contents {
	HOLDS_OTHER,
	HOLDS_PROGRAM,
	HOLDS_RECORDING, /* gzipped or not */
	HOLDS_ARCHIVE,	 /* compressed in a way that perch never writes, so maybe a recording */
	HOLDS_COUNTS,	 /* as `stat -o` writes them */
	HOLDS_PAGE,	 /* as `flame` writes it */
};

/* HOLDS_OTHER if @fd cannot be read. */
enum contents contents_of(int fd);
