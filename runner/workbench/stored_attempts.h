/* A passing run of a check as JSON, for runner/project/stored_runs.h. */
#pragma once

#include "runner/report/attempt.h"

NEVER_NULL json_t *attempt_to_json(const struct check_attempt *attempt);
/* Fills a zeroed `out`. False if `json` is NULL, or is not a run that passed and vouches. */
bool attempt_from_json(struct check_attempt *out, const json_t *json);
