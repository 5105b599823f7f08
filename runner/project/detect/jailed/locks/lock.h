/* One version of a lock file, in the form that all formats share.
 *
 * A lock file is not shown to a model, so the list of its changes must account for all that can
 * alter what runs. A reader therefore drops only the fields that it knows to be harmless. All else
 * becomes a mark, and compare.c objects to any mark that the base lacks. Everything here lives
 * until values_free. */
#pragma once

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/project/detect/jailed/formats.h"
#include "runner/project/detect/jailed/values.h"

#include <string.h>

/* A set is an object whose values mean nothing. */
struct lock {
    json_t *packages; /* by name and then version: a package, which has a set for each mark */
    json_t *uses;     /* by name and then user: the set of versions that the user gets */
    json_t *rest;     /* the set of what belongs to no package, and must stay as it is */
};

enum mark {
    /* Where it comes from, without its name and version, so that a registry's packages share one.
     * "" is the default registry. */
    MARK_SOURCE,
    MARK_HASH,
    MARK_TRAIT,  /* such as "an install script". Some version on the base must have it too */
    MARK_DETAIL, /* it may change only with the version */
    MARK_COUNT,
};

/* Finds or adds a package. `name` and `version` may be NULL. */
NEVER_NULL json_t *lock_package(struct lock *lock, const char *name, const char *version);
/* Does nothing if `text` is NULL. */
void lock_mark(json_t *package, enum mark mark, const char *text);
/* With this, a move between two versions is listed even if both stay in the lock. */
void lock_use(struct lock *lock, const char *user, const char *name, const char *version);
/* Adds to `rest`, unless `text` is NULL. */
void lock_rest(struct lock *lock, const char *text);
/* The same for a line that the reader does not understand, unless it is blank. */
void lock_rest_line(struct lock *lock, const char *line);
/* Adds the members of `entry` that are not `known`, which spaces separate, to the package's traits
 * or, if that is NULL, to the rest. */
void lock_unknown(struct lock *lock, json_t *package, const json_t *entry, const char *known);

/* A string itself, any other value as JSON, and NULL for none. */
const char *lock_print(const json_t *value);
/* The pattern, which must be a literal, if it matches `text`; else NULL. It is compiled once. */
struct pattern *lock_match(const char *text, const char *pattern);
/* A group of that match, or NULL. */
const char *lock_group(const char *text, const char *pattern, size_t group);
MUST_CHECK int lock_parse(json_t **out, enum format format, const char *text, struct error *err);

#define each_line(line, text)                                                                      \
    for (char *line, *line##_rest = (char *)formatted("%s", text);                                 \
         (line = strsep(&line##_rest, "\n"));)

typedef int lock_reader(struct lock *lock, const char *text, struct error *err);
lock_reader read_npm, read_pnpm, read_yarn, read_bun, read_uv, read_poetry, read_requirements,
    read_cargo, read_go_mod, read_go_sum, read_bundler, read_composer, read_nuget, read_gradle,
    read_maven;
