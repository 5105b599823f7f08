/* Parses one settings file, applies it, and adds the file, line and key to any
 * error. */
#include "base/text.h"
#include "runner/config/read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sets the values that depend on several keys. */
static void derive_from_keys(struct settings *settings)
{
    if (!settings->sandbox.image)
        settings->sandbox.image = xstrdup(SETTINGS_DEFAULT_IMAGE);
    if (strcmp(settings->sandbox.image, SETTINGS_DEFAULT_IMAGE) == 0)
        settings->sandbox.image_untrusted = false;
    bool operator_caps = settings->usd_source == SETTINGS_OPERATOR || !isnan(settings->limits.usd);
    list_each (model, &settings->models)
        model->price_only_raises = model->price_source != SETTINGS_OPERATOR && operator_caps;
}

static const struct node *defaults_in(const struct node *root)
{
    list_each (entry, &root->entries)
        if (entry->key && text_equal(entry->key->text, "defaults"))
            return entry->value;
    return NULL;
}

static int read_file(struct reader *reader, const char *bytes, size_t length)
{
    const char *name = reader->name;
    struct error *err = reader->err;
    reader->line = 1;
    if (length > SETTINGS_FILE_MAX)
        return error_set(err, 0, "%s: larger than %zu KiB", name, SETTINGS_FILE_MAX / KIB);
    cleanup_document struct document document = {0};
    if (document_parse(&document, &reader->line, bytes, length, err) < 0)
        return error_wrap(err, "%s:%zu", name, reader->line);
    const struct node *root =
        document.root && reader->in_defaults ? defaults_in(document.root) : document.root;
    if (!root)
        return 0;
    reader->line = root->line;
    reader->path = (struct buf){.max = 256};
    int result = reader_read_root(reader, root);
    derive_from_keys(reader->settings);
    cleanup_free char *path = buf_take(&reader->path);
    if (result == 0)
        return 0;
    if (reader->in_defaults)
        return error_wrap(err, "%s:%zu: defaults%s%s", name, reader->line, *path ? "." : "", path);
    return error_wrap(err, "%s:%zu%s%s", name, reader->line, *path ? ": " : "", path);
}

int settings_apply_located(struct settings *settings, size_t *line, const char *name,
                           const char *bytes, size_t length, enum settings_source source,
                           struct error *err)
{
    struct reader reader = {.settings = settings, .name = name, .source = source, .err = err};
    int result = read_file(&reader, bytes, length);
    *line = reader.line;
    return result;
}

int settings_apply(struct settings *settings, const char *name, const char *bytes, size_t length,
                   enum settings_source source, struct error *err)
{
    size_t line = 0;
    return settings_apply_located(settings, &line, name, bytes, length, source, err);
}

int settings_apply_defaults_of(struct settings *settings, const char *name, const char *bytes,
                               size_t length, struct error *err)
{
    struct reader reader = {.settings = settings,
                            .name = name,
                            .source = SETTINGS_OPERATOR,
                            .in_defaults = true,
                            .err = err};
    return read_file(&reader, bytes, length);
}
