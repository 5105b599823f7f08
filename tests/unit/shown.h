/* Changed files as a briefing handles them, made without git's objects or ctags. */
#pragma once

#include "runner/review/context/excerpt.h"
#include "tests/unit/patches.h"

#include <stdlib.h>

static inline void add_tag(struct parsed_file *file, const char *name, const char *kind, int line,
                           int end)
{
    cleanup_json json_t *tag = json_pack("{ss ss si si sb}", "name", name, "kind", kind, "line",
                                         line, "end", end, "file", *name == '_');
    parsed_file_add_tag(file, tag);
}

/* Reads `class`, `def` and a leading capital as ctags would in Python. A name that starts with an
 * underscore is private. */
static inline void parse_python(struct parsed_file *out, const char *path, const char *text)
{
    *out = (struct parsed_file){.path = path, .text = xstrdup(text)};
    text_each_line (line, text) {
        const char *code = line.start + strspn(line.start, " ");
        const char *kind = text_starts_with(code, "def ")     ? "function"
                           : text_starts_with(code, "class ") ? "class"
                                                              : NULL;
        const char *start = kind ? strchr(code, ' ') + 1 : code;
        cleanup_free char *name = xstrndup(start, strcspn(start, " (:\n"));
        if (kind || (*line.start >= 'A' && *line.start <= 'Z'))
            add_tag(out, name, text_or(kind, "variable"), (int)line.number, 0);
    }
    parsed_file_complete(out);
}

/* The rows borrow from `file`, whose `patch` the caller frees. */
static inline struct rows rows_between(struct changed_file *file, const char *before,
                                       const char *after)
{
    file->patch = patch_between(before, after);
    file->patch_length = strlen(file->patch);
    return rows_of(file, &(struct piece){.length = file->patch_length});
}
