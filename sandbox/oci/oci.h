/* Guest images from OCI images: a registry reference, an OCI archive or folder, or the output of
 * `docker save`. skopeo fetches the layers as they are, and they go from there to the packer. */
#pragma once

#include "sandbox/image/store.h"

struct oci_request {
    const char *name; /* in the cache */
    const char *source;
    bool untrusted;  /* then it can only be a registry at a public address */
    bool keep_stale; /* an earlier conversion serves while the source cannot be asked */
    bool force;      /* converts even what is current */
};

/* Converts the source, unless the cache has its present content under that name. */
MUST_CHECK int oci_build(const struct oci_request *request, const struct workdir *workdir,
                         struct error *err);

/* As store_open, for a reference in `sandbox.image`, which is converted first if need be. */
MUST_CHECK int oci_open(struct stored *out, int *fd, const char *source, bool untrusted,
                        const struct workdir *workdir, struct error *err);
