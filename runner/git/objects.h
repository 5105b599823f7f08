/* Streams git objects into a drive, each once, as loose objects and as checked-out files.
 * Loose objects need no deltas, hashing or index, which are what make a pack slow to build. */
#pragma once

#include "runner/git/internal.h"
#include "runner/git/oid_map.h"
#include "sandbox/sandbox.h"

#define ZLIB_CONST
#include <zlib.h>

#define CHECKOUT_FILE_MAX (512 * MIB)
#define CHECKOUT_BYTES_MAX (16384 * MIB)

struct object_writer {
    const struct repository *repository;
    struct drive *drive;
    const char *folder; /* where objects go from now on */
    size_t bytes_left;  /* passing it is EFBIG */
    struct oid_map written;
    git_index *index; /* borrowed: it gets what is checked out */
    z_stream deflater;
};

void objects_begin(struct object_writer *writer, const struct repository *repository,
                   struct drive *drive, const char *folder);
bool objects_have(const struct object_writer *writer, const git_oid *oid);
MUST_CHECK int objects_add(struct object_writer *writer, const git_oid *oid, git_object_t type,
                           const void *content, size_t length, struct error *err);
/* Adds the commit after all of its tree, so that a commit that is there is whole. */
MUST_CHECK int objects_add_commit(struct object_writer *writer, const git_commit *commit,
                                  struct error *err);
/* Adds a checked tree's objects, and its files below `path`, a top folder of the drive. A submodule
 * is an empty folder. */
MUST_CHECK int objects_check_out(struct object_writer *writer, const git_tree *tree,
                                 const char *path, struct error *err);
void objects_end(struct object_writer *writer);
#define cleanup_object_writer CLEANUP(objects_end)
