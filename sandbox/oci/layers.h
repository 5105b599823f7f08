/* Flattens an image's layers into the packer. They are read twice and never unpacked: once for
 * their names, to learn what survives, and once for that content. */
#pragma once

#include "sandbox/image/pack.h"

/* `paths` are tar files, plain or compressed, from the lowest layer up. */
MUST_CHECK int layers_flatten(struct packer *packer, const struct strings *paths,
                              struct error *err);
