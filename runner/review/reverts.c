/* Three changes are compared:
 *   earlier   from the reviewed merge base to the reviewed head
 *   today     from today's merge base to today's head
 *   since     from the reviewed head to today's head
 * A line is withdrawn if `earlier` adds or deletes it and `today` does not. Only the hunks of
 * `since` that touch such a line count, so what a rebase brings in from the target branch does not.
 *
 * Nearly every push rewrites some of the change's own lines. Such a hunk is shown to the model,
 * which reads that file again anyway. Every file is read again only for a revert: a file drops out
 * of the change, a deleted line returns, or withdrawn lines give way to fewer lines. */
#include "runner/review/reverts.h"

#include "base/text.h"
#include "runner/review/context/rows.h"
#include "runner/review/exemptions.h"
#include "runner/review/unread.h"

#include <stdlib.h>
#include <string.h>

#define DIFFS_MAX MIB
#define PATCHES_HELD_MAX (64 * MIB)

struct search {
    const struct repository *repository;
    const struct settings *settings;
    const struct change *today;
    struct change earlier;
    struct change since;
    json_t *unexplained_ids; /* remembered, and so far found in neither change */
    struct buf reverted;     /* the diffs of files with a revert, which are shown first */
    struct buf rewritten;
    const char *first_reverted;
    size_t held_bytes;
};

static void search_free(struct search *search)
{
    change_free(&search->earlier);
    change_free(&search->since);
    json_decref(search->unexplained_ids);
    buf_free(&search->reverted);
    buf_free(&search->rewritten);
}

enum effect { EFFECT_NONE, EFFECT_REWRITE, EFFECT_REVERT };

/* Adds `step` to the count of each added or deleted line, whose key includes its sign. */
static void count_lines(json_t *counts, const char *patch, int step)
{
    text_each_line (line, patch) {
        if (*line.start != '+' && *line.start != '-')
            continue;
        int64_t count = json_integer_value(json_object_getn(counts, line.start, line.length));
        json_object_setn_new_nocheck(counts, line.start, line.length, json_integer(count + step));
    }
}

/* Whether an added or deleted line of `since` does the opposite of a withdrawn one. `withdrawn` has
 * the counts of `earlier` less those of `today`. */
static bool takes_back(const char *line, const json_t *withdrawn)
{
    cleanup_free char *opposite = xstrndup(line, strcspn(line, "\n"));
    *opposite = *line == '+' ? '-' : '+';
    return json_integer_value(json_object_get(withdrawn, opposite)) > 0;
}

/* Appends a hunk of `since`, less its new lines, which today's patch shows. */
static enum effect effect_of_hunk(struct buf *out, const char *hunk, const char *end,
                                  const json_t *withdrawn)
{
    enum effect effect = EFFECT_NONE;
    int64_t lost = 0; /* in this run of changed lines: those withdrawn, less those added */
    for (const char *line = hunk, *next; line < end; line = next) {
        next = text_next_line(line);
        bool is_change =
            (*line == '+' || *line == '-') && line[1 + strspn(line + 1, " \t\r")] != '\n';
        bool is_taken_back = is_change && takes_back(line, withdrawn);
        if (is_taken_back)
            effect = LARGER(effect, *line == '+' ? EFFECT_REVERT : EFFECT_REWRITE);
        if (is_change)
            lost += *line == '+' ? -1 : is_taken_back;
        if (*line == ' ' || next == end) {
            effect = lost > 0 ? EFFECT_REVERT : effect;
            lost = 0;
        }
        if (*line != '+' || is_taken_back)
            buf_add(out, line, (size_t)(next - line));
    }
    return effect;
}

/* Appends the hunks of `since` that have an effect. `today` is NULL if the file has dropped out. */
static enum effect effect_of_lines(struct buf *hunks, const struct changed_file *earlier,
                                   const struct changed_file *today,
                                   const struct changed_file *since)
{
    cleanup_json json_t *withdrawn = json_object();
    count_lines(withdrawn, earlier->patch, 1);
    count_lines(withdrawn, today ? today->patch : "", -1);
    enum effect gravest = EFFECT_NONE;
    for (size_t i = 0; i < since->hunks.count; i++) {
        const char *hunk = since->patch + since->hunks.items[i].offset;
        size_t length = hunks->length;
        enum effect effect = effect_of_hunk(hunks, hunk, hunk + hunk_length(since, i), withdrawn);
        if (effect == EFFECT_NONE)
            buf_truncate(hunks, length);
        gravest = LARGER(gravest, effect);
    }
    return gravest;
}

