/* The tools `report_finding`, from a model's claim to a located, replayed finding, and
 * `withdraw_finding`. */
#include "base/log.h"
#include "base/pool.h"
#include "base/text.h"
#include "runner/finding/identity.h"
#include "runner/finding/lines.h"
#include "runner/finding/quote.h"
#include "runner/finding/reconcile.h"
#include "runner/review/tools/context.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    FINDINGS_MAX = 100,
    REASON_MAX = 1000,
    ECHO_MARGIN = 2,
    ECHO_LINES_MAX = 40,
    ECHO_LINE_MAX = 200
};

static const struct {
    const char *name;
    size_t max;
} size_limits[] = {
    {"path", 4 * KIB},   {"quote", 32 * KIB},        {"title", 500},
    {"body", 128 * KIB}, {"suggestion", 32 * KIB},   {"reproducer", 32 * KIB},
    {"expect", KIB},     {"affected_path", 4 * KIB}, {"affected_quote", 32 * KIB},
};

static bool holds_line(const struct quoted *quoted, int64_t line)
{
    return quoted->first_line <= line && line <= quoted->last_line;
}

/* A model may have read the line's number in its VM, where the target's edits have moved it. That
 * decides between equal lines, unless the number fits the diff as it is. */
static void try_merged_number(struct quoted *quoted, const struct source *source, const char *path,
                              const char *text, const char *quote, int64_t given)
{
    int64_t line =
        given && !holds_line(quoted, given) ? source_line_in_diff(source, path, given) : 0;
    cleanup_quoted struct quoted other = {0};
    struct error ignored;
    if (line && quote_locate(&other, text, quote, line, &ignored) == 0 &&
        holds_line(&other, line)) {
        quoted_free(quoted);
        *quoted = other;
        other = (struct quoted){0};
    }
}

/* A comment cannot stand on lines that only the target has. Returns -1. */
static int explain_if_from_target(const struct source *source, const char *path, enum side side,
                                  const char *quote, struct error *err)
{
    cleanup_buf struct buf text = {.max = SOURCE_TEXT_MAX};
    cleanup_quoted struct quoted quoted = {0};
    struct error ignored;
    if (err->code != ENOENT || !change_find(source->change->incoming, path) ||
        source_read_tested(source, path, side, &text, &ignored) < 0 ||
        quote_locate(&quoted, buf_text(&text), quote, 1, &ignored) < 0)
        return -1;
    return error_set(err, 0,
                     "these lines of %s come from the target branch, and the change's own branch "
                     "lacks them; quote the change's lines, and name this place in `body`",
                     path);
}

/* Sets the finding's path (following a rename), lines and quote. */
static int locate(struct finding *finding, struct quoted *quoted, const struct source *source,
                  const char *given, const char *quote, struct error *err)
{
    const char *path = change_find(source->change, given) ? given : source_diff_path(source, given);
    cleanup_buf struct buf text = {.max = SOURCE_TEXT_MAX};
    if (source_read(source, path, finding->side, &text, err) < 0) {
        error_prepend(err, "cannot read the file on the %s", side_names[finding->side]);
        return explain_if_from_target(source, given, finding->side, quote, err);
    }
    if (quote_locate(quoted, buf_text(&text), quote, finding->line, err) < 0) {
        error_prepend(err, "%s on the %s", path, side_names[finding->side]);
        return explain_if_from_target(source, given, finding->side, quote, err);
    }
    if (finding->side == SIDE_HEAD)
        try_merged_number(quoted, source, path, buf_text(&text), quote, finding->line);
    const struct changed_file *file = change_find(source->change, path);
    finding->path = xstrdup(file ? file->path : path);
    source_set_commits(source, finding);
    finding->quote = xstrdup(quoted->lines);
    finding->start_line = quoted->first_line;
    finding->line = quoted->last_line;
    finding->proximity = source_proximity(source, finding);
    return 0;
}

