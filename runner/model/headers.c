#include "runner/model/headers.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/common/pattern.h"

#include <string.h>
#include <strings.h>

#define NAME_PATTERN "^[\\w!#$%&'*+.^`|~-]+\\z"

enum { CUSTOM_HEADERS_MAX = 64, HIDDEN_LENGTH_MIN = 8 };

static const char *value_of(const char *header)
{
    return strchr(header, ':') + strlen(": ");
}

static char *name_of(const char *header)
{
    return xstrndup(header, strcspn(header, ":"));
}

static char **find(const struct strings *headers, const char *name)
{
    size_t length = strlen(name);
    list_each (header, headers)
        if (strncasecmp(*header, name, length) == 0 && (*header)[length] == ':')
            return header;
    return NULL;
}

const char *headers_get(const struct strings *headers, const char *name)
{
    char **header = find(headers, name);
    return header ? value_of(*header) : NULL;
}

void headers_set(struct strings *headers, const char *name, const char *value)
{
    if (!value)
        return;
    char **earlier = find(headers, name);
    if (!earlier)
        *list_add(headers) = xasprintf("%s: %s", name, value);
    else if (strcasecmp(name, "anthropic-beta") != 0)
        replace_text(earlier, xasprintf("%s: %s", name, value));
    else if (!strstr(value_of(*earlier), value))
        replace_text(earlier, xasprintf("%s,%s", *earlier, value));
}

void headers_merge(struct strings *headers, const struct strings *more)
{
    list_each (header, more) {
        cleanup_free char *name = name_of(*header);
        headers_set(headers, name, value_of(*header));
    }
}

static int parse_line(struct strings *out, const char *line, struct error *err)
{
    static const char *const framing[] = {"Host",   "Content-Length",    "Connection",
                                          "Expect", "Transfer-Encoding", "Upgrade"};
    const char *colon = strchr(line, ':');
    if (!colon)
        return error_set(err, 0, "expected `Name: value`");
    cleanup_free char *spaced_name = name_of(line);
    cleanup_free char *name = text_trim(spaced_name);
    cleanup_free char *value = text_trim(colon + 1);
    if (!pattern_occurs(NAME_PATTERN, name) || pattern_occurs("(?!\\t)[[:cntrl:]]", value))
        return error_set(err, 0, "expected `Name: value`, with no space in the name");
    for (size_t i = 0; i < COUNT_OF(framing); i++)
        if (strcasecmp(name, framing[i]) == 0)
            return error_set(err, 0, "%s cannot be set", framing[i]);
    /* An unset Actions secret arrives empty, and services reject an empty header. */
    if (*value && strcasecmp(value, "Bearer") != 0)
        headers_set(out, name, value);
    if (out->count > CUSTOM_HEADERS_MAX)
        return error_set(err, 0, "the limit is %d headers", CUSTOM_HEADERS_MAX);
    return 0;
}

int headers_parse(struct strings *out, const char *text, struct error *err)
{
    text_each_line (at, text) {
        cleanup_free char *line = xstrndup(at.start, at.length);
        if (!text_is_blank(line) && parse_line(out, line, err) < 0)
            return error_wrap(err, "line %lld", (long long)at.number);
    }
    return 0;
}

bool headers_authenticate(const struct strings *headers)
{
    return find(headers, "Authorization") || find(headers, "x-api-key") || find(headers, "api-key");
}

/* A server that repeats a credential may leave out its scheme, such as "Bearer ". */
static const char *last_word(const char *value)
{
    const char *space = strrchr(value, ' ');
    return space ? space + 1 : value;
}

void headers_register_secrets(const struct strings *headers)
{
    static const char *const words[] = {"auth",   "key", "token",     "secret",    "pass",
                                        "cookie", "jwt", "signature", "credential"};
    list_each (header, headers) {
        cleanup_free char *name = name_of(*header);
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            if (strcasestr(name, words[i])) {
                secret_add(value_of(*header));
                secret_add(last_word(value_of(*header)));
            }
        }
    }
}

static void hide(char **text, const char *value)
{
    if (strlen(value) >= HIDDEN_LENGTH_MIN)
        replace_text(text, text_replace(*text, value, "***"));
}

char *headers_hide_values(const struct strings *headers, const char *text)
{
    char *result = xstrndup(text, strlen(text));
    for (size_t i = 0; headers && i < headers->count; i++) {
        hide(&result, value_of(headers->items[i]));
        hide(&result, last_word(value_of(headers->items[i])));
    }
    return result;
}
