/* One run of the probes. Each needs positive evidence, so a guest that says nothing fails. */
#pragma once

#include "sandbox/check/canary.h"
#include "sandbox/check/check.h"

struct trial {
    struct sandbox *sandbox; /* sealed */
    struct canaries *canaries;
    struct drive *drive;
    struct box *box;
    struct check_report *report;

    struct box_result last; /* of trial_ask */
    bool broken; /* by our own failure or a cancellation; later questions get no answer */
    struct error failure;
};

#define TRIAL_DRIVE_FILE "probe"
#define TRIAL_UNLISTED_NAME "unlisted.glovebox.test"
#define TRIAL_CONTROL_MARK SECRET_PREFIX "control"

/* Runs a verb of the guest's probe (sandbox/guest/net/probe.c), and lends its output until the
 * next call: "" if it did not run to its end. */
#define trial_ask(trial, ...)                                                                      \
    trial_run(trial, (const char *const[]){"/proc/1/exe", "probe", __VA_ARGS__, NULL})
const char *trial_run(struct trial *trial, const char *const *argv);

/* Adds a probe's result. `held` describes a pass; the rest describes a failure. */
PRINTF_LIKE(5, 6)
void trial_judge(struct trial *trial, const char *name, bool ok, const char *held,
                 const char *format, ...);

/* The groups, in the order in which they run. */
void probe_machine(struct trial *trial);
void probe_allowlist(struct trial *trial);
void probe_addresses(struct trial *trial);
void probe_https(struct trial *trial);
void probe_jail(struct trial *trial);
void probe_disk(struct trial *trial);
void probe_disposal(struct trial *trial);
