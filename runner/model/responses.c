/* OpenAI's Responses protocol, used without state on the server. */
#include "base/text.h"
#include "runner/model/protocol.h"

#include <string.h>

enum { ITEM };

static void add_system(json_t *request, json_t *items, const char *text)
{
    (void)items;
    json_set_text(request, "instructions", text);
}

/* Strict mode would make every optional argument required. */
static json_t *describe_tool(json_t *tool)
{
    json_t *described = json_pack("{ss sb}", "type", "function", "strict", false);
    json_object_update(described, tool);
    return described;
}

static void add_options(json_t *request, const char *cache_key)
{
    json_object_set_new(request, "store", json_false());
    json_object_set_new(request, "include", json_pack("[s]", "reasoning.encrypted_content"));
    json_set_text(request, "prompt_cache_key", cache_key);
}

static void add_effort(json_t *request, const struct model_facts *facts)
{
    json_object_set_new(request, "reasoning", json_pack("{ss}", "effort", facts->effort));
}

static void add_prompt(json_t *items, const struct prompt *prompt)
{
    list_each (result, &prompt->results)
        json_array_append_new(items,
                              json_pack("{ss so so}", "type", "function_call_output", "call_id",
                                        json_text(result->id), "output", json_text(result->text)));
    list_each (message, &prompt->messages)
        json_array_append_new(items,
                              json_pack("{ss so}", "role", "user", "content", json_text(*message)));
}

static void fit_dialect(json_t *items, json_t *options, const struct dialect *dialect)
{
    (void)items;
    if (dialect->no_encrypted_reasoning)
        json_object_del(options, "include");
}

static void read_whole(struct completion *completion, json_t *response)
{
    const json_t *output = json_at(response, "output");
    const json_t *usage = json_at(response, "usage");
    completion->closed = true;
    completion->usage = (struct token_count){
        .input = usage_at(usage, "input_tokens", 0),
        .cache_read = usage_at(usage, "input_tokens_details.cached_tokens", 0),
        .cache_write = usage_at(usage, "input_tokens_details.cache_write_tokens", 0),
        .output = usage_at(usage, "output_tokens", 0),
    };
    replace_text(&completion->stop, xstrdup(json_text_at(response, "status")));
    replace_text(&completion->stop_detail,
                 xstrdup(json_text_at(response, "incomplete_details.reason")));
    if (text_equal(completion->stop, "failed") && !completion->error)
        completion->error = json_incref(response);
    /* Items that had no event of their own, such as one that the limit cut. */
    for (size_t i = completion->parts.count; i < json_array_size(output) && !completion->malformed;
         i++)
        completion_add_part(completion, ITEM, (int64_t)i, json_incref(json_array_get(output, i)));
    completion->complete =
        text_equal(completion->stop, "completed") || text_equal(completion->stop, "incomplete");
}

static void read_event(struct completion *completion, json_t *event)
{
    static const char *const endings[] = {"response.completed", "response.incomplete",
                                          "response.failed", NULL};
    const char *type = json_text_at(event, "type");
    json_t *response = json_at(event, "response");
    completion->generated_bytes += json_string_length(json_at(event, "delta"));
    if (text_equal(type, "response.output_item.done")) {
        completion_add_part(completion, ITEM, 0, json_incref(json_at(event, "item")));
    } else if (text_index(endings, type) >= 0) {
        if (!json_text_at(response, "status"))
            json_set_text(response, "status", type + strlen("response."));
        read_whole(completion, response);
    }
}

/* Returns the refusal, if the message holds one. */
static const char *finish_message(struct completion *completion, const json_t *item)
{
    const json_t *content = json_at(item, "content");
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *piece = json_array_get(content, i);
        if (text_equal(json_text_at(piece, "type"), "refusal"))
            return text_or(json_text_at(piece, "refusal"), "");
        completion_add_text(completion, json_text_at(piece, "text"));
    }
    return NULL;
}

static void finish_call(struct completion *completion, json_t *item)
{
    const struct tool_call *call =
        completion_add_call(completion, json_text_at(item, "call_id"), json_text_at(item, "name"),
                            json_at(item, "arguments"));
    json_set_text(item, "call_id", call->id);
    json_set_text(item, "name", call->name);
    if (!json_text_at(item, "arguments")) {
        cleanup_free char *text = call->arguments ? json_print(call->arguments, 0) : NULL;
        json_set_text(item, "arguments", text_or(text, "{}"));
    }
}

static void finish_reply(struct completion *completion, json_t *items)
{
    if (text_equal(completion->stop_detail, "content_filter")) {
        completion_refuse(completion, completion->stop_detail);
        return;
    }
    completion->turn.ending = text_equal(completion->stop, "incomplete") ? TURN_CUT : TURN_ANSWERED;

    size_t keep = json_array_size(items); /* reasoning may not be sent without what followed it */
    bool lost_reasoning = false;
    list_each (part, &completion->parts) {
        const char *type = json_text_at(part->json, "type");
        const char *refusal =
            text_equal(type, "message") ? finish_message(completion, part->json) : NULL;
        if (refusal) {
            completion_refuse(completion, refusal);
            return;
        }
        bool is_reasoning = text_equal(type, "reasoning");
        if (is_reasoning && !json_text_at(part->json, "encrypted_content") &&
            !json_array_size(json_at(part->json, "content"))) {
            lost_reasoning = true; /* it has only an id, under which the server stored nothing */
            continue;
        }
        if (lost_reasoning && !is_reasoning)
            json_object_del(part->json, "id"); /* or the server asks for the lost reasoning */
        if (text_equal(type, "function_call"))
            finish_call(completion, part->json);
        json_array_append(items, part->json);
        if (!is_reasoning)
            keep = json_array_size(items);
    }
    while (json_array_size(items) > keep)
        json_array_remove(items, json_array_size(items) - 1);
}

const struct protocol responses_protocol = {
    .path = "/responses",
    .history_key = "input",
    .limit_param = "max_output_tokens",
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
