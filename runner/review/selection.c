#include "runner/review/selection.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/review/exemptions.h"
#include "runner/review/lock_files.h"
#include "runner/review/unread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define PATCHES_HELD_MAX (256 * MIB)

enum { PROBLEMS_NOTED_MAX = 5 };

/* A file with one of these endings is source code, even if its bytes make it look binary. */
static const char *const source_endings[] = {
    ".bash", ".bat",  ".c",      ".cc",        ".cjs",    ".cmake",  ".cpp", ".cs",  ".cts",
    ".cxx",  ".dart", ".ex",     ".go",        ".gradle", ".groovy", ".h",   ".hpp", ".html",
    ".java", ".js",   ".json",   ".jsx",       ".kt",     ".kts",    ".lua", ".m",   ".mjs",
    ".mk",   ".mts",  ".php",    ".pl",        ".ps1",    ".py",     ".rb",  ".rs",  ".scala",
    ".sh",   ".sql",  ".svelte", ".swift",     ".tf",     ".toml",   ".ts",  ".tsx", ".vue",
    ".yaml", ".yml",  ".zig",    "Dockerfile", "Makefile"};

struct selector {
    const struct repository *repository;
    const struct settings *settings;
    struct strings known; /* sorted */
    size_t selected_bytes;
    size_t problems;
    struct lock_files locks;
};

static void selector_free(struct selector *selector)
{
    strings_free(&selector->known);
    lock_files_free(&selector->locks);
}

/* A binary file is harmless unless it is source code: compilers and interpreters run a file
 * whatever bytes its comments hold. */
static const char *reason_for_binary(const struct repository *repository, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(source_endings); i++)
        if (text_ends_with(path, source_endings[i]))
            return LEFT_OUT_TURNED_BINARY;
    cleanup_buf struct buf content = {.max = strlen("#!")};
    struct error err;
    if (repository_read_start(repository, TREE_DIFF_HEAD, path, &content, &err) == 0)
        return text_starts_with(buf_text(&content), "#!") ? LEFT_OUT_TURNED_BINARY
                                                          : LEFT_OUT_BINARY;
    if (err.code == ETIMEDOUT)
        return LEFT_OUT_BUDGET;
    /* A file that cannot be read must not pass as harmless. */
    return err.code == ENOENT || err.code == EFBIG ? LEFT_OUT_BINARY : LEFT_OUT_TURNED_BINARY;
}

static const char *reason_from_patch(const struct selector *selector,
                                     const struct changed_file *file, char *patch_id)
{
    if (file->kind == PATCH_TURNED_BINARY)
        return LEFT_OUT_TURNED_BINARY;
    if (file->kind == PATCH_BINARY && file->version[SIDE_HEAD].path)
        return reason_for_binary(selector->repository, file->version[SIDE_HEAD].path);
    if (file->kind != PATCH_TEXT && file->kind != PATCH_LISTED)
        return file->kind == PATCH_BINARY ? LEFT_OUT_BINARY : LEFT_OUT_TOO_LARGE;
    const struct strings *known = &selector->known;
    bool seen = known->count &&
                bsearch(&patch_id, known->items, known->count, sizeof(char *), text_compare_at);
    return seen ? LEFT_OUT_UNCHANGED : NULL;
}

/* Says what the model was not shown of a file, or not shown faithfully. */
static void describe_limits(struct selector *selector, struct report *report,
                            const struct changed_file *file)
{
    unsigned flags = file->version[SIDE_HEAD].facts.flags;
    if (file->problem && selector->problems++ < PROBLEMS_NOTED_MAX)
        report_note(report, "No diff could be made of %.200s: %s.", file->path, file->problem);
    if (flags & CONTENT_LFS_POINTER)
        report_note(report,
                    selector->settings->git.lfs
                        ? "Of files in Git LFS, the diff shows only the pointers."
                        : "Git LFS content is not fetched: only its pointers were reviewed. "
                          "To fetch it, set `git: {lfs: true}`.");
    if (flags & CONTENT_NOTEBOOK)
        report_note(report, "Of notebooks, the model saw the cells' source, and no output.");
    if (flags & CONTENT_SHORTENED)
        report_note(report, "The model saw placeholders for long encoded data.");
}

