#include "runner/project/sides.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/git/checkout.h"
#include "runner/project/downloads.h"
#include "runner/project/layers.h"
#include "runner/project/stored_runs.h"
#include "runner/project/tool_caches.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Debian's ccache stands in for the compilers here. An image without it has no such folder. */
#define CCACHE_PROGRAMS "/usr/lib/ccache"

/* A detected `setup` reads these only to describe the package that it installs. */
#define PACKAGE_PROSE "(?i)(?:^|/)(?:readme|licen[cs]e|copying|notice|authors)\\.(?:md|rst|txt)$"

enum { START_ATTEMPTS = 2 };

struct prepared_side {
    pthread_mutex_t lock; /* held by the thread that prepares */
    atomic_bool ready;    /* from then on only `spare` changes */
    struct checkout checkout;
    struct box_spec spec; /* owns `env` */
    char *path;
    struct step_failure failure;
    struct frozen_box *frozen;
    bool repeats_steps;          /* the VMM cannot freeze, so each box is set up anew */
    _Atomic(struct box *) spare; /* started early, for the first caller that wants a box */
};

struct sides {
    const struct project *project;
    struct layers *layers;
    struct tool_caches *caches;
    struct asked_hosts asked;
    pthread_mutex_t tree_lock;
    bool has_tree[SIDE_COUNT];
    struct tree_summary trees[SIDE_COUNT];
    struct prepared_side prepared[SIDE_COUNT];
    struct base_run *base_runs; /* one for each of the plan's checks */
};

void sides_renew_checks(struct sides *sides)
{
    const struct project *project = sides->project;
    free(sides->base_runs);
    sides->base_runs = xcalloc(project->plan.checks.count, sizeof *sides->base_runs);
    for (size_t i = 0; i < project->plan.checks.count; i++)
        pthread_mutex_init(&sides->base_runs[i].lock, NULL);
}

struct sides *sides_new(const struct project *project)
{
    struct sides *sides = xcalloc(1, sizeof *sides);
    sides->project = project;
    sides->layers = layers_new(project);
    sides->caches = tool_caches_new(project);
    pthread_mutex_init(&sides->tree_lock, NULL);
    pthread_mutex_init(&sides->asked.lock, NULL);
    sides_renew_checks(sides);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        pthread_mutex_init(&sides->prepared[side].lock, NULL);
    return sides;
}

const struct project *sides_project(const struct sides *sides)
{
    return sides->project;
}

int sides_tree(struct sides *sides, enum side side, const struct tree_summary **out,
               struct error *err)
{
    if (mutex_wait(&sides->tree_lock, err) < 0)
        return -1;
    CLEANUP(mutex_release) pthread_mutex_t *held = &sides->tree_lock;
    if (!sides->has_tree[side] &&
        repository_summarize_tree(&sides->trees[side], sides->project->repository, tree_of(side),
                                  err) < 0)
        return -1;
    sides->has_tree[side] = true;
    *out = &sides->trees[side];
    return 0;
}

bool sides_fit_together(const struct sides *sides)
{
    return sandbox_vms_that_fit(&sides->project->machine) >= SIDE_COUNT;
}

bool sides_out_of_time(const struct sides *sides)
{
    return deadline_passed(sides->project->checks_deadline);
}

int sides_run(const struct sides *sides, struct box *box, const struct shell_script *script,
              struct shell_result *out, struct error *err)
{
    const struct project *project = sides->project;
    cleanup_slot struct slot slot = {0};
    if (slot_take(&slot, project->slots, SLOT_COMMAND, project->deadline, err) < 0)
        return -1;
    return shell_run(box, script, project->deadline, out, err);
}

int sides_run_check(const struct sides *sides, struct box *box, enum side side, const char *name,
                    const struct shell_script *script, struct shell_result *out, struct error *err)
{
    return step_run_check(sides->project, box, side, name, script, out, err);
}

static int run_steps(const struct project *project, struct box *box, enum side side,
                     enum step_kind kind, struct step_outcome *outcome, struct error *err)
{
    list_each (step, &project->plan.steps)
        if (step->tree == tree_of(side) && step->kind == kind &&
            !step_failure_stops(&outcome->failure) &&
            step_run(project, box, step, outcome, err) < 0)
            return -1;
    return 0;
}

static bool has_steps(const struct project *project, enum side side)
{
    return project_plan_find(&project->plan, STEP_SETUP, tree_of(side)) ||
           project_plan_find(&project->plan, STEP_BUILD, tree_of(side));
}

