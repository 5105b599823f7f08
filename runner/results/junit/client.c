/* The runner's side of glovebox-junit. */
#include "base/text.h"
#include "runner/common/parser.h"
#include "runner/results/collect.h"
#include "runner/results/coverage.h"
#include "runner/results/junit/reply.h"

#include <string.h>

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

struct coverage_session {
    const char *request;
    const struct buf *reports;
    json_t *reply;
};

static int converse_on_coverage(struct parser_link link, void *context, struct error *err)
{
    struct coverage_session *session = context;
    cleanup_buf struct buf reply = {.max = 2 * COVERAGE_MARKS_MAX};
    uint32_t kind = 0;
    if (parser_send(link, COVERAGE_REQUEST, session->request, strlen(session->request), err) < 0 ||
        parser_send(link, COVERAGE_REPORTS, buf_text(session->reports), session->reports->length,
                    err) < 0 ||
        parser_receive(link, &kind, &reply, err) < 0)
        return -1;
    return json_parse(&session->reply, buf_text(&reply), reply.length, err);
}

int coverage_read(json_t **out, const json_t *request, const struct buf *reports,
                  struct deadline deadline, struct error *err)
{
    cleanup_free char *text = json_print(request, 0);
    struct coverage_session session = {text, reports, NULL};
    if (parser_run("glovebox-junit", converse_on_coverage, &session, deadline, err) < 0)
        return -1;
    cleanup_json json_t *reply = session.reply;
    *out = json_incref(json_at(reply, "files"));
    return *out ? 0 : error_set(err, 0, "%s", text_or(json_text_at(reply, "error"), "no answer"));
}
