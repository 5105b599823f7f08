#include "runner/workbench/workbench.h"

#include "base/log.h"
#include "base/task.h"
#include "runner/config/script.h"
#include "runner/git/checkout.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define STEP_OUTPUT_MAX (8 * KIB)

enum { TURN_POLL_MS = 5, START_ATTEMPTS = 2 };

struct prepared_side {
    pthread_mutex_t turn; /* held by the thread that prepares */
    atomic_bool ready;    /* from then on only `spare` changes */
    struct checkout checkout;
    struct preparation preparation;
    struct frozen_box *frozen;
    bool repeats_steps;          /* the VMM cannot freeze, so each box is set up anew */
    _Atomic(struct box *) spare; /* started ahead, for the first to ask */
};

struct workbench {
    struct workbench_inputs inputs;
    struct prepared_side sides[SIDE_COUNT];
    struct task *warm_up;
};

struct workbench *workbench_new(const struct workbench_inputs *inputs)
{
    struct workbench *workbench = xcalloc(1, sizeof *workbench);
    workbench->inputs = *inputs;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        pthread_mutex_init(&workbench->sides[side].turn, NULL);
    return workbench;
}

bool workbench_out_of_time(const struct workbench *workbench)
{
    return deadline_passed(workbench->inputs.deadline);
}

int workbench_run(const struct workbench *workbench, struct box *box,
                  const struct shell_script *script, struct shell_result *out, struct error *err)
{
    return shell_run(box, script, workbench->inputs.deadline, out, err);
}

int workbench_run_step(struct workbench *workbench, struct box *box, enum side side,
                       const char *step, const struct shell_script *script,
                       struct shell_result *out, struct error *err)
{
    /* As in a workflow's `run`, a line that fails fails the step. */
    cleanup_free char *text = xasprintf("set -e\n%s", script->text);
    struct shell_script strict = *script;
    strict.text = text;
    int64_t started_ms = clock_ms();
    cleanup_free char *shown = script_display(script->text);
    log_info("%s on the %s: %.100s", step, side_names[side], shown);
    if (workbench_run(workbench, box, &strict, out, err) < 0)
        return error_wrap(err, "%s", step);

    cleanup_json json_t *arguments =
        json_pack("{s:s,s:o}", "side", side_names[side], "command", json_text(shown));
    cleanup_free char *output = shell_description(&out->box, STEP_OUTPUT_MAX);
    ledger_add(workbench->inputs.ledger,
               &(struct ledger_event){LEDGER_RUNNER, step, arguments, shell_exit(&out->box), output,
                                      started_ms, &out->box.network,
                                      shell_passed(&out->box) ? NULL : out->missing.name});
    return 0;
}

static void preparation_free(struct preparation *preparation)
{
    free(preparation->output);
    free(preparation->obstacle);
    *preparation = (struct preparation){0};
}

/* Fills `out` only if the step fails. `script` may be NULL. */
static int run_preparing_step(struct workbench *workbench, struct box *box, enum side side,
                              const char *step, const char *script, struct preparation *out,
                              struct error *err)
{
    cleanup_shell_result struct shell_result result = {0};
    if (!script)
        return 0;
    struct shell_script run = {script, STEP_TIMEOUT_SECONDS, STEP_OUTPUT_MAX, NULL};
    if (workbench_run_step(workbench, box, side, step, &run, &result, err) < 0)
        return -1;
    if (shell_passed(&result.box))
        return 0;
    *out = (struct preparation){step, shell_exit(&result.box),
                                shell_description(&result.box, STEP_OUTPUT_MAX),
                                shell_obstacle(&result)};
    log_warning("%s failed on the %s", step, side_names[side]);
    return 0;
}

static int run_steps(struct workbench *workbench, struct box *box, enum side side,
                     struct preparation *out, struct error *err)
{
    const struct settings *settings = workbench->inputs.settings;
    preparation_free(out);
    if (run_preparing_step(workbench, box, side, "setup", settings->setup, out, err) < 0)
        return -1;
    return out->failed_step
               ? 0
               : run_preparing_step(workbench, box, side, "build", settings->build, out, err);
}