static int locate_affected(struct finding *finding, const struct source *source,
                           const json_t *arguments, struct error *err)
{
    const char *given = json_text_at(arguments, "affected_path");
    const char *quote = json_text_at(arguments, "affected_quote");
    if (text_is_blank(given) && text_is_blank(quote))
        return 0;
    if (text_is_blank(given) || text_is_blank(quote))
        return error_set(err, 0, "`affected_path` and `affected_quote` go together");
    int64_t line = json_integer_at(arguments, "affected_line", 0);
    cleanup_finding struct finding place = {.side = SIDE_HEAD, .line = LARGER(line, 0)};
    cleanup_quoted struct quoted quoted = {0};
    cleanup_free char *path = tools_relative_path(given);
    if (locate(&place, &quoted, source, path, quote, err) < 0)
        return error_wrap(err, "`affected_quote`, whose line is `affected_line`");
    finding->affected_path = TAKE(place.path);
    finding->affected_line = place.start_line;
    return 0;
}

static char *optional_text(const json_t *arguments, const char *name)
{
    const char *text = json_text_at(arguments, name);
    return text_is_blank(text) ? NULL : xstrdup(text);
}

static int check_texts(const json_t *arguments, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(size_limits); i++)
        if (json_string_length(json_at(arguments, size_limits[i].name)) > size_limits[i].max)
            return error_set(err, 0, "`%s` passes %zu bytes; shorten it", size_limits[i].name,
                             size_limits[i].max);
    if (text_is_blank(json_text_at(arguments, "title")) ||
        text_is_blank(json_text_at(arguments, "body")))
        return error_set(err, 0, "`title` and `body` must say what is wrong");
    const char *script = text_or(json_text_at(arguments, "reproducer"), "");
    if (text_starts_with(script, "#!") && !memmem(script, strcspn(script, "\n"), "sh", 2))
        return error_set(err, 0,
                         "the reproducer must be a shell script; start other programs from it");
    return 0;
}

static int make_finding(struct finding *out, const struct tool_context *context,
                        const json_t *arguments, struct error *err)
{
    int64_t line = json_integer_at(arguments, "line", 0);
    int64_t seconds = json_integer_at(arguments, "timeout_seconds", 0);
    *out = (struct finding){
        .side = tools_side(arguments),
        .line = LARGER(line, 0),
        .severity = (enum severity)text_index(severity_names, json_text_at(arguments, "severity")),
        .title = optional_text(arguments, "title"),
        .body = optional_text(arguments, "body"),
        .reproducer = optional_text(arguments, "reproducer"),
        .expect = optional_text(arguments, "expect"),
        .timeout_seconds = SMALLER(LARGER(seconds, 0), REPLAY_SECONDS_MAX),
    };
    strings_add(&out->models, context->claims->model);
    cleanup_free char *path = tools_relative_path(json_text_at(arguments, "path"));
    cleanup_quoted struct quoted quoted = {0};
    if (check_texts(arguments, err) < 0 ||
        locate(out, &quoted, &context->prover->source, path, json_text_at(arguments, "quote"),
               err) < 0 ||
        locate_affected(out, &context->prover->source, arguments, err) < 0)
        return -1;
    const char *suggestion = json_text_at(arguments, "suggestion");
    const struct changed_file *file = change_find(context->prover->source.change, out->path);
    bool is_rewritten = file && file->version[SIDE_HEAD].facts.flags & CONTENT_REWRITTEN;
    if (suggestion && out->side == SIDE_HEAD && !is_rewritten)
        out->suggestion = quote_suggestion(&quoted, suggestion);
    return 0;
}

static void choose_standing(struct finding *finding)
{
    if (finding->evidence == EVIDENCE_REFUTED)
        finding_set_standing(finding, STANDING_DROPPED, "its reproducer passes on the head");
    else if (finding->evidence == EVIDENCE_PREEXISTING)
        finding_set_standing(finding, STANDING_SUMMARY, "the base has this fault too");
    else if (finding->proximity != PROXIMITY_DIFF)
        finding_set_standing(finding, STANDING_SUMMARY, "its lines are outside the diff");
}

