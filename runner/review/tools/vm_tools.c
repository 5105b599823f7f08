#include "runner/review/tools/vm_tools.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/git/checkout.h"

#include <limits.h>
#include <string.h>

enum {
    RUN_SECONDS_DEFAULT = 120,
    RUN_SECONDS_MAX = 900,
    SHOWN_LINE_MAX = 2000,
    PATTERN_MAX = 4096
};

/* A call in a running VM. */
struct use {
    const struct machines *machines;
    struct box *box;
    const json_t *arguments;
    const char *path; /* the `path` argument made absolute, or NULL */
    struct tool_reply *reply;
};

static void take_result(const struct use *use, struct box_result *result)
{
    shell_describe(&use->reply->text, result, use->machines->output_max);
    use->reply->exit = shell_exit(result);
    use->reply->is_error = result->ending != BOX_EXITED;
    use->reply->network = result->network;
    result->network = (struct network_log){0};
}

static int run(const struct use *use, struct error *err)
{
    int64_t seconds = json_integer_at(use->arguments, "timeout_seconds", 0);
    struct shell_script script = {
        .text = json_text_at(use->arguments, "command"),
        .timeout_seconds = seconds > 0 ? SMALLER(seconds, RUN_SECONDS_MAX) : RUN_SECONDS_DEFAULT,
        .deadline = workbench_parts(use->machines->workbench)->deadline,
        .output_max = use->machines->output_max,
    };
    if (strlen(script.text) > SCRIPT_MAX)
        return tool_reject(use->reply, "the command passes %zu bytes; use write_file", SCRIPT_MAX);
    cleanup_box_result struct box_result result = {0};
    if (shell_run(use->box, &script, &result, err) < 0)
        return -1;
    if (result.ending == BOX_EXITED)
        buf_printf(&use->reply->text, "exit code %d\n", result.exit_code);
    take_result(use, &result);
    return 0;
}

static int search(const struct use *use, struct error *err)
{
    /* grep reads no ignore file or attribute, by which a change could hide from a search. */
    static const char script[] =
        "export LC_ALL=C\n"
        "grep -E -e \"$1\" /dev/null; [ $? -le 1 ] && ls -d \"$2\" >/dev/null || exit 2\n"
        "find \"$2\" -name .git -prune -o -path ./node_modules -prune -o -type f "
        "-exec grep -HnIE -e \"$1\" {} + | head -n 2000 | "
        "sed -E 's#^(\\.|" CHECKOUT_FOLDER ")/+##; s#^(.{400}).+#\\1...#'";
    const char *pattern = json_text_at(use->arguments, "pattern");
    if (strlen(pattern) > PATTERN_MAX)
        return tool_reject(use->reply, "the pattern passes %d bytes", PATTERN_MAX);
    struct box_command command = {
        .argv = (const char *const[]){"/bin/sh", "-c", script, "sh", pattern,
                                      text_or(use->path, "."), NULL},
        .folder = CHECKOUT_FOLDER,
        .timeout_ms = RUN_SECONDS_DEFAULT * SECOND_MS,
        .output_max = use->machines->output_max,
    };
    cleanup_box_result struct box_result result = {0};
    if (box_run(use->box, &command, &result, err) < 0)
        return -1;
    if (shell_passed(&result) && !*result.output)
        buf_add_text(&use->reply->text, "No line matches.");
    take_result(use, &result);
    use->reply->is_error = !shell_passed(&result);
    return 0;
}

static void show_lines(const struct use *use, const char *text)
{
    struct buf *out = &use->reply->text;
    int64_t first = json_integer_at(use->arguments, "start_line", 1);
    int64_t last = json_integer_at(use->arguments, "end_line", 0);
    size_t start = out->length;
    int64_t number = 1;
    for (; *text && (last <= 0 || number <= last); number++) {
        size_t length = strcspn(text, "\n");
        if (out->length - start > use->machines->output_max) {
            buf_printf(out, "[There is more: go on with start_line %lld.]\n", (long long)number);
            return;
        }
        size_t shown = utf8_prefix(text, length, SHOWN_LINE_MAX);
        if (number >= first)
            buf_printf(out, "%lld\t%.*s%s\n", (long long)number, (int)shown, text,
                       shown < length ? " [line cut]" : "");
        text += length + (text[length] == '\n');
    }
    if (out->length == start)
        buf_printf(out, "[No lines there%s.]",
                   *text         ? ""
                   : number == 1 ? ": the file is empty"
                                 : ": the file ends earlier");
}

