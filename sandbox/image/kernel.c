/* Takes the kernel and the few modules that a guest needs out of Debian's package. */
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "sandbox/image/archives.h"
#include "sandbox/image/debian.h"
#include "sandbox/image/mmdebstrap.h"
#include "sandbox/wire/wire.h"

#include <string.h>
#include <sys/stat.h>

#define KERNEL_PACKAGE "linux-image-cloud-amd64"
#define KERNEL_PREFIX "./boot/vmlinuz-"
#define KERNEL_MAX (64 * MIB)

/* In the order of loading. */
static const char *const module_names[] = {"virtio_ring.ko",
                                           "virtio.ko",
                                           "virtio_mmio.ko",
                                           "virtio_console.ko",
                                           "virtio_blk.ko",
                                           "squashfs.ko",
                                           "overlay.ko",
                                           "vsock.ko",
                                           "vmw_vsock_virtio_transport_common.ko",
                                           "vmw_vsock_virtio_transport.ko",
                                           NULL};

enum { MODULE_COUNT = COUNT_OF(module_names) - 1 };

struct harvest {
    char *version;
    struct buf kernel;
    struct buf modules[MODULE_COUNT];
};

static void harvest_free(struct harvest *harvest)
{
    replace_text(&harvest->version, NULL);
    buf_free(&harvest->kernel);
    for (size_t i = 0; i < MODULE_COUNT; i++)
        buf_free(&harvest->modules[i]);
}

static int pick(void *context, struct archive_entry *entry, struct archive *tar, struct error *err)
{
    struct harvest *harvest = context;
    const char *path = text_or(archive_entry_pathname(entry), "");
    const char *slash = strrchr(path, '/');
    int module = slash ? text_index(module_names, slash + 1) : -1;
    struct buf *into = module >= 0 ? &harvest->modules[module] : NULL;
    if (text_starts_with(path, KERNEL_PREFIX)) {
        replace_text(&harvest->version, xasprintf("Linux %s", path + strlen(KERNEL_PREFIX)));
        into = &harvest->kernel;
    }
    if (!into)
        return 0;
    into->max = KERNEL_MAX;
    return entry_read(into, tar, err) < 0 ? error_wrap(err, "%s", path) : 0;
}

static int archive_modules(struct buf *out, const struct harvest *harvest, struct error *err)
{
    cleanup_strings struct strings paths = {0};
    struct cpio_entry entries[1 + MODULE_COUNT] = {{WIRE_MODULES_FOLDER, S_IFDIR | 0755, NULL}};
    for (size_t i = 0; i < MODULE_COUNT; i++) {
        if (!harvest->modules[i].length)
            return error_set(err, 0, KERNEL_PACKAGE " has no %s", module_names[i]);
        *list_add(&paths) = xasprintf(WIRE_MODULES_FOLDER "/%02zu-%s", i, module_names[i]);
        entries[1 + i] = (struct cpio_entry){paths.items[i], S_IFREG | 0644, &harvest->modules[i]};
    }
    return cpio_write(out, entries, COUNT_OF(entries), err);
}

static int save(const char *name, const struct buf *content, const char *recipe,
                const char *version, const struct workdir *workdir, struct error *err)
{
    cleanup_free char *draft = xasprintf("%s/%s", workdir->path, name);
    cleanup_stored struct stored stored = {
        .name = xstrdup(name), .recipe = xstrdup(recipe), .source = xstrdup(version)};
    if (file_write(draft, content->data, content->length, err) < 0)
        return -1;
    return store_put(&stored, draft, err);
}

static struct digest recipe_digest(void)
{
    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, DEBIAN_SUITE " " KERNEL_PACKAGE);
    for (size_t i = 0; i < MODULE_COUNT; i++)
        hasher_add_text(hasher, module_names[i]);
    return hasher_finish(hasher);
}

int debian_build_kernel(const struct debian_options *options, const struct workdir *workdir,
                        struct error *err)
{
    struct digest recipe = recipe_digest();
    cleanup_fd int lock = -1;
    if (cache_lock(&lock, "kernel", "waiting for another run that fetches the kernel", err) < 0)
        return -1;
    if (!options->force && store_is_current(KERNEL_NAME, recipe.hex, IMAGE_FRESH_SECONDS) &&
        store_is_current(MODULES_NAME, recipe.hex, IMAGE_FRESH_SECONDS))
        return 0;

    log_info("fetching the guest's kernel (" KERNEL_PACKAGE ")");
    CLEANUP(harvest_free) struct harvest harvest = {0};
    struct bootstrap bootstrap = {
        .options = (const char *const[]){"--variant=extract", "--include=" KERNEL_PACKAGE, NULL},
        .mirrors = &options->mirrors,
        .visit = pick,
        .context = &harvest};
    if (mmdebstrap_run(&bootstrap, err) < 0)
        return -1;
    if (!harvest.kernel.length)
        return error_set(err, 0, KERNEL_PACKAGE " has no kernel");

    /* The two must match. Should we die between them, the missing kernel calls for a new build. */
    cleanup_buf struct buf modules = {.max = KERNEL_MAX};
    uint64_t freed = 0;
    if (archive_modules(&modules, &harvest, err) < 0 || store_forget(KERNEL_NAME, err) < 0 ||
        save(MODULES_NAME, &modules, recipe.hex, harvest.version, workdir, err) < 0 ||
        save(KERNEL_NAME, &harvest.kernel, recipe.hex, harvest.version, workdir, err) < 0)
        return -1;
    return store_collect(&freed, err);
}
