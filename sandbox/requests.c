/* Commands and files in a running box. */
#include "base/text.h"
#include "sandbox/box.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_CODE_MAX = 255, EXIT_CANNOT_RUN = 126 };

int box_ask(struct reply *out, struct box *box, const struct box_request *request,
            struct error *err)
{
    const struct buf *payload = request->payload ? request->payload : &(struct buf){0};
    if (payload->overflowed)
        return error_set(err, EMSGSIZE, "a request to the VM");
    if (!box->lost) {
        int fd = box->machine->control_fd;
        struct deadline deadline = deadline_in(BOX_ANSWER_MS + request->extra_ms);
        if (wire_send(fd, request->type, request->value, payload->data, payload->length, deadline,
                      &box->loss) == 0 &&
            reply_await(out, fd, &request->rules, deadline, &box->loss) == 0)
            return 0;
        box->lost = true;
        machine_explain(box->machine, &box->loss);
        process_stop(&box->machine->process);
    }
    *err = box->loss;
    return -1;
}

int box_order(struct reply *out, struct box *box, const struct box_request *request,
              struct error *err)
{
    if (box_ask(out, box, request, err) < 0)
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

int box_run(struct box *box, const struct box_command *command, struct box_result *out,
            struct error *err)
{
    cleanup_buf struct buf payload = {.max = WIRE_REQUEST_MAX};
    if (box_put_command(&payload, command, err) < 0)
        return -1;
    struct transcript transcript = transcript_new(command->output_max);
    struct box_request request = {
        .type = WIRE_RUN,
        .value = command->timeout_ms,
        .payload = &payload,
        .rules = {.value_max = EXIT_CODE_MAX,
                  .may_time_out = true,
                  .output_max = UINT64_MAX,
                  .on_output = command->on_output ? command->on_output : transcript_add,
                  .context = command->on_output ? command->context : &transcript},
        .extra_ms = command->timeout_ms};
    struct reply reply;
    bool answered = box_ask(&reply, box, &request, err) == 0;
    cleanup_free char *output = transcript_finish(&transcript);
    if (!answered && (!box->lost || err->code == ECANCELED))
        return -1;
    *out = answered ? result_of(&reply)
                    : (struct box_result){.ending = BOX_LOST, .note = xstrdup(err->message)};
    out->output = TAKE(output);
    gate_take(box->link, &out->network);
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
    if (box_order(&reply, box, &request, err) < 0)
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
    return box_order(&reply, box, &(struct box_request){.type = WIRE_WRITE, .payload = &payload},
                     err);
}
