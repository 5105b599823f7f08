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

/* The commit on which the comment's evidence holds. A fixed finding's is the one that fixed it, and
 * a finding on deleted lines names only the base. */
static const char *head_of(const struct pull_replay *replay, const struct finding *finding)
{
    if (finding->side == SIDE_HEAD && finding->standing != STANDING_FIXED &&
        is_commit_id(finding->commit))
        return finding->commit;
    return is_commit_id(replay->posted.head) ? replay->posted.head : replay->target.head_id;
}

static int replay_head(const struct pull_replay *replay, const char *head)
{
    const struct target *target = &replay->target;
    cleanup_free char *url = xasprintf("%s/%s.git", replay->github.server_url, target->repository);
    struct project_request request = {
        .use = PROJECT_CHANGE,
        .source = {.location = url,
                   .token = replay->github.token,
                   .is_public = target_is_public(target, &replay->github),
                   .base = {target->base_ref, target->base_id},
                   .head = {target->head_ref, head},
                   .trusted = {target->default_ref, NULL}},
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
    if ((project.settings.automatic && !request.automatic) ||
        project.settings.sandbox.network.allow.count > request.allow.count)
        log_info("the default branch's settings allow downloads, as they do in a review");
    log_info("the head is %.12s%s, and the base %.12s", head,
             text_equal(head, replay->target.head_id) ? ""
                                                      : " (the pull request has moved on since)",
             repository_commit(project.repository, TREE_BASE));

    CLEANUP(finding_list_free) struct finding_list findings = {0};
    list_each (finding, &replay->posted.findings)
        if (text_equal(head_of(replay, finding), head))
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
    cleanup_strings struct strings heads = {0};
    list_each (finding, &replay.posted.findings)
        if (heads.count <= HEADS_MAX && !strings_contain(&heads, head_of(&replay, finding)))
            strings_add(&heads, head_of(&replay, finding));
    if (heads.count > HEADS_MAX) {
        log_error("the findings are about more than %d commits; name one by its id", HEADS_MAX);
        return EXIT_USAGE;
    }
    int code = EXIT_CLEAN;
    for (size_t i = 0; i < heads.count && code != EXIT_USAGE; i++)
        code = replay_worse_code(code, replay_head(&replay, heads.items[i]));
    return code;
}
