#include "runner/github/anchor.h"

#include "base/text.h"
#include "runner/finding/lines.h"

bool anchor_find(struct anchor *out, const char *patch, const struct finding *finding)
{
    *out = (struct anchor){0};
    if (!text_starts_with(patch, "@@ -"))
        return false;
    cleanup_lines struct lines lines = lines_of_patch(patch, finding->side);
    struct anchor in_hunk = {0};
    list_each (line, &lines) {
        /* Hunks that touch are one hunk, so a new one starts where the numbers jump. */
        if (line > lines.items && line->number != line[-1].number + 1)
            in_hunk = (struct anchor){0};
        if (line->number < LARGER(finding->start_line, 1) || line->number > finding->line ||
            (finding->side == SIDE_BASE && !line->block))
            continue;
        in_hunk = (struct anchor){in_hunk.line ? in_hunk.start_line : line->number, line->number};
        if (!out->line || in_hunk.line - in_hunk.start_line > out->line - out->start_line)
            *out = in_hunk;
    }
    return out->line > 0;
}
