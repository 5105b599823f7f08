#include "runner/cli/flags.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"

#include <stdio.h>
#include <string.h>

int flags_mistake(const struct usage_text *usage, const char *format, ...)
{
    cleanup_free char *mistake = FORMAT_ARGUMENTS(format);
    log_error("%s (see `glovebox %s --help`)", mistake, usage->command);
    return EXIT_USAGE;
}

int flags_text_or_json(const struct usage_text *usage, const char *format, bool *as_json)
{
    *as_json = text_equal(format, "json");
    if (format && !*as_json && !text_equal(format, "text"))
        return flags_mistake(usage, "there is no format %s; choose text or json", format);
    return FLAGS_PROCEED;
}

static int print_help(const struct usage_text *usage, const struct flag *flags, size_t count)
{
    printf("%s\n\n", usage->synopsis);
    for (size_t i = 0; i < count; i++) {
        cleanup_free char *form =
            xasprintf("--%s %s", flags[i].name, text_or(flags[i].value_name, ""));
        printf("  %-23s %s%s\n", form, flags[i].help, flags[i].values ? "; may repeat" : "");
    }
    printf("  %-23s %s\n", "--help", "show this text");
    return EXIT_CLEAN;
}

static int unknown_flag(const struct usage_text *usage, const struct flag *flags, size_t count,
                        const char *argument)
{
    cleanup_free const char **names = xcalloc(count + 2, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = flags[i].name;
    names[count] = "help";
    return flags_mistake(usage, "unknown option %s; did you mean --%s?", argument,
                         text_nearest(names, argument + strspn(argument, "-")));
}

static const struct flag *find_flag(const struct flag *flags, size_t count, const char *argument)
{
    if (!text_starts_with(argument, "--"))
        return NULL;
    cleanup_free char *name = xstrndup(argument + 2, strcspn(argument + 2, "="));
    for (size_t i = 0; i < count; i++)
        if (strcmp(flags[i].name, name) == 0)
            return &flags[i];
    return NULL;
}

static int store(const struct usage_text *usage, const struct flag *flag, const char *value)
{
    if (flag->on && value)
        return flags_mistake(usage, "--%s takes no value", flag->name);
    if (!flag->on && (!value || !*value))
        return flags_mistake(usage, "--%s needs a value: %s", flag->name, flag->value_name);
    if (flag->value && *flag->value)
        return flags_mistake(usage, "--%s may be given only once", flag->name);
    if (flag->on)
        *flag->on = true;
    else if (flag->value)
        *flag->value = value;
    else
        strings_add(flag->values, value);
    return FLAGS_PROCEED;
}

int flags_parse(const struct usage_text *usage, const struct flag *flags, size_t count,
                struct strings *operands, int argc, char **argv)
{
    bool only_operands = false;
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i];
        if (only_operands || argument[0] != '-') {
            if (!operands)
                return flags_mistake(usage, "unexpected argument %s", argument);
            strings_add(operands, argument);
            only_operands |= usage->stops_at_operand;
            continue;
        }
        if (strcmp(argument, "--") == 0) {
            only_operands = true;
            continue;
        }
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
            return print_help(usage, flags, count);
        const struct flag *flag = find_flag(flags, count, argument);
        if (!flag)
            return unknown_flag(usage, flags, count, argument);
        const char *equals = strchr(argument, '=');
        const char *value = equals ? equals + 1 : NULL;
        if (!equals && !flag->on && i + 1 < argc && !text_starts_with(argv[i + 1], "--"))
            value = argv[++i];
        int outcome = store(usage, flag, value);
        if (outcome != FLAGS_PROCEED)
            return outcome;
    }
    return FLAGS_PROCEED;
}
