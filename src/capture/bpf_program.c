#include "capture/bpf_program.h"

#ifdef PERCH_BPF
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/optional.h"

enum {
	RING_BYTES_FOR_A_CPU = 1 << 20,
	LARGEST_RING = 64 << 20
};

#define LIBBPF_FUNCTIONS(X) \
	X(libbpf_set_print) \
	X(bpf_object__open_mem) \
	X(bpf_object__load) \
	X(bpf_object__close) \
	X(bpf_object__next_program) \
	X(bpf_object__find_map_by_name) \
	X(bpf_object__find_map_fd_by_name) \
	X(bpf_program__fd) \
	X(bpf_map__set_max_entries) \
	X(bpf_map_update_elem) \
	X(bpf_map_delete_elem) \
	X(ring_buffer__new) \
	X(ring_buffer__consume) \
	X(ring_buffer__free)

struct bpf_program_run {
#define DECLARE(name) __typeof__(name) *name;
	LIBBPF_FUNCTIONS(DECLARE)
	struct bpf_object *object;
	struct ring_buffer *ring;
	bpf_message_taker *take;
	void *context;
	struct perch_error *error; /* from take() */
};

bool bpf_program_is_possible(void)
{
	return optional_open(OPTIONAL_LIBBPF);
}

static int take_message(void *context, void *data, size_t size)
{
	struct bpf_program_run *run = context;

	run->error = run->take(run->context, (struct span){ data, size });
	return run->error ? -1 : 0;
}

static uint32_t ring_size(void)
{
	uint32_t size = 4 * RING_BYTES_FOR_A_CPU;

	while (size < LARGEST_RING && size < sysconf(_SC_NPROCESSORS_ONLN) * RING_BYTES_FOR_A_CPU)
		size *= 2;
	return size;
}

static struct perch_error *refusal(int os_code)
{
	return error_new(NULL, "use Linux 5.8 or later, and allow BPF there (%s)",
			 strerror(os_code));
}

struct perch_error *bpf_program_load(struct span object, bpf_message_taker *take, void *context,
				     struct bpf_program_run **made)
{
	struct bpf_program_run *run = *made = NEED(calloc(1, sizeof(*run)));
	void *library = optional_open(OPTIONAL_LIBBPF);

#define FIND(name) \
	if (!(run->name = OPTIONAL_FUNCTION(library, name))) \
		return error_new(NULL, "install libbpf 1.0 or later (libbpf1 on Debian)");
	LIBBPF_FUNCTIONS(FIND)
	run->take = take;
	run->context = context;
	run->libbpf_set_print(NULL);
	run->object = run->bpf_object__open_mem(object.data, object.size, NULL);
	if (!run->object)
		return refusal(errno);
	run->bpf_map__set_max_entries(run->bpf_object__find_map_by_name(run->object, "messages"),
				      ring_size());
	if (run->bpf_object__load(run->object))
		return refusal(errno);
	run->ring =
		run->ring_buffer__new(run->bpf_object__find_map_fd_by_name(run->object, "messages"),
				      take_message, run, NULL);
	return run->ring ? NULL : refusal(errno);
}

void bpf_program_free(struct bpf_program_run *run)
{
	if (run && run->object) {
		run->ring_buffer__free(run->ring);
		run->bpf_object__close(run->object);
	}
	free(run);
}

int bpf_program_fd(const struct bpf_program_run *run)
{
	return run->bpf_program__fd(run->bpf_object__next_program(run->object, NULL));
}

struct perch_error *bpf_program_put(struct bpf_program_run *run, const char *map, const void *key,
				    const void *value)
{
	return run->bpf_map_update_elem(run->bpf_object__find_map_fd_by_name(run->object, map), key,
					value, BPF_ANY)
		       ? refusal(errno)
		       : NULL;
}

void bpf_program_remove(struct bpf_program_run *run, const char *map, const void *key)
{
	run->bpf_map_delete_elem(run->bpf_object__find_map_fd_by_name(run->object, map), key);
}

struct perch_error *bpf_program_drain(struct bpf_program_run *run)
{
	run->ring_buffer__consume(run->ring);
	return TAKE(run->error);
}
#else
bool bpf_program_is_possible(void)
{
	return false;
}

struct perch_error *bpf_program_load(struct span object UNUSED, bpf_message_taker *take UNUSED,
				     void *context UNUSED, struct bpf_program_run **run UNUSED)
{
	return error_new(NULL, "use a perch that was built with clang and libbpf");
}

/* With no program, none of these is reached. */
void bpf_program_free(struct bpf_program_run *run UNUSED)
{
}

int bpf_program_fd(const struct bpf_program_run *run UNUSED)
{
	abort();
}

struct perch_error *bpf_program_put(struct bpf_program_run *run UNUSED, const char *map UNUSED,
				    const void *key UNUSED, const void *value UNUSED)
{
	abort();
}

void bpf_program_remove(struct bpf_program_run *run UNUSED, const char *map UNUSED,
			const void *key UNUSED)
{
	abort();
}

struct perch_error *bpf_program_drain(struct bpf_program_run *run UNUSED)
{
	abort();
}
#endif
