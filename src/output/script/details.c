#include "output/script/details.h"

#include "abi/sample_text.h"
#include "output/raw_dump.h"

enum {
	COLUMN_WIDTH = 16,
	BPF_BYTES_PER_LINE = 8,
};

/* Other events' data addresses need not lie in anything that was recorded as mapped. */
static bool is_page_fault(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct perch_error *print_address(const struct details *details, struct output *out,
					 field_set fields, const struct resolved_sample *sample)
{
	uint64_t address = sample->record->sample.addr;
	struct frame frame;

	output_hex(out, address, COLUMN_WIDTH, ' ');
	if (!is_page_fault(&sample->event->attr) || !(fields & (SHOW(SYM) | SHOW(DSO))))
		return NULL;
	TRY(machine_peek(details->machine, sample->task, address, &frame));
	if (fields & SHOW(SYM)) {
		output_char(out, ' ');
		frame_print_symbol(out, &frame, fields & SHOW(SYMOFF));
	}
	frame_print_dso(out, &frame, fields, details->frames);
	return NULL;
}

static struct perch_error *print_data_source(struct details *details, struct output *out,
					     uint64_t data_src)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	output_hex(&text, data_src, COLUMN_WIDTH, ' ');
	output_char(&text, ' ');
	data_source_print(&text, data_src);
	details->data_source_width = MAX(details->data_source_width, text.size);
	output_bytes(out, text.data, text.size);
	output_repeat(out, ' ', details->data_source_width - text.size);
	return output_flush(&text);
}

struct perch_error *details_print_before_frames(struct details *details, struct output *out,
						field_set fields,
						const struct resolved_sample *sample)
{
	const struct sample *values = &sample->record->sample;
	bool has_latencies = sample->record->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;

	if (fields & SHOW(ADDR))
		TRY(print_address(details, out, fields, sample));
	if (fields & SHOW(DATA_SRC))
		TRY(print_data_source(details, out, values->data_src));
	if (fields & SHOW(WEIGHT))
		output_decimal(out, has_latencies ? (uint32_t)values->weight : values->weight,
			       COLUMN_WIDTH, ' ');
	if (fields & SHOW(INS_LAT))
		output_decimal(out, (uint16_t)(values->weight >> 32), COLUMN_WIDTH, ' ');
	if (fields & SHOW(RETIRE_LAT))
		output_decimal(out, values->weight >> 48, COLUMN_WIDTH, ' ');
	if (fields & SHOW(CGROUP)) {
		output_char(out, ' ');
		output_name(out, machine_cgroup_path(details->machine, values->cgroup) ?: "unknown",
			    0);
	}
	return NULL;
}

static void print_registers(struct output *out, const struct registers *registers,
			    const struct arch *arch)
{
	uint64_t value;

	if (registers->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	output_text(out, " ABI:");
	output_decimal(out, registers->abi, 0, ' ');
	output_char(out, ' ');
	for (unsigned number = 0; number < 64; number++) {
		if (registers_get(registers, number, &value)) {
			output_name(out, arch_register_name(arch, number) ?: "unknown", 5);
			output_text(out, ":0x");
			output_hex(out, value, 0, ' ');
			output_char(out, ' ');
		}
	}
}

/* @fields has just one of BRANCH_FIELDS. */
static struct perch_error *print_branch_end(const struct details *details, struct output *out,
					    field_set fields, const struct resolved_sample *sample,
					    uint64_t address)
{
	struct frame frame = {};
	frame_id id;

	if (fields & (SHOW(BRSTACKSYM) | SHOW(BRSTACKOFF) | SHOW(DSO))) {
		TRY(machine_frame_at(details->machine, sample->task, address, &id));
		if (fields & SHOW(BRSTACKSYM))
			TRY(machine_name_frame(details->machine, id, FRAME_SYMBOL));
		frame = *machine_frame(details->machine, id);
	}
	if (fields & SHOW(BRSTACKSYM)) {
		frame_print_symbol(out, &frame, true);
	} else {
		output_text(out, "0x");
		output_hex(out,
			   fields & SHOW(BRSTACKOFF) && frame_is_in_file(&frame) ? frame.offset
										 : address,
			   0, ' ');
	}
	frame_print_dso(out, &frame, fields, details->frames);
	return NULL;
}

static void print_branch_flags(struct output *out, const struct branch *branch)
{
	output_text(out, branch->predicted ? "/P" : branch->mispredicted ? "/M" : "/-");
	output_text(out, branch->in_transaction ? "/X" : "/-");
	output_text(out, branch->aborted ? "/A/" : "/-/");
	output_decimal(out, branch->cycles, 0, ' ');
	output_char(out, '/');
	output_text(out, branch_type_text(branch));
	output_char(out, '/');
	output_text(out, branch_speculation_text(branch) ?: "-");
	output_char(out, ' ');
}

static struct perch_error *print_branches(const struct details *details, struct output *out,
					  field_set fields, const struct resolved_sample *sample)
{
	const struct branch_stack *stack = &sample->record->sample.branches;
	field_set forms = fields & BRANCH_FIELDS, first_form = forms & -forms;

	fields = (fields & ~BRANCH_FIELDS) | first_form;
	for (size_t i = 0; i < stack->count; i++) {
		struct branch branch = branch_at(stack, i);

		if (first_form != SHOW(BRSTACKSYM))
			output_char(out, ' ');
		TRY(print_branch_end(details, out, fields, sample, branch.from));
		output_char(out, '/');
		TRY(print_branch_end(details, out, fields, sample, branch.to));
		print_branch_flags(out, &branch);
	}
	return NULL;
}

static void print_bpf_output(struct output *out, struct span bytes)
{
	size_t printable = 0, padded;

	output_char(out, '\n');
	for (size_t start = 0; start < bytes.size; start += BPF_BYTES_PER_LINE) {
		output_printf(out, "%17s %04zx:", start ? "" : "BPF output:", start);
		raw_dump_line(out, bytes, start, BPF_BYTES_PER_LINE);
	}
	while (printable < bytes.size && bytes.data[printable] >= ' ' &&
	       bytes.data[printable] <= '~')
		printable++;
	for (padded = printable; padded < bytes.size && !bytes.data[padded];)
		padded++;
	if (printable < padded && padded == bytes.size)
		output_printf(out, "%17s \"%s\"\n", "BPF string:", (const char *)bytes.data);
}

struct perch_error *details_print_after_frames(const struct details *details, struct output *out,
					       field_set fields,
					       const struct resolved_sample *sample)
{
	const struct sample *values = &sample->record->sample;

	if (fields & SHOW(IREGS))
		print_registers(out, &values->interrupt_registers, details->arch);
	if (fields & SHOW(UREGS))
		print_registers(out, &values->user_registers, details->arch);
	if (fields & BRANCH_FIELDS)
		TRY(print_branches(details, out, fields, sample));
	if (fields & SHOW(BPF_OUTPUT))
		print_bpf_output(out, values->raw);
	if (fields & SHOW(PHYS_ADDR))
		output_hex(out, values->phys_addr, COLUMN_WIDTH, ' ');
	if (fields & SHOW(DATA_PAGE_SIZE)) {
		output_char(out, ' ');
		page_size_print(out, values->data_page_size);
	}
	if (fields & SHOW(CODE_PAGE_SIZE)) {
		output_char(out, ' ');
		page_size_print(out, values->code_page_size);
	}
	return NULL;
}
