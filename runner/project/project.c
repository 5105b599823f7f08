#include "runner/project/project.h"

#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/config/secrets.h"
#include "runner/project/disk_space.h"
#include "runner/project/plan_report.h"
#include "runner/project/portable.h"
#include "runner/project/sides.h"
#include "runner/project/trusted_settings.h"
#include "sandbox/check/check.h"
#include "sandbox/vm/host.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define FETCH_MAX_MS (30 * MINUTE_MS)

enum { WARMING_DELAY_MS = 500 };

static int mark_usage_error(struct error *err)
{
    return err->code == ECANCELED ? -1 : error_mark(err, ERROR_USAGE);
}

/* config/operator.h has the order. Before the fetch there is no repository, so its file is left
 * out. */
static int read_settings(struct project *project, const struct project_request *request,
                         struct error *err)
{
    struct settings *settings = &project->settings;
    const struct report *replayed = request->replayed;
    settings_free(settings);
    settings_init(settings);
    if (settings_apply_defaults(settings, request->operator_files, err) < 0 ||
        (replayed &&
         plan_report_apply_settings(settings, replayed, !location_is_url(request->source.location),
                                    err) < 0) ||
        (project->repository && trusted_settings_apply(settings, project->repository, err) < 0) ||
        settings_apply_operators(settings, request->operator_files, err) < 0 ||
        settings_allow_hosts(settings, &request->allow, err) < 0)
        return -1;
    list_each (host, &request->learned)
        if (network_entry_check(*host, err) < 0)
            return error_wrap(err, "--allow");
    settings->automatic = !replayed && (settings->automatic || request->automatic);
    settings_apply_auto_defaults(settings);
    settings_choose_effort(settings, request->effort);
    double minutes = LARGER(settings->budget.minutes, request->minutes_at_least);
    project->deadline.at_ms = project->ledger->started_ms + (int64_t)(minutes * (double)MINUTE_MS);
    return 0;
}

static int load_secrets(struct project *project, const struct project_request *request,
                        struct error *err)
{
    if (request->reads_settings_file)
        settings_find_secrets(&project->settings, &project->notes);
    if (credentials_load(&project->settings, request->from_outsider, &project->notes, err) < 0)
        return -1;
    list_each (note, &project->notes)
        log_warning("%s", *note);
    return 0;
}

struct warming {
    const struct project *project;
    int fetched_fd; /* an eventfd, which is readable once the fetch has ended */
};

/* On a cold cache this boots, snapshots and checks a VM while a long fetch is under way. A short
 * fetch would only be slowed by it. What fails here fails again, and is reported, when the sandbox
 * is opened with the final settings. */
static void warm_cache(void *argument)
{
    struct warming *warming = argument;
    const struct project *project = warming->project;
    CLEANUP(sandbox_close_at) struct sandbox *sandbox = NULL;
    cleanup_free char *digest = NULL;
    struct error err;
    bool is_long =
        wait_for_fd(warming->fetched_fd, POLLIN, deadline_in(WARMING_DELAY_MS), &err) < 0 &&
        err.code == ETIMEDOUT;
    if (is_long && sandbox_open(&sandbox, &project->settings.sandbox, &project->workdir, &err) == 0)
        (void)!check_require_pass(&digest, sandbox, &err);
}

static int fetch(struct project *project, const struct project_request *request, struct error *err)
{
    cleanup_fd int fetched_fd = eventfd(0, EFD_CLOEXEC);
    if (fetched_fd < 0)
        return error_set(err, errno, "create an eventfd");
    struct warming warming = {project, fetched_fd};
    struct task *task = NULL;
    if (request->warms_cache && location_is_url(request->source.location) &&
        task_start(&task, warm_cache, &warming, err) < 0)
        return -1;
    /* A repository's own limit is not known yet, so the operator's or the default one holds. */
    int result =
        repository_open(&project->repository, &request->source, &project->workdir,
                        deadline_earlier(project->deadline, deadline_in(FETCH_MAX_MS)), err);
    eventfd_write(fetched_fd, 1);
    if (task && result < 0)
        task_cancel(task);
    if (task)
        task_join(task);
    project->fetch_failed = result < 0;
    return result;
}