static void note_undecoded_files(struct report *report, const struct change *change)
{
    cleanup_buf struct buf names = {.max = 4 * KIB};
    size_t count = 0;
    list_each (file, change)
        if (file->version[SIDE_HEAD].facts.flags & (CONTENT_ESCAPED | CONTENT_UTF16_MARK) &&
            count++ < PROBLEMS_NOTED_MAX)
            buf_printf(&names, "%s`%.200s`", names.length ? ", " : "", file->path);
    if (count > PROBLEMS_NOTED_MAX)
        buf_printf(&names, " and %zu more", count - PROBLEMS_NOTED_MAX);
    if (count)
        report_note(
            report,
            "Neither UTF-8 nor in a declared encoding: %s. Invalid bytes are shown as "
            "escapes, and UTF-16 counts as binary. Save such a file as UTF-8, or declare its "
            "encoding in the default branch's `.gitattributes`, as in `*.txt "
            "encoding=windows-1252`.",
            buf_text(&names));
}

/* The list of dependencies stands in for a lock file's patch. Only the patch's id is kept, by which
 * a later run knows that this change has been reviewed. */
static void replace_patch_with_list(struct changed_file *file)
{
    file->kind = PATCH_LISTED;
    file->hunks.count = file->patch_length = file->added = file->deleted = 0;
    file->version[SIDE_HEAD].facts.flags = 0;
    replace_text(&file->patch, xstrdup(""));
    replace_text(&file->problem, NULL);
    replace_text(&file->heading,
                 xasprintf("%s (its changed dependencies are listed)", file->heading));
}

/* Afterwards the file has a patch id, a reason to be left out, or both. */
static int select_file(struct selector *selector, struct changed_file *file, struct report *report,
                       struct file_coverage *coverage, struct error *err)
{
    if (cancel_check(err) < 0)
        return -1;
    const char *reason = exemption_of(selector->settings, selector->repository, file);
    bool is_generated = text_equal(reason, LEFT_OUT_GENERATED);
    struct lock_reading lock = {0};
    if (!reason || is_generated)
        lock = lock_files_read(&selector->locks, report, file, is_generated);
    reason = lock.has_list ? NULL : reason;
    if (!reason && selector->selected_bytes > PATCHES_HELD_MAX)
        reason = LEFT_OUT_TOO_LARGE;
    if (!reason && change_load_patch(file, selector->repository, err) < 0) {
        if (err->code != ETIMEDOUT)
            return -1;
        reason = LEFT_OUT_BUDGET;
    } else if (!reason) {
        if (is_generated)
            replace_patch_with_list(file);
        selector->selected_bytes += file->patch_length;
        coverage->patch_id = xstrndup(file->patch_id.hex, PATCH_ID_LENGTH);
        reason = reason_from_patch(selector, file, coverage->patch_id);
    }
    coverage->reason = xstrdup(reason);
    if (is_generated && lock.is_routine)
        coverage->unread = lock.has_list ? UNREAD_NOTHING : UNREAD_INERT;
    else
        coverage->unread =
            unread_of(selector->repository, file, is_generated ? LEFT_OUT_GENERATED : reason);
    /* Nobody reads the packages' new code, so only tests can vouch for it. */
    coverage->needs_tests = is_generated && lock.is_routine;
    return 0;
}

/* The checks are judged by what the change does to the target's tests. */
static int load_tested_patches(const struct selector *selector, struct change *tested,
                               struct error *err)
{
    size_t bytes = 0;
    list_each (file, tested) {
        if (bytes > PATCHES_HELD_MAX ||
            exemption_of(selector->settings, selector->repository, file))
            continue;
        if (change_load_patch(file, selector->repository, err) < 0)
            return err->code == ETIMEDOUT ? 0 : -1;
        bytes += file->patch_length;
    }
    return 0;
}

int selection_make(struct report *report, struct change *change,
                   const struct repository *repository, const struct settings *settings,
                   const struct strings *known_patches, struct error *err)
{
    CLEANUP(selector_free)
    struct selector selector = {
        .repository = repository, .settings = settings, .locks.repository = repository};
    if (known_patches)
        strings_add_all(&selector.known, known_patches);
    list_sort(&selector.known, text_compare_at);
    list_each (note, repository_notes(repository))
        report_note(report, "%s", *note);
    list_each (caveat, repository_caveats(repository))
        report_caveat(report, "%s", *caveat);

    list_each (file, change) {
        const char *old_path = file->version[SIDE_BASE].path;
        bool is_renamed =
            old_path && !text_equal(old_path, text_or(file->version[SIDE_HEAD].path, old_path));
        *list_add(&report->files) = (struct file_coverage){
            .path = xstrdup(file->path),
            .old_path = is_renamed ? text_repair(old_path, strlen(old_path)) : NULL};
    }
    for (size_t i = 0; i < change->count; i++) {
        if (select_file(&selector, &change->items[i], report, &report->files.items[i], err) < 0)
            return -1;
        describe_limits(&selector, report, &change->items[i]);
    }
    lock_files_finish(&selector.locks, report);
    note_undecoded_files(report, change);
    return change->tested ? load_tested_patches(&selector, change->tested, err) : 0;
}