static int read_file(const struct use *use, struct error *err)
{
    cleanup_buf struct buf raw = {.max = BOX_FILE_MAX};
    struct error problem;
    if (box_read_file(use->box, use->path, &raw, &problem) < 0)
        return cancel_check(err) < 0 ? -1 : tool_reject(use->reply, "%s", problem.message);
    cleanup_buf struct buf text = {.max = 3 * BOX_FILE_MAX};
    if (text_decode(&text, buf_text(&raw), raw.length) == TEXT_BINARY)
        return tool_reject(use->reply, "this is a binary file; examine it with `run`");
    show_lines(use, buf_text(&text));
    if (raw.overflowed)
        buf_printf(&use->reply->text, "[Only its first %zu MiB can be read this way.]",
                   BOX_FILE_MAX / MIB);
    return 0;
}

static int write_file(const struct use *use, struct error *err)
{
    const char *content = json_text_at(use->arguments, "content");
    struct error problem;
    if (box_write_file(use->box, use->path, content, strlen(content), &problem) < 0)
        return cancel_check(err) < 0 ? -1 : tool_reject(use->reply, "%s", problem.message);
    buf_printf(&use->reply->text, "Wrote %zu bytes.", strlen(content));
    return 0;
}

static int start_side(struct machines *machines, enum side side, struct tool_reply *reply,
                      struct error *err)
{
    if (!machines->boxes[side] &&
        workbench_fresh_box(machines->workbench, side, true, &machines->boxes[side], err) < 0)
        return -1;
    const struct preparation *preparation = workbench_preparation(machines->workbench, side);
    if (preparation->failed_step && !machines->warned[side]) {
        cleanup_free char *output = text_excerpt(preparation->output, strlen(preparation->output),
                                                 machines->output_max / 4);
        buf_printf(&reply->text,
                   "[The project's %s failed on the %s, so no reproducer will run "
                   "there:]\n%s\n[Your call:]\n",
                   preparation->failed_step, side_names[side], output);
    }
    machines->warned[side] = true;
    return 0;
}

int machines_use(struct machines *machines, const char *tool, const json_t *arguments,
                 struct tool_reply *reply, struct error *err)
{
    static const char *const names[] = {"run", "search", "read_file", "write_file", NULL};
    static int (*const actions[])(const struct use *, struct error *) = {run, search, read_file,
                                                                         write_file};
    int action = text_index(names, tool);
    if (action < 0) {
        machines_stop(machines);
        buf_add_text(&reply->text, "Both sides are back at their clean checkouts.");
        return 0;
    }
    const char *given = json_text_at(arguments, "path");
    if (given && strlen(given) >= PATH_MAX)
        return tool_reject(reply, "the path passes %d bytes", PATH_MAX);
    cleanup_free char *relative = given ? tools_relative_path(given) : NULL;
    cleanup_free char *path =
        given ? xasprintf("%s%s", *relative == '/' ? "" : CHECKOUT_FOLDER "/", relative) : NULL;

    enum side side = tools_side(arguments);
    if (start_side(machines, side, reply, err) < 0 ||
        actions[action](&(struct use){machines, machines->boxes[side], arguments, path, reply},
                        err) < 0)
        return -1;
    if (box_is_lost(machines->boxes[side])) {
        box_stop(TAKE(machines->boxes[side]));
        buf_add_text(&reply->text, "\n[Your next call on this side gets a new machine, without "
                                   "your files and processes.]");
    }
    return 0;
}

void machines_stop(struct machines *machines)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (machines->boxes[side])
            box_stop(TAKE(machines->boxes[side]));
}
