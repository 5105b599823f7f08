#include "runner/review/earlier.h"

#include "base/log.h"
#include "base/pool.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Of the files that changed since, this many are searched for code that has moved. */
enum { MOVE_CANDIDATES_MAX = 200 };

void earlier_list_commits(struct git_source *source, const struct review_history *history)
{
    size_t count = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (history->reviewed[side])
            source->earlier[count++] = history->reviewed[side];
    /* Open findings come first, in case there are too many commits. */
    for (int wants_open = 1; wants_open >= 0; wants_open--) {
        list_each (finding, &history->findings) {
            size_t at = 0;
            while (at < count && !text_equal(source->earlier[at], finding->commit))
                at++;
            if (finding->commit && finding_is_open(finding) == wants_open && at == count &&
                count < EARLIER_COMMITS_MAX)
                source->earlier[count++] = finding->commit;
        }
    }
}

/* A maintainer's reply must reach a conversation even if its file has not changed since. */
static void reopen_discussed_files(struct report *report, const struct change *change,
                                   const struct review_history *history)
{
    list_each (reply, &history->replies) {
        const struct finding *finding = finding_with_id(&history->findings, reply->finding_id);
        const struct changed_file *file = finding ? change_find(change, finding->path) : NULL;
        struct file_coverage *coverage = file ? &report->files.items[file - change->items] : NULL;
        if (coverage && text_equal(coverage->reason, LEFT_OUT_UNCHANGED))
            replace_text(&coverage->reason, NULL);
    }
}

void earlier_reopen_files(struct earlier *earlier, struct report *report,
                          const struct project *project, const struct review_history *history)
{
    reverts_find(&earlier->reverts, project->repository, &project->settings, &project->change,
                 report, history);
    list_each (file, &report->files) {
        if (earlier->reverts.cause && text_equal(file->reason, LEFT_OUT_UNCHANGED)) {
            replace_text(&file->reason, NULL);
            report_note(report, "Files that were reviewed before are due again, because %s.",
                        earlier->reverts.cause);
        }
    }
    reopen_discussed_files(report, &project->change, history);
}

/* The diff from one earlier commit to the current head or base. */
struct earlier_diff {
    const struct source *current;
    const struct finding_list *posted;
    char *commit;
    enum side side;
    struct change change;
    struct follow_source source;
};

static void earlier_diff_free(struct earlier_diff *diff)
{
    free(diff->commit);
    change_free(&diff->change);
    free(diff->source.files.items);
}

static void read_current_file(void *context, const char *path, struct buf *out)
{
    const struct earlier_diff *diff = context;
    struct error absent;
    (void)!source_read(diff->current, path, diff->side, out, &absent);
}

/* A finding names a renamed file by its new path, on either side. */
static const char *path_on_side(const struct source *current, const struct finding *finding)
{
    const struct changed_file *file = change_find(current->change, finding->path);
    return file && finding->side == SIDE_BASE
               ? text_or(file->version[SIDE_BASE].path, finding->path)
               : finding->path;
}

static bool held_a_finding(const struct earlier_diff *diff, const char *path)
{
    list_each (finding, diff->posted)
        if (text_equal(path_on_side(diff->current, finding), path))
            return true;
    return false;
}

static void load_diff(struct earlier_diff *diff)
{
    const struct source *current = diff->current;
    diff->source = (struct follow_source){.read = read_current_file, .context = diff};
    struct error unavailable;
    if (!diff->commit || change_list_since(&diff->change, current->repository, diff->commit,
                                           diff->side, &unavailable) < 0)
        return;
    diff->source.has_diff = true;
    size_t candidates = 0;
    list_each (file, &diff->change) {
        const char *old_path = file->version[SIDE_BASE].path;
        bool is_needed = held_a_finding(diff, old_path);
        if (!is_needed &&
            (!change_find(current->change, file->path) || candidates++ >= MOVE_CANDIDATES_MAX))
            continue;
        if (change_load_patch(file, current->repository, &unavailable) == 0 &&
            file->kind == PATCH_TEXT)
            *list_add(&diff->source.files) = (struct file_diff){
                old_path, file->version[SIDE_HEAD].path ? file->path : NULL, file->patch};
        else if (is_needed)
            diff->source.has_diff = false;
    }
}

