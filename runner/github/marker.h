/* The hidden first line of each of our comments:
 *
 *     <!-- glovebox:KIND v1 WORKFLOW KEY DATA -->
 *
 * DATA is JSON, compressed with zlib, in base64; or `-`. A later version may change only DATA, so
 * that every version can tell which comments exist. */
#pragma once

#include "base/json.h"

enum marker_kind {
    MARKER_SUMMARY, /* the key is the id of the run that wrote it last */
    MARKER_FINDING, /* the key is the finding's id */
    MARKER_REVIEW,  /* the key is unique */
    MARKER_ANSWER,  /* the key is the id of the comment that asked, and the data is its cost;
                     * if it withdrew the finding, `withdrawn_for` is the asker's login */
};

enum { MARKER_VERSION = 1, MARKER_WORD_MAX = 64 };
#define MARKER_JSON_MAX (4 * MIB)

struct marker {
    enum marker_kind kind;
    char *workflow;
    char *key;
    json_t *data; /* NULL if there is none, or it is damaged or of another version */
};

/* Whether `text` can be a workflow's id or a key: 1 to 64 letters, digits, `.`, `_` and `-`. */
bool marker_word_is_valid(const char *text);
/* A new string with no line end, or NULL if it would pass `max` bytes. */
char *marker_write(const struct marker *marker, size_t max);
/* False unless the comment starts with a marker. `comment` may be NULL. */
MUST_CHECK bool marker_read(struct marker *out, const char *comment);
void marker_free(struct marker *marker);
#define cleanup_marker CLEANUP(marker_free)
