#include "base/io.h"
#include "sandbox/guest/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* In the order in which the VMM attaches them. */
#define IMAGE_DEVICE "/dev/vda"
#define DRIVE_DEVICE "/dev/vdb"
#define SCRATCH_DEVICE "/dev/vdc"

#define HOST_NAME "glovebox"
#define HOSTS "127.0.0.1 localhost " HOST_NAME "\n::1 localhost ip6-localhost ip6-loopback\n"

static const struct {
    const char *target;
    const char *type;
    const char *options;
} system_mounts[] = {
    {"/proc", "proc", NULL},
    {"/sys", "sysfs", NULL},
    {"/sys/fs/cgroup", "cgroup2", NULL},
    {"/dev", "devtmpfs", NULL},
    {"/dev/pts", "devpts", "gid=5,mode=620,ptmxmode=666"},
    {"/dev/shm", "tmpfs", "mode=1777"},
};

static const struct {
    const char *path;
    const char *target;
} device_links[] = {
    {"/dev/fd", "/proc/self/fd"},
    {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
};

int mount_at(const char *target, const char *type, const char *source, unsigned long flags,
             const char *options, struct error *err)
{
    mkdir(target, 0755);
    if (mount(source, target, type, flags, options) < 0)
        return error_set(err, errno, "mount %s at %s", source, target);
    return 0;
}

/* Mounts a writable view of the folders `lower`, which keeps its changes under `name`. */
static int mount_overlay(const char *target, const char *lower, const char *name, struct error *err)
{
    cleanup_free char *upper = xasprintf("scratch/%s", name);
    cleanup_free char *work = xasprintf("scratch/%s.work", name);
    if (mkdir(upper, 0755) < 0 || mkdir(work, 0755) < 0)
        return error_set(err, errno, "create %s", upper);
    /* Without redirect_dir, renaming one of the lower folders would fail. */
    cleanup_free char *options =
        xasprintf("lowerdir=%s,upperdir=%s,workdir=%s,redirect_dir=on,xino=on", lower, upper, work);
    return mount_at(target, "overlay", "overlay", MS_NOATIME, options, err);
}

/* Moving the mount over / as well keeps user namespaces usable, which a bare chroot would not. */
static int enter_root(const char *root, struct error *err)
{
    cleanup_fd int initramfs = open(".", O_PATH | O_CLOEXEC);
    if (initramfs < 0 || chdir(root) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 ||
        chroot(".") < 0 || fchdir(initramfs) < 0)
        return error_set(err, errno, "enter the image");
    return 0;
}

/* What programs take for granted, and a small image may lack. */
static int furnish(struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(system_mounts); i++)
        if (mount_at(system_mounts[i].target, system_mounts[i].type, system_mounts[i].type,
                     MS_NOSUID, system_mounts[i].options, err) < 0)
            return -1;
    for (size_t i = 0; i < COUNT_OF(device_links); i++)
        if (symlink(device_links[i].target, device_links[i].path) < 0)
            return error_set(err, errno, "create %s", device_links[i].path);
    mkdir("/etc", 0755);
    mkdir("/root", 0700);
    if (mkdir("/tmp", 0755) == 0)
        chmod("/tmp", 01777);
    if (sethostname(HOST_NAME, strlen(HOST_NAME)) < 0)
        return error_set(err, errno, "set the host name");
    unlink("/etc/hosts");
    return file_append("/etc/hosts", HOSTS, strlen(HOSTS), err);
}

int boot_root(struct agent *agent, struct error *err)
{
    umask(022);
    if (mount_at("scratch", "ext4", SCRATCH_DEVICE, MS_NOATIME,
                 "noinit_itable,nobarrier,no_prefetch_block_bitmaps", err) < 0)
        return -1;
    agent->scratch_fd = open("scratch", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (agent->scratch_fd < 0)
        return error_set(err, errno, "open the scratch disk");
    if (mount_at("image", "squashfs", IMAGE_DEVICE, MS_RDONLY, NULL, err) < 0 ||
        mount_overlay("overlay", "image", "image", err) < 0 || enter_root("overlay", err) < 0)
        return -1;
    return furnish(err);
}

int boot_drive(const char *folder, struct error *err)
{
    if (mount_at("drive", "squashfs", DRIVE_DEVICE, MS_RDONLY, NULL, err) < 0)
        return -1;
    cleanup_buf struct buf layers = {.max = 4 * KIB};
    for (unsigned i = 0; i < WIRE_DRIVE_LAYERS_MAX; i++) {
        cleanup_free char *layer = xasprintf("drive/%u", i);
        if (access(layer, F_OK) < 0)
            break;
        buf_printf(&layers, "%s%s", i ? ":" : "", layer);
    }
    return mount_overlay(folder, buf_text(&layers), "drive", err);
}
