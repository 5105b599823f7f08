/* The client of Git LFS's batch API. */
#pragma once

#include "runner/git/internal.h"
#include "runner/git/lfs.h"

/* GitHub's limit. */
enum { LFS_BATCH_MAX = 100 };

/* Puts each content that has the right size and hash in the repository's `lfs_folder`. It tries
 * them all, and then fails with the reason for the first that it did not get. */
MUST_CHECK int lfs_download(const struct repository *repository, const struct lfs_pointer *pointers,
                            size_t count, struct error *err);
