/* Each format names files in its own way: from the root, from a source folder that it may not give,
 * or by import path. So a name is matched with every file of the tree that could be meant, and is
 * dropped if two fit equally well. */
#include "runner/results/junit/coverage.h"

#include "base/text.h"
#include "runner/results/junit/parse.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    const json_t *request;
    const char *report;  /* its path */
    struct buf *marks;   /* one for each of the request's files, in their order */
    struct buf *current; /* NULL while the lines are those of an unwanted file */
    size_t room;
    bool is_too_large;

    XML_Parser parser;
    bool has_root;
    bool is_in_source;
    size_t source_count;
    struct buf folder; /* Cobertura's <source>, or JaCoCo's package */
};

/* The length of what is before `ending` in `path`, if that is whole folders; else -1. */
static int64_t folders_before(const char *path, const char *ending)
{
    int64_t length = (int64_t)strlen(path) - (int64_t)strlen(ending);
    return text_ends_with(path, ending) && (length == 0 || path[length - 1] == '/') ? length : -1;
}

/* How well `name` fits `path`; 0 if it cannot mean that file. */
static int64_t fit(const struct reader *reader, const char *name, const char *path, bool is_import)
{
    const char *root = json_text_at(reader->request, "root");
    const char *dir = json_text_at(reader->request, "dir");
    if (*name == '/')
        return text_starts_with(name, root) && text_equal(name + strlen(root), path);
    if (is_import)
        return text_starts_with(path, dir) && folders_before(name, path + strlen(dir)) >= 0
                   ? (int64_t)strlen(path)
                   : 0;
    int64_t before = folders_before(path, name);
    int64_t shared = 0;
    for (int64_t i = 0; i < before && path[i] == reader->report[i]; i++)
        shared = path[i] == '/' ? i + 1 : shared;
    return before < 0 ? 0 : 1 + 2 * shared + (shared == before);
}

static void open_file(struct reader *reader, const char *name, bool is_import)
{
    while (text_starts_with(name, "./") || text_starts_with(name, "../"))
        name = strchr(name, '/') + 1;
    int64_t best = 0;
    size_t index = 0;
    const char *path;
    json_t *is_wanted;
    reader->current = NULL;
    json_object_foreach (json_at(reader->request, "files"), path, is_wanted) {
        int64_t score = fit(reader, name, path, is_import);
        if (score && score >= best)
            reader->current =
                score > best && json_is_true(is_wanted) ? &reader->marks[index] : NULL;
        best = LARGER(best, score);
        index++;
    }
}

static void mark(struct reader *reader, int64_t first, int64_t last, bool has_run)
{
    struct buf *marks = reader->current;
    if (!marks || first < 1 || last < first)
        return;
    size_t more = (size_t)LARGER(last - (int64_t)marks->length, 0);
    reader->is_too_large |= more > reader->room;
    if (reader->is_too_large)
        return;
    reader->room -= more;
    marks->max = COVERAGE_MARKS_MAX;
    while (more--)
        buf_add_char(marks, MARK_NO_CODE);
    for (char *at = marks->data + first - 1; at < marks->data + last; at++)
        *at = has_run || *at == MARK_RUN ? MARK_RUN : MARK_NOT_RUN;
}

static int64_t number_at(const char *text)
{
    return strtoll(text, NULL, 10);
}

static bool read_lcov(struct reader *reader, const char *text)
{
    bool has_record = false;
    text_each_line (each, text) {
        cleanup_free char *line = xstrndup(each.start, strcspn(each.start, "\r\n"));
        const char *comma = strchr(line, ',');
        if (text_starts_with(line, "SF:")) {
            has_record = true;
            open_file(reader, line + 3, false);
        } else if (text_starts_with(line, "DA:") && comma) {
            mark(reader, number_at(line + 3), number_at(line + 3), number_at(comma + 1) != 0);
        }
    }
    return has_record || text_is_blank(text);
}

/* Each line is "NAME:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT". */
static void read_go_profile(struct reader *reader, const char *text)
{
    cleanup_free char *name = NULL;
    text_each_line (each, text) {
        cleanup_free char *line = xstrndup(each.start, each.length);
        char *colon = strrchr(line, ':');
        const char *comma = colon ? strchr(colon, ',') : NULL;
        const char *space = comma ? strchr(comma, ' ') : NULL;
        if (!space || number_at(space) == 0)
            continue;
        *colon = '\0';
        if (!text_equal(name, line))
            open_file(reader, line, true);
        replace_text(&name, xstrdup(line));
        mark(reader, number_at(colon + 1), number_at(comma + 1),
             number_at(strrchr(space, ' ')) != 0);
    }
}

