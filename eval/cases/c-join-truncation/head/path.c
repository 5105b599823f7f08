#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Writes folder/name. Returns false if it does not fit. */
bool path_join(char *out, size_t size, const char *folder, const char *name)
{
    int length = snprintf(out, size, "%s/%s", folder, name);
    return length >= 0 && (size_t)length <= size;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_is_absolute(const char *path)
{
    return path[0] == '/';
}
