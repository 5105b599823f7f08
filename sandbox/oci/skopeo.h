/* Runs skopeo with the operator's registry login, proxy and CA, and no other secret. */
#pragma once

#include "base/digest.h"
#include "sandbox/oci/source.h"

/* `scratch` is a private folder. This digest changes whenever the image does. */
MUST_CHECK int skopeo_identify(struct digest *out, const struct oci_source *source,
                               const char *scratch, struct error *err);
/* Fills `scratch`/SKOPEO_COPY with manifest.json, and each blob under its digest. */
MUST_CHECK int skopeo_copy(const struct oci_source *source, const char *scratch, struct error *err);

#define SKOPEO_COPY "image"
