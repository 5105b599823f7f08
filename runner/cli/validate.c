
/* glovebox validate: checks settings files, and shows what they add up to. */
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/config/operator.h"
#include "runner/config/repository_file.h"
#include "runner/config/secrets.h"

#include <string.h>
#include <unistd.h>

enum { ORIGIN_COLUMN = 44 };

static const struct usage_text usage = {
    "validate",
    "usage: glovebox validate [OPTION]... [FILE]\n\n"
    "Checks a settings file: by default .github/glovebox.yml in this working tree. Then it\n"
    "shows each value that a review would use, with " MACHINE_SETTINGS_PATH " and --config,\n"
    "and where it came from. Exits with 0 if a review would accept them, and else with 2.",
    false};

struct validation {
    const char *file; /* the repository's, or NULL to look for it */
    bool is_operator_file;
    struct strings configs;
    struct strings checked; /* the files' names */
};

static void validation_free(struct validation *validation)
{
    strings_free(&validation->configs);
    strings_free(&validation->checked);
}

static int apply_repository_file(struct settings *settings, struct validation *validation,
                                 struct error *err)
{
    const char *name = validation->file;
    cleanup_buf struct buf content = {.max = SETTINGS_FILE_MAX};
    cleanup_settings_file struct settings_file found = {0};
    if (!name && settings_file_apply_on_disk(&found, settings, ".", err) < 0)
        return -1;
    if (name && (file_read(&content, name, err) < 0 ||
                 settings_apply(settings, name, buf_text(&content), content.length,
                                SETTINGS_REPOSITORY, err) < 0))
        return -1;
    if (name || found.name)
        strings_add(&validation->checked, text_or(name, found.name));
    return 0;
}

static int apply_all(struct settings *settings, struct validation *validation, struct error *err)
{
    cleanup_operator_files struct operator_files files = {0};
    if (operator_files_read(&files, &validation->configs, err) < 0 ||
        settings_apply_defaults(settings, &files, err) < 0 ||
        (!validation->is_operator_file && apply_repository_file(settings, validation, err) < 0) ||
        settings_apply_operators(settings, &files, err) < 0)
        return -1;
    settings_apply_auto_defaults(settings);
    list_each (file, &files)
        strings_add(&validation->checked, file->name);
    if (validation->checked.count == 0)
        return error_set(err, 0,
                         "there is no .github/glovebox.yml here; name a file, or write one with "
                         "`glovebox init`");
    cleanup_strings struct strings warnings = {0};
    settings_find_secrets(settings, &warnings);
    list_each (warning, &warnings)
        log_warning("%s", *warning);
    return 0;
}

static void add_escaped(struct buf *out, const char *text)
{
    log_escape(out, text, strlen(text));
}

static void add_text(struct buf *out, const json_t *rows, const struct strings *checked)
{
    list_each (name, checked) {
        buf_add_text(out, name == checked->items ? "Valid: " : ", ");
        add_escaped(out, *name);
    }
    buf_add_text(out, "\n\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        cleanup_free char *value = json_print(json_array_get(row, 1), JSON_ENCODE_ANY);
        size_t start = out->length;
        add_escaped(out, json_string_value(json_array_get(row, 0)));
        buf_add_text(out, ": ");
        add_escaped(out, value);
        buf_printf(out, "%*s# ", (int)LARGER(ORIGIN_COLUMN - (int64_t)(out->length - start), 2),
                   "");
        add_escaped(out, json_string_value(json_array_get(row, 2)));
        buf_add_char(out, '\n');
    }
}

static int print(const struct settings *settings, const struct strings *checked, bool as_json,
                 struct error *err)
{
    cleanup_buf struct buf out = {.max = 256 * MIB};
    cleanup_json json_t *rows = json_hide_secrets(settings_origins(settings));
    if (as_json) {
        cleanup_json json_t *json = json_hide_secrets(settings_to_json(settings));
        /* Keys that start with x- are allowed, so the output is itself a valid settings file. */
        json_object_set(json, "x-origins", rows);
        cleanup_free char *text = json_print(json, JSON_INDENT(2));
        buf_printf(&out, "%s\n", text);
    } else {
        add_text(&out, rows, checked);
    }
    if (fd_write_all(STDOUT_FILENO, out.data, out.length, deadline_in(MINUTE_MS), err) < 0)
        return error_wrap(err, "print the result");
    return 0;
}

int command_validate(int argc, char **argv)
{
    const char *format = NULL;
    CLEANUP(validation_free) struct validation validation = {0};
    cleanup_strings struct strings operands = {0};
    const struct flag flags[] = {
        {"config", "FILE", "the operator's settings", .values = &validation.configs},
        {"operator", NULL, "check FILE as an operator's, and read no repository's file",
         .on = &validation.is_operator_file},
        {"format", "text|json", "how to print the settings (default: text)", .value = &format},
    };
    int outcome = flags_parse(&usage, flags, COUNT_OF(flags), &operands, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    if (operands.count > 1 || (validation.is_operator_file && operands.count == 0))
        return flags_mistake(&usage, "give one file");
    if (format && !text_equal(format, "text") && !text_equal(format, "json"))
        return flags_mistake(&usage, "--format takes text or json, not %s", format);
    if (validation.is_operator_file)
        strings_add(&validation.configs, operands.items[0]);
    else if (operands.count)
        validation.file = operands.items[0];

    cleanup_settings struct settings settings;
    settings_init(&settings);
    struct error err;
    if (apply_all(&settings, &validation, &err) < 0 ||
        print(&settings, &validation.checked, text_equal(format, "json"), &err) < 0) {
        log_error("%s", err.message);
        return EXIT_USAGE;
    }
    return EXIT_CLEAN;
}
