/* The passing runs of checks, each kept under its inputs: the tree, the plan and the machine. The
 * default branch's are the baseline's, and serve every change. A change's own serve only its later
 * runs. The caller decides what a run's JSON holds. */
#pragma once

#include "runner/project/project.h"

struct run_inputs {
    const struct project *project; /* that has been started */
    enum side side;
    const struct tree_summary *tree; /* the side's */
    const struct check_setting *check;
};

/* Stands for the steps alone, as the check of a plan that has none. */
extern const struct check_setting stored_steps;

/* Gives the caller a run that was stored for these inputs, or NULL. */
json_t *stored_run_find(const struct run_inputs *inputs);
/* A run that has not `opened_prose` also serves trees that differ from its own only in prose. */
void stored_run_add(const struct run_inputs *inputs, json_t *run, bool opened_prose);
/* Gives the caller the check's latest run on the default branch, of any tree, or NULL. */
json_t *stored_run_latest(const struct project *project, const struct check_setting *check);
