#include "runner/results/junit/parse.h"

#include "base/text.h"
#include "runner/results/collect.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH_MAX = 64 };

struct element {
    char *suite_name;        /* NULL unless it is a <testsuite> */
    int64_t stated_failures; /* by its attributes */
    int64_t failures_before; /* found before it opened */
};

struct reader {
    XML_Parser parser;
    struct test_results *results;
    const char *refusal;
    struct element open[DEPTH_MAX];
    size_t depth;
    int64_t failures; /* <failure> and <error> elements so far */

    /* The test that is open, if `name` is set. */
    char *name;
    size_t test_depth;
    enum test_status status;
    bool stands_for_others;
    struct buf message;
    struct buf details;
    struct buf printed;
    struct buf *text; /* where character data goes, or NULL */
};

const char *xml_attribute(const XML_Char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static int64_t count_attribute(const XML_Char **attributes, const char *name)
{
    int64_t count = 0;
    return text_to_integer(&count, xml_attribute(attributes, name), 0, INT32_MAX) ? count : 0;
}

static void refuse(struct reader *reader, const char *why)
{
    reader->refusal = why;
    XML_StopParser(reader->parser, XML_FALSE);
}

static bool is_script_file(const char *name)
{
    static const char *const extensions[] = {".js",  ".mjs", ".cjs", ".jsx", ".ts",
                                             ".mts", ".cts", ".tsx", NULL};
    const char *extension = strrchr(name, '.');
    return extension && !strchr(name, ' ') && text_index(extensions, extension) >= 0;
}

static void open_test(struct reader *reader, const char *class, const char *name)
{
    struct buf whole = {.max = TEST_NAME_MAX};
    /* Node gives every test this class, and nests the suites instead. */
    if (strcmp(class, "test") == 0) {
        for (size_t i = 0; i < reader->depth; i++)
            if (reader->open[i].suite_name)
                buf_printf(&whole, "%s > ", reader->open[i].suite_name);
    } else if (*class && strcmp(class, name) != 0) {
        buf_printf(&whole, "%s%s", class, !*name ? "" : strpbrk(class, "/ ") ? " > " : ".");
    }
    buf_add_text(&whole, name);
    reader->name = buf_take(&whole);
    reader->test_depth = reader->depth;
    reader->status = TEST_PASSED;
    /* How the tools name a class that could not be set up, or a file that did not load. */
    reader->stands_for_others =
        !*name || is_script_file(reader->name) || strcmp(name, "initializationError") == 0;
}

static void close_test(struct reader *reader)
{
    const char *details = buf_text(&reader->details);
    const char *message = buf_text(&reader->message);
    bool repeats = strstr(details, message) != NULL;
    cleanup_free char *output =
        xasprintf("%s\n%s\n%s", repeats ? "" : message, details, buf_text(&reader->printed));
    results_add(reader->results, reader->name, reader->status,
                reader->stands_for_others && reader->status == TEST_FAILED, output);
    replace_text(&reader->name, NULL);
    buf_truncate(&reader->message, 0);
    buf_truncate(&reader->details, 0);
    buf_truncate(&reader->printed, 0);
}

static void open_failure(struct reader *reader, const char *message)
{
    if (!reader->name) {
        const char *suite = reader->depth ? reader->open[reader->depth - 1].suite_name : NULL;
        open_test(reader, text_or(suite, ""), "");
    }
    reader->failures++;
    reader->status = TEST_FAILED;
    reader->stands_for_others |= strcmp(message, "collection failure") == 0;
    buf_add_text(&reader->message, message);
    reader->text = &reader->details;
}

static void open_skipped(struct reader *reader, const char *message)
{
    /* CTest files a test whose program is missing as skipped, although the run fails for it. */
    if (text_starts_with(message, "Unable to find executable") ||
        text_starts_with(message, "Fixture dependency failed") ||
        text_starts_with(message, "Required Files Missing")) {
        open_failure(reader, message);
        reader->stands_for_others = true;
    } else if (reader->status == TEST_PASSED) {
        reader->status = TEST_SKIPPED;
    }
}

static void start_element(void *context, const XML_Char *tag, const XML_Char **attributes)
{
    struct reader *reader = context;
    bool suite = strcmp(tag, "testsuite") == 0;
    bool suites = suite || strcmp(tag, "testsuites") == 0;
    if (reader->refusal)
        return;
    if (reader->depth == DEPTH_MAX || (reader->depth == 0 && !suites)) {
        refuse(reader, reader->depth ? "it is nested too deeply" : "it has no <testsuite>");
        return;
    }
    if (strcmp(tag, "testcase") == 0 && !reader->name)
        open_test(reader, xml_attribute(attributes, "classname"),
                  xml_attribute(attributes, "name"));
    else if (strcmp(tag, "failure") == 0 || strcmp(tag, "error") == 0)
        open_failure(reader, xml_attribute(attributes, "message"));
    else if (strcmp(tag, "skipped") == 0 && reader->name)
        open_skipped(reader, xml_attribute(attributes, "message"));
    else if (text_starts_with(tag, "system-") && reader->name)
        reader->text = &reader->printed;

    const char *name = xml_attribute(attributes, "name");
    reader->open[reader->depth++] = (struct element){
        suite ? xstrndup(name, strnlen(name, TEST_NAME_MAX)) : NULL,
        suites ? count_attribute(attributes, "failures") + count_attribute(attributes, "errors")
               : 0,
        reader->failures};
}

static void end_element(void *context, const XML_Char *tag)
{
    struct reader *reader = context;
    (void)tag;
    if (reader->refusal)
        return;
    struct element *element = &reader->open[--reader->depth];
    replace_text(&element->suite_name, NULL);
    reader->text = NULL;
    if (element->stated_failures > reader->failures - element->failures_before)
        results_mark_incomplete(reader->results, false,
                                "a JUnit file counts more failures than it names");
    if (reader->name && reader->depth == reader->test_depth)
        close_test(reader);
}

static void add_text(void *context, const XML_Char *text, int length)
{
    struct reader *reader = context;
    if (reader->text)
        buf_add(reader->text, text, (size_t)length);
}

/* Entities can be declared only in a DOCTYPE, so none is ever expanded or fetched. */
static void refuse_doctype(void *context, const XML_Char *name, const XML_Char *system,
                           const XML_Char *public, int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    refuse(context, "it has a DOCTYPE");
}

void junit_parse(struct test_results *results, const char *bytes, size_t length)
{
    struct reader reader = {.parser = XML_ParserCreate(NULL),
                            .results = results,
                            .message = {.max = KIB},
                            .details = {.max = MIB},
                            .printed = {.max = MIB}};
    if (!reader.parser)
        abort();
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, start_element, end_element);
    XML_SetCharacterDataHandler(reader.parser, add_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);
    if (XML_Parse(reader.parser, bytes, (int)SMALLER(length, RESULTS_INPUT_MAX), XML_TRUE) !=
        XML_STATUS_OK)
        results_mark_incomplete(
            results, false, "a JUnit file cannot be read: %s",
            text_or(reader.refusal, XML_ErrorString(XML_GetErrorCode(reader.parser))));
    XML_ParserFree(reader.parser);
    for (size_t i = 0; i < reader.depth; i++)
        free(reader.open[i].suite_name);
    free(reader.name);
    buf_free(&reader.message);
    buf_free(&reader.details);
    buf_free(&reader.printed);
}
