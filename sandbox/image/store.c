#include "sandbox/image/store.h"

#include "base/bundle.h"
#include "base/io.h"
#include "base/text.h"
#include "sandbox/image/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define RECORD_SUFFIX ".json"
#define CONTENT_SUFFIX ".blob"
/* The cache's copy of a bundle's record. It has the stamp, as the bundle may be read-only. */
#define COPY_SUFFIX ".bundled"
#define RECORD_MAX (2 * MIB)
/* Keeps store_collect from taking content whose record is about to be written. */
#define STORE_LOCK "store"

static const struct field stored_fields[] = {
    FIELD(struct stored, name, FIELD_TEXT, .required = true),
    FIELD(struct stored, id, FIELD_TEXT, .required = true),
    FIELD(struct stored, recipe, FIELD_TEXT, .required = true),
    FIELD(struct stored, source, FIELD_TEXT, .required = true),
    FIELD(struct stored, stamp, FIELD_TEXT),
    FIELD(struct stored, bytes, FIELD_INTEGER),
    FIELD(struct stored, built, FIELD_INTEGER),
    FIELD(struct stored, expired_in, FIELD_TEXT),
    FIELD(struct stored, env, FIELD_STRINGS),
};
static const struct record_type stored_type = RECORD_TYPE(struct stored, stored_fields);

void stored_free(struct stored *stored)
{
    record_free(&stored_type, stored);
}

void stored_list_free(struct stored_list *list)
{
    list_each (stored, list)
        stored_free(stored);
    free(list->items);
    *list = (struct stored_list){0};
}

static int path_of(char **out, const char *stem, const char *suffix, struct error *err)
{
    cleanup_free char *folder = NULL;
    if (cache_folder(&folder, "images", err) < 0)
        return -1;
    *out = xasprintf("%s/%s%s", folder, stem, suffix);
    return 0;
}

/* A new string, or NULL if no bundle has that file. */
static char *path_in_bundle(const char *stem, const char *suffix)
{
    cleanup_free char *name = xasprintf("%s%s", stem, suffix);
    return bundle_file(BUNDLE_IMAGES, name);
}

bool store_is_bundled(const char *name)
{
    cleanup_free char *record = path_in_bundle(name, RECORD_SUFFIX);
    return record;
}

int store_path(char **out, const struct stored *stored, struct error *err)
{
    *out = stored->bundled ? path_in_bundle(stored->id, CONTENT_SUFFIX) : NULL;
    return *out ? 0 : path_of(out, stored->id, CONTENT_SUFFIX, err);
}

static int read_record(struct stored *out, const char *path, struct error *err)
{
    cleanup_buf struct buf text = {.max = RECORD_MAX};
    cleanup_json json_t *json = NULL;
    if (file_read(&text, path, err) < 0)
        return -1;
    if (json_parse(&json, buf_text(&text), text.length, err) < 0 ||
        record_from_json(&stored_type, out, json, err) < 0) {
        err->code = ENOENT;
        return error_wrap(err, "%s is damaged", path);
    }
    return 0;
}

static int write_record(const char *path, const struct stored *stored, struct error *err)
{
    cleanup_json json_t *json = json_hide_secrets(record_to_json(&stored_type, stored));
    cleanup_free char *text = json_print(json, JSON_INDENT(2));
    return file_write(path, text, strlen(text), err);
}

/* Reads the content at `path`, which is open as `fd`, and renews the record's stamp if it is whole.
 */
static bool verify(struct stored *stored, const char *record, const char *path, int fd)
{
    struct digest digest;
    struct error ignored;
    replace_text(&stored->stamp, stamp_of(fd));
    if (digest_of_file(&digest, path, &ignored) < 0 || !text_equal(digest.hex, stored->id))
        return false;
    /* If this fails, the next run reads the content too. */
    (void)!write_record(record, stored, &ignored);
    return true;
}

/* Also gives the caller the path at which a new stamp is to be kept. */
static int find_record(struct stored *out, char **path, const char *name, struct error *err)
{
    cleanup_free char *bundled = path_in_bundle(name, RECORD_SUFFIX);
    if (path_of(path, name, bundled ? COPY_SUFFIX : RECORD_SUFFIX, err) < 0 ||
        read_record(out, text_or(bundled, *path), err) < 0)
        return -1;
    out->bundled = bundled;
    cleanup_stored struct stored copy = {0};
    struct error missing;
    if (bundled && read_record(&copy, *path, &missing) == 0 && text_equal(copy.id, out->id))
        replace_text(&out->stamp, TAKE(copy.stamp));
    return 0;
}

int store_open(struct stored *out, int *fd, const char *name, struct error *err)
{
    cleanup_free char *record = NULL;
    cleanup_free char *path = NULL;
    cleanup_stored struct stored stored = {0};
    cleanup_fd int lock = -1;
    if (cache_lock(&lock, STORE_LOCK, NULL, err) < 0 ||
        find_record(&stored, &record, name, err) < 0 || store_path(&path, &stored, err) < 0)
        return -1;
    cleanup_fd int content = open(path, O_RDONLY | O_CLOEXEC);
    struct stat st;
    if (content < 0 || fstat(content, &st) < 0)
        return error_set(err, errno, "open %s", path);
    if (st.st_size != stored.bytes ||
        (!stamp_matches(stored.stamp, content) && !verify(&stored, record, path, content)))
        return error_set(err, ENOENT, "%s is damaged", path);
    utimensat(AT_FDCWD, record, NULL, 0);
    *out = stored;
    stored = (struct stored){0};
    *fd = fd_take(&content);
    return 0;
}

