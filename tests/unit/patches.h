/* Real patches for the tests of pure code, from the library that makes the product's. */
#pragma once

#include "base/buf.h"
#include "tests/unit/unit.h"

#include <git2.h>

/* A new string: unified hunks with no file header. */
static inline char *patch_between(const char *before, const char *after)
{
    git_libgit2_init();
    git_patch *patch = NULL;
    git_buf text = {0};
    assert_int_equal(git_patch_from_buffers(&patch, before, strlen(before), "f", after,
                                            strlen(after), "f", NULL),
                     0);
    assert_int_equal(git_patch_to_buf(&text, patch), 0);
    const char *hunks = text.ptr ? strstr(text.ptr, "\n@@") : NULL;
    char *copy = xstrdup(hunks ? hunks + 1 : "");
    git_buf_dispose(&text);
    git_patch_free(patch);
    return copy;
}
