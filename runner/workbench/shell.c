#include "runner/workbench/shell.h"

#include "base/text.h"
#include "runner/git/checkout.h"

#include <string.h>

#define REMARKS_MAX (16 * KIB)

enum { REFUSALS_SHOWN_MAX = 10 };

int shell_run(struct box *box, const struct shell_script *script, struct box_result *out,
              struct error *err)
{
    static const char chooser[] = "[ -x /bin/bash ] && exec /bin/bash -c \"$1\" bash\n"
                                  "exec /bin/sh -c \"$1\" sh";
    if (strlen(script->text) > SCRIPT_MAX)
        return error_set(err, 0, "a script is longer than %zu bytes; put it in a file", SCRIPT_MAX);
    int64_t left = deadline_left_ms(script->deadline);
    struct box_command command = {
        .argv = (const char *const[]){"/bin/sh", "-c", chooser, "sh", script->text, NULL},
        .folder = CHECKOUT_FOLDER,
        .timeout_ms = SMALLER(script->timeout_seconds * SECOND_MS, LARGER(left, 1)),
        .output_max = script->output_max,
    };
    return box_run(box, &command, out, err);
}

int64_t shell_exit(const struct box_result *result)
{
    return result->ending == BOX_EXITED ? result->exit_code : NO_VALUE;
}

bool shell_passed(const struct box_result *result)
{
    return shell_exit(result) == 0;
}

static void add_remark(struct buf *out, const char *remark)
{
    bool at_line_start = out->length == 0 || out->data[out->length - 1] == '\n';
    buf_printf(out, "%s[%s]\n", at_line_start ? "" : "\n", remark);
}

void shell_describe(struct buf *out, const struct box_result *result, size_t max)
{
    /* The slack spares output that the box has shortened already from a second cut. */
    size_t length = strlen(result->output);
    cleanup_free char *output =
        text_excerpt(result->output, length, length > max + 128 ? max : length);
    buf_add_text(out, output);
    if (result->ending == BOX_TIMED_OUT)
        add_remark(out, "The command timed out and was killed.");
    if (result->ending == BOX_LOST)
        add_remark(out, "The virtual machine crashed or stopped answering.");
    if (result->note)
        add_remark(out, result->note);
    int shown = 0;
    list_each (record, &result->network) {
        if (record->allowed || shown++ >= REFUSALS_SHOWN_MAX)
            continue;
        cleanup_free char *remedy = network_remedy(record);
        cleanup_free char *remark =
            xasprintf("Network: %s:%lld was refused (%s). %s", record->host,
                      (long long)record->port, text_or(record->reason, "no reason"), remedy);
        add_remark(out, remark);
    }
}

char *shell_description(const struct box_result *result, size_t max)
{
    struct buf text = {.max = 3 * max + REMARKS_MAX};
    shell_describe(&text, result, max);
    return buf_take(&text);
}
