#include "level.h"

const char *level_name(enum level level)
{
    static const char *const names[] = {"debug", "info", "notice", "warning", "error"};
    return level < LEVEL_COUNT ? names[level] : "?";
}
