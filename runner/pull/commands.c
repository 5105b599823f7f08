#include "runner/pull/commands.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/github/dismissal.h"
#include "runner/github/post.h"
#include "runner/pull/history.h"
#include "runner/pull/posting.h"
#include "runner/render/comment.h"
#include "runner/render/markdown.h"

#include <string.h>

#define HELP                                                                                       \
    "| Comment | Glovebox will |\n|---|---|\n"                                                     \
    "| `/glovebox review` | review what changed since the last review |\n"                         \
    "| `/glovebox full` | review the whole pull request again |\n"                                 \
    "| `/glovebox ask QUESTION` | answer, trying things in the sandbox |\n"                        \
    "| `/glovebox dismiss` | drop the finding whose thread you are in, for good |\n"               \
    "| `/glovebox dismiss ID` | the same for a finding that is only in the summary |\n"            \
    "| `/glovebox pause` | stop reviewing pushes; give it in the conversation |\n"                 \
    "| `/glovebox resume` | review them again, starting now |\n"                                   \
    "\nA plain reply in a finding's thread gets an answer too.\n"

/* Nobody asks for an answer to a plain reply, so a long discussion must not go on costing money. */
enum { THREAD_ANSWERS_MAX = 5, UNKNOWN_WORD_MAX = 40 };
#define THREAD_TEXT_MAX (64 * KIB)

/* Appends what maintainers and Glovebox said in the thread before the comment at hand. */
static int describe_thread(struct buf *out, struct pull *pull, struct error *err)
{
    const struct slash_command *command = &pull->target->command;
    list_each (comment, &pull->comments.thread_messages) {
        bool counts = !comment->author;
        if (comment->thread_id != command->thread_id || comment->id >= command->comment_id)
            continue;
        if (comment->author && pull_is_from_writer(pull, comment, &counts, err) < 0)
            return -1;
        if (counts)
            buf_printf(out, "%s:\n%s\n\n", text_or(comment->author, "You"), comment->text);
    }
    return 0;
}

static const struct finding *finding_of_thread(const struct pull *pull)
{
    const struct pull_comments *comments = &pull->comments;
    return posted_finding_with_id(&comments->state.last_report.findings,
                                  comments_finding_at(comments, pull->target->command.thread_id));
}

/* Whether the command is a reply about a finding that still counts against the change. */
static bool is_reply_to_open_finding(const struct pull *pull)
{
    const struct finding *finding = finding_of_thread(pull);
    return pull->target->command.kind == COMMAND_REPLY && finding &&
           (finding_is_open(finding) || dismissal_is_authors(pull, finding));
}

/* The runner says what became of the finding, as the model's words might claim anything. */
static const char *consequence_of_reply(const struct pull *pull)
{
    if (pull->has_withdrawn)
        return "↩️ **The finding is withdrawn.**";
    if (!is_reply_to_open_finding(pull))
        return NULL;
    return pull_has_author(pull, pull->target->command.author)
               ? "**The finding stands.** A pull request's author cannot clear it; another "
                 "maintainer can, by a reply here."
               : "**The finding stands.** To drop it anyway, reply `/glovebox dismiss`.";
}

/* Copies the summary's findings, caveats and checks into the report, so that the step's outputs
 * agree with it. They do not fail this job, as the report stays `skipped` and has no settings. */
static void copy_last_result(struct pull_run *run)
{
    const struct report *last = &run->pull.comments.state.last_report;
    history_reconcile(&run->report, &run->pull);
    list_each (caveat, &last->caveats)
        report_caveat(&run->report, "%s", *caveat);
    list_each (check, &last->checks)
        record_copy(&check_type, list_add(&run->report.checks), check);
}

/* Loading the comments applies the withdrawal, and from there on it is a dismissal. */
static int show_withdrawal(struct pull_run *run, struct error *err)
{
    if (pull_load_comments(&run->pull, err) < 0 || posting_show_dismissals(&run->pull, err) < 0)
        return -1;
    list_free(&run->report.findings, finding_free);
    copy_last_result(run);
    return 0;
}

