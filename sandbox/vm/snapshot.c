#include "sandbox/vm/snapshot.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "sandbox/vm/accel.h"
#include "sandbox/vm/files.h"
#include "sandbox/wire/reply.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A snapshot is a folder with these files. It is renamed into place once they are on the disk. */
#define MEMORY "memory"
#define DISK "disk"
#define DEVICES "devices"
#define SEAL "seal"

enum { BYTES_IN_BLOCK = 512 };

static struct digest key_of(const struct blueprint *blueprint)
{
    cleanup_free char *host = accel_host_description();
    cleanup_free char *text =
        xasprintf("%s %" PRId64 " %" PRId64 " %" PRId64 " %s", blueprint_identity(blueprint).hex,
                  blueprint->cpus, blueprint->memory_mib, blueprint->disk_mib, host);
    return digest_of(text, strlen(text));
}

static int path_of(char **out, const struct digest *key, struct error *err)
{
    cleanup_free char *folder = NULL;
    if (cache_folder(&folder, "snapshots", err) < 0)
        return -1;
    *out = xasprintf("%s/%.32s", folder, key->hex);
    return 0;
}

/* Keys share sixteen locks, so that lock files do not pile up. */
static int lock_key(int *out, const struct digest *key, struct error *err)
{
    cleanup_free char *name = xasprintf("snapshot-%c", key->hex[0]);
    return cache_lock(out, name, NULL, err);
}

/* Reading all of the memory would cost more than the restore, so its size and time stand in. */
static struct digest seal_of(int folder, const struct buf *devices)
{
    cleanup_free char *memory = file_stamp(folder, MEMORY);
    cleanup_free char *disk = file_stamp(folder, DISK);
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, memory);
    hasher_add_text(hasher, disk);
    hasher_add(hasher, buf_text(devices), devices->length);
    return hasher_finish(hasher);
}

static bool read_part(struct buf *out, int folder, const char *name)
{
    cleanup_fd int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    struct error ignored;
    return fd >= 0 && file_read_from(out, fd, &ignored) == 0;
}

static bool load(struct machine_state *out, const char *path)
{
    machine_state_free(out);
    *out = MACHINE_STATE_EMPTY;
    cleanup_fd int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup_buf struct buf seal = {.max = KIB};
    if (folder < 0)
        return false;
    out->memory_fd = openat(folder, MEMORY, O_RDONLY | O_CLOEXEC);
    out->disk_fd = openat(folder, DISK, O_RDONLY | O_CLOEXEC);
    futimens(folder, NULL);
    return out->memory_fd >= 0 && out->disk_fd >= 0 && read_part(&out->devices, folder, DEVICES) &&
           read_part(&seal, folder, SEAL) &&
           text_equal(buf_text(&seal), seal_of(folder, &out->devices).hex);
}

struct usage {
    char *path;
    int64_t used_ns;
    uint64_t bytes;
};

static int latest_first(const void *a, const void *b)
{
    int64_t first = ((const struct usage *)a)->used_ns;
    int64_t second = ((const struct usage *)b)->used_ns;
    return (first < second) - (first > second);
}

static struct usage usage_of(const char *folder, const char *name)
{
    static const char *const parts[] = {MEMORY, DISK, DEVICES};
    struct usage usage = {.path = xasprintf("%s/%s", folder, name)};
    cleanup_fd int fd = open(usage.path, O_RDONLY | O_CLOEXEC);
    struct stat st;
    if (fd >= 0 && fstat(fd, &st) == 0)
        usage.used_ns = st.st_mtim.tv_sec * 1000000000 + st.st_mtim.tv_nsec;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (fstatat(fd, parts[i], &st, 0) == 0)
            usage.bytes += (uint64_t)st.st_blocks * BYTES_IN_BLOCK;
    return usage;
}

static int prune(uint64_t *freed, size_t keep, int64_t since, struct error *err)
{
    cleanup_free char *folder = NULL;
    cleanup_strings struct strings names = {0};
    if (cache_folder(&folder, "snapshots", err) < 0 || cache_list(&names, folder, err) < 0)
        return -1;
    LIST_OF(struct usage) all = {0};
    list_each (name, &names)
        *list_add(&all) = usage_of(folder, *name);
    list_sort(&all, latest_first);
    int result = 0;
    for (size_t i = 0; i < all.count; i++) {
        if ((i >= keep || all.items[i].used_ns / 1000000000 < since) && result == 0) {
            result = folder_remove(all.items[i].path, err);
            *freed += all.items[i].bytes;
        }
        free(all.items[i].path);
    }
    free(all.items);
    return result;
}