/* Whether the file has its old name or mode again, or is back after it was deleted. */
static bool undoes_a_move_or_mode(const struct changed_file *earlier,
                                  const struct changed_file *today)
{
    const struct file_version *old = &earlier->version[SIDE_BASE];
    const struct file_version *then = &earlier->version[SIDE_HEAD];
    const struct file_version *now = &today->version[SIDE_HEAD];
    return old->path && ((!text_equal(then->path, old->path) && text_equal(now->path, old->path)) ||
                         (then->mode != old->mode && now->mode == old->mode));
}

static int load_patch(struct search *search, struct changed_file *file, struct error *err)
{
    if (file->kind == PATCH_NOT_LOADED && change_load_patch(file, search->repository, err) < 0)
        return -1;
    search->held_bytes += file->patch_length;
    return search->held_bytes > PATCHES_HELD_MAX ? error_set(err, 0, "the patches are too large")
                                                 : 0;
}

/* A `.txt` file is as often a list that code reads as it is prose. */
static bool is_inert(const struct search *search, const struct changed_file *file)
{
    return !text_ends_with(file->path, ".txt") && unread_is_inert(search->repository, file);
}

static int examine_file(struct search *search, struct changed_file *earlier, struct error *err)
{
    struct changed_file *since = change_find(&search->since, earlier->path);
    const struct changed_file *today = change_find(search->today, (since ? since : earlier)->path);
    if (today && (today->kind == PATCH_NOT_LOADED || changed_files_equal(earlier, today)))
        return 0;
    if (load_patch(search, earlier, err) < 0)
        return -1;
    json_object_deln(search->unexplained_ids, earlier->patch_id.hex, PATCH_ID_LENGTH);
    /* With no `since` the file is as it was, and the target branch has gained the same change. A
     * file of today's change that has no text is left out, and is judged as that. */
    if (!since || exemption_is_ignored(search->settings, earlier) || is_inert(search, since) ||
        (today && today->kind != PATCH_TEXT))
        return 0;
    if (load_patch(search, since, err) < 0)
        return -1;
    cleanup_buf struct buf hunks = {.max = DIFFS_MAX};
    enum effect effect = earlier->kind == PATCH_TEXT && since->kind == PATCH_TEXT
                             ? effect_of_lines(&hunks, earlier, today, since)
                             : EFFECT_REVERT;
    if (!today || undoes_a_move_or_mode(earlier, today))
        effect = EFFECT_REVERT;
    if (effect != EFFECT_NONE)
        buf_printf(effect == EFFECT_REVERT ? &search->reverted : &search->rewritten, "--- %s\n%s",
                   since->heading, buf_text(&hunks));
    if (effect == EFFECT_REVERT && !search->first_reverted)
        search->first_reverted = earlier->path;
    return 0;
}

static int examine_files(struct search *search, struct error *err)
{
    list_each (file, &search->earlier)
        if (examine_file(search, file, err) < 0)
            return -1;
    return 0;
}

void reverts_find(struct reverts *out, const struct repository *repository,
                  const struct settings *settings, const struct change *change,
                  const struct report *report, const struct review_history *history)
{
    *out = (struct reverts){0};
    CLEANUP(search_free)
    struct search search = {.repository = repository,
                            .settings = settings,
                            .today = change,
                            .unexplained_ids = json_object(),
                            .reverted.max = DIFFS_MAX,
                            .rewritten.max = DIFFS_MAX};
    list_each (id, &history->patch_ids)
        json_object_set_new(search.unexplained_ids, *id, json_true());
    list_each (file, &report->files)
        if (file->patch_id)
            json_object_del(search.unexplained_ids, file->patch_id);

    /* After a force-push the reviewed head may be gone. If every remembered patch is still in the
     * change, as after a plain rebase, nothing is known to be missing. */
    const char *head = history->reviewed[SIDE_HEAD];
    struct error err;
    bool is_listed = change_list_between(&search.earlier, repository, history->reviewed[SIDE_BASE],
                                         head, &err) == 0 &&
                     change_list_since(&search.since, repository, head, SIDE_HEAD, &err) == 0;
    bool has_failed = is_listed && examine_files(&search, &err) < 0;
    if (search.first_reverted)
        out->cause =
            xasprintf("a push took back some of the change to `%.200s`", search.first_reverted);
    else if (has_failed || json_object_size(search.unexplained_ids))
        out->cause = xstrdup(
            "the change differs from the one that was reviewed, and the two could not be compared");
    if (search.reverted.length || search.rewritten.length)
        out->diffs = xasprintf("%s%s", buf_text(&search.reverted), buf_text(&search.rewritten));
}

void reverts_free(struct reverts *reverts)
{
    free(TAKE(reverts->diffs));
    free(TAKE(reverts->cause));
}
