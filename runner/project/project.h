/* A project, as every command opens one: its settings, its repository, its plan, and the VMs that
 * run the plan. Once it is started only project_use_recipe changes it, so threads may share it. */
#pragma once

#include "base/digest.h"
#include "runner/config/operator.h"
#include "runner/project/plan.h"
#include "runner/project/slots.h"
#include "runner/report/ledger.h"

enum project_use {
    PROJECT_CHANGE,     /* the parts that the change touches are prepared */
    PROJECT_WHOLE,      /* every part is prepared */
    PROJECT_UNPREPARED, /* nothing is, and there need be no repository */
};

/* What a run adds to the baseline, if it runs the default branch's newest commit. */
enum baseline_use {
    BASELINE_READ,  /* nothing */
    BASELINE_MAKE,  /* its results and downloads, and the tools' caches if there are none */
    BASELINE_RENEW, /* and newer caches */
};

/* All of it is borrowed, and only while project_open runs. */
struct project_request {
    enum project_use use;
    struct git_source source;
    const struct operator_files *operator_files;
    /* The trusted tree's settings file is read. Without a base that tree is the head, which may be
     * a stranger's. */
    bool reads_settings_file;
    const struct report *replayed; /* if set, the guest's settings and the plan are this report's */
    struct strings allow;          /* --allow */
    struct strings learned;        /* as `allow`, but only the project's own steps get these */
    bool automatic;                /* --auto */
    const char *effort;            /* --effort, or NULL */
    bool from_outsider;            /* it gets only the credentials that allow forks */
    bool warms_cache;              /* boot a first VM during a long fetch */
    enum baseline_use baseline;
    const char *change_name; /* runs with the same one share their results; NULL stores none */
    bool runs_anew;          /* no stored result is used */
    const struct strings
        *touched;            /* for PROJECT_WHOLE: if set, only these paths' parts are prepared */
    double minutes_at_least; /* for a run that `budget.minutes` is not meant for */
};

struct project {
    struct settings settings;
    struct workdir workdir;
    struct repository *repository;
    struct change change; /* only for PROJECT_CHANGE */
    struct project_plan plan;
    struct strings notes;           /* sentences for a report, which have been logged too */
    struct deadline deadline;       /* of all that runs */
    struct ledger *ledger;          /* of all that ran */
    struct sandbox_options machine; /* the settings', with the image in use; all borrowed */
    bool from_outsider;
    enum project_use use;
    enum baseline_use baseline;
    char *change_name;
    bool runs_anew;
    bool is_replay;
    bool is_trying_recipe; /* so a step that fails ends the try, and all its output is kept */
    /* How far project_open got. */
    bool fetch_failed;
    bool has_settings;
    bool has_plan;
    /* From project_start on. */
    struct sandbox *sandbox;
    char *check; /* the digest under which the walls passed, or NULL */
    struct sides *sides;
    struct slots *slots;
    bool borrows_slots;
    struct deadline checks_deadline; /* of the steps and checks */
};

/* Fills a zeroed project, as far as it gets: reads the settings, fetches, and makes the plan. It
 * starts no VM that has the project's code. ERROR_USAGE is the operator's to fix. */
MUST_CHECK int project_open(struct project *out, const struct project_request *request,
                            struct error *err);

struct project_start {
    struct deadline deadline; /* if set, in the place of the project's */
    bool skips_check;         /* of the walls, for the user's own commands */
    const char *config_place; /* where the operator would choose emulation for an outsider */
    int64_t reserve_ms;       /* the steps and checks end this long before the deadline */
    struct slots *slots;      /* if set, those of another project that runs at the same time */
};

/* Opens the sandbox, and makes `sides` (sides.h). A detected image that cannot be used gives way to
 * the settings'. ERROR_USAGE is the operator's to fix. */
MUST_CHECK int project_start(struct project *project, const struct project_start *how,
                             struct error *err);
/* Makes the plan anew with this recipe. Nothing may be running, and no box may be left. `sides` is
 * replaced, unless it was prepared well and only the checks differ. */
MUST_CHECK int project_use_recipe(struct project *project, const struct recipe *recipe,
                                  struct error *err);
/* A new string: the recipe in use, as settings that mean the same. NULL if there is none. */
char *project_recipe(const struct project *project);
/* Ends the VMs, keeps what belongs in the baseline, and adds to the report what ran and where. Stop
 * the boxes first. Nothing can run afterwards. */
void project_finish(struct project *project, struct report *report);
/* Whether what runs on this side may be kept in the baseline. */
bool project_writes_baseline(const struct project *project, enum side side);
/* What the side's `setup`, `build` and checks may ask of the learned hosts. */
enum learned_access project_learned_access(const struct project *project, enum side side);
/* Begins a cache key with all that keeps one project's entries from another's. */
NEVER_NULL struct hasher *project_hasher(const struct project *project, const char *purpose);
/* Stop its boxes first. */
void project_close(struct project *project);
#define cleanup_project CLEANUP(project_close)
