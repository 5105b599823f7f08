/* What a file of ecosystems/ defines, and what it builds a part with. NAME.c defines
 * `NAME_ecosystem`, and the Makefile lists the files.
 *
 * Every text from the tree is a stranger's. It goes into a script only through shell_word or
 * shell_words, or after a pattern that allows only harmless characters. */
#pragma once

#include "base/embed.h"
#include "base/text.h"
#include "runner/project/detect/jailed/folder.h"

/* Where a check writes its results, if its tool has no usual place. */
#define JUNIT_FILE ".glovebox-junit.xml"
#define C_LANGUAGES "c h cc cpp cxx hh hpp hxx"

/* A part while it is being detected. */
struct draft {
    struct folder folder;
    struct project_part part;
    /* The workspace of this ecosystem that lists the folder, or NULL. A rule may clear it. */
    const struct draft *workspace;
    struct strings *members;     /* see draft_add_members */
    const struct strings *notes; /* what the rule of a workspace keeps for that of its members */
    /* For a dependency on another part that is stated by name: what this part is called, and what
     * it uses. A name counts only among the parts that have the same `scope`, which is the
     * workspace's folder unless the rule sets it. */
    const char *package;
    struct strings *dependencies;
    const char *scope;
    const struct ecosystem *ecosystem;
    struct detection *earlier; /* the parts that were found so far */
};

struct ecosystem {
    const char *manifests; /* globs; `detect` is called for each folder that has a match */
    const char *languages; /* see struct project_part; `detect` may change the part's */
    /* A .sh file of functions, each after those that it calls. A step gets those that it names. */
    const char *functions;
    bool is_last; /* it asks what the others found in the folder */
    /* Fills in the part. The folder is no part if this leaves its `ecosystem` NULL. */
    void (*detect)(struct draft *draft);
};

/* Adds a line to a script, which may be NULL so far. */
PRINTF_LIKE(2, 3) void script_add(char **script, const char *format, ...);
NEVER_NULL const char *shell_word(const char *text);
/* For each item: a space, `before`, and the item as a word. */
NEVER_NULL const char *shell_words(const char *before, const struct strings *list);
/* Puts the functions that a script calls before it. */
void script_add_functions(char **script, const struct ecosystem *ecosystem);

/* The first well-formed version counts, as a file may say anything. `version` may be NULL. */
void draft_want_tool(struct draft *draft, const char *tool, const char *version);
/* What the nearest .tool-versions or settings of mise say of a tool, or NULL. Spaces separate the
 * names that it goes by. */
const char *pinned_version(struct folder folder, const char *names);
/* The match for `pattern` in the nearest of these files, or NULL. */
const char *nearest_match(struct folder folder, const char *globs, const char *pattern);

/* Lets a step see what matches these globs, which start at the folder and spaces separate. */
void step_add_files(struct install_setting *step, struct folder folder, const char *globs);
/* The same for one glob, which may hold spaces. */
void step_add_file(struct install_setting *step, struct folder folder, const char *glob);
/* Starts `download` in an empty folder, and asks for one file from each host among `urls`. That
 * learns the host, and where it redirects. Returns whether there was any. */
bool draft_start_download(struct draft *draft, const struct strings *urls);
/* `results` is a glob of JUnit files, or NULL. */
void draft_add_check(struct draft *draft, const char *name, const char *run, const char *results);

/* Makes the folders that match the globs members of this workspace. A glob that starts with `!`
 * excludes them instead, and so does every glob if `before` is "!" and not "". */
void draft_add_members(struct draft *draft, const char *before, const struct strings *globs);
/* Whether the folder, given from the root, matches such a glob. Unless `exactly`, it may also lie
 * below one that does. */
bool draft_has_member(const struct draft *draft, const char *dir, bool exactly);
/* The members' manifests of this name, as paths from the workspace's folder. */
NEVER_NULL struct strings *draft_member_files(const struct draft *draft, const char *name);
/* Records that the part depends on these files or folders, given from its own. */
void draft_add_needs(struct draft *draft, const struct strings *paths);