bool store_is_current(const char *name, const char *recipe, int64_t age_max)
{
    cleanup_stored struct stored stored = {0};
    cleanup_fd int fd = -1;
    struct error ignored;
    return store_open(&stored, &fd, name, &ignored) == 0 && text_equal(stored.recipe, recipe) &&
           time(NULL) - stored.built <= age_max;
}

int store_put(struct stored *stored, const char *draft, struct error *err)
{
    struct digest id;
    struct stat st;
    cleanup_fd int fd = open(draft, O_RDONLY | O_CLOEXEC);
    /* A jailed VMM may be another user; the folder keeps everyone else out. */
    if (fd < 0 || fchmod(fd, 0444) < 0 || fsync(fd) < 0 || fstat(fd, &st) < 0)
        return error_set(err, errno, "save %s", draft);
    if (digest_of_file(&id, draft, err) < 0)
        return -1;
    replace_text(&stored->id, xstrdup(id.hex));
    stored->bytes = st.st_size;
    stored->built = time(NULL);

    cleanup_free char *record = NULL;
    cleanup_free char *path = NULL;
    cleanup_fd int lock = -1;
    if (path_of(&record, stored->name, RECORD_SUFFIX, err) < 0 ||
        path_of(&path, stored->id, CONTENT_SUFFIX, err) < 0 ||
        cache_lock(&lock, STORE_LOCK, NULL, err) < 0)
        return -1;
    if (rename(draft, path) < 0)
        return error_set(err, errno, "move %s to %s", draft, path);
    replace_text(&stored->stamp, stamp_of(fd));
    return write_record(record, stored, err);
}

/* Adds the paths of the files whose names end in `suffix`, sorted. */
static int list_files(struct strings *out, const char *folder, const char *suffix,
                      struct error *err)
{
    cleanup_strings struct strings names = {0};
    if (cache_list(&names, folder, err) < 0)
        return -1;
    list_each (name, &names)
        if (text_ends_with(*name, suffix))
            *list_add(out) = xasprintf("%s/%s", folder, *name);
    return 0;
}

static int list_records(struct stored_list *out, const char *folder, bool bundled,
                        struct error *err)
{
    cleanup_strings struct strings paths = {0};
    if (list_files(&paths, folder, RECORD_SUFFIX, err) < 0)
        return -1;
    list_each (path, &paths) {
        struct stored stored = {0};
        struct stat st;
        if (read_record(&stored, *path, err) == 0) {
            stored.used = stat(*path, &st) == 0 ? st.st_mtime : 0;
            stored.bundled = bundled;
            *list_add(out) = stored;
        } else if (err->code != ENOENT) {
            return -1;
        }
    }
    return 0;
}

int store_list(struct stored_list *out, struct error *err)
{
    cleanup_free char *bundled = bundle_file(BUNDLE_IMAGES, "");
    cleanup_free char *folder = NULL;
    if ((bundled && list_records(out, bundled, true, err) < 0) ||
        cache_folder(&folder, "images", err) < 0)
        return -1;
    return list_records(out, folder, false, err);
}

bool store_note_expiry(const char *name, const char *run)
{
    cleanup_stored struct stored stored = {0};
    cleanup_free char *record = NULL;
    struct error ignored;
    cleanup_fd int lock = -1;
    if (cache_lock(&lock, STORE_LOCK, NULL, &ignored) < 0 ||
        find_record(&stored, &record, name, &ignored) < 0)
        return false;
    if (*text_or(stored.expired_in, ""))
        return text_equal(stored.expired_in, run);
    replace_text(&stored.expired_in, xstrdup(run));
    return write_record(record, &stored, &ignored) == 0;
}

int store_forget(const char *name, struct error *err)
{
    cleanup_free char *record = NULL;
    if (path_of(&record, name, RECORD_SUFFIX, err) < 0)
        return -1;
    return folder_remove(record, err);
}

static bool is_named(const struct stored_list *records, const char *path)
{
    list_each (stored, records)
        if (text_starts_with(strrchr(path, '/') + 1, stored->id))
            return true;
    return false;
}

int store_collect(uint64_t *freed, struct error *err)
{
    cleanup_fd int lock = -1;
    CLEANUP(stored_list_free) struct stored_list records = {0};
    cleanup_strings struct strings paths = {0};
    cleanup_free char *folder = NULL;
    if (cache_lock(&lock, STORE_LOCK, NULL, err) < 0 || cache_folder(&folder, "images", err) < 0 ||
        list_records(&records, folder, false, err) < 0 ||
        list_files(&paths, folder, CONTENT_SUFFIX, err) < 0)
        return -1;
    list_each (path, &paths) {
        struct stat st;
        if (!is_named(&records, *path) && stat(*path, &st) == 0 && unlink(*path) == 0)
            *freed += (uint64_t)st.st_size;
    }
    return 0;
}
