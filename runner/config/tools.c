#include "runner/config/tools.h"

#include "runner/common/pattern.h"

#include <stdlib.h>
#include <string.h>

#define BOUND "(?:[<>=!~]=|[<>])?\\d[a-z\\d._*]*"

enum { TOOL_TEXT_MAX = 64 };

int tool_name_check(const char *name, struct error *err)
{
    if (strlen(name) > TOOL_TEXT_MAX || !pattern_occurs("^[a-z\\d][a-z\\d_-]*\\z", name))
        return error_set(err, 0, "a tool's name has up to %d small letters, digits, - and _",
                         TOOL_TEXT_MAX);
    return 0;
}

int tool_version_check(const char *version, struct error *err)
{
    if (strcmp(version, TOOL_ANY_VERSION) != 0 &&
        (strlen(version) > TOOL_TEXT_MAX ||
         !pattern_occurs("^" BOUND "(?:[,|]" BOUND ")*\\z", version)))
        return error_set(
            err, 0,
            "expected a version such as \"22\", \"3.13.1\", \">=3.10,<3.14\" or \"*\", "
            "with no spaces");
    return 0;
}

static struct tool_version *find_tool(const struct tool_versions *tools, const char *name)
{
    list_each (tool, tools)
        if (strcmp(tool->name, name) == 0)
            return tool;
    return NULL;
}

const char *tool_versions_get(const struct tool_versions *tools, const char *name)
{
    const struct tool_version *tool = find_tool(tools, name);
    return tool ? tool->version : NULL;
}

void tool_versions_set(struct tool_versions *tools, const char *name, const char *version)
{
    struct tool_version *tool = find_tool(tools, name);
    if (!tool) {
        tool = list_add(tools);
        tool->name = xstrdup(name);
    }
    replace_text(&tool->version, xstrdup(version));
}

void tool_versions_free(struct tool_versions *tools)
{
    list_each (tool, tools) {
        free(tool->name);
        free(tool->version);
    }
    free(tools->items);
    *tools = (struct tool_versions){0};
}
