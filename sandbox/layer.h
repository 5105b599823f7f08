/* Cached layers: what one box left on its disk, shown read-only in later boxes and later runs.
 *
 *     layer_open(&layer, ...);
 *     if (!layer_is_ready(layer))
 *         start a BOX_TO_SAVE from the same spec, run the work in it, and layer_save(layer, box);
 *     put the layer on top of the spec's others;
 *
 * A layer is the box's own disk, byte for byte. The host copies and hashes it and never looks
 * inside. Once it is ready, threads may share it. */
#pragma once

#include "base/digest.h"
#include "sandbox/sandbox.h"

/* The cache's limits. Saving a layer past them evicts the least recently used. GLOVEBOX_LAYERS_MIB
 * changes the size. */
enum { LAYERS_MAX = 256, LAYERS_DEFAULT_MIB = 20 * 1024 };

struct layer_request {
    /* A digest of all that decides the content, except the image, the user and the layers in
     * `below`, which layer_open adds. Whoever can choose the same key gets, and can make, the same
     * layer. */
    struct digest key;
    const struct box_spec *below;
    const char *name;         /* for the log, such as "install" */
    struct deadline deadline; /* of the wait for another run that builds it */
};

/* If the cache has the layer intact and at most a week old, it is ready. If not, the caller now
 * holds the lock to build it, and others wait until it saves or closes. Hold only one such lock at
 * a time, since different keys may share one. */
MUST_CHECK int layer_open(struct layer **out, struct sandbox *sandbox,
                          const struct layer_request *request, struct error *err);
/* A layer that is not ready, whatever the cache has. It holds no lock, and when it is cached it
 * takes the place of any with the same key. */
MUST_CHECK int layer_create(struct layer **out, struct sandbox *sandbox,
                            const struct layer_request *request, struct error *err);
bool layer_is_ready(const struct layer *layer);

enum layer_fate { LAYER_CACHED, LAYER_FOR_THIS_RUN };

/* Makes the layer ready with the box's files, and frees the box as box_stop does, also on failure.
 * `note` is UTF-8 text to keep with it. A cache that has no room is a warning, not an error. */
MUST_CHECK int layer_save(struct layer *layer, struct box *box, const char *note,
                          enum layer_fate fate, struct error *err);
/* As layer_save for this run, with only the changes at these absolute paths and below them. */
MUST_CHECK int layer_save_paths(struct layer *layer, struct box *box, const struct strings *paths,
                                const char *note, struct error *err);
/* Puts a layer that was saved for this run into the cache. No box may be using it. */
MUST_CHECK int layer_publish(struct layer *layer, struct error *err);
/* For work of which only the note is worth keeping. Such a layer must not be put in a box. */
MUST_CHECK int layer_save_note(struct layer *layer, const char *note, struct error *err);
/* Lends the note of a ready layer. */
NEVER_NULL const char *layer_note(const struct layer *layer);
/* Lends the digest of a ready layer's content. */
NEVER_NULL const char *layer_digest(const struct layer *layer);
/* Lends the name of its folder in the cache's `layers`. */
NEVER_NULL const char *layer_key(const struct layer *layer);
void layer_close(struct layer *layer);
DEFINE_CLEANUP(struct layer, layer_close)

/* Removes the expired ones and those last used before `since` (seconds since 1970), and adds their
 * size to `*freed`. */
MUST_CHECK int layers_prune(uint64_t *freed, int64_t since, struct error *err);
