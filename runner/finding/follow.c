#include "runner/finding/follow.h"

#include "base/text.h"
#include "runner/finding/lines.h"

#include <stdlib.h>
#include <string.h>

#define FOLLOWED_TEXT_MAX (24 * MIB)

/* Fewer characters, such as a closing brace, say nothing about where a line came from. */
enum { NEIGHBOUR_LENGTH_MIN = 4 };

/* The current lines that took the place of one old line. */
struct span {
    int64_t first;
    int64_t last;     /* below `first` if it was deleted and nothing took its place */
    int64_t expected; /* the likeliest among them */
    bool respaced;    /* its run of changed lines differs only in white space */
};

/* `index` is that of a deleted line. */
static struct span span_of_replacement(const struct lines *old, size_t index,
                                       const struct lines *current)
{
    const struct line *line = &old->items[index];
    size_t start = index;
    size_t end = index;
    while (start > 0 && old->items[start - 1].block == line->block)
        start--;
    while (end < old->count && old->items[end].block == line->block)
        end++;
    size_t added = 0;
    while (added < current->count && current->items[added].block != line->block)
        added++;
    size_t added_end = added;
    while (added_end < current->count && current->items[added_end].block == line->block)
        added_end++;
    return (struct span){line->other_number, line->other_number + (int64_t)(added_end - added) - 1,
                         line->other_number + (int64_t)(index - start),
                         lines_equal(old, (struct line_range){start, end}, current,
                                     (struct line_range){added, added_end})};
}

static struct span span_of(const struct lines *old, const struct lines *current, int64_t number)
{
    /* A line that the patch does not show moves by the offset at the start of the next hunk. */
    int64_t shift = old->final_shift;
    list_each (line, old) {
        if (line->number < number)
            continue;
        if (line->number == number && line->block)
            return span_of_replacement(old, (size_t)(line - old->items), current);
        shift = line->number == number ? line->other_number - number : line->shift_before_hunk;
        break;
    }
    return (struct span){number + shift, number + shift, number + shift, false};
}

static void move_to(struct code_place *place, const char *path, const struct lines *file,
                    struct line_range range)
{
    replace_text(&place->path, xstrdup(path));
    place->first_line = file->items[range.start].number;
    place->last_line = file->items[range.end - 1].number;
    replace_text(&place->lines, lines_text(file, range));
}

static bool share_neighbour(const struct lines *old, struct line_range from,
                            const struct lines *current, struct line_range to)
{
    for (int step = -1; step <= 1; step += 2) {
        const struct line *was = lines_neighbour(old, from, step);
        const struct line *is = lines_neighbour(current, to, step);
        if (was && is && was->code_length >= NEIGHBOUR_LENGTH_MIN &&
            was->code_length == is->code_length &&
            memcmp(old->code.data + was->code_at, current->code.data + is->code_at,
                   is->code_length) == 0)
            return true;
    }
    return false;
}

static bool adds_any(const struct lines *current, struct line_range range)
{
    for (size_t i = range.start; i < range.end; i++)
        if (current->items[i].block)
            return true;
    return false;
}

static bool find_moved(struct code_place *place, const char *code, const struct lines *old,
                       const struct follow_source *source)
{
    struct line_range from = lines_numbered(old, place->first_line, place->last_line);
    bool is_several_lines = place->last_line > place->first_line;
    list_each (file, &source->files) {
        cleanup_lines struct lines current = lines_of_patch(file->patch, SIDE_HEAD);
        for (size_t at = 0; file->path && at < current.count; at++) {
            struct line_range to = lines_match_at(&current, at, code);
            if (adds_any(&current, to) &&
                (is_several_lines || share_neighbour(old, from, &current, to))) {
                move_to(place, file->path, &current, to);
                return true;
            }
        }
    }
    return false;
}

static const struct file_diff *diff_of(const struct follow_source *source, const char *old_path)
{
    list_each (file, &source->files)
        if (text_equal(file->old_path, old_path))
            return file;
    return NULL;
}

static enum code_status search_text(struct code_place *place, const char *code,
                                    const struct lines *file)
{
    struct line_range found =
        lines_find_nearest(file, (struct line_range){0, file->count}, code, place->first_line);
    if (found.start == found.end)
        return CODE_GONE;
    move_to(place, place->path, file, found);
    return CODE_SAME;
}

enum code_status follow_code(struct code_place *place, const struct follow_source *source)
{
    const struct file_diff *diff = diff_of(source, place->path);
    const char *path = diff ? diff->path : place->path;
    cleanup_buf struct buf text = {.max = FOLLOWED_TEXT_MAX};
    if (path)
        source->read(source->context, path, &text);
    cleanup_lines struct lines file = lines_of_text(buf_text(&text));
    cleanup_lines struct lines old = lines_of_patch(diff ? diff->patch : "", SIDE_BASE);
    cleanup_lines struct lines current = lines_of_patch(diff ? diff->patch : "", SIDE_HEAD);
    cleanup_free char *code = without_white_space(place->lines);
    if (!source->has_diff && *code)
        return search_text(place, code, &file);

    struct span first = span_of(&old, &current, place->first_line);
    struct span last = span_of(&old, &current, place->last_line);
    struct line_range region = lines_numbered(&file, first.first, last.last);
    /* The quote may have been dropped to fit the comment state. The lines then count as unchanged
     * for as long as they exist. */
    struct line_range found =
        *code ? lines_find_nearest(&file, region, code, first.expected) : region;
    if (found.start == found.end && (first.respaced || last.respaced))
        found = lines_find_within(&file, region, code);
    if (found.start < found.end) {
        move_to(place, path, &file, found);
        return CODE_SAME;
    }
    if (*code && find_moved(place, code, &old, source))
        return CODE_SAME;
    if (region.start == region.end)
        return CODE_GONE;
    size_t length = (size_t)(place->last_line - place->first_line) + 1;
    move_to(place, path, &file, lines_most_like(&file, region, length, code));
    return CODE_EDITED;
}

void code_place_free(struct code_place *place)
{
    free(TAKE(place->path));
    free(TAKE(place->lines));
}

bool patch_renumber(const char *patch, enum side from, int64_t *first_line, int64_t *last_line)
{
    cleanup_lines struct lines old = lines_of_patch(patch, from);
    list_each (line, &old)
        if (line->block && line->number >= *first_line && line->number <= *last_line)
            return false;
    int64_t first = span_of(&old, &(struct lines){0}, *first_line).first;
    int64_t last = span_of(&old, &(struct lines){0}, *last_line).first;
    if (last - first != *last_line - *first_line)
        return false;
    *first_line = first;
    *last_line = last;
    return true;
}

bool patch_touches(const char *patch, enum side side, int64_t first_line, int64_t last_line)
{
    cleanup_lines struct lines lines = lines_of_patch(patch, side);
    list_each (line, &lines)
        if (line->number >= first_line && line->number <= last_line &&
            (side == SIDE_HEAD || line->block))
            return true;
    return false;
}
