#include "runner/review/mcp/client.h"

#include "base/text.h"
#include "base/version.h"
#include "runner/git/checkout.h"

#include <errno.h>
#include <string.h>

#define MODERN_VERSION "2026-07-28"
/* Tools are listed and called alike in all versions up to this, so whichever of them the server
 * answers with will do. */
#define LEGACY_VERSION "2025-11-25"
#define PROBE_MAX_MS (5 * SECOND_MS)
#define LOG_KEPT_MAX ((size_t)300)

enum { METHOD_NOT_FOUND = -32601, ROUNDS_MAX = 8 };

/* How long to wait for the server, and where to note its downloads meanwhile. */
struct wait {
    struct network_log *network;
    struct deadline deadline;
};

/* Takes over the message. */
static void queue(struct mcp_client *client, json_t *message)
{
    json_set_text(message, "jsonrpc", "2.0");
    cleanup_free char *line = json_print(message, 0);
    buf_printf(&client->unsent, "%s\n", line);
    json_decref(message);
}

/* We declare no capability, so the only request that may come is a legacy server's `ping`. */
static void answer_server(struct mcp_client *client, const json_t *request)
{
    json_t *id = json_object_get(request, "id");
    if (id && text_equal(json_text_at(request, "method"), "ping"))
        queue(client, json_pack("{sO s{}}", "id", id, "result"));
    else if (id)
        queue(client, json_pack("{sO s{si ss}}", "id", id, "error", "code", METHOD_NOT_FOUND,
                                "message", "Method not found"));
}

/* The response to the latest request, or NULL. Lines that are not JSON are passed over, since
 * servers and their launchers often print some. */
static json_t *find_response(struct mcp_client *client)
{
    struct buf *output = &client->received.output;
    json_t *response = NULL;
    size_t at = 0;
    for (const char *end;
         !response && (end = memchr(buf_text(output) + at, '\n', output->length - at));
         at = (size_t)(end - output->data) + 1) {
        cleanup_json json_t *message = NULL;
        struct error not_json;
        if (output->data[at] != '{' || json_parse(&message, output->data + at,
                                                  (size_t)(end - output->data) - at, &not_json) < 0)
            continue;
        if (json_object_get(message, "method"))
            answer_server(client, message);
        else if (json_integer_at(message, "id", 0) == client->last_id)
            response = TAKE(message);
    }
    if (at)
        buf_consume(output, at);
    return response;
}

static int await_response(json_t **out, struct mcp_client *client, const struct wait *wait,
                          struct error *err)
{
    struct service_output *received = &client->received;
    for (size_t total = 0; !*out;) {
        if (total > MCP_ANSWER_MAX || received->output.overflowed || client->unsent.overflowed)
            return error_set(err, 0, "it printed more than %zu MiB", MCP_ANSWER_MAX / MIB);
        if (received->has_ended) {
            cleanup_free char *log = text_repair(buf_text(&received->log), received->log.length);
            return error_set_plain(err, EPIPE, "it exited%s%s", *log ? ", saying: " : "", log);
        }
        if (deadline_passed(wait->deadline))
            return error_set_plain(err, ETIMEDOUT, "it did not answer in time");
        cleanup_free char *input = buf_take(&client->unsent);
        size_t before = received->output.length;
        if (box_talk(client->box, client->number, input, received, wait->network, wait->deadline,
                     err) < 0)
            return -1;
        total += received->output.length - before;
        *out = find_response(client);
    }
    return 0;
}

static void stop(struct mcp_client *client)
{
    box_stop_service(client->box, client->number);
    mcp_client_free(client);
}

static json_t *client_info(void)
{
    return json_pack("{ss ss}", "name", "glovebox", "version", GLOVEBOX_VERSION);
}

/* One request in the client's era, and its result. An error leaves the server running. */
static int ask(json_t **out, struct mcp_client *client, const char *method,
               const json_t *parameters, const struct wait *wait, struct error *err)
{
    json_t *sent = parameters ? json_deep_copy(parameters) : json_object();
    if (client->era == MCP_ERA_MODERN)
        json_object_set_new(sent, "_meta",
                            json_pack("{ss s{} so}", "io.modelcontextprotocol/protocolVersion",
                                      MODERN_VERSION, "io.modelcontextprotocol/clientCapabilities",
                                      "io.modelcontextprotocol/clientInfo", client_info()));
    queue(client, json_pack("{sI ss so}", "id", (json_int_t)++client->last_id, "method", method,
                            "params", sent));
    cleanup_json json_t *response = NULL;
    if (await_response(&response, client, wait, err) < 0)
        return -1;
    if (!json_is_object(json_object_get(response, "result")))
        return error_set_kind(err, ERROR_REJECTED, "it answered: %.1000s",
                              text_or(json_text_at(response, "error.message"), "no result"));
    *out = json_incref(json_object_get(response, "result"));
    return 0;
}

