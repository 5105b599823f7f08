#include "sandbox/vm/machine.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "sandbox/image/archives.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/memory_watch.h"
#include "sandbox/vm/scratch.h"
#include "sandbox/vm/vmm.h"
#include "sandbox/wire/reply.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INITRAMFS_MAX (128 * MIB)
#define PANIC_MARK "Kernel panic"

enum { BOOT_ATTEMPTS = 8, BOOT_FIRST_WAIT_MS = 40000, BOOT_LAST_WAIT_MS = 160000 };
enum {
    EMULATED_TIMER_KHZ = 1000000,
    TIMER_PERCENT_MIN = 20,
    TIMER_PERCENT_GOOD = 110,
    TIMER_PERCENT_MAX = 200
};
/* What a VMM holds beside its guest's memory, chiefly the emulator's translated code. */
enum { VMM_OWN_MIB = 384 };
enum { EXIT_WAIT_MS = 2000, LAST_OUTPUT_MAX = 500 };

/* How often a machine has found the host's disk full as it stopped. Stopping frees its space, which
 * would hide from the other machines that their writes may have failed. */
static atomic_uint full_disks;

static struct machine *machine_new(const struct blueprint *blueprint)
{
    struct machine *machine = xmalloc(sizeof *machine);
    *machine = (struct machine){.blueprint = blueprint,
                                .console_fd = -1,
                                .control_fd = -1,
                                .egress_fd = -1,
                                .monitor_fd = -1,
                                .memory_fd = -1,
                                .disk_fd = -1,
                                .full_disks_before = full_disks};
    return machine;
}

uint64_t vmm_file_size_max(const struct blueprint *blueprint)
{
    /* A clone's qcow2 disk needs room for its tables as well as the data. */
    int64_t disk_mib = blueprint->size.disk_mib + blueprint->size.disk_mib / 100 + 1;
    return (uint64_t)LARGER(disk_mib, blueprint->size.memory_mib) * MIB;
}

static int create_memory(struct machine *machine, struct error *err)
{
    return file_in_memory(&machine->memory_fd, machine->blueprint->size.memory_mib * (int64_t)MIB,
                          err);
}

static int start_vmm(struct machine *machine, const struct launch *launch, struct error *err)
{
    const struct blueprint *blueprint = machine->blueprint;
    if (blueprint->vmm->launch(machine, launch, err) < 0)
        return -1;
    if (blueprint->size.memory_mib > blueprint->reserved_mib)
        machine->watch = memory_watch_start(machine->process.pid, machine->memory_fd,
                                            blueprint->reserved_mib + VMM_OWN_MIB, "");
    return 0;
}

static int create_initramfs(int *out, const struct blueprint *blueprint, struct error *err)
{
    cleanup_buf struct buf archive = {.max = INITRAMFS_MAX};
    struct cpio_entry agent = {WIRE_AGENT_PATH, S_IFREG | 0755, &blueprint->agent};
    if (file_read_from(&archive, blueprint->modules_fd, err) < 0 ||
        cpio_write(&archive, &agent, 1, err) < 0)
        return -1;
    return file_from_bytes(out, &archive, err);
}

int machine_try_boot(struct machine **out, const struct blueprint *blueprint,
                     const struct machine_drives *drives, struct deadline deadline,
                     struct error *err)
{
    CLEANUP(machine_stop_at) struct machine *machine = machine_new(blueprint);
    cleanup_fd int initramfs = -1;
    if (create_initramfs(&initramfs, blueprint, err) < 0 ||
        scratch_create(&machine->disk_fd, blueprint, err) < 0 || create_memory(machine, err) < 0)
        return -1;
    struct launch launch = {.drives = drives, .initramfs_fd = initramfs, .deadline = deadline};
    struct reply ready;
    if (start_vmm(machine, &launch, err) < 0 ||
        reply_await(&ready, machine->control_fd, &(struct reply_rules){.value_max = INT64_MAX},
                    deadline, err) < 0) {
        machine_explain(machine, err);
        return -1;
    }
    machine->timer_khz = ready.value;
    *out = TAKE(machine);
    return 0;
}

/* A guest that underestimates its timer's frequency only wakes too often, but one that
 * overestimates it sleeps too long. So the upper bound is the tighter one. */
static bool timer_is_accurate(const struct machine *machine, bool strict)
{
    int64_t percent = machine->timer_khz / (EMULATED_TIMER_KHZ / 100);
    return machine->blueprint->kvm || !ARCH_MEASURES_TIMER ||
           (percent >= TIMER_PERCENT_MIN &&
            percent <= (strict ? TIMER_PERCENT_GOOD : TIMER_PERCENT_MAX));
}

