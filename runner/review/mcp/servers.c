#include "runner/review/mcp/servers.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/review/mcp/schema.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)MCP_SERVERS_MAX <= (int)BOX_SERVICES_MAX, "each server is a service");

enum { TOOLS_MAX = 64, PAGES_MAX = 20, NOTES_MAX = 20, FAILURES_MAX = 2, SECONDS_DEFAULT = 120 };

struct mcp_tool {
    int server;
    char *own_name;
    json_t *definition;
};

struct mcp_servers {
    const struct settings *settings;
    const char *fence;
    struct deadline deadline;
    enum mcp_era eras[MCP_SERVERS_MAX]; /* as found when the tools were listed */
    LIST_OF(struct mcp_tool) tools;
    size_t bytes_left;
    pthread_mutex_t lock; /* of the notes */
    struct strings notes;
};

PRINTF_LIKE(2, 3) static void note(struct mcp_servers *servers, const char *format, ...)
{
    cleanup_free char *text = FORMAT_ARGUMENTS(format);
    LOCK_SCOPE(&servers->lock);
    if (cancelled() || servers->notes.count == NOTES_MAX || strings_contain(&servers->notes, text))
        return;
    log_warning("%s", text);
    strings_add(&servers->notes, text);
}

static const struct mcp_tool *find_tool(const struct mcp_servers *servers, const char *name)
{
    if (servers)
        list_each (tool, &servers->tools)
            if (text_equal(json_text_at(tool->definition, "name"), name))
                return tool;
    return NULL;
}

static struct deadline deadline_for(const struct mcp_servers *servers, int number)
{
    int64_t seconds = servers->settings->mcp.items[number].timeout_seconds;
    return deadline_earlier(servers->deadline,
                            deadline_in((seconds ? seconds : SECONDS_DEFAULT) * SECOND_MS));
}

static int add_tool(struct mcp_servers *servers, int number, const json_t *tool, struct error *err)
{
    cleanup_json json_t *definition = NULL;
    if (servers->tools.count == TOOLS_MAX)
        return error_set(err, 0, "%d tools is the limit", TOOLS_MAX);
    if (mcp_define_tool(&definition, servers->settings->mcp.items[number].name, tool,
                        servers->fence, err) < 0)
        return -1;
    if (find_tool(servers, json_text_at(definition, "name")))
        return error_set(err, 0, "another tool has that name");
    size_t bytes = json_dumpb(definition, NULL, 0, JSON_COMPACT);
    if (bytes > servers->bytes_left)
        return error_set(err, 0, "the tools would take too much of the model's context");
    servers->bytes_left -= bytes;
    *list_add(&servers->tools) =
        (struct mcp_tool){number, xstrdup(json_text_at(tool, "name")), TAKE(definition)};
    return 0;
}

static void add_tools(struct mcp_servers *servers, int number, const json_t *tools)
{
    cleanup_buf struct buf left_out = {.max = KIB};
    for (size_t i = 0; i < json_array_size(tools) && !left_out.overflowed; i++) {
        const json_t *tool = json_array_get(tools, i);
        struct error problem;
        if (add_tool(servers, number, tool, &problem) < 0)
            buf_printf(&left_out, "%s`%.64s`, as %s", left_out.length ? "; " : "",
                       text_or(json_text_at(tool, "name"), ""), problem.message);
    }
    if (left_out.length)
        note(servers, "Not all tools of the MCP server `%s` were offered: %s%s.",
             servers->settings->mcp.items[number].name, buf_text(&left_out),
             left_out.overflowed ? "..." : "");
}

static int list_tools(struct mcp_servers *servers, int number, struct box *box, struct error *err)
{
    CLEANUP(mcp_client_free) struct mcp_client client = {0};
    CLEANUP(network_log_free) struct network_log network = {0};
    struct deadline deadline = deadline_for(servers, number);
    if (mcp_client_start(&client, box, number, &servers->settings->mcp.items[number],
                         MCP_ERA_UNKNOWN, &network, deadline, err) < 0)
        return -1;
    servers->eras[number] = client.era;
    cleanup_json json_t *parameters = json_object();
    for (int page = 0; page < PAGES_MAX; page++) {
        cleanup_json json_t *result = NULL;
        if (mcp_client_request(&result, &client, "tools/list", parameters, &network, deadline,
                               err) < 0)
            return -1;
        add_tools(servers, number, json_object_get(result, "tools"));
        if (!json_text_at(result, "nextCursor"))
            return 0;
        json_set_text(parameters, "cursor", json_text_at(result, "nextCursor"));
    }
    return error_set(err, 0, "its list has more than %d pages", PAGES_MAX);
}

