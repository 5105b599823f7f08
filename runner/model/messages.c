/* Anthropic's Messages protocol. */
#include "base/text.h"
#include "runner/model/protocol.h"

#include <string.h>

enum { BLOCK };

static json_t *cache_marker(void)
{
    return json_pack("{ss}", "type", "ephemeral");
}

/* The system prompt has a cache marker of its own, so that all of a run's conversations share the
 * cached tools and system prompt. */
static void add_system(json_t *request, json_t *items, const char *text)
{
    (void)items;
    json_object_set_new(request, "system",
                        json_pack("[{ss so so}]", "type", "text", "text", json_text(text),
                                  "cache_control", cache_marker()));
}

static json_t *describe_tool(json_t *tool)
{
    return json_pack("{sO sO* sO}", "name", json_at(tool, "name"), "description",
                     json_at(tool, "description"), "input_schema", json_at(tool, "parameters"));
}

/* A cache marker on the request applies to its last block, so the history need not be edited. */
static void add_options(json_t *request, const char *cache_key)
{
    (void)cache_key;
    json_object_set_new(request, "cache_control", cache_marker());
}

static void add_effort(json_t *request, const struct model_facts *facts)
{
    json_object_set_new(request, "output_config", json_pack("{ss}", "effort", facts->effort));
    if (facts->thinking)
        json_object_set_new(request, "thinking", json_pack("{ss}", "type", facts->thinking));
}

static void add_prompt(json_t *items, const struct prompt *prompt)
{
    json_t *content = json_array();
    list_each (result, &prompt->results)
        json_array_append_new(content,
                              json_pack("{ss so so sb}", "type", "tool_result", "tool_use_id",
                                        json_text(result->id), "content", json_text(result->text),
                                        "is_error", result->is_error));
    list_each (message, &prompt->messages)
        json_array_append_new(content,
                              json_pack("{ss so}", "type", "text", "text", json_text(*message)));
    json_array_append_new(items, json_pack("{ss so}", "role", "user", "content", content));
}

/* Only the latest prompt carries the marker, because a request may have no more than four. */
static void fit_dialect(json_t *items, json_t *options, const struct dialect *dialect)
{
    json_t *marker = json_at(options, "cache_control");
    if (!dialect->cache_marker_on_block || !marker)
        return;
    const json_t *blocks = json_at(json_array_get(items, 0), "content");
    json_object_set(json_array_get(blocks, json_array_size(blocks) - 1), "cache_control", marker);
    json_object_del(options, "cache_control");
}

/* Counts are cumulative, and a later event may leave any of them out. */
static void read_usage(struct token_count *count, const json_t *usage)
{
    int64_t fresh = count->input - count->cache_read - count->cache_write;
    int64_t reported = usage_at(usage, "input_tokens", 0);
    count->cache_read = usage_at(usage, "cache_read_input_tokens", count->cache_read);
    count->cache_write = usage_at(usage, "cache_creation_input_tokens", count->cache_write);
    count->input = (reported ? reported : fresh) + count->cache_read + count->cache_write;
    count->output = usage_at(usage, "output_tokens", count->output);
}

static void read_stop(struct completion *completion, const json_t *holder)
{
    if (!json_text_at(holder, "stop_reason"))
        return;
    replace_text(&completion->stop, xstrdup(json_text_at(holder, "stop_reason")));
    const char *category = json_text_at(holder, "stop_details.category");
    const char *explanation = json_text_at(holder, "stop_details.explanation");
    replace_text(&completion->stop_detail, category && explanation
                                               ? xasprintf("%s: %s", category, explanation)
                                               : xstrdup(text_or(category, explanation)));
}

