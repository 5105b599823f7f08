/* What the trusted tree says about a path. A change's own `.gitattributes` have no say. */
#pragma once

#include "runner/common/readable.h"
#include "runner/git/repository.h"

enum { ENCODING_NAME_MAX = 40 };

enum attribute_state { ATTRIBUTE_UNSPECIFIED, ATTRIBUTE_SET, ATTRIBUTE_UNSET };

struct path_attributes {
    /* From `encoding`, else from `working-tree-encoding`. Empty if neither names one. */
    char encoding[ENCODING_NAME_MAX + 1];
    enum attribute_state generated; /* `linguist-generated` or `linguist-vendored` */
    /* How many bytes of the path, in whole names, exist in the trusted tree. For `a/b/c` it is 3 if
     * the tree has `a/b` and no `c` in it. */
    size_t existing_length;
};

/* Follows git's rules, with the `.gitattributes` of every folder above the path. After an error
 * `out` is zeroed. */
MUST_CHECK int attributes_read(struct path_attributes *out, const struct repository *repository,
                               const char *path, struct error *err);
/* As readable_text_in, with the encoding that is declared for `path`, if that can be read. */
struct readable attributes_decode(struct buf *out, const struct repository *repository,
                                  const char *path, const struct buf *bytes);
