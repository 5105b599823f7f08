/* The requests for a changed file's text and patch. */
#include "runner/git/jailed/patch.h"
#include "runner/git/jailed/requests.h"
#include "runner/git/jailed/view.h"

#include <errno.h>

/* Takes a path, a blob, a mode and an encoding from the request. */
static int load_view(struct view *out, const struct session *session, struct message *request,
                     struct error *err)
{
    const char *path = take_text(request);
    git_oid blob = take_oid(request);
    bool is_submodule = take_number(request, UINT32_MAX) == GIT_FILEMODE_COMMIT;
    const char *encoding = take_text(request);
    CLEANUP(git_odb_object_free_at) git_odb_object *object = NULL;
    if (!*path || is_submodule) {
        cleanup_free char *line = xasprintf(SUBMODULE_LINE, oid_text(&blob).hex);
        view_make(out, "", line, is_submodule ? strlen(line) : 0, "");
    } else if (session_read(&object, session, &blob, CHANGED_FILE_MAX, err) == 0) {
        view_make(out, path, git_odb_object_data(object), git_odb_object_size(object), encoding);
    } else if (err->code == EFBIG) {
        view_make(out, "", "", 0, "");
        out->flags = CONTENT_TOO_LARGE;
    } else {
        return error_wrap(err, "%s", path);
    }
    return 0;
}

int serve_read_text(struct session *session, struct message *request, struct error *err)
{
    cleanup_view struct view view = {0};
    if (load_view(&view, session, request, err) < 0)
        return -1;
    if (view.flags & CONTENT_TOO_LARGE)
        return error_set(err, EFBIG, "the limit is %zu MiB", CHANGED_FILE_MAX / MIB);
    reply_data(view.text.data, view.text.length);
    return 0;
}

static enum patch_kind classify(const struct view *head, const struct view *base, bool is_deleted)
{
    if (head->flags & CONTENT_BINARY)
        return base->text.length > 0 ? PATCH_TURNED_BINARY : PATCH_BINARY;
    if (is_deleted && base->flags & CONTENT_BINARY)
        return PATCH_BINARY;
    return (head->flags | base->flags) & CONTENT_TOO_LARGE ? PATCH_TOO_LARGE : PATCH_TEXT;
}

static void restore_bom(struct view *view)
{
    struct buf marked = {.max = view->text.length + sizeof BYTE_ORDER_MARK};
    buf_add_text(&marked, BYTE_ORDER_MARK);
    buf_add(&marked, view->text.data, view->text.length);
    buf_free(&view->text);
    view->text = marked;
}

static void mark_lookalikes(struct view *view)
{
    struct buf marked = {.max = 2 * view->text.length};
    readable_mark_lookalikes(&marked, buf_text(&view->text), view->text.length);
    buf_free(&view->text);
    view->text = marked;
}

static void send_hunk(void *fields, const struct hunk *hunk, const struct object_id *place,
                      const struct buf *text)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        put_number(fields, (uint64_t)hunk->start[side]);
        put_number(fields, (uint64_t)hunk->lines[side]);
    }
    put_text(fields, place->hex);
    put_number(fields, text->length);
    reply_send(REPLY_ITEM, fields);
    reply_data(text->data, text->length);
}

int serve_patch(struct session *session, struct message *request, struct error *err)
{
    struct message peek = *request;
    bool is_deleted = !*take_text(&peek);
    cleanup_view struct view head = {0};
    cleanup_view struct view base = {0};
    if (load_view(&head, session, request, err) < 0 || load_view(&base, session, request, err) < 0)
        return -1;
    enum patch_kind kind = classify(&head, &base, is_deleted);
    cleanup_buf struct buf fields = fields_new();
    put_number(&fields, kind);
    put_number(&fields, head.flags);
    put_number(&fields, base.flags);
    reply_send(REPLY_ITEM, &fields);
    if (kind != PATCH_TEXT)
        return 0;
    /* Adding or removing a byte order mark must show as a change to the first line: it can break a
     * `#!`. */
    if ((head.flags ^ base.flags) & CONTENT_BOM && head.text.length && base.text.length)
        restore_bom(head.flags & CONTENT_BOM ? &head : &base);
    /* Otherwise an invalid byte on one side would equal the characters of its escape on the other.
     */
    if ((head.flags ^ base.flags) & CONTENT_ESCAPED)
        mark_lookalikes(head.flags & CONTENT_ESCAPED ? &base : &head);
    return patch_make(&base.text, &head.text, send_hunk, &fields, err);
}
