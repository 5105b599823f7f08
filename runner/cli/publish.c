/* `glovebox publish`. The reports come from jobs that ran a pull request's code, so they choose
 * nothing: the caller names the target, and they must agree with it. */
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/github/marker.h"
#include "runner/pull/run.h"
#include "runner/report/shards.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { REPORTS_MAX = 256 /* jobs in an Actions matrix */, FINDINGS_MAX = 2000 };

struct publish_request {
    struct strings paths;
    const char *pr;
    const char *id;
    bool dry_run;
};

static int check_findings(const struct report *report, struct error *err)
{
    if (report->findings.count > FINDINGS_MAX)
        return error_set(err, 0, "the reports hold more than %d findings", FINDINGS_MAX);
    list_each (finding, &report->findings) {
        if (!marker_word_is_valid(finding->id))
            return error_set(err, 0, "`%.80s` is not a finding's id", finding->id);
        if (finding_is_posted(finding) && findings_find(&report->findings, finding->id) != finding)
            return error_set(err, 0, "two findings have the id %s", finding->id);
    }
    return 0;
}

static int load_merged(struct report *out, const struct strings *paths, struct error *err)
{
    cleanup_free struct report *reports = xcalloc(paths->count, sizeof *reports);
    int result = 0;
    for (size_t i = 0; i < paths->count && result == 0; i++) {
        result = report_load(&reports[i], paths->items[i], err);
        if (result == 0 && check_findings(&reports[i], err) < 0)
            result = error_wrap(err, "%s", paths->items[i]);
    }
    if (result == 0)
        result = report_merge(out, reports, paths->count, err);
    for (size_t i = 0; i < paths->count; i++)
        report_free(&reports[i]);
    return result < 0 ? -1 : check_findings(out, err);
}

static int check_target(const struct report *report, const struct hosted_run *run,
                        struct error *err)
{
    const struct target *target = &run->target;
    if (!report->repository || strcasecmp(report->repository, target->repository) != 0 ||
        report->pr != target->pr)
        return error_set(err, 0,
                         "the report is for %.200s#%" PRId64 " and not for %s#%" PRId64
                         "; write one with `glovebox review --pr`",
                         text_or(report->repository, "a local repository"), report->pr,
                         target->repository, target->pr);
    if (!text_equal(report->head, target->head_id))
        return error_set(
            err, 0, "the report is for the commit %.40s, but the head is %s; review again",
            text_or(report->head, "of a failed run"), text_or(target->head_id, "unknown"));
    if (report->base && !is_commit_id(report->base))
        return error_set(err, 0, "the report's base is not a commit's id");
    if (!text_equal(text_or(report->id, DEFAULT_WORKFLOW), run->board.workflow))
        return error_set(err, 0, "the report has the id `%.80s` and not `%s`; give the same --id",
                         text_or(report->id, DEFAULT_WORKFLOW), run->board.workflow);
    return 0;
}

static void adopt(struct hosted_run *run, struct report *report)
{
    report_free(&run->report);
    run->report = *report;
    *report = (struct report){0};
}

static int publish(struct hosted_run *run, const struct publish_request *request, struct error *err)
{
    cleanup_report struct report merged = {0};
    if (load_merged(&merged, &request->paths, err) < 0)
        return hosted_refuse(run);
    if (request->dry_run) {
        adopt(run, &merged);
        return 0;
    }
    if (hosted_open(run, request->pr, NULL, request->id, err) < 0)
        return -1;
    const struct target *target = &run->target;
    if (target->skip || !command_wants_review(target->order.kind))
        return hosted_skip(run, "%s", text_or(target->skip, "the comment asks for no review"));
    if (check_target(&merged, run, err) < 0 || hosted_require_token(run, err) < 0)
        return hosted_refuse(run);
    adopt(run, &merged);
    run->annotating = !target->pr;
    return target->pr ? hosted_post(run, err) : 0;
}

int command_publish(int argc, char **argv)
{
    static const struct usage_text usage = {
        .command = "publish",
        .synopsis = "usage: glovebox publish [--pr OWNER/REPO#N] REPORT...\n\n"
                    "Merges the reports of a review's shards, and posts the result to the pull\n"
                    "request that --pr or the Actions event names. It needs no model and no VM."};
    struct publish_request request = {0};
    const char *format = NULL;
    const char *report_path = NULL;
    const struct flag flags[] = {
        {"pr", "OWNER/REPO#N", "where to post; in Actions, N or nothing", .value = &request.pr},
        {"id", "NAME", "tells two workflows' comments apart", .value = &request.id},
        {"dry-run", NULL, "merge and print, without GitHub", .on = &request.dry_run},
        {"format", "FORMAT", "text, json, markdown or sarif", .value = &format},
        {"report", "FILE", "also save the merged report, as JSON", .value = &report_path},
    };
    struct output_options output = {0};
    struct error err;
    int code = flags_parse(&usage, flags, COUNT_OF(flags), &request.paths, argc, argv);
    if (code == FLAGS_PROCEED && (!request.paths.count || request.paths.count > REPORTS_MAX))
        code = flags_mistake(&usage, "name 1 to %d reports", REPORTS_MAX);
    if (code == FLAGS_PROCEED && output_choose(&output, format, report_path, &err) < 0)
        code = flags_mistake(&usage, "%s", err.message);
    if (code == FLAGS_PROCEED) {
        struct hosted_run run = {0};
        report_init(&run.report);
        if (publish(&run, &request, &err) < 0)
            hosted_fail(&run, &err);
        hosted_label(&run);
        code = hosted_finish(&run, &output);
    }
    strings_free(&request.paths);
    return code;
}
