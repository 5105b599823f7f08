/* QEMU's microvm. It is given descriptors only, and no path of ours. */
#include "base/io.h"
#include "sandbox/jail/jail.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/qmp.h"
#include "sandbox/vm/vmm.h"
#include "sandbox/wire/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define FIRMWARE_FOLDERS "/usr/share/qemu", "/usr/share/seabios", "/usr/local/share/qemu"

#define QEMU_ARGUMENTS KERNEL_ARGUMENTS " reboot=t"
/* Hardening inside the guest protects nothing of ours, and is dear under emulation. With random
 * addresses, QEMU translates a program and its libraries anew each time that it starts. */
#define EMULATION_ARGUMENTS                                                                        \
    " mitigations=off init_on_alloc=0 hardened_usercopy=off norandmaps psi=0 nowatchdog"           \
    " randomize_kstack_offset=off transparent_hugepage=never lsm=landlock no_timer_check"          \
    " tsc=reliable"

enum { KERNEL_HEAD_BYTES = 256 * 1024, TSC_SAMPLE_NS = 10000000, TSC_READ_TRIES = 5 };

/* QEMU's descriptors. */
enum {
    FD_MEMORY, /* see JAIL_QEMU */
    FD_STDOUT,
    FD_STDERR,
    FD_CONSOLE,
    FD_CONTROL,
    FD_EGRESS,
    FD_MONITOR,
    FD_KERNEL,
    FD_INITRAMFS,
    FD_IMAGE,
    FD_DRIVE,
    FD_DISK,
    FD_SHARED_DISK,
    FD_LAYERS,
    FD_COUNT = FD_LAYERS + WIRE_LAYERS_MAX
};

PRINTF_LIKE(3, 4) static void add(struct strings *argv, const char *option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(argv, option);
    *list_add(argv) = xvasprintf(format, arguments);
    va_end(arguments);
}

static void add_board(struct strings *argv, const struct blueprint *blueprint, bool clone)
{
    strings_add(argv, "-nodefaults");
    strings_add(argv, "-no-user-config");
    strings_add(argv, "-no-reboot");
    add(argv, "-display", "none");
    add(argv, "-machine", "microvm,rtc=on,memory-backend=ram,mem-merge=off,dump-guest-core=off");
    add(argv, "-object",
        "memory-backend-file,id=ram,size=%" PRId64 "M,mem-path=/proc/self/fd/%d,share=%s",
        blueprint->memory_mib, FD_MEMORY, clone ? "off" : "on");
    add(argv, "-m", "%" PRId64, blueprint->memory_mib);
    add(argv, "-smp", "%" PRId64, blueprint->cpus);
    add(argv, "-accel", blueprint->kvm ? "kvm" : "tcg,tb-size=256");
    /* Emulated: x86-64-v2, which current programs assume, and no more. No nested VMs on KVM. */
    add(argv, "-cpu", blueprint->kvm ? "host,-vmx,-svm" : "Westmere,check=off");
    add(argv, "-global", "virtio-mmio.force-legacy=false");
    add(argv, "-kernel", "/proc/self/fd/%d", FD_KERNEL);
}

static void add_file(struct strings *argv, const char *node, int fd, bool read_only)
{
    add(argv, "-add-fd", "fd=%d,set=%d", fd, fd);
    add(argv, "-blockdev", "file,node-name=%s,filename=/dev/fdset/%d,locking=off,%s", node, fd,
        read_only ? "read-only=on" : "cache.no-flush=on,discard=unmap");
}

static void add_device(struct strings *argv, const char *node)
{
    /* By default a full disk on the host would pause the VM for ever. */
    add(argv, "-device", "virtio-blk-device,drive=%s,werror=report", node);
}

/* The guest learns a device's size once, so one that stands in for any is larger than all. */
static void add_optional_drive(struct strings *argv, const char *node, int fd, bool present)
{
    if (present)
        add_file(argv, node, fd, true);
    else
        add(argv, "-blockdev", "null-co,node-name=%s,size=%zu,read-zeroes=on,read-only=on", node,
            MIB * MIB);
    add_device(argv, node);
}

