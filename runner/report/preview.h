/* The plan that --preview puts in a report, as plain text for every format that shows it. */
#pragma once

#include "runner/report/report.h"

/* A new string, with the paths escaped for a terminal. */
NEVER_NULL char *preview_describe(const struct report *report);
