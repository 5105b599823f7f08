#include "runner/git/packing.h"

#include "base/io.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

int packing_begin(struct packing *out, const struct repository *repository,
                  const struct store *store, struct error *err)
{
    *out = (struct packing){.call = call_new(),
                            .scratch = xasprintf("%s/pack-XXXXXX", repository->folder)};
    if (!mkdtemp(out->scratch))
        return error_set(err, errno, "create %s", out->scratch);
    put_text(&out->call.fields, out->scratch);
    strings_add_all(&out->readable, &store->readable);
    return 0;
}

void packing_end(struct packing *packing)
{
    worker_stop_at(&packing->call.worker);
    call_free(&packing->call);
    free(packing->scratch);
    strings_free(&packing->readable);
}

static bool is_within(const char *path, const char *folder)
{
    return path && text_starts_with(path, folder) && strchr("/", path[strlen(folder)]);
}

int packed_entry_take(struct packed_entry *out, struct message *item, size_t *bytes_left,
                      struct error *err)
{
    out->kind = (enum drive_entry_kind)take_number(item, DRIVE_DELETED);
    const char *path = take_text(item);
    bool is_empty = out->kind == DRIVE_FOLDER || out->kind == DRIVE_DELETED;
    /* A loose object is a little longer than its file. */
    out->size = take_number(item, is_empty                     ? 0
                                  : out->kind == DRIVE_SYMLINK ? PATH_MAX - 1
                                                               : 2 * CHECKOUT_FILE_MAX);
    if (item->malformed || !(is_within(path, "repo") || is_within(path, "history")) ||
        out->size + CHECKOUT_ENTRY_COST > *bytes_left)
        return call_malformed(err);
    *bytes_left -= out->size + CHECKOUT_ENTRY_COST;
    out->path = xstrdup(path);
    return 0;
}

static int copy_entry(struct packing *packing, struct drive *drive, size_t *bytes_left,
                      struct error *err)
{
    struct call *call = &packing->call;
    struct packed_entry entry = {0};
    if (packed_entry_take(&entry, &call->reply, bytes_left, err) < 0)
        return -1;
    cleanup_free char *path = entry.path;
    if (packing->only_history && !is_within(path, "history"))
        return call_malformed(err);
    if (entry.kind == DRIVE_SYMLINK) {
        cleanup_buf struct buf target = {.max = PATH_MAX};
        if (call_data(call, &target, entry.size, err) < 0)
            return -1;
        return drive_add(drive, entry.kind, path, buf_text(&target), target.length, err);
    }
    if (drive_add(drive, entry.kind, path, NULL, entry.size, err) < 0)
        return -1;
    for (struct wire_field piece; entry.size > 0; entry.size -= piece.length)
        if (call_piece(call, &piece, entry.size, err) < 0 ||
            drive_write(drive, piece.bytes, piece.length, err) < 0)
            return -1;
    return 0;
}

static int take_history_file(struct call *call, struct checkout *checkout, struct error *err)
{
    size_t file = take_number(&call->reply, HISTORY_SHALLOW);
    cleanup_buf struct buf content = {.max = HISTORY_FILE_MAX};
    if (call->reply.type != REPLY_HISTORY_FILE || checkout->history_files[file])
        return call_malformed(err);
    if (call_data(call, &content, take_number(&call->reply, HISTORY_FILE_MAX), err) < 0)
        return -1;
    checkout->history_files[file] = buf_take(&content);
    return 0;
}

int packing_run(struct packing *packing, const struct repository *repository,
                enum message_type type, struct checkout *checkout, struct error *err)
{
    struct call *call = &packing->call;
    struct worker_spec spec = {.repository = packing->readable.items[0],
                               .readable = &packing->readable,
                               .writable = packing->scratch,
                               .memory_max = PACK_MEMORY_MAX};
    /* The diffs are made by now, and what their worker has cached would add to the peak. */
    query_stop_idle_workers(repository);
    if (worker_start(&call->worker, &spec, err) < 0 ||
        call_send(call, call->worker, type, repository->deadline, err) < 0)
        return -1;
    size_t bytes_left = CHECKOUT_BYTES_MAX;
    int more;
    while ((more = call_next(call, err)) > 0)
        if ((call->reply.type == REPLY_ITEM ? copy_entry(packing, checkout->drive, &bytes_left, err)
                                            : take_history_file(call, checkout, err)) < 0)
            return -1;
    worker_stop(TAKE(call->worker));
    return more;
}
