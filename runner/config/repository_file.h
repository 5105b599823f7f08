/* A repository's own settings file, in a commit or in a working tree. */
#pragma once

#include "base/buf.h"
#include "runner/config/settings.h"

/* Appends a file, by its path from the repository's root. A missing one is ENOENT. */
typedef int (*settings_file_reader)(const void *context, const char *path, struct buf *out,
                                    struct error *err);

struct settings_file {
    const char *name; /* from the repository's root; NULL if there is no such file */
    struct buf content;
    size_t line; /* of the mistake, after an error */
};

/* Lays the file, if there is one, over `settings`. `out` is filled in after an error too. */
MUST_CHECK int settings_file_apply(struct settings_file *out, struct settings *settings,
                                   settings_file_reader read, const void *context,
                                   struct error *err);
/* The same for the working tree that `folder` lies in, or for `folder` itself if it lies in none.
 */
MUST_CHECK int settings_file_apply_on_disk(struct settings_file *out, struct settings *settings,
                                           const char *folder, struct error *err);
void settings_file_free(struct settings_file *file);
#define cleanup_settings_file CLEANUP(settings_file_free)

/* A new string: the top of the working tree that `folder` lies in, or NULL. */
char *working_tree_root(const char *folder);
