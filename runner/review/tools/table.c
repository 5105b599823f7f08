#include "runner/review/tools/table.h"

#include "base/embed.h"
#include "base/text.h"
#include "runner/recipe/search.h"
#include "runner/review/tools/boxes.h"
#include "runner/review/tools/harness.h"

EMBED_TEXT(tools_json, "prompts/tools.json");
EMBED_TEXT(recipe_tools_json, "prompts/recipe_tools.json");

enum {
    FOR_REVIEW = 1 << ROLE_REVIEW,
    FOR_OPINION = 1 << ROLE_OPINION,
    FOR_REPLY = 1 << ROLE_REPLY,
    FOR_ANSWER = 1 << ROLE_ANSWER | FOR_REPLY,
    FOR_RECIPE = 1 << ROLE_RECIPE,
    FOR_CHANGE = FOR_REVIEW | FOR_OPINION | FOR_ANSWER,
    FOR_ALL = FOR_CHANGE | FOR_RECIPE,
};

static int tool_finish(struct tool_context *context, const json_t *arguments,
                       struct tool_reply *reply, struct error *err)
{
    (void)err;
    if (context->claim_rejected)
        return tool_reject(reply,
                           "a finding in this turn was rejected; correct it, or finish without it");
    if (context->claim_has_news && !context->is_last_turn)
        return tool_reject(
            reply,
            "not finished, as you had not seen the result of a finding in this turn. "
            "Read it; then correct the finding, withdraw it or leave it, and call finish again");
    json_decref(context->result);
    context->result = json_deep_copy(arguments);
    buf_add_text(&reply->text, "Done.");
    return 0;
}

static int tool_try_recipe(struct tool_context *context, const json_t *arguments,
                           struct tool_reply *reply, struct error *err)
{
    struct recipe_search *search = context->recipe_search;
    tool_boxes_stop(context);
    int result = recipe_search_try(&reply->text, search, json_text_at(arguments, "recipe"), err);
    context->preparation = search->preparation;
    /* The reply has said which step failed. */
    context->sides[SIDE_HEAD].warned = true;
    return result;
}

static const struct tool {
    const char *name;
    int roles;
    tool_function *perform;
} tools[] = {
    {"run", FOR_ALL, tool_run},
    {"read_file", FOR_ALL, tool_read_file},
    {"search", FOR_ALL, tool_search},
    {"write_file", FOR_CHANGE, tool_write_file},
    {"undo", FOR_CHANGE, tool_undo},
    {"reset", FOR_CHANGE, tool_reset},
    {"report_finding", FOR_REVIEW, tool_report_finding},
    {"withdraw_finding", FOR_REVIEW | FOR_REPLY, tool_withdraw_finding},
    {"try_recipe", FOR_RECIPE, tool_try_recipe},
    {"finish", FOR_REVIEW | FOR_ANSWER | FOR_RECIPE, tool_finish},
    {"verdict", FOR_OPINION, tool_verdict},
};

static const struct tool *tool_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (text_equal(tools[i].name, name))
            return &tools[i];
    return NULL;
}

json_t *tools_define(enum dialogue_role role)
{
    cleanup_json json_t *all = json_loads(tools_json, 0, NULL);
    json_t *chosen = json_array();
    size_t index;
    json_t *definition;
    json_array_foreach (all, index, definition) {
        const struct tool *tool = tool_named(json_text_at(definition, "name"));
        if (!tool || !(tool->roles & 1 << role) ||
            (role == ROLE_RECIPE && tool->perform == tool_finish))
            continue;
        if (role == ROLE_RECIPE)
            json_object_del(json_at(definition, "parameters.properties"), "side");
        json_array_append(chosen, definition);
    }
    cleanup_json json_t *own = json_loads(role == ROLE_RECIPE ? recipe_tools_json : "[]", 0, NULL);
    json_array_extend(chosen, own);
    return chosen;
}

const char *tools_closing_name(enum dialogue_role role)
{
    return role == ROLE_OPINION ? "verdict" : "finish";
}

void tools_begin_turn(struct tool_context *context)
{
    context->claim_rejected = context->claim_has_news = false;
    tool_forget_claims(context);
    json_decref(context->announced_harness);
    context->announced_harness = json_incref(context->harness);
}

/* A turn's findings are replayed together, but each with the harness as it is at its own call. */
void tools_announce(struct tool_context *context, const json_t *definitions, const char *name,
                    const json_t *arguments)
{
    const struct tool *tool = tool_named(name);
    cleanup_json json_t *checked = NULL;
    struct error ignored; /* it is reported when the call is performed */
    if (!tool || tools_check_call(&checked, definitions, name, arguments, &ignored) < 0)
        return;
    const char *path = json_text_at(checked, "path");
    if (tool->perform == tool_write_file && harness_holds(path))
        (void)!harness_put(&context->announced_harness, path, json_text_at(checked, "content"),
                           &ignored);
    if (tool->perform != tool_report_finding)
        return;
    cleanup_free char *script = harness_include(context->announced_harness,
                                                text_or(json_text_at(checked, "reproducer"), ""));
    json_set_text(checked, "reproducer", script);
    list_add(&context->announced)->arguments = TAKE(checked);
}

int tools_perform(struct tool_context *context, const json_t *definitions, const char *name,
                  const json_t *arguments, struct tool_reply *reply, struct error *err)
{
    context->call_number++;
    if (mcp_servers_have(context->mcp, name))
        return tool_call_mcp(context, name, arguments, reply, err);
    cleanup_json json_t *checked = NULL;
    struct error problem;
    if (tools_check_call(&checked, definitions, name, arguments, &problem) < 0)
        return tool_reject(reply, "%s", problem.message);
    /* Only a tool of the table has a definition. */
    const struct tool *tool = tool_named(name);
    return tool ? tool->perform(context, checked, reply, err) : tool_reject(reply, "no such tool");
}

void tools_end(struct tool_context *context)
{
    tool_boxes_stop(context);
    tool_forget_claims(context);
    json_decref(context->harness);
    json_decref(context->announced_harness);
    json_decref(context->result);
}
