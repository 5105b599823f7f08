#include "runner/report/report.h"

#include "base/io.h"
#include "base/text.h"
#include "base/version.h"

#include <string.h>
#include <time.h>

#define SUMMARY_MAX (6 * KIB)
#define SHARD_DIGITS_MAX ((size_t)9)

const char *const report_status_names[] = {"failed", "partial", "skipped", "complete", NULL};

static const char *const unread_names[] = {"unknown", "nothing", "inert", "code", NULL};

static const struct field file_fields[] = {
    FIELD(struct file_coverage, path, FIELD_TEXT, .required = true),
    FIELD(struct file_coverage, old_path, FIELD_TEXT),
    FIELD(struct file_coverage, reviewed, FIELD_BOOL),
    FIELD(struct file_coverage, reason, FIELD_TEXT),
    FIELD(struct file_coverage, patch_id, FIELD_TEXT),
    FIELD(struct file_coverage, diff, FIELD_RECORD, .record = &stored_diff_type),
    FIELD(struct file_coverage, unread, FIELD_ENUM, .names = unread_names),
    FIELD(struct file_coverage, tested_by, FIELD_STRINGS),
    FIELD(struct file_coverage, coverage, FIELD_JSON),
    FIELD(struct file_coverage, needs_tests, FIELD_BOOL),
};

static void write_missing_diff(json_t *object, const void *record)
{
    const struct file_coverage *file = record;
    if (!file->diff.patch)
        json_object_set_new(object, "diff", json_null());
}

static const struct record_type file_type =
    RECORD_TYPE(struct file_coverage, file_fields, .finish_writing = write_missing_diff);

static const struct field ledger_fields[] = {
    FIELD(struct ledger_entry, conversation, FIELD_TEXT),
    FIELD(struct ledger_entry, tool, FIELD_TEXT),
    FIELD(struct ledger_entry, arguments, FIELD_JSON),
    FIELD(struct ledger_entry, exit, FIELD_OPTIONAL),
    FIELD(struct ledger_entry, output, FIELD_TEXT),
    FIELD(struct ledger_entry, missing, FIELD_TEXT),
    FIELD(struct ledger_entry, started, FIELD_REAL),
    FIELD(struct ledger_entry, seconds, FIELD_REAL),
    FIELD(struct ledger_entry, changed, FIELD_STRINGS),
    FIELD(struct ledger_entry, turn, FIELD_NONZERO),
    FIELD(struct ledger_entry, tokens, FIELD_NONZERO),
    FIELD(struct ledger_entry, network, FIELD_LIST, .record = &network_record_type),
};
static const struct record_type ledger_type = RECORD_TYPE(struct ledger_entry, ledger_fields);

static const struct field sandbox_fields[] = {
    FIELD(struct sandbox_summary, vmm, FIELD_TEXT),
    FIELD(struct sandbox_summary, accel, FIELD_TEXT),
    FIELD(struct sandbox_summary, image, FIELD_TEXT),
    FIELD(struct sandbox_summary, check, FIELD_TEXT),
};
static const struct record_type sandbox_type = RECORD_TYPE(struct sandbox_summary, sandbox_fields);

static const struct field merge_fields[] = {
    FIELD(struct merge_summary, target, FIELD_TEXT),
    FIELD(struct merge_summary, state, FIELD_ENUM, .names = merge_state_names),
};
static const struct record_type merge_type = RECORD_TYPE(struct merge_summary, merge_fields);

/* An older report says nothing about a merge, and must not seem to have needed none. */
static json_t *write_merge(const struct field *field, const void *slot)
{
    const struct merge_summary *merge = slot;
    return merge->target ? record_to_json(field->record, merge) : json_null();
}

static const struct field description_fields[] = {
    FIELD(struct description, text, FIELD_TEXT),
    FIELD(struct description, head, FIELD_TEXT),
};
const struct record_type description_type = RECORD_TYPE(struct description, description_fields);

