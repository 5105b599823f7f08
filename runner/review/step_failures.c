#include "runner/review/step_failures.h"

#include "base/text.h"
#include "runner/common/paths.h"
#include "runner/report/commands.h"
#include "runner/report/comparison.h"

static int position_of(const char *step)
{
    return text_index(step_kind_names, step);
}

/* Describes how `step` went on one side as if it were a check. `failure` is NULL for a side that
 * was never prepared. */
static struct check_attempt attempt_at(const struct step_failure *failure, const char *step)
{
    if (!failure)
        return (struct check_attempt){0};
    if (!failure->step || position_of(failure->step) > position_of(step))
        return (struct check_attempt){.ending = ATTEMPT_EXITED};
    if (!text_equal(failure->step, step))
        return (struct check_attempt){.ending = ATTEMPT_ABORTED,
                                      .obstacle = xasprintf("%s failed", failure->step)};
    return (struct check_attempt){.ending =
                                      failure->exit == NO_VALUE ? ATTEMPT_ABORTED : ATTEMPT_EXITED,
                                  .exit = failure->exit,
                                  .output = xstrdup(failure->output),
                                  .obstacle = xstrdup(failure->obstacle)};
}

/* The step is listed among the checks, with its output and whether the change broke it. */
static void add_step(struct report *report, const struct step_failure *head,
                     const struct step_failure *base)
{
    CLEANUP(check_runs_free)
    struct check_runs runs = {.head = attempt_at(head, head->step),
                              .base = attempt_at(base, head->step)};
    struct check_result *result = list_add(&report->checks);
    result->name = xstrdup(head->step);
    check_classify(result, &runs, NULL);
    /* The steps that fetch tools and learn hosts are ours. Any other that works on the base is the
     * change's to mend, so advice on our settings would mislead. */
    bool is_ours = position_of(head->step) < STEP_INSTALL;
    if (head->detected && (result->result != CHECK_BROKEN || is_ours))
        check_set_result(result, CHECK_INCONCLUSIVE, "%s", head->remedy);
    else if (head->detected)
        check_drop_advice(result);
    else if (!head->obstacle || !result->reason)
        check_set_result(result, result->result, "%s; %s", text_or(result->reason, "it failed"),
                         head->remedy);
}

/* Whether anything but the comparison of passing checks needed the base. That comparison has its
 * own caveat. */
static bool needed_base(const struct report *report, const struct ledger *ledger)
{
    list_each (check, &report->checks)
        if (check->result != CHECK_PASSED)
            return true;
    list_each (finding, &report->findings)
        list_each (run, &finding->runs)
            if (run->side == SIDE_BASE)
                return true;
    list_each (entry, &ledger->entries)
        if (!text_equal(entry->conversation, LEDGER_RUNNER) && ledger_place(entry) != ON_HEAD)
            return true;
    return false;
}

static void report_failure(struct report *report, const struct step_failure *failure,
                           enum side side)
{
    report->impaired = true;
    if (!failure->detected)
        report_degrade(report, STATUS_PARTIAL, "%s failed on the %s%s", failure->step,
                       side_names[side],
                       side == SIDE_HEAD ? ", so nothing could be proved there" : "");
    /* A failure on the head needs no caveat here, as add_step lists it among the checks. */
    else if (side == SIDE_BASE)
        report_caveat(report, "The detected step `%s` failed on the base: %s.", failure->step,
                      failure->remedy);
}

/* A check passes only where the steps worked, also if its result is a stored one. */
static bool head_is_worth_preparing(const struct report *report, const struct project *project)
{
    list_each (check, &report->checks)
        if (check->result == CHECK_PASSED)
            return false;
    list_each (file, &project->change)
        if (!path_is_prose(file->path))
            return !sides_steps_worked_before(project->sides, SIDE_HEAD);
    return false;
}

int step_failures_report(struct report *report, const struct project *project, struct error *err)
{
    struct sides *sides = project->sides;
    if (project->plan.steps.count == 0 ||
        (!sides_failure(sides, SIDE_HEAD) && !head_is_worth_preparing(report, project)))
        return 0;
    const struct step_failure *head;
    if (sides_prepare(sides, SIDE_HEAD, &head, err) < 0)
        return -1;
    const struct step_failure *base = sides_failure(sides, SIDE_BASE);
    if (head->step) {
        report_failure(report, head, SIDE_HEAD);
        /* Whether the change broke the step is the first thing that a maintainer will ask. */
        if (head->exit != NO_VALUE && sides_prepare(sides, SIDE_BASE, &base, err) < 0)
            return -1;
        add_step(report, head, base);
    }
    if (!base || !base->step || (base->detected && text_equal(base->step, head->step)))
        return 0;
    if (text_equal(base->step, "build"))
        report_note(report, "The base does not build, so nothing could be compared with it.");
    else if (!needed_base(report, project->ledger))
        report_note(report,
                    "The step `%s` fails on the base, so nothing could be compared with it.",
                    base->step);
    else
        report_failure(report, base, SIDE_BASE);
    return 0;
}