int machine_boot(struct machine **out, const struct blueprint *blueprint,
                 const struct machine_drives *drives, bool for_snapshot, struct error *err)
{
    int64_t wait_ms = BOOT_FIRST_WAIT_MS;
    for (int attempt = 0; attempt < BOOT_ATTEMPTS; attempt++) {
        CLEANUP(machine_stop_at) struct machine *machine = NULL;
        if (machine_try_boot(&machine, blueprint, drives, deadline_in(wait_ms), err) < 0) {
            wait_ms *= 2;
            if (err->code != ETIMEDOUT || wait_ms > BOOT_LAST_WAIT_MS)
                return -1;
            log_info("booting again, as %s", err->message);
        } else if (timer_is_accurate(machine, for_snapshot && attempt < BOOT_ATTEMPTS / 2)) {
            *out = TAKE(machine);
            return 0;
        }
    }
    return error_set(err, 0,
                     "in %d boots the emulated guest could not measure its timer; use KVM, or a "
                     "less busy machine",
                     BOOT_ATTEMPTS);
}

int machine_restore(struct machine **out, const struct blueprint *blueprint,
                    const struct machine_state *state, const struct machine_drives *drives,
                    struct error *err)
{
    CLEANUP(machine_stop_at) struct machine *machine = machine_new(blueprint);
    struct launch launch = {.drives = drives, .initramfs_fd = -1, .state = state};
    /* The memory is filled while the VMM starts up. */
    if (create_memory(machine, err) < 0 ||
        scratch_copy(&machine->disk_fd, blueprint, state->disk_fd, err) < 0 ||
        start_vmm(machine, &launch, err) < 0 ||
        sparse_copy(machine->memory_fd, state->memory_fd, err) < 0)
        return -1;
    *out = TAKE(machine);
    return 0;
}

int machine_clone(struct machine **out, const struct blueprint *blueprint,
                  const struct machine_state *state, const struct machine_drives *drives,
                  struct error *err)
{
    CLEANUP(machine_stop_at) struct machine *machine = machine_new(blueprint);
    struct launch launch = {.drives = drives, .initramfs_fd = -1, .state = state};
    machine->cloned = true;
    if ((blueprint->vmm->shares_files
             ? scratch_create_overlay(&machine->disk_fd, blueprint, err)
             : scratch_copy(&machine->disk_fd, blueprint, state->disk_fd, err)) < 0 ||
        start_vmm(machine, &launch, err) < 0)
        return -1;
    *out = TAKE(machine);
    return 0;
}

int machine_resume(struct machine *machine, const struct machine_state *state, struct error *err)
{
    return machine->blueprint->vmm->resume(machine, &state->devices, err) < 0
               ? machine_explain(machine, err)
               : 0;
}

bool machine_can_save(const struct machine *machine)
{
    return machine->memory_fd >= 0;
}

static uint64_t resident_bytes(pid_t pid)
{
    cleanup_free char *path = xasprintf("/proc/%d/statm", pid);
    cleanup_buf struct buf sizes = {.max = KIB};
    struct error ignored;
    const char *second =
        file_read(&sizes, path, &ignored) < 0 ? NULL : strchr(buf_text(&sizes), ' ');
    return second ? (uint64_t)strtoull(second, NULL, 10) * (uint64_t)getpagesize() : 0;
}

uint64_t machine_memory_held(const struct machine *machine)
{
    if (!machine->blueprint->vmm->shares_files)
        return resident_bytes(machine->process.pid);
    struct stat st;
    return fstat(machine->memory_fd, &st) < 0 ? 0 : (uint64_t)st.st_blocks * S_BLKSIZE;
}

static void end_watch(struct machine *machine)
{
    if (machine->watch)
        machine->evicted = memory_watch_end(TAKE(machine->watch));
}

bool machine_was_evicted(struct machine *machine)
{
    end_watch(machine);
    return machine->evicted;
}

static void end_vmm(struct machine *machine)
{
    end_watch(machine);
    if (machine->blueprint->vmm->release)
        machine->blueprint->vmm->release(machine);
    process_stop(&machine->process);
}

static void discard_memory(const struct machine *machine, const struct buf *spare)
{
    for (size_t i = 0; i < spare->length; i++) {
        int64_t address = (int64_t)(i * WIRE_SPARE_BLOCK);
        int64_t offset = arch_memory_offset(address - machine->blueprint->vmm->memory_start);
        /* If this fails, the memory is only held for longer. */
        if (spare->data[i] && offset >= 0)
            (void)!fallocate(machine->memory_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
                             WIRE_SPARE_BLOCK);
    }
}

