#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Writes folder/name. Returns false if it does not fit. */
bool path_join(char *out, size_t size, const char *folder, const char *name)
{
    size_t folder_length = strlen(folder);
    size_t name_length = strlen(name);
    if (folder_length + name_length + 2 > size)
        return false;
    memcpy(out, folder, folder_length);
    out[folder_length] = '/';
    memcpy(out + folder_length + 1, name, name_length + 1);
    return true;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
