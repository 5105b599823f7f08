#include "runner/review/briefing.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/review/guidance.h"
#include "runner/workbench/proof.h"
#include "runner/config/script.h"
#include "base/embed.h"

#include <string.h>

EMBED_TEXT(confirm_prompt, "prompts/confirm.md");

/* Far above the sum of the parts, each of which has its own share of the model's context. */
#define BRIEFING_MAX (8 * MIB)
#define OTHER_FILES_MAX (2 * KIB)

struct briefing {
    const struct review *review;
    struct buf text;
    size_t share; /* bytes for a section other than the diff */
};

static struct briefing briefing_begin(const struct review *review)
{
    return (struct briefing){review, {.max = BRIEFING_MAX}, review->limits.batch_bytes / 4};
}

static void add_section(struct briefing *briefing, const char *heading, const char *text,
                        size_t max, bool trusted)
{
    if (text_is_blank(text))
        return;
    cleanup_free char *excerpt = text_excerpt(text, strlen(text), max);
    const char *fence = briefing->review->fence;
    const char *line_end = text_ends_with(excerpt, "\n") ? "" : "\n";
    if (trusted)
        buf_printf(&briefing->text, "# %s\n\n%s%s\n", heading, excerpt, line_end);
    else
        buf_printf(&briefing->text, "# %s\n\n<untrusted-%s>\n%s%s</untrusted-%s>\n\n", heading,
                   fence, excerpt, line_end, fence);
}

static void describe_check(struct buf *facts, struct buf *failures, const struct check_result *check)
{
    static const char *const meanings[] = {
        [CHECK_BROKEN] = "fails on the head, and this change broke it",
        [CHECK_NOT_RUN] = "could not run",
        [CHECK_INCONCLUSIVE] = "gave no result that can be compared with the base",
        [CHECK_ALREADY_BROKEN] = "fails on the base too: it was already broken",
        [CHECK_PASSED] = "passes",
    };
    buf_printf(facts, "The check `%s` %s%s.\n", check->name, meanings[check->result],
               check->flaky ? "; it is flaky" : "");
    if (check->result == CHECK_PASSED)
        return;
    /* The reason and the tests' names quote the guest, so they go with the untrusted output. */
    buf_printf(failures, "--- %s: %s\n", check->name, text_or(check->reason, ""));
    for (size_t i = 0; i < check->tests.broken.count; i++)
        buf_printf(failures, "This change broke the test %s\n%s\n", check->tests.broken.items[i],
                   i < check->failures.count ? text_or(check->failures.items[i].output, "") : "");
    list_each (name, &check->tests.already_failing)
        buf_printf(failures, "Already failing on the base: %s\n", *name);
    if (!check->failures.count || !check->failures.items[0].output)
        buf_printf(failures, "%s\n", text_or(check->output, ""));
}

/* `script` may be NULL. */
static void describe_step(struct buf *facts, const char *label, const char *script)
{
    cleanup_free char *shown = script ? script_display(script) : NULL;
    if (shown)
        buf_printf(facts, "%s: %s\n", label, shown);
}

static void add_project(struct briefing *briefing)
{
    const struct review *review = briefing->review;
    cleanup_buf struct buf facts = {.max = BRIEFING_MAX};
    cleanup_buf struct buf failures = {.max = BRIEFING_MAX};
    describe_step(&facts, "Setup, already run", review->settings.setup);
    describe_step(&facts, "Build, already run (repeat it after you edit)", review->settings.build);
    list_each (host, &review->settings.sandbox.network.allow)
        buf_printf(&facts, "Downloads are allowed from %s\n", *host);
    list_each (note, &review->report->notes)
        buf_printf(&facts, "%s\n", *note);
    list_each (check, &review->report->checks)
        describe_check(&facts, &failures, check);
    add_section(briefing, "The project", buf_text(&facts), briefing->share, true);
    add_section(briefing, "What the failing checks print on the head", buf_text(&failures),
                briefing->share / 2, false);
}

static void add_background(struct briefing *briefing, const struct strings *paths)
{
    const struct review *review = briefing->review;
    add_section(briefing, "What the author says", review->intent, briefing->share / 2, false);
    cleanup_buf struct buf guidance = {.max = BRIEFING_MAX};
    guidance_collect(&guidance, review->repository, &review->settings, paths, briefing->share);
    add_section(briefing, "The maintainers' guidance", buf_text(&guidance), 2 * briefing->share,
                true);
    add_project(briefing);
}

static void add_earlier(struct briefing *briefing, const struct strings *paths)
{
    const struct review *review = briefing->review;
    cleanup_buf struct buf findings = {.max = BRIEFING_MAX};
    cleanup_buf struct buf replies = {.max = BRIEFING_MAX};
    cleanup_buf struct buf closed = {.max = BRIEFING_MAX};
    list_each (finding, &review->earlier) {
        bool may_remain = finding->standing == STANDING_OUTDATED || finding->standing == STANDING_FIXED;
        if (strings_contain(paths, finding->path) || review->plan.count == 1)
            buf_printf(may_remain ? &closed : &findings, "- %s, %s:%lld: %s\n",
                       finding->standing == STANDING_POSTED ? "open" : standing_names[finding->standing],
                       finding->path, (long long)finding->line, finding->title);
    }
    if (review->job->history)
        list_each (reply, &review->job->history->replies) {
            const struct finding *finding = finding_with_id(&review->earlier, reply->finding_id);
            buf_printf(&replies, "%s, on \"%s\":\n%s\n\n", text_or(reply->author, "A maintainer"),
                       finding ? finding->title : "an earlier finding", text_or(reply->text, ""));
        }
    add_section(briefing, "Earlier findings, which are not to be reported again",
                buf_text(&findings), briefing->share, false);
    add_section(briefing, "Earlier findings whose code has changed: report one again, with its title, if the fault remains",
                buf_text(&closed), briefing->share / 2, false);
    add_section(briefing, "The maintainers' replies to earlier findings", buf_text(&replies),
                briefing->share, true);
}

