/* glovebox cost: what reports spent on models. */
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/cost/totals.h"
#include "runner/render/output.h"

/* With the limits in spending.c, this keeps every sum within 64 bits. */
enum { RUNS_MAX = 1000000 };

static int add_file(struct spending *spending, const char *path, struct error *err)
{
    cleanup_report struct report report = {0};
    if (report_load(&report, path, err) < 0)
        return -1;
    return spending_add(spending, &report, err) < 0 ? error_wrap(err, "%s", path) : 0;
}

/* Every bad file is named, so that one more try is enough. */
static int add_files(struct spending *spending, const struct strings *paths)
{
    size_t bad = 0;
    list_each (path, paths) {
        struct error err;
        if (cancelled())
            return EXIT_INCOMPLETE;
        if (add_file(spending, *path, &err) < 0) {
            log_error("%s", err.message);
            bad++;
        }
        if (spending->runs.count > RUNS_MAX) {
            log_error("the reports hold more than %d runs; total fewer at a time", RUNS_MAX);
            return EXIT_USAGE;
        }
    }
    if (bad)
        log_error("a total would be wrong, so none is shown; leave out the %zu file%s named above",
                  bad, text_plural(bad));
    return bad ? EXIT_USAGE : EXIT_CLEAN;
}

int command_cost(int argc, char **argv)
{
    static const struct usage_text usage = {
        .command = "cost",
        .synopsis = "usage: glovebox cost [--format NAME] REPORT...\n\n"
                    "Totals what the reports spent on models, by month, repository and model.\n"
                    "A run counts once, however many of the reports hold it."};
    const char *format = NULL;
    const struct flag flags[] = {
        {"format", "NAME", "text or json (default: text)", .value = &format}};
    cleanup_strings struct strings paths = {0};
    int code = flags_parse(&usage, flags, COUNT_OF(flags), &paths, argc, argv);
    if (code != FLAGS_PROCEED)
        return code;
    bool as_json = false;
    if (flags_text_or_json(&usage, format, &as_json) != FLAGS_PROCEED)
        return EXIT_USAGE;
    if (paths.count == 0)
        return flags_mistake(&usage, "name at least one report, from `glovebox review --report`");

    CLEANUP(spending_free) struct spending spending = {0};
    code = add_files(&spending, &paths);
    if (code != EXIT_CLEAN)
        return code;
    cleanup_free char *text = as_json ? totals_json(&spending) : totals_text(&spending);
    return output_print(text) ? EXIT_CLEAN : EXIT_INCOMPLETE;
}
