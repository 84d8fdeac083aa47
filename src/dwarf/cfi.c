/* dwarf/cfi.c: parses CIEs, FDEs and .eh_frame_hdr. */
#include "dwarf/cfi.h"

#include <dwarf.h>

#include "base/leb128.h"
#include "base/search.h"

enum {
	POINTER_FORMAT_MASK = 0x0f,
	HEADER_VERSION = 1,
	HEADER_ROW_SIZE = 8,
	LARGEST_CIE = 1024, /* it is read again for each FDE */
};

static uint64_t read_pointer_value(struct cursor *c, uint8_t encoding)
{
	switch (encoding & POINTER_FORMAT_MASK) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_u32(c);
	case DW_EH_PE_udata2:
		return cursor_u16(c);
	case DW_EH_PE_sdata2:
		return (int16_t)cursor_u16(c);
	case DW_EH_PE_uleb128:
		return cursor_uleb(c);
	case DW_EH_PE_sleb128:
		return cursor_sleb(c);
	default:
		cursor_fail(c);
		return 0;
	}
}

uint64_t cfi_pointer(struct cursor *c, uint8_t encoding, const struct elf_section *section)
{
	uint64_t here = section->address + (c->pos - section->bytes.data);
	uint64_t value = read_pointer_value(c, encoding);

	switch (encoding & ~POINTER_FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return value;
	case DW_EH_PE_pcrel:
		return here + value;
	case DW_EH_PE_datarel:
		return section->address + value;
	default:
		cursor_fail(c);
		return 0;
	}
}

/* What CIEs and FDEs begin with. */
struct cfi_header {
	struct cursor body;
	bool is_cie;
	uint64_t cie_offset, next_offset;
};

static bool read_piece(const struct cfi_table *table, uint64_t offset, struct cfi_header *piece)
{
	const uint8_t *base = table->frames.bytes.data;
	struct cursor c = cursor_at(table->frames.bytes, offset, HOST_IS_BIG_ENDIAN);
	uint64_t length = cursor_u32(&c);
	bool is_wide = length == UINT32_MAX;

	piece->body = cursor_split(&c, is_wide ? cursor_u64(&c) : length);
	if (c.overrun)
		return false;
	piece->next_offset = c.pos - base;

	uint64_t id_offset = piece->next_offset - cursor_left(&piece->body);
	bool has_wide_id = is_wide && table->is_debug_frame;
	uint64_t id = has_wide_id ? cursor_u64(&piece->body) : cursor_u32(&piece->body);

	piece->is_cie = table->is_debug_frame ? id == (has_wide_id ? UINT64_MAX : UINT32_MAX) : !id;
	piece->cie_offset = table->is_debug_frame ? id : id_offset - id;
	return true;
}

static void read_augmentation(struct cursor *c, const char *letters, struct cfi_entry *entry)
{
	struct cursor data = cursor_split(c, cursor_uleb(c));

	for (; *letters; letters++) {
		if (*letters == 'R')
			entry->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'S')
			entry->is_signal_frame = true;
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			read_pointer_value(&data, cursor_u8(&data));
		else if (*letters != 'B' && *letters != 'G') /* arm64's, which have no data */
			data.overrun |= strchr(letters, 'R') != NULL; /* R's data cannot be found */
	}
	c->overrun |= data.overrun;
}

static bool read_cie(const struct cfi_table *table, uint64_t offset, struct cfi_entry *entry)
{
	struct cfi_header cie;

	if (!read_piece(table, offset, &cie) || !cie.is_cie || cursor_left(&cie.body) > LARGEST_CIE)
		return false;
	struct cursor *c = &cie.body;
	uint8_t version = cursor_u8(c);
	const char *augmentation = cursor_string(c);

	if (version != 1 && version != 3 && version != 4)
		return false;
	/* The sizes of an address and of a segment selector. */
	if (version == 4 && (cursor_u8(c) != sizeof(uint64_t) || cursor_u8(c)))
		return false;
	*entry = (struct cfi_entry){ .has_augmentation_data = *augmentation == 'z' };
	entry->code_alignment = cursor_uleb(c);
	entry->data_alignment = cursor_sleb(c);
	entry->return_column = version == 1 ? cursor_u8(c) : cursor_uleb(c);
	if (entry->has_augmentation_data)
		read_augmentation(c, augmentation + 1, entry);
	else if (strcmp(augmentation, "S") == 0)
		entry->is_signal_frame = true;
	else if (*augmentation)
		return false;
	entry->initial_instructions = cursor_rest(c);
	return !c->overrun;
}

