#include "runner/review/prepare.h"

#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/config/secrets.h"
#include "runner/environment/disk_space.h"
#include "runner/git/submodules.h"
#include "runner/review/earlier.h"
#include "runner/review/models.h"
#include "runner/review/selection.h"
#include "runner/review/trusted_settings.h"
#include "sandbox/check/check.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#define FETCH_MAX_MS (30 * MINUTE_MS)
#define INTENT_MAX (64 * KIB)

enum { WARMING_DELAY_MS = 500 };

static int mark_usage_error(struct error *err)
{
    return err->code == ECANCELED ? -1 : error_mark(err, ERROR_USAGE);
}

/* Builds the settings from the operator's defaults, the repository's file and the operator's own
 * values, in that order. Before the fetch there is no repository, so its file is left out. */
static int build_settings(struct review *review, struct error *err)
{
    struct settings *settings = &review->settings;
    settings_free(settings);
    settings_init(settings);
    if (settings_apply_defaults(settings, &review->operator_files, err) < 0 ||
        (review->repository && trusted_settings_apply(settings, review->repository, err) < 0))
        return -1;
    return settings_apply_operators(settings, &review->operator_files, err);
}

static int handle_secrets(struct review *review, struct error *err)
{
    cleanup_strings struct strings notes = {0};
    settings_find_secrets(&review->settings, &notes);
    if (credentials_load(&review->settings, review->job->from_outsider, &notes, err) < 0)
        return -1;
    list_each (note, &notes) {
        log_warning("%s", *note);
        report_note(review->report, "%s", *note);
    }
    return 0;
}

struct warming {
    const struct review *review;
    int fetched_fd; /* an eventfd, which is readable once the fetch has ended */
};

/* On a cold cache this boots, snapshots and checks a VM while a long fetch is under way. A short
 * fetch would only be slowed by it. What fails here fails again, and is reported, when the sandbox
 * is opened with the final settings. */
static void warm_cache(void *argument)
{
    struct warming *warming = argument;
    const struct review *review = warming->review;
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    cleanup_free char *digest = NULL;
    struct error err;
    bool is_long =
        wait_for_fd(warming->fetched_fd, POLLIN, deadline_in(WARMING_DELAY_MS), &err) < 0 &&
        err.code == ETIMEDOUT;
    if (is_long && sandbox_open(&sandbox, &review->settings.sandbox, &review->workdir, &err) == 0)
        (void)!check_require_pass(&digest, sandbox, &err);
}

static int fetch(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    cleanup_fd int fetched_fd = eventfd(0, EFD_CLOEXEC);
    if (fetched_fd < 0)
        return error_set(err, errno, "create an eventfd");
    struct warming warming = {review, fetched_fd};
    struct task *task = NULL;
    if (location_is_url(job->source.location) && !job->options->preview &&
        review->model_names.count > 0 && task_start(&task, warm_cache, &warming, err) < 0)
        return -1;
    /* A repository's own limit is not known yet, so the operator's or the default one holds. */
    double minutes_ms = review->settings.budget.minutes * (double)MINUTE_MS;
    struct deadline deadline = {review->started_ms +
                                (int64_t)SMALLER(minutes_ms, (double)FETCH_MAX_MS)};
    struct git_source source = job->source;
    if (job->history)
        earlier_list_commits(&source, job->history);
    int result = repository_open(&review->repository, &source, &review->workdir, deadline, err);
    eventfd_write(fetched_fd, 1);
    if (task && result < 0)
        task_cancel(task);
    if (task)
        task_join(task);
    return result;
}

static int choose_models(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    const struct strings *asked = &job->options->models;
    if (strings_contain(asked, MODEL_NONE))
        return asked->count == 1
                   ? 0
                   : error_set(err, 0, "the model `none` cannot be combined with others");
    if (asked->count > JURY_MAX)
        return error_set(err, 0, "%zu models are given, and the limit is %d", asked->count,
                         JURY_MAX);
    if (asked->count == 0 && model_default_name())
        strings_add(&review->model_names, model_default_name());
    list_each (name, asked) {
        if (model_prefix_of(*name, err) < 0)
            return -1;
        if (!strings_contain(&review->model_names, *name) &&
            (!job->key_optional || model_is_reachable(*name)))
            strings_add(&review->model_names, *name);
    }
    if (review->model_names.count == 0 && !job->key_optional && !job->options->preview)
        return error_set(
            err, 0,
            "there is no model: set ANTHROPIC_API_KEY or OPENAI_API_KEY (signing in without a key "
            "needs `id-token: write`), or name one with --model (`--model none` runs only the "
            "checks)");
    return 0;
}

static int describe_change(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    review->report->base = xstrdup(repository_commit(review->repository, TREE_BASE));
    replace_text(&review->report->head, xstrdup(repository_commit(review->repository, TREE_HEAD)));
    struct buf intent = {.max = INTENT_MAX};
    if (job->title)
        buf_printf(&intent, "%s\n\n%s", job->title, text_or(job->description, ""));
    else
        repository_messages(review->repository, &intent);
    review->intent = buf_take(&intent);
    uint32_t nonce;
    if (random_bytes(&nonce, sizeof nonce, err) < 0)
        return -1;
    snprintf(review->fence, sizeof review->fence, "%08x", nonce);
    return 0;
}