static int fetch_extras(struct project *project, struct error *err)
{
    const struct settings *settings = &project->settings;
    struct repository_extras extras = {settings->git.submodules ? SUBMODULES_ALL : SUBMODULES_NONE,
                                       settings->git.lfs, &settings->sandbox.network.private};
    if (settings->automatic && !settings_written(settings, "git.submodules"))
        extras.submodules = SUBMODULES_PUBLIC;
    repository_set_deadline(project->repository, project->deadline);
    if (repository_complete(project->repository, &extras, err) < 0)
        return -1;
    list_each (caveat, repository_caveats(project->repository))
        log_warning("%s", *caveat);
    return 0;
}

static int make_plan(struct project *project, const struct project_request *request,
                     struct error *err)
{
    struct project_plan *plan = &project->plan;
    struct change *change = request->use == PROJECT_CHANGE ? &project->change : NULL;
    if (change && change_list(change, project->repository, err) < 0)
        return -1;
    strings_add_all(&plan->hosts, &request->learned);
    if (request->replayed)
        return plan_report_read(plan, request->replayed, &project->settings, err) < 0
                   ? mark_usage_error(err)
                   : 0;
    if (project->settings.automatic)
        recipe_load(&plan->recipe, project->repository, &project->settings);
    if (project_plan_make(plan, &project->settings, project->repository, change, request->touched,
                          err) < 0)
        return -1;
    cleanup_free char *found = detection_describe(&plan->detection);
    if (plan->automatic)
        log_info("detected %s",
                 text_or(found, change ? "nothing to prepare for this change"
                                       : "no project that Glovebox knows how to test"));
    cleanup_free char *recipe = project_recipe(project);
    if (recipe)
        log_info("using the recipe that a model wrote for this repository");
    if (plan->image) {
        project->machine.image = plan->image;
        project->machine.image_untrusted = true;
    }
    strings_add_all(&project->notes, &plan->notes);
    return 0;
}

int project_open(struct project *out, const struct project_request *request, struct error *err)
{
    out->ledger = ledger_new();
    out->from_outsider = request->from_outsider;
    out->use = request->use;
    out->baseline = request->baseline;
    out->change_name = xstrdup(request->change_name);
    out->runs_anew = request->runs_anew;
    out->is_replay = request->replayed != NULL;
    /* The operator's mistakes are named before a long fetch. */
    if (read_settings(out, request, err) < 0 || disk_space_open_workdir(&out->workdir, err) < 0)
        return mark_usage_error(err);
    if (request->source.location && fetch(out, request, err) < 0)
        return cache_explain_space(err);
    if ((request->reads_settings_file && read_settings(out, request, err) < 0) ||
        load_secrets(out, request, err) < 0)
        return mark_usage_error(err);
    out->machine = out->settings.sandbox;
    out->has_settings = true;
    if ((out->repository && fetch_extras(out, err) < 0) ||
        (request->use != PROJECT_UNPREPARED && make_plan(out, request, err) < 0))
        return -1;
    out->has_plan = true;
    return 0;
}

static int open_sandbox(struct project *project, struct error *err)
{
    if (sandbox_open(&project->sandbox, &project->machine, &project->workdir, err) == 0)
        return 0;
    if (!project->plan.image || err->code == ECANCELED)
        return -1;
    log_warning("using the default image in the place of %s: %s", project->plan.image,
                err->message);
    strings_add(&project->notes,
                "The image of devcontainer.json could not be used, so the default one was.");
    project->machine = project->settings.sandbox;
    return sandbox_open(&project->sandbox, &project->machine, &project->workdir, err);
}

int project_start(struct project *project, const struct project_start *how, struct error *err)
{
    if (how->deadline.at_ms)
        project->deadline = how->deadline;
    if (open_sandbox(project, err) < 0)
        return mark_usage_error(err);
    if (project->from_outsider &&
        sandbox_admit_outsider(project->sandbox, how->config_place, err) < 0)
        return -1;
    if (!how->skips_check && check_require_pass(&project->check, project->sandbox, err) < 0)
        return mark_usage_error(err);
    portable_add_images(project);
    project->checks_deadline.at_ms = project->deadline.at_ms - how->reserve_ms;
    project->borrows_slots = how->slots != NULL;
    project->slots = how->slots ? how->slots
                                : slots_new(SMALLER((size_t)host_processors(""),
                                                    sandbox_vms_that_fit(&project->machine)));
    if (project->use != PROJECT_UNPREPARED)
        project->sides = sides_new(project);
    return 0;
}

