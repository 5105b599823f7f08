/* Plain structs to and from JSON, driven by one table for each struct, so that a field is written,
 * validated, copied and freed without being named four times. */
#pragma once

#include "base/json.h"

enum field_kind {
    FIELD_TEXT,     /* char *; NULL is null */
    FIELD_INTEGER,  /* int64_t, not negative */
    FIELD_OPTIONAL, /* int64_t; NO_VALUE is null */
    FIELD_NONZERO,  /* int64_t; 0 is null */
    FIELD_REAL,     /* double; NAN is null */
    FIELD_BOOL,     /* bool */
    FIELD_ENUM,     /* an enum, written as one of `names` */
    FIELD_STRINGS,  /* struct strings */
    FIELD_JSON,     /* json_t *; NULL is null */
    FIELD_RECORD,   /* a struct of type `record` */
    FIELD_LIST,     /* LIST_OF structs of type `record` */
};

#define NO_VALUE INT64_C(-1)

struct record_type;

struct field {
    const char *name;
    size_t offset;
    enum field_kind kind;
    bool required;            /* reading fails if it is missing or null */
    const char *const *names; /* NULL-terminated */
    const struct record_type *record;
    /* If set, it writes the field in the place of the usual way. NULL from it leaves the key out.
     */
    json_t *(*write)(const struct field *field, const void *slot);
    const void *rules; /* for code that reads the same table from another format */
};

struct record_type {
    size_t size;
    const struct field *fields;
    size_t field_count;
    bool omits_null; /* a field that is null is not written */
    /* Hooks for where the JSON differs from the struct. Each runs after the fields have been
     * converted, and may be NULL. */
    void (*finish_writing)(json_t *object, const void *record);
    int (*finish_reading)(void *record, const json_t *object, struct error *err);
};

#define FIELD(type, member, ...)                                                                   \
    {                                                                                              \
        .name = #member, .offset = offsetof(type, member), .kind = __VA_ARGS__                     \
    }
#define RECORD_TYPE(type, table, ...)                                                              \
    {                                                                                              \
        .size = sizeof(type), .fields = table, .field_count = COUNT_OF(table), __VA_ARGS__         \
    }

#define fields_each(item, type)                                                                    \
    for (const struct field *item = (type)->fields; item < (type)->fields + (type)->field_count;   \
         item++)

/* Copies every string as it is. Pass the result through json_hide_secrets before publishing it. */
NEVER_NULL json_t *record_to_json(const struct record_type *type, const void *record);
/* Fills a zeroed record. Unknown keys are skipped; a missing one is null, zero or empty. After an
 * error, which names the field, the record is zeroed again. */
MUST_CHECK int record_from_json(const struct record_type *type, void *record, const json_t *object,
                                struct error *err);
/* Overwrites `to` with a deep copy. */
void record_copy(const struct record_type *type, void *to, const void *from);
/* Frees what the record owns and zeroes it. */
void record_free(const struct record_type *type, void *record);

/* The same for one field, whose value is at `slot`. Only a field's own `write` can give NULL. */
json_t *field_to_json(const struct field *field, const void *slot);
/* Leaves a text, a JSON value or a list empty. */
void field_free(const struct field *field, void *slot);
/* A `write` for a field that is only copied and freed. */
json_t *field_write_nothing(const struct field *field, const void *slot);
