/* api/fields.c: gets and changes the fields of a sample. */
#include <errno.h>

#include "api/sample.h"

struct field {
	const char *name;
	uint64_t bit; /* of sample_type */
	size_t offset, size;
};

#define NUMBER(field, bit, member) \
	[PERCH_FIELD_##field] = { "PERCH_FIELD_" #field, PERF_SAMPLE_##bit, \
				  offsetof(struct sample, member), \
				  sizeof(((struct sample *)NULL)->member) }
static const struct field numbers[] = {
	NUMBER(IP, IP, ip),
	NUMBER(PID, TID, pid),
	NUMBER(TID, TID, tid),
	NUMBER(TIME, TIME, time),
	NUMBER(CPU, CPU, cpu),
	NUMBER(PERIOD, PERIOD, period),
	NUMBER(ADDRESS, ADDR, addr),
	NUMBER(WEIGHT, WEIGHT_TYPE, weight),
	NUMBER(DATA_SOURCE, DATA_SRC, data_src),
};

#define DATA(field, bit) [PERCH_DATA_##field] = { "PERCH_DATA_" #field, PERF_SAMPLE_##bit }
static const struct field data_fields[SAMPLE_DATA_FIELDS] = {
	DATA(CALLCHAIN, CALLCHAIN),
	DATA(RAW, RAW),
	DATA(USER_STACK, STACK_USER),
};

/* One that a later version added is one that no event records. */
static const struct field unknown = { .name = "that field" };
#define FIELD_IN(table, number) ((size_t)(number) < COUNT_OF(table) ? &(table)[number] : &unknown)

static const struct record *record_of(const struct perch_sample *sample)
{
	return sample->editable ?: sample->found->record;
}

static bool is_recorded(const struct perch_sample *sample, const struct field *field)
{
	return record_of(sample)->event->attr.sample_type & field->bit;
}

/* Other latencies may lie above the weight itself. */
static bool shares_its_word(const struct perch_sample *sample, enum perch_field number)
{
	return number == PERCH_FIELD_WEIGHT &&
	       record_of(sample)->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
}

bool perch_sample_get(const struct perch_sample *sample, enum perch_field number, uint64_t *value)
{
	const struct field *field = FIELD_IN(numbers, number);
	const struct record *record = record_of(sample);
	const void *member = (const char *)&record->sample + field->offset;
	const struct attr *attr = &record->event->attr;
	bool is_known = is_recorded(sample, field);

	if (number == PERCH_FIELD_PERIOD && !sample->editable &&
	    attr->sample_type & PERF_SAMPLE_READ) {
		*value = sample->found->period;
		return true;
	}
	is_known |= number == PERCH_FIELD_PERIOD && !attr->freq; /* it is the attr's */
	*value = !is_known			   ? 0
		 : field->size == sizeof(uint32_t) ? *(const uint32_t *)member
						   : *(const uint64_t *)member;
	if (shares_its_word(sample, number))
		*value &= UINT32_MAX;
	return is_known;
}

static struct span data_of(const struct sample *fields, enum perch_data number)
{
	const struct user_stack *stack = &fields->user_stack;

	if (number == PERCH_DATA_CALLCHAIN)
		return (struct span){ (const void *)fields->callchain.items,
				      fields->callchain.count * sizeof(uint64_t) };
	if (number == PERCH_DATA_RAW)
		return fields->raw;
	return (struct span){ stack->copy.data, MIN(stack->used, stack->copy.size) };
}

bool perch_sample_get_data(const struct perch_sample *sample, enum perch_data number, void *buffer,
			   size_t capacity, size_t *size)
{
	*size = 0;
	if (!is_recorded(sample, FIELD_IN(data_fields, number)))
		return false;
	struct span data = data_of(&record_of(sample)->sample, number);

	*size = data.size;
	if (data.size && capacity)
		memcpy(buffer, data.data, MIN(data.size, capacity));
	return true;
}

static struct perch_error *check_editable(const struct perch_sample *sample)
{
	if (sample->editable)
		return NULL;
	return error_with_code(EROFS, error_new("use perch_reader_rewrite()",
						"this sample can only be looked at"));
}