/* Without a diff, a file that the change added and later renamed can be found only by its text. */
static enum code_status search_added_files(struct code_place *place,
                                           const struct earlier_diff *diff)
{
    size_t candidates = 0;
    list_each (file, diff->current->change) {
        if (file->version[SIDE_BASE].path || candidates++ >= MOVE_CANDIDATES_MAX)
            continue;
        replace_text(&place->path, xstrdup(file->path));
        if (follow_code(place, &diff->source) == CODE_SAME)
            return CODE_SAME;
    }
    return CODE_GONE;
}

static void follow(struct finding *finding, struct recheck *recheck,
                   const struct earlier_diff *diff)
{
    const struct source *current = diff->current;
    CLEANUP(code_place_free)
    struct code_place place = {xstrdup(path_on_side(current, finding)), finding->start_line,
                               finding->line, xstrdup(finding->quote)};
    recheck->code = follow_code(&place, &diff->source);
    if (recheck->code == CODE_GONE && !diff->source.has_diff && finding->side == SIDE_HEAD &&
        finding->quote && !change_find(current->change, finding->path))
        recheck->code = search_added_files(&place, diff);
    /* Lines that are gone keep their old commit, from which a revert can be followed. */
    if (recheck->code == CODE_GONE)
        return;
    const struct changed_file *file = change_find(current->change, place.path);
    replace_text(&finding->path, xstrdup(file ? file->path : place.path));
    source_set_commits(current, finding);
    finding->start_line = place.first_line;
    finding->line = place.last_line;
    recheck->lines = TAKE(place.lines);
    recheck->left_change = source_proximity(current, finding) < finding->proximity;
}

static void follow_all(struct finding_list *findings, struct recheck *rechecks,
                       const struct source *current, const struct finding_list *posted)
{
    cleanup_free bool *done = xcalloc(posted->count, sizeof *done);
    for (size_t first = 0; first < posted->count; first++) {
        if (done[first])
            continue;
        CLEANUP(earlier_diff_free)
        struct earlier_diff diff = {.current = current,
                                    .posted = posted,
                                    .commit = xstrdup(posted->items[first].commit),
                                    .side = posted->items[first].side};
        load_diff(&diff);
        for (size_t i = first; i < posted->count; i++) {
            if (posted->items[i].side == diff.side &&
                text_equal(posted->items[i].commit, diff.commit)) {
                follow(&findings->items[i], &rechecks[i], &diff);
                done[i] = true;
            }
        }
    }
}

/* Whether both sides are as the last review had them, but for prose, whose paths it lists. A `.txt`
 * file is often a program's data. */
static bool only_prose_changed(struct strings *prose, const struct source *current,
                               const struct review_history *history)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        CLEANUP(change_free) struct change since = {0};
        struct error unavailable;
        if (!history->reviewed[side] ||
            change_list_since(&since, current->repository, history->reviewed[side], side,
                              &unavailable) < 0)
            return false;
        list_each (file, &since) {
            const char *old_path = text_or(file->version[SIDE_BASE].path, file->path);
            if (!path_is_prose(file->path) || text_ends_with(file->path, ".txt") ||
                !text_equal(old_path, file->path))
                return false;
            strings_add(prose, file->path);
        }
    }
    return true;
}

static bool concerns_any(const struct finding *finding, const struct strings *paths)
{
    list_each (path, paths) {
        const char *slash = strrchr(*path, '/');
        if (text_equal(finding->path, *path) ||
            strstr(finding->reproducer, slash ? slash + 1 : *path))
            return true;
    }
    return false;
}

static bool has_replay(const struct finding *finding)
{
    return finding_was_reproduced(finding) && finding->standing != STANDING_DISMISSED;
}

static bool has_same_target(const struct finding *posted, const struct repository *repository)
{
    return repository_merge_state(repository) == MERGE_TESTED
               ? text_equal(posted->merged_into, repository_target(repository))
               : !posted->merged_into;
}

void earlier_load(struct earlier *earlier, const struct source *current,
                  const struct review_history *history, bool reuses_results)
{
    const struct finding_list *posted = &history->findings;
    bool has_replays = false;
    list_each (finding, posted) {
        record_copy(&finding_type, list_add(&earlier->findings), finding);
        has_replays |= has_replay(finding);
    }
    cleanup_free struct recheck *rechecks = xcalloc(posted->count, sizeof *rechecks);
    follow_all(&earlier->findings, rechecks, current, posted);
    cleanup_strings struct strings prose = {0};
    bool are_known = has_replays && reuses_results && history->was_complete &&
                     only_prose_changed(&prose, current, history);
    for (size_t i = 0; i < posted->count; i++) {
        struct finding *finding = &earlier->findings.items[i];
        bool is_known = are_known && has_same_target(&posted->items[i], current->repository);
        if (has_replay(finding) && (!is_known || concerns_any(finding, &prose))) {
            struct earlier_replay *replay = list_add(&earlier->replays);
            *replay = (struct earlier_replay){.index = i, .recheck = rechecks[i]};
            replay->recheck.lines = xstrdup(rechecks[i].lines);
            record_copy(&finding_type, &replay->finding, finding);
        } else if (has_replay(finding) && finding->standing == STANDING_POSTED) {
            rechecks[i].head = REPLAY_SHOWS_FAULT;
        }
        finding_rejudge(finding, &rechecks[i]);
        free(rechecks[i].lines);
    }
}

