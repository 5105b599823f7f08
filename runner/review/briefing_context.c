#include "runner/review/briefing_context.h"

#include "base/text.h"
#include "runner/review/runtimes.h"
#include "runner/review/state.h"

#include <stdlib.h>

#define MESSAGES_MAX (16 * KIB)

void briefing_context_start(struct review *review)
{
    struct briefing_context *context = &review->context;
    LIST_OF(size_t) order = {0};
    list_each (batch, &review->plan)
        list_each (piece, &batch->pieces)
            if (piece->offset == 0 && review->project.change.items[piece->file].hunks.count)
                *list_add(&order) = piece->file;
    if (order.count)
        context->code = code_context_start(&review->prover.source, order.items, order.count);
    free(order.items);
    if (review->job->title && review->model_names.count) {
        cleanup_buf struct buf messages = {.max = MESSAGES_MAX};
        repository_messages(review->project.repository, &messages);
        context->commit_messages = text_repair(buf_text(&messages), messages.length);
    }
}

static bool has_conversations(const struct review *review)
{
    bool confirms = false;
    list_each (finding, &review->earlier)
        confirms |= finding->needs_confirmation;
    return review->model_names.count && (review->plan.count || review->job->question || confirms);
}

void briefing_context_complete(struct review *review)
{
    struct briefing_context *context = &review->context;
    if (review->prover.sides && has_conversations(review)) {
        context->runtimes =
            runtimes_describe(review->project.sandbox, review->report->sandbox.check,
                              &review->project.settings.sandbox.env);
        if (review->project.settings.mcp.count)
            context->mcp =
                mcp_servers_open(&review->project.settings, review->prover.sides,
                                 review->limits.batch_bytes / 2, budget_deadline(review->budget));
    }
    if (context->code)
        code_context_close(context->code);
}

void briefing_context_close(struct review *review)
{
    struct briefing_context *context = &review->context;
    code_context_free_at(&context->code);
    mcp_servers_close(context->mcp, review->report);
    free(context->commit_messages);
    free(context->runtimes);
    free(context->old_tests);
    *context = (struct briefing_context){0};
}
