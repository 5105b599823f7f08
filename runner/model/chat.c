/* Chat Completions, as the many compatible servers speak it. README.md lists their quirks. */
#include "base/text.h"
#include "runner/model/protocol.h"

#include <string.h>

enum { MESSAGE, CALL, REASONING_DETAIL };

static void add_message(json_t *items, const char *role, const char *text)
{
    json_array_append_new(items, json_pack("{ss so}", "role", role, "content", json_text(text)));
}

static void add_system(json_t *request, json_t *items, const char *text)
{
    (void)request;
    add_message(items, "system", text);
}

static json_t *describe_tool(json_t *tool)
{
    return json_pack("{ss sO}", "type", "function", "function", tool);
}

static void add_options(json_t *request, const char *cache_key)
{
    (void)cache_key;
    json_object_set_new(request, "stream_options", json_pack("{sb}", "include_usage", true));
}

static void add_effort(json_t *request, const struct model_facts *facts)
{
    json_set_text(request, "reasoning_effort", facts->effort);
}

static void add_prompt(json_t *items, const struct prompt *prompt)
{
    list_each (result, &prompt->results)
        json_array_append_new(items,
                              json_pack("{ss so so}", "role", "tool", "tool_call_id",
                                        json_text(result->id), "content", json_text(result->text)));
    /* One message, because many chat templates want the roles to alternate. */
    cleanup_free char *joined = NULL;
    list_each (message, &prompt->messages)
        replace_text(&joined, joined ? xasprintf("%s\n\n%s", joined, *message) : xstrdup(*message));
    if (joined)
        add_message(items, "user", joined);
}

/* Mistral rejects a user message directly after a tool's result, so an assistant message is put
 * between them. */
static void fit_dialect(json_t *items, json_t *options, const struct dialect *dialect)
{
    size_t count = json_array_size(items);
    if (dialect->alternates_roles && count > 1 &&
        text_equal(json_text_at(json_array_get(items, count - 1), "role"), "user"))
        json_array_insert_new(items, count - 1,
                              json_pack("{ss ss}", "role", "assistant", "content", "Noted."));
    if (dialect->no_stream_options)
        json_object_del(options, "stream_options");
}

/* Merges a delta into a part. Strings under the keys in `streamed` are appended, the keys in
 * `skipped` are ignored, and any other key keeps its latest value. */
static void merge_delta(struct completion *completion, struct part *part, json_t *delta,
                        const char *const *streamed, const char *const *skipped)
{
    const char *key;
    json_t *value;
    json_object_foreach (delta, key, value) {
        int known = text_index(streamed, key);
        json_t *earlier = json_object_get(part->json, key);
        if (json_is_null(value) || text_index(skipped, key) >= 0)
            continue;
        if (known >= 0)
            completion_append(completion, part, streamed[known], json_string_value(value));
        else if (json_is_object(earlier) && json_is_object(value))
            json_object_update_recursive(earlier, value);
        else if (!earlier || !text_equal(json_string_value(value), ""))
            json_object_set(part->json, key, value);
    }
}

/* Some servers give no index and some give every call the same one, so a new id, or a second name
 * without one, also starts a call. */
static struct part *call_for(struct completion *completion, const json_t *delta)
{
    int64_t index = json_integer_at(delta, "index", -1);
    const char *id = json_text_at(delta, "id");
    struct part *call = completion_find_part(completion, CALL, index);
    for (size_t i = completion->parts.count; !call && index < 0 && i-- > 0;)
        if (completion->parts.items[i].kind == CALL)
            call = &completion->parts.items[i];
    if (call && json_at(call->json, "name") &&
        !text_is_blank(json_text_at(delta, "function.name")) &&
        (text_is_blank(id) ? index < 0 : !text_equal(id, json_text_at(call->json, "id"))))
        call = NULL;
    return call ? call : completion_add_part(completion, CALL, index, json_object());
}

/* The name and arguments are collected at the top level of the call's JSON. finish_call moves them
 * under `function`. */
static void read_call(struct completion *completion, json_t *delta, struct part *call)
{
    static const char *const none[] = {NULL};
    static const char *const skipped[] = {"index", "function", NULL};
    merge_delta(completion, call, delta, none, skipped);
    if (!text_is_blank(json_text_at(delta, "function.name")))
        json_object_set(call->json, "name", json_at(delta, "function.name"));
    json_t *arguments = json_at(delta, "function.arguments");
    cleanup_free char *printed = json_is_object(arguments) ? json_print(arguments, 0) : NULL;
    completion_append(completion, call, "arguments",
                      text_or(printed, json_string_value(arguments)));
}

static void read_reasoning_detail(struct completion *completion, json_t *delta)
{
    static const char *const streamed[] = {"text", "summary", NULL};
    static const char *const none[] = {NULL};
    int64_t index = json_integer_at(delta, "index", 0);
    struct part *detail = completion_find_part(completion, REASONING_DETAIL, index);
    if (!detail || json_at(delta, "data") ||
        !text_equal(json_text_at(delta, "type"), json_text_at(detail->json, "type")))
        detail = completion_add_part(completion, REASONING_DETAIL, index, json_object());
    merge_delta(completion, detail, delta, streamed, none);
}

