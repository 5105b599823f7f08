#include "runner/model/variables.h"

#include "base/log.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool variable_is_set(const char *name)
{
    return name && !text_is_blank(text_from_environment(name));
}

char *variable_read(const char *name)
{
    return variable_is_set(name) ? text_trim(text_from_environment(name)) : NULL;
}

int variable_read_name(char **out, const char *name, const char *also, const char *example,
                       struct error *err)
{
    cleanup_free char *value = variable_read(name);
    bool is_valid = value != NULL;
    for (const char *at = value; is_valid && *at; at++)
        is_valid = isalnum((unsigned char)*at) || strchr(also, *at);
    if (!is_valid)
        return error_set_kind(err, ERROR_USAGE, "%s must be set to a name such as %s", name,
                              example);
    *out = TAKE(value);
    return 0;
}

/* What is left of `path` after the longest run of its first segments that `base` ends in. */
static const char *missing_segments(const char *base, const char *path)
{
    for (size_t length = strlen(path); length > 0; length--) {
        cleanup_free char *segments = xstrndup(path, length);
        if ((path[length] == '/' || !path[length]) && text_ends_with(base, segments))
            return path + length;
    }
    return path;
}

int variable_read_url(char **out, const char *name, const char *fallback, const char *path,
                      struct error *err)
{
    cleanup_free char *given = variable_read(name);
    const char *url = text_or(given, fallback);
    if (!url || (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0))
        return error_set_kind(err, ERROR_USAGE, "%s must start with https:// or http://", name);
    const char *query = url + strcspn(url, "?");
    size_t length = (size_t)(query - url);
    while (url[length - 1] == '/')
        length--;
    cleanup_free char *base = xstrndup(url, length);
    const char *host = strstr(base, "://");
    if (!host)
        return error_set_kind(err, ERROR_USAGE, "%s names no host", name);
    *out = xasprintf("%s%s%s", base, missing_segments(host + strlen("://"), path), query);
    return 0;
}

void variable_hide(const char *name)
{
    cleanup_free char *value = variable_read(name);
    secret_add(value);
}
