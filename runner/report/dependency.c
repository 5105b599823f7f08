#include "runner/report/dependency.h"

#include "base/text.h"

static const struct field dependency_fields[] = {
    FIELD(struct dependency, ecosystem, FIELD_TEXT, .required = true),
    FIELD(struct dependency, name, FIELD_TEXT, .required = true),
    FIELD(struct dependency, from, FIELD_TEXT),
    FIELD(struct dependency, to, FIELD_TEXT),
    FIELD(struct dependency, source_changed, FIELD_BOOL),
    FIELD(struct dependency, concerns, FIELD_STRINGS),
    FIELD(struct dependency, files, FIELD_STRINGS),
    FIELD(struct dependency, used_in, FIELD_STRINGS),
};
const struct record_type dependency_type = RECORD_TYPE(struct dependency, dependency_fields);

char *dependency_describe(const struct dependency *dependency)
{
    const char *from = dependency->from;
    const char *to = dependency->to;
    struct buf line = {.max = 4 * KIB};
    buf_printf(&line, "`%s` %s", dependency->name, text_or(from, text_or(to, "")));
    if (!from || !to)
        buf_add_text(&line, to ? " (new)" : " (removed)");
    else if (!text_equal(from, to))
        buf_printf(&line, " → %s", to);
    list_each (concern, &dependency->concerns)
        buf_printf(&line, "%s %s", concern == dependency->concerns.items ? ":" : ";", *concern);
    return buf_take(&line);
}
