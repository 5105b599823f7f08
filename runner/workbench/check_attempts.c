#include "runner/workbench/check_attempts.h"

#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/config/script.h"
#include "runner/project/stored_runs.h"
#include "runner/project/tool_caches.h"
#include "runner/workbench/junit_files.h"
#include "runner/workbench/measure.h"
#include "runner/workbench/stored_attempts.h"

#include <math.h>
#include <string.h>

#define CHECK_OUTPUT_MAX (8 * KIB)

static int read_tests(struct test_results *out, const struct check_setting *check, struct box *box,
                      const struct box_result *result, struct error *err)
{
    results_from_output(out, result->output, strlen(result->output));
    cleanup_results struct test_results junit = {0};
    if (junit_files_read(&junit, box, check, err) < 0)
        return -1;
    results_prefer_junit(out, &junit);
    if (shell_passed(result))
        results_join_retries(out);
    results_note_script(out, check->run);
    out->found_none |= check->results.count > 0 && out->formats.count == 0;
    return 0;
}

/* Where and how a check runs once. */
struct place {
    struct box *box;
    enum side side;
    const char *step;    /* for the ledger */
    const char *prelude; /* see struct shell_script */
};

static int run_at(struct check_attempt *out, struct sides *sides, const struct check_setting *check,
                  struct place place, struct error *err)
{
    struct box *box = place.box;
    int64_t seconds = (int64_t)ceil(check->timeout_minutes * 60);
    struct shell_script script = {check->run, seconds, RESULTS_INPUT_MAX, .dir = check->dir,
                                  .prelude = place.prelude};
    cleanup_shell_result struct shell_result result = {0};
    attempt_free(out);
    junit_files_mark_start(box, check);
    int64_t started_ms = clock_ms();
    if (sides_run_check(sides, box, place.side, place.step, &script, &result, err) < 0 ||
        read_tests(&out->tests, check, box, &result.box, err) < 0)
        return -1;
    out->seconds = (double)(clock_ms() - started_ms) / SECOND_MS;
    out->exit = shell_exit(&result.box);
    out->output = shell_description(&result.box, CHECK_OUTPUT_MAX);
    out->ending = ATTEMPT_ABORTED;
    if (box_is_lost(box)) {
        out->is_host_fault = box_host_fault(box) != NULL;
        out->obstacle = xstrdup(text_or(
            box_host_fault(box), "the VM crashed or stopped answering; raise sandbox.memory_mib"));
    } else if (result.box.ending == BOX_TIMED_OUT && sides_out_of_time(sides)) {
        out->obstacle = xstrdup("the review's time ran out; raise budget.minutes");
    } else {
        out->ending = result.box.ending == BOX_EXITED ? ATTEMPT_EXITED : ATTEMPT_TIMED_OUT;
        out->obstacle = shell_obstacle(&result);
    }
    list_each (record, &result.box.network)
        network_log_add(&out->network, record);
    out->wants_learned_host = network_log_has(&result.box.network, REASON_LEARNED);
    out->wants_new_url = network_log_has(&result.box.network, REASON_UNRECORDED);
    if ((out->exit != 0 || !out->tests.names_passes) &&
        results_count(&out->tests, TEST_FAILED) == 0)
        out->whole_output = TAKE(result.box.output);
    return 0;
}

int check_attempt_in(struct check_attempt *out, struct sides *sides, struct box *box,
                     const struct check_setting *check, enum side side, const char *step,
                     struct error *err)
{
    return run_at(out, sides, check, (struct place){box, side, step, NULL}, err);
}

static struct digest measure_key(const struct measuring *measuring)
{
    struct hasher *hasher = hasher_new();
    step_hash_set(hasher, &measuring->paths);
    step_hash_set(hasher, &measuring->check->coverage);
    return hasher_finish(hasher);
}

static void store_measure(const struct measure *measure, const struct run_inputs *inputs,
                          const struct measuring *measuring)
{
    cleanup_json json_t *json = record_to_json(&measure_type, measure);
    stored_extra_add(inputs, measure_key(measuring), json);
}

static bool is_worth_storing(const struct check_attempt *attempt)
{
    return attempt_passed(attempt) && !attempt_doubt(attempt) && !attempt->wants_new_url &&
           !network_log_has_outage(&attempt->network);
}

