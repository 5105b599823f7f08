/* One run of a check, and whether it is evidence of anything. No I/O. */
#pragma once

#include "base/record.h"
#include "runner/results/results.h"
#include "sandbox/policy/network.h"

enum { ATTEMPT_TIMED_OUT_EXIT = 124 };

enum attempt_ending {
    ATTEMPT_NOT_MADE, /* it was not needed, or a step before it failed */
    ATTEMPT_ABORTED,  /* a lost VM, or the review's own time limit */
    ATTEMPT_TIMED_OUT,
    ATTEMPT_EXITED,
};

/* Which lines of the changed files a run executed. All zeros is a run that was not measured. */
struct measure {
    json_t *files; /* see runner/results/coverage.h */
    char *failure; /* a clause, or NULL */
    bool needs_separate_run;
};

extern const struct record_type measure_type;

/* An obstacle starts with this and the host, if the gate refused one. */
#define REFUSED_ACCESS "it was refused access to "

/* All zeros is one that was not made. */
struct check_attempt {
    enum attempt_ending ending;
    int64_t exit;
    char *output;       /* shortened for the report */
    char *obstacle;     /* what kept it from working, such as a missing program, with the remedy */
    bool lacks_files;   /* on the base: it needs a file that the change adds */
    bool is_host_fault; /* the obstacle is the runner itself, such as its full disk */
    bool wants_learned_host; /* it was refused a host that only the project's own checks get */
    /* Of a run that does not name the tests that made it pass or fail. It is not stored. */
    char *whole_output;
    bool wants_new_url;    /* it was refused a URL that the default branch's run has not fetched */
    bool was_stored;       /* an earlier run with the same inputs made it */
    bool was_instrumented; /* so measuring may be why it failed */
    struct measure measure;
    double seconds;
    struct test_results tests;
    struct network_log network;
};

/* A pipe or `|| true` can hide a failed test from the exit code, so this looks at both. */
bool attempt_failed(const struct check_attempt *attempt);
bool attempt_passed(const struct check_attempt *attempt);
/* A run vouches if it reached its end, all of its output was read and, where a test tool is
 * recognised, at least one test passed. This gives NULL if so, and else lends a clause that says
 * why not. */
const char *attempt_doubt(const struct check_attempt *attempt);
/* Whether every test that is not named as failing is known not to have failed. */
bool attempt_is_fully_known(const struct check_attempt *attempt);
bool attempt_fails(const struct check_attempt *attempt, const char *test);
/* Whether the test passed or was skipped, or is absent from a run that is fully known. */
bool attempt_clears(const struct check_attempt *attempt, const char *test);
/* How many tests passed or failed. */
int64_t attempt_test_count(const struct check_attempt *attempt);
/* NO_VALUE if it did not end, and ATTEMPT_TIMED_OUT_EXIT after a time-out. */
int64_t attempt_exit(const struct check_attempt *attempt);
/* Whether the exit code is the shell's for a program that it could not start. */
bool exit_is_failed_start(int64_t exit);
void attempt_free(struct check_attempt *attempt);
#define cleanup_attempt CLEANUP(attempt_free)
