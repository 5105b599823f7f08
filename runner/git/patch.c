#include "base/log.h"
#include "base/text.h"
#include "runner/git/change.h"
#include "runner/git/hunk_locator.h"
#include "runner/git/library.h"

#include <errno.h>
#include <string.h>

#define PATCH_MAX (8 * CHANGED_FILE_MAX)
#define HEADING_MAX (32 * KIB)

static const char *const encoding_names[] = {"UTF-8", "Latin-1", "UTF-16LE", "UTF-16BE", "binary"};

struct content {
    struct buf text;
    enum text_encoding encoding;
    bool too_large;
};

static void content_free(struct content *content)
{
    buf_free(&content->text);
}

static int load_content(struct content *out, const struct repository *repository,
                        const struct changed_file *file, enum side side, struct error *err)
{
    const struct file_version *version = &file->version[side];
    out->text.max = 3 * CHANGED_FILE_MAX;
    if (!version->path)
        return 0;
    cleanup_buf struct buf raw = {.max = CHANGED_FILE_MAX};
    if (change_read_version(file, side, repository, &raw, err) < 0) {
        out->too_large = err->code == EFBIG;
        return out->too_large ? 0 : error_wrap(err, "%s", version->path);
    }
    out->encoding = text_decode(&out->text, buf_text(&raw), raw.length);
    return 0;
}

static const char *mode_name(uint32_t mode)
{
    return mode == GIT_FILEMODE_LINK              ? "symbolic link"
           : mode == GIT_FILEMODE_COMMIT          ? "submodule, not fetched"
           : mode == GIT_FILEMODE_BLOB_EXECUTABLE ? "executable"
                                                  : "plain file";
}

static char *describe(const struct changed_file *file, const struct content *head,
                      const struct content *base)
{
    const struct file_version *now = &file->version[SIDE_HEAD];
    const struct file_version *before = &file->version[SIDE_BASE];
    bool on_both = now->path && before->path;
    struct buf line = {.max = HEADING_MAX};
    log_escape(&line, file->path, strlen(file->path));
    if (!on_both) {
        buf_add_text(&line, now->path ? " (new)" : " (deleted)");
    } else if (strcmp(now->path, before->path) != 0) {
        buf_add_text(&line, " (renamed from ");
        log_escape(&line, before->path, strlen(before->path));
        buf_add_char(&line, ')');
    }
    if (on_both && now->mode != before->mode)
        buf_printf(&line, " (was %s, now %s)", mode_name(before->mode), mode_name(now->mode));
    else if (now->path && now->mode != GIT_FILEMODE_BLOB)
        buf_printf(&line, " (%s)", mode_name(now->mode));
    if (on_both && head->encoding != base->encoding)
        buf_printf(&line, " (was %s, now %s)", encoding_names[base->encoding],
                   encoding_names[head->encoding]);
    else if (head->encoding != TEXT_UTF8)
        buf_printf(&line, " (%s)", encoding_names[head->encoding]);
    if (file->is_lfs_pointer)
        buf_add_text(&line, " (Git LFS pointer, content not fetched)");
    return buf_take(&line);
}

static void add_line(struct changed_file *file, struct buf *text, const git_diff_line *line)
{
    file->added += line->origin == GIT_DIFF_LINE_ADDITION;
    file->deleted += line->origin == GIT_DIFF_LINE_DELETION;
    /* The other origins mark a missing last line end, and bring their own text. */
    if (strchr(" +-", line->origin))
        buf_add_char(text, line->origin);
    buf_add(text, line->content, line->content_len);
}

static int add_hunk(struct changed_file *file, struct buf *text, struct hasher *hasher,
                    git_patch *patch, size_t index)
{
    const git_diff_hunk *source = NULL;
    size_t line_count = 0;
    if (git_patch_get_hunk(&source, &line_count, patch, index) < 0)
        return -1;
    *list_add(&file->hunks) = (struct hunk){
        .start = {[SIDE_HEAD] = source->new_start, [SIDE_BASE] = source->old_start},
        .lines = {[SIDE_HEAD] = source->new_lines, [SIDE_BASE] = source->old_lines},
        .offset = text->length,
    };
    /* libgit2 cuts the function name at a byte count. */
    cleanup_free char *header = text_repair(source->header, strcspn(source->header, "\r\n"));
    buf_printf(text, "%s\n", header);
    size_t body = text->length;
    for (size_t i = 0; i < line_count; i++) {
        const git_diff_line *line = NULL;
        if (git_patch_get_line_in_hunk(&line, patch, index, i) < 0)
            return -1;
        add_line(file, text, line);
    }
    hasher_add(hasher, text->data + body, text->length - body);
    return 0;
}

static int make_patch(struct changed_file *file, const struct buf *base, const struct buf *head,
                      struct hasher *hasher, struct error *err)
{
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    /* GitHub's diffs use the heuristic, and comments must land on the same lines. */
    options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    CLEANUP(git_patch_free_at) git_patch *patch = NULL;
    if (git_patch_from_buffers(&patch, buf_text(base), base->length, NULL, buf_text(head),
                               head->length, NULL, &options) < 0)
        return library_error(err, "compare %s", file->path);
    cleanup_buf struct buf text = {.max = PATCH_MAX};
    for (size_t i = 0; i < git_patch_num_hunks(patch); i++)
        if (add_hunk(file, &text, hasher, patch, i) < 0)
            return library_error(err, "compare %s", file->path);
    struct hunk_locator locator = {.text = base};
    list_each (hunk, &file->hunks)
        hunk_locator_hash(&locator, hasher, hunk->start[SIDE_BASE], hunk->lines[SIDE_BASE]);
    if (text.overflowed)
        file->kind = PATCH_TOO_LARGE;
    file->patch_length = text.length;
    file->patch = xstrndup(text.data, text.length);
    return 0;
}

static enum patch_kind classify(const struct changed_file *file, const struct content *head,
                                const struct content *base)
{
    if (head->encoding == TEXT_BINARY)
        return base->text.length > 0 ? PATCH_TURNED_BINARY : PATCH_BINARY;
    if (!file->version[SIDE_HEAD].path && base->encoding == TEXT_BINARY)
        return PATCH_BINARY;
    return head->too_large || base->too_large ? PATCH_TOO_LARGE : PATCH_TEXT;
}

int change_load_patch(struct changed_file *file, const struct repository *repository,
                      struct error *err)
{
    CLEANUP(content_free) struct content head = {0};
    CLEANUP(content_free) struct content base = {0};
    const struct file_version *version = file->version;
    /* A pure rename or mode change needs no content, however large the file. */
    if (!text_equal(version[SIDE_HEAD].blob.hex, version[SIDE_BASE].blob.hex) &&
        (load_content(&head, repository, file, SIDE_HEAD, err) < 0 ||
         load_content(&base, repository, file, SIDE_BASE, err) < 0))
        return -1;
    file->kind = classify(file, &head, &base);
    file->is_lfs_pointer = text_starts_with(buf_text(&head.text), "version https://git-lfs");
    file->heading = describe(file, &head, &base);

    struct hasher *hasher = hasher_new();
    hasher_add_text(hasher, file->heading);
    int result =
        file->kind == PATCH_TEXT ? make_patch(file, &base.text, &head.text, hasher, err) : 0;
    if (file->hunks.count == 0)
        hasher_add_text(hasher, version[SIDE_HEAD].blob.hex);
    file->patch_id = hasher_finish(hasher);
    return result;
}
