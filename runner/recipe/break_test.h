/* The runner's own proof that a recipe's checks test the checkout: it breaks the source in a VM,
 * and they must fail. The same VM shows whether the recipe edits tracked files. */
#pragma once

#include "runner/workbench/plan_trial.h"

/* `trial` is the project's latest, and `paths` are the default branch's. If the recipe falls short,
 * `*objection` becomes a new sentence. Otherwise `languages` has gained what struct recipe keeps.
 */
MUST_CHECK int break_test_run(char **objection, json_t *languages, const struct project *project,
                              const struct plan_trial *trial, const struct strings *paths,
                              struct error *err);
