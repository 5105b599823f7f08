/* The report: the one value between reviewing and publishing. docs/report.md describes its JSON.
 * All of its text is untrusted, and a text field may be NULL unless report.c requires it. */
#pragma once

#include "runner/common/merge_state.h"
#include "runner/finding/finding.h"
#include "runner/model/usage.h"
#include "runner/report/check.h"
#include "runner/report/dependency.h"
#include "runner/report/diff.h"
#include "runner/report/environment.h"
#include "runner/report/transcript.h"
#include "sandbox/policy/network.h"

#define REPORT_SCHEMA 1
#define REPORT_FILE_MAX (64 * MIB)

/* Failed comes first, so that a report that nobody finished is never a clean one. */
enum report_status { STATUS_FAILED, STATUS_PARTIAL, STATUS_SKIPPED, STATUS_COMPLETE };
extern const char *const report_status_names[];

/* Why a file was not reviewed. These leave a review complete... */
#define LEFT_OUT_IGNORED "ignored"
#define LEFT_OUT_GENERATED "generated"
#define LEFT_OUT_FIXTURE "fixture"
#define LEFT_OUT_BINARY "binary"
#define LEFT_OUT_UNCHANGED "unchanged"
#define LEFT_OUT_OTHER_SHARD "other_shard" /* only in one shard's own report */
/* ...and these do not. */
#define LEFT_OUT_TOO_LARGE "too_large"
#define LEFT_OUT_BUDGET "budget"
#define LEFT_OUT_ERROR "error"
#define LEFT_OUT_TURNED_BINARY "turned_binary"
#define LEFT_OUT_NO_MODEL "no_model"
#define LEFT_OUT_MISSING_SHARD "missing_shard"

#define PATCH_ID_LENGTH 32

/* What the part of a file's change that no model is shown can do. */
enum unread {
    UNREAD_UNKNOWN, /* the report does not say */
    UNREAD_NOTHING, /* there is no such part */
    UNREAD_INERT,   /* it is prose or a picture, or a maintainer chose to ignore it */
    UNREAD_CODE,    /* it can alter what runs */
};

struct file_coverage {
    char *path;
    char *old_path; /* NULL unless it was renamed */
    bool reviewed;
    char *reason;   /* NULL if reviewed */
    char *patch_id; /* hex digest of its patch without line numbers: a rebase keeps it */
    struct stored_diff diff;
    enum unread unread;
    struct strings tested_by; /* the names of the checks that vouch for it */
    json_t *coverage;         /* see lines_run.h */
    bool needs_tests; /* a lock file, or source code of a project whose tests `auto` chose */
};

struct ledger_entry {
    char *conversation;
    char *tool;
    json_t *arguments;
    int64_t exit; /* NO_VALUE if no command ended by itself */
    char *output;
    char *missing;  /* the program or module that the command could not find, or NULL */
    double started; /* seconds into the run; NAN if that is not known */
    double seconds;
    struct network_log network;
    struct strings changed; /* the first of the files that it changed, from the repository's root */
    int64_t turn;           /* of its conversation, from 1; 0 for the runner's own steps */
    int64_t tokens;         /* that the run had spent by then */
};

struct sandbox_summary {
    char *vmm;
    char *accel;
    char *image;
    char *check; /* the digest of the set-up that passed `glovebox check`, or NULL */
};

struct merge_summary {
    char
        *target; /* the tip of the branch that the change is for; NULL if the report does not say */
    enum merge_state state;
};

/* So many bytes of a model's summary make a short description. */
#define SHORT_SUMMARY_MAX ((size_t)600)

/* What a model wrote about a whole change, and at which commit. */
struct description {
    char *text;
    char *head;
};

struct run_facts {
    char *version;
    char *started; /* in UTC, as RFC 3339 has it */
    double seconds;
    char *runner; /* its name in Actions */
    char *url;    /* of the workflow's run */
};

/* One of the runs that a merged report was made from. */
struct shard_run {
    char *shard;
    struct run_facts run;
    struct usage usage;
};

struct report {
    int64_t schema;
    /* What the stages have recorded. Read these three through outcome.h, which adds what the rest
     * of the report implies. */
    char *reason;
    struct strings caveats;
    enum report_status status;
    bool impaired;   /* the model worked in a VM that lacked its setup or its network */
    bool claims_fix; /* its author says so, and it changes more than tests and prose */
    /* The run was skipped and left the required check as it was, so its summary and page do not
     * speak of the merge. It is not stored. */
    bool leaves_check;
    char *summary;                      /* the model's words; its answer, if a question was asked */
    struct description earlier_summary; /* of the whole change, if this run read only what is new */
    char *repository;
    int64_t pr;  /* 0 for none */
    char *id;    /* tells two workflows' comments apart */
    char *shard; /* "I/N" */
    char *base;  /* the merge base */
    char *head;
    struct merge_summary merge;
    int64_t replies_through; /* the id of the newest maintainer's reply that the run was given */
    json_t *config;
    json_t *plan;                 /* only from --preview */
    struct strings notes;         /* our own remarks, such as a submodule that was not fetched */
    struct finding_list findings; /* the most severe first */
    struct strings dismissed_by_author; /* the ids of those that no other maintainer dismissed */
    LIST_OF(struct file_coverage) files;
    struct dependencies dependencies;
    struct strings new_hosts; /* the head's steps or checks asked for them, but not the base's */
    LIST_OF(struct check_result) checks;
    LIST_OF(struct ledger_entry) ledger;
    LIST_OF(struct transcript) conversations; /* in the order in which they ended */
    struct network_log network;
    struct sandbox_summary sandbox;
    struct environment_summary environment;
    struct usage usage;
    struct run_facts run;
    LIST_OF(struct shard_run) shards; /* only in a merged report */
};

extern const struct record_type report_type;
extern const struct record_type shard_run_type;
extern const struct record_type description_type;

/* The conversation under which the ledger lists the project's own steps and checks. */
#define LEDGER_RUNNER "runner"

/* A report that is complete until a stage says otherwise, with report_degrade. */
void report_init(struct report *report);
/* Records this version of Glovebox, and that the run starts now. */
void report_start_run(struct report *report);
/* Makes the status no better than `status`, and adds to the reason. */
PRINTF_LIKE(3, 4)
void report_degrade(struct report *report, enum report_status status, const char *format, ...);
/* A sentence that keeps the review from being clean, although it is complete. */
PRINTF_LIKE(2, 3) void report_caveat(struct report *report, const char *format, ...);
/* A sentence that changes nothing about the verdict. */
PRINTF_LIKE(2, 3) void report_note(struct report *report, const char *format, ...);
/* Adds the paragraphs that the summary does not have yet, up to a limit. */
void report_add_summary(struct report *report, const char *text);

MUST_CHECK int report_parse(struct report *out, const char *bytes, size_t length,
                            struct error *err);
MUST_CHECK int report_load(struct report *out, const char *path, struct error *err);
#define LARGE_FILE_ADVICE                                                                          \
    "If a tool makes a file that is too large, list it under `paths.generated` in "                \
    "`.github/glovebox.yml`."
/* A new string: the name of its files among a workflow's artifacts, without an extension. Each
 * shard has its own, so that all of a matrix's reports can be put in one folder. */
NEVER_NULL char *report_file_stem(const struct report *report);
bool report_has_large_file(const struct report *report);
/* How many files were not read again, because an earlier run reviewed them. */
size_t report_unchanged_files(const struct report *report);
void file_coverage_free(struct file_coverage *file);
void report_free(struct report *report);
#define cleanup_report CLEANUP(report_free)
