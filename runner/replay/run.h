/* What replaying a report and replaying a pull request have in common. */
#pragma once

#include "runner/environment/recipe.h"
#include "runner/replay/replay.h"
#include "runner/report/report.h"

/* One pair of commits, and how to prepare them. Start with settings_init. */
struct replay_setup {
    struct settings settings;
    struct recipe recipe;
    struct workdir workdir;
    struct repository *repository;
    struct change change;
    struct deadline deadline;
    bool from_outsider;
};

void replay_setup_free(struct replay_setup *setup);

/* Drops the findings that are not asked for. `origin` names where they are from, for an error. */
MUST_CHECK int replay_choose_findings(struct finding_list *findings,
                                      const struct replay_request *request, const char *origin,
                                      struct error *err);
/* Lays --config and --allow over the settings. */
MUST_CHECK int replay_apply_options(struct replay_setup *setup,
                                    const struct replay_request *request, struct error *err);
/* Fetches what the settings ask for beside the commits, and lists the change. */
MUST_CHECK int replay_load_change(struct replay_setup *setup, struct error *err);
/* Runs the proofs or the shell, and returns the exit code. */
int replay_run(struct replay_setup *setup, const struct finding_list *findings,
               const struct replay_request *request);
/* Of two replays' exit codes, the one to exit with: a mismatch first, then a failure to run. */
int replay_worse_code(int a, int b);
