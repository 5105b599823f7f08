/* An entry in the cache's `layers` folder has the disk and a record with its digest. It is read
 * with no lock, as it arrives by a rename and its disk never changes. The lock only decides who
 * builds, and is released if its holder dies, so a killed run leaves nothing but a draft in its own
 * folder. */
#include "sandbox/layer.h"

#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "sandbox/box.h"
#include "sandbox/image/image.h"
#include "sandbox/image/stamp.h"
#include "sandbox/vm/entries.h"
#include "sandbox/vm/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define LAYERS "layers"
#define DISK "disk"
#define RECORD "record.json"
/* Changes with the layout of a guest's disk (guest/root.c). */
#define FORMAT "layer 1"
#define RECORD_MAX MIB
#define LIMIT_VARIABLE "GLOVEBOX_LAYERS_MIB"

struct layer_record {
    char *digest; /* of the disk */
    char *stamp;
    char *note;
    char *note_digest;
    int64_t built; /* seconds since 1970 */
};

static const struct field record_fields[] = {
    FIELD(struct layer_record, digest, FIELD_TEXT, .required = true),
    FIELD(struct layer_record, stamp, FIELD_TEXT),
    FIELD(struct layer_record, note, FIELD_TEXT, .required = true),
    FIELD(struct layer_record, note_digest, FIELD_TEXT, .required = true),
    FIELD(struct layer_record, built, FIELD_INTEGER),
};
static const struct record_type record_type = RECORD_TYPE(struct layer_record, record_fields);

struct layer {
    char *name;
    char *path; /* of its entry */
    const struct workdir *workdir;
    struct layer_record record;
    int disk_fd; /* once it is ready */
    int lock_fd; /* held while this run builds it */
};

static struct digest key_of(const struct sandbox *sandbox, const struct layer_request *request)
{
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, FORMAT);
    hasher_add_text(hasher, request->key.hex);
    hasher_add_text(hasher, sandbox_blueprint(sandbox)->image.id);
    hasher_add_text(hasher, sandbox_options(sandbox)->user == BOX_USER_ROOT ? "root" : "runner");
    for (size_t i = 0; i < request->below->layer_count; i++)
        hasher_add_text(hasher, request->below->layers[i]->record.digest);
    return hasher_finish(hasher);
}

static int read_record(struct layer_record *out, const char *folder, struct error *err)
{
    cleanup_free char *path = xasprintf("%s/" RECORD, folder);
    cleanup_json json_t *json = NULL;
    record_free(&record_type, out);
    if (json_read_file(&json, path, RECORD_MAX, err) < 0 ||
        record_from_json(&record_type, out, json, err) < 0)
        return -1;
    bool whole = text_equal(digest_of(out->note, strlen(out->note)).hex, out->note_digest);
    return whole ? 0 : error_set(err, 0, "%s is damaged", path);
}

static int write_record(const char *folder, const struct layer_record *record, struct error *err)
{
    cleanup_free char *path = xasprintf("%s/" RECORD, folder);
    cleanup_json json_t *json = record_to_json(&record_type, record);
    cleanup_free char *text = json_print(json, JSON_INDENT(2));
    return file_write(path, text, strlen(text), err);
}

/* Hashes the whole disk, and renews the stamp (image/stamp.h) if the digest matches. That rewrites
 * the record, so it needs the lock. */
static bool verify(struct layer *layer, int disk)
{
    struct digest digest;
    struct error ignored;
    replace_text(&layer->record.stamp, stamp_of(disk));
    if (sparse_digest(&digest, disk, &ignored) == 0 &&
        text_equal(digest.hex, layer->record.digest)) {
        (void)!write_record(layer->path, &layer->record, &ignored);
        return true;
    }
    if (!cancelled())
        log_warning("the cached layer for %s is damaged, and is built again", layer->name);
    return false;
}

static bool has_expired(const struct layer_record *record)
{
    return time(NULL) - record->built > IMAGE_FRESH_SECONDS;
}

