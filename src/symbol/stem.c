/* symbol/stem.c: recognises the suffixes that compilers give to copies of a function. */
#include "symbol/stem.h"

#include "base/text.h"

enum {
	RUST_HASH_DIGITS = 16
};

/* "cold", "isra.0" or "llvm.4F2A". A method of Go's or Java's may be "part", but has no number. */
static bool is_copy_suffix(const char *suffix)
{
	static const char *const numbered[] = { "isra.", "constprop.",	 "part.",   "lto_priv.",
						"llvm.", "specialized.", "__uniq.", "cold." };
	static const char *const plain[] = { "cold", "localalias" };
	const char *rest = NULL;

	for (size_t i = 0; !rest && i < COUNT_OF(numbered); i++) {
		const char *number = text_after(suffix, numbered[i]);
		size_t digits = number ? strspn(number, "0123456789ABCDEF") : 0;

		rest = digits ? number + digits : NULL;
	}
	for (size_t i = 0; !rest && i < COUNT_OF(plain); i++)
		rest = text_after(suffix, plain[i]);
	return rest && (!*rest || *rest == '.');
}

static bool is_rust_hash(const char *text)
{
	const char *hash = text_after(text, "::h");

	return hash && strspn(hash, "0123456789abcdef") == RUST_HASH_DIGITS &&
	       (!hash[RUST_HASH_DIGITS] || hash[RUST_HASH_DIGITS] == '.');
}

size_t symbol_stem_length(const char *name)
{
	const char *at = name + !!*name;

	while (*(at += strcspn(at, ".: ")) && !(*at == '.' && is_copy_suffix(at + 1)) &&
	       !text_after(at, " [clone .") && !is_rust_hash(at))
		at++;
	return at - name;
}
