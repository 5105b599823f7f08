/* glovebox-junit: reads the JUnit files that the runner sends, and answers with their tests. It
 * also reads reports of coverage. */
#include "runner/common/parser.h"
#include "runner/results/junit/coverage.h"
#include "runner/results/junit/parse.h"
#include "runner/results/junit/reply.h"

#include <string.h>

static int answer_coverage(struct parser_link runner, const struct buf *text, struct error *err)
{
    cleanup_json json_t *request = NULL;
    cleanup_buf struct buf reports = {.max = COVERAGE_REPORTS_BYTES_MAX};
    uint32_t kind = 0;
    if (json_parse(&request, buf_text(text), text->length, err) < 0 ||
        parser_receive(runner, &kind, &reports, err) < 0)
        return -1;
    json_t *files = NULL;
    cleanup_json json_t *reply =
        coverage_parse(&files, request, buf_text(&reports), reports.length, err) < 0
            ? json_pack("{s:o}", "error", json_text(err->message))
            : json_pack("{s:o}", "files", files);
    cleanup_free char *printed = json_print(reply, 0);
    return parser_send(runner, COVERAGE_REPLY, printed, strlen(printed), err);
}

static int answer(struct parser_link runner, struct error *err)
{
    cleanup_buf struct buf document = {.max = RESULTS_INPUT_MAX};
    cleanup_results struct test_results results = {0};
    for (uint32_t kind = JUNIT_DOCUMENT; kind == JUNIT_DOCUMENT;) {
        if (parser_receive(runner, &kind, &document, err) < 0)
            return -1;
        if (kind == COVERAGE_REQUEST)
            return answer_coverage(runner, &document, err);
        junit_parse(&results, buf_text(&document), document.length);
    }
    cleanup_free char *reply = junit_reply_write(&results);
    return parser_send(runner, JUNIT_REPLY, reply, strlen(reply), err);
}

int main(void)
{
    parser_main(answer);
}