bool earlier_has_replays(const struct earlier *earlier)
{
    return earlier->replays.count > 0;
}

static int replay_on(const struct prover *prover, struct finding *finding, enum side side,
                     enum replay_result *out, struct error *err)
{
    CLEANUP(network_log_free) struct network_log network = {0};
    struct side_replay replay;
    if (proof_replay_side(prover, finding, side, &replay, &network, err) < 0)
        return -1;
    *out = replay.result == REPLAY_PASSES && replay.missing ? REPLAY_OTHER_FAILURE : replay.result;
    return 0;
}

static void replay_one(void *context, size_t index)
{
    const struct earlier *earlier = context;
    const struct prover *prover = earlier->prover;
    struct earlier_replay *replay = &earlier->replays.items[index];
    struct finding *finding = &replay->finding;
    struct recheck *recheck = &replay->recheck;
    if (cancelled() || deadline_passed(sides_project(prover->sides)->deadline))
        return;
    log_info("replaying the earlier finding: %s", finding->title);
    replay->result = replay_on(prover, finding, SIDE_HEAD, &recheck->head, &replay->err);
    if (replay->result == 0 && recheck->left_change && recheck->head == REPLAY_SHOWS_FAULT)
        replay->result = replay_on(prover, finding, SIDE_BASE, &recheck->base, &replay->err);
    replay->was_run = replay->result == 0;
    if (!replay->was_run || recheck->head != REPLAY_SHOWS_FAULT || recheck->left_change ||
        finding_is_open(&earlier->findings.items[replay->index]))
        return;
    cleanup_free char *text = xasprintf(
        "An earlier finding's reproducer still shows its fault, so do not report it again: %s",
        finding->title);
    news_add(earlier->news, text, false);
}

static void replay_all(void *argument)
{
    struct earlier *earlier = argument;
    const struct project *project = sides_project(earlier->prover->sides);
    struct earlier_replay *first = earlier->replays.items;
    if (pool_run(&(struct pool_work){earlier->replays.count, project->slots->count,
                                     project->deadline, replay_one, NULL, earlier},
                 &first->err) < 0)
        first->result = -1;
}

int earlier_start_replays(struct earlier *earlier, const struct prover *prover, struct news *news,
                          struct error *err)
{
    earlier->prover = prover;
    earlier->news = news;
    return earlier->replays.count ? task_start(&earlier->task, replay_all, earlier, err) : 0;
}

static void judge_replays(struct earlier *earlier)
{
    list_each (replay, &earlier->replays) {
        struct finding *finding = &earlier->findings.items[replay->index];
        finding_free(finding);
        *finding = replay->finding;
        finding_rejudge(finding, &replay->recheck);
        free(replay->recheck.lines);
    }
    free(TAKE(earlier->replays.items));
    earlier->replays.count = 0;
}

int earlier_await_replays(struct earlier *earlier, struct report *report, struct error *err)
{
    if (earlier->task)
        task_join(TAKE(earlier->task));
    int result = cancel_check(err);
    list_each (replay, &earlier->replays) {
        if (result < 0 || replay->was_run)
            continue;
        /* ECANCELED means that the pool stopped the replay at the deadline. */
        if (replay->result < 0 && replay->err.code != ECANCELED) {
            *err = replay->err;
            result = -1;
        } else {
            report_degrade(report, STATUS_PARTIAL,
                           "the time ran out before the earlier findings were replayed");
        }
    }
    judge_replays(earlier);
    return result;
}

void earlier_cancel_replays(struct earlier *earlier)
{
    if (earlier->task) {
        task_cancel(earlier->task);
        task_join(TAKE(earlier->task));
    }
    judge_replays(earlier);
}

void earlier_free(struct earlier *earlier)
{
    finding_list_free(&earlier->findings);
    reverts_free(&earlier->reverts);
}
