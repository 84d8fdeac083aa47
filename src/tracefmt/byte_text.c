/* Hex dumps, bitmaps, network addresses and UUIDs. */
#include "tracefmt/byte_text.h"

#include <arpa/inet.h>

enum {
	MAC_SIZE = 6,
	IP4_SIZE = 4,
	IP6_SIZE = 16,
};

void byte_text_hex(struct output *out, struct cursor bytes, const char *separator)
{
	for (const char *before = ""; cursor_left(&bytes); before = separator) {
		output_text(out, before);
		output_hex(out, cursor_u8(&bytes), 2, '0');
	}
}

/* The byte of the bitmap that holds bits 8 * @i and up. */
static uint8_t bitmap_byte(struct cursor longs, size_t long_size, size_t i)
{
	cursor_take(&longs, longs.swap != HOST_IS_BIG_ENDIAN ? i ^ (long_size - 1) : i, 1);
	return cursor_u8(&longs);
}

void byte_text_bit_mask(struct output *out, struct cursor longs, size_t long_size)
{
	for (size_t i = cursor_left(&longs); i--;) {
		output_hex(out, bitmap_byte(longs, long_size, i), 2, '0');
		output_text(out, i && i % sizeof(uint32_t) == 0 ? "," : "");
	}
}

void byte_text_bit_list(struct output *out, struct cursor longs, size_t long_size)
{
	const char *separator = "";
	bool in_range = false;

	for (size_t bit = 0, start = 0; bit <= cursor_left(&longs) * 8; bit++) {
		if ((bitmap_byte(longs, long_size, bit / 8) >> bit % 8 & 1) == in_range)
			continue;
		in_range = !in_range;
		if (in_range) {
			output_printf(out, "%s%zu", separator, start = bit);
			separator = ",";
		} else if (bit - 1 > start) {
			output_printf(out, "-%zu", bit - 1);
		}
	}
}

/* Each hex digit of @pattern is the position of a byte to show; the rest stands as it is. */
static void print_pattern(struct output *out, struct cursor *c, size_t size, const char *pattern,
			  const char *byte_format)
{
	static const char digits[] = "0123456789abcdef";
	const uint8_t *bytes = cursor_take(c, size, 1);

	for (; bytes && *pattern; pattern++) {
		const char *digit = strchr(digits, *pattern);

		if (digit)
			output_printf(out, byte_format, bytes[digit - digits]);
		else
			output_char(out, *pattern);
	}
}

static void print_mac(struct output *out, struct cursor *c, const char *extension)
{
	bool is_reversed = extension[1] == 'R';

	print_pattern(out, c, MAC_SIZE,
		      *extension == 'm'	    ? (is_reversed ? "543210" : "012345")
		      : extension[1] == 'F' ? "0-1-2-3-4-5"
					    : (is_reversed ? "5:4:3:2:1:0" : "0:1:2:3:4:5"),
		      "%02x");
}

static void print_ip4(struct output *out, struct cursor *c, const char *extension)
{
	bool is_little_endian =
		strchr(extension, 'l') || (strchr(extension, 'h') && c->swap == HOST_IS_BIG_ENDIAN);

	print_pattern(out, c, IP4_SIZE, is_little_endian ? "3.2.1.0" : "0.1.2.3",
		      *extension == 'i' ? "%03u" : "%u");
}

static void print_ip6(struct output *out, struct cursor *c, const char *extension)
{
	char text[INET6_ADDRSTRLEN];

	if (*extension == 'i' || !strchr(extension, 'c')) {
		print_pattern(out, c, IP6_SIZE,
			      *extension == 'i' ? "0123456789abcdef" : "01:23:45:67:89:ab:cd:ef",
			      "%02x");
		return;
	}
	const void *bytes = cursor_take(c, IP6_SIZE, 1);

	output_text(out, bytes ? inet_ntop(AF_INET6, bytes, text, sizeof(text)) : "");
}

static void print_socket_address(struct output *out, struct cursor *c, const char *extension)
{
	uint16_t family = cursor_u16(c), port = cursor_u8(c) << 8;
	bool with_port = strchr(extension, 'p');

	port |= cursor_u8(c);
	if (family == AF_INET) {
		print_ip4(out, c, extension);
	} else if (family == AF_INET6) {
		cursor_u32(c); /* the flow */
		output_text(out, with_port ? "[" : "");
		print_ip6(out, c, extension);
		output_text(out, with_port ? "]" : "");
	} else {
		return;
	}
	if (with_port)
		output_printf(out, ":%u", port);
}

static void print_uuid(struct output *out, struct cursor *c, const char *extension)
{
	print_pattern(out, c, IP6_SIZE,
		      strpbrk(extension, "lL") ? "3210-54-76-89-abcdef" : "0123-45-67-89-abcdef",
		      strpbrk(extension, "BL") ? "%02X" : "%02x");
}

bool byte_text_knows(const char *extension)
{
	return *extension && strchr("MmIiUhb", *extension);
}

void byte_text_print(struct output *out, struct cursor *bytes, const char *extension, size_t width,
		     size_t long_size)
{
	char variant = extension[1];

	switch (*extension) {
	case 'M':
	case 'm':
		print_mac(out, bytes, extension);
		break;
	case 'U':
		print_uuid(out, bytes, extension);
		break;
	case 'h':
		byte_text_hex(out, cursor_split(bytes, width),
			      variant == 'C'   ? ":"
			      : variant == 'D' ? "-"
			      : variant == 'N' ? ""
					       : " ");
		break;
	case 'b':
		(variant == 'l' ? byte_text_bit_list : byte_text_bit_mask)(out, *bytes, long_size);
		break;
	default:
		(variant == '4'	  ? print_ip4
		 : variant == '6' ? print_ip6
				  : print_socket_address)(out, bytes, extension);
	}
}