static void read_delta(struct completion *completion, json_t *delta, bool whole)
{
    static const char *const streamed[] = {"content", "refusal", "reasoning", "reasoning_content",
                                           NULL};
    static const char *const skipped[] = {"role", "tool_calls", "reasoning_details", NULL};
    struct part *message = completion_find_part(completion, MESSAGE, 0);
    if (!message)
        message = completion_add_part(completion, MESSAGE, 0, json_object());
    merge_delta(completion, message, delta, streamed, skipped);
    const json_t *pieces = json_at(delta, "content");
    for (size_t i = 0; i < json_array_size(pieces); i++)
        completion_append(completion, message, "content",
                          json_text_at(json_array_get(pieces, i), "text"));

    const json_t *details = json_at(delta, "reasoning_details");
    for (size_t i = 0; i < json_array_size(details) && !completion->malformed; i++)
        read_reasoning_detail(completion, json_array_get(details, i));
    const json_t *calls = json_at(delta, "tool_calls");
    for (size_t i = 0; i < json_array_size(calls) && !completion->malformed; i++) {
        json_t *call = json_array_get(calls, i);
        read_call(completion, call,
                  whole ? completion_add_part(completion, CALL, 0, json_object())
                        : call_for(completion, call));
    }
}

static void read_usage(struct completion *completion, const json_t *usage)
{
    int64_t input = usage_at(usage, "prompt_tokens", 0);
    if (input == 0)
        return;
    /* Gemini counts reasoning only in the total. */
    int64_t rest = usage_at(usage, "total_tokens", 0) - input;
    int64_t output = usage_at(usage, "completion_tokens", 0);
    completion->usage = (struct token_count){
        .input = input,
        .cache_read = usage_at(usage, "prompt_tokens_details.cached_tokens", 0),
        .cache_write = usage_at(usage, "prompt_tokens_details.cache_write_tokens", 0),
        .output = LARGER(output, rest),
    };
}

static void read_event(struct completion *completion, json_t *event)
{
    json_t *choice = json_array_get(json_at(event, "choices"), 0);
    json_t *delta = json_at(choice, "delta");
    read_delta(completion, delta ? delta : json_at(choice, "message"), !delta);
    read_usage(completion, json_at(event, "usage"));
    completion->from_ollama |= text_equal(json_text_at(event, "system_fingerprint"), "fp_ollama");

    const char *finish = json_text_at(choice, "finish_reason");
    if (text_is_blank(finish))
        return;
    replace_text(&completion->stop, xstrdup(finish));
    completion->complete = true;
    if (strcmp(finish, "error") == 0 && !completion->error)
        completion->error = json_incref(choice);
    else if (strcasestr(finish, "malformed_function_call"))
        completion->malformed = "a call that the service could not parse";
}

static void read_whole(struct completion *completion, json_t *body)
{
    read_event(completion, body);
    completion->complete = json_at(json_array_get(json_at(body, "choices"), 0), "message") != NULL;
}

static json_t *finish_call(struct completion *completion, json_t *json)
{
    const struct tool_call *call =
        completion_add_call(completion, json_text_at(json, "id"), json_text_at(json, "name"),
                            json_at(json, "arguments"));
    /* Local servers parse the arguments in the history, and fail for good on invalid ones. */
    const char *arguments = json_text_at(json, "arguments");
    if (!call->arguments || text_is_blank(arguments))
        arguments = "{}";
    json_object_set_new(
        json, "function",
        json_pack("{so so}", "name", json_text(call->name), "arguments", json_text(arguments)));
    json_set_text(json, "id", call->id);
    json_set_text(json, "type", "function");
    json_object_del(json, "name");
    json_object_del(json, "arguments");
    return json;
}

static void add_to_list(json_t *message, const char *key, json_t *value)
{
    if (!json_at(message, key))
        json_object_set_new(message, key, json_array());
    json_array_append(json_at(message, key), value);
}

static void finish_reply(struct completion *completion, json_t *items)
{
    struct part *first = completion_find_part(completion, MESSAGE, 0);
    json_t *message = first ? part_join_fragments(first) : NULL;
    const char *refusal = json_text_at(message, "refusal");
    if (!text_is_blank(refusal) ||
        text_starts_with(text_or(completion->stop, ""), "content_filter")) {
        completion_refuse(completion, text_is_blank(refusal) ? completion->stop : refusal);
        return;
    }
    completion->turn.ending = text_equal(completion->stop, "length") ? TURN_CUT : TURN_ANSWERED;
    if (!message)
        return;
    list_each (part, &completion->parts) {
        if (part->kind == CALL)
            add_to_list(message, "tool_calls", finish_call(completion, part_join_fragments(part)));
        else if (part->kind == REASONING_DETAIL)
            add_to_list(message, "reasoning_details", part_join_fragments(part));
    }
    completion_add_text(completion, json_text_at(message, "content"));
    /* An empty message is rejected, and leaving it out would stop the roles from alternating. */
    if (!completion->turn.text)
        json_set_text(message, "content", completion->turn.calls.count ? NULL : "(no reply)");
    json_set_text(message, "role", "assistant");
    json_array_append(items, message);
}

const struct protocol chat_protocol = {
    .path = "/chat/completions",
    .history_key = "messages",
    .limit_param = "max_tokens", /* the only name that every local server reads */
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
