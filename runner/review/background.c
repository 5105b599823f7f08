#include "runner/review/background.h"

#include "base/text.h"
#include "runner/review/runtimes.h"
#include "runner/review/state.h"

#include <stdlib.h>

#define MESSAGES_MAX (16 * KIB)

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
