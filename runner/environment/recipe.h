/* What to prepare for each side: the settings laid over what was detected. */
#pragma once

#include "runner/config/settings.h"
#include "runner/git/change.h"
#include "runner/project/detect/detection.h"
#include "runner/report/environment.h"

struct install_steps {
    struct install_setting *items;
    size_t count;
};

struct tree_recipe {
    struct tool_versions tools;
    struct install_steps install;
};

struct recipe {
    struct detection detection; /* the default branch's, with the touched parts selected */
    struct tree_recipe trees[TREE_COUNT];
    struct strings notes;       /* a sentence for each file that detection could not read */
    struct strings caveats;     /* sentences on what the detected checks leave untested */
    struct strings added_parts; /* the folders of parts that only the head has */
    bool checks_detected;       /* `auto` chose the checks, and the default branch has some */
    /* These three are detected, so only `auto` gives any. */
    struct install_steps downloads; /* they learn the hosts */
    struct strings env;             /* NAME=VALUE, under the written `env` */
    struct strings path;            /* for the front of PATH, from `setup` on */
    bool image_detected;
    bool image_unavailable; /* set by recipe_open_sandbox */
    bool install_detected;
    bool setup_detected;
    bool build_detected;
    bool grants_tools; /* someone trusted asked for the tools, so they may be downloaded */
};

/* Under `auto` it also adds to `settings` what is the same for both sides and was not written: the
 * user, image, setup, build and checks. Without a `change`, all parts are prepared. */
MUST_CHECK int recipe_make(struct recipe *out, struct settings *settings,
                           const struct repository *repository, const struct change *change,
                           struct error *err);
/* The second half of recipe_make, which reads no file. `recipe` has only its `detection` so far. */
void recipe_merge(struct recipe *recipe, struct settings *settings,
                  const struct detection sides[SIDE_COUNT]);
/* As sandbox_open, but it falls back to the default image if a detected one cannot be used. */
MUST_CHECK int recipe_open_sandbox(struct sandbox **out, struct recipe *recipe,
                                   struct settings *settings, const struct workdir *workdir,
                                   struct error *err);
/* Whether a detected check, an item of the settings' `checks`, can vouch for a changed path: the
 * path is in the check's part or in something that the part depends on, and is not source code in
 * a language that the part cannot run. */
bool recipe_check_covers(const struct recipe *recipe, const struct check_setting *detected_check,
                         const char *path);
/* Whether `auto` chose the checks, the default branch has some, and the path is source code of the
 * program itself. */
bool recipe_needs_tests(const struct recipe *recipe, const char *path);
/* Whether it has no step for either side. */
bool recipe_is_empty(const struct recipe *recipe);

/* Sets what was detected, and each side's steps. */
void recipe_summarize(const struct recipe *recipe, struct environment_summary *out);
/* The recipe of an untrusted report, which grants no downloads. The keys that the operator wrote in
 * `settings` win over it. */
MUST_CHECK int recipe_from_report(struct recipe *out, const struct environment_summary *summary,
                                  const struct settings *settings, struct error *err);

/* Appends a copy. */
void install_steps_add(struct install_steps *steps, const struct install_setting *step);
/* Lays the written `tools` and `install` over a tree's own. */
void tree_recipe_override(struct tree_recipe *tree, const struct settings *settings);
void recipe_free(struct recipe *recipe);
#define cleanup_recipe CLEANUP(recipe_free)