/* The finding of this conversation that the new one corrects (same title, same lines), or NULL. */
static struct finding *find_corrected(const struct claims *claims, const struct finding *finding)
{
    list_each (known, &claims->findings)
        if (findings_overlap(known, finding) && strcmp(known->title, finding->title) == 0)
            return known;
    return NULL;
}

static void explain(struct buf *out, const struct claims *claims, const struct finding *finding,
                    bool had_suggestion)
{
    buf_printf(out, "Recorded at %s:%lld. Evidence: ", finding->path,
               (long long)finding->start_line);
    proof_describe(out, finding);
    if (finding->reason)
        buf_printf(out, "It will %s: %s.\n",
                   finding->standing == STANDING_DROPPED ? "not be posted"
                                                         : "go in the summary only",
                   finding->reason);
    if (proof_fix_awaits_checks(finding))
        buf_printf(out, "%sThe suggestion will be tried with the checks once they have ended.\n",
                   finding->fix_verified ? "With the suggestion, the script passes. " : "");
    else if (finding->suggestion && finding->fix_problem)
        buf_printf(out, "The suggestion will not be offered as a commit: %s.\n",
                   finding->fix_problem);
    else if (finding->fix_verified)
        buf_add_text(out, "With the suggestion, the script passes (fix_verified).\n");
    else if (had_suggestion && !finding->suggestion)
        buf_add_text(out, "The suggestion was left out: it changes nothing, is on deleted code, or "
                          "is in a file that is not shown as it is stored, such as a notebook.\n");
    const struct finding *earlier = finding_repeated_by(claims->earlier, finding);
    if (earlier)
        buf_printf(
            out,
            "It seems to repeat the earlier finding \"%s\", so it will not be posted again. "
            "If it is another fault, report it again with a title and a script of its own.\n",
            earlier->title);
}

/* Shows the suggestion in place, so the model sees a doubled or lost line, or bad indentation. */
static void echo_suggestion(struct buf *out, const struct source *source,
                            const struct finding *finding)
{
    cleanup_buf struct buf file = {.max = SOURCE_TEXT_MAX};
    cleanup_buf struct buf patched = {.max = 2 * SOURCE_TEXT_MAX};
    struct error ignored;
    if (source_read(source, finding->path, SIDE_HEAD, &file, &ignored) < 0)
        return;
    quote_replace_lines(&patched, buf_text(&file), file.length, finding->start_line, finding->line,
                        finding->suggestion);
    cleanup_lines struct lines lines = lines_of_text(buf_text(&patched));
    cleanup_lines struct lines suggested = lines_of_text(finding->suggestion);
    int64_t end =
        finding->start_line + SMALLER((int64_t)suggested.count, ECHO_LINES_MAX) + ECHO_MARGIN;
    buf_add_text(out, "With the suggestion, the file reads:\n");
    list_each (line, &lines)
        if (line->number >= finding->start_line - ECHO_MARGIN && line->number < end)
            buf_printf(out, "%lld\t%.*s\n", (long long)line->number,
                       (int)utf8_prefix(line->text, line->length, ECHO_LINE_MAX), line->text);
}

/* Whether the reply tells the model more than that its finding will be posted as it stands. One
 * that sends the same claim again, with the same result, has seen that result. */
static bool has_news(const struct claims *claims, const struct finding *finding,
                     const struct finding *replaced, bool had_suggestion)
{
    if (replaced->title && replaced->evidence == finding->evidence &&
        text_equal(replaced->reproducer, finding->reproducer) &&
        text_equal(replaced->suggestion, finding->suggestion) &&
        text_equal(replaced->fix_problem, finding->fix_problem))
        return false;
    return finding->reproducer || had_suggestion || finding->reason ||
           finding_repeated_by(claims->earlier, finding);
}

static void prove_claim(void *argument, size_t index)
{
    struct tool_context *context = argument;
    struct announced_claim *claim = &context->announced.items[index];
    if (claim->is_valid)
        claim->result =
            proof_establish(context->prover, &claim->finding, &claim->network, &claim->err);
}

