/* What the runs of a plan on the default branch came to: in figures, and in words for a model. */
#pragma once

#include "runner/workbench/plan_trial.h"

#define TALLY_TEXT_MAX (24 * KIB)

/* All zeros means that nothing has run. */
struct tally {
    size_t checks;
    int64_t passed; /* tests; a check that passes and counts none is one */
    int64_t failed;
    bool step_failed;
    bool check_shows_nothing; /* a check's run is in doubt, or no failing test explains it */
    struct buf text;
    struct strings hosts; /* that were refused to what failed */
};

void tally_add_check(struct tally *tally, const struct check_setting *check,
                     const struct check_attempt *attempt);
/* Adds a trial, whose steps are in the project's ledger from the entry `first_entry` on. */
void tally_add_trial(struct tally *tally, const struct project *project,
                     const struct plan_trial *trial, size_t first_entry);
/* Whether a review could compare each check's runs, and most tests pass. */
bool tally_is_usable(const struct tally *tally);
/* Whether, besides, so few tests fail that the project itself is the likely cause. */
bool tally_is_good(const struct tally *tally);
/* Higher is better, and 0 is not usable. */
int64_t tally_score(const struct tally *tally);
void tally_free(struct tally *tally);
#define cleanup_tally CLEANUP(tally_free)

/* Appends at most about `max` bytes of a command's output: its first error, and its end. */
void output_excerpt(struct buf *out, const char *output, size_t max);
