/* The kernel's records other than samples, one line each. */
#include "output/record_text.h"

#include <inttypes.h>
#include <sys/mman.h>

static void print_mapping_identity(struct output *out, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;
	char id[BUILD_ID_TEXT_SIZE];

	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		output_printf(out, " <%s>", build_id_text(&mmap->build_id, id));
	else
		output_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap->major, mmap->minor,
			      mmap->inode, mmap->inode_generation);
}

static void print_mmap(struct output *out, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;

	output_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap->pid, mmap->tid,
		      mmap->start, mmap->size, mmap->file_offset);
	if (record->type == PERF_RECORD_MMAP) {
		output_text(out, record->misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
	} else {
		print_mapping_identity(out, record);
		output_printf(out, "]: %c%c%c%c ", mmap->protection & PROT_READ ? 'r' : '-',
			      mmap->protection & PROT_WRITE ? 'w' : '-',
			      mmap->protection & PROT_EXEC ? 'x' : '-',
			      mmap->flags & MAP_SHARED ? 's' : 'p');
	}
	output_name(out, mmap->path, 0);
}

static void print_switch(struct output *out, const struct record *record)
{
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	output_printf(out, " %-11s", !leaves ? "IN" : preempted ? "OUT preempt" : "OUT");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		output_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev",
			      record->thread.pid, record->thread.tid);
}

static void print_namespaces(struct output *out, const struct record_namespaces *spaces)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	size_t count = spaces->links.count / 2;

	output_printf(out, " %d/%d - nr_namespaces: %zu\n\t\t[", spaces->pid, spaces->tid, count);
	for (size_t i = 0; i < count; i++)
		output_printf(out, "%s%s%zu/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "",
			      i && i % 4 == 0 ? "\n\t\t " : "", i,
			      i < COUNT_OF(names) ? names[i] : "UNKNOWN",
			      words_at(&spaces->links, 2 * i), words_at(&spaces->links, 2 * i + 1));
	output_char(out, ']');
}

static void print_text_poke(struct output *out, const struct record_text_poke *poke)
{
	output_printf(out, " %" PRIx64 "  old len %u new len %u", poke->address, poke->old_size,
		      poke->new_size);
	for (size_t i = 0; i < MIN(poke->bytes.size, (size_t)poke->old_size + poke->new_size);
	     i++) {
		bool is_old = i < poke->old_size;

		if ((is_old ? i : i - poke->old_size) % 16 == 0)
			output_printf(out, "\n%15s bytes:", is_old ? "Old" : "New");
		output_printf(out, " %02x", poke->bytes.data[i]);
	}
}

static void print_aux(struct output *out, const struct record_aux *aux)
{
	output_printf(
		out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [%s%s%s%s]",
		aux->offset, aux->size, aux->flags, aux->flags & PERF_AUX_FLAG_TRUNCATED ? "T" : "",
		aux->flags & PERF_AUX_FLAG_OVERWRITE ? "O" : "",
		aux->flags & PERF_AUX_FLAG_PARTIAL ? "P" : "",
		aux->flags & PERF_AUX_FLAG_COLLISION ? "C" : "");
}

static void print_body(struct output *out, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		print_mmap(out, record);
		break;
	case PERF_RECORD_COMM:
		output_masked(out, "%s: %s:%d/%d",
			      record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec" : "",
			      record->comm.name, record->comm.pid, record->comm.tid);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		output_printf(out, "(%d:%d):(%d:%d)", record->task.pid, record->task.tid,
			      record->task.parent_pid, record->task.parent_tid);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		output_printf(out, " lost %" PRIu64, record->lost.count);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		print_switch(out, record);
		break;
	case PERF_RECORD_NAMESPACES:
		print_namespaces(out, &record->namespaces);
		break;
	case PERF_RECORD_CGROUP:
		output_masked(out, " cgroup: %" PRIu64 " %s", record->cgroup.id,
			      record->cgroup.path);
		break;
	case PERF_RECORD_KSYMBOL:
		output_masked(out, " addr %" PRIx64 " len %u type %u flags 0x%x name %s",
			      record->ksymbol.start, record->ksymbol.size, record->ksymbol.type,
			      record->ksymbol.flags, record->ksymbol.name);
		break;
	case PERF_RECORD_BPF_EVENT:
		output_printf(out, " type %u, flags %u, id %u", record->bpf_event.type,
			      record->bpf_event.flags, record->bpf_event.id);
		break;
	case PERF_RECORD_TEXT_POKE:
		print_text_poke(out, &record->text_poke);
		break;
	case PERF_RECORD_AUX:
		print_aux(out, &record->aux);
		break;
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		output_printf(out, " hw_id: %#" PRIx64, record->aux_hardware_id);
		break;
	case PERF_RECORD_ITRACE_START:
		output_printf(out, " pid: %u tid: %u", record->thread.pid, record->thread.tid);
		break;
	default:
		break;
	}
}

void record_text_print(struct output *out, const struct record *record)
{
	output_printf(out, "PERF_RECORD_%s", record_type_name(record->type) ?: "UNKNOWN");
	print_body(out, record);
	output_char(out, '\n');
}