int project_use_recipe(struct project *project, const struct recipe *recipe, struct error *err)
{
    CLEANUP(project_plan_free) struct project_plan plan = {0};
    record_copy(&recipe_type, &plan.recipe, recipe);
    strings_add_all(&plan.hosts, &project->plan.hosts);
    if (project_plan_make(&plan, &project->settings, project->repository,
                          project->use == PROJECT_CHANGE ? &project->change : NULL, NULL, err) < 0)
        return -1;
    const struct step_failure *failure = sides_failure(project->sides, SIDE_HEAD);
    if (!failure || failure->step || !project_plans_prepare_alike(&plan, &project->plan))
        sides_free(TAKE(project->sides));
    /* `machine` borrows the image's name. */
    replace_text(&plan.image, TAKE(project->plan.image));
    project_plan_free(&project->plan);
    project->plan = plan;
    plan = (struct project_plan){0};
    if (project->sides)
        sides_renew_checks(project->sides);
    else
        project->sides = sides_new(project);
    return 0;
}

char *project_recipe(const struct project *project)
{
    const struct project_plan *plan = &project->plan;
    return recipe_as_settings(plan->recipe.text, &project->settings,
                              plan->prepares_all && plan->detection.parts.count);
}

void project_finish(struct project *project, struct report *report)
{
    if (project->sides) {
        sides_save_baseline(project->sides);
        sides_summarize(project->sides, &report->environment);
        asked_hosts_report(sides_asked_hosts(project->sides), report);
        /* Its VMs must have ended before their requests are counted. */
        sides_free(TAKE(project->sides));
    }
    if (project->ledger)
        ledger_close(project->ledger, report);
    if (!project->sandbox)
        return;
    sandbox_network_totals(project->sandbox, &report->network);
    struct sandbox_facts facts = sandbox_facts(project->sandbox);
    if (!report->sandbox.vmm)
        report->sandbox = (struct sandbox_summary){xstrdup(facts.vmm), xstrdup(facts.accel),
                                                   xstrdup(facts.image), xstrdup(project->check)};
}

bool project_writes_baseline(const struct project *project, enum side side)
{
    return project->baseline != BASELINE_READ &&
           side == (project->use == PROJECT_CHANGE ? SIDE_BASE : SIDE_HEAD) &&
           repository_is_default_tip(project->repository, tree_of(side));
}

/* A replay has only the hosts that its user named. */
enum learned_access project_learned_access(const struct project *project, enum side side)
{
    const struct repository *repository = project->repository;
    if (project->is_replay)
        return LEARNED_OPEN;
    if ((side == SIDE_BASE || project->use != PROJECT_CHANGE) &&
        text_equal(repository_commit(repository, tree_of(side)),
                   repository_commit(repository, TREE_TRUSTED)))
        return LEARNED_RECORDING;
    return repository_is_public(repository) ? LEARNED_OPEN : LEARNED_RECORDED;
}

struct hasher *project_hasher(const struct project *project, const char *purpose)
{
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, purpose);
    hasher_add_text(hasher, repository_identity(project->repository));
    step_hash_set(hasher, &project->settings.sandbox.env);
    step_hash_logins(hasher, &project->settings.sandbox.network);
    return hasher;
}

void project_close(struct project *project)
{
    sides_free_at(&project->sides);
    free(project->check);
    free(project->change_name);
    sandbox_close_at(&project->sandbox);
    if (!project->borrows_slots)
        slots_free_at(&project->slots);
    ledger_discard_at(&project->ledger);
    strings_free(&project->notes);
    project_plan_free(&project->plan);
    change_free(&project->change);
    repository_close_at(&project->repository);
    settings_free(&project->settings);
    workdir_close(&project->workdir);
}
