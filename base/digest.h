/* SHA-256. */
#pragma once

#include "base/error.h"

struct digest {
    char hex[65];
};

struct hasher;

NEVER_NULL struct hasher *hasher_new(void);
/* Each part is framed by its length, so ("ab", "c") and ("a", "bc") differ. */
void hasher_add(struct hasher *hasher, const void *bytes, size_t length);
/* NULL counts as empty. */
void hasher_add_text(struct hasher *hasher, const char *text);
/* Frees the hasher. */
struct digest hasher_finish(struct hasher *hasher);

/* Plain SHA-256, as sha256sum prints it. */
struct digest digest_of(const void *bytes, size_t length);
MUST_CHECK int digest_of_file(struct digest *out, const char *path, struct error *err);
