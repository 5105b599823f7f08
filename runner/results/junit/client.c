/* The runner's side of glovebox-junit. */
#include "runner/common/parser.h"
#include "runner/results/collect.h"
#include "runner/results/junit/reply.h"

struct session {
    const struct junit_document *documents;
    size_t count;
    struct test_results *out;
};

static int converse(struct parser_link link, void *context, struct error *err)
{
    const struct session *session = context;
    for (size_t i = 0; i < session->count; i++)
        if (parser_send(link, i + 1 < session->count ? JUNIT_DOCUMENT : JUNIT_LAST_DOCUMENT,
                        session->documents[i].bytes, session->documents[i].length, err) < 0)
            return -1;
    cleanup_buf struct buf reply = {.max = PARSER_MESSAGE_MAX};
    uint32_t kind = 0;
    if (parser_receive(link, &kind, &reply, err) < 0)
        return -1;
    return junit_reply_read(session->out, buf_text(&reply), reply.length, err);
}

int results_from_junit(struct test_results *out, const struct junit_document *documents,
                       size_t count, struct deadline deadline, struct error *err)
{
    *out = (struct test_results){0};
    size_t taken = 0;
    for (size_t room = RESULTS_INPUT_MAX;
         taken < SMALLER(count, JUNIT_DOCUMENTS_MAX) && documents[taken].length <= room; taken++)
        room -= documents[taken].length;
    struct session session = {documents, taken, out};
    if (taken > 0 && parser_run("glovebox-junit", converse, &session, deadline, err) < 0)
        return -1;
    if (taken < count)
        results_mark_incomplete(out, false, "the JUnit files are too many or too large");
    return 0;
}