static bool load(struct layer *layer)
{
    cleanup_free char *path = xasprintf("%s/" DISK, layer->path);
    cleanup_fd int disk = open(path, O_RDONLY | O_CLOEXEC);
    struct error ignored;
    if (disk < 0 || read_record(&layer->record, layer->path, &ignored) < 0 ||
        has_expired(&layer->record))
        return false;
    if (!stamp_matches(layer->record.stamp, disk) && (layer->lock_fd < 0 || !verify(layer, disk)))
        return false;
    utimensat(AT_FDCWD, layer->path, NULL, 0);
    layer->disk_fd = fd_take(&disk);
    return true;
}

int layer_create(struct layer **out, struct sandbox *sandbox, const struct layer_request *request,
                 struct error *err)
{
    cleanup_free char *folder = NULL;
    if (cache_folder(&folder, LAYERS, err) < 0)
        return -1;
    *out = xmalloc(sizeof **out);
    **out = (struct layer){.name = xstrdup(request->name),
                           .path = xasprintf("%s/%s", folder, key_of(sandbox, request).hex),
                           .workdir = sandbox_workdir(sandbox),
                           .disk_fd = -1,
                           .lock_fd = -1};
    return 0;
}

int layer_open(struct layer **out, struct sandbox *sandbox, const struct layer_request *request,
               struct error *err)
{
    CLEANUP(layer_close_at) struct layer *layer = NULL;
    if (layer_create(&layer, sandbox, request, err) < 0)
        return -1;
    if (!load(layer)) {
        cleanup_free char *waiting = xasprintf("waiting for another run's %s", request->name);
        if (cache_lock_entry(&layer->lock_fd, "layer", layer_key(layer), waiting, request->deadline,
                             err) < 0)
            return error_wrap(err, "%s", waiting);
        if (load(layer))
            fd_close(&layer->lock_fd);
    }
    *out = TAKE(layer);
    return 0;
}

bool layer_is_ready(const struct layer *layer)
{
    return layer->disk_fd >= 0;
}

/* Makes each layer that is too old to be used again the first to be pruned. */
static int backdate_expired(struct error *err)
{
    cleanup_free char *folder = NULL;
    cleanup_strings struct strings names = {0};
    if (cache_folder(&folder, LAYERS, err) < 0 || cache_list(&names, folder, err) < 0)
        return -1;
    list_each (name, &names) {
        cleanup_free char *path = xasprintf("%s/%s", folder, *name);
        struct layer_record record = {0};
        struct error ignored;
        if (read_record(&record, path, &ignored) == 0 && has_expired(&record))
            utimensat(AT_FDCWD, path, (const struct timespec[2]){0}, 0);
        record_free(&record_type, &record);
    }
    return 0;
}

static int find_limits(struct entry_limits *out, struct error *err)
{
    const char *chosen = text_from_environment(LIMIT_VARIABLE);
    int64_t mib = LAYERS_DEFAULT_MIB;
    if (chosen && !text_to_integer(&mib, chosen, 0, INT32_MAX))
        return error_set(err, 0, LIMIT_VARIABLE " must be a whole number of MiB");
    *out = (struct entry_limits){.count = LAYERS_MAX, .bytes = (uint64_t)mib * MIB};
    return 0;
}

int layers_prune(uint64_t *freed, int64_t since, struct error *err)
{
    struct entry_limits limits;
    if (find_limits(&limits, err) < 0 || backdate_expired(err) < 0)
        return -1;
    limits.used_since = since;
    return entries_prune(freed, LAYERS, limits, err);
}

/* Removes what must go for one more layer of this disk's size. */
static int make_room(int disk, struct error *err)
{
    struct entry_limits limits;
    struct stat st;
    uint64_t freed = 0;
    if (find_limits(&limits, err) < 0 || backdate_expired(err) < 0)
        return -1;
    if (fstat(disk, &st) < 0)
        return error_set(err, errno, "measure it");
    uint64_t bytes = (uint64_t)st.st_blocks * S_BLKSIZE;
    if (bytes > limits.bytes)
        return error_set(err, 0,
                         "its %ju MiB are more than the cache may hold; raise " LIMIT_VARIABLE,
                         (uintmax_t)(bytes / MIB));
    limits.used_since = time(NULL) - IMAGE_FRESH_SECONDS;
    limits.count--;
    limits.bytes -= bytes;
    return entries_prune(&freed, LAYERS, limits, err);
}

