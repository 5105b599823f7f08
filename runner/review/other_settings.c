#include "runner/review/other_settings.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/common/readable.h"
#include "runner/finding/identity.h"
#include "runner/project/trusted_settings.h"

#include <errno.h>
#include <string.h>

#define FINDING_TITLE "Glovebox's settings file is invalid"

enum { QUOTE_MAX = 1000 };

struct version {
    struct settings_file file;
    bool invalid;
    struct error error;
    json_t *effect; /* what it sets, so that comments and line ends make no difference */
};

static void version_free(struct version *version)
{
    settings_file_free(&version->file);
    json_decref(version->effect);
}

#define cleanup_version CLEANUP(version_free)

/* Loads the settings file of `tree`, or of the working tree in `folder` if that is not NULL. */
static struct version load(const struct review *review, enum tree tree, const char *folder)
{
    struct version version = {0};
    cleanup_settings struct settings settings;
    settings_init(&settings);
    int result = folder
                     ? settings_file_apply_on_disk(&version.file, &settings, folder, &version.error)
                     : tree_settings_apply(&version.file, &settings, review->project.repository,
                                           tree, &version.error);
    /* Any other code is a failure to read it, which is no fault of the file. */
    version.invalid = result < 0 && (version.error.code == 0 || version.error.code == EFBIG);
    if (result == 0)
        version.effect = settings_to_json(&settings);
    return version;
}

static bool same_bytes(const struct buf *a, const struct buf *b)
{
    return a->length == b->length && memcmp(buf_text(a), buf_text(b), a->length) == 0;
}

static bool same_effect(const struct version *a, const struct version *b)
{
    if (a->invalid && b->invalid)
        return same_bytes(&a->file.content, &b->file.content);
    return json_equal(a->effect, b->effect);
}

/* A parser may notice a mistake only at the file's end, so this takes the last line with text. */
static void quote_line(struct finding *finding, const struct settings_file *file)
{
    cleanup_buf struct buf text = {.max = DECODED_GROWTH * SETTINGS_FILE_MAX};
    bool is_binary = readable_text(&text, buf_text(&file->content), file->content.length).is_binary;
    /* libyaml reads UTF-16, which has no text to quote here. */
    finding->line = is_binary ? (int64_t)file->line : 1;
    finding->quote = xstrdup("");
    char *rest = text.data;
    for (size_t number = 1; rest && number <= file->line; number++) {
        const char *line = strsep(&rest, "\n");
        if (text_is_blank(line))
            continue;
        finding->line = (int64_t)number;
        replace_text(&finding->quote,
                     xstrndup(line, utf8_prefix(line, strcspn(line, "\r"), QUOTE_MAX)));
    }
    finding->start_line = finding->line;
}

static void add_finding(struct finding_list *findings, const struct review *review,
                        const struct version *head)
{
    cleanup_buf struct buf body = {.max = 16 * KIB};
    buf_add_text(&body,
                 "Once this is on the default branch, every review stops with this error:\n\n    ");
    log_escape(&body, head->error.message, strlen(head->error.message));
    buf_add_text(&body, "\n\n`glovebox validate` checks the file.");
    struct finding finding = {
        .path = xstrdup(head->file.name),
        .side = SIDE_HEAD,
        .commit = xstrdup(repository_commit(review->project.repository, TREE_DIFF_HEAD)),
        .severity = LARGER(SEVERITY_HIGH, review->project.settings.review.min_severity),
        .title = xstrdup(FINDING_TITLE),
        .body = buf_take(&body),
        .evidence = EVIDENCE_UNVERIFIED};
    quote_line(&finding, &head->file);
    finding.proximity = source_proximity(
        &(struct source){review->project.repository, &review->project.change}, &finding);
    finding.id = finding_new_id(&finding, findings, &review->earlier.findings);
    const struct changed_file *file = change_find(&review->project.change, finding.path);
    if (!file || !change_covers(file, SIDE_HEAD, finding.line, finding.line))
        finding_set_standing(&finding, STANDING_SUMMARY, "its line is outside the diff");
    *list_add(findings) = finding;
}

bool other_settings_found(const struct finding *finding)
{
    return text_equal(finding->title, FINDING_TITLE) &&
           text_starts_with(finding->path, ".github/glovebox.y");
}

/* Closes our earlier findings about the settings file. Following their lines is not enough, as the
 * fix may be on another line than the one that the parser named. */
static void close_findings(struct finding_list *findings)
{
    list_each (finding, findings)
        if (finding->standing == STANDING_POSTED && other_settings_found(finding))
            finding_set_standing(finding, STANDING_OUTDATED, "the file is valid now");
}

static void note_unused(struct report *report, const struct review *review,
                        const struct version *version, const char *whose, const char *used)
{
    bool given_as_config = false;
    list_each (file, &review->operator_files)
        given_as_config |= same_bytes(&version->file.content, &file->content);
    if (version->file.name && !given_as_config)
        report_note(report,
                    "%s %s was not used. This review used %s. A settings file counts once it is on "
                    "the default branch, or locally at --base.",
                    whose, version->file.name, used);
}

void other_settings_report(struct report *report, struct finding_list *earlier,
                           const struct review *review)
{
    if (!review->project.has_settings)
        return;
    cleanup_version struct version trusted = load(review, TREE_TRUSTED, NULL);
    cleanup_version struct version base = load(review, TREE_DIFF_BASE, NULL);
    cleanup_version struct version head = load(review, TREE_DIFF_HEAD, NULL);
    const char *commit = repository_commit(review->project.repository, TREE_TRUSTED);
    cleanup_free char *used =
        xasprintf("%s %.7s%s",
                  trusted.file.name ? "the settings file of"
                                    : "the defaults, as there is no settings file at",
                  commit, review->operator_files.count ? ", and the operator's settings" : "");
    log_info("used %s", used);

    bool edited = !same_effect(&head, &base);
    if ((edited || !trusted.file.name) && !same_effect(&head, &trusted))
        note_unused(report, review, &head, "This branch's", used);
    if (!location_is_url(review->job->source.location)) {
        cleanup_version struct version on_disk =
            load(review, TREE_DIFF_HEAD, review->job->source.location);
        if (!same_effect(&on_disk, &head) && !same_effect(&on_disk, &trusted))
            note_unused(report, review, &on_disk, "The working tree's uncommitted", used);
    }
    if (head.invalid && edited)
        add_finding(&report->findings, review, &head);
    else if (head.effect)
        close_findings(earlier);
}
