#include "runner/project/sides.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/checkout.h"
#include "runner/project/layers.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { START_ATTEMPTS = 2 };

struct prepared_side {
    pthread_mutex_t lock; /* held by the thread that prepares */
    atomic_bool ready;    /* from then on only `spare` changes */
    struct checkout checkout;
    struct box_spec spec;
    struct step_failure failure;
    struct frozen_box *frozen;
    bool repeats_steps;          /* the VMM cannot freeze, so each box is set up anew */
    _Atomic(struct box *) spare; /* started early, for the first caller that wants a box */
};

struct sides {
    const struct project *project;
    struct layers *layers;
    struct prepared_side prepared[SIDE_COUNT];
    struct task *warm_up;
};

struct sides *sides_new(const struct project *project)
{
    struct sides *sides = xcalloc(1, sizeof *sides);
    sides->project = project;
    sides->layers = layers_new(project);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        pthread_mutex_init(&sides->prepared[side].lock, NULL);
    return sides;
}

const struct project *sides_project(const struct sides *sides)
{
    return sides->project;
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

/* Runs the side's steps of the kind `first` and later. */
static int run_steps(const struct project *project, struct box *box, enum side side,
                     enum step_kind first, struct step_outcome *outcome, struct error *err)
{
    list_each (step, &project->plan.steps)
        if (step->tree == tree_of(side) && step->kind >= first &&
            !step_failure_stops(&outcome->failure) &&
            step_run(project, box, step, outcome, err) < 0)
            return -1;
    return 0;
}

/* The learned hosts are open only while the steps run. */
static int set_up(const struct project *project, struct box *box, enum side side,
                  struct step_outcome *outcome, struct error *err)
{
    box_set_learned_access(box, LEARNED_OPEN);
    int result = run_steps(project, box, side, STEP_SETUP, outcome, err);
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

static int prepare(struct sides *sides, enum side side, struct error *err)
{
    const struct project *project = sides->project;
    struct prepared_side *prepared = &sides->prepared[side];
    struct checkout *checkout = &prepared->checkout;
    if (!checkout->drive &&
        (drive_begin(&checkout->drive, project->sandbox, err) < 0 ||
         checkout_pack(checkout, project->repository, side, CHECKOUT_STAND_IN, err) < 0)) {
        checkout_free(checkout);
        return -1;
    }
    step_failure_free(&prepared->failure);
    if (layers_stack(sides->layers, side, &prepared->spec, &prepared->failure, err) < 0)
        return -1;
    prepared->spec.drive = checkout->drive;
    if ((!project_plan_find(&project->plan, STEP_SETUP, tree_of(side)) &&
         !project_plan_find(&project->plan, STEP_BUILD, tree_of(side))) ||
        step_failure_stops(&prepared->failure)) {
        struct box *spare = NULL;
        int result = box_start_from(&spare, project->sandbox, &prepared->spec, BOX_LIGHT, err);
        prepared->spare = spare;
        return result;
    }
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_step_outcome struct step_outcome outcome = {0};
    for (int attempt = 0; attempt < LOST_VM_ATTEMPTS && (!box || box_is_lost(box)); attempt++) {
        if (box)
            box_stop(TAKE(box));
        step_outcome_free(&outcome);
        if (box_start_from(&box, project->sandbox, &prepared->spec, BOX_TO_SAVE, err) < 0 ||
            set_up(project, box, side, &outcome, err) < 0)
            return -1;
    }
    step_failure_keep(&prepared->failure, &outcome.failure);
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

int sides_find_blocker(struct sides *sides, enum side side, const struct step_failure **out,
                       struct error *err)
{
    const struct step_failure *own;
    const struct step_failure *other = NULL;
    if (sides_prepare(sides, side, &own, err) < 0 ||
        (own->step && own->detected &&
         sides_prepare(sides, side == SIDE_HEAD ? SIDE_BASE : SIDE_HEAD, &other, err) < 0))
        return -1;
    *out = !own->step || (other && text_equal(own->step, other->step)) ? NULL : own;
    return 0;
}

const struct step_failure *sides_failure(const struct sides *sides, enum side side)
{
    return sides->prepared[side].ready ? &sides->prepared[side].failure : NULL;
}

static void prepare_head(void *sides)
{
    /* An error is ignored here. Whoever needs the head prepares it again, and reports the error. */
    const struct step_failure *preparation;
    struct error ignored;
    (void)!sides_prepare(sides, SIDE_HEAD, &preparation, &ignored);
}

void sides_warm_up(struct sides *sides)
{
    struct error err;
    if (task_start(&sides->warm_up, prepare_head, sides, &err) < 0)
        log_warning("%s", err.message);
}

static int start_box(struct sides *sides, enum side side, bool history, struct box **out,
                     struct error *err)
{
    struct prepared_side *prepared = &sides->prepared[side];
    CLEANUP(box_stop_at) struct box *box = atomic_exchange(&prepared->spare, NULL);
    if (!box && (prepared->frozen ? box_clone(&box, prepared->frozen, err)
                                  : box_start_from(&box, sides->project->sandbox, &prepared->spec,
                                                   BOX_LIGHT, err)) < 0)
        return -1;
    cleanup_step_outcome struct step_outcome again = {0};
    if (prepared->repeats_steps && set_up(sides->project, box, side, &again, err) < 0)
        return -1;
    if (again.failure.step && !prepared->failure.step)
        return error_set(err, 0, "%s passed once and now fails", again.failure.step);
    /* This fails if `setup` replaced .git or filled the disk. The box is still usable then. */
    if (history && checkout_reveal_history(&prepared->checkout, box, err) < 0 && box_is_lost(box))
        return -1;
    *out = TAKE(box);
    return 0;
}

int sides_fresh_box(struct sides *sides, enum side side, bool history, struct box **out,
                    struct error *err)
{
    const struct step_failure *preparation;
    if (sides_prepare(sides, side, &preparation, err) < 0)
        return -1;
    for (int attempt = 0; attempt < START_ATTEMPTS && !cancelled(); attempt++)
        if (start_box(sides, side, history, out, err) == 0)
            return 0;
    return cancel_check(err) < 0 ? -1 : error_wrap(err, "start a VM");
}

int sides_check_box(struct sides *sides, enum side side, struct box **out, struct error *err)
{
    if (sides_fresh_box(sides, side, false, out, err) < 0)
        return -1;
    box_set_learned_access(*out, LEARNED_OPEN);
    return 0;
}

static void stop_warm_up(struct sides *sides)
{
    if (sides->warm_up) {
        task_cancel(sides->warm_up);
        task_join(TAKE(sides->warm_up));
    }
}

void sides_summarize(struct sides *sides, struct environment_summary *out)
{
    stop_warm_up(sides);
    layers_summarize(sides->layers, out);
}

void sides_free(struct sides *sides)
{
    stop_warm_up(sides);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct prepared_side *prepared = &sides->prepared[side];
        struct box *spare = prepared->spare;
        box_stop_at(&spare);
        frozen_box_free_at(&prepared->frozen);
        checkout_free(&prepared->checkout);
        step_failure_free(&prepared->failure);
        pthread_mutex_destroy(&prepared->lock);
    }
    layers_free(sides->layers);
    free(sides);
}
