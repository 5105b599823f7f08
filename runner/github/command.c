#include "runner/github/command.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"

static const char *const words[] = {
    [COMMAND_REVIEW] = "review",   [COMMAND_FULL] = "full",   [COMMAND_ASK] = "ask",
    [COMMAND_DISMISS] = "dismiss", [COMMAND_PAUSE] = "pause", [COMMAND_RESUME] = "resume",
    [COMMAND_HELP] = "help",       [COMMAND_UNKNOWN] = NULL};

static bool skip_word(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncasecmp(*text, word, length) != 0 || !strchr(SPACES, (*text)[length]))
        return false;
    *text += length + strspn(*text + length, SPACES);
    return true;
}

enum command_kind command_parse(const char *comment, const char **argument)
{
    *argument = text_or(comment, "");
    *argument += strspn(*argument, SPACES);
    if (!skip_word(argument, "/glovebox"))
        return COMMAND_NONE;
    for (enum command_kind kind = COMMAND_REVIEW; words[kind]; kind++)
        if (skip_word(argument, words[kind]))
            return kind == COMMAND_ASK && !**argument ? COMMAND_HELP : kind;
    return **argument ? COMMAND_UNKNOWN : COMMAND_HELP;
}

const char *command_nearest(const char *word)
{
    const char *nearest = text_nearest(words + COMMAND_REVIEW, word);
    return text_is_near(nearest, word) ? nearest : NULL;
}

bool command_wants_review(enum command_kind kind)
{
    return kind == COMMAND_NONE || kind == COMMAND_REVIEW || kind == COMMAND_FULL ||
           kind == COMMAND_RESUME;
}
