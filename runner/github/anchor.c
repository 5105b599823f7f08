#include "runner/github/anchor.h"

#include "base/text.h"
#include "runner/git/library.h"

#include <string.h>

static int64_t commentable_line(const git_diff_line *line, enum side side)
{
    if (side == SIDE_BASE)
        return line->origin == GIT_DIFF_LINE_DELETION ? line->old_lineno : 0;
    bool on_head = line->origin == GIT_DIFF_LINE_ADDITION || line->origin == GIT_DIFF_LINE_CONTEXT;
    return on_head ? line->new_lineno : 0;
}

static struct anchor overlap(git_patch *patch, size_t hunk, const struct finding *finding)
{
    struct anchor found = {0};
    const git_diff_line *line = NULL;
    for (size_t i = 0; git_patch_get_line_in_hunk(&line, patch, hunk, i) == 0; i++) {
        int64_t number = commentable_line(line, finding->side);
        if (number <= 0 || number < finding->start_line || number > finding->line)
            continue;
        found.start_line = found.start_line ? found.start_line : number;
        found.line = number;
    }
    return found;
}

static struct anchor widest_overlap(const char *hunks, const struct finding *finding)
{
    cleanup_free char *text = xasprintf("diff --git a/f b/f\n--- a/f\n+++ b/f\n%s%s", hunks,
                                        text_ends_with(hunks, "\n") ? "" : "\n");
    CLEANUP(git_diff_free_at) git_diff *diff = NULL;
    CLEANUP(git_patch_free_at) git_patch *patch = NULL;
    struct anchor best = {0};
    if (git_diff_from_buffer(&diff, text, strlen(text)) < 0 || git_diff_num_deltas(diff) != 1 ||
        git_patch_from_diff(&patch, diff, 0) < 0)
        return best;
    for (size_t hunk = 0; hunk < git_patch_num_hunks(patch); hunk++) {
        struct anchor found = overlap(patch, hunk, finding);
        if (found.line &&
            (!best.line || found.line - found.start_line > best.line - best.start_line))
            best = found;
    }
    return best;
}

bool anchor_find(struct anchor *out, const char *patch, const struct finding *finding)
{
    if (!text_starts_with(patch, "@@ -"))
        return false;
    library_start();
    *out = widest_overlap(patch, finding);
    return out->line > 0;
}
