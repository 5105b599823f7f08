#include "runner/pull/publish.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/config/operator.h"
#include "runner/git/change.h"
#include "runner/project/trusted_settings.h"
#include "runner/pull/history.h"
#include "runner/pull/pull_run.h"
#include "runner/pull/skip.h"
#include "runner/report/shards.h"
#include "runner/review/diffs.h"

#include <inttypes.h>
#include <strings.h>

#define FETCH_MS (10 * MINUTE_MS)

enum { FINDINGS_MAX = 2000 };

static int check_findings(const struct report *report, struct error *err)
{
    if (report->findings.count > FINDINGS_MAX)
        return error_set(err, 0, "the reports hold more than %d findings", FINDINGS_MAX);
    list_each (finding, &report->findings) {
        if (!marker_word_is_valid(finding->id))
            return error_set(err, 0, "`%.80s` is not a finding's id", finding->id);
        if (finding_is_posted(finding) &&
            posted_finding_with_id(&report->findings, finding->id) != finding)
            return error_set(err, 0, "two findings have the id %s", finding->id);
    }
    return 0;
}

static int load_merged(struct report *out, const struct strings *paths, struct error *err)
{
    cleanup_free struct report *reports = xcalloc(paths->count, sizeof *reports);
    int result = 0;
    for (size_t i = 0; i < paths->count && result == 0; i++) {
        result = report_load(&reports[i], paths->items[i], err);
        if (result == 0 && check_findings(&reports[i], err) < 0)
            result = error_wrap(err, "%s", paths->items[i]);
    }
    if (result == 0)
        result = report_merge(out, reports, paths->count, err);
    for (size_t i = 0; i < paths->count; i++)
        report_free(&reports[i]);
    return result < 0 ? -1 : check_findings(out, err);
}

static int check_target(const struct report *report, const struct pull_run *run, struct error *err)
{
    const struct target *target = &run->target;
    if (!report->repository || strcasecmp(report->repository, target->repository) != 0 ||
        report->pr != target->pr)
        return error_set(err, 0,
                         "the report is for %.200s#%" PRId64 " and not for %s#%" PRId64
                         "; write one with `glovebox review --pr`",
                         text_or(report->repository, "a local repository"), report->pr,
                         target->repository, target->pr);
    if (!text_equal(report->head, target->head_id))
        return error_set(
            err, 0, "the report is for the commit %.40s, but the head is %s; review again",
            text_or(report->head, "of a failed run"), text_or(target->head_id, "unknown"));
    if (report->base && !is_commit_id(report->base))
        return error_set(err, 0, "the report's base is not a commit's id");
    if (!text_equal(text_or(report->id, DEFAULT_WORKFLOW), run->pull.workflow))
        return error_set(err, 0, "the report has the id `%.80s` and not `%s`; give the same --id",
                         text_or(report->id, DEFAULT_WORKFLOW), run->pull.workflow);
    return 0;
}

static void adopt(struct pull_run *run, struct report *report)
{
    report_free(&run->report);
    run->report = *report;
    *report = (struct report){0};
}

/* Otherwise a report could have a patch that is yet to be pushed taken as reviewed, or show
 * a diff that is not the pull request's. */
static int recompute_patches(struct report *report, const struct repository *repository,
                             struct error *err)
{
    CLEANUP(change_free) struct change change = {0};
    if (change_list(&change, repository, err) < 0)
        return -1;
    list_each (coverage, &report->files) {
        struct changed_file *file =
            coverage->patch_id ? change_find(&change, coverage->path) : NULL;
        if (file && file->kind == PATCH_NOT_LOADED && change_load_patch(file, repository, err) < 0)
            return -1;
        replace_text(&coverage->patch_id,
                     file ? xstrndup(file->patch_id.hex, PATCH_ID_LENGTH) : NULL);
    }
    diffs_record(report, &change);
    return 0;
}

/* Reads the default branch's settings too. `*is_stale` says that the pull request has another diff.
 */
