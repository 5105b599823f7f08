/* The VM of this step may download from any public host, and all repositories share its layer. Both
 * are safe because it gets no file of any repository: only names, which cannot be options, paths or
 * shell syntax. */
#include "runner/project/packages.h"

#include "base/embed.h"
#include "base/text.h"
#include "sandbox/image/debian.h"

#include <string.h>

EMBED_TEXT(installer, "runner/project/packages.sh");

/* Far more than one command may hold, so that too long a list is refused there and not cut here. */
#define SCRIPT_MAX (16 * MIB)

char *packages_script(const struct strings *names)
{
    cleanup_strings struct strings sorted = {0};
    list_each (name, names)
        strings_add_once(&sorted, *name);
    list_sort(&sorted, text_compare_at);
    struct buf script = {.max = SCRIPT_MAX};
    buf_add_text(&script, "set --");
    list_each (name, &sorted)
        buf_printf(&script, " %s", *name);
    buf_printf(&script, "\n%s", installer);
    return buf_take(&script);
}

/* The first row whose text is in the output gives the remedy. */
static const struct {
    const char *text;
    const char *remedy;
} symptoms[] = {
    {"the image has no apt-get", "`packages` needs an image with apt, such as the default one; for "
                                 "another, use its own package manager in `install`"},
    {"the lists of packages could not be downloaded",
     "the mirror in the image's apt sources did not serve its lists; if that lasts, have the "
     "operator build the image with `glovebox image build --force --mirror URL`"},
    {"E: Failed to fetch", "the mirror in the image's apt sources did not serve a package; run the "
                           "review again"},
    {"unmet dependencies", "these packages cannot be installed together; remove one of those that "
                           "apt names from `packages`"},
    {"enough free space", "raise `sandbox.disk_mib`"},
};

/* Adds the package's name that follows each `prefix` in the output. */
static void add_names_after(struct buf *names, const char *output, const char *prefix)
{
    for (const char *at = output; (at = strstr(at, prefix));) {
        at += strlen(prefix);
        buf_printf(names, "%s`%.*s`", names->length ? ", " : "",
                   (int)strspn(at, DEBIAN_PACKAGE_CHARACTERS), at);
    }
}

char *packages_remedy(const char *output)
{
    cleanup_buf struct buf names = {.max = 4 * KIB};
    add_names_after(&names, output, "E: Unable to locate package ");
    if (names.length)
        return xasprintf("no package named %s exists in the image's apt sources; correct "
                         "`packages`, which takes the names of the image's own release",
                         buf_text(&names));
    /* The line goes on with "has no installation candidate". */
    add_names_after(&names, output, "E: Package '");
    if (names.length)
        return xasprintf("no package named %s exists in the image's apt sources, though others "
                         "refer to it; under `packages`, name one that provides or replaces it",
                         buf_text(&names));
    for (size_t i = 0; i < COUNT_OF(symptoms); i++)
        if (strstr(output, symptoms[i].text))
            return xstrdup(symptoms[i].remedy);
    return NULL;
}
