/* glovebox validate: checks a settings file. */
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/config/repository_file.h"

#include <string.h>
#include <unistd.h>

static const struct usage_text usage = {
    "validate",
    "usage: glovebox validate [OPTION]... [FILE]\n\n"
    "Checks a settings file: by default .github/glovebox.yml in this working tree.\n"
    "Exits with 0 if a review would accept it, and else with 2.",
    false};

/* `*name` is lent. */
static int apply(struct settings *settings, const char **name, enum settings_source source,
                 struct error *err)
{
    if (*name) {
        cleanup_buf struct buf content = {.max = SETTINGS_FILE_MAX};
        if (file_read(&content, *name, err) < 0)
            return -1;
        return settings_apply(settings, *name, buf_text(&content), content.length, source, err);
    }
    cleanup_settings_file struct settings_file file;
    if (settings_file_apply_on_disk(&file, settings, ".", err) < 0)
        return -1;
    *name = file.name;
    return *name ? 0
                 : error_set(err, 0,
                             "there is no .github/glovebox.yml here; name a file, or write one "
                             "with `glovebox init`");
}

static int print(const struct settings *settings, const char *name, bool as_json, struct error *err)
{
    cleanup_buf struct buf out = {.max = 16 * MIB};
    if (as_json) {
        cleanup_json json_t *json = json_hide_secrets(settings_to_json(settings));
        cleanup_free char *text = json_print(json, JSON_INDENT(2));
        buf_printf(&out, "%s\n", text);
    } else {
        buf_add_text(&out, "Valid: ");
        log_escape(&out, name, strlen(name));
        buf_add_char(&out, '\n');
    }
    if (fd_write_all(STDOUT_FILENO, out.data, out.length, deadline_in(MINUTE_MS), err) < 0)
        return error_wrap(err, "print the result");
    return 0;
}

int command_validate(int argc, char **argv)
{
    const char *format = NULL;
    bool operators = false;
    cleanup_strings struct strings operands = {0};
    const struct flag flags[] = {
        {"operator", NULL, "FILE is for --config, so it may set every key", .on = &operators},
        {"format", "text|json", "json prints the settings with their defaults (default: text)",
         .value = &format},
    };
    int outcome = flags_parse(&usage, flags, COUNT_OF(flags), &operands, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    if (operands.count > 1 || (operators && operands.count == 0))
        return flags_mistake(&usage, "give one file");
    if (format && !text_equal(format, "text") && !text_equal(format, "json"))
        return flags_mistake(&usage, "--format takes text or json, not %s", format);

    cleanup_settings struct settings settings;
    settings_init(&settings);
    const char *name = operands.count ? operands.items[0] : NULL;
    struct error err;
    if (apply(&settings, &name, operators ? SETTINGS_OPERATOR : SETTINGS_REPOSITORY, &err) < 0 ||
        print(&settings, name, text_equal(format, "json"), &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    return EXIT_CLEAN;
}
