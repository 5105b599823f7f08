/* The tools that read, search and write files in a conversation's VMs. */
#include "base/task.h"
#include "base/text.h"
#include "runner/git/attributes.h"
#include "runner/git/checkout.h"
#include "runner/review/tools/boxes.h"
#include "runner/review/tools/harness.h"

#include <limits.h>
#include <string.h>

enum { SEARCH_SECONDS = 120, SHOWN_LINE_MAX = 2000, PATTERN_MAX = 4096 };

/* A call in a running VM. */
struct vm_call {
    const struct tool_context *context;
    struct box *box;
    const json_t *arguments;
    const char *path; /* the `path` argument made absolute, or NULL */
    struct tool_reply *reply;
};

static int search(const struct vm_call *call, struct error *err)
{
    /* Plain grep reads no ignore file or attribute, so a change cannot use one to hide from a
     * search. With -a a stray NUL hides no file either; for a line that really is binary, only the
     * path and number are shown. */
    static const char script[] =
        "export LC_ALL=C\n"
        "grep -E -e \"$1\" /dev/null; [ $? -le 1 ] && ls -d \"$2\" >/dev/null || exit 2\n"
        "find \"$2\" -name .git -prune -o -path ./node_modules -prune -o -type f "
        "-exec grep -HnaE -e \"$1\" {} + | tr '\\000' ' ' | head -n 2000 | "
        "sed -E 's#^(\\.|" CHECKOUT_FOLDER ")/+##; "
        "s#^([^:]*:[0-9]+:).*([\001-\010\016-\032].*){3}#\\1[binary]#; s#^(.{400}).+#\\1...#'";
    const char *pattern = json_text_at(call->arguments, "pattern");
    if (strlen(pattern) > PATTERN_MAX)
        return tool_reject(call->reply, "the pattern passes %d bytes", PATTERN_MAX);
    struct box_command command = {
        .argv = (const char *const[]){"/bin/sh", "-c", script, "sh", pattern,
                                      text_or(call->path, "."), NULL},
        .folder = CHECKOUT_FOLDER,
        .timeout_ms = SEARCH_SECONDS * SECOND_MS,
        .output_max = call->context->output_max,
    };
    cleanup_box_result struct box_result result = {0};
    if (box_run(call->box, &command, &result, err) < 0)
        return -1;
    if (shell_passed(&result) && !*result.output)
        buf_add_text(&call->reply->text, "No line matches.");
    shell_describe(&call->reply->text, &result, call->context->output_max);
    call->reply->exit = shell_exit(&result);
    call->reply->is_error = !shell_passed(&result);
    return 0;
}

static void show_lines(const struct vm_call *call, const char *text)
{
    struct buf *out = &call->reply->text;
    int64_t first = json_integer_at(call->arguments, "start_line", 1);
    int64_t last = json_integer_at(call->arguments, "end_line", 0);
    size_t start = out->length;
    int64_t number = 1;
    for (; *text && (last <= 0 || number <= last); number++) {
        size_t length = strcspn(text, "\n");
        if (out->length - start > call->context->output_max) {
            buf_printf(out, "[There is more: go on with start_line %lld.]\n", (long long)number);
            return;
        }
        size_t shown = utf8_prefix(text, length, SHOWN_LINE_MAX);
        if (number >= first)
            buf_printf(out, "%lld\t%.*s%s\n", (long long)number, (int)shown, text,
                       shown < length ? " [line cut]" : "");
        text = text_next_line(text);
    }
    if (out->length == start)
        buf_printf(out, "[No lines there%s.]",
                   *text         ? ""
                   : number == 1 ? ": the file is empty"
                                 : ": the file ends earlier");
}

static int read_file(const struct vm_call *call, struct error *err)
{
    cleanup_buf struct buf raw = {.max = BOX_FILE_MAX};
    struct error problem;
    if (box_read_file(call->box, call->path, &raw, &problem) < 0)
        return cancel_check(err) < 0 ? -1 : tool_reject(call->reply, "%s", problem.message);
    cleanup_buf struct buf text = {.max = DECODED_GROWTH * BOX_FILE_MAX};
    cleanup_free char *path = tools_relative_path(call->path);
    if (attributes_decode(&text, call->context->prover->source.repository, path, &raw).is_binary)
        return tool_reject(call->reply, "this is a binary file; examine it with `run`");
    const struct source *source = &call->context->prover->source;
    const struct changed_file *file = change_find(source->change, source_diff_path(source, path));
    if (file && file->merged_path)
        buf_add_text(&call->reply->text, "[This has the target branch's edits too, so its line "
                                         "numbers may not be the diff's.]\n");
    show_lines(call, buf_text(&text));
    if (raw.overflowed)
        buf_printf(&call->reply->text, "[Only its first %zu MiB can be read this way.]",
                   BOX_FILE_MAX / MIB);
    return 0;
}

