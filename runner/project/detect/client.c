/* The runner's side of glovebox-detect. */
#include "runner/project/detect/protocol.h"
#include "runner/project/detect/select.h"

#include <errno.h>
#include <string.h>

struct session {
    const struct detect_tree *tree;
    struct detection *out;
};

static int send_file(struct parser_link link, const struct session *session, const char *path,
                     struct error *err)
{
    cleanup_buf struct buf content = {.max = DETECT_FILE_MAX};
    int result = session->tree->read(session->tree->context, path, &content, err);
    if (result == 0 && !content.overflowed)
        return parser_send(link, DETECT_CONTENT, buf_text(&content), content.length, err);
    if (result < 0 && err->code != ENOENT && err->code != EFBIG)
        return -1;
    bool is_missing = result < 0 && err->code == ENOENT;
    return parser_send(link, is_missing ? DETECT_MISSING : DETECT_TOO_LARGE, "", 0, err);
}

static int converse(struct parser_link link, void *context, struct error *err)
{
    struct session *session = context;
    cleanup_buf struct buf message = {.max = PARSER_MESSAGE_MAX};
    list_each (path, session->tree->paths)
        if (message.length + strlen(*path) < message.max)
            buf_add(&message, *path, strlen(*path) + 1);
    if (parser_send(link, DETECT_PATHS, buf_text(&message), message.length, err) < 0)
        return -1;
    while (!deadline_passed(link.deadline)) {
        uint32_t kind = 0;
        if (parser_receive(link, &kind, &message, err) < 0)
            return -1;
        if (kind != DETECT_READ)
            return detection_parse(session->out, buf_text(&message), message.length, err);
        if (send_file(link, session, buf_text(&message), err) < 0)
            return -1;
    }
    return error_set(err, ETIMEDOUT, "read the manifests");
}

int detect(struct detection *out, const struct detect_tree *tree, struct error *err)
{
    *out = (struct detection){0};
    struct session session = {.tree = tree, .out = out};
    if (parser_run("glovebox-detect", converse, &session, deadline_in(3 * DETECT_MS), err) < 0)
        return -1;
    detection_select(out, NULL);
    return 0;
}
