/* What a tree's files say about how to prepare and test it. Nothing of the project runs here, and
 * only the jailed glovebox-detect parses its files. README.md has the rules. */
#pragma once

#include "base/buf.h"
#include "runner/config/settings.h"

enum { DETECTED_PARTS_MAX = 500, UNREADABLE_FILES_MAX = 10, DEPENDENTS_TESTED_MAX = 30 };

#define IMAGE_PATTERN "^[a-z0-9][\\w.:/@-]{0,250}\\z"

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
     * has the packages, tools, download, install, env and path. Otherwise NO_VALUE. */
    int64_t workspace;
    struct strings packages; /* Debian's, for the default image */
    struct tool_versions tools;
    /* `download` contacts each host that dependencies come from, and runs no code of the project or
     * of a dependency. In it and in `install`, `run` is NULL if there is nothing to do. */
    struct install_setting download;
    struct install_setting install;
    char *setup; /* or NULL */
    char *build;
    struct strings env;  /* NAME=VALUE */
    struct strings path; /* for the front of PATH; the part's own scripts do not need it */
    LIST_OF(struct check_setting) checks;
    char *naming_options; /* after a check's command, these make it name the tests that pass */
    char *one_test;       /* how to run a single test, for the model; or NULL */

    char *languages;      /* the extensions of the source code that its checks run; NULL is any */
    struct strings needs; /* the folders and files that it depends on directly; "" is the root */
    bool is_prerequisite; /* it must be prepared for the parts that need it */
    bool skips_nested;    /* its checks leave out a separate project of its kind below it */
    /* These three are a workspace's. */
    bool tests_members;   /* its checks run the tests of all its members */
    char *members_option; /* before a list of members, this limits its build and checks to them */
    char *members_build;  /* builds all its members */

    /* detection_select sets the rest. */
    uint8_t needed_parts[DETECTED_PARTS_MAX / 8 + 1]; /* a bit for each part in `needs` */
    bool selected;                                    /* it is to be prepared */
    bool runs_checks;                                 /* and its checks are to run */
    bool is_left_out; /* it depends on the change, but is past DEPENDENTS_TESTED_MAX */
};

struct detection {
    LIST_OF(struct project_part) parts; /* a folder comes before those in it */
    char *image;                        /* the OCI reference in devcontainer.json, or NULL */
    /* "PATH: REASON" for each of the first UNREADABLE_FILES_MAX files that could not be used. */
    struct strings unreadable;
    bool is_partial; /* a limit on time, folders or parts was reached, or a parser crashed */
};

/* The tree may be hostile: the work is bounded, and a file that cannot be read is skipped and
 * listed in `unreadable`. The parts come selected as by detection_select with no `changed`. */
MUST_CHECK int detect(struct detection *out, const struct detect_tree *tree, struct error *err);

/* A new string: the reply of glovebox-detect. */
NEVER_NULL char *detection_print(const struct detection *detection);
/* Reads such a reply, and refuses one that the rules could not have made. */
MUST_CHECK int detection_parse(struct detection *out, const char *bytes, size_t length,
                               struct error *err);

/* NULL if there is none. */
const struct project_part *detection_find(const struct detection *detection, const char *dir,
                                          const char *ecosystem);
/* The workspace of a member, or NULL. */
struct project_part *detection_workspace(const struct detection *detection,
                                         const struct project_part *part);
void project_part_free(struct project_part *part);
void detection_free(struct detection *detection);
#define cleanup_detection CLEANUP(detection_free)

/* A new line for people, such as "pnpm in web (node 22)". */
NEVER_NULL char *project_part_describe(const struct project_part *part);
/* A new line that names the selected parts, such as "pip (python >=3.10) and Go in cli (go
 * >=1.22)"; NULL if there is none. */
char *detection_describe(const struct detection *detection);
