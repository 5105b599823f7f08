#include "runner/project/shelf.h"

#include "base/io.h"
#include "base/log.h"
#include "runner/project/portable.h"
#include "sandbox/vm/entries.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define VALUE "value.json"

static const char *const folders[] = {[SHELF_BASELINE] = "baseline", [SHELF_CHANGES] = "changes"};

json_t *shelf_load(enum shelf shelf, struct digest key, int64_t seconds)
{
    cleanup_free char *folder = NULL;
    struct error ignored;
    if (cache_folder(&folder, folders[shelf], &ignored) < 0)
        return NULL;
    cleanup_free char *path = xasprintf("%s/%s/" VALUE, folder, key.hex);
    json_t *value = NULL;
    struct stat st;
    if (stat(path, &st) < 0 || time(NULL) - st.st_mtime > seconds ||
        json_read_file(&value, path, SHELF_VALUE_MAX, &ignored) < 0)
        return NULL;
    if (shelf == SHELF_BASELINE)
        portable_add_value(key);
    return value;
}

static int prune(uint64_t *freed, enum shelf shelf, int64_t since, struct error *err)
{
    return entries_prune(freed, folders[shelf],
                         (struct entry_limits){SHELF_VALUES_MAX, SHELF_BYTES_MAX, since}, err);
}

static int save(enum shelf shelf, struct digest key, const char *text, struct error *err)
{
    cleanup_free char *folder = NULL;
    if (strlen(text) > SHELF_VALUE_MAX)
        return error_set(err, 0, "it has more than %zu MiB", SHELF_VALUE_MAX / MIB);
    if (cache_folder(&folder, folders[shelf], err) < 0)
        return -1;
    cleanup_free char *entry = xasprintf("%s/%s", folder, key.hex);
    cleanup_free char *path = xasprintf("%s/" VALUE, entry);
    if (folder_make(entry, err) < 0 || file_write(path, text, strlen(text), err) < 0)
        return -1;
    return prune(&(uint64_t){0}, shelf, 0, err);
}

void shelf_save(enum shelf shelf, struct digest key, const json_t *value)
{
    cleanup_free char *text = json_print(value, 0);
    struct error err;
    if (save(shelf, key, text, &err) < 0)
        log_warning("cannot keep a result, so the next run makes it again: %s", err.message);
    else if (shelf == SHELF_BASELINE)
        portable_add_value(key);
}

int shelves_prune(uint64_t *freed, int64_t since, struct error *err)
{
    for (enum shelf shelf = 0; shelf < SHELF_COUNT; shelf++)
        if (prune(freed, shelf, since, err) < 0)
            return -1;
    return 0;
}
