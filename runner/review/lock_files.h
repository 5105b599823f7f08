/* Lists what the change's lock files change. That list stands in for a lock file's diff. */
#pragma once

#include "runner/git/change.h"
#include "runner/report/report.h"

/* Start from all zeros but `repository`, and end with lock_files_finish. */
struct lock_files {
    const struct repository *repository;
    int64_t spent_ms;
    size_t problems;
    json_t *places; /* of the dependencies in the report, by their description */
};

struct lock_reading {
    bool has_list;
    bool is_routine; /* nothing but versions changed */
};

/* Adds the file's packages to the report, if it is a lock file on both sides. If it
 * `is_generated`, a note says what the list does not account for. */
struct lock_reading lock_files_read(struct lock_files *locks, struct report *report,
                                    const struct changed_file *file, bool is_generated);
/* Finds where the project uses the packages, and sorts them. */
void lock_files_finish(struct lock_files *locks, struct report *report);
void lock_files_free(struct lock_files *locks);

/* A new string of about `max` bytes at most, all of it untrusted: the packages of the lock files
 * among `paths`, or of all if that is NULL. */
NEVER_NULL char *lock_files_describe(const struct report *report, const struct strings *paths,
                                     size_t max);
