#include "runner/config/script.h"

#include "base/buf.h"

#include <string.h>

/* `set -e` lets `a && b` go on when `a` fails, so each command's status is tested after it. The
 * test is a line of its own, because `{ command; } || exit` would turn `set -e` off inside. */
#define SEPARATOR "\n(exit $?) || exit\n"

char *script_join(const struct strings *commands)
{
    struct buf script = {.max = 4 * MIB};
    list_each (command, commands)
        buf_printf(&script, "%s%s", command == commands->items ? "" : SEPARATOR, *command);
    return buf_take(&script);
}

char *script_display(const char *script)
{
    struct buf text = {.max = strlen(script)};
    for (const char *next; (next = strstr(script, SEPARATOR)); script = next + strlen(SEPARATOR)) {
        buf_add(&text, script, (size_t)(next - script));
        if (next == script || next[-1] != '\n')
            buf_add_char(&text, '\n');
    }
    buf_add_text(&text, script);
    return buf_take(&text);
}
