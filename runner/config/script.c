#include "runner/config/script.h"

#include "base/text.h"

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

static bool line_is_detected(struct text_line line)
{
    return line.length == strlen(SCRIPT_DETECTED) && text_starts_with(line.start, SCRIPT_DETECTED);
}

bool script_is_detected(const char *script)
{
    return text_equal(script, SCRIPT_DETECTED);
}

bool script_has_detected(const char *script)
{
    text_each_line (line, text_or(script, ""))
        if (line_is_detected(line))
            return true;
    return false;
}

char *script_expand(const char *script, const char *detected)
{
    struct buf out = {.max = 4 * MIB};
    text_each_line (line, script) {
        if (line_is_detected(line))
            buf_add_text(&out, *detected ? detected : ":");
        else
            buf_add(&out, line.start, line.length);
        if (line.start[line.length])
            buf_add_char(&out, '\n');
    }
    return buf_take(&out);
}
