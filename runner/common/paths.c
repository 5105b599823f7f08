#include "runner/common/paths.h"

#include "base/text.h"
#include "runner/common/pattern.h"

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

static bool is_below(const char *path, const char *const *folders)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        for (const char *const *name = folders; *name; name++)
            if (strncasecmp(path, *name, (size_t)(slash - path)) == 0 && !(*name)[slash - path])
                return true;
    return false;
}

bool path_is_test(const char *path)
{
    static const char *const folders[] = {"test", "tests",         "spec",     "specs", "__tests__",
                                          "t",    "__snapshots__", "testdata", NULL};
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    /* The pattern is compiled anew each time, which is too slow for every file of a tree. */
    return is_below(path, folders) ||
           ((strstr(name, "est") || strstr(name, "spec")) &&
            pattern_occurs("^(?:test[_-].*|tests?\\.\\w+|conftest\\.py)$|"
                           "(?:[._-](?:tests?|spec)|[a-z0-9]Tests?)\\.\\w+$",
                           name));
}

bool path_has_test_name(const char *path)
{
    return path_is_test(text_or(strrchr(path, '/'), path));
}

enum file_role file_role_of(const char *path)
{
    static const char *const folders[] = {"fixtures",  "__fixtures__", "golden",
                                          "snapshots", "cassettes",    NULL};
    static const char *const data[] = {
        ".json", ".jsonl",  ".xml",    ".yaml",   ".yml", ".csv", ".tsv",      ".html", ".txt",
        ".snap", ".golden", ".stderr", ".stdout", ".out", ".log", ".expected", NULL};
    bool is_test = path_is_test(path);
    if (text_index(data, strrchr(path, '.')) >= 0 && (is_test || is_below(path, folders)))
        return FILE_FIXTURE;
    return path_is_prose(path) ? FILE_PROSE : is_test ? FILE_TEST : FILE_SOURCE;
}
