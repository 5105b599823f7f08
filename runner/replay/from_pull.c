/* Replaying what was posted on a pull request. A comment gives only the finding and its commit. The
 * guest's settings are the default branch's, so none of an operator's has to be made public. */
#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/environment/disk_space.h"
#include "runner/github/posted_report.h"
#include "runner/replay/run.h"
#include "runner/review/trusted_settings.h"

#include <errno.h>
#include <string.h>

#define FETCH_MS (30 * MINUTE_MS)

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

static int fetch(struct replay_setup *setup, const struct pull_replay *replay, const char *head,
                 struct error *err)
{
    const struct target *target = &replay->target;
    cleanup_free char *url = xasprintf("%s/%s.git", replay->github.server_url, target->repository);
    struct git_source source = {.location = url,
                                .token = replay->github.token,
                                .base = {target->base_ref, target->base_id},
                                .head = {target->head_ref, head},
                                .trusted = {target->default_ref, NULL}};
    if (repository_open(&setup->repository, &source, &setup->workdir, deadline_in(FETCH_MS), err) ==
        0)
        return 0;
    return text_equal(head, target->head_id)
               ? -1
               : error_wrap(err, "the finding is about %.12s, which a push may have replaced",
                            head);
}

static int choose_settings(struct replay_setup *setup, const struct pull_replay *replay,
                           struct error *err)
{
    const struct replay_request *request = replay->request;
    struct settings *settings = &setup->settings;
    if (settings_apply_defaults(settings, &request->operator_files, err) < 0 ||
        trusted_settings_apply(settings, setup->repository, err) < 0)
        return -1;
    if (settings->automatic || settings->sandbox.network.allow.count)
        log_info("the default branch's settings allow downloads, as they do in a review");
    if (replay_apply_options(setup, request, err) < 0)
        return -1;
    settings->automatic |= request->automatic;
    setup->deadline = deadline_in((int64_t)(settings->budget.minutes * (double)MINUTE_MS));
    repository_set_deadline(setup->repository, setup->deadline);
    return 0;
}

static int replay_head(const struct pull_replay *replay, const char *head)
{
    CLEANUP(replay_setup_free)
    struct replay_setup setup = {.from_outsider = replay->target.from_outsider};
    settings_init(&setup.settings);
    struct error err;
    if (disk_space_open_workdir(&setup.workdir, &err) < 0)
        return failed(&err);
    if (fetch(&setup, replay, head, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_INCOMPLETE;
    }
    if (choose_settings(&setup, replay, &err) < 0 || replay_load_change(&setup, &err) < 0 ||
        recipe_make(&setup.recipe, &setup.settings, setup.repository, &setup.change, &err) < 0)
        return failed(&err);
    log_info("the head is %.12s%s, and the base %.12s", head,
             text_equal(head, replay->target.head_id) ? ""
                                                      : " (the pull request has moved on since)",
             repository_commit(setup.repository, TREE_BASE));

    CLEANUP(finding_list_free) struct finding_list findings = {0};
    list_each (finding, &replay->posted.findings)
        if (text_equal(head_of(replay, finding), head))
            record_copy(&finding_type, list_add(&findings), finding);
    return replay_run(&setup, &findings, replay->request);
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
