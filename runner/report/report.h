/* The report: the one value between reviewing and publishing. docs/report.md describes its JSON.
 * All of its text is untrusted, and a text field may be NULL unless report.c requires it. */
#pragma once

#include "runner/finding/finding.h"
#include "runner/model/usage.h"
#include "sandbox/policy/network.h"

#define REPORT_SCHEMA 1
#define REPORT_FILE_MAX (64 * MIB)

/* Failed comes first, so that a report that nobody finished is never a clean one. */
enum report_status { STATUS_FAILED, STATUS_PARTIAL, STATUS_SKIPPED, STATUS_COMPLETE };
extern const char *const report_status_names[];

/* Why a file was not reviewed. These leave a review complete... */
#define LEFT_OUT_IGNORED "ignored"
#define LEFT_OUT_GENERATED "generated"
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

struct file_coverage {
    char *path;
    bool reviewed;
    char *reason;   /* NULL if reviewed */
    char *patch_id; /* hex digest of its patch without line numbers: a rebase keeps it */
};

struct check_result {
    char *name;
    int64_t head_exit; /* NO_VALUE if it could not run; 124 after a time-out */
    int64_t base_exit; /* NO_VALUE if it did not run there */
    char *output;      /* on the head */
};

struct ledger_entry {
    char *conversation;
    char *tool;
    json_t *arguments;
    int64_t exit; /* NO_VALUE if no command ended by itself */
    char *output;
    double seconds;
    struct network_log network;
};

struct sandbox_summary {
    char *vmm;
    char *accel;
    char *image;
    char *check; /* the digest of the pass */
};

struct report {
    int64_t schema;
    enum report_status status;
    char *reason;  /* why it is not complete */
    char *summary; /* the model's words; its answer, if a question was asked */
    char *repository;
    int64_t pr;  /* 0 for none */
    char *id;    /* tells two workflows' comments apart */
    char *shard; /* "I/N" */
    char *base;  /* the merge base */
    char *head;
    int64_t replies_through; /* the id of the newest maintainer's reply that the run was given */
    json_t *config;
    json_t *plan;                 /* only from --preview */
    struct strings notes;         /* our own remarks, such as a submodule that was not fetched */
    struct finding_list findings; /* the gravest first */
    LIST_OF(struct file_coverage) files;
    LIST_OF(struct check_result) checks;
    LIST_OF(struct ledger_entry) ledger;
    struct network_log network;
    struct sandbox_summary sandbox;
    struct usage usage;
};

extern const struct record_type report_type;

/* An empty, failed report. */
void report_init(struct report *report);
/* Makes the status no better than `status`, and adds to the reason. */
PRINTF_LIKE(3, 4)
void report_degrade(struct report *report, enum report_status status, const char *format, ...);
PRINTF_LIKE(2, 3) void report_note(struct report *report, const char *format, ...);
size_t report_open_findings(const struct report *report);
/* Whether this file's absence from the review makes it partial. */
bool file_is_gap(const struct file_coverage *file);
/* Fails on the head, and is not known to fail on the base. */
bool check_is_broken_by_change(const struct check_result *check);

MUST_CHECK int report_parse(struct report *out, const char *bytes, size_t length,
                            struct error *err);
MUST_CHECK int report_load(struct report *out, const char *path, struct error *err);
void report_free(struct report *report);
#define cleanup_report CLEANUP(report_free)
