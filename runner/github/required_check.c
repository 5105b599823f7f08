#include "runner/github/required_check.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/github/actions.h"
#include "runner/render/summary.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define OUTPUT_MAX ((size_t)65535)
#define DESCRIPTION_MAX ((size_t)140)
/* A status has no `neutral`, so only these words tell a clean review from a passing one. */
#define CLEAN_TITLE "No findings"

/* A result as each of the two APIs spells it. */
struct conclusion {
    const char *of_check_run;
    const char *of_status;
};

static struct conclusion conclusion_of(const struct outcome *outcome)
{
    if (!outcome->blocks.count)
        return (struct conclusion){outcome->verdict == VERDICT_CLEAN ? "success" : "neutral",
                                   "success"};
    if (outcome->status == STATUS_FAILED)
        return (struct conclusion){"failure", "error"};
    bool awaits_maintainer =
        outcome->status == STATUS_SKIPPED ||
        (outcome->status == STATUS_COMPLETE && outcome->exit_code == EXIT_CLEAN);
    return (struct conclusion){awaits_maintainer ? "action_required" : "failure", "failure"};
}

/* The title has only our own words, in ASCII, as a status refuses an emoji. */
static char *title_of(const struct outcome *outcome)
{
    static const char *const passing[] = {
        [VERDICT_INCONCLUSIVE] = "No findings, but the review has a caveat",
        [VERDICT_FINDINGS] = "Findings, of which none blocks a merge",
        [VERDICT_CLEAN] = CLEAN_TITLE,
    };
    if (!outcome->blocks.count)
        return xstrdup(passing[outcome->verdict]);
    cleanup_free char *reasons = outcome_blocks_in_words(outcome);
    cleanup_free char *plain = text_replace(reasons, "`", "");
    *plain = (char)toupper((unsigned char)*plain);
    return strlen(plain) <= DESCRIPTION_MAX
               ? TAKE(plain)
               : xasprintf("%.*s...", (int)(DESCRIPTION_MAX - strlen("...")), plain);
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

static char *check_runs_path(const struct pull *pull, const char *commit, const char *name)
{
    cleanup_free char *escaped = text_percent_encode(name, "-_.");
    return pull_path(pull, "/commits/%s/check-runs?check_name=%s&filter=all", commit, escaped);
}

static bool lacks_permission(const struct error *err)
{
    return err->kind == ERROR_FORBIDDEN || err->kind == ERROR_NOT_FOUND;
}

/* Only the newest status counts, so a request that is sent twice does no harm. */
static int post_status(struct pull *pull, const struct outcome *outcome, const char *name,
                       struct error *err)
{
    cleanup_free char *path = pull_path(pull, "/statuses/%s", pull->target->head_id);
    cleanup_free char *title = title_of(outcome);
    cleanup_free char *run_url = actions_run_url();
    cleanup_json json_t *request =
        json_pack("{so ss ss ss*}", "context", json_text(name), "state",
                  conclusion_of(outcome).of_status, "description", title, "target_url", run_url);
    return github_call(pull->github, "POST", path, request, NULL, err);
}

static int post_check_run(struct pull *pull, const struct outcome *outcome, const char *name,
                          struct error *err)
{
    cleanup_json json_t *urls = pull_comment_urls(pull);
    cleanup_free char *repository_url = pull_repository_url(pull);
    cleanup_free char *run_url = actions_run_url();
    struct summary_options options = {
        .repository_url = repository_url, .run_url = run_url, .comment_urls = urls};
    cleanup_free char *summary = render_summary(outcome, &options, OUTPUT_MAX);
    cleanup_free char *title = title_of(outcome);
    /* After a POST that seemed to fail, this key shows whether it arrived. A run may create several
     * check runs, so they are numbered. */
    cleanup_free char *key = xasprintf("%s-%d", pull->run, ++pull->writes_composed);
    cleanup_json json_t *request =
        json_pack("{so ss ss ss ss ss* s{ss so}}", "name", json_text(name), "head_sha",
                  pull->target->head_id, "external_id", key, "status", "completed", "conclusion",
                  conclusion_of(outcome).of_check_run, "details_url", run_url, "output", "title",
                  title, "summary", json_text(summary));
    cleanup_free char *path = pull_path(pull, "%s", "/check-runs");
    cleanup_free char *list = check_runs_path(pull, pull->target->head_id, name);
    return github_create(pull->github, path, list, request, &(struct creation){0}, err);
}

int required_check_post(struct pull *pull, const struct outcome *outcome, bool *was_posted,
                        struct error *err)
{
    *was_posted = false;
    if (!pull->features.check_run)
        return 0;
    cleanup_free char *name = check_name(pull);
    if (post_status(pull, outcome, name, err) == 0)
        *was_posted = true;
    else if (!lacks_permission(err))
        return error_wrap(err, "post the commit status");

    if (post_check_run(pull, outcome, name, err) == 0)
        *was_posted = true;
    else if (err->kind == ERROR_REJECTED)
        log_warning("no check run was created: %s", err->message);
    else if (!lacks_permission(err))
        return error_wrap(err, "create the check run");
    else if (!*was_posted)
        log_info("no commit status was posted, as that needs `statuses: write`");
    return 0;
}

struct search {
    const char *name;
    const char *login;
    int64_t newest_id;
    enum posted_result result;
};

static void consider(struct search *search, const json_t *item, const char *name, const char *login,
                     enum posted_result result)
{
    int64_t id = json_integer_at(item, "id", 0);
    if (text_equal(name, search->name) && strcasecmp(text_or(login, ""), search->login) == 0 &&
        id > search->newest_id) {
        search->newest_id = id;
        search->result = result;
    }
}

static bool consider_status(void *search, json_t *status)
{
    enum posted_result if_passing = text_equal(json_text_at(status, "description"), CLEAN_TITLE)
                                        ? POSTED_CLEAN
                                        : POSTED_PASSING;
    consider(search, status, json_text_at(status, "context"), json_text_at(status, "creator.login"),
             text_equal(json_text_at(status, "state"), "success") ? if_passing : POSTED_BLOCKING);
    return true;
}

/* Each Actions job is a check run of the same app too, and may have the same name. Only ours have a
 * title. */
static bool consider_check_run(void *search, json_t *run)
{
    const char *conclusion = json_text_at(run, "conclusion");
    cleanup_free char *login = xasprintf("%s[bot]", text_or(json_text_at(run, "app.slug"), ""));
    if (json_text_at(run, "output.title"))
        consider(search, run, json_text_at(run, "name"), login,
                 text_equal(conclusion, "success")   ? POSTED_CLEAN
                 : text_equal(conclusion, "neutral") ? POSTED_PASSING
                                                     : POSTED_BLOCKING);
    return true;
}

/* Finds our newest result in the list at `path`, and puts it in `*result` if that is empty or
 * better. A list that the token may not read counts as empty. */
static int lower_to_newest(enum posted_result *result, struct pull *pull, const char *path,
                           bool (*visit)(void *, json_t *), struct error *err)
{
    cleanup_free char *name = check_name(pull);
    struct search search = {.name = name, .login = pull->github->login};
    if (github_each(pull->github, path, visit, &search, err) < 0)
        return lacks_permission(err) ? 0 : -1;
    if (search.result != POSTED_NOTHING && (*result == POSTED_NOTHING || search.result < *result))
        *result = search.result;
    return 0;
}

int required_check_read(struct pull *pull, const char *commit, enum posted_result *out,
                        struct error *err)
{
    cleanup_free char *name = check_name(pull);
    cleanup_free char *statuses = pull_path(pull, "/commits/%s/statuses", commit);
    cleanup_free char *check_runs = check_runs_path(pull, commit, name);
    *out = POSTED_NOTHING;
    if (github_login(pull->github, err) < 0 ||
        lower_to_newest(out, pull, statuses, consider_status, err) < 0 ||
        lower_to_newest(out, pull, check_runs, consider_check_run, err) < 0)
        return error_wrap(err, "read the result of the review of %.7s", commit);
    return 0;
}
