/* glovebox publish: merges reports and posts them. */
#include "runner/pull/publish.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"

enum { REPORTS_MAX = 256 /* jobs in an Actions matrix */ };

int command_publish(int argc, char **argv)
{
    static const struct usage_text usage = {
        .command = "publish",
        .synopsis =
            "usage: glovebox publish [--pr OWNER/REPO#N] [OPTION]... REPORT...\n\n"
            "Merges the reports of a review's shards, and posts the result to the pull\n"
            "request that --pr or the Actions event names. It needs no model and no VM.\n"
            "With --dry-run it only prints, so it also turns a report into another format."};
    struct publish_request request = {0};
    const char *format = NULL;
    const char *report_path = NULL;
    const struct flag flags[] = {
        {"pr", "OWNER/REPO#N", "where to post; in Actions, N or nothing", .value = &request.pr},
        {"id", "NAME", "tells two workflows' comments apart", .value = &request.id},
        {"config", "FILE", "the operator's settings, for what fails the job",
         .values = &request.config_paths},
        {"dry-run", NULL, "merge and print, without GitHub", .on = &request.dry_run},
        {"format", "NAME", "text, json, markdown, sarif or html (default: text)", .value = &format},
        {"report", "FILE", "also save the merged report, as JSON", .value = &report_path},
    };
    struct output_options output = {0};
    struct error err;
    int code = flags_parse(&usage, flags, COUNT_OF(flags), &request.paths, argc, argv);
    if (code == FLAGS_PROCEED && (!request.paths.count || request.paths.count > REPORTS_MAX))
        code = flags_mistake(&usage, "name 1 to %d reports", REPORTS_MAX);
    if (code == FLAGS_PROCEED && output_choose(&output, format, report_path, &err) < 0)
        code = flags_mistake(&usage, "%s", err.message);
    if (code == FLAGS_PROCEED)
        code = publish_reports(&request, &output);
    strings_free(&request.paths);
    strings_free(&request.config_paths);
    return code;
}
