#include "runner/review/preparation.h"

#include "base/text.h"

/* `preparation` is NULL for a side that was never prepared. */
static struct check_attempt attempt_at(const struct preparation *preparation, const char *step)
{
    if (!preparation)
        return (struct check_attempt){0};
    const char *failed = preparation->failed_step;
    if (!failed || (text_equal(step, "setup") && text_equal(failed, "build")))
        return (struct check_attempt){.ending = ATTEMPT_EXITED};
    if (!text_equal(failed, step))
        return (struct check_attempt){.ending = ATTEMPT_ABORTED, .obstacle = xasprintf("%s failed", failed)};
    return (struct check_attempt){
        .ending = preparation->exit == NO_VALUE ? ATTEMPT_ABORTED : ATTEMPT_EXITED,
        .exit = preparation->exit,
        .output = xstrdup(preparation->output),
        .obstacle = xstrdup(preparation->obstacle)};
}

/* The step is listed among the checks, with its output and whether the change broke it. */
static void add_step(struct report *report, const char *step, const struct preparation *head,
                     const struct preparation *base)
{
    cleanup_attempt struct check_attempt on_head = attempt_at(head, step);
    cleanup_attempt struct check_attempt on_base = attempt_at(base, step);
    struct check_result *result = list_add(&report->checks);
    result->name = xstrdup(step);
    check_judge(result, &on_head, &on_base, &(struct check_attempt){0});
}

int preparation_report(struct review *review, struct error *err)
{
    struct workbench *workbench = review->prover.workbench;
    struct report *report = review->report;
    if (!review->settings.setup && !review->settings.build)
        return 0;
    const struct preparation *head;
    if (workbench_prepare(workbench, SIDE_HEAD, &head, err) < 0)
        return -1;
    const struct preparation *base = workbench_preparation(workbench, SIDE_BASE);
    if (head->failed_step) {
        report->impaired = true;
        report_degrade(report, STATUS_PARTIAL,
                       "%s failed on the head, so nothing could be proved there",
                       head->failed_step);
        /* Whether the change broke the step is the first thing that a maintainer will ask. */
        if (head->exit != NO_VALUE && workbench_prepare(workbench, SIDE_BASE, &base, err) < 0)
            return -1;
        add_step(report, head->failed_step, head, base);
    }
    if (base && text_equal(base->failed_step, "setup")) {
        report->impaired = true;
        report_degrade(report, STATUS_PARTIAL, "setup failed on the base");
    } else if (base && base->failed_step) {
        report_note(report, "The base does not build, so nothing could be compared with it.");
    }
    return 0;
}
