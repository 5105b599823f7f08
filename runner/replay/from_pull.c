/* Replaying what was posted on a pull request. A comment gives only the finding and its commit. The
 * guest's settings are the default branch's, so none of an operator's has to be made public. */
#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/github/posted_report.h"
#include "runner/replay/own_code.h"
#include "runner/replay/run.h"

#include <string.h>

/* Each head commit costs a fetch, and two sides to prepare. */
enum { HEADS_MAX = 8 };

struct pull_replay {
    const struct replay_request *request;
    struct posted_report posted;
    json_t *results;
};

static void pull_replay_free(struct pull_replay *replay)
{
    posted_report_free(&replay->posted);
    json_decref(replay->results);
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
    const struct report *posted = &replay->posted.report;
    struct commits commits = {replay->posted.target.head_id, NULL};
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

static struct project_request request_for(const struct pull_replay *replay,
                                          struct git_source source)
{
    return (struct project_request){.use = PROJECT_CHANGE,
                                    .source = source,
                                    .operator_files = &replay->request->operator_files,
                                    .reads_settings_file = true,
                                    .allow = replay->request->allow,
                                    .automatic = replay->request->automatic,
                                    .from_outsider = replay->posted.target.from_outsider};
}

static void mention_downloads(const struct project *project, const struct replay_request *request)
{
    if ((project->settings.automatic && !request->automatic) ||
        project->settings.sandbox.network.allow.count > request->allow.count)
        log_info("the default branch's settings allow downloads, as they do in a review");
}

static int replay_head(const struct pull_replay *replay, struct commits commits)
{
    const char *head = commits.head;
    const struct target *target = &replay->posted.target;
    const struct github *github = &replay->posted.github;
    cleanup_free char *url = xasprintf("%s/%s.git", github->server_url, target->repository);
    struct project_request request = request_for(
        replay, (struct git_source){
                    .location = url,
                    .token = github->token,
                    .is_public = target_is_public(target, github),
                    .base = {target->base_ref, text_or(commits.merged_into, target->base_id)},
                    .head = {target->head_ref, head},
                    .trusted = {target->default_ref, NULL},
                    .skips_merge = !commits.merged_into});
    cleanup_project struct project project = {0};
    struct error err;
    if (project_open(&project, &request, &err) < 0) {
        if (!project.fetch_failed)
            return posted_report_fail(&err);
        if (!text_equal(head, target->head_id))
            error_prepend(&err, "the finding is about %.12s, which a push may have replaced", head);
        log_error("%s", err.message);
        return EXIT_INCOMPLETE;
    }
    if (replay_check_merge(&project, commits.merged_into, replay->request) < 0)
        return EXIT_INCOMPLETE;
    mention_downloads(&project, replay->request);
    log_info("the head is %.12s%s, %s %.12s", head,
             text_equal(head, target->head_id) ? "" : " (the pull request has moved on since)",
             commits.merged_into ? "merged into the base" : "and the base",
             repository_commit(project.repository, TREE_BASE));

    CLEANUP(finding_list_free) struct finding_list findings = {0};
    list_each (finding, &replay->posted.report.findings)
        if (commits_equal(commits_of(replay, finding), commits))
            record_copy(&finding_type, list_add(&findings), finding);
    return replay_run(&project, &findings, replay->request, replay->results);
}

static int replay_own_code(const struct pull_replay *replay)
{
    const struct report *posted = &replay->posted.report;
    const char *merged_into = NULL;
    /* A fix may take back all of the change to a part of the project, which its script still needs
     * to have prepared. */
    cleanup_strings struct strings paths = {0};
    list_each (finding, &posted->findings) {
        merged_into = text_or(merged_into, commits_of(replay, finding).merged_into);
        strings_add(&paths, finding->path);
    }
    const char *base = text_or(merged_into, is_commit_id(posted->base) ? posted->base : NULL);
    struct git_revision default_branch = {.ref = DEFAULT_BRANCH_REF};
    struct project_request request = request_for(
        replay,
        own_code_source(replay->request, base ? (struct git_revision){.id = base} : default_branch,
                        merged_into));
    /* A comment can name any commit as the base, so the settings must not come from that. */
    request.source.trusted = default_branch;
    request.touched = &paths;
    own_code_mention_checks(posted);
    cleanup_project struct project project = {0};
    struct error err;
    if (project_open(&project, &request, &err) < 0) {
        int code = posted_report_fail(&err);
        if (project.fetch_failed)
            log_info("run this in a clone of %s, after `git fetch` has brought its default branch "
                     "and the pull request's base",
                     replay->posted.target.repository);
        return code;
    }
    if (replay_check_merge(&project, merged_into, replay->request) < 0)
        return EXIT_INCOMPLETE;
    mention_downloads(&project, replay->request);
    return replay_run(&project, &posted->findings, replay->request, replay->results);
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
    struct report *report = &replay->posted.report;
    if (posted_report_load(&replay->posted, request->pr, request->workflow, request->author, err) <
            0 ||
        check_script_was_kept(report, request->finding_id, err) < 0)
        return -1;
    return replay_choose_findings(&report->findings, request, "the comments", err);
}

static int replay_reviewed_heads(const struct pull_replay *replay)
{
    struct commits heads[HEADS_MAX];
    size_t count = 0;
    list_each (finding, &replay->posted.report.findings) {
        struct commits commits = commits_of(replay, finding);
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
        code = replay_worse_code(code, replay_head(replay, heads[i]));
    return code;
}

int replay_pull(const struct replay_request *request)
{
    CLEANUP(pull_replay_free) struct pull_replay replay = {.request = request};
    struct error err;
    if (load(&replay, &err) < 0)
        return posted_report_fail(&err);
    replay.results = replay_results_new(&replay.posted.report.findings);
    int code =
        replay_is_of_own_code(request) ? replay_own_code(&replay) : replay_reviewed_heads(&replay);
    return replay_results_deliver(replay.results, request, code);
}
