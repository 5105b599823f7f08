/* The settings, and how one file is laid over them. operator.h has the order of the files. */
#pragma once

#include "base/record.h"
#include "runner/common/severity.h"
#include "runner/config/tools.h"
#include "sandbox/sandbox.h"

#define SETTINGS_FILE_MAX (256 * KIB)
#define SETTINGS_DEFAULT_IMAGE "default"

enum settings_source {
    SETTINGS_REPOSITORY, /* may not widen what the host exposes */
    SETTINGS_OPERATOR,
};

/* How hard a model is asked to think. */
enum effort { EFFORT_LOW, EFFORT_MEDIUM, EFFORT_HIGH, EFFORT_MAX, EFFORT_DEFAULT = EFFORT_HIGH };
extern const char *const effort_names[]; /* NULL-terminated */

struct instruction {
    char *path; /* a glob; NULL applies everywhere */
    char *text;
};

struct check_setting {
    char *name;
    char *run;
    struct strings paths;    /* if any, it runs only when a changed file matches one */
    char *dir;               /* where it runs, from the repository's root; NULL is the root */
    double timeout_minutes;  /* 0 where not given */
    struct strings results;  /* patterns of its JUnit files, from `dir` */
    struct strings coverage; /* and of its reports of the lines that ran */
    bool detected;           /* nobody wrote it, so failing to run is only a caveat */
    bool from_recipe;        /* a model did */
};

/* A step that sees only its files, so that its result can be cached. */
struct install_setting {
    char *run;
    struct strings files; /* patterns (glob.h), from the repository's root whatever `dir` is */
    char *dir;            /* as a check's */
};

extern const struct record_type check_setting_type;
extern const struct record_type install_setting_type;

enum { MCP_SERVERS_MAX = 8, MCP_NAME_MAX = 24 };

/* A stdio MCP server, which runs in the VM. */
struct mcp_setting {
    char *name;
    char *command;
    int64_t timeout_seconds; /* for its start and for each call; 0 where not given */
};

/* Dollars per million tokens; NAN where not given. */
struct price {
    double input;
    double output;
    double cached_input;
    double cache_write;
};

struct model_setting {
    char *name;         /* with its prefix */
    int64_t context;    /* tokens; 0 where not given */
    int64_t max_output; /* tokens; 0 where not given */
    struct price price;
    enum settings_source price_source;
    bool price_only_raises; /* a repository's price must not lift the operator's dollar cap */
    json_t *params;         /* laid over each request; a null removes that key. May be NULL. */
};

struct budget_setting {
    double usd;
    int64_t tokens;
    double minutes;
    double prepare_usd; /* for a recipe, beside `usd` */
};

/* The operator's ceilings. Where none is given, an integer is 0 and a real is NAN. */
struct limits_setting {
    double usd;
    int64_t tokens;
    double minutes;
    int64_t concurrency;
};

struct settings {
    struct {
        struct strings ignore;
        struct strings generated; /* beside the built-in rule */
        struct strings include;   /* reviewed although they count as generated */
    } paths;
    struct {
        bool submodules;
        bool lfs;
    } git;
    LIST_OF(struct instruction) instructions;
    bool automatic; /* the key `auto` */
    struct strings packages;
    struct tool_versions tools;
    LIST_OF(struct install_setting) install;
    char *setup; /* a shell script (script.h), or NULL */
    char *build;
    LIST_OF(struct check_setting) checks;
    LIST_OF(struct mcp_setting) mcp;
    struct sandbox_options sandbox; /* with `user`, `env` and `network` */
    struct {
        enum severity min_severity;
        int64_t max_comments;
        enum severity fail_on; /* SEVERITY_NONE never fails */
        bool fail_on_partial;
        bool fail_on_checks;
        bool second_opinion;
        enum effort effort;
        int64_t concurrency; /* conversations at once; 0 is as many as the machine holds */
        int64_t max_turns;   /* for each conversation */
        struct {
            struct strings authors;
            struct strings labels;
            struct strings branches; /* patterns (glob.h) */
        } skip;
    } review;
    struct {
        bool check_run;
        bool resolve_threads;
    } github;
    struct budget_setting budget;
    struct limits_setting limits;
    enum settings_source usd_source;
    enum settings_source concurrency_source;
    LIST_OF(struct model_setting) models;
    struct strings written; /* see settings_written */
    /* From each key that a file gave, such as "budget.usd", to its place as "FILE:LINE". A list has
     * an array, with one place for each item. */
    json_t *origins;
};

/* NULL-terminated: what services call the output limit. */
extern const char *const output_limit_params[];

/* NULL-terminated. A model's name is one of these, which says what service it is on, and that
 * service's own id. */
extern const char *const model_prefixes[];
/* The name's position in model_prefixes, or -1. */
MUST_CHECK int model_prefix_of(const char *name, struct error *err);

void settings_init(struct settings *settings);
/* Lays a YAML file over `settings`. An error starts with `name` and the line.
 * A repository's lists are joined to those that are there, and an operator's replace them. */
MUST_CHECK int settings_apply(struct settings *settings, const char *name, const char *bytes,
                              size_t length, enum settings_source source, struct error *err);
/* The same, and after an error `*line` says where it is. */
MUST_CHECK int settings_apply_located(struct settings *settings, size_t *line, const char *name,
                                      const char *bytes, size_t length, enum settings_source source,
                                      struct error *err);
/* Applies only the `defaults` section of an operator's file. settings_apply skips that section. */
MUST_CHECK int settings_apply_defaults_of(struct settings *settings, const char *name,
                                          const char *bytes, size_t length, struct error *err);
/* Adds the hosts of --allow. */
MUST_CHECK int settings_allow_hosts(struct settings *settings, const struct strings *hosts,
                                    struct error *err);
/* Lays --effort, one of effort_names or NULL, over the files. */
void settings_choose_effort(struct settings *settings, const char *name);
/* The effective settings in the shape of the file, which settings_apply accepts back. */
NEVER_NULL json_t *settings_to_json(const struct settings *settings);
/* A new array of [key, value, origin] for those, with one row for each item of a list. Empty lists
 * and sections have none. */
NEVER_NULL json_t *settings_origins(const struct settings *settings);
/* Whether a file gave this key, such as "setup" or "sandbox.image". An empty script or list counts,
 * as it is the way to turn a detected step off. A list among the operator's defaults does not, so
 * that it is joined to what is detected. */
bool settings_written(const struct settings *settings, const char *key);
/* Gives the defaults that `auto` changes whatever it detects. Call it after the last file. */
void settings_apply_auto_defaults(struct settings *settings);
/* NULL when the settings say nothing of this model. */
const struct model_setting *settings_model(const struct settings *settings, const char *name);
/* Whether an item of `install` is the word `detected` (script.h). */
bool install_lists_detected(const struct settings *settings);
/* Whether `install` was written without that word. */
bool install_replaces_detected(const struct settings *settings);
void install_clear(struct settings *settings);
void check_setting_free(struct check_setting *check);
void settings_free(struct settings *settings);
#define cleanup_settings CLEANUP(settings_free)