static bool read_fde(const struct cfi_table *table, struct cfi_header *fde, struct cfi_entry *entry)
{
	struct cursor *c = &fde->body;

	if (fde->is_cie || c->overrun || !read_cie(table, fde->cie_offset, entry))
		return false;
	entry->start = cfi_pointer(c, entry->pointer_encoding, &table->frames);
	entry->size = read_pointer_value(c, entry->pointer_encoding);
	if (entry->has_augmentation_data)
		cursor_take(c, cursor_uleb(c), 1);
	entry->instructions = cursor_rest(c);
	return !c->overrun;
}

/* Gives the address of .eh_frame, and the rows if they are the usual pairs of 32-bit offsets. */
static uint64_t read_header(const struct elf_section *header, struct span *rows)
{
	struct cursor c = cfi_cursor(header->bytes);
	uint8_t version = cursor_u8(&c), target_encoding = cursor_u8(&c);
	uint8_t count_encoding = cursor_u8(&c), row_encoding = cursor_u8(&c);

	if (version != HEADER_VERSION)
		return 0;
	uint64_t target = cfi_pointer(&c, target_encoding, header);

	if (c.overrun)
		return 0;
	uint64_t count = cfi_pointer(&c, count_encoding, header);
	const uint8_t *first = cursor_take(&c, count, HEADER_ROW_SIZE);

	if (!c.overrun && row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		*rows = (struct span){ first, count * HEADER_ROW_SIZE };
	return target;
}

static int compare_starts(const void *left, const void *right)
{
	const struct cfi_start *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->entry_offset, b->entry_offset);
}

struct perch_error *cfi_table_index(struct cfi_table *table)
{
	struct cfi_header piece;

	read_header(&table->header, &table->header_rows);
	if (table->header_rows.size)
		return NULL;
	for (uint64_t offset = 0; read_piece(table, offset, &piece); offset = piece.next_offset) {
		struct cfi_entry entry;

		/* A linker leaves the entries of discarded functions at address 0. */
		if (read_fde(table, &piece, &entry) && entry.start && entry.size)
			TRY(vec_push(&table->starts, (struct cfi_start){ entry.start, offset }));
	}
	vec_sort(&table->starts, compare_starts);
	return NULL;
}

/* Segments, unlike sections, survive any stripping. */
struct perch_error *cfi_table_load_eh_frame(struct cfi_table *table, struct elf_file *binary)
{
	const struct elf_segment *header = elf_file_segment(binary, PT_GNU_EH_FRAME);
	struct elf_section *frames = &table->frames;

	if (header) {
		table->header.address = header->address;
		table->header.bytes = elf_file_bytes_at(binary, header->address, header->file_size);
	}
	TRY(elf_file_section(binary, ".eh_frame", frames));
	if (!frames->bytes.size && header) {
		frames->address = read_header(&table->header, &(struct span){});
		frames->bytes = elf_file_bytes_at(binary, frames->address, UINT64_MAX);
	}
	return cfi_table_index(table);
}

void cfi_table_release(struct cfi_table *table)
{
	vec_release(&table->starts);
}

static struct cfi_start start_at(const struct cfi_table *table, size_t i)
{
	if (!table->header_rows.size)
		return table->starts.items[i];
	struct cursor c = cfi_cursor(
		(struct span){ table->header_rows.data + i * HEADER_ROW_SIZE, HEADER_ROW_SIZE });
	uint64_t address = table->header.address + (int32_t)cursor_u32(&c);
	uint64_t entry = table->header.address + (int32_t)cursor_u32(&c);

	return (struct cfi_start){ address, entry - table->frames.address };
}

static size_t start_count(const struct cfi_table *table)
{
	return table->header_rows.size / HEADER_ROW_SIZE ?: table->starts.count;
}

static size_t count_starts_up_to(const struct cfi_table *table, uint64_t address)
{
	return count_leading(i, start_count(table), start_at(table, i).address <= address);
}

uint64_t cfi_next_start(const struct cfi_table *table, uint64_t address)
{
	size_t next = count_starts_up_to(table, address);

	return next < start_count(table) ? start_at(table, next).address : UINT64_MAX;
}

bool cfi_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry)
{
	size_t after = count_starts_up_to(table, address);
	struct cfi_header piece;

	return after && read_piece(table, start_at(table, after - 1).entry_offset, &piece) &&
	       read_fde(table, &piece, entry) && address - entry->start < entry->size;
}
