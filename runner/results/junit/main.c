/* glovebox-junit: reads the JUnit files that the runner sends, and answers with their tests. */
#include "runner/common/parser.h"
#include "runner/results/junit/parse.h"
#include "runner/results/junit/reply.h"

#include <string.h>

static int answer(struct parser_link runner, struct error *err)
{
    cleanup_buf struct buf document = {.max = RESULTS_INPUT_MAX};
    cleanup_results struct test_results results = {0};
    for (uint32_t kind = JUNIT_DOCUMENT; kind == JUNIT_DOCUMENT;) {
        if (parser_receive(runner, &kind, &document, err) < 0)
            return -1;
        junit_parse(&results, buf_text(&document), document.length);
    }
    cleanup_free char *reply = junit_reply_write(&results);
    return parser_send(runner, JUNIT_REPLY, reply, strlen(reply), err);
}

int main(void)
{
    parser_main(answer);
}
