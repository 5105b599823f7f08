/* Manifests of any format as JSON values, so that the rules have one way to look into them. */
#pragma once

#include "base/json.h"

enum format {
    FORMAT_JSON,
    FORMAT_JSONC, /* with comments and trailing commas */
    FORMAT_TOML,
    FORMAT_YAML, /* every scalar is a string, so version 3.10 stays 3.10 */
    /* An element that holds only text is a string. Any other is an object, with `@NAME` for an
     * attribute and an array for the children of each name. */
    FORMAT_XML,
};

/* `text` is UTF-8. */
MUST_CHECK int format_parse(json_t **out, enum format format, const char *text, struct error *err);
