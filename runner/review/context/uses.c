#include "runner/review/context/uses.h"

#include "base/log.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { NAME_LENGTH_MIN = 3, SHOWN_LINE_MAX = 140, USES_PER_FILE_MAX = 3, USES_COUNTED_MAX = 200 };

/* The index maps each name to {count, places}, where a place is a line ready to be shown. */
json_t *uses_new(void)
{
    return json_object();
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' ||
           (unsigned char)byte >= 0x80;
}

void uses_watch(json_t *uses, const char *name)
{
    static const char *const everywhere[] = {"main",     "new",     "constructor", "initialize",
                                             "__init__", "exports", NULL};
    if (strlen(name) >= NAME_LENGTH_MIN && text_index(everywhere, name) < 0 &&
        json_object_size(uses) < SYMBOLS_MAX && !json_object_get(uses, name))
        json_object_set_new(uses, name, json_pack("{si s[]}", "count", 0, "places"));
}

struct searched_line {
    const char *path;
    int64_t number;
    const char *text;
    size_t length;
};

/* `in_file` has the lines of this file on which the name has been seen. */
static void record(json_t *entry, json_t *in_file, const struct searched_line *line)
{
    size_t seen = json_array_size(in_file);
    if (seen && json_integer_value(json_array_get(in_file, seen - 1)) == line->number)
        return;
    json_array_append_new(in_file, json_integer(line->number));
    json_set_integer(entry, "count", json_integer_at(entry, "count", 0) + 1);
    json_t *places = json_object_get(entry, "places");
    if (seen >= USES_PER_FILE_MAX || json_array_size(places) == USES_KEPT_MAX)
        return;
    size_t indent = strspn(line->text, " \t");
    cleanup_buf struct buf place = {.max = KIB};
    log_escape(&place, line->path, strlen(line->path));
    buf_printf(
        &place, ":%lld: %.*s", (long long)line->number,
        (int)utf8_prefix(line->text + indent, strcspn(line->text + indent, "\r\n"), SHOWN_LINE_MAX),
        line->text + indent);
    json_array_append_new(places, json_text(buf_text(&place)));
}

static bool is_defined_at(const struct definitions *definitions, int64_t line, const char *word,
                          size_t length)
{
    list_each (definition, definitions)
        if (definition->first_line == line && strncmp(definition->name, word, length) == 0 &&
            !definition->name[length])
            return true;
    return false;
}

static void search_line(json_t *uses, json_t *seen, const struct searched_line *line,
                        const struct changed_file *changed, const struct definitions *definitions)
{
    for (size_t at = 0; at < line->length; at++) {
        const char *word = line->text + at;
        while (at < line->length && is_word_byte(line->text[at]))
            at++;
        size_t length = (size_t)(line->text + at - word);
        json_t *entry = length >= NAME_LENGTH_MIN ? json_object_getn(uses, word, length) : NULL;
        if (!entry || json_integer_at(entry, "count", 0) >= USES_COUNTED_MAX ||
            is_defined_at(definitions, line->number, word, length))
            continue;
        if (changed && change_covers(changed, SIDE_HEAD, line->number, line->number))
            return;
        if (!json_object_getn(seen, word, length))
            json_object_setn_new(seen, word, length, json_array());
        record(entry, json_object_getn(seen, word, length), line);
    }
}

void uses_search(json_t *uses, const char *path, const char *text,
                 const struct changed_file *changed, const struct definitions *definitions)
{
    cleanup_json json_t *seen = json_object();
    text_each_line (line, text)
        search_line(uses, seen, &(struct searched_line){path, line.number, line.start, line.length},
                    changed, definitions);
}

void uses_describe(struct buf *out, const json_t *uses, const char *name, size_t shown_max)
{
    const json_t *entry = json_object_get(uses, name);
    const json_t *places = json_object_get(entry, "places");
    size_t shown = SMALLER(json_array_size(places), shown_max);
    if (shown == 0)
        return;
    buf_printf(out, "`%s`:\n", name);
    for (size_t i = 0; i < shown; i++)
        buf_printf(out, "  %s\n", json_string_value(json_array_get(places, i)));
    int64_t others = json_integer_at(entry, "count", 0) - (int64_t)shown;
    if (others > 0)
        buf_printf(out, "  and %s%lld more\n",
                   others + (int64_t)shown == USES_COUNTED_MAX ? "at least " : "",
                   (long long)others);
}
