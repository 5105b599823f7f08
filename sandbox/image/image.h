/* Guest images: root file systems in the cache, known by name. */
#pragma once

#include "sandbox/image/pack.h"
#include "sandbox/image/store.h"

#define IMAGE_DEFAULT "default"
/* After this long `glovebox image build` builds anew, to take in security updates. */
#define IMAGE_FRESH_SECONDS (INT64_C(7) * 24 * 60 * 60)

#define IMAGE_BUNDLE_DAMAGED "the bundle is damaged; delete %s, and unpack or download it again"

/* The start of the name under which an OCI reference's conversion is kept. */
#define IMAGE_CONVERTED_PREFIX "_oci-"

enum { IMAGE_NAME_MAX = 64, IMAGES_CONVERTED_MAX = 8 };

/* A name is a lower-case letter or digit, then also `.`, `_` and `-`. Anything else, such as
 * `alpine:3`, is an OCI reference. What the cache keeps for itself begins with `_`. */
bool image_name_is_valid(const char *name);

struct image_recipe {
    const char *name;
    const char *source;   /* for people, such as a reference */
    struct digest digest; /* of all that decides the content */
    int64_t age_max;      /* seconds for which a build from this digest is good; 0 always builds */
    /* Gives the packer every entry, and adds the image's NAME=VALUE settings to `env`. */
    int (*fill)(void *context, struct packer *packer, struct strings *env, struct error *err);
    void *context;
};

/* As store_is_current. The action sets GLOVEBOX_DEFER_REFRESH to its workflow run's id. The first
 * run to find `name` too old then only warns, and leaves the build to the next. A runner that
 * starts each job from a copy of one disk has no next run, and so does not build in every job. */
bool image_is_usable(const char *name, const char *recipe, int64_t age_max);

/* Builds the image unless the cache has it. Of several runs that want it, one builds. */
MUST_CHECK int image_build(const struct image_recipe *recipe, const struct workdir *workdir,
                           struct error *err);

/* Removes the conversions last used before `since` (seconds since 1970) or beyond
 * IMAGES_CONVERTED_MAX, and all content that has no name. Adds the size to `*freed`. */
MUST_CHECK int images_prune(uint64_t *freed, int64_t since, struct error *err);

/* As store_open, but the error for a missing image names the remedy. */
MUST_CHECK int image_open(struct stored *out, int *fd, const char *wanted, struct error *err);
