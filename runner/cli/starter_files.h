/* The files that `glovebox init` writes. No I/O. */
#pragma once

#include "runner/project/project.h"

#define STARTER_ACTION "your-org/glovebox/action@main"
/* Those that need no quoting or escaping in a workflow's `uses` and `branches`. */
#define REFERENCE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./@"

struct starter_workflow {
    const char *name;    /* of its file */
    const char *example; /* its text in examples/ */
    const char *sign;    /* text that shows that another workflow does its job, or NULL */
};

enum { STARTER_WORKFLOW_COUNT = 3 };
extern const struct starter_workflow starter_workflows[STARTER_WORKFLOW_COUNT];

/* Each gives a new string. */
NEVER_NULL char *starter_settings(const struct project *project);
/* `action` stands after `uses:`. `default_branch` may be NULL. */
NEVER_NULL char *starter_workflow_text(const struct starter_workflow *workflow, const char *action,
                                       const char *default_branch);
