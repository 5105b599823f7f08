/* What the replays showed, for people and for `--format json`. */
#pragma once

#include "runner/finding/finding.h"
#include "runner/replay/replay.h"

enum script_result { SCRIPT_UNKNOWN, SCRIPT_SHOWS, SCRIPT_PASSES, SCRIPT_NONE };

/* A new array with an entry for each finding. It is `unknown` until replay_results_record is
 * called, so that a replay that stops early leaves no finding out. */
NEVER_NULL json_t *replay_results_new(const struct finding_list *findings);
/* Stores the result and the finding's runs, and lends the entry. */
json_t *replay_results_record(json_t *results, const struct finding *finding,
                              enum script_result result);
size_t replay_results_count(const json_t *results, enum script_result result);
/* Prints the array if JSON was asked for. Returns `code`, or a worse one if the output was lost. */
int replay_results_deliver(json_t *results, const struct replay_request *request, int code);

/* These two print nothing if JSON was asked for. Each line of untrusted text gets a prefix. */
void replay_print_untrusted(const struct replay_request *request, const char *text);
PRINTF_LIKE(2, 3) void replay_print(const struct replay_request *request, const char *format, ...);
/* Of two replays' exit codes, the one to exit with: a fault or mismatch, then a failure to run. */
int replay_worse_code(int a, int b);
