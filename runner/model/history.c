#include "runner/model/history.h"

#include "base/text.h"

enum {
    BYTES_PER_TOKEN_MAX = 6,
    TEMPLATE_TOKENS_MAX = 1024, /* what a service adds to explain tools */
};

static int add_bytes(const char *bytes, size_t length, void *body)
{
    buf_add(body, bytes, length);
    return 0;
}

/* Removes what history_finish_request appended. After an overflow it does nothing, so that the flag
 * stays set: part of the history is missing. */
static void reopen(struct history *history)
{
    if (!history->body.overflowed)
        buf_truncate(&history->body, history->length);
}

static void add_items(struct history *history, const json_t *items)
{
    reopen(history);
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (history->item_count++ > 0)
            buf_add_char(&history->body, ',');
        json_dump_callback(json_array_get(items, i), add_bytes, &history->body, JSON_COMPACT);
    }
    history->length = history->body.length;
}

void history_begin(struct history *history, const struct model *model, const char *system_prompt,
                   const json_t *tools)
{
    const struct route *route = &model->access.route;
    const struct protocol *protocol = route->protocol;
    cleanup_json json_t *request =
        json_pack("{so sb}", route->body_version ? "anthropic_version" : "model",
                  json_text(text_or(route->body_version, model->id)), "stream", 1);
    cleanup_json json_t *items = json_array();
    if (!text_is_blank(system_prompt))
        protocol->add_system(request, items, system_prompt);
    cleanup_json json_t *described = json_array();
    for (size_t i = 0; i < json_array_size(tools); i++)
        json_array_append_new(described, protocol->describe_tool(json_array_get(tools, i)));
    if (json_array_size(described) > 0)
        json_object_set(request, "tools", described);

    *history = (struct history){.body = {.max = HISTORY_MAX}, .protocol = protocol};
    buf_add_char(&history->body, '{');
    json_dump_callback(request, add_bytes, &history->body, JSON_COMPACT | JSON_EMBED);
    buf_printf(&history->body, ",\"%s\":[", protocol->history_key);
    history->length = history->body.length;
    add_items(history, items);
    history->our_bytes = history->length;
}

static void write_prompt(struct history *history, json_t *options)
{
    cleanup_json json_t *items = json_deep_copy(history->prompt);
    history->protocol->fit_dialect(items, options, &history->dialect);
    if (!items)
        return;
    history->length = history->length_before_prompt;
    history->item_count = history->count_before_prompt;
    add_items(history, items);
}

/* Writes the waiting prompt as all later requests will have it. */
static void close_prompt(struct history *history)
{
    write_prompt(history, NULL);
    json_decref(history->answered);
    history->answered = TAKE(history->prompt);
}

void history_add_prompt(struct history *history, const struct prompt *prompt)
{
    close_prompt(history);
    history->length_before_prompt = history->length;
    history->count_before_prompt = history->item_count;
    history->prompt = json_array();
    history->protocol->add_prompt(history->prompt, prompt);
    add_items(history, history->prompt);
    history->our_bytes += history->length - history->length_before_prompt;
}

void history_add_reply(struct history *history, const json_t *items,
                       const struct token_count *usage)
{
    close_prompt(history);
    add_items(history, items);
    if (usage->input > 0) {
        /* A reply that is not sent back takes no room. */
        history->counted_tokens = usage->input + (json_array_size(items) ? usage->output : 0);
        history->counted_length = history->length;
    }
}

void history_finish_request(struct history *history, json_t *options, const struct dialect *dialect)
{
    history->dialect = *dialect;
    write_prompt(history, options);
    cleanup_free char *members = json_print(options, JSON_EMBED);
    reopen(history);
    buf_printf(&history->body, "],%s}", members);
}

void history_copy_before_reply(struct history *out, const struct history *history)
{
    *out = *history;
    out->body = (struct buf){.max = HISTORY_MAX};
    buf_add(&out->body, history->body.data, history->length_before_prompt);
    out->prompt = json_deep_copy(history->answered);
    out->answered = NULL;
    write_prompt(out, NULL);
    out->counted_length = out->length;
}

void history_end(struct history *history)
{
    buf_free(&history->body);
    json_decref(history->prompt);
    json_decref(history->answered);
}

int64_t tokens_in(size_t bytes)
{
    return (int64_t)((bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
}

int64_t history_tokens_lower_bound(const struct history *history)
{
    return (int64_t)(history->our_bytes / BYTES_PER_TOKEN_MAX);
}

static int64_t counted(const struct history *history)
{
    int64_t least = history->counted_length ? history_tokens_lower_bound(history) : 0;
    return LARGER(history->counted_tokens, least);
}

int64_t history_tokens(const struct history *history, size_t more_bytes)
{
    return counted(history) + tokens_in(history->length - history->counted_length + more_bytes);
}

int64_t history_tokens_upper_bound(const struct history *history)
{
    return counted(history) + (int64_t)(history->length - history->counted_length) +
           TEMPLATE_TOKENS_MAX;
}
