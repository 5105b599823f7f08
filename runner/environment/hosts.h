/* Learns which hosts a project's dependencies come from, so that no registry is named in our
 * source.
 */
#pragma once

#include "runner/environment/step.h"

/* Runs one detected `download` script on the default branch's files, unless the cache knows its
 * outcome, and adds the hosts that answered. A script that fails part of the way still adds those.
 * `tools` has the default branch's toolchain and nothing else. */
MUST_CHECK int hosts_learn(struct strings *hosts, struct step_failure *failure,
                           const struct step_context *context,
                           const struct install_setting *download, const struct box_spec *tools,
                           struct error *err);
