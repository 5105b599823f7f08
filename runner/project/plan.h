/* How a project is prepared and tested: a list of steps, and then the checks. A plan is plain data,
 * and constant once it is made. layers.c and sides.c run it, and docs/environments.md describes it
 * for users. */
#pragma once

#include "runner/git/change.h"
#include "runner/project/detect/detection.h"
#include "runner/project/recipe.h"
#include "runner/report/report.h"

/* A tree's steps run in this order. */
enum step_kind {
    STEP_PACKAGES,
    STEP_TOOLS,
    STEP_DOWNLOAD,      /* learns the hosts that the default branch's dependencies come from */
    STEP_INSTALL_HOSTS, /* learns those that their install scripts ask for */
    STEP_INSTALL,
    STEP_SETUP,
    STEP_BUILD,
};
extern const char *const step_kind_names[];

enum step_network {
    NETWORK_PROJECT, /* the written hosts, and those that `download` learned */
    NETWORK_INSTALL, /* and those that `install_hosts` learned */
    NETWORK_PUBLIC,  /* downloads from any public host, so nothing of a change may be in its VM */
};

enum step_cache {
    CACHE_NOTHING, /* it sees the whole checkout */
    CACHE_SHARED,  /* it sees no repository, so its layer serves them all */
    CACHE_LAYER,   /* it sees only its files, and what it leaves on the disk is kept */
    CACHE_HOSTS,   /* it sees only its files, and only the names of its hosts are kept */
};

/* Unless a step was written, nobody asked for it, so its failure is a caveat and the later steps
 * still run. */
enum step_origin { ORIGIN_WRITTEN, ORIGIN_DETECTED, ORIGIN_MODEL };

struct step {
    enum step_kind kind;
    enum tree tree; /* whose files and versions it is for */
    char *script;
    char *title;                /* shown in the place of the script, or NULL */
    char *dir;                  /* from the repository's root; NULL is the root */
    struct strings files;       /* patterns (config/glob.h) */
    struct strings packages;    /* of a `packages` step: those that were not written */
    struct tool_versions tools; /* of a `tools` step */
    enum step_network network;
    enum step_cache cache;
    enum step_origin origin;
};

struct project_plan {
    LIST_OF(struct step) steps;
    LIST_OF(struct check_setting) checks;
    bool automatic;     /* it was made under `auto`. This grants nothing: only steps do */
    char *image;        /* a detected one, in the place of the settings'; or NULL */
    struct strings env; /* detected or the recipe's, as NAME=VALUE, under the written `env` */
    struct strings public_env; /* the detected alone, for the steps with public downloads */
    struct strings path;       /* detected folders for the front of PATH, from `setup` on */
    struct strings hosts;      /* that count as learned from the start */

    struct recipe recipe;       /* what is saved for the repository, under `auto` */
    struct settings added;      /* its text, as read; all zeros if there is none */
    bool prepares_all;          /* every part, whatever a change touches */
    struct detection detection; /* the default branch's, with the touched parts selected */
    struct strings notes;       /* a sentence for each file that detection could not read */
    struct strings caveats;     /* sentences on what the detected checks leave untested */
    struct strings added_parts; /* the folders of parts that only the head has */
    bool checks_detected;       /* `auto` chose the checks, and the default branch has some */
};

/* The first step of that kind for the tree, or NULL. */
const struct step *project_plan_find(const struct project_plan *plan, enum step_kind kind,
                                     enum tree tree);
/* The part that a detected check is from, or NULL. */
const struct project_part *project_plan_part(const struct project_plan *plan,
                                             const struct check_setting *check);
/* Whether the path is in a part that only the head has, which no check of the plan was made for. */
bool project_plan_is_added(const struct project_plan *plan, const char *path);
/* Whether a detected check can vouch for a changed path: the path is in the check's part or in
 * something that the part depends on, and is not source code in a language that the part cannot
 * run. */
bool project_plan_covers(const struct project_plan *plan, const struct check_setting *check,
                         const char *path);
/* Whether `auto` chose the checks, the default branch has some, and the path is source code of the
 * program itself. */
bool project_plan_needs_tests(const struct project_plan *plan, const char *path);
/* Whether a VM that was prepared for one plan serves the other. */
bool project_plans_prepare_alike(const struct project_plan *a, const struct project_plan *b);
void project_plan_free(struct project_plan *plan);

/* Lays the recipe in `out`, and then the settings, over what is detected. It prepares the parts
 * that the `change` and the `touched` paths are in, or all if both are NULL. */
MUST_CHECK int project_plan_make(struct project_plan *out, const struct settings *settings,
                                 const struct repository *repository, const struct change *change,
                                 const struct strings *touched, struct error *err);
/* The second half of project_plan_make, which reads no file. `plan` has only its `detection` and
 * `added` so far. */
void project_plan_merge(struct project_plan *plan, const struct settings *settings,
                        const struct detection sides[SIDE_COUNT]);

/* The rest add a step to a plan that is being made, and copy their arguments. */
/* The step has the network and the cache of its kind. */
struct step *project_plan_add(struct project_plan *plan, enum step_kind kind, enum tree tree,
                              enum step_origin origin, const char *script);
void project_plan_add_install(struct project_plan *plan, enum step_kind kind, enum tree tree,
                              enum step_origin origin, const struct install_setting *install);
/* The settings' `packages` and the `detected` ones, if there are any. */
void project_plan_add_packages(struct project_plan *plan, enum tree tree,
                               const struct settings *settings, const struct strings *detected);
/* The settings' `tools` laid over `others`, if there are any. */
void project_plan_add_tools(struct project_plan *plan, enum tree tree,
                            const struct settings *settings, const struct tool_versions *others);
