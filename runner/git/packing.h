/* A glovebox-git that packs, and the copying of its entries into a drive. */
#pragma once

#include "runner/git/checkout.h"
#include "runner/git/internal.h"

struct packing {
    struct call call; /* its first field is the scratch folder */
    char *scratch;    /* the one folder that the worker may write in */
    struct strings readable;
    bool only_history; /* an entry outside history/ is refused */
};

/* The caller then adds the other fields of the request, and what else the worker may read. */
MUST_CHECK int packing_begin(struct packing *out, const struct repository *repository,
                             const struct store *store, struct error *err);
/* Runs the request to its end. It does not finish the drive. */
MUST_CHECK int packing_run(struct packing *packing, const struct repository *repository,
                           enum message_type type, struct checkout *checkout, struct error *err);
void packing_end(struct packing *packing);
#define cleanup_packing CLEANUP(packing_end)

struct packed_entry {
    enum drive_entry_kind kind;
    char *path;
    size_t size;
};

/* Reads and checks the item that announces an entry, and charges it to `*bytes_left`. The caller
 * frees the path. */
MUST_CHECK int packed_entry_take(struct packed_entry *out, struct message *item, size_t *bytes_left,
                                 struct error *err);
