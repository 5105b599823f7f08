#include "runner/review/tools/report_finding.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/finding/identity.h"
#include "runner/report/settle.h"
#include "runner/workbench/proof.h"

#include <errno.h>
#include <string.h>

enum { FINDINGS_MAX = 100 };

static const struct {
    const char *name;
    size_t max;
} size_limits[] = {
    {"path", 4 * KIB},        {"quote", 32 * KIB},      {"title", 500},  {"body", 128 * KIB},
    {"suggestion", 32 * KIB}, {"reproducer", 32 * KIB}, {"expect", KIB},
};

static int read_version(struct buf *raw, const struct repository *repository,
                        const struct changed_file *file, const char *path, enum side side,
                        struct error *err)
{
    return file ? change_read_version(file, side, repository, raw, err)
                : repository_read_file(repository, tree_of(side), path, raw, err);
}

int claims_locate(struct finding *finding, struct quoted *quoted,
                  const struct repository *repository, const struct change *change,
                  const char *path, const char *quote, struct error *err)
{
    const struct changed_file *file = change_find(change, path);
    cleanup_buf struct buf raw = {.max = CHANGED_FILE_MAX};
    cleanup_buf struct buf text = {.max = 3 * CHANGED_FILE_MAX};
    if (read_version(&raw, repository, file, path, finding->side, err) < 0)
        return error_wrap(err, "cannot read the file on the %s", side_names[finding->side]);
    text_decode(&text, buf_text(&raw), raw.length);
    if (quote_locate(quoted, buf_text(&text), quote, finding->line, err) < 0)
        return error_wrap(err, "%s on the %s", path, side_names[finding->side]);
    replace_text(&finding->path, xstrdup(file ? file->path : path));
    replace_text(&finding->quote, xstrdup(quoted->lines));
    finding->start_line = quoted->first_line;
    finding->line = quoted->last_line;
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

static int make_finding(struct finding *out, const struct claims *claims, const json_t *arguments,
                        struct error *err)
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
        .distinct = json_true_at(arguments, "distinct"),
    };
    strings_add(&out->models, claims->model);
    cleanup_free char *path = tools_relative_path(json_text_at(arguments, "path"));
    cleanup_quoted struct quoted quoted = {0};
    if (check_texts(arguments, err) < 0 ||
        claims_locate(out, &quoted, workbench_parts(claims->workbench)->repository, claims->change,
                      path, json_text_at(arguments, "quote"), err) < 0)
        return -1;
    const char *suggestion = json_text_at(arguments, "suggestion");
    if (suggestion && out->side == SIDE_HEAD)
        out->suggestion = quote_suggestion(&quoted, suggestion);
    return 0;
}

static void choose_place(struct finding *finding, const struct change *change)
{
    const struct changed_file *file = change_find(change, finding->path);
    bool touches_diff = false;
    for (int64_t line = finding->start_line; file && line <= finding->line; line++)
        touches_diff |= change_covers(file, finding->side, line, line);
    if (finding->evidence == EVIDENCE_REFUTED)
        settle_disposition(finding, DISPOSITION_DROPPED, "its reproducer passes on the head");
    else if (finding->evidence == EVIDENCE_PREEXISTING)
        settle_disposition(finding, DISPOSITION_SUMMARY, "the base has this fault too");
    else if (!touches_diff)
        settle_disposition(finding, DISPOSITION_SUMMARY, "its lines are outside the diff");
}

/* Where the finding goes: in the place of the one that it corrects, else NULL. */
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
                   finding->disposition == DISPOSITION_DROPPED ? "not be posted"
                                                               : "go in the summary only",
                   finding->reason);
    if (finding->fix_verified)
        buf_add_text(out, "With the suggestion, the script passes (fix_verified).\n");
    else if (finding->suggestion && !finding->committable)
        buf_add_text(
            out, "The suggestion was not shown to fix it, and will not be offered as a commit.\n");
    else if (had_suggestion && !finding->suggestion)
        buf_add_text(out,
                     "The suggestion was left out: it changes nothing, or is on deleted code.\n");
    list_each (earlier, claims->earlier)
        if (!finding->distinct && earlier->state != FINDING_FIXED &&
            (findings_quote_alike(earlier, finding) || findings_overlap(earlier, finding)))
            buf_printf(
                out,
                "This code has the earlier finding \"%s\", so yours may not be posted again. "
                "If it is another fault, report it again with distinct: true.\n",
                earlier->title);
}

int claims_report(struct claims *claims, const json_t *arguments, struct tool_reply *reply,
                  struct error *err)
{
    cleanup_finding struct finding claimed = {0};
    struct error problem;
    if (make_finding(&claimed, claims, arguments, &problem) < 0)
        return tool_reject(reply, "%s", problem.message);
    struct finding *finding = find_corrected(claims, &claimed);
    if (!finding && claims->findings.count >= FINDINGS_MAX)
        return tool_reject(reply, "%d findings is the limit; call finish", FINDINGS_MAX);
    if (!finding)
        finding = list_add(&claims->findings);
    finding_free(finding);
    *finding = claimed;
    claimed = (struct finding){0};

    int result = proof_establish(claims->workbench, finding, &reply->network, err);
    /* Some models fill every optional argument, so "" deletes code only if that is proved right. */
    if (text_equal(finding->suggestion, "") && !finding->fix_verified) {
        replace_text(&finding->suggestion, NULL);
        finding->committable = false;
    }
    choose_place(finding, claims->change);
    log_info("%s: %s:%lld: %s", evidence_names[finding->evidence], finding->path,
             (long long)finding->line, finding->title);
    explain(&reply->text, claims, finding, !text_is_blank(json_text_at(arguments, "suggestion")));
    return result;
}
