#include "runner/workbench/workbench.h"

#include "base/log.h"
#include "base/progress.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/config/script.h"
#include "runner/git/checkout.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define STEP_OUTPUT_MAX (8 * KIB)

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

struct workbench {
    struct workbench_inputs inputs;
    struct step_context steps;
    struct environment *environment;
    struct prepared_side sides[SIDE_COUNT];
    struct task *warm_up;
};

bool workbench_out_of_time(const struct workbench *workbench)
{
    return deadline_passed(workbench->inputs.deadline);
}

int workbench_run(const struct workbench *workbench, struct box *box,
                  const struct shell_script *script, struct shell_result *out, struct error *err)
{
    return shell_run(box, script, workbench->inputs.deadline, out, err);
}

/* The ledger gets `shown` instead of the script's text. */
static int run_and_record(struct workbench *workbench, struct box *box, const char *place,
                          const char *step, const char *shown, const struct shell_script *script,
                          struct shell_result *out, struct error *err)
{
    /* As in a workflow's `run`, a line that fails fails the step. */
    cleanup_free char *text = xasprintf("set -e\n%s", script->text);
    struct shell_script strict = *script;
    strict.text = text;
    int64_t started_ms = clock_ms();

    if (workbench_run(workbench, box, &strict, out, err) < 0)
        return error_wrap(err, "%s", step);

    cleanup_json json_t *arguments =
        json_pack("{s:s,s:o}", "side", place, "command", json_text(shown));
    cleanup_free char *output = shell_description(&out->box, STEP_OUTPUT_MAX);
    ledger_add(workbench->inputs.ledger,
               &(struct ledger_event){LEDGER_RUNNER, step, arguments, shell_exit(&out->box), output,
                                      started_ms, &out->box.network,
                                      shell_passed(&out->box) ? NULL : out->missing.name});
    return 0;
}

int workbench_run_step(struct workbench *workbench, struct box *box, enum side side,
                       const char *step, const struct shell_script *script,
                       struct shell_result *out, struct error *err)
{
    cleanup_free char *shown = script_display(script->text);
    PROGRESS_SCOPE("%s on the %s: %.100s", step, side_names[side], shown);
    return run_and_record(workbench, box, side_names[side], step, shown, script, out, err);
}

static int run_preparing_step(void *workbench, struct box *box, const struct step *step,
                              struct step_outcome *out, struct error *err)
{
    struct shell_script script = {step->script, STEP_TIMEOUT_SECONDS, STEP_OUTPUT_MAX, step->dir};
    cleanup_shell_result struct shell_result result = {0};
    cleanup_free char *shown = script_display(text_or(step->title, step->script));
    /* A detected script's first 100 bytes seldom say what it does, so they are not shown. */
    PROGRESS_SCOPE("%s on the %s%s%s: %.100s", step->name, step_place(step->tree),
                   step->dir ? ", in " : "", text_or(step->dir, ""),
                   step->detected && !step->title ? "as detected" : shown);
    if (run_and_record(workbench, box, step_place(step->tree), step->name, shown, &script, &result,
                       err) < 0)
        return -1;
    *out = (struct step_outcome){result.box, shell_description(&result.box, STEP_OUTPUT_MAX),
                                 shell_obstacle(&result)};
    result.box = (struct box_result){0};
    return 0;
}

struct workbench *workbench_new(const struct workbench_inputs *inputs)
{
    struct workbench *workbench = xcalloc(1, sizeof *workbench);
    workbench->inputs = *inputs;
    workbench->steps = (struct step_context){inputs->sandbox,  inputs->repository, inputs->settings,
                                             inputs->deadline, run_preparing_step, workbench};
    workbench->environment = environment_new(&workbench->steps, inputs->recipe);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        pthread_mutex_init(&workbench->sides[side].lock, NULL);
    return workbench;
}

static int run_build(struct workbench *workbench, struct box *box, enum side side,
                     struct step_failure *failure, struct error *err)
{
    const struct workbench_inputs *inputs = &workbench->inputs;
    struct step build = {"build", tree_of(side), inputs->settings->build,
                         .detected = inputs->recipe->build_detected};
    return build.script ? step_run(&workbench->steps, box, &build, failure, NULL, err) : 0;
}

static int run_steps(struct workbench *workbench, struct box *box, enum side side,
                     struct step_failure *failure, struct error *err)
{
    const struct workbench_inputs *inputs = &workbench->inputs;
    struct step setup = {"setup", tree_of(side), inputs->settings->setup,
                         .detected = inputs->recipe->setup_detected};
    if (setup.script && step_run(&workbench->steps, box, &setup, failure, NULL, err) < 0)
        return -1;
    return step_failure_stops(failure) ? 0 : run_build(workbench, box, side, failure, err);
}

int workbench_rebuild(struct workbench *workbench, struct box *box, char **failure,
                      struct error *err)
{
    cleanup_step_failure struct step_failure built = {0};
    int result = run_build(workbench, box, SIDE_HEAD, &built, err);
    *failure = TAKE(built.output);
    return result;
}

