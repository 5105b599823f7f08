/* Runs a plan's cached steps: all that a side's VMs have before `setup`. Threads may share it. */
#pragma once

#include "runner/project/step.h"

struct layers;

/* Borrows the project. Nothing runs until a side is asked for. */
NEVER_NULL struct layers *layers_new(const struct project *project);
/* Fills in all of `spec` except the drive. The spec is valid until the side is asked for again. A
 * step that fails is no error: it is kept in `failure`, and `spec` has what could be prepared. */
MUST_CHECK int layers_stack(struct layers *layers, enum side side, struct box_spec *spec,
                            struct step_failure *failure, struct error *err);
/* Lends what that side's installs asked for, when they ran. It is valid as long as the spec. */
const struct network_log *layers_asked(const struct layers *layers, enum side side);
/* Whether a step passed, but was not cached because it may have left something out. */
bool layers_met_outage(const struct layers *layers);
/* Adds the head's tools and the hosts, as far as they are known. No side may be under way. */
void layers_summarize(const struct layers *layers, struct environment_summary *out);
/* Stop its boxes first. */
void layers_free(struct layers *layers);