/* Reads from the box what the run left there, and stores what later runs can use. */
static void record_run(struct check_attempt *run, struct sides *sides, struct box *box,
                       const struct run_inputs *inputs, const struct measuring *measuring)
{
    enum side side = inputs->side;
    asked_hosts_add(sides_asked_hosts(sides), side, &run->network, run->ending == ATTEMPT_EXITED);
    if (is_worth_storing(run) && sides_is_sound(sides, side)) {
        cleanup_json json_t *json = attempt_to_json(run);
        /* With those of the side's steps, which a run that reuses this result does not repeat. */
        json_object_set_new(json, "asked", asked_hosts_to_json(sides_asked_hosts(sides), side));
        stored_run_add(inputs, json, sides_opened_prose(sides, box, side));
    }
    if (measuring && attempt_is_fully_known(run) && !attempt_doubt(run)) {
        measuring_finish(&run->measure, measuring, box);
        if (attempt_passed(run) && !cancelled())
            store_measure(&run->measure, inputs, measuring);
    }
}

/* With `inputs`, what later runs can use of this one is kept. `measuring` may be NULL too. */
static int run_in_fresh_box(struct check_attempt *out, struct sides *sides,
                            const struct check_setting *check, enum side side,
                            const struct run_inputs *inputs, const struct measuring *measuring,
                            struct error *err)
{
    const struct step_failure *blocker;
    if (sides_find_blocker(sides, side, &blocker, err) < 0)
        return -1;
    if (blocker) {
        *out = (struct check_attempt){.obstacle = xasprintf("%s failed", blocker->step)};
        return 0;
    }
    bool fills_caches = inputs && tool_caches_wanted(sides_caches(sides), side, inputs->tree);
    CLEANUP(box_stop_at) struct box *box = NULL;
    for (int tries = 0;
         tries < LOST_VM_ATTEMPTS && (!box || (box_is_lost(box) && !out->is_host_fault)); tries++) {
        if (box)
            box_stop(TAKE(box));
        if (sides_check_box(sides, side, fills_caches ? BOX_TO_SAVE : BOX_LIGHT, &box, err) < 0)
            return -1;
        const char *prelude = measuring ? measuring_start(measuring, box, false) : NULL;
        if (run_at(out, sides, check, (struct place){box, side, "check", prelude}, err) < 0)
            return -1;
        out->was_instrumented = prelude != NULL;
    }
    if (inputs)
        record_run(out, sides, box, inputs, measuring);
    if (fills_caches && out->ending == ATTEMPT_EXITED)
        tool_caches_take(sides_caches(sides), TAKE(box));
    return 0;
}

/* A private change may download only what the default branch's run has. If it failed, or skipped a
 * test, for want of a URL, that run may be under way or too old, so it is made now, and the change
 * tries once more. */
static int run_on_head(struct check_attempt *out, struct sides *sides,
                       const struct run_inputs *inputs, const struct measuring *measuring,
                       struct error *err)
{
    const struct check_setting *check = inputs->check;
    if (run_in_fresh_box(out, sides, check, SIDE_HEAD, inputs, measuring, err) < 0)
        return -1;
    bool is_unharmed = attempt_passed(out) && !results_total(&out->tests, TEST_SKIPPED);
    if (!out->wants_new_url || is_unharmed ||
        project_learned_access(inputs->project, SIDE_BASE) != LEARNED_RECORDING)
        return 0;
    log_info("the check runs again once the default branch's downloads are on record");
    struct base_run *base = sides_base_run(sides, check);
    if (mutex_wait(&base->lock, err) < 0)
        return -1;
    cleanup_attempt struct check_attempt on_base = {0};
    int result =
        base->has_run ? 0 : run_in_fresh_box(&on_base, sides, check, SIDE_BASE, NULL, NULL, err);
    base->has_run = true;
    pthread_mutex_unlock(&base->lock);
    return result < 0 ? -1 : run_in_fresh_box(out, sides, check, SIDE_HEAD, inputs, measuring, err);
}

int check_attempt_run_anew(struct check_attempt *out, struct sides *sides,
                           const struct check_setting *check, enum side side, struct error *err)
{
    return run_in_fresh_box(out, sides, check, side, NULL, NULL, err);
}

static json_t *find_stored(struct sides *sides, const struct run_inputs *inputs)
{
    bool must_run = inputs->project->runs_anew ||
                    tool_caches_wanted(sides_caches(sides), inputs->side, inputs->tree);
    return must_run ? NULL : stored_run_find(inputs);
}

bool check_attempt_is_stored(struct sides *sides, const struct check_setting *check, enum side side)
{
    struct run_inputs inputs = {sides_project(sides), side, NULL, check};
    struct error unknown;
    cleanup_json json_t *json =
        sides_tree(sides, side, &inputs.tree, &unknown) < 0 ? NULL : find_stored(sides, &inputs);
    return json != NULL;
}

