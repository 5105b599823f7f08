#include "runner/review/briefing_context.h"

#include "base/text.h"
#include "runner/review/runtimes.h"
#include "runner/review/state.h"

#include <stdlib.h>

#define MESSAGES_MAX (16 * KIB)

void briefing_context_start(struct briefing_context *context, const struct review *review)
{
    context->code = code_context_new(&review->prover.source);
    if (review->plan.count)
        code_context_start(context->code);
    if (review->job->title && review->models.names.count) {
        cleanup_buf struct buf messages = {.max = MESSAGES_MAX};
        repository_messages(review->project.repository, &messages);
        context->commit_messages = text_repair(buf_text(&messages), messages.length);
    }
}

static bool has_conversations(const struct review *review)
{
    bool confirms = false;
    list_each (finding, &review->earlier.findings)
        confirms |= finding->needs_confirmation;
    return review->models.names.count && (review->plan.count || review->job->question || confirms);
}

void briefing_context_complete(struct briefing_context *context, const struct review *review)
{
    if (review->prover.sides && has_conversations(review))
        context->runtimes = runtimes_describe(review->project.sandbox, review->project.check,
                                              &review->project.settings.sandbox.env);
}

void briefing_context_list_tools(struct briefing_context *context, const struct review *review)
{
    if (review->project.settings.mcp.count && has_conversations(review) && !context->mcp)
        context->mcp = mcp_servers_open(&review->project, review->preparation, review->fence,
                                        review->models.limits.section_bytes * 2);
}

void briefing_context_close(struct briefing_context *context, struct report *report)
{
    code_context_free_at(&context->code);
    mcp_servers_close(context->mcp, report);
    free(context->commit_messages);
    free(context->runtimes);
    *context = (struct briefing_context){0};
}