static int answer(struct pull_run *run, const struct pull_review_request *request,
                  struct error *err)
{
    struct pull *pull = &run->pull;
    const struct slash_command *command = &run->target.command;
    CLEANUP(history_free) struct review_history history = {0};
    cleanup_buf struct buf thread = {.max = THREAD_TEXT_MAX};
    int64_t unused = 0;
    if (history_load(&history, &unused, pull, err) < 0 || describe_thread(&thread, pull, err) < 0 ||
        (run->posting && post_answer(pull, "⏳ Looking into it.", err) < 0))
        return -1;
    bool is_by_author = pull_has_author(pull, command->author);
    struct review_job job = {.history = &history,
                             .question = command->argument,
                             .question_is_by_author = is_by_author,
                             .question_finding_id =
                                 comments_finding_at(&pull->comments, command->thread_id),
                             .question_thread = buf_text(&thread),
                             .may_withdraw = !is_by_author && is_reply_to_open_finding(pull)};
    pull_run_review(run, pull_run_open_review(run, request, &job), NULL);
    total_cost_add_report(&pull->comments.answer_cost, &run->report);
    cleanup_outcome struct outcome outcome = outcome_of(&run->report);
    bool is_complete = outcome.status == STATUS_COMPLETE;
    pull->has_withdrawn |= is_complete && job.may_withdraw &&
                           finding_with_id(&run->report.findings, job.question_finding_id);
    run->answer = render_answer(&outcome, command->thread_id ? NULL : command->argument,
                                consequence_of_reply(pull), GITHUB_BODY_MAX - KIB);
    if (is_complete)
        pull_run_skip(run, pull->has_withdrawn ? "the reply only led to a finding's withdrawal"
                                               : "the comment only asked a question");
    if (cancel_signal())
        cancel_grant_grace(CANCEL_GRACE_MS);
    if (!run->posting)
        return 0;
    if (post_answer(pull, run->answer, err) < 0)
        return -1;
    return pull->has_withdrawn ? show_withdrawal(run, err) : 0;
}

/* A reply may be meant for someone else, so where no answer is due, nothing is posted. */
static int answer_reply(struct pull_run *run, const struct pull_review_request *request,
                        bool has_model, struct error *err)
{
    const struct pull_comments *comments = &run->pull.comments;
    size_t answers = 0;
    list_each (message, &comments->thread_messages)
        answers += message->thread_id == run->target.command.thread_id && !message->author &&
                   message->id != comments->answer_id;
    if (!finding_of_thread(&run->pull))
        return pull_run_skip(run, "the reply is not in the thread of one of Glovebox's findings");
    if (!has_model)
        return pull_run_skip(run, "this run has no model to answer the reply");
    if (answers >= THREAD_ANSWERS_MAX)
        return pull_run_skip(run, "the thread has had %d answers; `/glovebox ask` gets another",
                             THREAD_ANSWERS_MAX);
    return answer(run, request, err);
}

static int explain_commands(struct pull_run *run, const char *problem, struct error *err)
{
    cleanup_free char *text = xasprintf("%s\n\n" HELP, problem);
    pull_run_skip(run, "the comment was answered with the list of commands");
    return run->posting ? post_answer(&run->pull, text, err) : 0;
}

static int explain_unknown(struct pull_run *run, struct error *err)
{
    const char *argument = run->target.command.argument;
    cleanup_free char *word = xstrndup(argument, strcspn(argument, " \t\r\n"));
    cleanup_buf struct buf problem = {.max = KIB};
    buf_add_text(&problem, "Unknown command ");
    markdown_code(&problem, word, UNKNOWN_WORD_MAX);
    buf_add_text(&problem, ", so nothing was done.");
    const char *nearest = command_nearest(word);
    if (nearest)
        buf_printf(&problem, " Did you mean `/glovebox %s`?", nearest);
    return explain_commands(run, buf_text(&problem), err);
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
    copy_last_result(run);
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

int commands_answer(struct pull_run *run, const struct pull_review_request *request, bool has_model,
                    struct error *err)
{
    switch (run->target.command.kind) {
    case COMMAND_ASK:
        return answer(run, request, err);
    case COMMAND_REPLY:
        return answer_reply(run, request, has_model, err);
    case COMMAND_UNKNOWN:
        return explain_unknown(run, err);
    case COMMAND_DISMISS:
        return dismiss(run, err);
    case COMMAND_PAUSE:
        return pause_reviews(run, err);
    default:
        return explain_commands(run, "These are Glovebox's commands.", err);
    }
}
