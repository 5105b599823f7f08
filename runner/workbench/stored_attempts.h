/* A passing run of a check as JSON, for runner/project/stored_runs.h. */
#pragma once

#include "runner/project/stored_runs.h"
#include "runner/report/attempt.h"

NEVER_NULL json_t *attempt_to_json(const struct check_attempt *attempt);
/* Fills a zeroed `out`. False if `json` is NULL, or is not a run that passed and vouches. */
bool attempt_from_json(struct check_attempt *out, const json_t *json);
/* An extra is JSON that is stored beside a run, such as its measure. Its key is the run's inputs
 * and `more`. stored_extra_find gives it to the caller, or returns NULL. */
json_t *stored_extra_find(const struct run_inputs *inputs, struct digest more);
void stored_extra_add(const struct run_inputs *inputs, struct digest more, json_t *extra);
