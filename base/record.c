#include "base/record.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct any_list {
    char *items;
    size_t count;
};

static json_t *list_to_json(const struct field *field, const struct any_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(
            array, field->kind == FIELD_STRINGS
                       ? json_text(((char **)list->items)[i])
                       : record_to_json(field->record, list->items + i * field->record->size));
    return array;
}

json_t *field_write_nothing(const struct field *field, const void *slot)
{
    (void)field, (void)slot;
    return NULL;
}

json_t *field_to_json(const struct field *field, const void *slot)
{
    if (field->write)
        return field->write(field, slot);
    const int64_t *integer = slot;
    const double *real = slot;
    switch (field->kind) {
    case FIELD_TEXT:
        return json_text(*(char *const *)slot);
    case FIELD_INTEGER:
        return json_integer(*integer);
    case FIELD_OPTIONAL:
        return *integer == NO_VALUE ? json_null() : json_integer(*integer);
    case FIELD_NONZERO:
        return *integer == 0 ? json_null() : json_integer(*integer);
    case FIELD_REAL:
        return isfinite(*real) ? json_real(*real) : json_null();
    case FIELD_BOOL:
        return json_boolean(*(const bool *)slot);
    case FIELD_ENUM:
        return json_string(field->names[*(const int *)slot]);
    case FIELD_JSON:
        return *(json_t *const *)slot ? json_deep_copy(*(json_t *const *)slot) : json_null();
    case FIELD_RECORD:
        return record_to_json(field->record, slot);
    case FIELD_STRINGS:
    case FIELD_LIST:
        break;
    }
    return list_to_json(field, slot);
}

json_t *record_to_json(const struct record_type *type, const void *record)
{
    json_t *object = json_object();
    fields_each (field, type) {
        json_t *value = field_to_json(field, (const char *)record + field->offset);
        if (value && !(type->omits_null && json_is_null(value)))
            json_object_set_new(object, field->name, value);
    }
    if (type->finish_writing)
        type->finish_writing(object, record);
    return object;
}

static int list_from_json(const struct field *field, struct any_list *list, const json_t *array,
                          struct error *err)
{
    if (!json_is_array(array))
        return error_set(err, 0, "expected a list");
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (field->kind == FIELD_STRINGS) {
            if (!json_is_string(item))
                return error_set(err, 0, "item %zu: expected a string", i + 1);
            strings_add((struct strings *)list, json_string_value(item));
            continue;
        }
        size_t size = field->record->size;
        list->items = list_grow(list->items, list->count, size);
        if (record_from_json(field->record, list->items + list->count++ * size, item, err) < 0)
            return error_wrap(err, "item %zu", i + 1);
    }
    return 0;
}

static int field_from_json(const struct field *field, void *slot, json_t *value, struct error *err)
{
    switch (field->kind) {
    case FIELD_TEXT:
        *(char **)slot = xstrdup(json_string_value(value));
        return json_is_string(value) ? 0 : error_set(err, 0, "expected a string");
    case FIELD_INTEGER:
    case FIELD_OPTIONAL:
    case FIELD_NONZERO:
        /* Below 2^53, so that no sum of them overflows and every JSON reader agrees. */
        *(int64_t *)slot = json_integer_value(value);
        if (!json_is_integer(value) || (uint64_t)json_integer_value(value) >> 53)
            return error_set(err, 0, "expected a whole number from 0 to 2^53");
        return 0;
    case FIELD_REAL:
        *(double *)slot = json_number_value(value);
        return json_is_number(value) ? 0 : error_set(err, 0, "expected a number");
    case FIELD_BOOL:
        *(bool *)slot = json_is_true(value);
        return json_is_boolean(value) ? 0 : error_set(err, 0, "expected true or false");
    case FIELD_ENUM:
        *(int *)slot = text_index(field->names, json_string_value(value));
        return *(int *)slot >= 0 ? 0 : error_set(err, 0, "expected a word like %s", *field->names);
    case FIELD_JSON:
        *(json_t **)slot = json_incref(value);
        return 0;
    case FIELD_RECORD:
        return record_from_json(field->record, slot, value, err);
    case FIELD_STRINGS:
    case FIELD_LIST:
        break;
    }
    return list_from_json(field, slot, value, err);
}

static int field_from_nothing(const struct field *field, void *slot, struct error *err)
{
    if (field->kind == FIELD_OPTIONAL)
        *(int64_t *)slot = NO_VALUE;
    else if (field->kind == FIELD_REAL)
        *(double *)slot = NAN;
    return field->required ? error_set(err, 0, "missing") : 0;
}

int record_from_json(const struct record_type *type, void *record, const json_t *object,
                     struct error *err)
{
    if (!json_is_object(object))
        return error_set(err, 0, "expected an object");
    fields_each (field, type) {
        void *slot = (char *)record + field->offset;
        json_t *value = json_object_get(object, field->name);
        int result = value && !json_is_null(value) ? field_from_json(field, slot, value, err)
                                                   : field_from_nothing(field, slot, err);
        if (result < 0) {
            record_free(type, record);
            return error_wrap(err, "%s", field->name);
        }
    }
    if (type->finish_reading && type->finish_reading(record, object, err) < 0) {
        record_free(type, record);
        return -1;
    }
    return 0;
}

static void list_copy(const struct field *field, struct any_list *to, const struct any_list *from)
{
    *to = (struct any_list){0};
    for (size_t i = 0; i < from->count; i++) {
        if (field->kind == FIELD_STRINGS) {
            strings_add((struct strings *)to, ((char **)from->items)[i]);
            continue;
        }
        size_t size = field->record->size;
        to->items = list_grow(to->items, to->count++, size);
        record_copy(field->record, to->items + i * size, from->items + i * size);
    }
}

void record_copy(const struct record_type *type, void *to, const void *from)
{
    memcpy(to, from, type->size);
    fields_each (field, type) {
        void *slot = (char *)to + field->offset;
        const void *source = (const char *)from + field->offset;
        if (field->kind == FIELD_TEXT)
            *(char **)slot = xstrdup(*(char *const *)source);
        else if (field->kind == FIELD_JSON)
            *(json_t **)slot = json_deep_copy(*(json_t *const *)source);
        else if (field->kind == FIELD_RECORD)
            record_copy(field->record, slot, source);
        else if (field->kind == FIELD_STRINGS || field->kind == FIELD_LIST)
            list_copy(field, slot, source);
    }
}

void field_free(const struct field *field, void *slot)
{
    if (field->kind == FIELD_TEXT) {
        replace_text(slot, NULL);
    } else if (field->kind == FIELD_JSON) {
        json_decref(TAKE(*(json_t **)slot));
    } else if (field->kind == FIELD_RECORD) {
        record_free(field->record, slot);
    } else if (field->kind == FIELD_STRINGS) {
        strings_free(slot);
    } else if (field->kind == FIELD_LIST) {
        struct any_list *list = slot;
        for (size_t i = 0; i < list->count; i++)
            record_free(field->record, list->items + i * field->record->size);
        free(list->items);
        *list = (struct any_list){0};
    }
}

void record_free(const struct record_type *type, void *record)
{
    fields_each (field, type)
        field_free(field, (char *)record + field->offset);
    memset(record, 0, type->size);
}