static void add_other_files(struct briefing *briefing, const struct strings *paths)
{
    const struct change *change = &briefing->review->change;
    cleanup_buf struct buf list = {.max = BRIEFING_MAX};
    list_each (file, change) {
        if (strings_contain(paths, file->path))
            continue;
        if (list.length > SMALLER(OTHER_FILES_MAX, briefing->share / 4)) {
            buf_printf(&list, "... %zu files in all: see `git diff --stat base head`\n",
                       change->count);
            break;
        }
        log_escape(&list, file->path, strlen(file->path));
        buf_add_char(&list, '\n');
    }
    add_section(briefing, "Also changed, and not shown here", buf_text(&list), BRIEFING_MAX, false);
}

static void add_diff(struct briefing *briefing, const char *heading, const struct batch *batch)
{
    cleanup_buf struct buf diff = {.max = BRIEFING_MAX};
    list_each (piece, &batch->pieces) {
        const struct changed_file *file = &briefing->review->change.items[piece->file];
        buf_printf(&diff, "=== %s%s\n", file->heading,
                   piece->is_part ? " (one part of its diff)" : "");
        if (piece->resumes_at[SIDE_HEAD] || piece->resumes_at[SIDE_BASE])
            buf_printf(&diff, "@@ -%lld +%lld @@ (continued)\n",
                       (long long)piece->resumes_at[SIDE_BASE],
                       (long long)piece->resumes_at[SIDE_HEAD]);
        buf_add(&diff, file->patch + piece->offset, piece->length);
    }
    add_section(briefing, heading, buf_text(&diff), BRIEFING_MAX, false);
}

static void list_paths(struct strings *out, const struct review *review, const struct batch *batch)
{
    list_each (piece, &batch->pieces)
        strings_add(out, review->change.items[piece->file].path);
}

char *briefing_for_batch(const struct review *review, const struct batch *batch)
{
    struct briefing briefing = briefing_begin(review);
    cleanup_strings struct strings paths = {0};
    list_paths(&paths, review, batch);
    add_background(&briefing, &paths);
    add_earlier(&briefing, &paths);
    add_other_files(&briefing, &paths);
    add_diff(&briefing, "The files for you to review", batch);
    return buf_take(&briefing.text);
}

static void add_finding(struct briefing *briefing, const char *heading,
                        const struct finding *finding)
{
    cleanup_buf struct buf claim = {.max = BRIEFING_MAX};
    buf_printf(&claim, "%s (%s), at %s:%lld on the %s\n\n%s\n\nThe lines:\n%s\n", finding->title,
               severity_names[finding->severity], finding->path, (long long)finding->start_line,
               side_names[finding->side], finding->body, text_or(finding->quote, ""));
    if (finding->reproducer)
        buf_printf(&claim, "\nThe reproducer:\n%s\n", finding->reproducer);
    if (finding->expect)
        buf_printf(&claim, "\nIt is expected to print: %s\n", finding->expect);
    buf_add_text(&claim, "\nEvidence: ");
    proof_describe(&claim, finding);
    add_section(briefing, heading, buf_text(&claim), 3 * briefing->share, false);

    const struct changed_file *file = change_find(&briefing->review->change, finding->path);
    if (file)
        add_section(briefing, "That file's diff", file->patch, 2 * briefing->share, false);
}

char *briefing_for_opinion(const struct review *review, const struct finding *finding)
{
    struct briefing briefing = briefing_begin(review);
    cleanup_strings struct strings paths = {0};
    strings_add(&paths, finding->path);
    add_background(&briefing, &paths);
    add_finding(&briefing, "The claim to refute", finding);
    if (finding->needs_confirmation)
        add_section(&briefing, "What is different this time", confirm_prompt, BRIEFING_MAX, true);
    return buf_take(&briefing.text);
}

char *briefing_for_question(const struct review *review)
{
    struct briefing briefing = briefing_begin(review);
    const struct finding *finding =
        finding_with_id(&review->earlier, review->job->question_finding_id);
    cleanup_strings struct strings paths = {0};
    if (finding)
        strings_add(&paths, finding->path);
    else if (review->plan.count)
        list_paths(&paths, review, review->plan.items);
    add_background(&briefing, &paths);
    add_earlier(&briefing, &paths);
    add_other_files(&briefing, &paths);
    if (finding)
        add_finding(&briefing, "The finding that you are asked about", finding);
    else if (review->plan.count)
        add_diff(&briefing, "The change", review->plan.items);
    add_section(&briefing, "The question", review->job->question, briefing.share, true);
    return buf_take(&briefing.text);
}
