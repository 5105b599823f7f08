#include "base/log.h"

#include "base/task.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PREFIX "glovebox: "
#define ERASE_LINE "\r\033[K"

enum { SECRET_LENGTH_MIN = 8, LOG_LINE_MAX = 8192, USUAL_COLUMNS = 80 };

static pthread_mutex_t secrets_lock = PTHREAD_MUTEX_INITIALIZER;
static struct strings secrets;
static pthread_mutex_t status_lock = PTHREAD_MUTEX_INITIALIZER;
static char *status; /* the line that the terminal shows now, or NULL */

void secret_add(const char *secret)
{
    LOCK_SCOPE(&secrets_lock);
    if (secret && strlen(secret) >= SECRET_LENGTH_MIN && !strings_contain(&secrets, secret))
        strings_add(&secrets, secret);
}

char *secret_hide(const char *text)
{
    LOCK_SCOPE(&secrets_lock);
    char *result = xstrndup(text, strlen(text));
    list_each (secret, &secrets)
        replace_text(&result, text_replace(result, *secret, "***"));
    return result;
}

char *secret_excerpt(const char *text, size_t max)
{
    cleanup_free char *hidden = secret_hide(text_or(text, ""));
    return text_excerpt(hidden, strlen(hidden), max);
}

static bool is_display_control(uint32_t c)
{
    return (c < ' ' && c != '\t') || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

static bool ends_in_two_hashes(const struct buf *line)
{
    return line->length >= 2 && memcmp(line->data + line->length - 2, "##", 2) == 0;
}

void log_escape(struct buf *out, const char *text, size_t length)
{
    cleanup_free char *repaired = text_repair(text, length);
    cleanup_free char *clean = secret_hide(repaired);
    size_t end = strlen(clean);
    for (size_t at = 0; at < end;) {
        uint32_t c = 0;
        size_t size = utf8_decode(&c, clean + at, end - at);
        if (c == '\n')
            buf_add_text(out, "\\n");
        else if (is_display_control(c) || (c == '[' && ends_in_two_hashes(out)))
            buf_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
        else
            buf_add(out, clean + at, size);
        at += LARGER(size, 1);
    }
}

PRINTF_LIKE(2, 0) static void log_line(const char *level, const char *format, va_list arguments)
{
    cleanup_free char *message = xvasprintf(format, arguments);
    cleanup_buf struct buf line = {.max = LOG_LINE_MAX};
    log_escape(&line, message, strlen(message));
    LOCK_SCOPE(&status_lock);
    fprintf(stderr, "%s" PREFIX "%s%s\n%s", status ? ERASE_LINE : "", level, buf_text(&line),
            text_or(status, ""));
}

bool log_is_on_terminal(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) && (foreground < 0 || foreground == getpgrp()) &&
           !text_equal(text_from_environment("TERM"), "dumb");
}

/* Cuts the status to the terminal's width, because a line that wrapped could not be erased.
 * Counting bytes is safe, as only a tab takes more columns than bytes. */
static char *fit_status(const char *text)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    cleanup_buf struct buf line = {.max = LOG_LINE_MAX};
    buf_add_text(&line, PREFIX);
    log_escape(&line, text, strlen(text));
    for (char *tab = line.data; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    size_t columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    return xstrndup(line.data, utf8_prefix(line.data, line.length, columns - 1));
}

void log_set_status(const char *text)
{
    char *line = text && log_is_on_terminal() ? fit_status(text) : NULL;
    LOCK_SCOPE(&status_lock);
    if (!text_equal(line, status))
        fprintf(stderr, ERASE_LINE "%s", text_or(line, ""));
    replace_text(&status, line);
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line("", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line("warning: ", format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line("error: ", format, arguments);
    va_end(arguments);
}

void log_output(const char *output)
{
    text_each_line (line, output)
        log_info("| %.*s", (int)line.length, line.start);
}
