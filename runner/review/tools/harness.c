#include "runner/review/tools/harness.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <string.h>

bool harness_holds(const char *path)
{
    return text_starts_with(path, HARNESS_FOLDER "/");
}

/* A here-document keeps the file readable for the people who see the reproducer. */
static void add_file(struct buf *out, const char *path, const char *content)
{
    cleanup_free char *end = xstrdup("HARNESS");
    for (int number = 2; strstr(content, end); number++)
        replace_text(&end, xasprintf("HARNESS_%d", number));
    int folder_length = (int)(strrchr(path, '/') - path);
    if (folder_length > (int)strlen(HARNESS_FOLDER))
        buf_printf(out, "mkdir -p %.*s\n", folder_length, path);
    /* It always ends in a line feed, which the file may lack. */
    if (text_ends_with(content, "\n"))
        buf_printf(out, "cat >%s <<'%s'\n%s%s\n", path, end, content, end);
    else
        buf_printf(out, "head -c %zu >%s <<'%s'\n%s\n%s\n", strlen(content), path, end, content,
                   end);
    if (text_starts_with(content, "#!"))
        buf_printf(out, "chmod +x %s\n", path);
}

char *harness_script(json_t *harness)
{
    cleanup_buf struct buf script = {.max = 4 * HARNESS_MAX};
    buf_add_text(&script, "mkdir -p " HARNESS_FOLDER "\n");
    const char *path;
    json_t *content;
    json_object_foreach (harness, path, content)
        add_file(&script, path, json_string_value(content));
    return buf_take(&script);
}

static bool is_below(const char *path, const char *folder)
{
    return text_starts_with(path, folder) && path[strlen(folder)] == '/';
}

int harness_put(json_t **harness, const char *path, const char *content, struct error *err)
{
    /* So the path needs no quoting, and stays in the folder. */
    if (!pattern_occurs("^" HARNESS_FOLDER "(?:/\\.?\\w[\\w.-]{0,99}){1,8}\\z", path))
        return error_set(err, 0,
                         "a name in " HARNESS_FOLDER " has only letters, digits, _, - and .");
    const char *known;
    json_t *ignored;
    json_object_foreach (*harness, known, ignored)
        if (is_below(path, known) || is_below(known, path))
            return error_set(err, 0, "%s is in the way; choose another name", known);
    cleanup_json json_t *changed = *harness ? json_copy(*harness) : json_object();
    json_set_text(changed, path, content);
    cleanup_free char *script = strlen(content) <= HARNESS_MAX ? harness_script(changed) : NULL;
    if (!script || strlen(script) > HARNESS_MAX)
        return error_set(err, 0,
                         "the files in " HARNESS_FOLDER
                         " would pass %zu bytes, and are posted with "
                         "each finding; shorten them, and generate large inputs",
                         HARNESS_MAX);
    json_decref(*harness);
    *harness = TAKE(changed);
    return 0;
}

char *harness_include(json_t *harness, const char *reproducer)
{
    if (!harness || !strstr(reproducer, HARNESS_FOLDER))
        return xasprintf("%s", reproducer);
    int shebang = text_starts_with(reproducer, "#!") ? (int)strcspn(reproducer, "\n") : 0;
    cleanup_free char *script = harness_script(harness);
    return xasprintf("%.*s%s%s%s%s", shebang, reproducer, shebang ? "\n" : "", script,
                     shebang ? "" : "\n", reproducer + shebang);
}
