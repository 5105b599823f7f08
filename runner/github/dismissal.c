#include "runner/github/dismissal.h"

#include "base/text.h"
#include "runner/report/policy.h"
#include "runner/report/wording.h"

/* Stored state holds the caveat as text, so it is recognised by these words. */
#define CAVEAT_START "The author dismissed "

bool dismissal_is_authors(const struct pull *pull, const struct finding *finding)
{
    struct finding undone = *finding;
    undone.standing = STANDING_POSTED;
    return finding->standing == STANDING_DISMISSED &&
           pull_has_author(pull, finding->dismissed_by) && finding_is_open(&undone);
}

void dismissal_update_caveat(struct report *report, const struct pull *pull)
{
    cleanup_strings struct strings caveats = report->caveats;
    report->caveats = (struct strings){0};
    list_each (caveat, &caveats)
        if (!text_starts_with(*caveat, CAVEAT_START))
            strings_add(&report->caveats, *caveat);

    enum severity least = SMALLER(policy_of_report(report).fail_on, SEVERITY_HIGH);
    cleanup_strings struct strings ids = {0};
    strings_free(&report->dismissed_by_author);
    list_each (finding, &report->findings) {
        if (!dismissal_is_authors(pull, finding))
            continue;
        strings_add(&report->dismissed_by_author, finding->id);
        if (finding->severity >= least)
            strings_add(&ids, finding->id);
    }
    list_sort(&ids, text_compare_at);
    cleanup_free char *names = wording_names(&ids);
    if (ids.count)
        report_caveat(report,
                      CAVEAT_START "the finding%s %s. Another maintainer can agree by commenting "
                                   "`/glovebox dismiss %s`.",
                      text_plural(ids.count), names, ids.count == 1 ? ids.items[0] : "ID");
}
