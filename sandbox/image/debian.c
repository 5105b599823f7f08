#include "sandbox/image/debian.h"

#include "base/bundle.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "sandbox/image/mmdebstrap.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* These are the basic tools, the system packages that builds commonly expect and the `tools`
 * setting cannot supply, and a pager and editors for `glovebox shell`. */
#define COMMON_PACKAGES                                                                            \
    "ca-certificates,curl,git,ripgrep,procps,patch,file,jq,netbase,passwd,sudo,tzdata,locales,"    \
    "wget,zip,unzip,xz-utils,bzip2,gcc,g++,libc6-dev,make,cmake,ninja-build,autoconf,automake,"    \
    "libtool,ccache,less,nano,vim-tiny,"                                                           \
    "pkgconf,pkg-config,zlib1g-dev,libssl-dev,libffi-dev,libyaml-dev,nodejs,npm,"                  \
    "python3,python-is-python3,python3-dev,python3-pip,python3-setuptools,python3-venv"

struct release {
    const char *suite;
    const char *packages;
};

/* Debian 13 moved zone names such as US/Eastern to a package of their own. */
static const struct release debian_13 = {"trixie", COMMON_PACKAGES ",tzdata-legacy"};
static const struct release debian_12 = {"bookworm", COMMON_PACKAGES};

#define IN_IMAGE(script) ("--customize-hook=chroot \"$1\" sh -ec '" script "'")

static const char *const image_options[] = {
    "--variant=apt",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-include=/usr/share/doc/*/copyright",
    "--dpkgopt=path-exclude=/usr/share/info/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=path-include=/usr/share/locale/locale.alias",
    "--dpkgopt=path-exclude=/usr/share/man/man*/*",
    "--dpkgopt=force-unsafe-io",
    IN_IMAGE("echo en_US.UTF-8 UTF-8 >>/etc/locale.gen; locale-gen"),
    /* The package links these two names only if the compilers were set up before it. */
    IN_IMAGE("for name in cc c++; do ln -sf ../../bin/ccache /usr/lib/ccache/$name; done"),
    IN_IMAGE("useradd --create-home --uid 1001 --user-group --shell /bin/bash runner; "
             "echo \"runner ALL=(ALL:ALL) NOPASSWD: ALL\" >/etc/sudoers.d/runner; "
             /* image_environment holds under sudo too. */
             "echo \"Defaults env_keep += \\\"DEBIAN_FRONTEND PIP_* NPM_CONFIG_*\\\"\" "
             ">/etc/sudoers.d/environment; "
             "chmod 440 /etc/sudoers.d/*; visudo --check --quiet"),
};

/* mmdebstrap copies these from the host, so they are left out of the image. */
static const char *const host_files[] = {"./etc/hostname", "./etc/resolv.conf", NULL};

/* The VM is disposable, so package managers may install system-wide without asking or warning. */
static const char *const image_environment[] = {
    "DEBIAN_FRONTEND=noninteractive", "PIP_BREAK_SYSTEM_PACKAGES=1", "PIP_ROOT_USER_ACTION=ignore",
    "PIP_DISABLE_PIP_VERSION_CHECK=1", "NPM_CONFIG_UPDATE_NOTIFIER=false"};

int debian_package_check(const char *name, struct error *err)
{
    enum { NAME_LENGTH_MAX = 100 };
    size_t length = strspn(name, DEBIAN_PACKAGE_CHARACTERS);
    /* To apt, a final `-` means "remove". */
    if (isalnum((unsigned char)*name) && !name[length] && length <= NAME_LENGTH_MAX &&
        !text_ends_with(name, "-"))
        return 0;
    return error_set(err, 0,
                     "\"%.*s\" is not a Debian package's name; give each name by itself, in lower "
                     "case and with no version",
                     (int)utf8_prefix(name, strlen(name), NAME_LENGTH_MAX), name);
}

int debian_options_check(const struct debian_options *options, struct error *err)
{
    list_each (package, &options->packages)
        if (debian_package_check(*package, err) < 0)
            return error_wrap(err, "--package");
    list_each (mirror, &options->mirrors)
        if (mmdebstrap_mirror_check(*mirror, err) < 0)
            return -1;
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

static const struct release *release_of(const char *name)
{
    return text_equal(name, IMAGE_DEBIAN_12) ? &debian_12 : &debian_13;
}

/* Adds mmdebstrap's options, and returns a digest of all that decides the image's content. */
static struct digest plan_image(struct strings *arguments, const struct release *release,
                                const struct strings *packages)
{
    for (size_t i = 0; i < COUNT_OF(image_options); i++)
        strings_add(arguments, image_options[i]);
    *list_add(arguments) = xasprintf("--include=%s", release->packages);
    list_each (package, packages)
        *list_add(arguments) = xasprintf("--include=%s", *package);

    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, release->suite);
    list_each (argument, arguments)
        hasher_add_text(hasher, *argument);
    for (size_t i = 0; i < COUNT_OF(image_environment); i++)
        hasher_add_text(hasher, image_environment[i]);
    return hasher_finish(hasher);
}

int debian_build_image(const char *name, const struct debian_options *options,
                       const struct workdir *workdir, struct error *err)
{
    if (store_is_bundled(name) && options->force)
        return error_set(err, 0, "this image is part of the bundle; for a newer one, replace %s",
                         bundle_root());
    if (store_is_bundled(name)) {
        cleanup_stored struct stored image = {0};
        cleanup_fd int fd = -1;
        return image_open(&image, &fd, name, err);
    }
    const struct release *release = release_of(name);
    cleanup_strings struct strings arguments = {0};
    struct digest digest = plan_image(&arguments, release, &options->packages);
    *list_add(&arguments) = NULL;
    cleanup_buf struct buf source = {.max = KIB};
    buf_printf(&source, "Debian %s", release->suite);
    list_each (package, &options->packages)
        buf_printf(&source, " +%s", *package);

    struct bootstrap bootstrap = {.suite = release->suite,
                                  .options = (const char *const *)arguments.items,
                                  .mirrors = &options->mirrors,
                                  .visit = pack_entry};
    struct image_recipe recipe = {.name = name,
                                  .source = buf_text(&source),
                                  .digest = digest,
                                  .age_max = options->force ? 0 : IMAGE_FRESH_SECONDS,
                                  .fill = fill,
                                  .context = &bootstrap};
    return image_build(&recipe, workdir, err);
}

static bool is_current_default(const struct stored *image)
{
    cleanup_strings struct strings arguments = {0};
    return text_equal(image->recipe, plan_image(&arguments, &debian_13, &(struct strings){0}).hex);
}

int debian_open_image(struct stored *out, int *fd, const char *name, const struct workdir *workdir,
                      struct error *err)
{
    /* A workflow has no step that builds an image by name, so this one is built at first use. */
    if (text_equal(name, IMAGE_DEBIAN_12)) {
        if (store_open(out, fd, name, err) == 0)
            return 0;
        if (err->code != ENOENT ||
            debian_build_image(name, &(struct debian_options){0}, workdir, err) < 0)
            return error_wrap(err, "prepare the image " IMAGE_DEBIAN_12);
    }
    if (image_open(out, fd, name, err) < 0)
        return -1;
    if (text_equal(name, IMAGE_DEFAULT) && !is_current_default(out))
        log_warning("the default image in the cache (%s) is from another version of Glovebox; run "
                    "`glovebox image build` to get this version's, with Debian 13",
                    out->source);
    return 0;
}
