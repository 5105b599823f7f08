#include "sandbox/vm/blueprint.h"

#include "base/bundle.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "sandbox/image/debian.h"
#include "sandbox/oci/oci.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/vmm.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define AGENT_MAX (64 * MIB)

enum { DAY_SECONDS = 24 * 60 * 60, BUNDLE_STALE_DAYS = 30 };

static int find_programs(struct blueprint *blueprint, struct error *err)
{
    cleanup_free char *agent = NULL;
    if (blueprint->vmm->find(&blueprint->vmm_path, err) < 0 || packer_check(err) < 0 ||
        program_find(&blueprint->mkfs_path, "mke2fs", "e2fsprogs", err) < 0 ||
        program_find_helper(&agent, "glovebox-guest", err) < 0)
        return -1;
    return file_read(&blueprint->agent, agent, err);
}

/* A bundle's kernel is as old as the bundle, or up to a week older. */
static void warn_of_stale_bundle(const struct stored *kernel)
{
    int64_t days = (time(NULL) - kernel->built) / DAY_SECONDS;
    if (kernel->bundled && days > BUNDLE_STALE_DAYS)
        log_warning("this bundle is %" PRId64
                    " days old, so its QEMU, libraries and image lack Debian's later "
                    "security updates; replace %s with a newer one",
                    days, bundle_root());
}

static int open_kernel(struct blueprint *blueprint, struct error *err)
{
    if (store_open(&blueprint->kernel, &blueprint->kernel_fd, KERNEL_NAME, err) == 0 &&
        store_open(&blueprint->modules, &blueprint->modules_fd, MODULES_NAME, err) == 0)
        return 0;
    if (err->code != ENOENT)
        return -1;
    if (store_is_bundled(KERNEL_NAME))
        return error_set(err, 0, IMAGE_BUNDLE_DAMAGED, bundle_root());
    return error_set(err, 0,
                     "the guest's kernel and image are missing or damaged; run `glovebox image "
                     "build`");
}

/* A prefix matches only whole components of a name, so that `team` does not cover `team-two`. */
static bool is_listed(const struct strings *prefixes, const char *reference)
{
    list_each (prefix, prefixes)
        if (text_starts_with(reference, *prefix) &&
            (text_ends_with(*prefix, "/") || strchr("/@", reference[strlen(*prefix)]) ||
             (strchr(*prefix, '/') && reference[strlen(*prefix)] == ':')))
            return true;
    return false;
}

static int open_image(struct blueprint *blueprint, const struct sandbox_options *options,
                      struct error *err)
{
    if (image_name_is_valid(options->image))
        return debian_open_image(&blueprint->image, &blueprint->image_fd, options->image,
                                 blueprint->workdir, err);
    bool listed = options->image_untrusted && is_listed(&options->private_images, options->image);
    /* The docker:// prefix keeps a listed name from being read as the path of a local file. */
    cleanup_free char *source = xasprintf("%s%s", listed ? "docker://" : "", options->image);
    return oci_open(&blueprint->image, &blueprint->image_fd, source,
                    options->image_untrusted && !listed, blueprint->workdir, err);
}

int blueprint_open(struct blueprint **out, const struct sandbox_options *options,
                   const struct workdir *workdir, struct error *err)
{
    CLEANUP(blueprint_close_at) struct blueprint *blueprint = xmalloc(sizeof *blueprint);
    *blueprint =
        (struct blueprint){.workdir = workdir,
                           .vmm = options->vmm == VMM_FIRECRACKER ? &vmm_firecracker : &vmm_qemu,
                           .kernel_fd = -1,
                           .modules_fd = -1,
                           .image_fd = -1,
                           .agent.max = AGENT_MAX};
    if (find_programs(blueprint, err) < 0 || open_kernel(blueprint, err) < 0 ||
        open_image(blueprint, options, err) < 0)
        return -1;
    warn_of_stale_bundle(&blueprint->kernel);
    *out = TAKE(blueprint);
    return 0;
}

struct digest blueprint_identity(const struct blueprint *blueprint)
{
    struct hasher *hasher = hasher_new();
    cleanup_free char *vmm = file_stamp(-1, blueprint->vmm_path);
    hasher_add_text(hasher, vmm);
    /* In a bundle that file is only a launcher, and the manifest says what is behind it. */
    cleanup_free char *manifest = bundle_file(BUNDLE_DATA, "manifest.json");
    struct digest contents;
    struct error unreadable;
    if (manifest && digest_of_file(&contents, manifest, &unreadable) == 0)
        hasher_add_text(hasher, contents.hex);
    blueprint->vmm->describe(hasher, blueprint->kvm);
    hasher_add_text(hasher, KERNEL_ARGUMENTS);
    hasher_add_text(hasher, blueprint->kernel.id);
    hasher_add_text(hasher, blueprint->modules.id);
    hasher_add_text(hasher, blueprint->image.id);
    hasher_add(hasher, blueprint->agent.data, blueprint->agent.length);
    return hasher_finish(hasher);
}

void blueprint_close(struct blueprint *blueprint)
{
    free(blueprint->vmm_path);
    free(blueprint->mkfs_path);
    stored_free(&blueprint->kernel);
    stored_free(&blueprint->modules);
    stored_free(&blueprint->image);
    fd_close(&blueprint->kernel_fd);
    fd_close(&blueprint->modules_fd);
    fd_close(&blueprint->image_fd);
    buf_free(&blueprint->agent);
    free(blueprint);
}
