/* arch/table.h: shorthands for the files that fill in a struct arch. */
#pragma once

#include <elf.h>

#include "arch/arch.h"

/* Registers' names: TEN("r") is "r0" to "r9". */
#define TEN(prefix) \
	prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", \
		prefix "7", prefix "8", prefix "9"
#define SIXTEEN(prefix) \
	TEN(prefix), prefix "10", prefix "11", prefix "12", prefix "13", prefix "14", prefix "15"
#define THIRTY(prefix) TEN(prefix), TEN(prefix "1"), TEN(prefix "2")

#define FIRST_REGISTERS(count) ((1ULL << (count)) - 1)
/* A span over a string literal, without its NUL. */
#define OPCODES(text) \
	{ \
		.data = (const uint8_t *)(text), .size = sizeof(text) - 1 \
	}