static int prepare(struct workbench *workbench, enum side side, struct error *err)
{
    const struct workbench_inputs *inputs = &workbench->inputs;
    struct prepared_side *prepared = &workbench->sides[side];
    struct checkout *checkout = &prepared->checkout;
    if (!checkout->drive &&
        (drive_begin(&checkout->drive, inputs->sandbox, err) < 0 ||
         checkout_pack(checkout, inputs->repository, side, CHECKOUT_STAND_IN, err) < 0)) {
        checkout_free(checkout);
        return -1;
    }
    step_failure_free(&prepared->failure);
    if (environment_prepare(workbench->environment, side, &prepared->spec, &prepared->failure,
                            err) < 0)
        return -1;
    prepared->spec.drive = checkout->drive;
    if ((!inputs->settings->setup && !inputs->settings->build) ||
        step_failure_stops(&prepared->failure)) {
        struct box *spare = NULL;
        int result = box_start_from(&spare, inputs->sandbox, &prepared->spec, BOX_LIGHT, err);
        prepared->spare = spare;
        return result;
    }
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_step_failure struct step_failure failure = {0};
    for (int attempt = 0; attempt < LOST_VM_ATTEMPTS && (!box || box_is_lost(box)); attempt++) {
        if (box)
            box_stop(TAKE(box));
        step_failure_free(&failure);
        if (step_start_box(&box, &workbench->steps, &prepared->spec, BOX_TO_SAVE, err) < 0 ||
            run_steps(workbench, box, side, &failure, err) < 0)
            return -1;
    }
    step_failure_keep(&prepared->failure, &failure);
    /* If a step took the VM down, boxes start without `setup` and `build`. */
    if (box_is_lost(box) || box_freeze(&prepared->frozen, TAKE(box), err) == 0)
        return 0;
    prepared->repeats_steps = err->code == ENOTSUP;
    return prepared->repeats_steps ? 0 : -1;
}

int workbench_prepare(struct workbench *workbench, enum side side, const struct step_failure **out,
                      struct error *err)
{
    struct prepared_side *prepared = &workbench->sides[side];
    if (mutex_wait(&prepared->lock, err) < 0)
        return -1;
    if (!prepared->ready)
        prepared->ready = prepare(workbench, side, err) == 0;
    bool ready = prepared->ready;
    pthread_mutex_unlock(&prepared->lock);
    *out = &prepared->failure;
    if (ready)
        return 0;
    error_prepend(err, "prepare the %s", side_names[side]);
    return cache_explain_space(err);
}

int workbench_find_blocker(struct workbench *workbench, enum side side,
                           const struct step_failure **out, struct error *err)
{
    const struct step_failure *own;
    const struct step_failure *other = NULL;
    if (workbench_prepare(workbench, side, &own, err) < 0 ||
        (own->step && own->detected &&
         workbench_prepare(workbench, side == SIDE_HEAD ? SIDE_BASE : SIDE_HEAD, &other, err) < 0))
        return -1;
    *out = !own->step || (other && text_equal(own->step, other->step)) ? NULL : own;
    return 0;
}

const struct step_failure *workbench_preparation(const struct workbench *workbench, enum side side)
{
    return workbench->sides[side].ready ? &workbench->sides[side].failure : NULL;
}

static void prepare_head(void *workbench)
{
    /* An error is ignored here. Whoever needs the head prepares it again, and reports the error. */
    const struct step_failure *preparation;
    struct error ignored;
    (void)!workbench_prepare(workbench, SIDE_HEAD, &preparation, &ignored);
}

void workbench_warm_up(struct workbench *workbench)
{
    struct error err;
    if (task_start(&workbench->warm_up, prepare_head, workbench, &err) < 0)
        log_warning("%s", err.message);
}

static int start_box(struct workbench *workbench, enum side side, bool history, struct box **out,
                     struct error *err)
{
    struct prepared_side *prepared = &workbench->sides[side];
    CLEANUP(box_stop_at) struct box *box = atomic_exchange(&prepared->spare, NULL);
    if (!box && (prepared->frozen ? box_clone(&box, prepared->frozen, err)
                                  : box_start_from(&box, workbench->inputs.sandbox, &prepared->spec,
                                                   BOX_LIGHT, err)) < 0)
        return -1;
    if (prepared->repeats_steps) {
        cleanup_step_failure struct step_failure again = {0};
        box_allow_learned_hosts(box, true);
        if (run_steps(workbench, box, side, &again, err) < 0)
            return -1;
        box_allow_learned_hosts(box, false);
        if (again.step && !prepared->failure.step)
            return error_set(err, 0, "%s passed once and now fails", again.step);
    }
    /* This fails if `setup` replaced .git or filled the disk. The box is still usable then. */
    if (history && checkout_reveal_history(&prepared->checkout, box, err) < 0 && box_is_lost(box))
        return -1;
    *out = TAKE(box);
    return 0;
}

int workbench_fresh_box(struct workbench *workbench, enum side side, bool history, struct box **out,
                        struct error *err)
{
    const struct step_failure *preparation;
    if (workbench_prepare(workbench, side, &preparation, err) < 0)
        return -1;
    for (int attempt = 0; attempt < START_ATTEMPTS && !cancelled(); attempt++)
        if (start_box(workbench, side, history, out, err) == 0)
            return 0;
    return cancel_check(err) < 0 ? -1 : error_wrap(err, "start a VM");
}

int workbench_check_box(struct workbench *workbench, enum side side, struct box **out,
                        struct error *err)
{
    if (workbench_fresh_box(workbench, side, false, out, err) < 0)
        return -1;
    box_allow_learned_hosts(*out, true);
    return 0;
}

static void stop_warm_up(struct workbench *workbench)
{
    if (workbench->warm_up) {
        task_cancel(workbench->warm_up);
        task_join(TAKE(workbench->warm_up));
    }
}

void workbench_summarize(struct workbench *workbench, struct environment_summary *out)
{
    stop_warm_up(workbench);
    environment_summarize(workbench->environment, out);
}

void workbench_free(struct workbench *workbench)
{
    stop_warm_up(workbench);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct prepared_side *prepared = &workbench->sides[side];
        struct box *spare = prepared->spare;
        box_stop_at(&spare);
        frozen_box_free_at(&prepared->frozen);
        checkout_free(&prepared->checkout);
        step_failure_free(&prepared->failure);
        pthread_mutex_destroy(&prepared->lock);
    }
    environment_free(workbench->environment);
    free(workbench);
}
