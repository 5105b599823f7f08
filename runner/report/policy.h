/* The settings that decide what a report leads to. A report carries them in its `config`, and this
 * is the only place that reads them from there. */
#pragma once

#include "runner/report/report.h"

struct review_policy {
    enum severity fail_on; /* SEVERITY_NONE never fails */
    bool fail_on_partial;
    bool fail_on_checks;
    int64_t max_comments;
};

/* What a report does not say, or says wrongly, fails nothing but a partial review, and limits no
 * comments. */
struct review_policy policy_of_report(const struct report *report);
/* Makes what fails the report's job at least as strict as `least`. */
void policy_enforce(struct report *report, const struct review_policy *least);