static json_t *write_description(const struct field *field, const void *slot)
{
    const struct description *description = slot;
    return description->text ? record_to_json(field->record, description) : json_null();
}

static const struct field run_fields[] = {
    FIELD(struct run_facts, version, FIELD_TEXT), FIELD(struct run_facts, started, FIELD_TEXT),
    FIELD(struct run_facts, seconds, FIELD_REAL), FIELD(struct run_facts, runner, FIELD_TEXT),
    FIELD(struct run_facts, url, FIELD_TEXT),
};
static const struct record_type run_type = RECORD_TYPE(struct run_facts, run_fields);

static const struct field shard_run_fields[] = {
    FIELD(struct shard_run, shard, FIELD_TEXT, .required = true),
    FIELD(struct shard_run, run, FIELD_RECORD, .record = &run_type),
    FIELD(struct shard_run, usage, FIELD_RECORD, .record = &usage_type),
};
const struct record_type shard_run_type = RECORD_TYPE(struct shard_run, shard_run_fields);

static const struct field report_fields[] = {
    FIELD(struct report, schema, FIELD_INTEGER, .required = true),
    FIELD(struct report, status, FIELD_ENUM, .names = report_status_names, .required = true),
    FIELD(struct report, reason, FIELD_TEXT),
    FIELD(struct report, caveats, FIELD_STRINGS),
    FIELD(struct report, impaired, FIELD_BOOL),
    FIELD(struct report, claims_fix, FIELD_BOOL),
    FIELD(struct report, summary, FIELD_TEXT),
    FIELD(struct report, earlier_summary, FIELD_RECORD, .record = &description_type,
          .write = write_description),
    FIELD(struct report, repository, FIELD_TEXT),
    FIELD(struct report, pr, FIELD_NONZERO),
    FIELD(struct report, id, FIELD_TEXT),
    FIELD(struct report, shard, FIELD_TEXT),
    FIELD(struct report, base, FIELD_TEXT),
    FIELD(struct report, head, FIELD_TEXT),
    FIELD(struct report, merge, FIELD_RECORD, .record = &merge_type, .write = write_merge),
    FIELD(struct report, replies_through, FIELD_NONZERO),
    FIELD(struct report, config, FIELD_JSON),
    FIELD(struct report, plan, FIELD_JSON),
    FIELD(struct report, notes, FIELD_STRINGS),
    FIELD(struct report, findings, FIELD_LIST, .record = &finding_type),
    FIELD(struct report, dismissed_by_author, FIELD_STRINGS),
    FIELD(struct report, files, FIELD_LIST, .record = &file_type),
    FIELD(struct report, dependencies, FIELD_LIST, .record = &dependency_type),
    FIELD(struct report, new_hosts, FIELD_STRINGS),
    FIELD(struct report, checks, FIELD_LIST, .record = &check_type),
    FIELD(struct report, ledger, FIELD_LIST, .record = &ledger_type),
    FIELD(struct report, conversations, FIELD_LIST, .record = &transcript_type),
    FIELD(struct report, network, FIELD_LIST, .record = &network_record_type),
    FIELD(struct report, sandbox, FIELD_RECORD, .record = &sandbox_type),
    FIELD(struct report, environment, FIELD_RECORD, .record = &environment_summary_type),
    FIELD(struct report, usage, FIELD_RECORD, .record = &usage_type),
    FIELD(struct report, run, FIELD_RECORD, .record = &run_type),
    FIELD(struct report, shards, FIELD_LIST, .record = &shard_run_type),
};
const struct record_type report_type = RECORD_TYPE(struct report, report_fields);

void report_init(struct report *report)
{
    *report = (struct report){.schema = REPORT_SCHEMA, .status = STATUS_COMPLETE};
}

