#include "runner/workbench/check_attempts.h"

#include "base/text.h"
#include "runner/workbench/junit_files.h"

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

int check_attempt_in(struct check_attempt *out, struct sides *sides, struct box *box,
                     const struct check_setting *check, enum side side, const char *step,
                     struct error *err)
{
    int64_t seconds = (int64_t)ceil(check->timeout_minutes * 60);
    struct shell_script script = {check->run, seconds, RESULTS_INPUT_MAX, .dir = check->dir};
    cleanup_shell_result struct shell_result result = {0};
    attempt_free(out);
    junit_files_mark_start(box, check);
    int64_t started_ms = clock_ms();
    if (sides_run_check(sides, box, side, step, &script, &result, err) < 0 ||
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
    out->wants_learned_host = network_log_has(&result.box.network, REASON_LEARNED);
    if (out->exit != 0 && results_count(&out->tests, TEST_FAILED) == 0)
        out->whole_output = TAKE(result.box.output);
    return 0;
}

int check_attempt_run_anew(struct check_attempt *out, struct sides *sides,
                           const struct check_setting *check, enum side side, struct error *err)
{
    const struct step_failure *blocker;
    if (sides_find_blocker(sides, side, &blocker, err) < 0)
        return -1;
    if (blocker) {
        *out = (struct check_attempt){.obstacle = xasprintf("%s failed", blocker->step)};
        return 0;
    }
    bool lost = true;
    for (int tries = 0; lost && tries < LOST_VM_ATTEMPTS; tries++) {
        CLEANUP(box_stop_at) struct box *box = NULL;
        if (sides_check_box(sides, side, &box, err) < 0 ||
            check_attempt_in(out, sides, box, check, side, "check", err) < 0)
            return -1;
        lost = box_is_lost(box) && !out->is_host_fault;
    }
    return 0;
}

int check_attempt_run(struct check_attempt *out, struct sides *sides,
                      const struct check_setting *check, enum side side, struct error *err)
{
    return check_attempt_run_anew(out, sides, check, side, err);
}
