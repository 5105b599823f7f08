#include "runner/render/tried.h"

#include "base/text.h"
#include "runner/render/comment.h"
#include "runner/render/markdown.h"
#include "runner/report/commands.h"

#include <inttypes.h>

#define WITH_FIX ", with a suggested fix"

static const char *const place_words[] = {"on this PR", "on base", "on both"};

/* One without an exit code may never have started. */
static bool is_replay(const struct proof_run *run)
{
    return run->exit != NO_VALUE;
}

/* Returns how many there are. */
static size_t add_command_counts(struct buf *out, const struct report *report)
{
    size_t counts[PLACE_COUNT] = {0};
    size_t total = 0;
    list_each (entry, &report->ledger) {
        counts[ledger_place(entry)] += ledger_is_command(entry);
        total += ledger_is_command(entry);
    }
    list_each (finding, &report->findings) {
        list_each (run, &finding->runs) {
            counts[run->side == SIDE_BASE ? ON_BASE : ON_HEAD] += is_replay(run);
            total += is_replay(run);
        }
    }
    if (!total) {
        buf_add_text(out, "no commands");
        return 0;
    }
    buf_printf(out, "%zu command%s", total, text_plural(total));
    const char *separator = " (";
    for (enum command_place place = 0; place < PLACE_COUNT; place++) {
        if (!counts[place])
            continue;
        buf_printf(out, "%s%zu %s", separator, counts[place], place_words[place]);
        separator = ", ";
    }
    buf_add_char(out, ')');
    return total;
}

static void add_other_counts(struct buf *out, const struct report *report)
{
    size_t tests = 0;
    size_t compared = 0;
    list_each (check, &report->checks) {
        tests += (size_t)check->tests.total;
        compared += check->base_exit == NO_VALUE ? 0 : (size_t)check->tests.total;
    }
    if (tests)
        buf_printf(out, ", %zu test%s run", tests, text_plural(tests));
    if (compared)
        buf_printf(out, " and %zu compared with base", compared);
    size_t reused = 0;
    list_each (entry, &report->ledger)
        reused += text_equal(entry->tool, LEDGER_STORED_CHECK) &&
                  text_equal(entry->conversation, LEDGER_RUNNER) && ledger_place(entry) == ON_HEAD;
    if (reused)
        buf_printf(out, " (%zu check%s had passed on the same code before)", reused,
                   text_plural(reused));
}

static void add_command(struct buf *out, const struct report *report,
                        const struct ledger_entry *entry, bool with_output,
                        const struct allowance *allowance)
{
    /* The ledger keeps only an excerpt of very long arguments. */
    const char *command = text_or(json_text_at(entry->arguments, "command"),
                                  json_text_at(entry->arguments, "excerpt"));
    buf_printf(out, "%s%s %s%s%s", with_output ? "" : "- ",
               text_equal(entry->tool, "run") ? "Ran" : "Check", place_words[ledger_place(entry)],
               text_equal(entry->tool, LEDGER_FIX_CHECK) ? WITH_FIX : "",
               ledger_is_retry(report, entry) ? ", again" : "");
    /* A command on both sides has two exit codes, and only its output has both. */
    if (entry->exit == NO_VALUE)
        buf_add_text(out, " (did not finish)");
    else if (ledger_place(entry) != ON_BOTH)
        buf_printf(out, " (exit %" PRId64 ")", entry->exit);
    if (!with_output) {
        buf_add_text(out, ": ");
        markdown_code(out, command, allowance->line);
        buf_add_char(out, '\n');
        return;
    }
    buf_add_text(out, ":\n\n");
    markdown_fence(out, "sh", command, 2 * allowance->line);
    if (allowance->output && !text_is_blank(entry->output))
        markdown_fence(out, "", entry->output, allowance->output);
}

static void add_replay(struct buf *out, const struct finding *finding, const struct proof_run *run,
                       const struct allowance *allowance)
{
    bool repeats =
        run > finding->runs.items && run[-1].side == run->side && run[-1].with_fix == run->with_fix;
    buf_printf(out, "- Replay %s%s%s (exit %" PRId64 "): ",
               place_words[run->side == SIDE_BASE ? ON_BASE : ON_HEAD],
               run->with_fix ? WITH_FIX : "", repeats ? ", again" : "", run->exit);
    /* The title of a finding that was dropped is a claim that the summary does not make. */
    buf_add_text(out, "the reproducer of ");
    markdown_code(out, finding->id, allowance->line);
    buf_add_char(out, '\n');
}

static void add_tried(struct buf *out, const struct report *report, bool with_output,
                      const struct allowance *allowance)
{
    buf_add_text(out, "**What was tried:** ");
    size_t count = add_command_counts(out, report);
    add_other_counts(out, report);
    buf_add_text(out, ".\n\n");
    if (!count)
        return;
    if (with_output)
        buf_add_text(out, "<details><summary>The commands</summary>\n\n");
    size_t shown = 0;
    list_each (entry, &report->ledger) {
        if (ledger_is_command(entry) && shown < allowance->items && !out->overflowed) {
            add_command(out, report, entry, with_output, allowance);
            shown++;
        }
    }
    list_each (finding, &report->findings) {
        list_each (run, &finding->runs) {
            if (is_replay(run) && shown < allowance->items && !out->overflowed) {
                add_replay(out, finding, run, allowance);
                shown++;
            }
        }
    }
    comment_end_list(out, count, shown);
    if (with_output)
        buf_add_text(out, "</details>\n\n");
}

char *render_tried(const struct report *report, bool with_output, size_t max)
{
    /* Many commands in brief say more than a few in full. */
    static const struct allowance lengths[] = {
        {.line = 1000, .output = 2000, .items = 200},
        {.line = 300, .output = 500, .items = 100},
        {.line = 120, .output = 200, .items = 50},
        {.line = 80, .items = 30},
        {.line = 80, .items = 10},
        {0},
    };
    bool has_run = report->ledger.count || report->usage.input_tokens;
    struct buf out = {.max = max, .overflowed = has_run};
    for (size_t i = 0; i < COUNT_OF(lengths) && out.overflowed; i++) {
        buf_truncate(&out, 0);
        add_tried(&out, report, with_output, &lengths[i]);
    }
    return buf_take(&out);
}
