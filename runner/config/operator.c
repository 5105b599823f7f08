
#include "runner/config/operator.h"

#include "base/io.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

static int add_file(struct operator_files *files, const char *path, struct error *err)
{
    struct buf content = {.max = SETTINGS_FILE_MAX};
    if (file_read(&content, path, err) < 0) {
        buf_free(&content);
        return -1;
    }
    *list_add(files) = (struct operator_file){xstrdup(path), content};
    return 0;
}

int operator_files_read(struct operator_files *out, const struct strings *paths, struct error *err)
{
    *out = (struct operator_files){0};
    if (paths->count > OPERATOR_FILES_MAX)
        return error_set(err, 0, "--config is given more than %d times; join some of the files",
                         OPERATOR_FILES_MAX);
    /* If the machine's file exists but cannot be read, the run stops, since it may hold limits. */
    if (add_file(out, MACHINE_SETTINGS_PATH, err) < 0 && err->code != ENOENT)
        return error_wrap(err, "cannot read this machine's settings");
    list_each (path, paths)
        if (add_file(out, *path, err) < 0)
            return error_wrap(err, "cannot read the settings given with --config");
    return 0;
}

void operator_files_free(struct operator_files *files)
{
    list_each (file, files) {
        free(file->name);
        buf_free(&file->content);
    }
    free(files->items);
    *files = (struct operator_files){0};
}

int settings_apply_defaults(struct settings *settings, const struct operator_files *files,
                            struct error *err)
{
    list_each (file, files)
        if (settings_apply_defaults_of(settings, file->name, buf_text(&file->content),
                                       file->content.length, err) < 0)
            return -1;
    return 0;
}

/* Returns the lower of `value` and `ceiling`, where NAN is no ceiling. If the ceiling wins, it is
 * recorded as the origin of `key`. */
static double apply_ceiling(struct settings *settings, const char *key, double value,
                            const char *limit_key, double ceiling)
{
    if (!(value > ceiling))
        return value;
    cleanup_free char *place =
        xasprintf("%s (limits)", json_string_value(json_object_get(settings->origins, limit_key)));
    json_object_set_new(settings->origins, key, json_text(place));
    return ceiling;
}

static void apply_limits(struct settings *settings)
{
    const struct limits_setting *limits = &settings->limits;
    struct budget_setting *budget = &settings->budget;
    budget->usd = apply_ceiling(settings, "budget.usd", budget->usd, "limits.usd", limits->usd);
    budget->prepare_usd = apply_ceiling(settings, "budget.prepare_usd", budget->prepare_usd,
                                        "limits.usd", limits->usd);
    budget->minutes = apply_ceiling(settings, "budget.minutes", budget->minutes, "limits.minutes",
                                    limits->minutes);
    if (limits->tokens)
        budget->tokens = (int64_t)apply_ceiling(settings, "budget.tokens", (double)budget->tokens,
                                                "limits.tokens", (double)limits->tokens);
    if (limits->concurrency)
        settings->review.concurrency = (int64_t)apply_ceiling(
            settings, "review.concurrency", (double)settings->review.concurrency,
            "limits.concurrency", (double)limits->concurrency);
}

int settings_apply_operators(struct settings *settings, const struct operator_files *files,
                             struct error *err)
{
    struct budget_setting *budget = &settings->budget;
    struct budget_setting before = *budget;
    budget->usd = budget->prepare_usd = NAN;
    list_each (file, files)
        if (settings_apply(settings, file->name, buf_text(&file->content), file->content.length,
                           SETTINGS_OPERATOR, err) < 0)
            return -1;
    /* A repository must not get round the operator's `usd` by way of `prepare_usd`. */
    if (isnan(budget->prepare_usd))
        budget->prepare_usd = fmin(before.prepare_usd, budget->usd);
    if (isnan(budget->usd))
        budget->usd = before.usd;
    apply_limits(settings);
    return 0;
}

int settings_from_operator(struct settings *settings, const struct strings *paths,
                           struct error *err)
{
    cleanup_operator_files struct operator_files files = {0};
    if (operator_files_read(&files, paths, err) < 0 ||
        settings_apply_defaults(settings, &files, err) < 0)
        return -1;
    return settings_apply_operators(settings, &files, err);
}
