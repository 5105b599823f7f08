#include "sandbox/image/debian.h"

#include "base/text.h"
#include "sandbox/image/mmdebstrap.h"

#include <ctype.h>
#include <string.h>

#define DEFAULT_PACKAGES                                                                           \
    "ca-certificates,curl,git,ripgrep,procps,patch,unzip,xz-utils,netbase,"                        \
    "gcc,libc6-dev,make,pkgconf,python3,python-is-python3,python3-pip,python3-venv,nodejs,npm"

static const char *const image_options[] = {
    "--variant=apt",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-include=/usr/share/doc/*/copyright",
    "--dpkgopt=path-exclude=/usr/share/info/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=path-exclude=/usr/share/man/man*/*",
    "--dpkgopt=force-unsafe-io",
};

/* mmdebstrap copies these from the host. */
static const char *const host_files[] = {"./etc/hostname", "./etc/resolv.conf", NULL};

/* The VM is disposable, so installing into its system is what one wants. */
static const char *const image_environment[] = {
    "DEBIAN_FRONTEND=noninteractive", "PIP_BREAK_SYSTEM_PACKAGES=1", "PIP_ROOT_USER_ACTION=ignore",
    "PIP_DISABLE_PIP_VERSION_CHECK=1", "NPM_CONFIG_UPDATE_NOTIFIER=false"};

int debian_options_check(const struct debian_options *options, struct error *err)
{
    list_each (package, &options->packages)
        if (!isalnum((unsigned char)**package) ||
            (*package)[strspn(*package, "abcdefghijklmnopqrstuvwxyz0123456789+-.")])
            return error_set(err, 0, "\"%s\" is not a Debian package's name; give one a --package",
                             *package);
    list_each (mirror, &options->mirrors)
        if (strchr(*mirror, '@') || !strstr(*mirror, "://"))
            return error_set(err, 0,
                             "a mirror is a URL or a sources.list line, and may hold no password, "
                             "as every guest could read it");
    return 0;
}

static int pack_entry(void *packer, struct archive_entry *entry, struct archive *tar,
                      struct error *err)
{
    if (text_index(host_files, text_or(archive_entry_pathname(entry), "")) >= 0)
        return 0;
    return packer_copy(packer, entry, tar, err);
}

static int fill(void *context, struct packer *packer, struct strings *env, struct error *err)
{
    struct bootstrap bootstrap = *(const struct bootstrap *)context;
    bootstrap.context = packer;
    for (size_t i = 0; i < COUNT_OF(image_environment); i++)
        strings_add(env, image_environment[i]);
    return mmdebstrap_run(&bootstrap, err);
}

int debian_build_image(const char *name, const struct debian_options *options,
                       const struct workdir *workdir, struct error *err)
{
    cleanup_strings struct strings arguments = {0};
    cleanup_buf struct buf source = {.max = KIB};
    buf_add_text(&source, "Debian " DEBIAN_SUITE);
    for (size_t i = 0; i < COUNT_OF(image_options); i++)
        strings_add(&arguments, image_options[i]);
    strings_add(&arguments, "--include=" DEFAULT_PACKAGES);
    list_each (package, &options->packages) {
        *list_add(&arguments) = xasprintf("--include=%s", *package);
        buf_printf(&source, " +%s", *package);
    }

    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, DEBIAN_SUITE);
    list_each (argument, &arguments)
        hasher_add_text(hasher, *argument);
    for (size_t i = 0; i < COUNT_OF(image_environment); i++)
        hasher_add_text(hasher, image_environment[i]);
    *list_add(&arguments) = NULL;

    struct bootstrap bootstrap = {.options = (const char *const *)arguments.items,
                                  .mirrors = &options->mirrors,
                                  .visit = pack_entry};
    struct image_recipe recipe = {.name = name,
                                  .source = buf_text(&source),
                                  .digest = hasher_finish(hasher),
                                  .age_max = options->force ? 0 : IMAGE_FRESH_SECONDS,
                                  .fill = fill,
                                  .context = &bootstrap};
    return image_build(&recipe, workdir, err);
}
