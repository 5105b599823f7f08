/* A project, as every command opens one: its settings, its repository, its plan, and the VMs that
 * run the plan. Once it is started nothing in it changes, so threads may share it. */
#pragma once

#include "runner/config/operator.h"
#include "runner/project/plan.h"
#include "runner/project/slots.h"
#include "runner/report/ledger.h"

enum project_use {
    PROJECT_CHANGE,     /* the parts that the change touches are prepared */
    PROJECT_WHOLE,      /* every part is prepared */
    PROJECT_UNPREPARED, /* nothing is, and there need be no repository */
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
    bool from_outsider;            /* it gets only the credentials that allow forks */
    bool warms_cache;              /* boot a first VM during a long fetch */
    double minutes_at_least;       /* for a run that `budget.minutes` is not meant for */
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
    /* How far project_open got. */
    bool fetch_failed;
    bool has_settings;
    bool has_plan;
    /* From project_start on. */
    struct sandbox *sandbox;
    char *check; /* the digest under which the walls passed, or NULL */
    struct sides *sides;
    struct slots *slots;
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
};

/* Opens the sandbox, and makes `sides` (sides.h). A detected image that cannot be used gives way to
 * the settings'. ERROR_USAGE is the operator's to fix. */
MUST_CHECK int project_start(struct project *project, const struct project_start *how,
                             struct error *err);
/* Stop its boxes first. */
void project_close(struct project *project);
#define cleanup_project CLEANUP(project_close)
