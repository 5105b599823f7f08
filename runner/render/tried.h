/* What ran in the VMs, as Markdown: one line that counts it, and a list of the commands. */
#pragma once

#include "runner/report/report.h"

/* A new string of at most `max` bytes, which must be 300 or more. It is empty if neither a model
 * nor a VM ran. `with_output` adds what each command printed, and folds the list. */
NEVER_NULL char *render_tried(const struct report *report, bool with_output, size_t max);