static int write_entry(const char *draft, const void *context, struct error *err)
{
    const struct layer *layer = context;
    cleanup_fd int folder = open(draft, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (sparse_save(folder, DISK, layer->disk_fd, err) < 0)
        return -1;
    cleanup_fd int disk = openat(folder, DISK, O_RDONLY | O_CLOEXEC);
    cleanup_free char *stamp = stamp_of(disk);
    struct layer_record record = layer->record;
    record.stamp = stamp;
    return write_record(draft, &record, err);
}

int layer_publish(struct layer *layer, struct error *err)
{
    /* One at a time, or two runs would both count on the same room. */
    cleanup_fd int lock = -1;
    if (cache_lock(&lock, LAYERS, NULL, err) < 0 || folder_remove(layer->path, err) < 0 ||
        make_room(layer->disk_fd, err) < 0 ||
        entry_publish(layer->path, layer->workdir, write_entry, layer, err) < 0)
        return -1;
    /* Changing to the cache's copy frees the space of the run's own. */
    cleanup_free char *path = xasprintf("%s/" DISK, layer->path);
    int copy = open(path, O_RDONLY | O_CLOEXEC);
    if (copy >= 0) {
        fd_close(&layer->disk_fd);
        layer->disk_fd = copy;
    }
    return 0;
}

/* Takes over `*disk`, and releases the build lock. */
static int finish(struct layer *layer, int *disk, const char *note, enum layer_fate fate,
                  struct error *err)
{
    cleanup_fd int build_lock = fd_take(&layer->lock_fd);
    struct digest digest;
    if (sparse_digest(&digest, *disk, err) < 0)
        return -1;
    record_free(&record_type, &layer->record);
    layer->record = (struct layer_record){.digest = xstrdup(digest.hex),
                                          .note = xstrdup(note),
                                          .note_digest = xstrdup(digest_of(note, strlen(note)).hex),
                                          .built = time(NULL)};
    layer->disk_fd = fd_take(disk);
    if (fate == LAYER_CACHED && layer_publish(layer, err) < 0) {
        if (err->code == ECANCELED)
            return -1;
        log_warning("cannot cache the layer for %s, so the next run builds it too: %s", layer->name,
                    err->message);
    }
    return 0;
}

static int seal(struct layer *layer, struct box *box, const struct strings *paths, const char *note,
                enum layer_fate fate, struct error *err)
{
    CLEANUP(box_stop_at) struct box *owned = box;
    cleanup_fd int disk = -1;
    cleanup_buf struct buf payload = {.max = WIRE_REQUEST_MAX};
    list_each (path, paths)
        wire_put_text(&payload, *path);
    struct box_request request = {.type = WIRE_SEAL, .payload = &payload, .extra_ms = BOX_SYNC_MS};
    struct reply reply;
    if (!machine_owns_disk(box->machine))
        return error_set(err, ENOTSUP, "make a layer of a light box or a clone");
    if (box_call_checked(&reply, box, &request, err) < 0 ||
        machine_take_disk(&disk, box->machine, err) < 0)
        return error_wrap(err, "save the files of %s", layer->name);
    return finish(layer, &disk, note, fate, err);
}

int layer_save(struct layer *layer, struct box *box, const char *note, enum layer_fate fate,
               struct error *err)
{
    return seal(layer, box, &(struct strings){0}, note, fate, err);
}

int layer_save_paths(struct layer *layer, struct box *box, const struct strings *paths,
                     const char *note, struct error *err)
{
    return seal(layer, box, paths, note, LAYER_FOR_THIS_RUN, err);
}

int layer_save_note(struct layer *layer, const char *note, struct error *err)
{
    cleanup_fd int disk = -1;
    return file_in_memory(&disk, 0, err) < 0 ? -1 : finish(layer, &disk, note, LAYER_CACHED, err);
}

const char *layer_note(const struct layer *layer)
{
    return layer->record.note;
}

const char *layer_digest(const struct layer *layer)
{
    return layer->record.digest;
}

const char *layer_key(const struct layer *layer)
{
    return strrchr(layer->path, '/') + 1;
}

int layer_fd(const struct layer *layer)
{
    return layer->disk_fd;
}

void layer_close(struct layer *layer)
{
    fd_close(&layer->disk_fd);
    fd_close(&layer->lock_fd);
    record_free(&record_type, &layer->record);
    free(layer->name);
    free(layer->path);
    free(layer);
}