/* Whether the side runs anything for the baseline to make quicker. */
static bool builds_or_tests(const struct project *project, enum side side)
{
    return has_steps(project, side) || project->plan.checks.count > 0;
}

static bool fills_caches(struct sides *sides, enum side side)
{
    return builds_or_tests(sides->project, side) &&
           tool_caches_wanted(sides->caches, side, &sides->trees[side]);
}

enum prose { PROSE_OF_PACKAGE = 1, PROSE_OTHER = 2, PROSE_ALL = 3 };

/* A stored result can outlast a change to prose only if its run opened none. */
static void watch_prose(const struct sides *sides, struct box *box, enum side side,
                        enum prose which)
{
    cleanup_pattern struct pattern *of_package = pattern_compile(PACKAGE_PROSE);
    cleanup_strings struct strings paths = {0};
    list_each (path, &sides->trees[side].prose)
        if (which &
            (pattern_find(of_package, *path, strlen(*path), 0) ? PROSE_OF_PACKAGE : PROSE_OTHER))
            *list_add(&paths) = xasprintf(CHECKOUT_FOLDER "/%s", *path);
    if (paths.count)
        box_watch_files(box, &paths);
}

bool sides_opened_prose(const struct sides *sides, struct box *box, enum side side)
{
    return sides->trees[side].prose.count && box_watch_files(box, &(struct strings){0});
}

/* The learned hosts are open only while the steps run. */
static int set_up(const struct sides *sides, struct box *box, enum side side,
                  struct step_outcome *outcome, struct error *err)
{
    const struct project *project = sides->project;
    const struct step *setup = project_plan_find(&project->plan, STEP_SETUP, tree_of(side));
    bool is_detected = setup && setup->origin == ORIGIN_DETECTED;
    box_set_learned_access(box, project_learned_access(project, side));
    watch_prose(sides, box, side, is_detected ? PROSE_OTHER : PROSE_ALL);
    if (run_steps(project, box, side, STEP_SETUP, outcome, err) < 0)
        return -1;
    if (is_detected)
        watch_prose(sides, box, side, PROSE_OF_PACKAGE);
    int result = run_steps(project, box, side, STEP_BUILD, outcome, err);
    box_set_learned_access(box, LEARNED_CLOSED);
    return result;
}

int sides_rebuild(const struct sides *sides, struct box *box, char **failure, struct error *err)
{
    cleanup_step_outcome struct step_outcome built = {0};
    int result = run_steps(sides->project, box, SIDE_HEAD, STEP_BUILD, &built, err);
    *failure = TAKE(built.failure.output);
    return result;
}

static int pack(struct sides *sides, enum side side, struct error *err)
{
    const struct project *project = sides->project;
    struct checkout *checkout = &sides->prepared[side].checkout;
    const struct tree_summary *tree;
    if (checkout->drive)
        return 0;
    if ((builds_or_tests(project, side) && sides_tree(sides, side, &tree, err) < 0) ||
        drive_begin(&checkout->drive, project->sandbox, err) < 0)
        return -1;
    if (fills_caches(sides, side))
        drive_set_mtime(checkout->drive, tool_caches_own_mtime());
    if (checkout_pack(checkout, project->repository, side, CHECKOUT_STAND_IN, err) == 0)
        return 0;
    checkout_free(checkout);
    return -1;
}

/* Fills in the side's spec: its cached steps, the baseline and the checkout. */
static int stack(struct sides *sides, enum side side, struct error *err)
{
    struct prepared_side *prepared = &sides->prepared[side];
    struct box_spec below;
    step_failure_free(&prepared->failure);
    if (pack(sides, side, err) < 0 ||
        layers_stack(sides->layers, side, &below, &prepared->failure, err) < 0 ||
        (below.gate && downloads_load(sides->project, below.gate, err) < 0))
        return -1;
    struct box_spec *spec = &prepared->spec;
    strings_free(&spec->env);
    *spec = below;
    spec->env = (struct strings){0};
    strings_add_all(&spec->env, &below.env);
    spec->drive = prepared->checkout.drive;
    if (!builds_or_tests(sides->project, side))
        return 0;
    replace_text(&prepared->path, text_is_blank(below.path)
                                      ? xstrdup(CCACHE_PROGRAMS)
                                      : xasprintf(CCACHE_PROGRAMS ":%s", below.path));
    spec->path = prepared->path;
    tool_caches_add(sides->caches, side, &sides->trees[side], spec);
    return 0;
}