int prepare_change(struct review *review, struct error *err)
{
    /* The operator's mistakes are named before a long fetch. */
    if (operator_files_read(&review->operator_files, &review->job->options->config_paths, err) <
            0 ||
        build_settings(review, err) < 0 || choose_models(review, err) < 0 ||
        disk_space_open_workdir(&review->workdir, err) < 0)
        return mark_usage_error(err);
    if (fetch(review, err) < 0 || describe_change(review, err) < 0)
        return cache_explain_space(err);
    if (build_settings(review, err) < 0 || handle_secrets(review, err) < 0)
        return mark_usage_error(err);
    review->settings.automatic |= review->job->options->automatic;
    review->report->config = settings_to_json(&review->settings);
    const struct settings *settings = &review->settings;
    int64_t budget_ms = (int64_t)(settings->budget.minutes * (double)MINUTE_MS);
    repository_set_deadline(review->repository, (struct deadline){review->started_ms + budget_ms});
    submodules_allow_private(review->repository, &settings->sandbox.network.private);
    return repository_complete(review->repository, settings->git.submodules, settings->git.lfs,
                               err);
}

static void keep_own_shard(struct review *review)
{
    struct plan all = review->plan;
    review->plan = (struct plan){0};
    list_each (batch, &all) {
        if (review->limits.shards == 1 || batch->shard == review->job->options->shard) {
            *list_add(&review->plan) = *batch;
            *batch = (struct batch){0};
        }
        list_each (piece, &batch->pieces)
            replace_text(&review->report->files.items[piece->file].reason,
                         xstrdup(LEFT_OUT_OTHER_SHARD));
    }
    plan_free(&all);
}

/* The report gets the settings with what `auto` added, so that a replay needs no detection. */
static int choose_steps(struct review *review, struct error *err)
{
    struct report *report = review->report;
    if (recipe_make(&review->recipe, &review->settings, review->repository, &review->change, err) <
        0)
        return -1;
    json_decref(report->config);
    report->config = settings_to_json(&review->settings);
    report->environment.automatic = review->settings.automatic;
    recipe_summarize(&review->recipe, &report->environment);
    list_each (note, &review->recipe.notes)
        report_note(report, "%s", *note);
    cleanup_free char *found = detection_describe(&review->recipe.detection);
    if (review->settings.automatic)
        log_info("detected %s", text_or(found, "nothing to prepare for this change"));
    return 0;
}

int prepare_plan(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    bool incremental = job->history && !job->options->full && !job->question;
    if (models_open(review, err) < 0 || change_list(&review->change, review->repository, err) < 0 ||
        choose_steps(review, err) < 0 ||
        selection_make(review->report, &review->change, review->repository, &review->settings,
                       incremental ? &job->history->patch_ids : NULL, err) < 0)
        return -1;
    if (incremental)
        earlier_reopen_files(review);

    cleanup_free bool *wanted = xcalloc(review->change.count, sizeof *wanted);
    cleanup_free bool *unchanged = xcalloc(review->change.count, sizeof *unchanged);
    for (size_t i = 0; i < review->change.count; i++) {
        struct file_coverage *file = &review->report->files.items[i];
        if (!file->reason && review->model_names.count == 0 && !job->options->preview)
            file->reason = xstrdup(LEFT_OUT_NO_MODEL);
        if (!file->reason && !plan_can_hold(&review->change.items[i], &review->limits))
            file->reason = xstrdup(LEFT_OUT_TOO_LARGE);
        wanted[i] = !file->reason;
        unchanged[i] = text_equal(file->reason, LEFT_OUT_UNCHANGED);
    }
    plan_make_for_shards(&review->plan, &review->change, wanted, unchanged, &review->limits);
    keep_own_shard(review);
    review->prover = (struct prover){NULL, {review->repository, &review->change}, &review->checks};
    checks_select(&review->checks, &review->settings, &review->change);
    return 0;
}

int prepare_sandbox(struct review *review, struct error *err)
{
    if (recipe_open_sandbox(&review->sandbox, &review->recipe, &review->settings, &review->workdir,
                            err) < 0)
        return mark_usage_error(err);
    if (review->recipe.image_unavailable) {
        report_note(review->report,
                    "The image of devcontainer.json could not be used, so the default one was.");
        json_set_text(json_at(review->report->config, "sandbox"), "image",
                      review->settings.sandbox.image);
    }
    struct sandbox_facts facts = sandbox_facts(review->sandbox);
    struct sandbox_summary *summary = &review->report->sandbox;
    *summary = (struct sandbox_summary){xstrdup(facts.vmm), xstrdup(facts.accel),
                                        xstrdup(facts.image), NULL};
    if (review->job->from_outsider &&
        sandbox_admit_outsider(review->sandbox, "the `config` input", err) < 0)
        return -1;
    return check_require_pass(&summary->check, review->sandbox, err) < 0 ? mark_usage_error(err)
                                                                         : 0;
}
