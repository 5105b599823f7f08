/* The product calls this only in glovebox-junit, which is jailed. */
#pragma once

#include "runner/results/coverage.h"

/* What coverage_read does. A NUL follows the `length` bytes of `reports`. */
MUST_CHECK int coverage_parse(json_t **out, const json_t *request, const char *reports,
                              size_t length, struct error *err);
