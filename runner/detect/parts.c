/* The parts that were detected: how to find, name and free them. */
#include "base/text.h"
#include "runner/detect/detect.h"

#include <stdlib.h>
#include <string.h>

enum { DESCRIBED_MAX = 4 };

const struct project_part *detection_find(const struct detection *detection, const char *dir,
                                          const char *ecosystem)
{
    list_each (part, &detection->parts)
        if (text_equal(part->dir, dir) && text_equal(part->ecosystem, ecosystem))
            return part;
    return NULL;
}

char *project_part_describe(const struct project_part *part)
{
    struct buf text = {.max = 4 * KIB};
    buf_printf(&text, "%s%s%s", part->ecosystem, part->dir ? " in " : "", text_or(part->dir, ""));
    size_t shown = 0;
    list_each (tool, &part->tools)
        if (!text_equal(tool->version, TOOL_ANY_VERSION))
            buf_printf(&text, "%s%s %s", shown++ ? ", " : " (", tool->name, tool->version);
    buf_add_text(&text, shown ? ")" : "");
    return buf_take(&text);
}

char *detection_describe(const struct detection *detection)
{
    size_t count = 0;
    list_each (part, &detection->parts)
        count += part->selected;
    struct buf text = {.max = 32 * KIB};
    size_t shown = 0;
    list_each (part, &detection->parts) {
        if (!part->selected || shown == DESCRIBED_MAX)
            continue;
        cleanup_free char *description = project_part_describe(part);
        shown++;
        buf_printf(&text, "%s%s", shown == 1 ? "" : shown == count ? " and " : ", ", description);
    }
    if (shown < count)
        buf_printf(&text, " and %zu more", count - shown);
    return count ? buf_take(&text) : NULL;
}

void detection_free(struct detection *detection)
{
    list_each (part, &detection->parts) {
        free(part->dir);
        free(part->ecosystem);
        tool_versions_free(&part->tools);
        install_setting_free(&part->download);
        install_setting_free(&part->install);
        free(part->setup);
        free(part->build);
        strings_free(&part->env);
        strings_free(&part->path);
        list_each (check, &part->checks)
            check_setting_free(check);
        free(part->checks.items);
        free(part->one_test);
        free(part->languages);
    }
    free(detection->parts.items);
    free(detection->image);
    strings_free(&detection->unreadable);
    *detection = (struct detection){0};
}
