/* The runner's side of glovebox-detect.
 *
 * A library may crash or hang on a manifest, as toml++ does on a key with a million dots. The
 * program parses a file as soon as it gets it, so the file that was sent last is taken for the
 * cause, and the program starts again without it. */
#include "base/log.h"
#include "runner/project/detect/protocol.h"
#include "runner/project/detect/select.h"

#include <errno.h>
#include <string.h>

enum { WITHHELD_MAX = 3 };

struct session {
    const struct detect_tree *tree;
    struct detection *out;
    char *last_sent; /* or NULL */
    struct strings withheld;
    bool left_out_paths;
};

static void session_free(struct session *session)
{
    replace_text(&session->last_sent, NULL);
    strings_free(&session->withheld);
}

static int send_file(struct parser_link link, struct session *session, const char *path,
                     struct error *err)
{
    replace_text(&session->last_sent, NULL);
    if (strings_contain(&session->withheld, path))
        return parser_send(link, DETECT_WITHHELD, "", 0, err);
    cleanup_buf struct buf content = {.max = DETECT_FILE_MAX};
    int result = session->tree->read(session->tree->context, path, &content, err);
    if (result == 0 && !content.overflowed) {
        session->last_sent = xstrdup(path);
        return parser_send(link, DETECT_CONTENT, buf_text(&content), content.length, err);
    }
    if (result < 0 && err->code != ENOENT && err->code != EFBIG)
        return -1;
    bool is_missing = result < 0 && err->code == ENOENT;
    return parser_send(link, is_missing ? DETECT_MISSING : DETECT_TOO_LARGE, "", 0, err);
}

static int converse(struct parser_link link, void *context, struct error *err)
{
    struct session *session = context;
    cleanup_buf struct buf message = {.max = PARSER_MESSAGE_MAX};
    list_each (path, session->tree->paths) {
        if (message.length + strlen(*path) < message.max)
            buf_add(&message, *path, strlen(*path) + 1);
        else
            session->left_out_paths = true;
    }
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
    CLEANUP(session_free) struct session session = {.tree = tree, .out = out};
    while (parser_run("glovebox-detect", converse, &session, deadline_in(3 * DETECT_MS), err) < 0) {
        if ((err->code != EPIPE && err->code != ETIMEDOUT) || !session.last_sent ||
            session.withheld.count == WITHHELD_MAX)
            return -1;
        log_warning("%s; trying again without %s", err->message, session.last_sent);
        *list_add(&session.withheld) = TAKE(session.last_sent);
    }
    /* Unlike a malformed file, this one may well be read by the project's own tools. */
    out->is_partial |= session.withheld.count > 0 || session.left_out_paths;
    detection_select(out, NULL);
    return 0;
}
