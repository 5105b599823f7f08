/* The report's account of what was prepared in the VMs before `setup`. */
#pragma once

#include "base/record.h"

struct tool_summary {
    char *name;
    char *wanted;   /* the constraint */
    char *version;  /* NULL if it is not known */
    bool installed; /* false if the image had it */
};

struct tool_summaries {
    struct tool_summary *items;
    size_t count;
};

/* What came of asking a model for a recipe. */
struct recipe_trial {
    char *model;    /* that wrote the one in use */
    int64_t passed; /* tests, on the default branch */
    int64_t failed;
    struct strings left_out; /* the test files that were not seen to run */
    char *remark;            /* the model's, on what is left out */
    char *failure;           /* why the last search found nothing better, or NULL */
    struct strings hosts;    /* that were refused to what failed */
};

struct environment_summary {
    bool automatic;               /* what was detected was also used */
    struct strings detected;      /* for people, such as "npm in web" */
    struct tool_summaries tools;  /* the head's */
    struct strings hosts;         /* learned, as entries of `network.allow` */
    struct strings install_hosts; /* learned for `install` alone */
    json_t *plan;                 /* the steps, for readers */
    char *recipe;                 /* the model's that is in use, as settings to commit; or NULL */
    struct recipe_trial recipe_trial;
    /* The rest is for replay. */
    struct strings detected_steps; /* of "install", "setup" and "build" */
    json_t *sides; /* under `head` and `base`, `tools` and `install` as the settings have them */
    struct strings env;  /* detected, as NAME=VALUE */
    struct strings path; /* detected folders for the front of PATH */
};

extern const struct record_type tool_summary_type;
extern const struct record_type recipe_trial_type;
extern const struct record_type environment_summary_type;

void environment_summary_free(struct environment_summary *summary);
