/* The commits of one change, in a private bare repository. No file of theirs reaches the disk.
 * Once it is open, threads may share it. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"
#include "base/workdir.h"
#include "runner/common/side.h"
#include "runner/git/library.h"
#include "runner/git/source.h"

struct repository {
    char *path;
    git_repository *git;
    git_odb *objects;
    git_oid commit[SIDE_COUNT]; /* the head, and the merge base */
    git_tree *tree[SIDE_COUNT]; /* both have passed tree_check */
    git_tree *trusted_tree;
    bool has_submodules;
};

/* Fetches from a URL, or borrows a local repository's objects. A source with no base has the head
 * on both sides. ERROR_USAGE means that the location or a revision names nothing. */
MUST_CHECK int repository_open(struct repository **out, const struct git_source *source,
                               const struct workdir *workdir, struct deadline deadline,
                               struct error *err);
void repository_close(struct repository *repository);
DEFINE_CLEANUP(struct repository, repository_close)

bool location_is_url(const char *location);

/* Appends a blob. One that `out` has no room for is EFBIG, and is not loaded. */
MUST_CHECK int repository_read_blob(const struct repository *repository, const git_oid *oid,
                                    struct buf *out, struct error *err);
/* Appends a file, following links only inside `tree`. ENOENT if no file is there. */
MUST_CHECK int repository_read_file(const struct repository *repository, const git_tree *tree,
                                    const char *path, struct buf *out, struct error *err);
/* Appends the messages of the change's commits, the newest first, as far as they fit. */
void repository_messages(const struct repository *repository, struct buf *out);
