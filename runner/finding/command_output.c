#include "runner/finding/command_output.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <ctype.h>
#include <string.h>

/* The messages below are never longer than MESSAGE_MAX. CANDIDATES_MAX limits the lines that are
 * tried for each, and so the work that a guest can cause. */
enum { MESSAGE_MAX = 500, CANDIDATES_MAX = 200 };

#define NAME "([^:'\" ]{1,200})"

static const struct message {
    const char *needle;  /* finds the lines worth matching */
    const char *pattern; /* its first group is the name */
    bool is_program;
} messages[] = {
    {": command not found", NAME ": command not found$", true},
    {": not found", "^[^ ]+: [0-9]+: [a-z]+: " NAME ": not found$", true},
    {": not found", "^[^ ]+: [line ]*[0-9]+: " NAME ": not found$", true},
    {": not found", "^[/a-z]*sh: " NAME ": not found$", true},
    {": No such file or directory", ": line [0-9]+: " NAME ": No such file or directory$", true},
    {": No such file or directory", "^[/a-z]*env: [^A-Za-z./]*([-+./_A-Za-z0-9]+)[^:]*: No such",
     true},
    {": No such file or directory", "^g?make[][0-9]*: " NAME ": No such file", true},
    {": No such file or directory", "^[/a-z]*sh: " NAME ": No such file", false},
    {": No such file or directory", "^xargs: " NAME ": No such file", true},
    {"failed to run command", "failed to run command [^A-Za-z./]*([-+./_A-Za-z0-9]+)", true},
    {"bad interpreter", NAME ": bad interpreter", true},
    {"required file not found", NAME ": cannot execute: required file not found", true},
    {"executable file not found", "exec: \"([^\"]+)\": executable file not found", true},
    {" ENOENT", "spawn[A-Za-z]* " NAME " ENOENT", true},
    {"error while loading shared", "shared libraries: " NAME ": cannot open", true},
    {": cannot open", "sh: [0-9]+: cannot open " NAME ": No such file", false},
    {"can't open file", "can't open file '([^']+)'", false},
    {"No module named", "No module named '?" NAME, false},
    {"Cannot find ", "Cannot find module '([^']+)'", false},
    {"Cannot find ", "Cannot find package '([^']+)'", false},
    {"Missing script", "Missing script: \"?" NAME, false},
    {"cannot load such file", "cannot load such file -- " NAME, false},
    {"Can't locate ", "Can't locate " NAME " in @INC", false},
    {"No rule to make target", "No rule to make target [`']([^']+)'", false},
    {"no makefile found", "no (makefile) found", false},
    {"error: no such ", "error: no such [a-z]*command: `([^`]+)`", false},
    {"no required module", "no required module provides package ([^; ]+)", false},
    {"fatal error: ", "fatal error: " NAME ": No such file", false},
};

/* Returns a new string, or NULL. `found` points at the message's needle in `output`. */
static char *name_in_message(struct pattern *pattern, const char *output, const char *found)
{
    const char *start = found;
    while (start > output && start[-1] != '\n' && found - start < MESSAGE_MAX)
        start--;
    cleanup_free char *line = xstrndup(start, strnlen(start, 2 * MESSAGE_MAX));
    line[strcspn(line, "\r\n")] = '\0';
    if (!pattern_find(pattern, line, strlen(line), 0))
        return NULL;
    const char *name = pattern_group(pattern, 1);
    return text_repair(name, strlen(name));
}

static char *find_message(const struct message *message, const char *output)
{
    const char *found = strstr(output, message->needle);
    cleanup_pattern struct pattern *pattern = found ? pattern_compile(message->pattern) : NULL;
    char *name = NULL;
    for (int tries = 0; found && !name && tries < CANDIDATES_MAX; tries++) {
        name = name_in_message(pattern, output, found);
        found = strstr(found + 1, message->needle);
    }
    return name;
}

struct missing output_find_missing(const char *output)
{
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        char *name = find_message(&messages[i], output);
        if (name)
            return (struct missing){name, messages[i].is_program};
    }
    return (struct missing){0};
}

bool output_lacks_code(const char *base_output, const char *head_output)
{
    static const char *const complaints[] = {
        "No such file or directory",
        "cannot import name",
        "has no attribute",
        "unexpected keyword argument",
        "is not defined",
        "is not a function",
        "is not a constructor",
        "does not provide an export",
        "undefined reference",
        "implicit declaration",
        "undefined: ",
        "cannot find symbol",
        "cannot find function",
        "unresolved import",
        "no method named",
        "undefined method",
        "uninitialized constant",
        "unrecognized argument",
        "unrecognized option",
        "unknown option",
        "unknown flag",
        "unknown command",
        "no such option",
        "invalid choice",
    };
    for (size_t i = 0; i < COUNT_OF(complaints); i++)
        if (strcasestr(base_output, complaints[i]) && !strcasestr(head_output, complaints[i]))
            return true;
    return false;
}

#define DIGITS "0123456789"

static bool is_time_unit(const char *text)
{
    static const char *const units[] = {"s", "ms", "us", "ns", "m", "sec", "secs", "seconds", NULL};
    text += *text == ' ';
    size_t length = 0;
    while (length < sizeof "seconds" && isalpha((unsigned char)text[length]))
        length++;
    cleanup_free char *word = xstrndup(text, length);
    return text_index(units, word) >= 0;
}

/* The length of a part at `at` that varies between runs of the same failure, or 0. */
static size_t varying_length(const char *output, const char *at)
{
    if (text_starts_with(at, "/tmp/"))
        return strlen("/tmp/") + strcspn(at + strlen("/tmp/"), "/ \t\n'\":");
    if (text_starts_with(at, "0x") && strspn(at + 2, DIGITS "abcdef") >= 8)
        return 2 + strspn(at + 2, DIGITS "abcdef");
    if (!isdigit((unsigned char)*at) || (at > output && strchr(DIGITS ".", at[-1])))
        return 0;
    size_t length = strspn(at, DIGITS ".");
    bool is_line_or_clock = (at > output && at[-1] == ':') ||
                            (at[length] == ':' && isdigit((unsigned char)at[length + 1])) ||
                            (at - output >= 5 && text_starts_with(at - 5, "line "));
    return is_line_or_clock || is_time_unit(at + length) ? length : 0;
}

bool outputs_alike(const char *one, const char *other)
{
    for (const char *a = one, *b = other; *a || *b;) {
        size_t skip_a = varying_length(one, a);
        size_t skip_b = varying_length(other, b);
        bool both_vary = skip_a && skip_b;
        if (!both_vary && *a != *b)
            return false;
        a += both_vary ? skip_a : 1;
        b += both_vary ? skip_b : 1;
    }
    return true;
}