static void start_element(void *context, const XML_Char *tag, const XML_Char **attributes)
{
    struct reader *reader = context;
    const char *name = xml_attribute(attributes, "name");
    const char *file = xml_attribute(attributes, "filename");
    reader->has_root |= text_equal(tag, "coverage") || text_equal(tag, "report");
    reader->is_in_source = text_equal(tag, "source") && reader->source_count++ == 0;
    if (text_equal(tag, "package") && !reader->source_count) {
        buf_truncate(&reader->folder, 0);
        buf_add_text(&reader->folder, name);
    } else if (text_equal(tag, "sourcefile")) {
        cleanup_free char *path =
            xasprintf("%s/%s", reader->folder.length ? reader->folder.data : ".", name);
        open_file(reader, path, false);
    } else if (text_equal(tag, "class") && *file) {
        cleanup_free char *source = text_trim(buf_text(&reader->folder));
        bool has_source = reader->source_count == 1 && *source == '/' && *file != '/';
        cleanup_free char *path =
            xasprintf("%s%s%s", source, text_ends_with(source, "/") ? "" : "/", file);
        open_file(reader, has_source ? path : file, false);
    } else if (text_equal(tag, "line")) {
        bool is_jacoco = *xml_attribute(attributes, "nr");
        int64_t line = number_at(xml_attribute(attributes, is_jacoco ? "nr" : "number"));
        const char *count = xml_attribute(attributes, is_jacoco ? "ci" : "hits");
        if (*count)
            mark(reader, line, line, number_at(count) != 0);
    }
}

static void add_text(void *context, const XML_Char *text, int length)
{
    struct reader *reader = context;
    if (reader->is_in_source)
        buf_add(&reader->folder, text, (size_t)length);
}

/* Both formats name a DTD, which Expat does not fetch. Entities need a subset. */
static void refuse_subset(void *context, const XML_Char *name, const XML_Char *system,
                          const XML_Char *public, int has_subset)
{
    (void)name, (void)system, (void)public;
    if (has_subset)
        XML_StopParser(((struct reader *)context)->parser, XML_FALSE);
}

static bool read_xml(struct reader *reader, const char *text)
{
    reader->parser = XML_ParserCreate(NULL);
    if (!reader->parser)
        abort();
    reader->has_root = reader->is_in_source = false;
    reader->source_count = 0;
    reader->folder = (struct buf){.max = 4 * KIB};
    XML_SetUserData(reader->parser, reader);
    XML_SetStartElementHandler(reader->parser, start_element);
    XML_SetCharacterDataHandler(reader->parser, add_text);
    XML_SetStartDoctypeDeclHandler(reader->parser, refuse_subset);
    bool is_whole = XML_Parse(reader->parser, text, (int)strlen(text), XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(reader->parser);
    buf_free(&reader->folder);
    return is_whole && reader->has_root;
}

static int read_reports(struct reader *reader, const char *at, const char *end, struct error *err)
{
    while (at < end && at + strlen(at) < end) {
        const char *text = at + strlen(at) + 1;
        reader->report = at;
        reader->current = NULL;
        at = text + strlen(text) + 1;
        text += text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        if (text_starts_with(text, "mode: "))
            read_go_profile(reader, text);
        else if (!(*text == '<' ? read_xml : read_lcov)(reader, text))
            return error_set(err, 0, "`%.200s` is not LCOV, Cobertura, JaCoCo or Go's profile",
                             reader->report);
    }
    return reader->is_too_large ? error_set(err, 0, "the reports have too many lines") : 0;
}

int coverage_parse(json_t **out, const json_t *request, const char *reports, size_t length,
                   struct error *err)
{
    json_t *files = json_at(request, "files");
    cleanup_free struct buf *marks = xcalloc(json_object_size(files), sizeof *marks);
    struct reader reader = {.request = request, .marks = marks, .room = COVERAGE_MARKS_MAX};
    int result = read_reports(&reader, reports, reports + length, err);
    *out = result < 0 ? NULL : json_object();
    struct buf *next = marks;
    const char *path;
    json_t *is_wanted;
    json_object_foreach (files, path, is_wanted) {
        if (*out && next->length)
            json_set_text(*out, path, next->data);
        buf_free(next++);
    }
    return result;
}