/* A replay uses none of the conversation's VMs, so all of a turn's replays can run at once. */
static int prove_claims(struct tool_context *context, struct error *err)
{
    const struct project *project = sides_project(context->prover->sides);
    bool replays = false;
    list_each (claim, &context->announced) {
        claim->is_valid =
            make_finding(&claim->finding, context, claim->arguments, &claim->err) == 0;
        claim->finding.evidence = EVIDENCE_UNVERIFIED;
        replays |= claim->is_valid && claim->finding.reproducer;
    }
    if (replays && sides_fit_together(context->prover->sides))
        preparation_request(context->preparation, SIDE_BASE);
    return pool_run(&(struct pool_work){context->announced.count, project->slots->count,
                                        project->deadline, prove_claim, NULL, context},
                    err);
}

void tool_forget_claims(struct tool_context *context)
{
    list_each (claim, &context->announced) {
        json_decref(claim->arguments);
        finding_free(&claim->finding);
        network_log_free(&claim->network);
    }
    free(TAKE(context->announced.items));
    context->announced.count = context->claims_performed = 0;
}

static int record_claim(struct tool_context *context, struct announced_claim *claim,
                        struct tool_reply *reply)
{
    struct claims *claims = context->claims;
    if (!claim->is_valid)
        return tool_reject(reply, "%s", claim->err.message);
    list_each (record, &claim->network)
        network_log_add(&reply->network, record);
    struct finding *finding = find_corrected(claims, &claim->finding);
    if (!finding && claims->findings.count >= FINDINGS_MAX)
        return tool_reject(reply, "%d findings is the limit; call finish", FINDINGS_MAX);
    if (!finding)
        finding = list_add(&claims->findings);
    cleanup_finding struct finding replaced = *finding;
    *finding = claim->finding;
    claim->finding = (struct finding){0};

    /* Some models fill every optional argument, so "" deletes code only if that is proved right. */
    if (text_equal(finding->suggestion, "") && !finding->fix_verified) {
        replace_text(&finding->suggestion, NULL);
        finding->committable = false;
    }
    choose_standing(finding);
    bool had_suggestion = !text_is_blank(json_text_at(claim->arguments, "suggestion"));
    context->claim_has_news |= has_news(claims, finding, &replaced, had_suggestion);
    log_info("%s: %s:%lld: %s", evidence_names[finding->evidence], finding->path,
             (long long)finding->line, finding->title);
    explain(&reply->text, claims, finding, had_suggestion);
    if (finding->suggestion)
        echo_suggestion(&reply->text, &context->prover->source, finding);
    return 0;
}

int tool_report_finding(struct tool_context *context, const json_t *arguments,
                        struct tool_reply *reply, struct error *err)
{
    (void)arguments;
    if (context->claims_performed == 0 && prove_claims(context, err) < 0)
        return -1;
    struct announced_claim *claim = &context->announced.items[context->claims_performed++];
    record_claim(context, claim, reply);
    if (claim->result < 0)
        *err = claim->err;
    return claim->result;
}

int tool_withdraw_finding(struct tool_context *context, const json_t *arguments,
                          struct tool_reply *reply, struct error *err)
{
    (void)err;
    const char *title = json_text_at(arguments, "title");
    const char *reason = json_text_at(arguments, "reason");
    cleanup_buf struct buf titles = {.max = 4 * KIB};
    size_t count = 0;
    list_each (finding, &context->claims->findings) {
        buf_printf(&titles, "\n%s", finding->title);
        if (strcasecmp(finding->title, title) != 0)
            continue;
        finding_set_standing(finding, STANDING_DROPPED, "withdrawn by its model: %.*s",
                             (int)utf8_prefix(reason, strlen(reason), REASON_MAX), reason);
        count++;
    }
    context->claim_rejected |= count == 0 && titles.length > 0;
    if (count == 0)
        return tool_reject(reply, "you have reported no finding with that title%s%s",
                           titles.length ? ", only these:" : "", buf_text(&titles));
    buf_printf(&reply->text, "Withdrew %zu finding%s.", count, text_plural(count));
    return 0;
}
