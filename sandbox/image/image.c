#include "sandbox/image/image.h"

#include "base/bundle.h"
#include "base/io.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

bool image_name_is_valid(const char *name)
{
    size_t length = strlen(name);
    return isalnum((unsigned char)name[0]) && length <= IMAGE_NAME_MAX &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") == length;
}

static bool is_converted(const struct stored *image)
{
    return text_starts_with(image->name, IMAGE_CONVERTED_PREFIX);
}

int images_prune(uint64_t *freed, int64_t since, struct error *err)
{
    CLEANUP(stored_list_free) struct stored_list images = {0};
    if (store_list(&images, err) < 0)
        return -1;
    list_each (image, &images) {
        size_t used_later = 0;
        list_each (other, &images)
            used_later += is_converted(other) && other->used > image->used;
        if (is_converted(image) && (image->used < since || used_later >= IMAGES_CONVERTED_MAX) &&
            store_forget(image->name, err) < 0)
            return -1;
    }
    return store_collect(freed, err);
}

bool image_is_usable(const char *name, const char *recipe, int64_t age_max)
{
    if (store_is_current(name, recipe, age_max))
        return true;
    const char *run = text_from_environment("GLOVEBOX_DEFER_REFRESH");
    if (!run || !store_is_current(name, recipe, INT64_MAX) || !store_note_expiry(name, run))
        return false;
    log_warning(
        "the guest's %s is over a week old, so the next run on this disk builds it anew; if "
        "each job gets a new disk, rebuild the runner's image for Debian's security updates",
        image_name_is_valid(name) ? "image" : "kernel");
    return true;
}

int image_build(const struct image_recipe *recipe, const struct workdir *workdir, struct error *err)
{
    cleanup_free char *lock_name = xasprintf("image-%s", recipe->name);
    cleanup_fd int lock = -1;
    if (cache_lock(&lock, lock_name, "waiting for another run that builds this image", err) < 0)
        return -1;
    if (recipe->age_max && image_is_usable(recipe->name, recipe->digest.hex, recipe->age_max))
        return 0;

    PROGRESS_SCOPE("building an image from %s", recipe->source);
    cleanup_free char *draft = xasprintf("%s/%s", workdir->path, lock_name);
    cleanup_stored struct stored image = {.name = xstrdup(recipe->name),
                                          .recipe = xstrdup(recipe->digest.hex),
                                          .source = xstrdup(recipe->source)};
    CLEANUP(packer_close_at) struct packer *packer = NULL;
    uint64_t freed = 0;
    if (packer_begin(&packer, draft, PACKER_KEEP_OWNERS, err) < 0 ||
        recipe->fill(recipe->context, packer, &image.env, err) < 0)
        return -1;
    progress_detail("packing it");
    if (packer_finish(packer, err) < 0 || store_put(&image, draft, err) < 0)
        return -1;
    return images_prune(&freed, 0, err);
}

int image_open(struct stored *out, int *fd, const char *wanted, struct error *err)
{
    if (store_open(out, fd, wanted, err) == 0)
        return 0;
    if (err->code != ENOENT)
        return -1;
    if (store_is_bundled(wanted))
        return error_set(err, 0, IMAGE_BUNDLE_DAMAGED, bundle_root());
    if (text_equal(wanted, IMAGE_DEFAULT))
        return error_set(err, 0,
                         "the guest image is missing or damaged; run `glovebox image build`");
    return error_set(err, 0,
                     "the image %s is missing or damaged; run `glovebox image build %s` with "
                     "--package or --from, or name an OCI image with its tag, as in %s:latest",
                     wanted, wanted, wanted);
}
