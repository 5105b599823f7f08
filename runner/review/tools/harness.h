/* The files that a conversation's reproducers share.
 *
 * A reproducer that names their folder is recorded with the commands that write them in front of
 * it. So it stays one script that needs nothing else, wherever it is replayed, posted or pasted. */
#pragma once

#include "base/json.h"

/* Outside the checkout, so that no harness replaces the code under test. */
#define HARNESS_FOLDER "/tmp/harness"
/* The commands must leave room for the script in a comment. */
#define HARNESS_MAX (12 * KIB)

/* A harness is an object from paths to contents. NULL is an empty one. */

bool harness_holds(const char *path);
/* Replaces `*harness` with one that has this file too. Others who hold the old one see no change.
 * An error is for the model to read, and changes nothing. */
MUST_CHECK int harness_put(json_t **harness, const char *path, const char *content,
                           struct error *err);
/* A new string: shell commands that write the files. */
NEVER_NULL char *harness_script(json_t *harness);
/* A new string: the reproducer, after those commands if it names the folder. */
NEVER_NULL char *harness_include(json_t *harness, const char *reproducer);
