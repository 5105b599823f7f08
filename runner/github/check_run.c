#include "runner/github/check_run.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/github/actions.h"
#include "runner/github/dismissal.h"
#include "runner/render/summary.h"

#include <stdlib.h>

#define OUTPUT_MAX ((size_t)65535)

struct conclusion {
    const char *name; /* as the API spells it */
    const char *title;
};

static bool fails_without_author_dismissals(const struct pull *pull, const struct report *report)
{
    /* A shallow copy, in which the author's dismissals are undone. */
    struct report undone = *report;
    undone.findings = (struct finding_list){0};
    list_each (finding, &report->findings) {
        struct finding *copy = list_add(&undone.findings);
        *copy = *finding;
        if (dismissal_is_authors(pull, copy))
            copy->standing = STANDING_POSTED;
    }
    cleanup_outcome struct outcome outcome = outcome_of(&undone);
    free(undone.findings.items);
    return outcome.exit_code != EXIT_CLEAN;
}

static struct conclusion conclusion_of(const struct pull *pull, const struct outcome *outcome)
{
    static const struct conclusion unfinished[] = {
        [STATUS_FAILED] = {"failure", "The review failed"},
        [STATUS_PARTIAL] = {"failure", "The review is not complete"},
        [STATUS_SKIPPED] = {"action_required", "This commit was not reviewed"},
    };
    static const struct conclusion passing[] = {
        [VERDICT_INCONCLUSIVE] = {"neutral", "No findings, but the review has a caveat"},
        [VERDICT_FINDINGS] = {"neutral", "Findings, of which none blocks a merge"},
        [VERDICT_CLEAN] = {"success", "No findings"},
    };
    if (outcome->status != STATUS_COMPLETE)
        return unfinished[outcome->status];
    if (outcome->exit_code != EXIT_CLEAN)
        return (struct conclusion){"failure", "Findings that block a merge"};
    if (fails_without_author_dismissals(pull, outcome->report))
        return (struct conclusion){
            "action_required",
            "The author dismissed a finding, and another maintainer must dismiss it too"};
    return passing[outcome->verdict];
}

/* Neither a workflow's id nor a branch can hold a space, so each pair of them gets its own name. */
static char *check_name(const struct pull *pull)
{
    const struct target *target = pull->target;
    struct buf name = {.max = 4 * KIB};
    buf_add_text(&name, "Glovebox");
    if (!text_equal(pull->workflow, DEFAULT_WORKFLOW))
        buf_printf(&name, " (%s)", pull->workflow);
    if (!text_equal(target->base_ref, target->default_ref))
        buf_printf(&name, " into %s", branch_of_ref(target->base_ref));
    return buf_take(&name);
}

static json_t *request_for(struct pull *pull, const struct outcome *outcome, const char *name)
{
    struct conclusion conclusion = conclusion_of(pull, outcome);
    cleanup_json json_t *urls = pull_comment_urls(pull);
    cleanup_free char *repository_url = pull_repository_url(pull);
    cleanup_free char *run_url = actions_run_url();
    struct summary_options setting = {
        .repository_url = repository_url, .run_url = run_url, .comment_urls = urls};
    cleanup_free char *summary = render_summary(outcome, &setting, OUTPUT_MAX);
    /* A failed POST is looked for by this, and a run may create several. */
    cleanup_free char *key = xasprintf("%s-%d", pull->run, ++pull->writes_composed);
    return json_pack("{so ss ss ss ss ss* s{ss so}}", "name", json_text(name), "head_sha",
                     pull->target->head_id, "external_id", key, "status", "completed", "conclusion",
                     conclusion.name, "details_url", run_url, "output", "title", conclusion.title,
                     "summary", json_text(summary));
}

int check_run_post(struct pull *pull, const struct outcome *outcome, bool *was_created,
                   struct error *err)
{
    *was_created = false;
    if (!pull->features.check_run)
        return 0;
    cleanup_free char *name = check_name(pull);
    cleanup_free char *escaped = text_percent_encode(name, "-_.");
    cleanup_free char *path = pull_path(pull, "%s", "/check-runs");
    cleanup_free char *list = pull_path(pull, "/commits/%s/check-runs?check_name=%s&filter=all",
                                        pull->target->head_id, escaped);
    cleanup_json json_t *request = request_for(pull, outcome, name);
    struct creation created = {0};
    *was_created = github_create(pull->github, path, list, request, &created, err) == 0;
    if (*was_created)
        return 0;
    if (err->kind == ERROR_FORBIDDEN || err->kind == ERROR_NOT_FOUND)
        log_info("no check run was created, as that needs `checks: write`");
    else if (err->kind == ERROR_REJECTED)
        log_warning("no check run was created: %s", err->message);
    else
        return error_wrap(err, "create the check run");
    return 0;
}
