#include "runner/config/script.h"

#include "base/text.h"

#include <string.h>

/* `set -e` lets `a && b` go on when `a` fails, so each command's status is tested after it. The
 * test is a line of its own, because `{ command; } || exit` would turn `set -e` off inside. */
#define SEPARATOR "\n(exit $?) || exit\n"
/* Reports of version 0.1.0 hold each command between these. */
#define OLD_OPENING "{\n"
#define OLD_CLOSING "\n} || exit\n"

char *script_join(const struct strings *commands)
{
    struct buf script = {.max = 4 * MIB};
    list_each (command, commands)
        buf_printf(&script, "%s%s", command == commands->items ? "" : SEPARATOR, *command);
    return buf_take(&script);
}

char *script_display(const char *script)
{
    const char *separator = SEPARATOR;
    const char *end = script + strlen(script);
    if (text_starts_with(script, OLD_OPENING) && strstr(script, OLD_CLOSING OLD_OPENING) &&
        text_ends_with(script, OLD_CLOSING)) {
        separator = OLD_CLOSING OLD_OPENING;
        script += strlen(OLD_OPENING);
        end -= strlen(OLD_CLOSING);
    }
    struct buf text = {.max = (size_t)(end - script) + 1};
    for (const char *next;
         (next = memmem(script, (size_t)(end - script), separator, strlen(separator)));
         script = next + strlen(separator)) {
        buf_add(&text, script, (size_t)(next - script));
        if (next == script || next[-1] != '\n')
            buf_add_char(&text, '\n');
    }
    buf_add(&text, script, (size_t)(end - script));
    return buf_take(&text);
}
