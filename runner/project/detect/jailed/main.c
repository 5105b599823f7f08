/* glovebox-detect: applies the rules to a tree that the runner serves, or compares lock files. */
#include "runner/project/detect/jailed/locks.h"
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

static int compare_locks(struct parser_link runner, enum lock_format format, struct error *err)
{
    struct buf contents[SIDE_COUNT] = {{.max = LOCK_FILE_MAX}, {.max = LOCK_FILE_MAX}};
    uint32_t kind = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (parser_receive(runner, &kind, &contents[side], err) < 0)
            return -1;
    CLEANUP(lock_change_free) struct lock_change change;
    locks_compare(&change, format, contents);
    cleanup_json json_t *json = record_to_json(&lock_change_type, &change);
    cleanup_free char *reply = json_print(json, 0);
    return parser_send(runner, DETECT_RESULT, reply, strlen(reply), err);
}

static int answer(struct parser_link runner, struct error *err)
{
    cleanup_buf struct buf list = {.max = PARSER_MESSAGE_MAX};
    uint32_t kind = 0;
    if (parser_receive(runner, &kind, &list, err) < 0)
        return -1;
    if (kind == DETECT_LOCK)
        return compare_locks(runner, (enum lock_format) * buf_text(&list), err);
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
