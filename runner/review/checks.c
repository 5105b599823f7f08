#include "runner/review/checks.h"

#include "base/text.h"
#include "runner/config/glob.h"

#define CHECK_OUTPUT_MAX (8 * KIB)

enum { EXIT_TIMED_OUT = 124 };

static bool concerns(const struct check_setting *check, const struct change *change)
{
    list_each (file, change)
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (file->version[side].path &&
                glob_list_matches(&check->paths, file->version[side].path))
                return true;
    return check->paths.count == 0;
}

/* Each gets a fresh VM, so that no check depends on what another left. */
static int run_check(struct workbench *workbench, const struct check_setting *check, enum side side,
                     int64_t *exit, char **output, struct error *err)
{
    const struct preparation *preparation;
    if (workbench_prepare(workbench, side, &preparation, err) < 0)
        return -1;
    if (preparation->failed_step) {
        *output = xasprintf("[Not run, because %s failed.]", preparation->failed_step);
        return 0;
    }
    CLEANUP(box_stop_at) struct box *box = NULL;
    cleanup_box_result struct box_result result = {0};
    if (workbench_fresh_box(workbench, side, false, &box, err) < 0 ||
        workbench_run_step(workbench, box, side, "check", check->run, &result, err) < 0)
        return -1;
    /* Our own clock running out says nothing about the change. */
    bool out_of_time = deadline_passed(workbench_parts(workbench)->deadline);
    *exit = result.ending == BOX_TIMED_OUT && !out_of_time ? EXIT_TIMED_OUT : shell_exit(&result);
    *output = shell_description(&result, CHECK_OUTPUT_MAX);
    return 0;
}

int checks_run(struct workbench *workbench, const struct change *change, struct report *report,
               struct error *err)
{
    list_each (check, &workbench_parts(workbench)->settings->checks) {
        if (!concerns(check, change))
            continue;
        struct check_result *result = list_add(&report->checks);
        *result = (struct check_result){xstrdup(text_or(check->name, check->run)), NO_VALUE,
                                        NO_VALUE, NULL};
        cleanup_free char *base_output = NULL;
        if (run_check(workbench, check, SIDE_HEAD, &result->head_exit, &result->output, err) < 0 ||
            (result->head_exit > 0 &&
             run_check(workbench, check, SIDE_BASE, &result->base_exit, &base_output, err) < 0))
            return -1;
        if (result->head_exit == NO_VALUE)
            report_degrade(report, STATUS_PARTIAL, "a check could not run");
    }
    return 0;
}

static int64_t step_exit(const struct preparation *preparation, const char *step)
{
    if (!preparation)
        return NO_VALUE;
    if (text_equal(preparation->failed_step, step))
        return preparation->exit;
    return text_equal(preparation->failed_step, "setup") ? NO_VALUE : 0;
}

int checks_report_preparation(struct workbench *workbench, struct report *report, struct error *err)
{
    const struct settings *settings = workbench_parts(workbench)->settings;
    if (!settings->setup && !settings->build)
        return 0;
    const struct preparation *head;
    if (workbench_prepare(workbench, SIDE_HEAD, &head, err) < 0)
        return -1;
    const struct preparation *base = workbench_preparation(workbench, SIDE_BASE);
    if (head->failed_step) {
        report_degrade(report, STATUS_PARTIAL,
                       "%s failed on the head, so nothing could be proved there",
                       head->failed_step);
        /* Whether the change broke the step is the first thing that a maintainer will ask. */
        if (head->exit != NO_VALUE && workbench_prepare(workbench, SIDE_BASE, &base, err) < 0)
            return -1;
        *list_add(&report->checks) =
            (struct check_result){xstrdup(head->failed_step), head->exit,
                                  step_exit(base, head->failed_step), xstrdup(head->output)};
    }
    if (base && text_equal(base->failed_step, "setup"))
        report_degrade(report, STATUS_PARTIAL, "setup failed on the base");
    else if (base && base->failed_step)
        report_note(report, "The base does not build, so nothing could be compared with it.");
    return 0;
}
