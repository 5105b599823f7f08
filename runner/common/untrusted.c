#include "runner/common/untrusted.h"

#include <string.h>

char *untrusted_quote(const char *fence, const char *text)
{
    /* The model has seen the tag, and can be led to repeat it in a command or in its notes. */
    cleanup_free char *defused = xstrdup(text);
    for (char *at = defused; (at = strcasestr(at, fence));)
        memset(at, 'x', strlen(fence));
    return xasprintf("<untrusted-%s>\n%s\n</untrusted-%s>\n", fence, defused, fence);
}