static int set_up_in_new_box(struct box **box, struct sides *sides, enum side side,
                             struct step_outcome *outcome, struct error *err)
{
    for (int attempt = 0; attempt < LOST_VM_ATTEMPTS; attempt++) {
        if (*box)
            box_stop(TAKE(*box));
        step_outcome_free(outcome);
        if (box_start_from(box, sides->project->sandbox, &sides->prepared[side].spec, BOX_TO_SAVE,
                           err) < 0 ||
            set_up(sides, *box, side, outcome, err) < 0)
            return -1;
        if (!box_is_lost(*box))
            break;
    }
    return 0;
}

static int prepare(struct sides *sides, enum side side, struct error *err)
{
    const struct project *project = sides->project;
    struct prepared_side *prepared = &sides->prepared[side];
    if (stack(sides, side, err) < 0)
        return -1;
    asked_hosts_add(&sides->asked, side, layers_asked(sides->layers, side),
                    !prepared->failure.step);
    if (!has_steps(project, side) || step_failure_stops(&prepared->failure)) {
        struct box *spare = NULL;
        int result = fills_caches(sides, side) ? 0
                                               : box_start_from(&spare, project->sandbox,
                                                                &prepared->spec, BOX_LIGHT, err);
        prepared->spare = spare;
        return result;
    }
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_step_outcome struct step_outcome outcome = {0};
    const struct step_failure *of_base;
    if (set_up_in_new_box(&box, sides, side, &outcome, err) < 0)
        return -1;
    /* The base's steps put on record what the head's may download. */
    if (outcome.failure.step && network_log_has(&outcome.network, REASON_UNRECORDED) &&
        project_learned_access(project, SIDE_BASE) == LEARNED_RECORDING) {
        log_info("the head's steps run again once the default branch's downloads are on record");
        box_stop(TAKE(box));
        if (sides_prepare(sides, SIDE_BASE, &of_base, err) < 0 ||
            set_up_in_new_box(&box, sides, side, &outcome, err) < 0)
            return -1;
    }
    step_failure_keep(&prepared->failure, &outcome.failure);
    asked_hosts_add(&sides->asked, side, &outcome.network, !prepared->failure.step);
    if (sides_is_sound(sides, side) && !project->plan.checks.count)
        stored_run_add(&(struct run_inputs){project, side, &sides->trees[side], &stored_steps},
                       json_true(), sides_opened_prose(sides, box, side));
    /* If a step took the VM down, boxes start without `setup` and `build`. */
    if (box_is_lost(box) || box_freeze(&prepared->frozen, TAKE(box), err) == 0)
        return 0;
    prepared->repeats_steps = err->code == ENOTSUP;
    return prepared->repeats_steps ? 0 : -1;
}

int sides_prepare(struct sides *sides, enum side side, const struct step_failure **out,
                  struct error *err)
{
    struct prepared_side *prepared = &sides->prepared[side];
    if (mutex_wait(&prepared->lock, err) < 0)
        return -1;
    if (!prepared->ready)
        prepared->ready = prepare(sides, side, err) == 0;
    bool ready = prepared->ready;
    pthread_mutex_unlock(&prepared->lock);
    *out = &prepared->failure;
    if (ready)
        return 0;
    error_prepend(err, "prepare the %s", side_names[side]);
    return cache_explain_space(err);
}

int sides_open_layers(struct sides *sides, enum side side, struct error *err)
{
    return sides->prepared[side].ready ? 0 : stack(sides, side, err);
}

bool sides_is_sound(const struct sides *sides, enum side side)
{
    return !sides->prepared[side].failure.step && !layers_met_outage(sides->layers);
}

bool sides_steps_worked_before(struct sides *sides, enum side side)
{
    struct run_inputs inputs = {sides->project, side, NULL, &stored_steps};
    struct error ignored;
    if (sides->project->runs_anew || sides_tree(sides, side, &inputs.tree, &ignored) < 0)
        return false;
    cleanup_json json_t *run = stored_run_find(&inputs);
    return json_is_true(run);
}

int sides_find_blocker(struct sides *sides, enum side side, const struct step_failure **out,
                       struct error *err)
{
    const struct step_failure *own;
    const struct step_failure *other = NULL;
    const struct repository *repository = sides->project->repository;
    bool is_one_commit = text_equal(repository_commit(repository, TREE_HEAD),
                                    repository_commit(repository, TREE_BASE));
    enum side opposite = is_one_commit ? side : side == SIDE_HEAD ? SIDE_BASE : SIDE_HEAD;
    if (sides_prepare(sides, side, &own, err) < 0 ||
        (own->step && own->detected && sides_prepare(sides, opposite, &other, err) < 0))
        return -1;
    *out = !own->step || (other && text_equal(own->step, other->step)) ? NULL : own;
    return 0;
}

