/* The tool `run`, on one side or on both. */
#include "base/task.h"
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/review/tools/boxes.h"

#include <string.h>

/* Far more than the model is shown, so that a difference in the middle of long outputs is found. */
#define COMPARED_OUTPUT_MAX MIB
/* Output that is the same on both sides says little about the change. */
#define SAME_OUTPUT_MAX (2 * KIB)
#define COMPARED_PATH "/tmp/.glovebox-output-"

enum { RUN_SECONDS_DEFAULT = 120, RUN_SECONDS_MAX = 900, DIFF_SECONDS = 30 };

static int run_on(struct shell_result *out, struct tool_context *context, enum side side,
                  const struct shell_script *script, struct tool_reply *reply, struct error *err)
{
    struct box *box;
    if (tool_box_open(&box, context, side, ACCESS_WRITES, reply, err) < 0 ||
        sides_run(context->prover->sides, box, script, out, err) < 0)
        return -1;
    reply->is_error |= out->box.ending != BOX_EXITED;
    list_each (record, &out->box.network)
        network_log_add(&reply->network, record);
    return 0;
}

static void note_ending(struct tool_reply *reply, const struct shell_result *result)
{
    reply->exit = shell_exit(&result->box);
    /* In `pytest | tail` the exit code is tail's, so only the output shows that pytest is
     * missing. */
    if (!shell_passed(&result->box) || (result->missing.is_program && !result->missing_was_hidden))
        reply->missing = xstrdup(result->missing.name);
}

static int run_once(struct tool_context *context, enum side side, const struct shell_script *script,
                    struct tool_reply *reply, struct error *err)
{
    cleanup_shell_result struct shell_result result = {0};
    if (run_on(&result, context, side, script, reply, err) < 0)
        return -1;
    if (result.box.ending == BOX_EXITED)
        buf_printf(&reply->text, "exit code %d\n", result.box.exit_code);
    shell_describe(&reply->text, &result.box, context->output_max);
    note_ending(reply, &result);
    tool_box_close(context, side, ACCESS_WRITES, reply);
    return 0;
}

/* A new string in which the names that mktemp and its like make up are all the same. */
static char *without_temporary_names(const char *output)
{
    cleanup_pattern struct pattern *name = pattern_compile(
        "/tmp/"
        "(?:tmp\\.?[A-Za-z0-9_]{6,}|[\\w.]+-(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{6}\\b|go-build\\d+)");
    return pattern_replace(name, output, "/tmp/...");
}

/* Appends a diff of the two outputs, or returns false. The diff is made in the VM, so that the
 * runner parses as little untrusted text as it can. */
static bool add_difference(struct buf *out, struct box *box, char *const outputs[SIDE_COUNT],
                           size_t max)
{
    static const char script[] = "diff -a -U2 -L base -L head \"$1\"base \"$1\"head; "
                                 "status=$?; rm -f \"$1\"base \"$1\"head; exit $status";
    struct error ignored;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        cleanup_free char *path = xasprintf(COMPARED_PATH "%s", side_names[side]);
        if (box_write_file(box, path, outputs[side], strlen(outputs[side]), &ignored) < 0)
            return false;
    }
    struct box_command command = {
        .argv = (const char *const[]){"/bin/sh", "-c", script, "sh", COMPARED_PATH, NULL},
        .timeout_ms = DIFF_SECONDS * SECOND_MS,
        .output_max = max};
    cleanup_box_result struct box_result result = {0};
    if (box_run(box, &command, &result, &ignored) < 0 || shell_exit(&result) != 1 ||
        !text_starts_with(result.output, "--- base"))
        return false;
    buf_printf(out, "The outputs differ:\n%s", result.output);
    return true;
}

static void add_same_output(struct buf *out, const struct box_result *result, size_t max)
{
    buf_add_text(out, "The output is the same on both sides");
    if (strlen(result->output) > max)
        buf_printf(out, " (%zu lines; run it on one side to read more of them)",
                   text_line_count(result->output));
    buf_add_text(out, ":\n");
    shell_describe(out, result, max);
}

static void compare(struct tool_context *context, const struct shell_result results[SIDE_COUNT],
                    struct buf *out)
{
    cleanup_strings struct strings outputs = {0};
    bool was_cut = false;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct box_result *result = &results[side].box;
        if (result->ending == BOX_EXITED)
            buf_printf(out, "%s: exit code %d\n", side_names[side], result->exit_code);
        else
            buf_printf(out, "%s: no exit code\n", side_names[side]);
        cleanup_free char *description = shell_description(result, COMPARED_OUTPUT_MAX);
        *list_add(&outputs) = without_temporary_names(description);
        was_cut |= strlen(result->output) >= COMPARED_OUTPUT_MAX;
    }
    if (was_cut)
        buf_printf(out, "Only the first and last %zu KiB were compared.\n",
                   COMPARED_OUTPUT_MAX / 2 / KIB);
    if (strcmp(outputs.items[SIDE_HEAD], outputs.items[SIDE_BASE]) == 0) {
        add_same_output(out, &results[SIDE_HEAD].box,
                        SMALLER(context->output_max, SAME_OUTPUT_MAX));
    } else if (!add_difference(out, context->sides[SIDE_HEAD].box, outputs.items,
                               context->output_max)) {
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            buf_printf(out, "\nThe output on the %s:\n", side_names[side]);
            shell_describe(out, &results[side].box, context->output_max / 2);
        }
    }
}

/* One after the other, so that their timings can be compared. */
static int run_twice(struct tool_context *context, struct shell_script script,
                     struct tool_reply *reply, struct error *err)
{
    struct shell_result results[SIDE_COUNT] = {0};
    script.output_max = COMPARED_OUTPUT_MAX;
    int result = 0;
    for (enum side side = 0; side < SIDE_COUNT && result == 0; side++)
        result = run_on(&results[side], context, side, &script, reply, err);
    if (result == 0) {
        compare(context, results, &reply->text);
        note_ending(reply, &results[SIDE_HEAD]);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (result == 0)
            tool_box_close(context, side, ACCESS_WRITES, reply);
        shell_result_free(&results[side]);
    }
    return result;
}

int tool_run(struct tool_context *context, const json_t *arguments, struct tool_reply *reply,
             struct error *err)
{
    int64_t seconds = json_integer_at(arguments, "timeout_seconds", 0);
    struct shell_script script = {
        .text = json_text_at(arguments, "command"),
        .timeout_seconds = seconds > 0 ? SMALLER(seconds, RUN_SECONDS_MAX) : RUN_SECONDS_DEFAULT,
        .output_max = context->output_max,
    };
    if (strlen(script.text) > SCRIPT_MAX)
        return tool_reject(reply, "the command passes %zu bytes; use write_file", SCRIPT_MAX);
    if (!tool_await_sides(context, arguments, reply))
        return cancel_check(err);
    return tools_selects_side(arguments, SIDE_HEAD) && tools_selects_side(arguments, SIDE_BASE)
               ? run_twice(context, script, reply, err)
               : run_once(context, tools_side(arguments), &script, reply, err);
}
