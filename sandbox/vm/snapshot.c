#include "sandbox/vm/snapshot.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "sandbox/vm/accel.h"
#include "sandbox/vm/entries.h"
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

static struct digest key_of(const struct blueprint *blueprint)
{
    cleanup_free char *host = accel_host_description();
    cleanup_free char *text =
        xasprintf("%s %" PRId64 " %" PRId64 " %" PRId64 " %s", blueprint_identity(blueprint).hex,
                  blueprint->size.cpus, blueprint->size.memory_mib, blueprint->size.disk_mib, host);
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

static int lock_key(int *out, const struct digest *key, struct error *err)
{
    return cache_lock_entry(out, "snapshot", key->hex, NULL, deadline_in(CACHE_LOCK_WAIT_MS), err);
}

/* The seal is a digest that detects a damaged snapshot. Hashing all of the memory would cost more
 * than the restore, so it covers only the size and modification time of the two large files. */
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

static int prune(uint64_t *freed, size_t keep, int64_t since, struct error *err)
{
    return entries_prune(freed, "snapshots", (struct entry_limits){keep, UINT64_MAX, since}, err);
}

int snapshots_prune(uint64_t *freed, int64_t since, struct error *err)
{
    return prune(freed, SNAPSHOTS_MAX, since, err);
}

static int write_folder(const char *path, const void *context, struct error *err)
{
    const struct machine_state *state = context;
    cleanup_fd int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup_free char *devices = xasprintf("%s/" DEVICES, path);
    cleanup_free char *seal = xasprintf("%s/" SEAL, path);
    if (sparse_save(folder, MEMORY, state->memory_fd, err) < 0 ||
        sparse_save(folder, DISK, state->disk_fd, err) < 0 ||
        file_write(devices, state->devices.data, state->devices.length, err) < 0)
        return -1;
    struct digest digest = seal_of(folder, &state->devices);
    return file_write(seal, digest.hex, strlen(digest.hex), err);
}

static int publish(const char *path, const struct machine_state *state,
                   const struct workdir *workdir, struct error *err)
{
    uint64_t freed = 0;
    if (folder_remove(path, err) < 0 || prune(&freed, SNAPSHOTS_MAX - 1, 0, err) < 0)
        return -1;
    return entry_publish(path, workdir, write_folder, state, err);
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
    if (machine_boot(&machine, blueprint, MACHINE_NO_DRIVES, true, err) < 0 ||
        warm(machine, err) < 0 || machine_save(out, machine, NULL, err) < 0)
        return -1;
    /* This run can use the state even if it cannot be cached. */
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
