/* The tables that describe every setting once. They are those of base/record.h, which writes and
 * frees the settings. A field is a key of the file if it has `rules`, by which read.c reads it. */
#pragma once

#include "runner/config/settings.h"

/* How a file gives a value, where the field's kind does not say. */
enum key_syntax {
    KEY_PLAIN,
    KEY_SCRIPT,   /* a command or a list of them */
    KEY_DEFAULTS, /* a whole file, which is read in a pass of its own */
    KEY_ENV,      /* from here on, mappings from names that the file chooses */
    KEY_TOOLS,
    KEY_PARAMS,
    KEY_MCP,
    KEY_MODELS,
    KEY_INSTRUCTIONS, /* from here on, lists of records */
    KEY_INSTALL,
    KEY_CHECKS,
    KEY_CREDENTIALS,
};

struct key_rules {
    enum key_syntax syntax;
    bool operator_only;
    double min;
    double max;
    int (*check)(const char *text, struct error *err); /* for each string, or NULL */
};

/* The whole file, over struct settings. */
extern const struct record_type settings_type;

MUST_CHECK int variable_name_check(const char *name, struct error *err);
/* Refuses a request parameter that `source` may not set. */
MUST_CHECK int param_check(const char *name, enum settings_source source, struct error *err);
