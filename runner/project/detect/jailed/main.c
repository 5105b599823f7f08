/* glovebox-detect: applies the rules to a tree that the runner serves on descriptor 0. */
#include "runner/project/detect/jailed/rules.h"
#include "runner/project/detect/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The runner has its own, shorter deadline. */
#define WAIT_MS (10 * MINUTE_MS)

static int ask_for_file(void *context, const char *path, struct buf *out, struct error *err)
{
    (void)context;
    uint32_t kind = 0;
    if (detect_send(STDIN_FILENO, DETECT_READ, path, strlen(path), deadline_in(WAIT_MS), err) < 0 ||
        detect_receive(&kind, out, STDIN_FILENO, deadline_in(WAIT_MS), err) < 0)
        return -1;
    return kind == DETECT_CONTENT
               ? 0
               : error_set(err, kind == DETECT_MISSING ? ENOENT : EFBIG, "read it");
}

static int answer(struct error *err)
{
    cleanup_buf struct buf list = {.max = DETECT_MESSAGE_MAX};
    uint32_t kind = 0;
    if (detect_receive(&kind, &list, STDIN_FILENO, deadline_in(WAIT_MS), err) < 0)
        return -1;
    cleanup_strings struct strings paths = {0};
    for (size_t at = 0; at < list.length; at += strlen(list.data + at) + 1)
        strings_add(&paths, list.data + at);
    cleanup_detection struct detection detection;
    rules_apply(&detection, &(struct detect_tree){&paths, ask_for_file, NULL});
    cleanup_free char *reply = detection_print(&detection);
    return detect_send(STDIN_FILENO, DETECT_RESULT, reply, strlen(reply), deadline_in(WAIT_MS),
                       err);
}

int main(void)
{
    struct error err;
    json_setup();
    int result = answer(&err);
    if (result < 0)
        fprintf(stderr, "%s\n", err.message);
    /* Not exit(3): a sanitizer's last check needs calls that the jail refuses. */
    _exit(result < 0);
}
