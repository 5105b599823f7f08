/* What a second opinion may do to findings. No I/O.
 *
 * Its model has read the change, and so may have been misled. It can drop a finding, which takes a
 * reason and is reported. But its quieter powers, severity and `same_as`, never lift the block of a
 * finding that a replay has proved, and never take one out of sight. */
#pragma once

#include "runner/finding/finding.h"

/* The verdict on one finding. Its texts are borrowed. */
struct judgement {
    const char *id;
    bool keep;
    bool is_minor;          /* it is low, and not worth a comment */
    bool has_stubs;         /* its script replaces real code */
    enum severity severity; /* SEVERITY_NONE leaves it as it is */
    const char *reason;     /* why it is not kept */
    const char *same_as;    /* another finding's id, or NULL */
};

struct judgements {
    struct judgement *items;
    size_t count;
};

/* The settings of these names. */
struct thresholds {
    enum severity min_severity;
    enum severity fail_on;
};

/* Drops, merges and regrades this run's findings, and then folds the slight ones, for which it
 * needs no judgements. Of an earlier finding, a judgement can only confirm the fix. `findings` must
 * have been reconciled with the earlier ones, and may get shorter. */
void findings_judge(struct finding_list *findings, const struct judgements *judgements,
                    struct thresholds thresholds);