static int write_file(const struct vm_call *call, struct error *err)
{
    const char *content = json_text_at(call->arguments, "content");
    struct error problem;
    if (box_write_file(call->box, call->path, content, strlen(content), &problem) < 0)
        return cancel_check(err) < 0 ? -1 : tool_reject(call->reply, "%s", problem.message);
    buf_printf(&call->reply->text, "%sWrote %zu bytes.", call->reply->text.length ? "\n" : "",
               strlen(content));
    return 0;
}

typedef int vm_action(const struct vm_call *call, struct error *err);

/* While a side is being prepared, a VM with only its checkout answers. Returns false if that
 * cannot, as for a file that a step may yet make. */
static bool read_checkout(vm_action *action, struct tool_context *context, struct vm_call call)
{
    enum side side = tools_side(call.arguments);
    if (!preparation_is_pending(context->preparation, side) ||
        (call.path && !text_starts_with(call.path, CHECKOUT_FOLDER)))
        return false;
    struct box **box = &context->sides[side].checkout;
    struct error ignored;
    if (!*box && preparation_checkout_box(box, context->preparation, side, &ignored) < 0)
        return false;
    call.box = *box;
    if (action(&call, &ignored) == 0 && !call.reply->is_error) {
        if (action == search)
            buf_printf(&call.reply->text,
                       "\n[The %s is not set up yet, so generated files were not searched.]",
                       side_names[side]);
        return true;
    }
    if (box_is_lost(*box))
        box_stop(TAKE(*box));
    buf_truncate(&call.reply->text, 0);
    call.reply->is_error = false;
    call.reply->exit = NO_VALUE;
    return false;
}

static int use_box(vm_action *action, enum box_access access, struct tool_context *context,
                   const json_t *arguments, struct tool_reply *reply, struct error *err)
{
    const char *given = json_text_at(arguments, "path");
    if (given && strlen(given) >= PATH_MAX)
        return tool_reject(reply, "the path passes %d bytes", PATH_MAX);
    cleanup_free char *relative = given ? tools_relative_path(given) : NULL;
    cleanup_free char *path =
        given ? xasprintf("%s%s", *relative == '/' ? "" : CHECKOUT_FOLDER "/", relative) : NULL;
    if ((access == ACCESS_READS &&
         read_checkout(action, context, (struct vm_call){context, NULL, arguments, path, reply})) ||
        !tool_await_sides(context, arguments, reply))
        return cancel_check(err);
    for (enum side side = 0; side < SIDE_COUNT && !reply->is_error; side++) {
        struct box *box;
        if (!tools_selects_side(arguments, side))
            continue;
        if (tool_box_open(&box, context, side, access, reply, err) < 0 ||
            action(&(struct vm_call){context, box, arguments, path, reply}, err) < 0)
            return -1;
        tool_box_close(context, side, access, reply);
    }
    return 0;
}

int tool_search(struct tool_context *context, const json_t *arguments, struct tool_reply *reply,
                struct error *err)
{
    return use_box(search, ACCESS_READS, context, arguments, reply, err);
}

int tool_read_file(struct tool_context *context, const json_t *arguments, struct tool_reply *reply,
                   struct error *err)
{
    return use_box(read_file, ACCESS_READS, context, arguments, reply, err);
}

/* Each VM gets the files at its next call, so this waits for neither side. */
static int write_to_harness(struct tool_context *context, const char *path, const char *content,
                            struct tool_reply *reply)
{
    struct error problem;
    if (harness_put(&context->harness, path, content, &problem) < 0)
        return tool_reject(reply, "%s", problem.message);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        context->sides[side].has_harness = false;
    buf_printf(&reply->text, "Wrote %zu bytes, for both sides and for reproducers.",
               strlen(content));
    return 0;
}

int tool_write_file(struct tool_context *context, const json_t *arguments, struct tool_reply *reply,
                    struct error *err)
{
    const char *path = json_text_at(arguments, "path");
    if (harness_holds(path))
        return write_to_harness(context, path, json_text_at(arguments, "content"), reply);
    return use_box(write_file, ACCESS_WRITES, context, arguments, reply, err);
}
