/* How grave a finding is. Settings use the same words for their thresholds. */
#pragma once

enum severity { SEVERITY_LOW, SEVERITY_MEDIUM, SEVERITY_HIGH, SEVERITY_CRITICAL, SEVERITY_NONE };

/* NULL-terminated, in the order of the enum, without SEVERITY_NONE. */
extern const char *const severity_names[];
