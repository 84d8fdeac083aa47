/* tracefmt/byte_text.h: arrays of bytes, as the kernel's printk() shows them. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"

void byte_text_hex(struct output *out, struct cursor bytes, const char *separator);
/* "00000001,000000ff" and "0-7,32", of a bitmap made of longs of that size. */
void byte_text_bit_mask(struct output *out, struct cursor longs, size_t long_size);
void byte_text_bit_list(struct output *out, struct cursor longs, size_t long_size);

/* Whether %p with this extension (M, I, U, h, b...) prints the bytes that its pointer points to. */
bool byte_text_knows(const char *extension);
/*
 * Prints as %p with such an @extension does. @width is the byte count of %ph. Sets bytes->overrun
 * if there are too few.
 */
void byte_text_print(struct output *out, struct cursor *bytes, const char *extension, size_t width,
		     size_t long_size);
