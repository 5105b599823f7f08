/* Commands and files in a running box. */
#include "base/text.h"
#include "sandbox/box.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_CODE_MAX = 255, EXIT_CANNOT_RUN = 126 };

int box_check_disk(const struct box *box, struct error *err)
{
    int code = machine_disk_error(box->machine);
    const char *run = sandbox_workdir(box->sandbox)->path;
    if (!code)
        return 0;
    return error_set_plain(err, code, "the runner's disk that holds %.*s %s; " CACHE_SPACE_REMEDY,
                           (int)(strrchr(run, '/') - run), run,
                           code == ENOSPC ? "is full" : "refused a write, perhaps for a quota");
}

static int mark_lost(struct box *box)
{
    box->lost = true;
    bool evicted = machine_was_evicted(box->machine);
    box->lost_to_host =
        box->loss.code != ECANCELED && (evicted || box_check_disk(box, &box->loss) < 0);
    if (box->lost_to_host && evicted)
        (void)error_set_plain(
            &box->loss, ENOMEM,
            "the runner's own memory ran out, so its largest VM was ended; lower "
            "`review.concurrency` or `sandbox.memory_mib`, or use a larger runner");
    if (!box->lost_to_host)
        machine_explain(box->machine, &box->loss);
    process_stop(&box->machine->process);
    return -1;
}

static int send_request(struct box *box, const struct box_request *request,
                        const struct buf *payload, struct deadline deadline)
{
    int result = wire_send(box->machine->control_fd, request->type, request->value, payload->data,
                           payload->length, deadline, &box->loss);
    return result < 0 ? mark_lost(box) : 0;
}

int box_await(struct reply *out, struct box *box, const struct reply_rules *rules,
              struct deadline deadline)
{
    /* A guest that has lost writes may still answer, but nothing that it reports can be relied on.
     */
    if (reply_await(out, box->machine->control_fd, rules, deadline, &box->loss) < 0 ||
        box_check_disk(box, &box->loss) < 0)
        return mark_lost(box);
    return 0;
}

int box_call(struct reply *out, struct box *box, const struct box_request *request,
             struct error *err)
{
    const struct buf *payload = request->payload ? request->payload : &(struct buf){0};
    if (payload->overflowed)
        return error_set(err, EMSGSIZE, "a request to the VM");
    struct deadline deadline = deadline_in(BOX_ANSWER_MS + request->extra_ms);
    if (!box->lost && send_request(box, request, payload, deadline) == 0 &&
        box_await(out, box, &request->rules, deadline) == 0)
        return 0;
    *err = box->loss;
    return -1;
}

int box_call_checked(struct reply *out, struct box *box, const struct box_request *request,
                     struct error *err)
{
    if (box_call(out, box, request, err) < 0)
        return -1;
    return out->type == WIRE_FAILED ? error_set(err, 0, "%s", out->note) : 0;
}

int box_put_command(struct buf *payload, const struct box_command *command, struct error *err)
{
    size_t count = 0;
    size_t bytes = 0;
    while (command->argv[count])
        bytes += strlen(command->argv[count++]) + 1;
    if (bytes > BOX_COMMAND_MAX)
        return error_set(err, E2BIG, "a command of more than %zu bytes", BOX_COMMAND_MAX);
    wire_put_text(payload, text_or(command->folder, "/"));
    wire_put_flag(payload, !command->on_output);
    wire_put_flag(payload, command->as_root);
    wire_put_list(payload, command->argv, count);
    return 0;
}

static struct box_result result_of(const struct reply *reply)
{
    return (struct box_result){.ending = reply->type == WIRE_TIMED_OUT ? BOX_TIMED_OUT : BOX_EXITED,
                               .exit_code =
                                   reply->type == WIRE_FAILED ? EXIT_CANNOT_RUN : (int)reply->value,
                               .note = *reply->note ? xstrdup(reply->note) : NULL};
}

struct reply_rules box_command_rules(const struct box_command *command)
{
    return (struct reply_rules){.value_max = EXIT_CODE_MAX,
                                .may_time_out = true,
                                .output_max = UINT64_MAX,
                                .on_output = command->on_output,
                                .context = command->context};
}

int box_command_result(struct box_result *out, struct box *box, const struct reply *reply,
                       struct error *err)
{
    if (!reply && box->loss.code == ECANCELED) {
        *err = box->loss;
        return -1;
    }
    *out = reply ? result_of(reply)
                 : (struct box_result){.ending = BOX_LOST, .note = xstrdup(box->loss.message)};
    out->output = xstrdup("");
    out->host_fault = box->lost_to_host;
    gate_take(box->link, &out->network);
    return 0;
}

int box_run(struct box *box, const struct box_command *command, struct box_result *out,
            struct error *err)
{
    cleanup_buf struct buf payload = {.max = WIRE_REQUEST_MAX};
    if (box_put_command(&payload, command, err) < 0)
        return -1;
    struct transcript transcript = transcript_new(command->output_max);
    struct box_request request = {WIRE_RUN, command->timeout_ms, &payload,
                                  box_command_rules(command), command->timeout_ms};
    if (!command->on_output) {
        request.rules.on_output = transcript_add;
        request.rules.context = &transcript;
    }
    struct reply reply;
    bool answered = box_call(&reply, box, &request, err) == 0;
    cleanup_free char *output = transcript_finish(&transcript);
    if ((!answered && !box->lost) ||
        box_command_result(out, box, answered ? &reply : NULL, err) < 0)
        return -1;
    replace_text(&out->output, TAKE(output));
    return 0;
}

void box_result_free(struct box_result *result)
{
    free(result->output);
    free(result->note);
    network_log_free(&result->network);
    *result = (struct box_result){0};
}

int box_read_file(struct box *box, const char *path, struct buf *out, struct error *err)
{
    size_t room = SMALLER(out->max - out->length, BOX_FILE_MAX);
    cleanup_buf struct buf payload = {.max = BOX_COMMAND_MAX};
    wire_put_text(&payload, path);
    struct box_request request = {
        .type = WIRE_READ,
        .value = (int64_t)room,
        .payload = &payload,
        .rules = {.value_max = 1, .output_max = room, .on_output = reply_append, .context = out}};
    struct reply reply;
    if (box_call_checked(&reply, box, &request, err) < 0)
        return -1;
    out->overflowed = out->overflowed || reply.value;
    return 0;
}

int box_write_file(struct box *box, const char *path, const void *content, size_t length,
                   struct error *err)
{
    if (length > BOX_FILE_MAX)
        return error_set(err, EFBIG, "%s: more than %zu bytes", path, BOX_FILE_MAX);
    cleanup_buf struct buf payload = {.max = WIRE_REQUEST_MAX};
    wire_put_text(&payload, path);
    wire_put(&payload, content, length);
    struct reply reply;
    return box_call_checked(&reply, box,
                            &(struct box_request){.type = WIRE_WRITE, .payload = &payload}, err);
}

bool box_watch_files(struct box *box, const struct strings *paths)
{
    cleanup_buf struct buf payload = {.max = WIRE_REQUEST_MAX};
    list_each (path, paths)
        wire_put_text(&payload, *path);
    struct box_request request = {.type = WIRE_WATCH, .payload = &payload, .rules.value_max = 1};
    struct reply reply;
    struct error ignored;
    return box_call_checked(&reply, box, &request, &ignored) < 0 || reply.value;
}
