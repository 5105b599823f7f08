/* What a run of only some of a check's tests shows. No I/O.
 *
 * A test may fail only among the others, or only without them. So such a run can confirm a failure,
 * by failing in the same way, and never excuses one. A test that it does not name shows nothing.
 * Whenever these functions say no, the whole check has to run. */
#pragma once

#include "runner/report/attempt.h"

/* One narrowed command, run on each side after `first` had failures. All zeros is none. */
struct rerun {
    struct check_attempt head;
    struct check_attempt base;
};

/* Whether there are names, and each of these failures of `first` recurs in `again`. */
bool rerun_confirms(const struct check_attempt *first, const struct check_attempt *again,
                    const struct strings *names);
/* The same for one test of the head, unless the command makes it fail on the base too. */
bool rerun_confirms_on_head(const struct check_attempt *first, const struct rerun *rerun,
                            const char *name);
/* Whether the run names each of these tests as passed. */
bool rerun_passes(const struct check_attempt *run, const struct strings *names);
/* Whether it names each of them as passed or failed, and nothing else went wrong in it. */
bool rerun_covers(const struct check_attempt *run, const struct strings *names);
/* Whether a test of `first` fails again on the head, and passes in the same command on the base. */
bool rerun_shows_break(const struct check_attempt *first, const struct rerun *rerun,
                       const char *name);
/* Whether the base still passes those of these tests that its stored run may have passed. */
bool rerun_upholds(const struct check_attempt *stored, const struct check_attempt *again,
                   const struct strings *names);
void rerun_free(struct rerun *rerun);