const struct step_failure *sides_failure(const struct sides *sides, enum side side)
{
    return sides->prepared[side].ready ? &sides->prepared[side].failure : NULL;
}

static int start_box(struct box **out, struct sides *sides, enum side side, enum box_use use,
                     struct error *err)
{
    struct prepared_side *prepared = &sides->prepared[side];
    CLEANUP(box_stop_at)
    struct box *box = use == BOX_LIGHT ? atomic_exchange(&prepared->spare, NULL) : NULL;
    if (!box &&
        (prepared->frozen
             ? (use == BOX_LIGHT ? box_clone : box_copy)(&box, prepared->frozen, err)
             : box_start_from(&box, sides->project->sandbox, &prepared->spec, use, err)) < 0)
        return -1;
    cleanup_step_outcome struct step_outcome again = {0};
    if (prepared->repeats_steps && set_up(sides, box, side, &again, err) < 0)
        return -1;
    if (again.failure.step && !prepared->failure.step)
        return error_set(err, 0, "%s passed once and now fails", again.failure.step);
    *out = TAKE(box);
    return 0;
}

static int fresh_box(struct box **out, struct sides *sides, enum side side, enum box_use use,
                     struct error *err)
{
    const struct step_failure *preparation;
    if (sides_prepare(sides, side, &preparation, err) < 0)
        return -1;
    for (int attempt = 0; attempt < START_ATTEMPTS && !cancelled(); attempt++)
        if (start_box(out, sides, side, use, err) == 0)
            return 0;
    return cancel_check(err) < 0 ? -1 : error_wrap(err, "start a VM");
}

int sides_fresh_box(struct sides *sides, enum side side, bool history, struct box **out,
                    struct error *err)
{
    for (int attempt = 0; attempt < START_ATTEMPTS; attempt++) {
        if (fresh_box(out, sides, side, BOX_LIGHT, err) < 0)
            return -1;
        /* This fails if `setup` replaced .git or filled the disk. The box is still usable then. */
        if (!history || checkout_reveal_history(&sides->prepared[side].checkout, *out, err) == 0 ||
            !box_is_lost(*out))
            return 0;
        box_stop(TAKE(*out));
    }
    return error_wrap(err, "start a VM");
}

int sides_check_box(struct sides *sides, enum side side, enum box_use use, struct box **out,
                    struct error *err)
{
    if (fresh_box(out, sides, side, use, err) < 0)
        return -1;
    if (!sides->prepared[side].frozen && !sides->prepared[side].repeats_steps)
        watch_prose(sides, *out, side, PROSE_ALL);
    box_set_learned_access(*out, project_learned_access(sides->project, side));
    return 0;
}

struct base_run *sides_base_run(struct sides *sides, const struct check_setting *check)
{
    return &sides->base_runs[check - sides->project->plan.checks.items];
}

struct asked_hosts *sides_asked_hosts(struct sides *sides)
{
    return &sides->asked;
}

struct tool_caches *sides_caches(const struct sides *sides)
{
    return sides->caches;
}

void sides_save_baseline(struct sides *sides)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct prepared_side *prepared = &sides->prepared[side];
        if (!prepared->ready || cancelled() || !project_writes_baseline(sides->project, side))
            continue;
        if (prepared->spec.gate)
            downloads_save(sides->project, prepared->spec.gate);
        struct box *box = NULL;
        struct error ignored;
        /* With no check, the caches are those of the build. */
        if (!sides->project->plan.checks.count && !prepared->failure.step &&
            fills_caches(sides, side) && fresh_box(&box, sides, side, BOX_TO_SAVE, &ignored) == 0)
            tool_caches_take(sides->caches, box);
        tool_caches_save(sides->caches);
    }
}

void sides_summarize(struct sides *sides, struct environment_summary *out)
{
    layers_summarize(sides->layers, out);
}

void sides_free(struct sides *sides)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct prepared_side *prepared = &sides->prepared[side];
        struct box *spare = prepared->spare;
        box_stop_at(&spare);
        frozen_box_free_at(&prepared->frozen);
        checkout_free(&prepared->checkout);
        step_failure_free(&prepared->failure);
        strings_free(&prepared->spec.env);
        free(prepared->path);
        pthread_mutex_destroy(&prepared->lock);
        tree_summary_free(&sides->trees[side]);
    }
    pthread_mutex_destroy(&sides->tree_lock);
    asked_hosts_free(&sides->asked);
    tool_caches_free(sides->caches);
    free(sides->base_runs);
    layers_free(sides->layers);
    free(sides);
}
