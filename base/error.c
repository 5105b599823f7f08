#include "base/error.h"

#include <stdio.h>
#include <string.h>

static void store(struct error *err, const char *first, const char *second)
{
    cleanup_free char *whole = second ? xasprintf("%s: %s", first, second) : xstrdup(first);
    snprintf(err->message, sizeof err->message, "%s", whole);
}

void error_format(struct error *err, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cleanup_free char *text = xvasprintf(format, arguments);
    va_end(arguments);

    char scratch[128];
    err->kind = ERROR_GENERAL;
    err->code = code;
    store(err, text, code ? strerror_r(code, scratch, sizeof scratch) : NULL);
}

void error_prepend(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cleanup_free char *context = xvasprintf(format, arguments);
    va_end(arguments);
    store(err, context, err->message);
}