static void add_disks(struct strings *argv, const struct launch *launch)
{
    add_file(argv, "image", FD_IMAGE, true);
    add_device(argv, "image");
    add_optional_drive(argv, "drive", FD_DRIVE, launch->drives->drive_fd != NO_DRIVE);
    add_file(argv, launch->shared ? "changes" : "scratch", FD_DISK, false);
    if (launch->shared) {
        add_file(argv, "shared", FD_SHARED_DISK, true);
        add(argv, "-blockdev", "qcow2,node-name=scratch,file=changes,backing=shared");
    }
    add_device(argv, "scratch");
    for (size_t i = 0; i < WIRE_LAYERS_MAX; i++) {
        cleanup_free char *node = xasprintf("layer%zu", i);
        add_optional_drive(argv, node, FD_LAYERS + (int)i, launch_layer_fd(launch, i) != NO_DRIVE);
    }
}

static void add_streams(struct strings *argv)
{
    add(argv, "-add-fd", "fd=%d,set=%d", FD_CONSOLE, FD_CONSOLE);
    add(argv, "-chardev", "file,id=console,path=/dev/fdset/%d,append=on", FD_CONSOLE);
    add(argv, "-serial", "chardev:console");
    add(argv, "-chardev", "socket,id=control,fd=%d", FD_CONTROL);
    add(argv, "-chardev", "socket,id=egress,fd=%d", FD_EGRESS);
    add(argv, "-chardev", "socket,id=monitor,fd=%d", FD_MONITOR);
    add(argv, "-mon", "monitor,mode=control");
    add(argv, "-device", "virtio-serial-device,max_ports=3");
    add(argv, "-device", "virtserialport,chardev=control,nr=%d", WIRE_PORT_CONTROL);
    add(argv, "-device", "virtserialport,chardev=egress,nr=%d", WIRE_PORT_EGRESS);
}

static void add_hardware(struct strings *argv, const struct blueprint *blueprint,
                         const struct launch *launch)
{
    add_board(argv, blueprint, launch->shared);
    add_streams(argv);
    add_disks(argv, launch);
}

struct instant {
    int64_t nanoseconds;
    uint64_t ticks;
};

/* The tightest of a few tries, as we may be preempted between the two clocks. */
static struct instant read_clocks(void)
{
    struct instant best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; i < TSC_READ_TRIES; i++) {
        struct timespec now;
        uint64_t before = __rdtsc();
        clock_gettime(CLOCK_MONOTONIC_RAW, &now);
        uint64_t gap = __rdtsc() - before;
        if (gap < best_gap)
            best = (struct instant){now.tv_sec * 1000000000 + now.tv_nsec, before};
        best_gap = SMALLER(gap, best_gap);
    }
    return best;
}

/* An emulated guest reads the host's time-stamp counter, and often hangs trying to measure it. */
static uint64_t tsc_khz(void)
{
    struct instant start = read_clocks();
    struct timespec rest = {.tv_nsec = TSC_SAMPLE_NS};
    while (nanosleep(&rest, &rest) < 0) {
    }
    struct instant end = read_clocks();
    return (end.ticks - start.ticks) * 1000000 / (uint64_t)(end.nanoseconds - start.nanoseconds);
}

static const char *kernel_arguments(bool kvm)
{
    return kvm ? QEMU_ARGUMENTS : QEMU_ARGUMENTS EMULATION_ARGUMENTS;
}

static void add_boot(struct strings *argv, bool kvm)
{
    add(argv, "-initrd", "/proc/self/fd/%d", FD_INITRAMFS);
    if (kvm)
        add(argv, "-append", "%s", kernel_arguments(kvm));
    else
        add(argv, "-append", "%s tsc_early_khz=%" PRIu64, kernel_arguments(kvm), tsc_khz());
}

/* A resumed machine must have the boot ROM that a kernel brings, but for that its header will do.
 */
static int cut_kernel(int *out, int kernel, struct error *err)
{
    if (file_in_memory(out, 0, err) < 0)
        return -1;
    if (sendfile(*out, kernel, &(off_t){0}, KERNEL_HEAD_BYTES) < 0)
        return error_set(err, errno, "read the kernel");
    return 0;
}

