#include "runner/review/tools/boxes.h"

#include "base/text.h"
#include "runner/review/tools/harness.h"
#include "sandbox/journal.h"

#include <stdlib.h>
#include <string.h>

enum { PATHS_SHOWN_MAX = 20, HARNESS_SECONDS = 60 };

static void forget_steps(struct tool_box *vm)
{
    free(TAKE(vm->steps.items));
    vm->steps.count = 0;
}

static void stop_side(struct tool_context *context, enum side side)
{
    struct tool_box *vm = &context->sides[side];
    box_stop_at(&vm->box);
    box_stop_at(&vm->checkout);
    forget_steps(vm);
    free(vm->journal_problem);
    *vm = (struct tool_box){.warned = vm->warned};
    if (side == SIDE_HEAD)
        mcp_session_forget_servers(&context->mcp_session);
}

void tool_boxes_stop(struct tool_context *context)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        stop_side(context, side);
}

/* Turns `undo` off for this VM. With one step unrecorded, undoing the earlier ones would produce a
 * state that never existed. */
static void give_up_journal(struct tool_box *vm, const struct error *problem)
{
    forget_steps(vm);
    vm->journal_problem = xstrdup(problem->message);
}

static void warn_of_failed_step(const struct tool_context *context, enum side side,
                                struct tool_reply *reply)
{
    const struct step_failure *failure = sides_failure(context->prover->sides, side);
    if (!failure->step)
        return;
    cleanup_free char *output =
        text_excerpt(failure->output, strlen(failure->output), context->output_max / 4);
    buf_printf(&reply->text,
               "[The project's %s failed on the %s, so %s run there:]\n%s\n[Your call:]\n",
               failure->step, side_names[side],
               failure->detected ? "reproducers may not" : "no reproducer will", output);
}

bool tool_await_sides(struct tool_context *context, const json_t *arguments,
                      struct tool_reply *reply)
{
    if (tools_selects_side(arguments, SIDE_BASE) && sides_fit_together(context->prover->sides))
        preparation_request(context->preparation, SIDE_BASE);
    struct error problem;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (tools_selects_side(arguments, side) &&
            preparation_wait(context->preparation, side, &problem) < 0) {
            tool_reject(reply,
                        "not run: %s. Meanwhile read_file and search work on the checkout, and you "
                        "can report a finding without a reproducer",
                        problem.message);
            return false;
        }
    }
    return true;
}

/* This uses the commands that a replay runs, so that both get the same files. */
static void write_harness(struct tool_box *vm, json_t *harness, struct tool_reply *reply)
{
    cleanup_free char *script = harness_script(harness);
    struct box_command command = {.argv = (const char *const[]){"/bin/sh", "-ec", script, NULL},
                                  .timeout_ms = HARNESS_SECONDS * SECOND_MS,
                                  .output_max = KIB};
    cleanup_box_result struct box_result result = {0};
    struct error ignored;
    vm->has_harness = box_run(vm->box, &command, &result, &ignored) == 0 && shell_passed(&result);
    if (!vm->has_harness)
        buf_printf(&reply->text, "[" HARNESS_FOLDER " could not be written.]\n%s",
                   text_or(result.output, ""));
}

int tool_box_open(struct box **out, struct tool_context *context, enum side side,
                  enum box_access access, struct tool_reply *reply, struct error *err)
{
    struct tool_box *vm = &context->sides[side];
    if (vm->checkout)
        box_stop(TAKE(vm->checkout));
    if (!vm->box && sides_fresh_box(context->prover->sides, side, true, &vm->box, err) < 0)
        return -1;
    /* A model that writes a recipe has had the failure in its briefing, or from its last try. */
    if (!vm->warned && !context->recipe_search)
        warn_of_failed_step(context, side, reply);
    vm->warned = true;
    if (context->harness && !vm->has_harness)
        write_harness(vm, context->harness, reply);
    struct error problem;
    if (access == ACCESS_WRITES && !vm->has_journal && box_begin_journal(vm->box, &problem) < 0)
        give_up_journal(vm, &problem);
    vm->has_journal |= access == ACCESS_WRITES;
    *out = vm->box;
    return 0;
}

