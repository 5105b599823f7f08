/* What a change does to a lock file. Only the jailed glovebox-detect parses one. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"
#include "runner/common/side.h"
#include "runner/report/dependency.h"

#define LOCK_FILE_MAX (32 * MIB)

enum lock_format {
    LOCK_NONE,
    LOCK_NPM,
    LOCK_PNPM,
    LOCK_YARN,
    LOCK_BUN,
    LOCK_UV,
    LOCK_POETRY,
    LOCK_REQUIREMENTS,
    LOCK_CARGO,
    LOCK_GO_MOD,
    LOCK_GO_SUM,
    LOCK_BUNDLER,
    LOCK_COMPOSER,
    LOCK_NUGET,
    LOCK_GRADLE,
    LOCK_MAVEN,
    LOCK_FORMAT_COUNT,
};

struct lock_change {
    struct dependencies dependencies; /* without `files` and `used_in` */
    char *problem;                    /* what the list does not account for, or NULL */
};

extern const struct record_type lock_change_type;

/* Judges by the file's name. */
enum lock_format lock_format_of(const char *path);
/* The extension of the source code whose tests can vouch for a lock file, or NULL. */
const char *lock_language(const char *path);
/* A lock that cannot be parsed is a `problem`, and no error. */
MUST_CHECK int lock_compare(struct lock_change *out, enum lock_format format,
                            const struct buf contents[SIDE_COUNT], struct deadline deadline,
                            struct error *err);
void lock_change_free(struct lock_change *change);
