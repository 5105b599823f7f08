/* Takes the kernel and the few modules that a guest needs out of Debian's package. */
#include "base/io.h"
#include "base/progress.h"
#include "base/text.h"
#include "sandbox/arch/arch.h"
#include "sandbox/image/archives.h"
#include "sandbox/image/debian.h"
#include "sandbox/image/mmdebstrap.h"
#include "sandbox/image/modules.h"

#include <string.h>

/* Debian 12's kernel, which has security updates until mid-2028, runs either release's programs. */
#define KERNEL_SUITE "bookworm"
#define KERNEL_PACKAGE "linux-image-cloud-" ARCH_DEBIAN
#define KERNEL_PREFIX "./boot/vmlinuz-"
#define KERNEL_MAX (64 * MIB)
#define MODULE_SUFFIX ".ko"

struct kernel_package {
    char *version;
    struct buf kernel;
    struct modules modules;
};

static void kernel_package_free(struct kernel_package *package)
{
    replace_text(&package->version, NULL);
    buf_free(&package->kernel);
    modules_free(&package->modules);
}

static int extract_entry(void *context, struct archive_entry *entry, struct archive *tar,
                         struct error *err)
{
    struct kernel_package *package = context;
    const char *path = text_or(archive_entry_pathname(entry), "");
    const char *slash = strrchr(path, '/');
    struct buf *into;
    if (text_starts_with(path, KERNEL_PREFIX)) {
        replace_text(&package->version, xasprintf("Linux %s", path + strlen(KERNEL_PREFIX)));
        into = &package->kernel;
    } else if (slash && text_ends_with(slash, MODULE_SUFFIX)) {
        struct module *module = list_add(&package->modules);
        module->name = xstrndup(slash + 1, strlen(slash + 1) - strlen(MODULE_SUFFIX));
        into = &module->content;
    } else {
        return 0;
    }
    into->max = KERNEL_MAX;
    return entry_read(into, tar, err) < 0 ? error_wrap(err, "%s", path) : 0;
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
    hasher_add_text(hasher, KERNEL_SUITE " " KERNEL_PACKAGE);
    modules_describe(hasher);
    return hasher_finish(hasher);
}

int debian_build_kernel(const struct debian_options *options, const struct workdir *workdir,
                        struct error *err)
{
    if (store_is_bundled(KERNEL_NAME))
        return 0;
    struct digest recipe = recipe_digest();
    cleanup_fd int lock = -1;
    if (cache_lock(&lock, "kernel", "waiting for another run that fetches the kernel", err) < 0)
        return -1;
    if (!options->force && image_is_usable(KERNEL_NAME, recipe.hex, IMAGE_FRESH_SECONDS) &&
        store_is_current(MODULES_NAME, recipe.hex, INT64_MAX))
        return 0;

    PROGRESS_SCOPE("fetching the guest's kernel (" KERNEL_PACKAGE ")");
    CLEANUP(kernel_package_free) struct kernel_package package = {0};
    struct bootstrap bootstrap = {
        .suite = KERNEL_SUITE,
        .options = (const char *const[]){"--variant=extract", "--include=" KERNEL_PACKAGE, NULL},
        .mirrors = &options->mirrors,
        .extracts_only = true,
        .visit = extract_entry,
        .context = &package};
    if (mmdebstrap_run(&bootstrap, err) < 0)
        return -1;
    if (!package.kernel.length)
        return error_set(err, 0, KERNEL_PACKAGE " has no kernel");

    /* The kernel and its modules must match. The old kernel is removed first and the new one saved
     * last, so an interrupted build leaves no kernel and has to be repeated. */
    cleanup_buf struct buf modules = {.max = KERNEL_MAX};
    uint64_t freed = 0;
    if (modules_archive(&modules, &package.modules, err) < 0 ||
        store_forget(KERNEL_NAME, err) < 0 ||
        save(MODULES_NAME, &modules, recipe.hex, package.version, workdir, err) < 0 ||
        save(KERNEL_NAME, &package.kernel, recipe.hex, package.version, workdir, err) < 0)
        return -1;
    return store_collect(&freed, err);
}
