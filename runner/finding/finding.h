/* One claimed fault, with its evidence. */
#pragma once

#include "base/record.h"
#include "runner/common/severity.h"
#include "runner/common/side.h"

/* From the weakest ground for a comment to the strongest. */
enum evidence {
    EVIDENCE_REFUTED,
    EVIDENCE_UNVERIFIED,
    EVIDENCE_PREEXISTING,
    EVIDENCE_DEMONSTRATED,
    EVIDENCE_REGRESSION,
};

enum disposition {
    DISPOSITION_INLINE,
    DISPOSITION_SUMMARY,
    DISPOSITION_DUPLICATE, /* an earlier run posted it, or `duplicate_of` speaks for it */
    DISPOSITION_DROPPED,
};

enum finding_state { FINDING_OPEN, FINDING_FIXED, FINDING_DISMISSED };

/* NULL-terminated, in the order of their enums. */
extern const char *const evidence_names[];
extern const char *const disposition_names[];
extern const char *const finding_state_names[];

/* One replay of a reproducer. */
struct proof_run {
    enum side side;
    int64_t exit; /* NO_VALUE after a time-out, a lost VM or a failed setup */
    char *output;
    bool with_fix; /* on the head, with the suggestion applied */
};

struct finding {
    char *id;   /* hex digits, from the code and never the wording; it lasts across pushes */
    char *path; /* the new path of a renamed file, on either side */
    enum side side;
    int64_t start_line; /* equals `line` for one line */
    int64_t line;
    char *quote; /* those whole lines, joined by \n */
    enum severity severity;
    char *title;
    char *body;
    char *suggestion; /* replaces the lines; "" deletes them. May be NULL, as may the next two. */
    char *reproducer;
    char *expect;
    int64_t timeout_seconds; /* of each replay; 0 is the default */
    struct strings models;
    enum evidence evidence;
    bool fix_verified;
    bool committable; /* the suggestion may be offered as a commit */
    enum disposition disposition;
    char *reason;       /* why it is not inline, or NULL */
    char *duplicate_of; /* the id of another model's finding of this fault, or NULL */
    bool earlier;       /* an earlier run posted it */
    bool distinct;      /* its model says that it is none of the earlier ones; not stored */
    enum finding_state state;
    LIST_OF(struct proof_run) runs;
};

struct finding_list {
    struct finding *items;
    size_t count;
};

extern const struct record_type finding_type;

/* Whether it stands against this change: it is counted, and `fail_on` applies to it. */
bool finding_is_open(const struct finding *finding);
void finding_free(struct finding *finding);
#define cleanup_finding CLEANUP(finding_free)
void finding_list_free(struct finding_list *list);