static struct perch_error *check_settable(const struct perch_sample *sample,
					  const struct field *field)
{
	TRY(check_editable(sample));
	if (is_recorded(sample, field))
		return NULL;
	return error_with_code(ENODATA, error_new(NULL, "cannot set %s: %s does not record it",
						  field->name, perch_sample_event(sample)));
}

static struct perch_error *does_not_fit(const struct field *field, const char *why)
{
	return error_with_code(ERANGE, error_new(NULL, "cannot set %s: %s", field->name, why));
}

struct perch_error *perch_sample_set(struct perch_sample *sample, enum perch_field number,
				     uint64_t value)
{
	const struct field *field = FIELD_IN(numbers, number);

	TRY(check_settable(sample, field));
	void *member = (char *)&sample->editable->sample + field->offset;

	if (number == PERCH_FIELD_PERIOD &&
	    sample->editable->event->attr.sample_type & PERF_SAMPLE_READ)
		return error_with_code(
			ENODATA,
			error_new(NULL, "cannot set %s: with :S, counters give it", field->name));
	if (value > UINT32_MAX &&
	    (field->size == sizeof(uint32_t) || shares_its_word(sample, number)))
		return does_not_fit(field, "it has 32 bits");
	if (shares_its_word(sample, number))
		value |= *(uint64_t *)member & ~(uint64_t)UINT32_MAX;
	if (field->size == sizeof(uint64_t))
		*(uint64_t *)member = value;
	else
		*(uint32_t *)member = value;
	return NULL;
}

static size_t padded_size(const struct sample *fields, enum perch_data number, size_t size)
{
	if (number == PERCH_DATA_RAW) /* it follows a length of 32 bits */
		return ROUND_UP(size + sizeof(uint32_t), sizeof(uint64_t)) - sizeof(uint32_t);
	/* A copy that is full would be taken for one that was too small for the stack. */
	if (number == PERCH_DATA_USER_STACK && size)
		return MAX(ROUND_UP(size, sizeof(uint64_t)), fields->user_stack.copy.size);
	return size;
}

static void point_at(struct sample *fields, enum perch_data number, struct span padded, size_t size)
{
	if (number == PERCH_DATA_CALLCHAIN) {
		fields->callchain = (struct words){ .items = (const void *)padded.data,
						    .count = size / sizeof(uint64_t) };
		fields->runtime_stack = 0; /* its frames had their places in the old chain */
	} else if (number == PERCH_DATA_RAW) {
		fields->raw = padded;
	} else {
		fields->user_stack = (struct user_stack){ padded, size };
	}
}

struct perch_error *perch_sample_set_data(struct perch_sample *sample, enum perch_data number,
					  const void *data, size_t size)
{
	static const char too_large[] = "the sample would be larger than 65535 bytes";
	const struct field *field = FIELD_IN(data_fields, number);

	TRY(check_settable(sample, field));
	if (size > RECORD_MAX_SIZE)
		return does_not_fit(field, too_large);
	if (number == PERCH_DATA_CALLCHAIN && size % sizeof(uint64_t))
		return does_not_fit(field, "its size must be a multiple of 8 bytes");

	struct record *record = sample->editable;
	struct sample changed = record->sample;
	AUTO(bytes_release) struct bytes copy = {};

	bytes_put(&copy, data, size);
	bytes_put_zeros(&copy, padded_size(&changed, number, size) - size);
	TRY(bytes_check(&copy));
	point_at(&changed, number, bytes_span(&copy), size);
	if (RECORD_HEADER_SIZE + sample_size(&record->event->attr, &changed) > RECORD_MAX_SIZE)
		return does_not_fit(field, too_large);
	record->sample = changed;
	bytes_release(&sample->new_data[number]);
	sample->new_data[number] = copy;
	copy = (struct bytes){};
	return NULL;
}

struct perch_error *perch_sample_drop(struct perch_sample *sample)
{
	TRY(check_editable(sample));
	sample->is_dropped = true;
	return NULL;
}
