/* What comes from Debian's packages: the default image, its variants, and the guest's kernel. */
#pragma once

#include "sandbox/image/image.h"

/* Their names in the store. */
#define KERNEL_NAME "_kernel"
#define MODULES_NAME "_modules" /* a cpio archive, the first part of the initramfs */

/* An image with the default image's packages, from the previous Debian release. */
#define IMAGE_DEBIAN_12 "debian-12"

struct debian_options {
    struct strings packages; /* beside the default image's */
    struct strings mirrors;  /* as mmdebstrap takes them; see mmdebstrap.h for none */
    bool force;              /* build even what is current */
};

#define DEBIAN_PACKAGE_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789+-."

/* Refuses all that apt could take for something other than the name of a package to install. */
MUST_CHECK int debian_package_check(const char *name, struct error *err);
MUST_CHECK int debian_options_check(const struct debian_options *options, struct error *err);
MUST_CHECK int debian_build_image(const char *name, const struct debian_options *options,
                                  const struct workdir *workdir, struct error *err);
/* As image_open. It builds a missing IMAGE_DEBIAN_12, and warns of an outdated default image. */
MUST_CHECK int debian_open_image(struct stored *out, int *fd, const char *name,
                                 const struct workdir *workdir, struct error *err);
/* Every image boots with this kernel. */
MUST_CHECK int debian_build_kernel(const struct debian_options *options,
                                   const struct workdir *workdir, struct error *err);
