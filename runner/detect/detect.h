/* What a tree's files say about how to prepare and test it. Nothing is run here, and the rules are
 * data: see ecosystems/ and docs/detection.md. */
#pragma once

#include "base/buf.h"
#include "runner/config/settings.h"

enum { DETECTED_PARTS_MAX = 500, UNREADABLE_FILES_MAX = 10 };

struct detect_tree {
    const struct strings *paths; /* of all files, in any order */
    /* Appends a file's content. A file over the buffer's ceiling is EFBIG, or overflows the
     * buffer. */
    int (*read)(void *context, const char *path, struct buf *out, struct error *err);
    void *context;
};

/* One ecosystem in one folder. Every script is for bash with `set -e`, started in `dir`. */
struct project_part {
    char *dir;       /* from the repository's root; NULL is the root */
    char *ecosystem; /* such as "pnpm" */
    /* For a member of a workspace, the index of the workspace's own part, which comes earlier and
     * has the tools, download, install, env and path. Otherwise NO_VALUE. */
    int64_t workspace;
    struct tool_versions tools;
    /* `download` contacts each host that dependencies come from, and runs no code of the project or
     * of a dependency. In it and in `install`, `run` is NULL if there is nothing to do. */
    struct install_setting download;
    struct install_setting install;
    char *setup; /* or NULL */
    char *build;
    struct strings env; /* NAME=VALUE */
    struct strings
        path; /* folders for the front of PATH; the part's own scripts do not need them */
    LIST_OF(struct check_setting) checks;
    char *one_test;     /* how to run a single test, for the model; or NULL */
    char *languages;    /* the extensions of the source code that its checks can run; NULL is any */
    bool tests_members; /* its checks run those of all its members */

    bool selected;    /* it is to be prepared */
    bool runs_checks; /* and its checks are to run */
};

struct detection {
    LIST_OF(struct project_part) parts; /* a folder comes before those in it */
    char *image;                        /* the OCI reference in devcontainer.json, or NULL */
    /* "PATH: REASON" for each of the first UNREADABLE_FILES_MAX files that could not be used. */
    struct strings unreadable;
};

/* The tree may be hostile: the work is bounded, and a file that cannot be read is skipped and
 * listed in `unreadable`. The parts come selected as by detection_select with no `changed`. */
void detect(struct detection *out, const struct detect_tree *tree);
/* Selects the parts that the changed paths touch, with their workspaces. NULL selects all. */
void detection_select(struct detection *detection, const struct strings *changed);
/* Whether the checks of `part` can vouch for a change to `path`. */
bool detection_covers(const struct detection *detection, const struct project_part *part,
                      const char *path);
/* Adds the folders of the parts that only `head` has, and that no check of `trusted` would test. */
void detection_find_added(struct strings *out, const struct detection *trusted,
                          const struct detection *head);
/* NULL if there is none. */
const struct project_part *detection_find(const struct detection *detection, const char *dir,
                                          const char *ecosystem);
void detection_free(struct detection *detection);
#define cleanup_detection CLEANUP(detection_free)

/* A new line for people, such as "pnpm in web (node 22)". */
NEVER_NULL char *project_part_describe(const struct project_part *part);
/* A new line that names the selected parts, such as "pip (python >=3.10) and Go in cli (go
 * >=1.22)"; NULL if there is none. */
char *detection_describe(const struct detection *detection);
