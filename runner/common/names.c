#include "runner/common/merge_state.h"
#include "runner/common/severity.h"
#include "runner/common/side.h"

#include <stddef.h>

const char *const merge_state_names[] = {"not_needed", "tested", "conflict", NULL};
const char *const side_names[] = {"head", "base", NULL};
const char *const severity_names[] = {"low", "medium", "high", "critical", NULL};
