#include "runner/pull/commands.h"

#include "base/task.h"
#include "runner/github/post.h"
#include "runner/pull/history.h"
#include "runner/pull/posting.h"
#include "runner/render/comment.h"

#define HELP                                                                                       \
    "| Comment | Glovebox will |\n|---|---|\n"                                                     \
    "| `/glovebox review` | review what changed since the last review |\n"                         \
    "| `/glovebox full` | review the whole pull request again |\n"                                 \
    "| `/glovebox ask QUESTION` | answer, trying things in the sandbox |\n"                        \
    "| `/glovebox dismiss` | drop the finding whose thread you are in, for good |\n"               \
    "| `/glovebox dismiss ID` | the same for a finding that is only in the summary |\n"            \
    "| `/glovebox pause` | stop reviewing pushes; give it in the conversation |\n"                 \
    "| `/glovebox resume` | review them again, starting now |\n"

static int answer(struct pull_run *run, const struct pull_review_request *request,
                  struct error *err)
{
    const struct slash_command *command = &run->target.command;
    CLEANUP(history_free) struct review_history history = {0};
    int64_t unused = 0;
    if (history_load(&history, &unused, &run->pull, err) < 0 ||
        (run->posting && post_answer(&run->pull, "⏳ Looking into it.", err) < 0))
        return -1;
    struct review_job job = {.history = &history,
                             .question = command->argument,
                             .question_is_by_author = pull_has_author(&run->pull, command->author),
                             .question_finding_id =
                                 comments_finding_at(&run->pull.comments, command->thread_id)};
    pull_run_review(run, pull_run_open_review(run, request, &job), NULL);
    total_cost_add_report(&run->pull.comments.answer_cost, &run->report);
    cleanup_outcome struct outcome outcome = outcome_of(&run->report);
    run->answer = render_answer(&outcome, command->thread_id ? NULL : command->argument,
                                GITHUB_BODY_MAX - KIB);
    if (outcome.status == STATUS_COMPLETE)
        pull_run_skip(run, "the comment only asked a question");
    if (cancel_signal())
        cancel_grant_grace(CANCEL_GRACE_MS);
    return run->posting ? post_answer(&run->pull, run->answer, err) : 0;
}

static int explain_commands(struct pull_run *run, const char *problem, struct error *err)
{
    cleanup_free char *text = xasprintf("%s\n\n" HELP, problem);
    pull_run_skip(run, "the comment was answered with the list of commands");
    return run->posting ? post_answer(&run->pull, text, err) : 0;
}

/* So that the step's outputs say what the summary does. The status stays `skipped`, and with no
 * settings in the report, what stands does not fail this job. */
static void report_what_stands(struct pull_run *run)
{
    const struct report *last = &run->pull.comments.state.last_report;
    history_reconcile(&run->report, &run->pull);
    list_each (caveat, &last->caveats)
        report_caveat(&run->report, "%s", *caveat);
    list_each (check, &last->checks)
        record_copy(&check_type, list_add(&run->report.checks), check);
}

/* pull_load_comments has already applied the dismissal. This only shows it. */
static int dismiss(struct pull_run *run, struct error *err)
{
    const struct slash_command *command = &run->target.command;
    const struct finding *finding =
        comments_dismissal_target(&run->pull.comments, command->thread_id, command->argument);
    if (!finding)
        return explain_commands(run, "That names none of Glovebox's findings.", err);
    pull_run_skip(run, "the comment only dismissed the finding %s", finding->id);
    if (run->posting && posting_show_dismissals(&run->pull, err) < 0)
        return -1;
    report_what_stands(run);
    if (run->posting)
        post_reaction(&run->pull, "+1");
    return 0;
}

/* pull_load_comments has already applied the pause, unless a newer `resume` follows it. This only
 * shows it in the summary. */
static int pause_reviews(struct pull_run *run, struct error *err)
{
    struct pull *pull = &run->pull;
    pull_run_skip(run, "the comment only paused the reviews");
    if (!run->posting)
        return 0;
    int result = posting_show_pause(pull, err);
    if (result == 0)
        post_reaction(pull, "+1");
    return result;
}

int commands_answer(struct pull_run *run, const struct pull_review_request *request,
                    struct error *err)
{
    switch (run->target.command.kind) {
    case COMMAND_ASK:
        return answer(run, request, err);
    case COMMAND_DISMISS:
        return dismiss(run, err);
    case COMMAND_PAUSE:
        return pause_reviews(run, err);
    default:
        return explain_commands(run, "These are Glovebox's commands.", err);
    }
}
