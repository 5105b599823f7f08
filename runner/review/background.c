#include "runner/review/background.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/review/runtimes.h"
#include "runner/review/state.h"
#include "runner/workbench/old_tests.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MESSAGES_MAX (16 * KIB)
#define OLD_TESTS_TEXT_MAX (256 * KIB)

enum { OLD_TESTS_NAMED_MAX = 20 };

void background_start(struct review *review)
{
    struct background *background = &review->background;
    LIST_OF(size_t) order = {0};
    list_each (batch, &review->plan)
        list_each (piece, &batch->pieces)
            if (piece->offset == 0 && review->change.items[piece->file].hunks.count)
                *list_add(&order) = piece->file;
    if (order.count)
        background->code = code_context_start(&review->prover.source, order.items, order.count);
    free(order.items);
    if (review->job->title && review->model_names.count) {
        cleanup_buf struct buf messages = {.max = MESSAGES_MAX};
        repository_messages(review->repository, &messages);
        background->commit_messages = text_repair(buf_text(&messages), messages.length);
    }
}

static bool alters_old_test(const struct changed_file *file)
{
    const struct file_version *old = &file->version[SIDE_BASE];
    return old->path && S_ISREG(old->mode) && path_is_test(old->path) &&
           strcmp(old->blob.hex, file->version[SIDE_HEAD].blob.hex) != 0;
}

static char *try_old_tests(struct review *review)
{
    LIST_OF(const struct changed_file *) files = {0};
    struct buf text = {.max = OLD_TESTS_TEXT_MAX};
    list_each (file, &review->change) {
        /* Where lines were only added, the old tests are among those that the checks ran. */
        bool only_adds = file->kind == PATCH_TEXT && file->deleted == 0;
        if (!alters_old_test(file) || only_adds)
            continue;
        *list_add(&files) = file;
        if (files.count <= OLD_TESTS_NAMED_MAX)
            buf_printf(&text, "Edited or deleted: %s\n", text_or(file->heading, file->path));
    }
    struct error err;
    if (files.count && old_tests_run(&text, files.items, files.count, &review->checks,
                                     review->prover.workbench, &review->prover.source, &err) < 0) {
        buf_printf(&text, "They could not be run: %s\n", err.message);
        if (!cancelled())
            log_warning("the base's tests were not run on the head: %s", err.message);
    }
    free(files.items);
    return buf_take(&text);
}

static bool has_conversations(const struct review *review)
{
    bool confirms = false;
    list_each (finding, &review->earlier)
        confirms |= finding->needs_confirmation;
    return review->model_names.count && (review->plan.count || review->job->question || confirms);
}

void background_complete(struct review *review)
{
    struct background *background = &review->background;
    if (review->prover.workbench && has_conversations(review)) {
        background->runtimes = runtimes_describe(review->sandbox, review->report->sandbox.check,
                                                 &review->settings.sandbox.env);
        if (review->plan.count && !review->job->question)
            background->old_tests = try_old_tests(review);
        if (review->settings.mcp.count)
            background->mcp =
                mcp_servers_open(&review->settings, review->prover.workbench,
                                 review->limits.batch_bytes / 2, budget_deadline(review->budget));
    }
    if (background->code)
        code_context_close(background->code);
}

void background_close(struct review *review)
{
    struct background *background = &review->background;
    code_context_free_at(&background->code);
    mcp_servers_close(background->mcp, review->report);
    free(background->commit_messages);
    free(background->runtimes);
    free(background->old_tests);
    *background = (struct background){0};
}