static bool take_stored(struct check_attempt *out, struct sides *sides,
                        const struct run_inputs *inputs)
{
    cleanup_json json_t *json = find_stored(sides, inputs);
    if (!attempt_from_json(out, json))
        return false;
    asked_hosts_add_json(sides_asked_hosts(sides), inputs->side, json_object_get(json, "asked"));
    const char *side = side_names[inputs->side];
    cleanup_free char *command = script_display(inputs->check->run);
    cleanup_json json_t *arguments =
        json_pack("{s:s,s:o}", "side", side, "command", json_text(command));
    ledger_add(inputs->project->ledger,
               &(struct ledger_event){LEDGER_RUNNER, LEDGER_STORED_CHECK, arguments, 0, out->output,
                                      clock_ms(), NULL, NULL});
    log_info("%s on the %s: passed before, with the same inputs",
             text_or(inputs->check->name, "check"), side);
    return true;
}

int check_attempt_run(struct check_attempt *out, struct sides *sides,
                      const struct check_setting *check, enum side side, struct error *err)
{
    struct run_inputs inputs = {sides_project(sides), side, NULL, check};
    if (sides_tree(sides, side, &inputs.tree, err) < 0)
        return -1;
    cleanup_measuring struct measuring measuring = {0};
    bool measures = side == SIDE_HEAD && measuring_plan(&measuring, sides, check);
    if (take_stored(out, sides, &inputs)) {
        cleanup_json json_t *json =
            measures ? stored_extra_find(&inputs, measure_key(&measuring)) : NULL;
        if (measures && record_from_json(&measure_type, &out->measure, json, err) < 0)
            out->measure.needs_separate_run = true;
        return 0;
    }
    if (side == SIDE_HEAD)
        return run_on_head(out, sides, &inputs, measures ? &measuring : NULL, err);
    struct base_run *base = sides_base_run(sides, check);
    if (mutex_wait(&base->lock, err) < 0)
        return -1;
    CLEANUP(mutex_release) pthread_mutex_t *held = &base->lock;
    base->has_run = true;
    return run_in_fresh_box(out, sides, check, side, &inputs, NULL, err);
}

int check_attempt_run_plain(struct check_attempt *out, struct sides *sides,
                            const struct check_setting *check, struct error *err)
{
    struct run_inputs inputs = {sides_project(sides), SIDE_HEAD, NULL, check};
    if (sides_tree(sides, SIDE_HEAD, &inputs.tree, err) < 0 ||
        run_on_head(out, sides, &inputs, NULL, err) < 0)
        return -1;
    cleanup_measuring struct measuring measuring = {0};
    if (attempt_passed(out) && measuring_plan(&measuring, sides, check)) {
        out->measure.failure =
            xstrdup("it failed while it was measured and then passed, so it may be flaky");
        store_measure(&out->measure, &inputs, &measuring);
    }
    return 0;
}

void check_measure_separately(struct measure *out, const struct check_attempt *head,
                              struct sides *sides, const struct check_setting *check)
{
    struct run_inputs inputs = {sides_project(sides), SIDE_HEAD, NULL, check};
    cleanup_measuring struct measuring measuring = {0};
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_attempt struct check_attempt run = {0};
    struct error err;
    if (!head->measure.needs_separate_run || !measuring_plan(&measuring, sides, check))
        return;
    /* A failure is stored too, so that an edited title does not wait for it again. */
    out->needs_separate_run = false;
    if (sides_tree(sides, SIDE_HEAD, &inputs.tree, &err) < 0 ||
        sides_check_box(sides, SIDE_HEAD, BOX_LIGHT, &box, &err) < 0 ||
        run_at(&run, sides, check,
               (struct place){box, SIDE_HEAD, "coverage", measuring_start(&measuring, box, true)},
               &err) < 0)
        out->failure = xstrdup(err.message);
    else if (!attempt_is_fully_known(&run) || attempt_test_count(&run) < attempt_test_count(head) ||
             results_total(&run.tests, TEST_FAILED) > results_total(&head->tests, TEST_FAILED))
        out->failure = xstrdup("it does not pass while it is measured");
    else
        measuring_finish(out, &measuring, box);
    if (out->failure && (cancelled() || sides_out_of_time(sides)))
        replace_text(&out->failure, xstrdup("that would have held up the review"));
    if (inputs.tree && !cancel_signal())
        store_measure(out, &inputs, &measuring);
}

bool check_attempt_last_pass(struct check_attempt *out, struct sides *sides,
                             const struct check_setting *check)
{
    cleanup_json json_t *json = stored_run_latest(sides_project(sides), check);
    return attempt_from_json(out, json);
}