int machine_save(struct machine_state *out, struct machine *machine, const struct buf *spare,
                 struct error *err)
{
    /* Killing it after its devices are saved would empty the memory unnoticed. */
    end_watch(machine);
    if (machine->blueprint->vmm->save(&out->devices, machine, err) < 0)
        return machine_explain(machine, err);
    end_vmm(machine);
    if (spare)
        discard_memory(machine, spare);
    out->memory_fd = fd_take(&machine->memory_fd);
    out->disk_fd = fd_take(&machine->disk_fd);
    return file_seal(out->memory_fd, err) < 0 ? -1 : file_reopen_read_only(&out->disk_fd, err);
}

static bool host_disk_is_full(const struct machine *machine)
{
    return cache_free_bytes(machine->blueprint->workdir->path) < MIB;
}

int machine_disk_error(struct machine *machine)
{
    const struct vmm *vmm = machine->blueprint->vmm;
    if (vmm->read_disk_errors)
        vmm->read_disk_errors(machine);
    else if (host_disk_is_full(machine) || full_disks != machine->full_disks_before)
        machine->disk_error = ENOSPC;
    /* QEMU does not count a write that was cut short as a lack of space. */
    if (machine->disk_error && host_disk_is_full(machine))
        machine->disk_error = ENOSPC;
    return machine->disk_error;
}

bool machine_owns_disk(const struct machine *machine)
{
    return !machine->cloned;
}

int machine_take_disk(int *out, struct machine *machine, struct error *err)
{
    end_vmm(machine);
    *out = fd_take(&machine->disk_fd);
    return file_reopen_read_only(out, err);
}

/* Returns the kernel's panic message, or else the end of the console and the log. */
static char *last_output(const struct machine *machine)
{
    cleanup_free char *log = process_log(&machine->process, PROCESS_LOG_MAX);
    cleanup_buf struct buf all = {.max = 2 * PROCESS_LOG_MAX};
    char console[PROCESS_LOG_MAX];
    ssize_t got = read(machine->console_fd, console, sizeof console);
    buf_add(&all, console, got > 0 ? (size_t)got : 0);
    buf_add_text(&all, log);
    const char *panic = strstr(buf_text(&all), PANIC_MARK);
    if (panic)
        return text_repair(panic, SMALLER(strcspn(panic, "\r\n"), LAST_OUTPUT_MAX));
    size_t end = all.length;
    while (end > 0 && isspace((unsigned char)all.data[end - 1]))
        end--;
    size_t length = SMALLER(end, LAST_OUTPUT_MAX);
    return text_repair(buf_text(&all) + end - length, length);
}

int machine_explain(const struct machine *machine, struct error *err)
{
    int code = err->code;
    if (code == ECANCELED || !machine->process.pid)
        return -1;
    bool disconnected = code == EPIPE || code == ECONNRESET;
    int exit_code = 0;
    struct error ignored;
    if (disconnected &&
        process_wait(&machine->process, &exit_code, deadline_in(EXIT_WAIT_MS), &ignored) == 0) {
        const char *name = machine->blueprint->vmm->name;
        if (exit_code == 0)
            error_format(err, 0, "the VM crashed or shut down");
        else if (process_was_killed(&machine->process))
            error_format(err, 0, "%s was ended by signal %d", name, exit_code - 128);
        else
            error_format(err, 0, "%s failed with exit code %d", name, exit_code);
    } else if (code == ETIMEDOUT) {
        error_format(err, 0, "the VM stopped answering");
    } else if (code == EPROTO) {
        error_prepend(err, "the VM broke the protocol");
    }
    cleanup_free char *output = last_output(machine);
    if (*output)
        error_format(err, 0, "%s: %s", err->message, output);
    err->code = code;
    return -1;
}

void machine_stop(struct machine *machine)
{
    end_vmm(machine);
    full_disks += host_disk_is_full(machine);
    /* The next VM needs this space at once, and a killed VMM may hold the file a little longer. */
    if (machine->disk_error)
        (void)!ftruncate(machine->disk_fd, 0);
    fd_close(&machine->console_fd);
    fd_close(&machine->control_fd);
    fd_close(&machine->egress_fd);
    fd_close(&machine->monitor_fd);
    fd_close(&machine->memory_fd);
    fd_close(&machine->disk_fd);
    free(machine);
}

void machine_state_free(struct machine_state *state)
{
    fd_close(&state->memory_fd);
    fd_close(&state->disk_fd);
    buf_free(&state->devices);
}
