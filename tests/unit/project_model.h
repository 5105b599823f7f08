/* A made-up pull request for test_histories.c, which knows the truth about every fault in it.
 *
 * Its files are lists of three-line functions. A function's last line comes from a small set, so
 * most lines at fault have an identical twin somewhere. */
#pragma once

#include "base/text.h"
#include "runner/common/severity.h"
#include "tests/unit/patches.h"

enum { FILE_COUNT = 3, FUNCTIONS_MAX = 40 };

struct function {
    int name;
    int file;
    bool on_base; /* otherwise the pull request adds it */
    int expression;
    bool is_spaced;
    int variable;
    /* Its fault, which is in the last line. */
    bool is_faulty;
    bool has_script;
    enum severity severity;
};

struct project {
    struct function functions[FUNCTIONS_MAX]; /* in the order in which the files have them */
    size_t count;
    int file_names[FILE_COUNT];
};

static inline char *path_of(const struct project *project, int file)
{
    return xasprintf("src/file%d.py", project->file_names[file]);
}

static inline char *last_line_of(const struct function *function)
{
    const char *gap = function->is_spaced ? " " : "";
    return xasprintf("    return v%d%s/%s%d", function->variable, gap, gap, function->expression);
}

static inline char *text_of(const struct project *project, int file, bool on_base)
{
    struct buf text = {.max = MIB};
    for (const struct function *at = project->functions; at < project->functions + project->count;
         at++) {
        cleanup_free char *last = last_line_of(at);
        if (at->file == file && (at->on_base || !on_base))
            buf_printf(&text, "def function%d():\n    step%d()\n%s\n", at->name, at->name, last);
    }
    return buf_take(&text);
}

/* The number of the function's last line on the head. */
static inline int64_t line_of(const struct project *project, const struct function *function)
{
    int64_t line = 0;
    for (const struct function *at = project->functions; at <= function; at++)
        line += at->file == function->file ? 3 : 0;
    return line;
}

static inline char *patch_of(const struct project *project, int file)
{
    cleanup_free char *base = text_of(project, file, true);
    cleanup_free char *head = text_of(project, file, false);
    return patch_between(base, head);
}

static inline struct function *function_named(const struct project *project, int name)
{
    for (size_t i = 0; i < project->count; i++)
        if (project->functions[i].name == name)
            return (struct function *)&project->functions[i];
    return NULL;
}

static inline void insert_function(struct project *project, size_t at, struct function function)
{
    memmove(project->functions + at + 1, project->functions + at,
            (project->count++ - at) * sizeof function);
    project->functions[at] = function;
}

static inline struct function remove_function(struct project *project, struct function *function)
{
    struct function removed = *function;
    project->count--;
    memmove(function, function + 1,
            (size_t)(project->functions + project->count - function) * sizeof removed);
    return removed;
}
