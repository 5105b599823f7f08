/* Replaying what was posted on a pull request. A comment gives only the finding and its commit. The
 * guest's settings are the default branch's, so none of an operator's has to be made public. */
#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/github/posted_report.h"
#include "runner/replay/run.h"

#include <errno.h>
#include <string.h>

/* Each head commit costs a fetch, and two sides to prepare. */
enum { HEADS_MAX = 8 };

struct pull_replay {
    const struct replay_request *request;
    struct github github;
    struct target target;
    struct report posted;
};

static void pull_replay_free(struct pull_replay *replay)
{
    report_free(&replay->posted);
    target_free(&replay->target);
    github_close(&replay->github);
}

static int failed(const struct error *err)
{
    log_error("%s", err->message);
    bool is_temporary = err->kind == ERROR_TRANSIENT || err->kind == ERROR_RATE_LIMITED ||
                        err->code == ECANCELED || err->code == ETIMEDOUT;
    return is_temporary ? EXIT_INCOMPLETE : EXIT_USAGE;
}

struct commits {
    const char *head;
    const char *merged_into; /* or NULL */
};

static bool commits_equal(struct commits a, struct commits b)
{
    return text_equal(a.head, b.head) &&
           text_equal(text_or(a.merged_into, ""), text_or(b.merged_into, ""));
}

/* The commits on which the comment's evidence holds. A fixed finding's are those that fixed it, and
 * a finding on deleted lines names only the base. */
static struct commits commits_of(const struct pull_replay *replay, const struct finding *finding)
{
    const struct report *posted = &replay->posted;
    struct commits commits = {replay->target.head_id, NULL};
    if (finding->side == SIDE_HEAD && finding->standing != STANDING_FIXED &&
        is_commit_id(finding->commit))
        commits = (struct commits){finding->commit, finding->merged_into};
    else if (is_commit_id(posted->head))
        commits = (struct commits){
            posted->head, posted->merge.state == MERGE_TESTED ? posted->merge.target : NULL};
    if (!is_commit_id(commits.merged_into))
        commits.merged_into = NULL;
    return commits;
}

static int replay_head(const struct pull_replay *replay, struct commits commits)
{
    const char *head = commits.head;
    const struct target *target = &replay->target;
    cleanup_free char *url = xasprintf("%s/%s.git", replay->github.server_url, target->repository);
    struct project_request request = {
        .use = PROJECT_CHANGE,
        .source = {.location = url,
                   .token = replay->github.token,
                   .is_public = target_is_public(target, &replay->github),
                   .base = {target->base_ref, text_or(commits.merged_into, target->base_id)},
                   .head = {target->head_ref, head},
                   .trusted = {target->default_ref, NULL},
                   .skips_merge = !commits.merged_into},
        .operator_files = &replay->request->operator_files,
        .reads_settings_file = true,
        .allow = replay->request->allow,
        .automatic = replay->request->automatic,
        .from_outsider = target->from_outsider};
    cleanup_project struct project project = {0};
    struct error err;
    if (project_open(&project, &request, &err) < 0) {
        if (!project.fetch_failed)
            return failed(&err);
        if (!text_equal(head, target->head_id))
            error_prepend(&err, "the finding is about %.12s, which a push may have replaced", head);
        log_error("%s", err.message);
        return EXIT_INCOMPLETE;
    }
    if (replay_check_merge(&project, commits.merged_into) < 0)
        return EXIT_INCOMPLETE;
    if ((project.settings.automatic && !request.automatic) ||
        project.settings.sandbox.network.allow.count > request.allow.count)
        log_info("the default branch's settings allow downloads, as they do in a review");
    log_info("the head is %.12s%s, %s %.12s", head,
             text_equal(head, replay->target.head_id) ? ""
                                                      : " (the pull request has moved on since)",
             commits.merged_into ? "merged into the base" : "and the base",
             repository_commit(project.repository, TREE_BASE));

    CLEANUP(finding_list_free) struct finding_list findings = {0};
    list_each (finding, &replay->posted.findings)
        if (commits_equal(commits_of(replay, finding), commits))
            record_copy(&finding_type, list_add(&findings), finding);
    return replay_run(&project, &findings, replay->request);
}

/* A summary that runs out of room drops its scripts, and keeps their evidence. */
static int check_script_was_kept(const struct report *posted, const char *id, struct error *err)
{
    list_each (finding, &posted->findings)
        if (id && text_starts_with(finding->id, id) && !finding->reproducer &&
            finding->evidence > EVIDENCE_UNVERIFIED)
            return error_set(err, 0,
                             "the comments had no room for the script of %s; replay it from the "
                             "run's report",
                             finding->id);
    return 0;
}

static int load(struct pull_replay *replay, struct error *err)
{
    const struct replay_request *request = replay->request;
    if (github_open(&replay->github, err) < 0 ||
        target_resolve(&replay->target, &replay->github, request->pr, NULL, err) < 0 ||
        posted_report_load(&replay->posted, &replay->github, &replay->target, request->workflow,
                           request->author, err) < 0 ||
        check_script_was_kept(&replay->posted, request->finding_id, err) < 0)
        return -1;
    return replay_choose_findings(&replay->posted.findings, request, "the comments", err);
}

int replay_pull(const struct replay_request *request)
{
    CLEANUP(pull_replay_free) struct pull_replay replay = {.request = request};
    struct error err;
    if (load(&replay, &err) < 0)
        return failed(&err);
    struct commits heads[HEADS_MAX];
    size_t count = 0;
    list_each (finding, &replay.posted.findings) {
        struct commits commits = commits_of(&replay, finding);
        size_t at = 0;
        while (at < count && !commits_equal(heads[at], commits))
            at++;
        if (at == HEADS_MAX) {
            log_error("the findings are about more than %d commits; name one by its id", HEADS_MAX);
            return EXIT_USAGE;
        }
        if (at == count)
            heads[count++] = commits;
    }
    int code = EXIT_CLEAN;
    for (size_t i = 0; i < count && code != EXIT_USAGE; i++)
        code = replay_worse_code(code, replay_head(&replay, heads[i]));
    return code;
}