int mcp_client_request(json_t **out, struct mcp_client *client, const char *method,
                       const json_t *parameters, struct network_log *network,
                       struct deadline deadline, struct error *err)
{
    cleanup_json json_t *sent = json_deep_copy(parameters);
    for (int round = 0; round < ROUNDS_MAX; round++) {
        cleanup_json json_t *result = NULL;
        if (ask(&result, client, method, sent, &(struct wait){network, deadline}, err) < 0) {
            if (err->kind != ERROR_REJECTED)
                stop(client);
            return -1;
        }
        if (text_equal(text_or(json_text_at(result, "resultType"), "complete"), "complete")) {
            *out = TAKE(result);
            return 0;
        }
        /* A server may ask only to be called again with its state. */
        json_t *state = json_object_get(result, "requestState");
        if (!json_is_string(state) || json_object_size(json_object_get(result, "inputRequests")))
            return error_set_kind(err, ERROR_REJECTED,
                                  "it asks for input that nobody here can give");
        json_object_set(sent, "requestState", state);
    }
    return error_set_kind(err, ERROR_REJECTED, "it had no result after %d rounds", ROUNDS_MAX);
}

static int discover(struct mcp_client *client, const struct wait *wait, struct error *err)
{
    cleanup_json json_t *result = NULL;
    client->era = MCP_ERA_MODERN;
    if (ask(&result, client, "server/discover", NULL, wait, err) < 0)
        return -1;
    const json_t *versions = json_object_get(result, "supportedVersions");
    for (size_t i = 0; i < json_array_size(versions); i++)
        if (text_equal(json_string_value(json_array_get(versions, i)), MODERN_VERSION))
            return 0;
    return error_set_kind(err, ERROR_REJECTED, "it does not speak MCP " MODERN_VERSION);
}

static int initialize(struct mcp_client *client, const struct wait *wait, struct error *err)
{
    cleanup_json json_t *parameters = json_pack("{ss s{} so}", "protocolVersion", LEGACY_VERSION,
                                                "capabilities", "clientInfo", client_info());
    cleanup_json json_t *result = NULL;
    client->era = MCP_ERA_LEGACY;
    if (ask(&result, client, "initialize", parameters, wait, err) < 0)
        return -1;
    queue(client, json_pack("{ss}", "method", "notifications/initialized"));
    return 0;
}

/* A legacy server answers `server/discover` with an error, or not at all. But silence may also be a
 * modern server's slow start. That one then rejects `initialize`, and is asked again. */
static int find_era(struct mcp_client *client, const struct wait *wait, struct error *err)
{
    int64_t probe_ms = SMALLER(PROBE_MAX_MS, deadline_left_ms(wait->deadline) / 2);
    if (discover(client, &(struct wait){wait->network, deadline_in(probe_ms)}, err) == 0)
        return 0;
    bool was_silent = err->code == ETIMEDOUT;
    if (!was_silent && err->kind != ERROR_REJECTED)
        return -1;
    if (initialize(client, wait, err) == 0)
        return 0;
    struct error ignored;
    return was_silent && err->kind == ERROR_REJECTED ? discover(client, wait, &ignored) : -1;
}

static int launch(struct mcp_client *client, struct box *box, int number,
                  const struct mcp_setting *server, enum mcp_era era, const struct wait *wait,
                  struct error *err)
{
    static const char launcher[] =
        "[ -x /bin/bash ] && exec /bin/bash -c \"$1\"; exec /bin/sh -c \"$1\"";
    if (box_start_service(
            box, number,
            (const char *const[]){"/bin/sh", "-c", launcher, "sh", server->command, NULL},
            CHECKOUT_FOLDER, err) < 0)
        return -1;
    *client =
        (struct mcp_client){.box = box,
                            .number = number,
                            .era = era,
                            .received = {.output.max = MCP_ANSWER_MAX, .log.max = LOG_KEPT_MAX},
                            .unsent.max = MCP_ANSWER_MAX};
    if (era == MCP_ERA_MODERN ||
        (era == MCP_ERA_LEGACY ? initialize : find_era)(client, wait, err) == 0)
        return 0;
    stop(client);
    return error_mark(err, ERROR_GENERAL);
}

int mcp_client_start(struct mcp_client *client, struct box *box, int number,
                     const struct mcp_setting *server, enum mcp_era era,
                     struct network_log *network, struct deadline deadline, struct error *err)
{
    struct wait wait = {network, deadline};
    if (launch(client, box, number, server, era, &wait, err) == 0)
        return 0;
    /* Some legacy servers exit if their first request is not `initialize`. */
    return era == MCP_ERA_UNKNOWN && err->code == EPIPE
               ? launch(client, box, number, server, MCP_ERA_LEGACY, &wait, err)
               : -1;
}

void mcp_client_free(struct mcp_client *client)
{
    buf_free(&client->received.output);
    buf_free(&client->received.log);
    buf_free(&client->unsent);
    *client = (struct mcp_client){0};
}

void mcp_describe_result(struct buf *out, const json_t *result)
{
    const json_t *content = json_object_get(result, "content");
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *block = json_array_get(content, i);
        const char *text =
            text_or(json_text_at(block, "text"),
                    text_or(json_text_at(block, "resource.text"), json_text_at(block, "uri")));
        buf_printf(out, "%s%s", i ? "\n" : "",
                   text_or(text, "[Content that is not text was left out.]"));
    }
    const json_t *structured = json_object_get(result, "structuredContent");
    cleanup_free char *printed = structured ? json_print(structured, 0) : NULL;
    if (out->length == 0)
        buf_add_text(out, text_or(printed, "[No content.]"));
}