static void forget_tools(struct mcp_servers *servers)
{
    list_each (tool, &servers->tools) {
        free(tool->own_name);
        json_decref(tool->definition);
    }
    free(TAKE(servers->tools.items));
    servers->tools.count = 0;
}

/* Returns whether every server listed its tools in a VM where no step has run. */
static bool list_in_checkout(struct mcp_servers *servers, struct preparation *preparation)
{
    CLEANUP(box_stop_at) struct box *box = NULL;
    struct error ignored;
    int result = preparation_checkout_box(&box, preparation, SIDE_HEAD, &ignored);
    for (int number = 0; result == 0 && number < (int)servers->settings->mcp.count; number++)
        result = list_tools(servers, number, box, &ignored);
    return result == 0;
}

struct mcp_servers *mcp_servers_open(const struct project *project, struct preparation *preparation,
                                     const char *fence, size_t bytes_max)
{
    const struct settings *settings = &project->settings;
    struct mcp_servers *servers = xcalloc(1, sizeof *servers);
    *servers = (struct mcp_servers){.settings = settings,
                                    .fence = fence,
                                    .deadline = project->deadline,
                                    .bytes_left = bytes_max};
    pthread_mutex_init(&servers->lock, NULL);
    if (preparation_is_pending(preparation, SIDE_HEAD) && list_in_checkout(servers, preparation))
        return servers;
    forget_tools(servers);
    servers->bytes_left = bytes_max;
    struct error problem;
    if (preparation_wait(preparation, SIDE_HEAD, &problem) < 0) {
        note(servers, "The MCP servers were left out, as %s.", problem.message);
        return servers;
    }
    CLEANUP(box_stop_at) struct box *box = NULL;
    for (int number = 0; number < (int)settings->mcp.count; number++) {
        struct error err;
        if (box && box_is_lost(box))
            box_stop(TAKE(box));
        if ((!box && sides_fresh_box(project->sides, SIDE_HEAD, true, &box, &err) < 0) ||
            list_tools(servers, number, box, &err) < 0)
            note(servers, "The MCP server `%s` did not list its tools: %.500s.",
                 settings->mcp.items[number].name, err.message);
        if (box)
            box_stop_service(box, number);
    }
    return servers;
}

void mcp_servers_offer(const struct mcp_servers *servers, json_t *definitions)
{
    if (servers)
        list_each (tool, &servers->tools)
            json_array_append_new(definitions, json_deep_copy(tool->definition));
}

bool mcp_servers_have(const struct mcp_servers *servers, const char *tool)
{
    return find_tool(servers, tool);
}

void mcp_servers_note_refusal(struct mcp_servers *servers, const char *model, const char *reason)
{
    note(servers, "%s worked without the MCP tools, as the request with them failed: %.300s", model,
         reason);
}

int mcp_servers_call(json_t **out, struct mcp_servers *servers, struct mcp_session *session,
                     struct box *box, const char *name, const json_t *arguments,
                     struct network_log *network, struct error *err)
{
    const struct mcp_tool *tool = find_tool(servers, name);
    if (!tool)
        return error_set(err, 0, "there is no such tool");
    int number = tool->server;
    const struct mcp_setting *server = &servers->settings->mcp.items[number];
    struct mcp_client *client = &session->clients[number];
    if (session->failures[number] == FAILURES_MAX)
        return error_set(err, 0, "the MCP server `%s` keeps failing; go on without it",
                         server->name);
    cleanup_json json_t *parameters =
        json_pack("{ss so}", "name", tool->own_name, "arguments", json_deep_copy(arguments));
    if ((client->box || mcp_client_start(client, box, number, server, servers->eras[number],
                                         network, deadline_for(servers, number), err) == 0) &&
        mcp_client_request(out, client, "tools/call", parameters, network,
                           deadline_for(servers, number), err) == 0)
        return 0;
    if (err->kind != ERROR_REJECTED) {
        session->failures[number]++;
        note(servers, "The MCP server `%s` failed during a call: %.500s.", server->name,
             err->message);
    }
    return error_wrap(err, "the MCP server `%s`", server->name);
}

void mcp_session_forget_servers(struct mcp_session *session)
{
    for (size_t i = 0; i < COUNT_OF(session->clients); i++)
        mcp_client_free(&session->clients[i]);
}

void mcp_servers_close(struct mcp_servers *servers, struct report *report)
{
    if (!servers)
        return;
    list_each (text, &servers->notes) {
        cleanup_free char *repaired = text_repair(*text, strlen(*text));
        report_note(report, "%s", repaired);
    }
    forget_tools(servers);
    strings_free(&servers->notes);
    pthread_mutex_destroy(&servers->lock);
    free(servers);
}
