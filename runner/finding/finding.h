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
    EVIDENCE_UNCOMPARED, /* the script gave no result on a base that seems to have the code */
    EVIDENCE_STUBBED,    /* one of the next two, but the script replaces code with stand-ins */
    EVIDENCE_DEMONSTRATED,
    EVIDENCE_REGRESSION,
};

/* What is done with a finding, or has become of it. The first four are for one that this run
 * found. */
enum standing {
    STANDING_INLINE,  /* it gets a comment on its lines */
    STANDING_SUMMARY, /* it is shown in the summary instead */
    STANDING_MERGED,  /* the finding `duplicate_of` reports the same fault */
    STANDING_DROPPED, /* refuted, withdrawn or too mild, so only the report keeps it */
    /* These are for one that an earlier run posted. */
    STANDING_POSTED, /* and it still holds */
    STANDING_FIXED,
    STANDING_OUTDATED, /* its lines were edited or left the change, and no replay shows it */
    STANDING_DISMISSED,
};

/* How a reader is shown a finding. */
enum finding_group {
    GROUP_OPEN,        /* it counts against this change, and `fail_on` applies to it */
    GROUP_PREEXISTING, /* the base has the fault too */
    GROUP_CLOSED,      /* it was posted, and is now fixed, outdated or dismissed */
    GROUP_DROPPED,
    GROUP_MERGED,
};

/* How close a finding's lines are to the change, from far to near. */
enum proximity { PROXIMITY_NONE, PROXIMITY_FILE, PROXIMITY_DIFF };

/* What became of a finding's lines since the commit at which it was last placed. */
enum code_status {
    CODE_SAME, /* white space and position aside */
    CODE_EDITED,
    CODE_GONE,
};

/* NULL-terminated, in the order of their enums. */
extern const char *const evidence_names[];
extern const char *const standing_names[];

/* One replay of a reproducer. */
struct proof_run {
    enum side side;
    int64_t exit; /* NO_VALUE after a time-out, a lost VM or a failed setup */
    char *output;
    bool with_fix; /* on the head, with the suggestion applied */
    char *missing; /* a program, module or script that it did not find, or NULL */
};

struct finding {
    char *id;   /* hex digits, from the code and never the wording; it lasts across pushes */
    char *path; /* the new path of a renamed file, on either side */
    enum side side;
    int64_t start_line; /* equals `line` for one line */
    int64_t line;
    char *commit;             /* the commit whose line numbers those are; NULL in older state */
    char *merged_into;        /* the target's tip at that time, if the merge was what ran */
    char *quote;              /* the whole lines at fault, joined by \n */
    enum proximity proximity; /* when it was reported */
    char *affected_path;      /* unchanged code on the head that suffers from the fault, or NULL */
    int64_t affected_line;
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
    bool committable;  /* the suggestion may be offered as a commit */
    char *fix_problem; /* why it may not, or NULL */
    enum standing standing;
    bool folded;        /* read it through finding_is_folded */
    char *reason;       /* why it has that standing, for people; may be NULL */
    char *dismissed_by; /* the login whose write permission was checked for a dismissal, or NULL */
    char *duplicate_of; /* with STANDING_MERGED, an id */
    LIST_OF(struct proof_run) runs;

    /* These last for one run, and are not stored. */
    enum code_status code;   /* for an earlier finding */
    bool needs_confirmation; /* its reproducer now passes, but its lines are unchanged */
};

struct finding_list {
    struct finding *items;
    size_t count;
};

extern const struct record_type finding_type;

/* Sets the standing, with its reason. */
PRINTF_LIKE(3, 4)
void finding_set_standing(struct finding *finding, enum standing standing, const char *format, ...);
enum finding_group finding_group(const struct finding *finding);
bool finding_is_open(const struct finding *finding);
/* Whether it is open, but so slight that it gets no comment or annotation, and is listed in a fold
 * of the summary. It still counts for the verdict. */
bool finding_is_folded(const struct finding *finding);
/* Whether this run found it and will post it, inline or in the summary. */
bool finding_is_pending(const struct finding *finding);
bool finding_is_earlier(const struct finding *finding);
/* Whether it was posted or will be: that is, it is neither dropped nor merged into another. */
bool finding_is_posted(const struct finding *finding);
/* Whether it has a reproducer that showed the fault. */
bool finding_was_reproduced(const struct finding *finding);
/* The same, and the base is not known to have the fault. Only replays decide this: the labels that
 * a second opinion can choose between all count. */
bool finding_is_proved(const struct finding *finding);

/* Each lends the finding with that id, or returns NULL. finding_with_id accepts a NULL list or
 * id. */
struct finding *finding_with_id(const struct finding_list *list, const char *id);
struct finding *posted_finding_with_id(const struct finding_list *list, const char *id);

void finding_forget_runs(struct finding *finding);
void finding_free(struct finding *finding);
#define cleanup_finding CLEANUP(finding_free)
void finding_list_free(struct finding_list *list);
