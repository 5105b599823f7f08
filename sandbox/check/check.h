/* Tries the walls from inside a real guest. */
#pragma once

#include "sandbox/sandbox.h"

/* Makes sure that this VMM, kernel, image, agent and gate have passed the check, running it unless
 * a pass is remembered. Gives the caller the short digest that names the pass. */
MUST_CHECK int check_require_pass(char **digest, struct sandbox *sandbox, struct error *err);
