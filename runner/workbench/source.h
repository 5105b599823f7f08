/* What the change's files hold. It is read from git, never from a VM, where it may have been
 * altered. */
#pragma once

#include "runner/finding/finding.h"
#include "runner/git/change.h"

#define SOURCE_TEXT_MAX FILE_TEXT_MAX

/* Both are borrowed. */
struct source {
    const struct repository *repository;
    const struct change *change;
};

/* Appends a file as UTF-8, as it is on that side of the diff. A renamed file can be read by its old
 * or its new path. */
MUST_CHECK int source_read(const struct source *source, const char *path, enum side side,
                           struct buf *out, struct error *err);
/* The same, as it is on the side that runs. */
MUST_CHECK int source_read_tested(const struct source *source, const char *path, enum side side,
                                  struct buf *out, struct error *err);
/* Lends the path on the diff's head of a file that the target has renamed, or else `path`. */
const char *source_diff_path(const struct source *source, const char *path);
/* A new string: the patch from the diff's head to the head that runs, which is empty if the target
 * leaves the file alone. NULL if it cannot be made. */
char *source_incoming_patch(const struct source *source, const char *path);
/* Moves lines of the diff's head to where they are on the head that runs, and lends their path
 * there. NULL if the target has changed them, or they cannot be followed. */
const char *source_to_tested(const struct source *source, const char *path, int64_t *first_line,
                             int64_t *last_line);
/* The number on the diff's head of a line of the head that runs, or 0. `path` is the diff's. */
int64_t source_line_in_diff(const struct source *source, const char *path, int64_t line);
/* Records in the finding which commits its lines and its evidence are from. */
void source_set_commits(const struct source *source, struct finding *finding);
/* How close the finding's lines are to the current change. */
enum proximity source_proximity(const struct source *source, const struct finding *finding);
/* Whether `text`, such as a script, names a file that the change adds. */
bool source_added_file_named_in(const struct source *source, const char *text);
