/* Files with a finding are served first. The others get equal shares of what is left, and what a
 * small one does not need goes to the larger ones, so that one huge file cannot hide the rest. */
#include "runner/report/patch_budget.h"

#include "base/text.h"

#include <string.h>

/* Less would show nothing of use. With too many files, the later ones get no share instead. */
#define SHARE_MIN KIB

static bool has_finding(const struct report *report, const struct file_coverage *file)
{
    list_each (finding, &report->findings)
        if (finding_group(finding) <= GROUP_PREEXISTING && text_equal(finding->path, file->path))
            return true;
    return false;
}

/* The largest share with which all of `sizes` fit in `room`. */
static size_t fair_share(const size_t *sizes, size_t count, size_t room)
{
    size_t low = SHARE_MIN;
    size_t high = REPORT_PATCH_MAX;
    while (low < high) {
        size_t share = (low + high + 1) / 2;
        size_t total = 0;
        for (size_t i = 0; i < count; i++)
            total += SMALLER(sizes[i], share);
        if (total <= room)
            low = share;
        else
            high = share - 1;
    }
    return low;
}

/* Returns the bytes that it kept. */
static size_t keep(struct file_coverage *file, const char *patch, size_t max)
{
    stored_diff_keep(&file->diff, patch, max);
    return strlen(file->diff.patch);
}

void report_keep_patches(struct report *report, const char *const *patches)
{
    struct file_coverage *files = report->files.items;
    size_t count = report->files.count;
    cleanup_free size_t *waiting = xcalloc(count, sizeof *waiting); /* their sizes */
    size_t room = REPORT_PATCHES_MAX;
    for (size_t i = 0; i < count; i++) {
        if (patches[i] && (!*patches[i] || has_finding(report, &files[i])))
            room -= keep(&files[i], patches[i], SMALLER(room, REPORT_PATCH_MAX));
        else if (patches[i])
            waiting[i] = strnlen(patches[i], REPORT_PATCH_MAX);
    }
    size_t share = fair_share(waiting, count, room);
    for (size_t i = 0; i < count; i++)
        if (waiting[i])
            room -= keep(&files[i], patches[i], SMALLER(room, share));
}

void report_limit_patches(struct report *report)
{
    cleanup_free const char **patches = xcalloc(report->files.count, sizeof *patches);
    for (size_t i = 0; i < report->files.count; i++)
        patches[i] = report->files.items[i].diff.patch;
    report_keep_patches(report, patches);
}
