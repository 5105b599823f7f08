#include "runner/model/completion.h"

#include "base/text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define USAGE_MAX INT64_C(1000000000)

enum { REFUSAL_MAX = 500 };

struct part *completion_find_part(struct completion *completion, int kind, int64_t index)
{
    for (size_t i = completion->parts.count; i-- > 0;) {
        struct part *part = &completion->parts.items[i];
        if (part->kind == kind && part->index == index)
            return part;
    }
    return NULL;
}

struct part *completion_add_part(struct completion *completion, int kind, int64_t index,
                                 json_t *json)
{
    if (completion->parts.count >= COMPLETION_PARTS_MAX)
        completion->malformed = "too many parts";
    if (!json_is_object(json)) {
        completion->malformed = "a part that is not an object";
        json_decref(json);
        json = json_object();
    }
    struct part *part = list_add(&completion->parts);
    *part = (struct part){.kind = kind, .index = index, .json = json};
    return part;
}

static struct buf *string_of(struct part *part, const char *key)
{
    list_each (string, &part->strings)
        if (strcmp(string->key, key) == 0)
            return &string->text;
    struct fragments *string = list_add(&part->strings);
    *string = (struct fragments){key, {.max = COMPLETION_TEXT_MAX}};
    buf_add_text(&string->text, text_or(json_text_at(part->json, key), ""));
    return &string->text;
}

void completion_append(struct completion *completion, struct part *part, const char *key,
                       const char *fragment)
{
    if (!fragment)
        return;
    completion->generated_bytes += strlen(fragment);
    struct buf *text = string_of(part, key);
    buf_add_text(text, fragment);
    if (text->overflowed)
        completion->malformed = "too much text";
}

static void drop_strings(struct part *part)
{
    list_each (string, &part->strings)
        buf_free(&string->text);
    free(TAKE(part->strings.items));
    part->strings.count = 0;
}

json_t *part_join_fragments(struct part *part)
{
    list_each (string, &part->strings)
        json_set_text(part->json, string->key, buf_text(&string->text));
    drop_strings(part);
    return part->json;
}

int64_t usage_at(const json_t *usage, const char *path, int64_t fallback)
{
    int64_t count = json_integer_at(usage, path, -1);
    return count < 0 ? fallback : SMALLER(count, USAGE_MAX);
}

void completion_add_text(struct completion *completion, const char *text)
{
    char **turn_text = &completion->turn.text;
    if (!text_is_blank(text))
        replace_text(turn_text,
                     *turn_text ? xasprintf("%s\n\n%s", *turn_text, text) : xstrdup(text));
}

static char *usable_id(const struct turn *turn, const char *id)
{
    static atomic_uint serial;
    bool usable = !text_is_blank(id);
    list_each (call, &turn->calls)
        usable &= !text_equal(call->id, id);
    /* Nine letters and digits, which the strictest chat templates ask for. */
    return usable ? xstrdup(id) : xasprintf("gb%07u", atomic_fetch_add(&serial, 1) % 10000000);
}

/* Some servers stream `{}` before or after a call's arguments, or repeat them whole at the end. If
 * the string is such a series of objects, it becomes the one that they amount to. Two different
 * objects stay as they are, because either may be what the model meant. */
static void drop_repeated_arguments(json_t *arguments)
{
    cleanup_json json_t *meant = NULL;
    const char *rest = json_string_value(arguments);
    const char *end = rest + json_string_length(arguments);
    const char *start = NULL;
    size_t length = 0;
    size_t count = 0;
    for (; !text_is_blank(rest); count++) {
        json_error_t parsed;
        cleanup_json json_t *next = json_loadb(rest, (size_t)(end - rest),
                                               JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &parsed);
        if (!json_is_object(next) ||
            (json_object_size(meant) && json_object_size(next) && !json_equal(meant, next)))
            return;
        if (!json_object_size(meant)) {
            json_decref(meant);
            meant = TAKE(next);
            start = rest;
            length = (size_t)parsed.position;
        }
        rest += parsed.position;
    }
    if (count > 1)
        json_string_setn(arguments, start, length);
}

static void read_arguments(struct tool_call *call, json_t *arguments, bool cut)
{
    const char *text = json_string_value(arguments);
    bool absent = !arguments || json_is_null(arguments) || (text && text_is_blank(text));
    cleanup_json json_t *parsed = NULL;
    struct error err = {0};
    if (absent && !cut)
        parsed = json_object();
    else if (!text)
        parsed = json_incref(arguments);
    else if (json_parse(&parsed, text, strlen(text), &err) < 0 && !cut)
        call->problem =
            xasprintf("The arguments were not valid JSON (%s). Send the call again.", err.message);

    if (json_is_object(parsed))
        call->arguments = TAKE(parsed);
    else if (!call->problem)
        call->problem =
            xstrdup(cut ? "The call was cut off by the output limit. Send a shorter one."
                        : "The arguments must be a JSON object. Send the call again.");
}

const struct tool_call *completion_add_call(struct completion *completion, const char *id,
                                            const char *name, json_t *arguments)
{
    char *own_id = usable_id(&completion->turn, id);
    struct tool_call *call = list_add(&completion->turn.calls);
    call->id = own_id;
    call->name = xstrdup(text_is_blank(name) ? "unnamed" : name);
    if (json_is_string(arguments))
        drop_repeated_arguments(arguments);
    read_arguments(call, arguments, completion->turn.ending == TURN_CUT);
    return call;
}

void completion_refuse(struct completion *completion, const char *detail)
{
    turn_free(&completion->turn);
    detail = text_is_blank(detail) ? "no reason given" : detail;
    completion->turn.ending = TURN_REFUSED;
    completion->turn.text = text_excerpt(detail, strlen(detail), REFUSAL_MAX);
}

void turn_free(struct turn *turn)
{
    list_each (call, &turn->calls) {
        free(call->id);
        free(call->name);
        json_decref(call->arguments);
        free(call->problem);
    }
    free(turn->calls.items);
    free(turn->text);
    *turn = (struct turn){0};
}

void completion_free(struct completion *completion)
{
    list_each (part, &completion->parts) {
        drop_strings(part);
        json_decref(part->json);
    }
    free(completion->parts.items);
    free(completion->stop);
    free(completion->stop_detail);
    json_decref(completion->error);
    turn_free(&completion->turn);
    *completion = (struct completion){0};
}