static void read_delta(struct completion *completion, int64_t index, const json_t *delta)
{
    static const char *const keys[] = {"text", "partial_json", "thinking", "signature"};
    struct part *block = completion_find_part(completion, BLOCK, index);
    if (!block) {
        completion->malformed = "a delta for a block that was never started";
        return;
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        completion_append(completion, block, keys[i], json_text_at(delta, keys[i]));
}

static void close_message(struct completion *completion)
{
    completion->closed = completion->complete = true;
    if (text_equal(completion->stop, "schema_enforcement_failed"))
        completion->malformed = "a call that missed its schema";
}

static void read_event(struct completion *completion, json_t *event)
{
    const char *type = json_text_at(event, "type");
    int64_t index = json_integer_at(event, "index", 0);
    if (text_equal(type, "message_start")) {
        read_usage(&completion->usage, json_at(event, "message.usage"));
    } else if (text_equal(type, "content_block_start")) {
        completion_add_part(completion, BLOCK, index, json_incref(json_at(event, "content_block")));
    } else if (text_equal(type, "content_block_delta")) {
        read_delta(completion, index, json_at(event, "delta"));
    } else if (text_equal(type, "message_delta")) {
        read_stop(completion, json_at(event, "delta"));
        read_usage(&completion->usage, json_at(event, "usage"));
    } else if (text_equal(type, "message_stop")) {
        close_message(completion);
    }
}

static void read_whole(struct completion *completion, json_t *body)
{
    const json_t *content = json_at(body, "content");
    if (!json_is_array(content))
        return;
    for (size_t i = 0; i < json_array_size(content) && !completion->malformed; i++)
        completion_add_part(completion, BLOCK, (int64_t)i, json_incref(json_array_get(content, i)));
    read_stop(completion, body);
    read_usage(&completion->usage, json_at(body, "usage"));
    close_message(completion);
}

static void finish_call(struct completion *completion, json_t *block, bool is_last)
{
    json_t *streamed = json_at(block, "partial_json");
    json_t *input = json_at(block, "input");
    /* A streamed block starts with `input: {}`. If the reply was cut off there, that is a
     * placeholder and not a call without arguments. */
    bool unstarted = completion->turn.ending == TURN_CUT && is_last && !json_object_size(input);
    bool use_streamed = unstarted || !text_is_blank(json_string_value(streamed));
    const struct tool_call *call =
        completion_add_call(completion, json_text_at(block, "id"), json_text_at(block, "name"),
                            use_streamed ? streamed : input);
    json_object_del(block, "partial_json");
    json_set_text(block, "id", call->id);
    json_set_text(block, "name", call->name);
    json_object_set_new(block, "input",
                        call->arguments ? json_incref(call->arguments) : json_object());
}

static void finish_reply(struct completion *completion, json_t *items)
{
    if (text_equal(completion->stop, "refusal")) {
        completion_refuse(completion, completion->stop_detail);
        return;
    }
    bool cut = text_equal(completion->stop, "max_tokens") ||
               text_equal(completion->stop, "model_context_window_exceeded");
    completion->turn.ending = cut ? TURN_CUT : TURN_ANSWERED;

    cleanup_json json_t *content = json_array();
    size_t keep = 0; /* a message may not end in thinking */
    list_each (part, &completion->parts) {
        json_t *block = part_join_fragments(part);
        const char *type = text_or(json_text_at(block, "type"), "");
        if (strcmp(type, "text") == 0) {
            if (text_is_blank(json_text_at(block, "text")))
                continue;
            completion_add_text(completion, json_text_at(block, "text"));
        } else if (strcmp(type, "tool_use") == 0) {
            finish_call(completion, block,
                        part == &completion->parts.items[completion->parts.count - 1]);
        }
        json_array_append(content, block);
        if (!text_ends_with(type, "thinking"))
            keep = json_array_size(content);
    }
    while (json_array_size(content) > keep)
        json_array_remove(content, json_array_size(content) - 1);
    if (keep > 0)
        json_array_append_new(items, json_pack("{ss sO}", "role", "assistant", "content", content));
    completion->paused =
        text_equal(completion->stop, "pause_turn") && completion->turn.calls.count == 0;
}

const struct protocol messages_protocol = {
    .path = "/messages",
    .history_key = "messages",
    .limit_param = "max_tokens",
    .cache_lifetime_ms = 5 * MINUTE_MS,
    .add_system = add_system,
    .describe_tool = describe_tool,
    .add_options = add_options,
    .add_effort = add_effort,
    .add_prompt = add_prompt,
    .fit_dialect = fit_dialect,
    .read_event = read_event,
    .read_whole = read_whole,
    .finish_reply = finish_reply,
};
