#include "event/cpu_id.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "base/file.h"
#include "base/text.h"
#include "event/names.h"

enum {
	MIDR_VARIANT = 0xf << 20,
	MIDR_REVISION = 0xf,
	LONGEST_PATTERN = 256,
	MOST_ANCHORS = 8,
};

static struct perch_error *x86_id(UNUSED struct arena *arena, UNUSED const char **id)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned vendor[3], signature, unused[3];

	if (!__get_cpuid(0, &unused[0], &vendor[0], &vendor[2], &vendor[1]) ||
	    !__get_cpuid(1, &signature, &unused[0], &unused[1], &unused[2]))
		return NULL;
	unsigned family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;

	if (family >= 6)
		model |= (signature >> 16 & 0xf) << 4;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	*id = NEED(arena_printf(arena, "%.12s-%u-%X-%X", (const char *)vendor, family, model,
				signature & 0xf));
#endif
	return NULL;
}

struct perch_error *cpu_id_of(struct arena *arena, int cpu, const char **id)
{
	AUTO(memory_release) char *midr = NULL;
	const char *chosen = getenv("PERF_CPUID");

	*id = NULL;
	if (!chosen || !*chosen) {
		TRY(error_pass_over(file_read_text(
			&midr, "%s/devices/system/cpu/cpu%d/regs/identification/midr_el1",
			sysfs_root(), cpu)));
		if (!midr)
			return x86_id(arena, id);
		chosen = midr;
	}
	*id = text_trim(NEED(arena_strdup(arena, chosen)));
	return NULL;
}

static bool parse_midr(const char *text, uint64_t *midr)
{
	return strncasecmp(text, "0x", 2) == 0 && text_to_u64(text, midr);
}

/* A row serves its own variant and revision of a part, and all later ones. */
static bool midr_matches(uint64_t row, uint64_t cpu)
{
	const uint64_t version = MIDR_VARIANT | MIDR_REVISION;

	return (row & ~version) == (cpu & ~version) && (cpu & version) >= (row & version);
}

/* An x86 identifier ends with a stepping, which only some rows care about. */
static size_t length_without_stepping(const char *id)
{
	size_t dashes = 0;

	for (const char *c = id; *c; c++)
		dashes += *c == '-';
	return dashes == 3 ? (size_t)(strrchr(id, '-') - id) : strlen(id);
}

/*
 * regcomp() copies whatever is repeated or follows an anchor, and regexec() backtracks for
 * references, so a few bytes could take them hours.
 */
static struct perch_error *check_pattern(const char *pattern)
{
	size_t length = strlen(pattern), anchors = 0;

	for (const char *c = pattern; *c && length <= LONGEST_PATTERN; c++) {
		bool repeats_more = c[1] && ((strchr("*+?}", *c) && strchr("*+?{", c[1])) ||
					     (*c == ')' && strchr("*+{", c[1])));

		if (repeats_more ||
		    (*c == '\\' && (isalnum((uint8_t)c[1]) || strchr("<>`'", c[1]))))
			return error_new("repeat only characters and [sets], and escape no letter",
					 "the pattern '%s' cannot have '%.2s'", pattern, c);
		anchors += *c == '$' || (*c == '^' && (c == pattern || c[-1] != '['));
		if (isdigit((uint8_t)c[1]) && (*c == '{' || *c == ','))
			length += MIN(strtoul(c + 1, NULL, 10), LONGEST_PATTERN);
	}
	if (anchors > MOST_ANCHORS)
		return error_new(NULL, "a pattern has more of ^ and $ than the limit of %d",
				 MOST_ANCHORS);
	if (length > LONGEST_PATTERN)
		return error_new(NULL, "a pattern and its repeats are longer than the limit of %d",
				 LONGEST_PATTERN);
	return NULL;
}

struct perch_error *cpu_id_matches(struct arena *arena, const char *pattern, const char *id,
				   bool *matches)
{
	uint64_t row_midr, cpu_midr;
	regmatch_t match;
	regex_t regex;

	/* PowerPC's identifiers are also hexadecimal, but half as long. */
	if (strlen(pattern) > strlen("0x00000000") && parse_midr(pattern, &row_midr)) {
		*matches = parse_midr(id, &cpu_midr) && midr_matches(row_midr, cpu_midr);
		return NULL;
	}
	TRY(check_pattern(pattern));
	/* Lower case keeps [[:XDIGIT:]] the name of a class. */
	int failure = regcomp(&regex, NEED(name_in_case(arena, pattern, tolower)),
			      REG_EXTENDED | REG_ICASE);

	if (failure)
		return failure == REG_ESPACE
			       ? error_no_memory()
			       : error_new(NULL, "'%s' is not a regular expression", pattern);
	errno = 0; /* for want of memory, regexec() says that there is no match */
	*matches = regexec(&regex, id, 1, &match, 0) == 0 && match.rm_so == 0 &&
		   (!id[match.rm_eo] || (size_t)match.rm_eo == length_without_stepping(id));
	failure = errno;
	regfree(&regex);
	return failure == ENOMEM ? error_no_memory() : NULL;
}

/* Cuts the next field off *@row, less spaces and quotes; NULL at the end. */
static char *next_field(char **row)
{
	if (!*row)
		return NULL;
	char *start = text_trim(*row), *quote = *start == '"' ? strchr(start + 1, '"') : NULL;

	if (!quote) {
		*row = start;
		return text_trim(strsep(row, ","));
	}
	*quote = '\0';
	*row = quote + 1;
	strsep(row, ",");
	return text_trim(start + 1);
}

/* A row is PATTERN,VERSION,FOLDER,KIND. The heading is one that matches no CPU. */
struct perch_error *cpu_id_folder(struct arena *arena, const char *mapfile, const char *id,
				  const char **folder)
{
	AUTO(memory_release) char *text = NULL;
	bool has_rows = false;

	*folder = NULL;
	TRY(file_read_text(&text, "%s", mapfile));
	for (char *rest = text, *row; !*folder && (row = text_next_line(&rest));) {
		const char *pattern = next_field(&row);
		const char *name = next_field(&row) ? next_field(&row) : NULL;
		bool matches = false;

		if (pattern[0] == '#' || !name || !*name)
			continue;
		has_rows = true;
		struct perch_error *error = cpu_id_matches(arena, pattern, id, &matches);
		if (error)
			return error_wrap(error, "cannot use '%s'", mapfile);
		if (matches)
			*folder = NEED(arena_strdup(arena, name));
	}
	if (!has_rows)
		return error_new("separate the fields with commas",
				 "'%s' has no row like PATTERN,VERSION,FOLDER,KIND", mapfile);
	return NULL;
}