static int check_with_git(struct report *report, struct settings *settings, bool *is_stale,
                          struct pull_run *run, struct error *err)
{
    cleanup_workdir struct workdir workdir = {0};
    CLEANUP(repository_close_at) struct repository *repository = NULL;
    struct git_source source = pull_run_git_source(run);
    source.skips_merge = true;
    if (workdir_open(&workdir, err) < 0 ||
        repository_open(&repository, &source, &workdir, deadline_in(FETCH_MS), err) < 0)
        return -1;
    const char *base = repository_commit(repository, TREE_DIFF_BASE);
    *is_stale = run->target.pr && report->base && !text_equal(report->base, base);
    if (*is_stale)
        return error_set(err, 0,
                         "the report is for the merge base %s, but that is now %s; review again",
                         report->base, base);
    if (trusted_settings_apply(settings, repository, err) < 0)
        return -1;
    return recompute_patches(report, repository, err);
}

/* A workflow whose publishing job may not read the code must keep working, so that is no error. */
static int verify(struct report *report, struct settings *settings, struct pull_run *run,
                  struct error *err)
{
    bool is_stale = false;
    if (check_with_git(report, settings, &is_stale, run, err) == 0)
        return 0;
    if (is_stale || cancelled())
        return is_stale ? pull_run_refuse(run) : -1;
    log_warning("%s", err->message);
    report_note(report, "The reports could not be compared with the repository, so its `fail_on` "
                        "settings were taken from them, and no file is remembered as reviewed. The "
                        "publishing job needs `contents: read`.");
    list_each (file, &report->files)
        replace_text(&file->patch_id, NULL);
    return 0;
}

static int post(struct pull_run *run, const struct settings *settings, struct error *err)
{
    run->concluding = run->pull.writes = true;
    pull_run_configure(run, settings);
    if (run->report.status != STATUS_SKIPPED)
        return pull_run_post(run, err);
    if (pull_load_comments(&run->pull, err) < 0)
        return -1;
    cleanup_free char *rule = skip_reason(&run->target, settings, run->pull.comments.state.paused);
    if (!rule)
        return pull_run_post(run, err);
    history_reconcile(&run->report, &run->pull);
    return pull_run_post_skipped(run, err);
}

static int publish(struct pull_run *run, const struct publish_request *request, struct error *err)
{
    cleanup_report struct report merged = {0};
    cleanup_settings struct settings settings;
    settings_init(&settings);
    cleanup_operator_files struct operator_files files = {0};
    if (load_merged(&merged, &request->paths, err) < 0 ||
        operator_files_read(&files, &request->config_paths, err) < 0 ||
        settings_apply_defaults(&settings, &files, err) < 0)
        return pull_run_refuse(run);
    const struct target *target = &run->target;
    if (!request->dry_run) {
        if (pull_run_open(run, request->pr, NULL, request->id, err) < 0)
            return -1;
        if (target->skip || !command_wants_review(target->command.kind))
            return pull_run_skip(run, "%s",
                                 text_or(target->skip, "the comment asks for no review"));
        if (target->is_queued)
            return pull_run_skip(run, "a merge queue needs a job without `shard` and `publish`");
        if (check_target(&merged, run, err) < 0 || pull_run_require_token(run, err) < 0)
            return pull_run_refuse(run);
        if (verify(&merged, &settings, run, err) < 0)
            return -1;
    }
    if (settings_apply_operators(&settings, &files, err) < 0)
        return pull_run_refuse(run);
    policy_enforce(&merged,
                   &(struct review_policy){settings.review.fail_on, settings.review.fail_on_partial,
                                           .fail_on_checks = settings.review.fail_on_checks});
    adopt(run, &merged);
    run->annotating = !request->dry_run && !target->pr;
    return target->pr ? post(run, &settings, err) : 0;
}

int publish_reports(const struct publish_request *request, const struct output_options *output)
{
    struct pull_run run = {0};
    struct error err;
    report_init(&run.report);
    if (publish(&run, request, &err) < 0)
        pull_run_fail(&run, &err);
    pull_run_label(&run);
    return pull_run_finish(&run, output);
}
