#include "runner/github/posted_report.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/github/dismissal.h"
#include "runner/github/pull.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

struct reading {
    const char *workflow;
    const char *author;
    struct pull_comments comments;
    char *other_workflow; /* of the author's, for a hint */
};

static void reading_free(struct reading *reading)
{
    comments_free(&reading->comments);
    free(reading->other_workflow);
}

static bool take_comment(void *context, json_t *comment)
{
    struct reading *reading = context;
    bool is_inline = json_text_at(comment, "path");
    cleanup_marker struct marker marker = {0};
    if (strcasecmp(text_or(json_text_at(comment, "user.login"), ""), reading->author) != 0 ||
        !marker_read(&marker, json_text_at(comment, "body")))
        return true;
    if (!text_equal(marker.workflow, reading->workflow))
        replace_text(&reading->other_workflow, TAKE(marker.workflow));
    else if (marker.kind == MARKER_SUMMARY && !is_inline)
        comments_add_summary(&reading->comments, comment, &marker);
    else if (marker.kind == MARKER_FINDING && is_inline)
        comments_add_thread(&reading->comments, comment, &marker);
    return true;
}

static int explain_absence(const struct reading *reading, const char *author, struct error *err)
{
    if (reading->other_workflow)
        return error_set(err, 0, "no review there has the id `%s`; try --id %s", reading->workflow,
                         reading->other_workflow);
    return error_set(err, 0,
                     "%s has posted no review there; if Glovebox posts as another account, name it "
                     "with --author",
                     author);
}

static int read_comments(struct reading *reading, struct github *github,
                         const struct target *target, struct error *err)
{
    /* The conversation comes first, as comments_add_summary asks. */
    static const char *const lists[] = {"issues", "pulls"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        cleanup_free char *path = xasprintf("/repos/%s/%s/%" PRId64 "/comments", target->repository,
                                            lists[i], target->pr);
        if (github_each(github, path, take_comment, reading, err) < 0)
            return error_wrap(err, "read the pull request's comments");
    }
    return 0;
}

static bool has_review(const struct reading *reading)
{
    return reading->comments.summary_id || reading->comments.threads.count;
}

/* The links and the command are made as the run that posted would make them. */
static void take_review(struct posted_report *out, struct reading *reading)
{
    struct github poster = {.server_url = out->github.server_url, .login = (char *)reading->author};
    cleanup_json json_t *no_reviews = json_object();
    struct pull pull = {.github = &poster,
                        .target = &out->target,
                        .workflow = reading->workflow,
                        .comments = reading->comments,
                        .review_urls = no_reviews};
    struct comment_state *state = &reading->comments.state;
    /* The state that a review stores does not list the author's own dismissals. */
    dismissal_update_caveat(&state->last_report, &pull);
    out->comment_urls = pull_comment_urls(&pull);
    out->replay_command = pull_replay_command(&pull, &state->last_report);
    out->is_in_progress = state->progress != NULL;
    out->report = state->last_report;
    state->last_report = (struct report){0};
}

int posted_report_load(struct posted_report *out, const char *pr, const char *workflow,
                       const char *author, struct error *err)
{
    struct github *github = &out->github;
    const struct target *target = &out->target;
    if (github_open(github, err) < 0 || target_resolve(&out->target, github, pr, NULL, err) < 0)
        return -1;
    CLEANUP(reading_free)
    struct reading reading = {.workflow = text_or(workflow, DEFAULT_WORKFLOW),
                              .author = text_or(author, ACTIONS_BOT_LOGIN)};
    if (read_comments(&reading, github, target, err) < 0)
        return -1;
    if (!has_review(&reading) && !author && github->token) {
        if (github_login(github, err) < 0)
            return -1;
        reading.author = github->login;
        if (read_comments(&reading, github, target, err) < 0)
            return -1;
    }
    if (!has_review(&reading))
        return explain_absence(&reading, text_or(author, ACTIONS_BOT_LOGIN), err);
    take_review(out, &reading);
    return 0;
}

int posted_report_fail(const struct error *err)
{
    log_error("%s", err->message);
    bool is_temporary = err->kind == ERROR_TRANSIENT || err->kind == ERROR_RATE_LIMITED ||
                        err->code == ECANCELED || err->code == ETIMEDOUT;
    return is_temporary ? EXIT_INCOMPLETE : EXIT_USAGE;
}

void posted_report_free(struct posted_report *posted)
{
    free(posted->replay_command);
    json_decref(posted->comment_urls);
    report_free(&posted->report);
    target_free(&posted->target);
    github_close(&posted->github);
}