int snapshots_prune(uint64_t *freed, int64_t since, struct error *err)
{
    return prune(freed, SNAPSHOTS_MAX, since, err);
}

static int write_sparse(int folder, const char *name, int from, struct error *err)
{
    cleanup_fd int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || ftruncate(fd, lseek(from, 0, SEEK_END)) < 0)
        return error_set(err, errno, "create its %s", name);
    if (sparse_compact(fd, from, err) < 0)
        return -1;
    return fsync(fd) < 0 ? error_set(err, errno, "write its %s", name) : 0;
}

static int write_folder(const char *path, const struct machine_state *state, struct error *err)
{
    cleanup_fd int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup_free char *devices = xasprintf("%s/" DEVICES, path);
    cleanup_free char *seal = xasprintf("%s/" SEAL, path);
    if (write_sparse(folder, MEMORY, state->memory_fd, err) < 0 ||
        write_sparse(folder, DISK, state->disk_fd, err) < 0 ||
        file_write(devices, state->devices.data, state->devices.length, err) < 0)
        return -1;
    struct digest digest = seal_of(folder, &state->devices);
    return file_write(seal, digest.hex, strlen(digest.hex), err);
}

static int publish(const char *path, const struct machine_state *state,
                   const struct workdir *workdir, struct error *err)
{
    cleanup_free char *draft = xasprintf("%s/snapshot-XXXXXX", workdir->path);
    uint64_t freed = 0;
    if (folder_remove(path, err) < 0 || prune(&freed, SNAPSHOTS_MAX - 1, 0, err) < 0)
        return -1;
    if (!mkdtemp(draft))
        return error_set(err, errno, "create %s", draft);
    int result = write_folder(draft, state, err);
    if (result == 0 && rename(draft, path) < 0)
        result = error_set(err, errno, "rename to %s", path);
    struct error removal;
    if (result < 0 && folder_remove(draft, &removal) < 0)
        log_warning("%s", removal.message);
    return result;
}

static int warm(const struct machine *machine, struct error *err)
{
    struct deadline deadline = deadline_in(MINUTE_MS);
    struct reply reply;
    if (wire_send(machine->control_fd, WIRE_WARM, 0, NULL, 0, deadline, err) < 0 ||
        reply_await(&reply, machine->control_fd, &(struct reply_rules){0}, deadline, err) < 0)
        return machine_explain(machine, err);
    return reply.type == WIRE_FAILED ? error_set(err, 0, "%s", reply.note) : 0;
}

static int build(struct machine_state *out, const char *path, const struct blueprint *blueprint,
                 struct error *err)
{
    CLEANUP(machine_stop_at) struct machine *machine = NULL;
    machine_state_free(out);
    *out = MACHINE_STATE_EMPTY;
    if (machine_boot(&machine, blueprint, NO_DRIVE, true, err) < 0 || warm(machine, err) < 0 ||
        machine_save(out, machine, err) < 0)
        return -1;
    /* This run has its state either way. */
    if (publish(path, out, blueprint->workdir, err) < 0) {
        if (err->code == ECANCELED)
            return -1;
        log_warning("cannot keep the VM's snapshot, so the next VM must boot too: %s",
                    err->message);
    }
    return 0;
}

bool snapshot_find(struct machine_state *out, const struct blueprint *blueprint)
{
    struct digest key = key_of(blueprint);
    cleanup_free char *path = NULL;
    struct error ignored;
    return path_of(&path, &key, &ignored) == 0 && load(out, path);
}

int snapshot_open(struct machine_state *out, const struct blueprint *blueprint, struct error *err)
{
    if (snapshot_find(out, blueprint))
        return 0;
    struct digest key = key_of(blueprint);
    cleanup_free char *path = NULL;
    cleanup_fd int lock = -1;
    if (path_of(&path, &key, err) < 0 || lock_key(&lock, &key, err) < 0)
        return -1;
    return load(out, path) ? 0 : build(out, path, blueprint, err);
}

int snapshot_discard(const struct blueprint *blueprint, struct error *err)
{
    struct digest key = key_of(blueprint);
    cleanup_free char *path = NULL;
    cleanup_fd int lock = -1;
    if (path_of(&path, &key, err) < 0 || lock_key(&lock, &key, err) < 0)
        return -1;
    return folder_remove(path, err);
}