void report_start_run(struct report *report)
{
    char started[sizeof "2000-01-01T00:00:00Z"] = "";
    strftime(started, sizeof started, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    replace_text(&report->run.version, xstrdup(GLOVEBOX_VERSION));
    replace_text(&report->run.started, xstrdup(started));
}

void report_degrade(struct report *report, enum report_status status, const char *format, ...)
{
    cleanup_free char *reason = FORMAT_ARGUMENTS(format);

    report->status = SMALLER(report->status, status);
    if (!report->reason)
        report->reason = TAKE(reason);
    else if (!strstr(report->reason, reason))
        replace_text(&report->reason, xasprintf("%s; %s", report->reason, reason));
}

void report_caveat(struct report *report, const char *format, ...)
{
    cleanup_free char *sentence = FORMAT_ARGUMENTS(format);
    strings_add_once(&report->caveats, sentence);
}

void report_note(struct report *report, const char *format, ...)
{
    cleanup_free char *sentence = FORMAT_ARGUMENTS(format);
    strings_add_once(&report->notes, sentence);
}

void report_add_summary(struct report *report, const char *text)
{
    cleanup_buf struct buf summary = {.max = 2 * SUMMARY_MAX};
    buf_add_text(&summary, text_or(report->summary, ""));
    while (!text_is_blank(text)) {
        const char *end = strstr(text, "\n\n");
        size_t length = end ? (size_t)(end - text) : strlen(text);
        cleanup_free char *paragraph = xstrndup(text, utf8_prefix(text, length, SUMMARY_MAX));
        if (summary.length < SUMMARY_MAX - 2 && !strstr(buf_text(&summary), paragraph))
            buf_printf(&summary, "%s%s", summary.length ? "\n\n" : "", paragraph);
        text += length + strspn(text + length, "\n");
    }
    if (summary.length)
        replace_text(&report->summary, buf_take(&summary));
}

int report_parse(struct report *out, const char *bytes, size_t length, struct error *err)
{
    /* An editor may have added a byte order mark. */
    cleanup_buf struct buf text = {.max = DECODED_GROWTH * length};
    text_decode(&text, bytes, length);
    cleanup_json json_t *json = NULL;
    if (json_parse(&json, buf_text(&text), text.length, err) < 0)
        return error_wrap(err, "not a report (write one with `glovebox review --report FILE`)");
    int64_t schema = json_integer_at(json, "schema", 0);
    if (schema > REPORT_SCHEMA)
        return error_set(err, 0,
                         "the report has schema %lld and we read up to %d; upgrade Glovebox",
                         (long long)schema, REPORT_SCHEMA);
    *out = (struct report){0};
    if (record_from_json(&report_type, out, json, err) < 0)
        return error_wrap(err, "not a valid report");
    return 0;
}

int report_load(struct report *out, const char *path, struct error *err)
{
    cleanup_buf struct buf content = {.max = REPORT_FILE_MAX};
    if (file_read(&content, path, err) < 0)
        return -1;
    if (report_parse(out, buf_text(&content), content.length, err) < 0)
        return error_wrap(err, "%s", path);
    return 0;
}

char *report_file_stem(const struct report *report)
{
    const char *shard = text_or(report->shard, "");
    int digits = (int)SMALLER(strspn(shard, "0123456789"), SHARD_DIGITS_MAX);
    return xasprintf("report%s%.*s", digits ? "-" : "", digits, shard);
}

bool report_has_large_file(const struct report *report)
{
    list_each (file, &report->files)
        if (text_equal(file->reason, LEFT_OUT_TOO_LARGE))
            return true;
    return false;
}

size_t report_unchanged_files(const struct report *report)
{
    size_t count = 0;
    list_each (file, &report->files)
        count += !file->reviewed && text_equal(file->reason, LEFT_OUT_UNCHANGED);
    return count;
}

void file_coverage_free(struct file_coverage *file)
{
    record_free(&file_type, file);
}

void report_free(struct report *report)
{
    record_free(&report_type, report);
}
