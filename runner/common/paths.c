#include "runner/common/paths.h"

#include "base/text.h"

#include <string.h>

bool path_mentions(const char *path, const char *const *words)
{
    for (; *words; words++)
        if (strcasestr(path, *words))
            return true;
    return false;
}

bool path_is_prose(const char *path)
{
    static const char *const endings[] = {".md", ".rst", ".txt", ".adoc", ".svg", ".po", NULL};
    static const char *const build_files[] = {"CMakeLists", "requirements", "constraints",
                                              "meson_options", NULL};
    return text_index(endings, strrchr(path, '.')) >= 0 && !path_mentions(path, build_files);
}
