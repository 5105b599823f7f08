/* `/glovebox ...` at the start of a comment. */
#pragma once

#include "base/memory.h"

enum command_kind {
    COMMAND_NONE, /* the comment is not for us */
    COMMAND_REVIEW,
    COMMAND_FULL,
    COMMAND_ASK,
    COMMAND_DISMISS,
    COMMAND_PAUSE,
    COMMAND_RESUME,
    COMMAND_HELP,
    COMMAND_UNKNOWN, /* its argument starts with the word that we do not know */
    COMMAND_REPLY,   /* a person's plain reply in a review thread; only the event can tell */
};

/* Lends what follows the command's word in `*argument`. `comment` may be NULL. */
enum command_kind command_parse(const char *comment, const char **argument);
/* Lends the command that an unknown word may be a typo for, or NULL. */
const char *command_nearest(const char *word);
/* True also for COMMAND_NONE, as a run that no comment started is a review, and for COMMAND_RESUME,
 * which catches up with the pushes during the pause. */
bool command_wants_review(enum command_kind kind);