/* A new string: a path of the journal as the tools take it. */
static char *shown_path(const char *path)
{
    cleanup_free char *absolute = xasprintf(BOX_WORK_FOLDER "/%s", path);
    return tools_relative_path(absolute);
}

static void note_changes(struct tool_reply *reply, const struct box_step *step)
{
    list_each (path, &step->paths) {
        cleanup_free char *shown = shown_path(*path);
        strings_add_once(&reply->changed, shown);
    }
}

void tool_box_close(struct tool_context *context, enum side side, enum box_access access,
                    struct tool_reply *reply)
{
    struct tool_box *vm = &context->sides[side];
    cleanup_box_step struct box_step step = {0};
    struct error problem;
    if (access == ACCESS_WRITES && !vm->journal_problem &&
        box_end_step(vm->box, &step, &problem) < 0)
        give_up_journal(vm, &problem);
    if (step.count)
        *list_add(&vm->steps) = context->call_number;
    note_changes(reply, &step);
    if (box_is_lost(vm->box)) {
        stop_side(context, side);
        buf_add_text(&reply->text, "\n[Your next call on this side gets a new machine, without "
                                   "your files and processes.]");
    }
}

int tool_reset(struct tool_context *context, const json_t *arguments, struct tool_reply *reply,
               struct error *err)
{
    (void)arguments, (void)err;
    tool_boxes_stop(context);
    buf_add_text(&reply->text, "Both sides are back at their clean checkouts.");
    return 0;
}

static void list_paths(struct buf *out, const struct strings *paths, size_t count)
{
    size_t shown = SMALLER(paths->count, PATHS_SHOWN_MAX);
    for (size_t i = 0; i < shown; i++) {
        cleanup_free char *path = shown_path(paths->items[i]);
        buf_printf(out, "%s%s", i ? ", " : "", path);
    }
    if (count > shown)
        buf_printf(out, " and %zu more", count - shown);
    buf_add_char(out, '\n');
}

static void undo_step(struct tool_context *context, enum side side, struct tool_reply *reply)
{
    struct tool_box *vm = &context->sides[side];
    cleanup_box_step struct box_step step = {0};
    struct error problem;
    vm->steps.count--;
    if (box_undo(vm->box, &step, &problem) < 0) {
        forget_steps(vm);
        tool_reject(reply, "cannot go further back on the %s: %s\n", side_names[side],
                    problem.message);
    } else {
        buf_printf(&reply->text, "Took back on the %s: ", side_names[side]);
        list_paths(&reply->text, &step.paths, step.count);
        note_changes(reply, &step);
    }
    if (step.failed.count) {
        buf_add_text(&reply->text, "These could not be put back, which only `reset` can do: ");
        list_paths(&reply->text, &step.failed, step.failed.count);
    }
    tool_box_close(context, side, ACCESS_READS, reply);
}

/* The number of the side's latest call that changed files, or 0. */
static int64_t latest_step(const struct tool_context *context, const json_t *arguments,
                           enum side side)
{
    const struct tool_box *vm = &context->sides[side];
    bool wanted = !json_text_at(arguments, "side") || tools_selects_side(arguments, side);
    return wanted && vm->steps.count ? vm->steps.items[vm->steps.count - 1] : 0;
}

int tool_undo(struct tool_context *context, const json_t *arguments, struct tool_reply *reply,
              struct error *err)
{
    (void)err;
    int64_t wanted = json_integer_at(arguments, "steps", 1);
    if (wanted < 1)
        return tool_reject(reply, "`steps` must be 1 or more");
    for (int64_t done = 0; done < wanted; done++) {
        int64_t latest = LARGER(latest_step(context, arguments, SIDE_HEAD),
                                latest_step(context, arguments, SIDE_BASE));
        if (!latest) {
            buf_printf(&reply->text, "There is nothing %sto undo.\n", done ? "more " : "");
            break;
        }
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (latest_step(context, arguments, side) == latest)
                undo_step(context, side, reply);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (context->sides[side].journal_problem)
            buf_printf(&reply->text, "On the %s only `reset` works: %s\n", side_names[side],
                       context->sides[side].journal_problem);
    return 0;
}
