/* A file as the model sees it in a diff: readable text (runner/common/readable.h), with a notebook
 * as its code and long encoded data as a placeholder. Every line keeps its number in the file. */
#pragma once

#include "runner/git/change.h"

struct view {
    struct buf text; /* UTF-8 with no NUL */
    unsigned flags;  /* of enum content_flag */
};

/* `encoding` is the declared one, or empty. */
void view_make(struct view *out, const char *path, const char *bytes, size_t length,
               const char *encoding);
void view_free(struct view *view);
#define cleanup_view CLEANUP(view_free)
