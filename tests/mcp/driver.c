/* Runs the MCP client against a server on this machine, so that tests need no VM.
 *
 * usage: mcp_driver COMMAND TOOL
 *
 * As a review does, it lists the tools of one process and calls TOOL in another. It prints the era,
 * the list, and the call's result or an error. The three functions of sandbox/service.h that the
 * client uses are defined here, so the linker leaves out the real ones. */
#include "base/io.h"
#include "base/process.h"
#include "base/task.h"
#include "runner/review/mcp/client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct process server;
static int to_server = -1;
static int from_server = -1;

int box_start_service(struct box *box, int number, const char *const *argv, const char *folder,
                      struct error *err)
{
    (void)folder;
    box_stop_service(box, number);
    int input[2];
    int output[2];
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
        return error_set(err, errno, "make a pipe");
    to_server = input[1];
    from_server = output[0];
    int fds[] = {input[0], output[1], STDERR_FILENO};
    int result = process_spawn(
        &server,
        &(struct process_spec){argv, (const char *const *)environ, .fds = fds, COUNT_OF(fds)}, err);
    fd_close(&input[0]);
    fd_close(&output[1]);
    return result;
}

int box_talk(struct box *box, int number, const char *input, struct service_output *out,
             struct network_log *network, struct deadline deadline, struct error *err)
{
    (void)box, (void)number, (void)network;
    (void)!write(to_server, input, strlen(input)); /* a server that has ended is noticed below */
    if (wait_for_fd(from_server, POLLIN, deadline, err) < 0)
        return err->code == ETIMEDOUT ? 0 : -1;
    char bytes[4096];
    ssize_t count = read(from_server, bytes, sizeof bytes);
    out->has_ended = count <= 0;
    buf_add(&out->output, bytes, count > 0 ? (size_t)count : 0);
    return 0;
}

void box_stop_service(struct box *box, int number)
{
    (void)box, (void)number;
    process_stop(&server);
    fd_close(&to_server);
    fd_close(&from_server);
}

static int request(json_t *report, enum mcp_era *era, char *command, const char *method,
                   const json_t *parameters, struct error *err)
{
    CLEANUP(mcp_client_free) struct mcp_client client = {0};
    struct deadline deadline = deadline_in(2 * MINUTE_MS);
    json_t *result = NULL;
    if (mcp_client_start(&client, NULL, 0, &(struct mcp_setting){.command = command}, *era, NULL,
                         deadline, err) < 0)
        return -1;
    *era = client.era;
    if (mcp_client_request(&result, &client, method, parameters, NULL, deadline, err) < 0)
        return -1;
    return json_object_set_new(report, method, result);
}

int main(int argc, char **argv)
{
    static const char *const eras[] = {"unknown", "modern", "legacy"};
    struct error err;
    if (argc != 3 || cancel_on_signals(&err) < 0)
        return 2;
    json_setup();
    cleanup_json json_t *report = json_object();
    cleanup_json json_t *nothing = json_object();
    cleanup_json json_t *call = json_pack("{ss s{}}", "name", argv[2], "arguments");
    enum mcp_era era = MCP_ERA_UNKNOWN;
    if (request(report, &era, argv[1], "tools/list", nothing, &err) < 0 ||
        request(report, &era, argv[1], "tools/call", call, &err) < 0)
        json_set_text(report, "error", err.message);
    box_stop_service(NULL, 0);
    json_set_text(report, "era", eras[era]);
    cleanup_free char *text = json_print(report, 0);
    puts(text);
    return 0;
}
