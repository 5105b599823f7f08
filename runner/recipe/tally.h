/* What the runs of a plan on the default branch came to: in figures, and in words for a model. */
#pragma once

#include "runner/workbench/plan_trial.h"

/* All zeros means that nothing has run. */
struct tally {
    size_t checks;
    int64_t passed; /* tests; a check that passes and counts none is one */
    int64_t failed;
    int64_t net_comparable; /* passed less failed, in the checks that a review could compare */
    bool step_failed;
    bool check_shows_nothing; /* a check's run is in doubt, or no failing test explains it */
    struct buf lines;         /* one or two for each step and check */
    struct strings failures;  /* what each one that failed printed */
    struct strings hosts;     /* that were refused to what failed */
};

void tally_add_check(struct tally *tally, const struct check_setting *check,
                     const struct check_attempt *attempt);
/* Adds a trial, whose steps are in the project's ledger from the entry `first_entry` on. */
void tally_add_trial(struct tally *tally, const struct project *project,
                     const struct plan_trial *trial, size_t first_entry);
/* Appends every line, and then the failures, which share a fixed room equally. */
void tally_describe(struct buf *out, const struct tally *tally);
/* Whether a review could compare each check's runs, and most tests pass. */
bool tally_is_usable(const struct tally *tally);
/* Whether, besides, so few tests fail that the project itself is the likely cause. */
bool tally_is_good(const struct tally *tally);
/* Higher is better. A plan that is not usable may still serve some parts of a project, and scores
 * for half of their tests: a workspace's root may have run the same tests as its members. */
int64_t tally_score(const struct tally *tally);
void tally_free(struct tally *tally);
#define cleanup_tally CLEANUP(tally_free)

/* Appends at most about `max` bytes of a command's output: its first error, and its end. */
void output_excerpt(struct buf *out, const char *output, size_t max);
