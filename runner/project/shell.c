#include "runner/project/shell.h"

#include "base/record.h"
#include "base/text.h"
#include "runner/git/checkout.h"
#include "runner/report/attempt.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define NOTES_MAX (16 * KIB)

enum { REFUSALS_SHOWN_MAX = 10 };

/* bash calls the handler for a program that it cannot find, also inside `$(...)` and when the
 * message goes to /dev/null. It is exported, so that scripts that this one starts call it too. */
static const char launcher[] =
    "[ -x /bin/bash ] || exec /bin/sh -c \"$1\" sh\n"
    "exec env 'BASH_FUNC_command_not_found_handle%%=() { echo \"$1\" 2>/dev/null >>'\"$2\"'; "
    "echo \"$0: line ${BASH_LINENO[0]}: $1: command not found\" >&2; return 127; }' "
    "/bin/bash -c \"$1\" bash";

static void find_missing(struct shell_result *result, struct box *box, const char *list_path)
{
    result->missing = output_find_missing(result->box.output);
    cleanup_buf struct buf list = {.max = 200};
    struct error none_was_listed;
    if (result->missing.name || box_is_lost(box) ||
        box_read_file(box, list_path, &list, &none_was_listed) < 0)
        return;
    result->missing =
        (struct missing){text_repair(buf_text(&list), strcspn(buf_text(&list), "\n")), true};
    result->missing_was_hidden = true;
}

int shell_run(struct box *box, const struct shell_script *script, struct deadline deadline,
              struct shell_result *out, struct error *err)
{
    static atomic_uint runs;
    if (strlen(script->text) > SCRIPT_MAX)
        return error_set(err, 0, "a script is longer than %zu bytes; put it in a file", SCRIPT_MAX);
    cleanup_free char *list_path = xasprintf("/tmp/.glovebox-missing-%u", runs++);
    cleanup_free char *folder =
        xasprintf(CHECKOUT_FOLDER "%s%s", script->dir ? "/" : "", text_or(script->dir, ""));
    cleanup_free char *text = xasprintf("%s%s%s", text_or(script->prelude, ""),
                                        script->prelude ? "; " : "", script->text);
    int64_t left = deadline_left_ms(deadline);
    struct box_command command = {
        .argv = (const char *const[]){"/bin/sh", "-c", launcher, "sh", text, list_path, NULL},
        .folder = folder,
        .as_root = script->as_root,
        .timeout_ms = SMALLER(script->timeout_seconds * SECOND_MS, LARGER(left, 1)),
        .output_max = script->output_max,
    };
    if (box_run(box, &command, &out->box, err) < 0)
        return -1;
    find_missing(out, box, list_path);
    return 0;
}

void shell_result_free(struct shell_result *result)
{
    box_result_free(&result->box);
    free(result->missing.name);
    *result = (struct shell_result){0};
}

int64_t shell_exit(const struct box_result *result)
{
    return result->ending == BOX_EXITED ? result->exit_code : NO_VALUE;
}

bool shell_passed(const struct box_result *result)
{
    return shell_exit(result) == 0;
}

static void add_note(struct buf *out, const char *note)
{
    bool at_line_start = out->length == 0 || out->data[out->length - 1] == '\n';
    buf_printf(out, "%s[%s]\n", at_line_start ? "" : "\n", note);
}

static bool is_refusal(const struct network_record *record)
{
    return !record->allowed || text_equal(record->reason, REASON_LOGIN_DROPPED);
}

void shell_describe(struct buf *out, const struct box_result *result, size_t max)
{
    /* The box may have shortened the output already. The margin keeps that from being cut twice. */
    size_t length = strlen(result->output);
    cleanup_free char *output =
        text_excerpt(result->output, length, length > max + 128 ? max : length);
    buf_add_text(out, output);
    if (result->ending == BOX_TIMED_OUT)
        add_note(out, "The command timed out and was killed.");
    if (result->ending == BOX_LOST && !result->host_fault)
        add_note(out, "The virtual machine crashed or stopped answering.");
    if (result->note)
        add_note(out, result->note);
    int shown = 0;
    list_each (record, &result->network) {
        if (!is_refusal(record) || shown++ >= REFUSALS_SHOWN_MAX)
            continue;
        cleanup_free char *remedy = network_remedy(record);
        cleanup_free char *note =
            xasprintf("Network: %s:%lld was refused (%s). %s", record->host,
                      (long long)record->port, text_or(record->reason, "no reason"), remedy);
        add_note(out, note);
    }
}

char *shell_description(const struct box_result *result, size_t max)
{
    struct buf text = {.max = 3 * max + NOTES_MAX};
    shell_describe(&text, result, max);
    return buf_take(&text);
}

char *shell_obstacle(const struct shell_result *result)
{
    const struct missing *missing = &result->missing;
    bool passed = shell_passed(&result->box);
    const char *turn_on = result->is_under_auto ? "" : "turn on `auto`, or ";
    if (result->box.ending == BOX_LOST)
        return xstrdup(result->box.note);
    if (missing->name && missing->is_program && !(passed && result->missing_was_hidden))
        return xasprintf("`%s` was not found; %sinstall it with `packages`, `tools` or `setup`",
                         missing->name, turn_on);
    if (passed)
        return NULL;
    list_each (record, &result->box.network) {
        if (!is_refusal(record))
            continue;
        cleanup_free char *remedy = network_remedy(record);
        return xasprintf(REFUSED_ACCESS "%s: %s", record->host, remedy);
    }
    if (missing->name)
        return xasprintf("`%s` was not found; if it is a dependency, %sinstall it in `setup`",
                         missing->name, turn_on);
    return xstrdup(result->box.note);
}
