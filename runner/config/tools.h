/* Toolchains by name and version, as the `tools` setting and detection give them. */
#pragma once

#include "base/error.h"

#define TOOL_ANY_VERSION "*"

struct tool_version {
    char *name;    /* such as node */
    char *version; /* a conda constraint: "22", ">=3.10,<3.14", "20|22" or "*" */
};

struct tool_versions {
    struct tool_version *items;
    size_t count;
};

/* What passes these holds no space, quote, slash, colon or `$`, and does not start with `-`. A
 * version can hold `<`, `>`, `|` and `*`, so a shell needs it in quotes. */
MUST_CHECK int tool_name_check(const char *name, struct error *err);
MUST_CHECK int tool_version_check(const char *version, struct error *err);

/* NULL if the tool is not listed. */
const char *tool_versions_get(const struct tool_versions *tools, const char *name);
/* Adds the tool, or replaces its version. */
void tool_versions_set(struct tool_versions *tools, const char *name, const char *version);
void tool_versions_free(struct tool_versions *tools);
