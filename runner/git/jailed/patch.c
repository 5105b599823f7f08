#include "runner/git/jailed/patch.h"

#include "base/text.h"
#include "runner/git/jailed/hunk_locator.h"
#include "runner/git/library.h"

#include <errno.h>

struct patcher {
    hunk_sink *sink;
    void *context;
    struct hunk_locator locator;
    struct hunk hunk;
    struct buf text; /* of that hunk */
    size_t hunk_count;
    int64_t growth; /* in bytes, from the lines seen so far */
};

static void end_hunk(struct patcher *patcher)
{
    if (patcher->text.length == 0)
        return;
    const struct hunk *hunk = &patcher->hunk;
    struct object_id place =
        hunk_locate(&patcher->locator, hunk->start[SIDE_BASE], hunk->lines[SIDE_BASE]);
    patcher->sink(patcher->context, hunk, &place, &patcher->text);
    buf_truncate(&patcher->text, 0);
    patcher->hunk_count++;
}

static int on_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *context)
{
    (void)delta;
    struct patcher *patcher = context;
    end_hunk(patcher);
    patcher->hunk = (struct hunk){
        .start = {[SIDE_HEAD] = hunk->new_start, [SIDE_BASE] = hunk->old_start},
        .lines = {[SIDE_HEAD] = hunk->new_lines, [SIDE_BASE] = hunk->old_lines},
    };
    /* libgit2 cuts the function name at a byte count. */
    cleanup_free char *header = text_repair(hunk->header, strcspn(hunk->header, "\r\n"));
    buf_printf(&patcher->text, "%s\n", header);
    return 0;
}

static int on_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
                   const git_diff_line *line, void *context)
{
    (void)delta, (void)hunk;
    struct patcher *patcher = context;
    patcher->growth += (int64_t)line->content_len * ((line->origin == GIT_DIFF_LINE_ADDITION) -
                                                     (line->origin == GIT_DIFF_LINE_DELETION));
    /* The other origins mark a missing last line end, and bring their own text. */
    if (strchr(" +-", line->origin))
        buf_add_char(&patcher->text, line->origin);
    buf_add(&patcher->text, line->content, line->content_len);
    return patcher->text.overflowed ? GIT_EUSER : 0;
}

int patch_make(const struct buf *base, const struct buf *head, hunk_sink *sink, void *context,
               struct error *err)
{
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    /* GitHub's diffs use the heuristic, and comments must land on the same lines. */
    options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    struct patcher patcher = {
        .sink = sink, .context = context, .locator.text = base, .text.max = PATCH_MAX};
    int status = git_diff_buffers(buf_text(base), base->length, NULL, buf_text(head), head->length,
                                  NULL, &options, NULL, NULL, on_hunk, on_line, &patcher);
    if (status == 0)
        end_hunk(&patcher);
    buf_free(&patcher.text);
    if (status == GIT_EUSER)
        return error_set(err, EFBIG, "the diff passes %zu MiB", PATCH_MAX / MIB);
    /* When memory runs out, libgit2 reports success with hunks missing. */
    bool differ = strcmp(buf_text(base), buf_text(head)) != 0;
    if (status < 0 || differ != (patcher.hunk_count > 0) ||
        patcher.growth != (int64_t)head->length - (int64_t)base->length)
        return error_set_plain(err, EFBIG, "comparing its lines takes too much memory");
    return 0;
}