int workbench_rebuild(struct workbench *workbench, struct box *box, char **failure,
                      struct error *err)
{
    CLEANUP(preparation_free) struct preparation built = {0};
    int result = run_preparing_step(workbench, box, SIDE_HEAD, "build",
                                    workbench->inputs.settings->build, &built, err);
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
    if (!inputs->settings->setup && !inputs->settings->build) {
        struct box *spare = NULL;
        int result = box_start_light(&spare, inputs->sandbox, checkout->drive, err);
        prepared->spare = spare;
        return result;
    }
    CLEANUP(box_stop_at) struct box *box = NULL;
    for (int attempt = 0; attempt < LOST_VM_ATTEMPTS && (!box || box_is_lost(box)); attempt++) {
        if (box)
            box_stop(TAKE(box));
        if (box_start(&box, inputs->sandbox, checkout->drive, err) < 0 ||
            run_steps(workbench, box, side, &prepared->preparation, err) < 0)
            return -1;
    }
    /* If a step took the VM down, boxes start from the bare checkout. */
    if (box_is_lost(box) || box_freeze(&prepared->frozen, TAKE(box), err) == 0)
        return 0;
    prepared->repeats_steps = err->code == ENOTSUP;
    return prepared->repeats_steps ? 0 : -1;
}

int workbench_prepare(struct workbench *workbench, enum side side, const struct preparation **out,
                      struct error *err)
{
    struct prepared_side *prepared = &workbench->sides[side];
    /* Polling keeps the wait open to cancellation. The holder's own deadlines bound it. */
    while (pthread_mutex_trylock(&prepared->turn) != 0)
        if (sleep_ms(TURN_POLL_MS, err) < 0)
            return -1;
    if (!prepared->ready)
        prepared->ready = prepare(workbench, side, err) == 0;
    bool ready = prepared->ready;
    pthread_mutex_unlock(&prepared->turn);
    *out = &prepared->preparation;
    return ready ? 0 : error_wrap(err, "prepare the %s", side_names[side]);
}

const struct preparation *workbench_preparation(const struct workbench *workbench, enum side side)
{
    return workbench->sides[side].ready ? &workbench->sides[side].preparation : NULL;
}

static void prepare_head(void *workbench)
{
    /* A failure is met again, and reported, by whoever needs the head. */
    const struct preparation *preparation;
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
                                  : box_start_light(&box, workbench->inputs.sandbox,
                                                    prepared->checkout.drive, err)) < 0)
        return -1;
    if (prepared->repeats_steps) {
        CLEANUP(preparation_free) struct preparation again = {0};
        if (run_steps(workbench, box, side, &again, err) < 0)
            return -1;
        if (again.failed_step && !prepared->preparation.failed_step)
            return error_set(err, 0, "%s passed once and now fails", again.failed_step);
    }
    /* A setup may have replaced .git or filled the disk; that costs only the history. */
    if (history && checkout_reveal_history(&prepared->checkout, box, err) < 0 && box_is_lost(box))
        return -1;
    *out = TAKE(box);
    return 0;
}

int workbench_fresh_box(struct workbench *workbench, enum side side, bool history, struct box **out,
                        struct error *err)
{
    const struct preparation *preparation;
    if (workbench_prepare(workbench, side, &preparation, err) < 0)
        return -1;
    for (int attempt = 0; attempt < START_ATTEMPTS && !cancelled(); attempt++)
        if (start_box(workbench, side, history, out, err) == 0)
            return 0;
    return cancel_check(err) < 0 ? -1 : error_wrap(err, "start a VM");
}

void workbench_free(struct workbench *workbench)
{
    if (workbench->warm_up) {
        task_cancel(workbench->warm_up);
        task_join(workbench->warm_up);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct prepared_side *prepared = &workbench->sides[side];
        struct box *spare = prepared->spare;
        box_stop_at(&spare);
        frozen_box_free_at(&prepared->frozen);
        checkout_free(&prepared->checkout);
        preparation_free(&prepared->preparation);
        pthread_mutex_destroy(&prepared->turn);
    }
    free(workbench);
}