/* Not a socket, which holds only a few hundred of the single bytes that a serial port writes. */
static int open_console(int *ours, int *theirs, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
        return error_set(err, errno, "create a pipe");
    *ours = ends[0];
    *theirs = ends[1];
    return 0;
}

static int qemu_launch(struct machine *machine, const struct launch *launch, struct error *err)
{
    const struct blueprint *blueprint = machine->blueprint;
    cleanup_strings struct strings argv = {0};
    strings_add(&argv, blueprint->vmm_path);
    add_hardware(&argv, blueprint, launch);
    if (launch->initramfs_fd >= 0)
        add_boot(&argv, blueprint->kvm);
    else
        add(&argv, "-incoming", "defer");
    *list_add(&argv) = NULL;

    cleanup_fd int kernel_head = -1;
    if (launch->initramfs_fd < 0 && cut_kernel(&kernel_head, blueprint->kernel_fd, err) < 0)
        return -1;
    cleanup_fd int console = -1;
    cleanup_fd int control = -1;
    cleanup_fd int egress = -1;
    cleanup_fd int monitor = -1;
    if (open_console(&machine->console_fd, &console, err) < 0 ||
        stream_pair(&machine->control_fd, &control, err) < 0 ||
        stream_pair(&machine->egress_fd, &egress, err) < 0 ||
        stream_pair(&machine->monitor_fd, &monitor, err) < 0)
        return -1;
    /* -1 is PROCESS_NULL. */
    int fds[FD_COUNT] = {[FD_STDOUT] = PROCESS_LOG,
                         [FD_STDERR] = PROCESS_LOG,
                         [FD_CONSOLE] = console,
                         [FD_CONTROL] = control,
                         [FD_EGRESS] = egress,
                         [FD_MONITOR] = monitor,
                         [FD_KERNEL] = kernel_head >= 0 ? kernel_head : blueprint->kernel_fd,
                         [FD_INITRAMFS] = launch->initramfs_fd,
                         [FD_MEMORY] =
                             launch->shared ? launch->shared->memory_fd : machine->memory_fd,
                         [FD_IMAGE] = blueprint->image_fd,
                         [FD_DRIVE] = launch->drives->drive_fd,
                         [FD_DISK] = machine->disk_fd,
                         [FD_SHARED_DISK] = launch->shared ? launch->shared->disk_fd : -1};
    for (size_t i = 0; i < WIRE_LAYERS_MAX; i++)
        fds[FD_LAYERS + i] = launch_layer_fd(launch, i);
    struct process_spec spec = {
        .argv = (const char *const *)argv.items, .fds = fds, .fd_count = FD_COUNT};
    struct jail jail = {.role = JAIL_QEMU,
                        .readable = (const char *const[]){FIRMWARE_FOLDERS, NULL},
                        .file_size_max = vmm_file_size_max(blueprint)};
    return jail_spawn(&machine->process, &jail, &spec, err);
}

static int qemu_find(char **path, struct error *err)
{
    return program_find(path, "qemu-system-x86_64", "qemu-system-x86", err);
}

static void qemu_describe(struct hasher *hasher, bool kvm)
{
    cleanup_strings struct strings argv = {0};
    add_hardware(&argv, &(struct blueprint){.kvm = kvm},
                 &(struct launch){.drives = MACHINE_NO_DRIVES});
    list_each (argument, &argv)
        hasher_add_text(hasher, *argument);
    hasher_add_text(hasher, kernel_arguments(kvm));
}

/* The board leaves the fourth GiB of addresses to devices, and its memory continues above. */
static int64_t qemu_memory_offset(int64_t address)
{
    const int64_t gib = INT64_C(1) << 30;
    if (address < 3 * gib)
        return address;
    return address < 4 * gib ? -1 : address - gib;
}

const struct vmm vmm_qemu = {.name = "qemu",
                             .emulates = true,
                             .find = qemu_find,
                             .describe = qemu_describe,
                             .launch = qemu_launch,
                             .save = qmp_save,
                             .resume = qmp_resume,
                             .memory_offset = qemu_memory_offset};
