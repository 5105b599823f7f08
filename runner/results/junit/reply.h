/* The protocol of glovebox-junit (runner/common/parser.h). */
#pragma once

#include "runner/results/results.h"

enum junit_message {
    JUNIT_DOCUMENT,
    JUNIT_LAST_DOCUMENT,
    JUNIT_REPLY, /* {"tests": [[NAME, STATUS, STANDS_FOR_OTHERS, OUTPUT]...], "incomplete": TEXT} */
    COVERAGE_REQUEST, /* in the place of a first document; see runner/results/coverage.h */
    COVERAGE_REPORTS,
    COVERAGE_REPLY, /* {"files": {PATH: MARKS}} or {"error": TEXT} */
};

NEVER_NULL char *junit_reply_write(const struct test_results *results);
/* The program may have been subverted, so nothing in the reply is believed to be within limits. */
MUST_CHECK int junit_reply_read(struct test_results *out, const char *bytes, size_t length,
                                struct error *err);
