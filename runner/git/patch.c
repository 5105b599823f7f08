/* Asks for a changed file's patch or text, and checks that the reply is one. */
#include "base/text.h"
#include "runner/git/heading.h"
#include "runner/git/internal.h"

#include <errno.h>
#include <stdlib.h>

#define PATCH_TIME_MS (30 * SECOND_MS)

static void put_version(struct buf *fields, const struct file_version *version,
                        const char *encoding)
{
    put_text(fields, version->path);
    put_text(fields, version->blob.hex);
    put_number(fields, version->mode);
    put_text(fields, encoding);
}

static int read_declared_encodings(struct changed_file *file, const struct repository *repository,
                                   struct error *err)
{
    struct path_attributes attributes = {0};
    const char *asked = NULL;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct file_version *version = &file->version[side];
        if (!version->path)
            continue;
        if (!text_equal(version->path, asked) &&
            attributes_read(&attributes, repository, version->path, err) < 0)
            return -1;
        asked = version->path;
        memcpy(version->facts.encoding, attributes.encoding, sizeof attributes.encoding);
    }
    return 0;
}

static bool is_text(const char *bytes, size_t length)
{
    return strlen(bytes) == length && utf8_is_valid(bytes, length);
}

int change_read_text(const struct changed_file *file, enum side side,
                     const struct repository *repository, struct buf *out, struct error *err)
{
    const struct file_version *version = &file->version[side];
    if (!version->path)
        return error_set(err, ENOENT, "%s", file->path);
    /* A file whose patch was made has its declared encoding already. */
    struct path_attributes attributes;
    bool is_known = file->hunks.count > 0;
    if (!is_known && attributes_read(&attributes, repository, version->path, err) < 0)
        return -1;
    cleanup_query struct query query = query_new();
    put_version(&query.call.fields, version,
                is_known ? version->facts.encoding : attributes.encoding);
    size_t start = out->length;
    if (query_send(&query, repository, REQUEST_READ_TEXT, PATCH_TIME_MS, err) < 0 ||
        call_all_data(&query.call, out, err) < 0)
        return repository_add_remedy(repository, err);
    return is_text(buf_text(out) + start, out->length - start) ? 0 : call_malformed(err);
}

/* Counts the body's lines into the file, and says whether they are what the hunk claims. */
static bool count_lines(struct changed_file *file, const struct hunk *hunk, const char *body)
{
    int64_t lines[SIDE_COUNT] = {0};
    for (const char *line = body; *line; line++) {
        char origin = *line;
        line = strchr(line, '\n');
        if (!line || !strchr(" +-\\", origin))
            return false;
        lines[SIDE_HEAD] += origin == ' ' || origin == '+';
        lines[SIDE_BASE] += origin == ' ' || origin == '-';
        file->added += origin == '+';
        file->deleted += origin == '-';
    }
    return *body && memcmp(lines, hunk->lines, sizeof lines) == 0;
}

static int take_hunk(struct changed_file *file, struct buf *patch, struct hasher *hasher,
                     struct call *call, struct error *err)
{
    struct hunk hunk = {.offset = patch->length};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        hunk.start[side] = (int64_t)take_number(&call->reply, INT32_MAX);
        hunk.lines[side] = (int64_t)take_number(&call->reply, INT32_MAX);
    }
    hasher_add_text(hasher, take_id(&call->reply).hex);
    size_t length = take_number(&call->reply, PATCH_MAX);
    if (length > patch->max - patch->length)
        return error_set(err, EFBIG, "the diff passes %zu MiB", PATCH_MAX / MIB);
    if (call_data(call, patch, length, err) < 0)
        return -1;
    const char *text = buf_text(patch) + hunk.offset;
    const char *header_end = strchr(text, '\n');
    if (!is_text(text, length) || !text_starts_with(text, "@@ -") || !header_end ||
        !count_lines(file, &hunk, header_end + 1))
        return call_malformed(err);
    hasher_add_text(hasher, header_end + 1);
    *list_add(&file->hunks) = hunk;
    return 0;
}

/* Two different blobs must differ somewhere in what the model sees. */
static bool hides_the_change(const struct changed_file *file)
{
    const struct file_version *version = file->version;
    return file->kind == PATCH_TEXT && file->hunks.count == 0 && version[SIDE_HEAD].path &&
           version[SIDE_BASE].path && !heading_shows_recoding(file) &&
           !(version[SIDE_HEAD].facts.flags & CONTENT_NOTEBOOK);
}

static int receive_patch(struct changed_file *file, struct hasher *hasher,
                         const struct repository *repository, struct error *err)
{
    if (read_declared_encodings(file, repository, err) < 0)
        return -1;
    cleanup_query struct query query = query_new();
    struct call *call = &query.call;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        put_version(&call->fields, &file->version[side], file->version[side].facts.encoding);
    if (query_send(&query, repository, REQUEST_PATCH, PATCH_TIME_MS, err) < 0 ||
        call_item(call, err) < 0)
        return -1;
    file->kind = (enum patch_kind)take_number(&call->reply, PATCH_TOO_LARGE);
    call->reply.malformed |= file->kind == PATCH_NOT_LOADED;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        file->version[side].facts.flags = (unsigned)take_number(&call->reply, CONTENT_FLAGS_ALL);
    if (file->kind != PATCH_TEXT)
        return call_finish(call, err);

    cleanup_buf struct buf patch = {.max = PATCH_MAX};
    int more;
    while ((more = call_next_item(call, err)) > 0)
        if (take_hunk(file, &patch, hasher, call, err) < 0)
            return -1;
    if (more < 0)
        return -1;
    if (hides_the_change(file))
        return error_set_plain(err, EFBIG, "its bytes changed, and its text did not");
    file->patch_length = patch.length;
    file->patch = xstrndup(buf_text(&patch), patch.length);
    return 0;
}

int change_load_patch(struct changed_file *file, const struct repository *repository,
                      struct error *err)
{
    const struct file_version *version = file->version;
    struct hasher *hasher = hasher_new();
    int result = 0;
    if (file->problem) {
        file->kind = PATCH_TOO_LARGE;
    } else if (text_equal(version[SIDE_HEAD].blob.hex, version[SIDE_BASE].blob.hex)) {
        /* A pure rename or mode change needs no content, however large the file. */
        file->kind = PATCH_TEXT;
        file->patch = xstrdup("");
    } else if (receive_patch(file, hasher, repository, err) < 0) {
        bool is_too_costly = err->code == EFBIG || err->code == ENOMEM ||
                             (err->code == ETIMEDOUT && !deadline_passed(repository->deadline));
        file->kind = is_too_costly ? PATCH_TOO_LARGE : PATCH_NOT_LOADED;
        file->problem = is_too_costly ? xstrdup(err->message) : NULL;
        file->hunks.count = file->added = file->deleted = 0;
        result = is_too_costly ? 0 : repository_add_remedy(repository, err);
    }
    replace_text(&file->heading, heading_make(file, repository));
    hasher_add_text(hasher, file->heading);
    if (file->hunks.count == 0)
        hasher_add_text(hasher, version[SIDE_HEAD].blob.hex);
    file->patch_id = hasher_finish(hasher);
    return result;
}
