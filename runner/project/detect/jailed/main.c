/* glovebox-detect: applies the rules to a tree that the runner serves. */
#include "runner/project/detect/jailed/rules.h"
#include "runner/project/detect/protocol.h"

#include <errno.h>
#include <string.h>

static int ask_for_file(void *context, const char *path, struct buf *out, struct error *err)
{
    const struct parser_link *runner = context;
    uint32_t kind = 0;
    if (parser_send(*runner, DETECT_READ, path, strlen(path), err) < 0 ||
        parser_receive(*runner, &kind, out, err) < 0)
        return -1;
    if (kind == DETECT_WITHHELD)
        return error_set(err, 0, "the parser crashed or ran out of time on it");
    return kind == DETECT_CONTENT
               ? 0
               : error_set(err, kind == DETECT_MISSING ? ENOENT : EFBIG, "read it");
}

static int answer(struct parser_link runner, struct error *err)
{
    cleanup_buf struct buf list = {.max = PARSER_MESSAGE_MAX};
    uint32_t kind = 0;
    if (parser_receive(runner, &kind, &list, err) < 0)
        return -1;
    cleanup_strings struct strings paths = {0};
    for (size_t at = 0; at < list.length; at += strlen(list.data + at) + 1)
        strings_add(&paths, list.data + at);
    cleanup_detection struct detection detection;
    rules_apply(&detection, &(struct detect_tree){&paths, ask_for_file, &runner});
    cleanup_free char *reply = detection_print(&detection);
    return parser_send(runner, DETECT_RESULT, reply, strlen(reply), err);
}

int main(void)
{
    parser_main(answer);
}
